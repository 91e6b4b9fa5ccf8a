"""`land`: one proven commit on the base, and nothing of the user's touched."""

from unittest import mock

import pytest

from tests import moments
from tests.landing_rig import RENAMED, feature, files_of, finished, land, listed, resolves, row, set_up
from tests.pit import Killed, pit_in
from tests.proof_rig import makes
from tests.rig import says
from vibe_racer.errors import Problem
from vibe_racer.git import merging
from vibe_racer.operations import changes, overview
from vibe_racer.operations import land as landing
from vibe_racer.operations.clean import clean
from vibe_racer.operations.drop import drop
from vibe_racer.operations.revise import revise
from vibe_racer.operations.stop import stop

ONE = ["one.py", "tests/test_one.py"]


@pytest.fixture
def ready(pit):
    set_up(pit)
    finished(pit, feature("one"))
    return pit


def tip(pit):
    return pit.git("rev-parse", "main")


def test_one_commit_lands_and_the_task_stays_readable_after_clean(ready):
    pit = ready
    pit.new("express", after=pit.task().name)
    pit.commit(feature("theirs"))
    before = tip(pit)
    pit.put({"README.md": "mine\n", "notes.txt": "staged\n"})
    pit.git("add", "notes.txt")
    assert row(pit).group == "ready to land"
    assert pit.status(2).kind == "queued"
    assert land(pit) is None
    assert pit.git("log", "--format=%P", "-1", "main") == before
    assert files_of(pit) == ONE
    assert "vibe-racer" not in pit.git("log", "-1", "--format=%B").lower()
    assert pit.git("status", "--porcelain", "-uno").split() == ["M", "README.md", "A", "notes.txt"]
    assert (pit.root / "one.py").exists()
    assert row(pit).has_landed
    assert pit.status(2).kind == "ready"
    landed = tip(pit)
    assert land(pit) is None
    assert tip(pit) == landed
    drop(pit.task(2), pit.seams)
    pit.git("branch", "-D", pit.branch(2))
    assert clean(pit.task())
    assert pit.branch() == ""
    assert "Greet." in pit.task().read("00_objective.md")
    assert [file.path for file in changes.by_file(pit.task())] == ONE
    assert row(pit).group == "finished"
    assert pit.new("express").number == 2
    with pytest.raises(Problem, match="cleaned"):
        revise(pit.task(), "More", pit.seams)


@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_file_in_the_way_stops_it_and_nothing_changes(ready, is_ignored):
    pit = ready
    before = tip(pit)
    pit.put({"one.py": "mine\n"})
    if is_ignored:
        pit.git("config", "core.excludesFile", str(pit.root / ".git/mine"))
        pit.put({".git/mine": "/one.py\n"})
    assert "one.py" in land(pit)
    assert tip(pit) == before
    assert (pit.root / "one.py").read_text() == "mine\n"
    assert row(pit).group == "needs you"
    (pit.root / "one.py").unlink()
    assert land(pit) is None


def test_a_base_that_is_open_elsewhere_or_nowhere_moves_too(ready, tmp_path):
    pit = ready
    finished(pit, feature("two"))
    pit.git("switch", "-c", "mine")
    assert land(pit) is None
    assert not (pit.root / "one.py").exists()
    pit.git("worktree", "add", str(tmp_path / "other"), "main")
    assert land(pit, 2) is None
    assert (tmp_path / "other/two.py").exists()


def test_a_base_that_moves_during_the_proof_is_proven_again(ready):
    pit = ready
    advance = merging.advance

    def late(*arguments):
        if "twice" not in (pit.root / "core.py").read_text():
            pit.commit(RENAMED)
        advance(*arguments)

    pit.script({"repair": says("No idea.")})
    with mock.patch.object(merging, "advance", late):
        land(pit)
    assert "checks still fail" in pit.status().reason
    assert files_of(pit) == sorted(RENAMED)
    assert not pit.task().state.delivery.landing


