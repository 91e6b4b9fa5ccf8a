"""The pipeline merges the base in. A lap sees only conflicts, and no marker is ever committed."""

import pytest

from tests.landing_rig import RENAMED, feature, finished, listed, resolves, row, set_up, sync
from tests.pit import Killed
from tests.proof_rig import makes, prompt
from tests.rig import APPROVES, OBJECTS, in_turn, says
from vibe_racer.operations import changes, triage
from vibe_racer.operations import sync as syncing
from vibe_racer.operations.accept import accept

ADAPTED = {"one.py": feature("one")["one.py"].replace("double", "twice")}


def has_base(pit):
    return pit.git("merge-base", "main", pit.branch()) == pit.git("rev-parse", "main")


def ever_held_markers(pit):
    return bool(pit.git("log", "-m", "-G^<<<<<<<", "--format=%h", pit.branch()))


@pytest.fixture
def conflicted(pit):
    set_up(pit)
    finished(pit, feature("one") | listed("one"))
    pit.put(listed("theirs"))
    pit.git("commit", "-am", "List theirs\n\nThe importer looks it up.")
    return pit


def test_a_clean_merge_costs_no_session_and_is_checked_and_proven(pit):
    set_up(pit)
    finished(pit, feature("one"))
    assert not syncing.sync(pit.task(), pit.seams).state.delivery.sync
    pit.commit(feature("theirs"))
    assert row(pit).standing.behind == 1
    checks = len(pit.checks_run())
    assert sync(pit) == "done"
    assert pit.laps == []
    assert has_base(pit)
    assert len(pit.checks_run()) == checks + 3, "the new base, the merge, and its tests on the base"
    assert pit.verdict() == "merge-ready"
    assert [file.path for file in changes.by_file(pit.task())] == ["one.py", "tests/test_one.py"]
    assert row(pit).standing.behind == 0
    assert pit.git("status", "--porcelain", cwd=pit.worktree()) == ""


def test_a_lap_settles_a_conflict_knowing_what_each_side_was_for(conflicted):
    pit = conflicted
    assert row(pit).standing.conflicts == ("names.py",)
    pit.script(
        {
            "conflicts": resolves(
                listed("one", "theirs"), "echo x > moved.txt; mkdir node_modules; echo x > node_modules/a.js"
            )
        }
    )
    assert sync(pit) == "done"
    assert pit.laps == ["conflicts"]
    assert "The importer looks it up." in prompt(pit, "conflicts")
    assert "- names.py" in prompt(pit, "conflicts")
    assert pit.on_branch("names.py") == listed("one", "theirs")["names.py"].strip()
    assert "moved.txt" in pit.tree()
    assert "node_modules/a.js" not in pit.tree()
    assert "settled conflicts with main in names.py" in pit.read("run-brief.md")
    assert pit.verdict() == "merge-ready"


def test_markers_that_are_left_get_further_passes_and_are_never_committed(conflicted):
    pit = conflicted
    pit.script({"conflicts": resolves({})})
    assert sync(pit) == "done"
    assert pit.laps == ["conflicts"] * 3
    assert "markers were left in names.py" in pit.status().reason
    assert row(pit).group == "needs you"
    assert not has_base(pit)
    assert pit.git("status", "--porcelain", cwd=pit.worktree()) == ""
    pit.script(
        {"conflicts": in_turn(resolves({}, "sed -i '/^<<<</d' names.py"), resolves(listed("one", "theirs")))}
    )
    sync(pit)
    assert has_base(pit)
    assert not ever_held_markers(pit)
    assert row(pit).group == "ready to land"


@pytest.mark.parametrize(
    ("lap", "words"),
    [
        (resolves({}, question="Only one name may be listed."), "Only one name may be listed"),
        (resolves({"names.py": f"KEY = 'ghp_{'a1B2' * 9}'\n"}), "secret scan"),
    ],
)
def test_a_question_or_a_secret_leaves_the_merge_undone(conflicted, lap, words):
    conflicted.script({"conflicts": lap})
    sync(conflicted)
    assert words in conflicted.status().reason
    assert conflicted.laps == ["conflicts"]
    assert not has_base(conflicted)


