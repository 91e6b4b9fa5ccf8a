"""The short circuits and custom ones, through the real engine."""

import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.pit import pit_in
from tests.rig import APPROVES, OBJECTS, QUESTIONS, answers, does, in_turn, playbook, says, writes
from vibe_racer.circuits import catalog
from vibe_racer.circuits.steps import ReviewStep, SeatStep
from vibe_racer.errors import Problem
from vibe_racer.operations.accept import accept
from vibe_racer.operations.revise import revise
from vibe_racer.rehearsal.api import Failure, text
from vibe_racer.rehearsal.model import bash

SHORT = ["default", "deep", "express", "quality-arbitration", "panel-review"]
EVERY_KIND = """
max_passes: 2
steps:
  - {name: ask, kind: documents, instructions: Ask what is unclear., outputs: [asked.md]}
  - {name: answers, kind: pit_stop, file: asked.md, marker: Planning, expects: answers}
  - {name: outline, kind: documents, instructions: Plan it., outputs: [04_execute.md]}
  - {name: go, kind: approval}
  - {name: build, kind: milestones, instructions: Use tabs.}
  - {name: polish, instructions: Polish it., access: write}
  - {name: tests, kind: validate, on_changes: polish}
  - {name: look, kind: review, instructions: Look., on_changes: build}
  - {name: trial, kind: qa, outputs: [trial.md]}
  - {name: read, kind: pit_stop, file: trial.md, expects: review}
  - {name: tidy, kind: cleanup, outputs: [release.md]}
  - {name: ship, kind: pit_stop, file: release.md, expects: checklist}
"""


def steps(pit):
    return [lap.removeprefix("step: ") for lap in pit.laps]


@pytest.mark.parametrize("name", SHORT)
def test_each_short_circuit_runs_its_steps_in_order(pit, name):
    finding = {"id": "F1", "severity": "minor", "location": "app.py:1", "problem": "Terse", "fix": "Name it"}
    finds = answers(decision="APPROVED", summary="Nearly.", findings=[finding])
    pit.script({"step: diff_review": finds, "step: respond": says("It is clear as it is.")})
    assert pit.run(name) == "done"
    seats = [step.name for step in catalog.load(name).of_kind(SeatStep) if not step.only_when_sent_back]
    assert sorted(steps(pit)) == sorted(seats)
    assert steps(pit)[-1] == seats[-1]
    assert pit.verdict() == "unproven (nothing was verified, since no checks are configured)"


def test_one_turn_picks_the_circuit(pit):
    pit.script({"pick a circuit": answers(circuit="express", reason="Small.")})
    assert pit.run(catalog.AUTO) == "done"
    assert steps(pit) == ["pick a circuit", "implement", "review", "verify"]


def test_the_passes_run_out_then_one_is_bought_and_then_the_work_is_accepted(pit):
    pit.configure(limits={"review_loops": 2})
    pit.script({"step: review": OBJECTS})
    assert pit.run() == "need_operator"
    assert pit.verdict() == "not merge-ready: review requested changes"
    assert pit.go_on() == "need_operator"
    assert steps(pit) == ["implement", "review"] * 3
    assert accept(pit.task(), pit.seams).state.stage == "done"
    assert pit.verdict() == "accepted by the operator as it is, with 1 open finding"
    with pytest.raises(Problem, match="paused on a verdict"):
        accept(pit.task(), pit.seams)


def test_an_approval_can_be_sent_back(pit):
    pit.script({"step: architecture": in_turn(says("HUMAN_APPROVAL: REQUIRED"), says("Keep the table."))})
    assert pit.run("deep") == "need_operator"
    revise(pit.task(), "Drop nothing", pit.seams)
    assert pit.drive() == "done"
    assert "Drop nothing" in pit.sessions("step: architecture")[1].prompt


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("file: trial.md", "file: trail.md", "all.yml:13: .*Did you mean 'trial'"),
        ("[asked.md]", "[]", "all.yml:4: .*needs at least one item"),
        ("[trial.md]", "[trial.md, more.md]", "all.yml:12: .*the most is 1"),
    ],
)
def test_a_mistake_in_a_steps_files_is_refused(pit, right, wrong, message):
    pit.put({"vibe-racer-circuits/all.yml": EVERY_KIND.replace(right, wrong)})
    with pytest.raises(Problem, match=message):
        pit.new("all")