@pytest.mark.parametrize("has_moved", [False, True])
def test_a_kill_at_the_last_moment_lands_it_once(ready, has_moved):
    pit = ready
    before = tip(pit)
    advance = merging.advance

    def dies(*arguments):
        if has_moved:
            advance(*arguments)
        raise Killed

    with mock.patch.object(merging, "advance", dies), pytest.raises(Killed):
        land(pit)
    assert [task.number for task in landing.queue(pit.project)[0]] == [1]
    pit.drive()
    assert pit.git("rev-list", "--count", f"{before}..main") == "1"
    assert pit.task().state.delivery.landed == tip(pit)


@pytest.mark.filterwarnings(
    "ignore:.*multi-threaded"
)  # the other thread is xdist's, and the child leaves it alone
@pytest.mark.parametrize("case", ["a clean merge", "beyond repair"])
def test_the_next_queue_finishes_a_run_that_was_killed_as_it_ended(tmp_path, case):
    with pit_in(tmp_path / "pit") as pit:
        moments.prepare(pit, case)
        found = dict(moments.differences(pit, tmp_path / "pit", lambda every: every[-1:-14:-3]))
    assert list(found.values()) == [{}] * 5, found


def test_the_message_follows_the_project_and_passes_its_hooks(pit):
    set_up(pit)
    for count in range(3):
        pit.git("commit", "--allow-empty", "-sm", f"fix(core): mend part {count}")
    finished(pit, feature("one"))
    seen = pit.root / ".git/seen"
    pit.put({".git/hooks/pre-commit": f"#!/bin/sh\ngit diff --cached --name-only > {seen}\n"})
    pit.put({".git/hooks/commit-msg": '#!/bin/sh\ngrep -q "^Ticket" "$1" || { echo no ticket; exit 1; }\n'})
    assert "no ticket" in land(pit)
    assert seen.read_text().split() == ONE
    pit.put({".git/hooks/commit-msg": '#!/bin/sh\necho "Ticket: 7" >> "$1"\n'})
    assert land(pit) is None
    message = pit.git("log", "-1", "--format=%B")
    assert message.startswith("feat: sample\n")
    assert message.endswith("Signed-off-by: Test <test@example.com>\nTicket: 7")


def test_a_secret_or_a_failure_committed_by_hand_after_the_verdict_does_not_land(ready):
    pit = ready
    before = tip(pit)
    for content, words in ((f"KEY = 'ghp_{'a1B2' * 9}'\n", "secret scan"), ("def (\n", "checks fail")):
        pit.put({"conftest.py": content}, pit.worktree())
        pit.git("commit", "-am", "By hand", cwd=pit.worktree())
        assert words in (land(pit) or pit.status().reason)
    assert tip(pit) == before
    assert pit.laps == []


def test_with_plans_the_folder_lands_as_a_finished_one(ready):
    pit = ready
    assert land(pit, with_plans=True) is None
    assert not pit.folder().is_symlink()
    assert pit.stage() == "done"
    assert "landing" not in pit.state()
    assert pit.git("status", "--porcelain", "-uno") == ""
    assert clean(pit.task())
    assert row(pit).group == "finished"


def test_the_queue_takes_only_merge_ready_tasks_and_an_unproven_one_lands_when_named(ready):
    pit = ready
    finished(pit, {"core.py": "def double(x):\n    return x + x\n"})
    finished(pit, feature("three"))
    queued, passed_over = landing.queue(pit.project)
    assert [task.number for task in queued] == [1, 3]
    assert [task.number for task in passed_over] == [2]
    assert "unproven" in land(pit, 2, is_queued=True)
    assert land(pit, 2) is None


def test_a_race_lands_at_its_checklist_and_the_last_ticks_need_no_second_merge(pit):
    set_up(pit)
    pit.script({"milestone": makes(feature("one"))})
    pit.plant_execution("M1")
    pit.drive()
    with pytest.raises(Problem, match="checklist"):
        land(pit)
    pit.go_on()
    pit.commit(feature("theirs"))
    assert land(pit) is None
    landed = tip(pit)
    assert files_of(pit) == ONE
    assert clean(pit.task()) is None
    assert pit.go_on() == "done"
    assert pit.verdict() == "merge-ready"
    assert row(pit).group == "finished"
    assert clean(pit.task())
    assert tip(pit) == landed


