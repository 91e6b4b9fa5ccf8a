"""`--attach`."""

import base64

import pytest

from vibe_racer.errors import Problem
from vibe_racer.operations import attach
from vibe_racer.operations.attach import Upload
from vibe_racer.tasks import attachments

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
KEY = "ghp_" + "a1B2c3" * 6


def test_names_are_made_plain_distinct_and_true_to_the_content():
    names = ["../../Screen Shot.PNG", "C:\\shots\\screen shot.png", "blob", "`x`\n.jpg"]
    contents = attach.checked(Upload(name, PNG) for name in names)
    assert list(contents) == ["Screen-Shot.png", "screen-shot-2.png", "blob.png", "x-.png"]


@pytest.mark.parametrize(
    ("uploads", "message"),
    [
        ([Upload("run.log", f"start\ntoken {KEY}\n".encode())], r"run.log:2: holds a secret \(GitHub token"),
        ([Upload("run.log", f"token {KEY}".encode("utf-16"))], "holds a secret"),
        ([Upload(".env", b"A=1")], "a file of secrets"),
        ([Upload("shot.png", b"<html>")], "named like an image"),
        ([Upload("big.log", b"x" * (attach.MAX_BYTES + 1))], "limit of 10 MB"),
        ([Upload("none.log", b"")], "is empty"),
        ([Upload("a.log", b"x")] * 21, "can have 20"),
    ],
)
def test_what_cannot_be_attached_is_refused(uploads, message):
    with pytest.raises(Problem, match=message):
        attach.checked(uploads)


def test_attachments_are_named_in_the_objective_and_stay_out_of_git(pit):
    (pit.root / "shot.png").write_bytes(PNG)
    assert "Cannot attach gone.log" in pit("new", "Fix", "--attach", "gone.log", code=1)
    assert pit.branch() == ""

    pit("new", "Fix", "-d", "See:\n```\nan open fence", "--attach", "shot.png")

    assert "## Attachments\n\n- `shot.png`\n\n# Complete" in pit.read("00_objective.md")
    assert pit.status().kind == "ready"
    assert [path.read_bytes() for path in attachments.for_sessions(pit.task())] == [PNG]
    assert not [path for path in pit.tree() if path.endswith(".png")]