def test_a_custom_circuit_can_use_every_kind(pit):
    pit.put({"vibe-racer-circuits/all.yml": EVERY_KIND})
    pit.put({"vibe-racer-circuits/choose.yml": "steps: [{name: which, kind: pick}]"})
    pit.script(
        {
            "ask": writes(asked=QUESTIONS),
            "outline": writes(_04_execute=playbook("M1")),
            "step: polish": says("Fine as it is."),
            "step: look": in_turn(OBJECTS, APPROVES),
            "trial": writes(trial="It works.\n"),
            "decision checklist": writes(release="- [ ] Merge it\n"),
            "pick a circuit": answers(circuit="express", reason="Small."),
        }
    )
    assert [pit.run("all"), *(pit.go_on() for _ in range(4))] == [
        "answers",
        "need_operator",
        "read",
        "ship",
        "done",
    ]
    built = ["milestone m1", "polish", "look"]
    assert steps(pit) == ["ask", "outline", *built, *built, "trial", "cleanup", "decision checklist"]
    assert "**Answer:**" in pit.sessions("ask")[0].prompt
    assert "The short one." in pit.sessions("outline")[0].given
    first, second = pit.sessions("milestone")
    assert "Use tabs." in first.prompt
    assert "lacks a greeting" in second.prompt
    assert pit.run("choose") == "done"
    assert pit.state(2)["circuit"] == "express"


def test_a_copy_of_race_is_a_valid_custom_circuit(pit):
    pit.put({"vibe-racer-circuits/mine.yml": catalog.built_in()["race"].read_text()})
    assert pit.run("mine", auto=True) == "fine_tuning"


BUILDS = {
    "mends": [[bash("rm -f broken.txt; echo more >> app.txt")], [text("Built.")]],
    "breaks": [[bash("touch broken.txt")], [text("Built.")]],
    "fails": [Failure(400)],
}
REVIEWS = {
    "approves": APPROVES(None),
    "objects": OBJECTS(None),
    "mumbles": [[text("Hm.")]],
    "fails": [Failure(400)],
}


@settings(max_examples=12)
@given(
    st.sampled_from(SHORT),
    st.lists(st.sampled_from(["mends", "mends", "breaks", "fails"]), min_size=6, max_size=6),
    st.lists(
        st.sampled_from(["approves"] * 4 + ["objects", "objects", "mumbles", "fails"]),
        min_size=12,
        max_size=12,
    ),
)
def test_a_circuit_ends_within_its_bound_and_is_done_only_when_checked_and_approved(name, builds, reviews):
    circuit = catalog.load(name)
    conduct = {}

    def play(turn):
        step = circuit.step(turn.lap.removeprefix("step: "))
        if turn.step == 0:
            count = len(pit.sessions(turn.lap)) + circuit.names.index(step.name)
            conduct[step.name] = (reviews if isinstance(step, ReviewStep) else builds)[count % 6]
        if isinstance(step, ReviewStep):
            return REVIEWS[conduct[step.name]]
        return BUILDS[conduct[step.name]] if step.changes_code else [[text("A plan.")]]

    with tempfile.TemporaryDirectory() as folder, pit_in(folder) as pit:
        pit.configure(commands={"validate": ["test ! -f broken.txt"]})
        pit.script({f"step: {step.name}": play for step in circuit.steps})
        stage = pit.run(name)
        if stage == "error":
            assert conduct[pit.state()["error_stage"]] in ("fails", "mumbles")
            stage = pit.drive(retry=True)
        assert stage in ("done", "need_operator", "error")
        assert pit.state().get("passes", 1) <= 3
        assert len(pit.laps) <= 3 * sum(step.retries + 1 for step in circuit.of_kind(SeatStep)) + 1
        assert pit.git("status", "--porcelain", cwd=pit.worktree()) == ""
        if stage == "done":
            assert conduct[circuit.steps[-1].name] == "approves"
            assert "broken.txt" not in pit.tree()
        else:
            assert not pit.verdict().startswith(("merge-ready", "unproven"))


@settings(max_examples=8)
@given(
    st.lists(st.sampled_from(["done", "done", "breaks", "stalls", "cheats", "asks"]), min_size=8, max_size=8)
)
def test_the_execution_lap_ends_within_its_bound_and_no_row_is_done_unchecked(conduct):
    def play(turn):
        cheat = f"sed -i s/pending/done/ {turn.folder}/04_execute.md"
        scripts = {
            "done": does(f"rm -f broken.txt; touch {turn.row}"),
            "breaks": does("touch broken.txt"),
            "stalls": says("Later."),
            "cheats": does(cheat, "touch broken.txt", status=None),
            "asks": does(status="needs_operator"),
        }
        return scripts[conduct[len(pit.sessions()) % 8]](turn)

    with tempfile.TemporaryDirectory() as folder, pit_in(folder) as pit:
        pit.configure(commands={"validate": ["test ! -f broken.txt"]})
        pit.script({"milestone": play})
        pit.plant_execution("M1", "M2")
        stage = pit.drive()
        done = [row for row, status in pit.statuses().items() if status == "done"]
        assert stage == ("fine_tuning" if len(done) == 2 else "need_operator")
        assert len(pit.sessions("milestone")) <= 2 * 4
        assert done == [subject for subject in pit.subjects() if subject in ("M1", "M2")]
        assert set(done) <= set(pit.tree())
