"""From an issue to a merged pull request, with the installed command, Prefect, `claude` and `gh`."""

import json
import re
import shutil

import pytest

from tests.github import crew
from tests.github.server import github_for
from tests.github.test_attachments import PNG
from tests.rig import APPROVES, Racer, does, garage_in, read, text, until


@pytest.fixture
def racer(tmp_path):
    """In a garage of its own, whose worker is started with the way to the scripted GitHub."""
    with garage_in(tmp_path / "garage") as garage:
        yield Racer(garage, tmp_path.resolve() / "project")


def looks_first(script):
    """Reads each attachment that the system prompt names, and then does as the script says."""

    def with_a_look(turn):
        system = "\n".join(block["text"] for block in turn.request.body["system"])
        paths = re.findall(r"^- (/.*/attachments/.*)$", system, re.M)
        return [list(map(read, paths)), *script(turn)]

    return with_a_look


def test_an_issue_with_an_image_becomes_a_pull_request_that_is_followed(racer, tmp_path, need):
    need(shutil.which("gh"), "gh")
    (tmp_path / "shot.png").write_bytes(PNG)
    (tmp_path / "run.log").write_text("The lap timer overflowed\n")
    builder = does("echo 'x = 1' >> app.py; echo \"token: $GH_TOKEN\"", status=None)
    racer.script({"step: implement": looks_first(builder), "step:": looks_first(APPROVES)})
    with github_for(racer, tmp_path) as github:
        github.issue(7, "owner", "Count the laps", "As in the picture.")
        attachments = ("--attach", tmp_path / "shot.png", "--attach", tmp_path / "run.log")
        racer("new", "--issue", 7, "--circuit", "express", *attachments)
        racer("drive")

        for lap in ("step: implement", "step: review"):
            seen = json.dumps([turn.request.body["messages"] for turn in racer.turns if turn.lap == lap])
            assert '"type": "image"' in seen
            assert "The lap timer overflowed" in seen
            assert github.env["GH_TOKEN"] not in seen
        assert "Opened" in racer("pr", 1, "--follow")
        assert "Closes #7" in github.pulls[1]["body"]

        crew.push_as_colleague(racer, github, {"theirs.py": "t = 1\n"}, branch=github.pulls[1]["branch"])
        github.comment_on_line("writer", "Once more.")
        github.check("test", "failure", "It broke.")
        assert "Taking in" in racer("pr", 1)
        watch = racer.start("drive", "--watch")
        try:
            until(lambda: len(crew.replies(github)) == 2, 120)
        finally:
            watch.terminate()
            watch.communicate()

        assert crew.subjects(github)[1:] == ["Add a colleague's change", "Address review comments"]

        github.check("test", "failure", "It broke again.")
        racer("pr", 1, "--follow")  # so that a look is due
        sweep = ("deployment", "run", "drive/drive", "-p", f"project={racer.root}")
        racer("prefect", *sweep, "--watch", "--watch-interval", 1)
        until(lambda: len(crew.replies(github)) == 3, 120)  # a slow sweep loses its turn to the worker
        assert crew.subjects(github)[-1] == "Fix the failed checks"

        github.squash()
        assert "ends the task" in racer("pr", 1)


def test_the_worker_follows_with_no_terminal_open(racer, tmp_path, need):
    need(shutil.which("gh"), "gh")
    builds = does("echo 'x = 1' >> app.py", status=None)
    builder = lambda turn: [builds(turn)[0], [text("Answer 1.1: A regex is slower.")]]
    racer.script({"step: implement": builder, "step:": APPROVES})
    with github_for(racer, tmp_path) as github:
        racer("new", "Count the laps", "-d", "Count them.", "--circuit", "express", "--auto")
        racer("drive")
        racer("pr", 1, "--follow")
        github.comment_on_line("writer", "Why not a regex?")
        github.check("test", "failure", "It broke.")

        until(lambda: len(crew.replies(github)) == 2, 240)

        assert crew.subjects(github)[1:] == ["Address review comments"]
        assert crew.replies(github)[0]["body"].startswith("A regex is slower.")
