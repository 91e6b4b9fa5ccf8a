"""The worker sees to pull requests when nothing else does."""

import time

import pytest

from tests.github import crew
from tests.github.crew import LINES
from vibe_racer.flows.chaser import GRACE_SECONDS, Chaser
from vibe_racer.flows.records import Wanted
from vibe_racer.operations import pr, revise


def chase(pit, later=0):
    chaser = Chaser(pit.seams)
    for seconds in (later, later + GRACE_SECONDS + 1):
        chaser.look([pit.task()], time.time() + seconds)


def drive_as_asked(pit):
    assert pit.task().records.has(Wanted)
    pit.task().records.delete(Wanted)
    pit.drive()


def test_a_look_that_nobody_takes_leads_to_a_round_and_its_push(pit, github):
    crew.finish(pit)
    crew.publish(pit, follow=True)
    crew.builds(pit, {"app.py": LINES + "more\n"})
    github.check("test", "failure")
    github.requests.clear()
    Chaser(pit.seams).look([pit.task()], time.time())
    assert github.requests == [], "a watch has the first turn"

    chase(pit)
    drive_as_asked(pit)
    chase(pit)

    assert crew.subjects(github) == ["Sample", "Fix the failed checks"]
    assert "land" not in pit.status().command


def test_the_operators_own_revision_is_not_driven_unasked_and_is_pushed_once_proven(pit, github):
    crew.finish(pit)
    crew.publish(pit)
    github.requests.clear()
    chase(pit)
    assert github.requests == [], "it is not followed"
    assert pit.status().command == "vibe-racer pr 1"
    crew.publish(pit, follow=True)
    crew.builds(pit, {"more.py": "y = 2\n"})
    revise.revise(pit.task(), "More.", pit.seams)

    chase(pit)
    assert not pit.task().records.has(Wanted)
    pit.drive()
    chase(pit)

    assert crew.file_in(github, "more.py") == "y = 2"


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_first_pull_request_that_needed_a_drive_is_opened_or_says_why_not(pit, github, is_refused):
    crew.finish(pit)
    worktree = pit.task().worktree
    pit.put({"by_hand.py": "z = 3\n"}, worktree)
    pit.git("add", "by_hand.py", cwd=worktree)
    pit.git("commit", "-m", "Add by hand", cwd=worktree)
    assert pr.publish(pit.task(), pit.seams).needs_drive
    pit.drive()
    if is_refused:
        pit.put({"by_hand.py": "z = 4\n"}, worktree)

    chase(pit)

    if is_refused:
        assert pit.status().reason.startswith("No pull request was opened.")
        pit.git("checkout", "by_hand.py", cwd=worktree)
        chase(pit, later=600)
        assert github.pulls == {}
    else:
        assert crew.file_in(github, "by_hand.py") == "z = 3"
