"""`revise` and `stop` at any time, and the morning view."""

import threading

import pytest

from tests.landing_rig import feature, finished, listed, row, set_up
from tests.proof_rig import makes, prompt
from tests.rig import APPROVES, does, read, says, until, writes
from vibe_racer.errors import Problem, Stopped
from vibe_racer.operations import changes, overview
from vibe_racer.operations.revise import revise
from vibe_racer.operations.stop import stop
from vibe_racer.operations.watcher import Watcher
from vibe_racer.tasks import inbox


def adds_a_milestone(pit):
    def script(turn):
        row = "| M9 | Late | agent | pending |\n"
        text = pit.read("04_execute.md")
        end = text.rindex("|\n") + 2
        return writes(_04_execute=text[:end] + row + text[end:])(turn)

    return script


def test_a_finished_task_reopens_on_its_branch_and_is_checked_and_reviewed_again(pit):
    set_up(pit)
    finished(pit, feature("one"))
    before = pit.git("rev-parse", pit.branch())
    pit.script({"step: implement": makes(feature("two"))})
    revise(pit.task(), "Add a second one", pit.seams)
    assert row(pit).verdict is None
    assert pit.drive() == "done"
    assert pit.laps == ["step: implement", "step: review", "step: verify"]
    assert "Add a second one" in prompt(pit, "step: implement")
    assert "2 tests" in pit.read("run-brief.md")
    assert pit.git("merge-base", before, pit.branch()) == before


@pytest.mark.parametrize("unattended", [False, True])
def test_a_finished_race_gets_new_milestones_and_another_qa(pit, unattended):
    pit.plant_execution("M1")
    pit.drive()
    pit.go_on()
    assert pit.go_on() == "done"
    pit.script({"new milestones": adds_a_milestone(pit)})
    revise(pit.task(), "One more thing", pit.seams, unattended=unattended)
    assert pit.drive() == ("need_decision" if unattended else "fine_tuning")
    assert pit.laps[:3] == ["new milestones", "milestone m9", "qa review"]


def test_at_the_checklist_a_note_can_be_about_the_code(pit):
    pit.plant_execution("M1")
    pit.drive()
    pit.go_on()
    pit.script({"new milestones": adds_a_milestone(pit)})
    revise(pit.task(), "Rename it", pit.seams, code=True)
    assert pit.drive() == "fine_tuning"
    assert "m9.txt" in pit.tree()


def test_a_note_that_comes_during_a_review_goes_to_the_builder(pit):
    def interrupted(turn):
        if len(pit.turns) == 3:
            revise(pit.task(), "Use a set", pit.seams)
            return [[read("app.py")]]
        return [APPROVES(turn)[0]] * 3

    pit.script({"step: review": interrupted})
    assert pit.run() == "done"
    assert pit.laps == ["step: implement", "step: review", "step: implement", "step: review", "step: verify"]
    assert "Use a set" in str(pit.turns[3].request.body["messages"][-1]), "the reviewer hears it"
    assert "Use a set" in prompt(pit, "step: implement", 1)
    assert not inbox.waiting(pit.task())


def test_a_note_that_was_left_as_the_task_came_to_rest_makes_it_ready(pit):
    pit.run()
    inbox.post(pit.task(), "Use a set")
    assert pit.status().kind == "ready"
    pit.drive()
    assert "Use a set" in prompt(pit, "step: implement", 1)


def test_a_failed_lap_gets_the_note_when_it_goes_on(pit):
    pit.script({"objective review": says("No.")})
    assert pit.run("race") == "error"
    revise(pit.task(), "Write the questions", pit.seams)
    assert pit.status().kind == "error"
    pit.script()
    pit.drive(retry=True)
    assert "Write the questions" in str(pit.garage.model.requests[0].body["messages"])


def test_stop_keeps_the_work_and_no_watch_starts_it_again(pit):
    def slow(turn):
        if turn.step == 1:
            stopper.start()
            until(lambda: (pit.task().private / "stop.json").exists())
        return [*does("echo half > half.txt", status=None)(turn)[:1]] * 3

    stopper = threading.Thread(target=lambda: stop(pit.task()))
    pit.script({"step: implement": slow})
    with pytest.raises(Stopped):
        pit.run()
    stopper.join()
    assert (pit.worktree() / "half.txt").exists()
    assert row(pit).group == "needs you"
    assert Watcher(pit.project, print).newly_ready(set()) == []
    pit.script()
    assert pit.drive() == "done"
    with pytest.raises(Problem, match="not running"):
        stop(pit.task())


def test_the_board_measures_each_task_against_its_base(pit):
    pit.commit(listed())
    finished(pit, listed("one") | {"a b.txt": "1\n2\n"})
    pit.commit({"other.txt": "x\n"})
    for name in ("merged", "squashed"):
        finished(pit, {f"{name}.txt": "x\n"})
    pit.new("race")
    pit.git("merge", pit.branch(2))
    pit.git("merge", "--squash", pit.branch(3))
    pit.git("commit", "-m", "Squashed")
    pit.commit(listed("theirs"))
    for _ in ("cold", "cached"):
        rows = overview.board(pit.project)
        assert [row.group for row in rows] == ["ready to land", "finished", "finished", "waiting"]
        assert vars(rows[0].standing.size) == {"files": 2, "added": 3, "removed": 0}
        assert rows[0].standing.behind == int(pit.git("rev-list", "--count", f"{pit.branch()}..main"))
        assert [row.standing.conflicts for row in rows] == [("names.py",), (), (), ()]


def test_a_diff_is_cut_by_file_and_lists_them_all(pit):
    pit.commit({"moved.txt": "same\n" * 50, "link": "file\n"})
    commands = (
        "seq 5000 > big.txt; mv moved.txt there.txt; printf '\\0' > blob.dat; ln -sf app.txt link; echo z > z"
    )
    pit.script({"step: implement": does(commands, status=None)})
    pit.run()
    files = {file.path: file for file in changes.by_file(pit.task(), bytes_each=1000)}
    assert list(files) == ["big.txt", "blob.dat", "link", "there.txt", "z"]
    assert (files["big.txt"].added, files["big.txt"].is_cut) == (5000, True)
    assert files["blob.dat"].is_binary
    assert files["there.txt"].old_path == "moved.txt"
    assert files["z"].patch.endswith("+z\n")
    assert [file.is_cut for file in changes.by_file(pit.task(), only="big.txt")] == [False]
    assert all(file.is_cut for file in changes.by_file(pit.task(), bytes_in_all=10))