def test_a_landed_task_that_is_revised_lands_only_what_is_new(pit):
    set_up(pit)
    finished(pit, feature("one") | listed("one"))
    land(pit)
    pit.commit(feature("theirs"))
    pit.script({"step: implement": makes(feature("two") | listed("uno"))})
    revise(pit.task(), "Call it uno", pit.seams)
    assert pit.drive() == "done"
    assert row(pit).group == "ready to land"
    with pytest.raises(Problem, match="more code since it landed"):
        clean(pit.task())
    assert land(pit) is None
    assert "conflicts" not in pit.laps
    assert files_of(pit) == ["names.py", "tests/test_two.py", "two.py"]
    assert pit.git("log", "-1", "--format=%s") == 'Follow up on "Sample"'


def test_a_landing_that_the_user_takes_back_shows_again_and_one_they_rebase_does_not(ready):
    pit = ready
    land(pit)
    landed = tip(pit)
    pit.git("reset", "--hard", "HEAD~1")
    assert row(pit).group == "ready to land"
    assert clean(pit.task()) is None
    pit.commit(feature("theirs"))
    pit.git("cherry-pick", landed)
    pit.put({"one.py": "# Another patch, as a rebase can give\n"})
    pit.git("commit", "-a", "--amend", "--no-edit")
    assert row(pit).group == "finished"


@pytest.mark.parametrize("undo", [["reset", "--hard", "HEAD~1"], ["revert", "--no-edit", "HEAD"]])
def test_a_landing_that_is_undone_after_clean_can_be_made_again(ready, undo):
    pit = ready
    land(pit)
    clean(pit.task())
    pit.git(*undo)
    assert overview.row(pit.task()).status.command == "vibe-racer land 1"
    assert land(pit) is None
    assert files_of(pit) == ONE
    assert (pit.root / "one.py").exists()
    assert clean(pit.task())


def test_work_that_the_base_has_from_elsewhere_gets_no_commit(ready):
    ready.commit(feature("one"))
    before = tip(ready)
    assert land(ready, is_queued=True) is None
    assert tip(ready) == before
    assert ready.status().reason == "main already had all of its work."


def test_what_lies_in_the_worktree_never_slips_into_the_base(ready):
    pit = ready
    before = tip(pit)
    pit.put({"scratch.txt": "notes\n"}, pit.worktree())
    with pytest.raises(Problem, match=r"not committed: scratch\.txt"):
        land(pit)
    (pit.worktree() / "scratch.txt").unlink()
    landing.land(pit.task(), pit.seams, with_plans=True, message="My words")
    pit.put({"scratch.txt": "notes\n"}, pit.worktree())
    pit.drive()
    assert "You changed scratch.txt" in pit.status().reason
    assert pit.status().command.endswith("land 1 --with-plans -m 'My words'")
    assert tip(pit) == before


def test_stop_calls_a_landing_off(ready):
    before = tip(ready)
    landing.land(ready.task(), ready.seams)
    stop(ready.task())
    ready.drive()
    assert tip(ready) == before
    assert row(ready).group == "ready to land"


def test_a_task_on_anothers_branch_follows_it_to_the_base(pit):
    set_up(pit)
    finished(pit, feature("one") | listed("one"))
    finished(pit, feature("two") | listed("one", "two"), base=pit.branch())
    with pytest.raises(Problem, match="Land that task first"):
        land(pit, 2)
    land(pit)
    clean(pit.task())
    pit.script({"conflicts": resolves({})})
    assert land(pit, 2) is None
    assert pit.laps == []
    assert files_of(pit) == ["names.py", "tests/test_two.py", "two.py"]


def test_commits_that_the_base_lacks_do_not_land_under_the_tasks_name(pit):
    set_up(pit)
    pit.commit({"other.txt": "other\n"})
    finished(pit, feature("one"))
    pit.git("reset", "--hard", "HEAD~1")
    assert "builds on commits that main lacks" in land(pit)


def test_finished_work_that_is_not_wanted_can_be_dropped(ready):
    drop(ready.task(), ready.seams)
    assert row(ready).group == "finished"
    assert "one.py" in ready.tree()