def test_a_kill_during_the_conflicts_leaves_the_worktree_as_it_was(conflicted):
    pit = conflicted

    def dies(turn):
        raise Killed

    pit.script({"conflicts": dies})
    with pytest.raises(Killed):
        sync(pit)
    assert (pit.worktree() / "names.py").read_text() == listed("one")["names.py"]
    assert pit.status().kind == "ready"
    pit.script({"conflicts": resolves(listed("one", "theirs"))})
    assert pit.drive() == "done"
    assert has_base(pit)


def test_a_file_that_the_base_deleted_is_the_laps_to_decide(pit):
    set_up(pit)
    finished(pit, feature("one") | listed("one"))
    pit.git("rm", "names.py")
    pit.git("commit", "-m", "Drop the list")
    pit.script({"conflicts": resolves({}, "rm names.py")})
    sync(pit)
    assert "modify/delete" in prompt(pit, "conflicts")
    assert "names.py" not in pit.tree()


def test_a_merge_that_breaks_the_tests_is_repaired_within_the_limit(pit):
    set_up(pit)
    finished(pit, feature("one"))
    pit.put(RENAMED)
    pit.git("commit", "-am", "Call it twice")
    pit.script({"repair": says("I see nothing.")})
    assert sync(pit) == "need_operator"
    assert len(pit.sessions("repair after a merge")) == 2
    assert pit.verdict().startswith("not merge-ready")
    assert "Call it twice" in prompt(pit, "repair")
    pit.script({"repair": makes(ADAPTED)})
    assert pit.go_on() == "done"
    assert "test_one" in prompt(pit, "repair")
    assert pit.verdict() == "merge-ready"
    assert "twice" in pit.on_branch("one.py")


def test_a_task_is_synced_before_its_review_only_if_that_is_clean(pit):
    set_up(pit)
    for number, theirs in ((1, feature("theirs")), (2, listed("theirs"))):
        pit.script({"step: implement": makes(feature("one") | listed("one"))})
        pit.new("express")
        pit.commit(theirs)
        assert pit.drive(number) == "done"
        assert "theirs" not in prompt(pit, "step: review")
    assert "theirs.py" in pit.tree(1)
    assert row(pit, 2).standing.conflicts == ("names.py",)
    assert "It would conflict in names.py" in pit.said


def test_a_race_is_synced_before_qa_and_at_a_pit_stop_where_it_stays(pit):
    set_up(pit)
    pit.script({"milestone": makes(feature("one"))})
    pit.plant_execution("M1")
    triage.assess(pit.task())
    pit.commit(feature("theirs"))
    assert pit.drive() == "fine_tuning"
    assert has_base(pit)
    assert pit.go_on() == "need_decision"
    pit.edit("06_decision.md", "- [ ] Merge it", "- [x] Merge it")
    pit.commit(feature("more"))
    assert sync(pit) == "need_decision"
    assert has_base(pit)
    assert "- [x] Merge it" in pit.read("06_decision.md")
    assert pit.verdict() == "merge-ready"


def test_what_the_base_has_dropped_does_not_come_back(pit):
    set_up(pit)
    pit.commit({"mistake.txt": "oops\n"})
    finished(pit, feature("one"))
    pit.git("reset", "--hard", "HEAD~1")
    pit.commit({"better.txt": "yes\n"})
    assert row(pit).standing.size.files == 2
    sync(pit)
    assert "mistake.txt" not in pit.tree()
    assert [file.path for file in changes.by_file(pit.task())] == ["one.py", "tests/test_one.py"]


def test_work_that_was_accepted_does_not_turn_merge_ready_by_a_merge(pit):
    set_up(pit, limits={"review_loops": 1})
    pit.script({"step: implement": makes(feature("one")), "step: review": OBJECTS, "step: verify": APPROVES})
    pit.run()
    accept(pit.task(), pit.seams)
    pit.commit(feature("theirs"))
    assert sync(pit) == "done"
    assert pit.verdict().startswith("accepted by the operator")
