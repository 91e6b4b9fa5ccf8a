import re
import threading
from pathlib import Path

from tests.rig import APPROVES, OBJECTS, answers, does, in_turn, says, until
from vibe_racer.rehearsal.api import Failure, text, tool_use
from vibe_racer.rehearsal.model import bash

SUMMARY = answers(decision="APPROVED", summary="Ship it.", findings=[], risks=["No load test"])


def steps(racer):
    return [lap.removeprefix("step: ") for lap in racer.laps]


def is_continued(turn):
    return turn.request.step > 0


def test_run_sets_up_picks_a_circuit_and_loops_until_approved(sandboxed):
    racer = sandboxed
    (racer.root / ".vibe-racer.yml").unlink()
    meddles = lambda turn: [[bash("echo meddled > app.txt")], *OBJECTS(turn)]
    racer.script(
        {
            "pick a circuit": answers(circuit="default", reason="An ordinary change."),
            "step: review": in_turn(meddles, answers(decision="APPROVED", findings=["`x` is a poor name"])),
        }
    )
    output = racer("run", "Add a greeting")
    assert steps(racer) == ["pick a circuit", "plan", "implement", "review", "implement", "review"]
    assert (
        racer.stage() == "done"
        and "unproven (nothing was verified" in output
        and racer.on_branch("app.txt") == "app\nhello\nhello"
    )
    first, second = racer.sessions("step: implement")
    assert (
        "Change app.txt." in first.prompt
        and "Change app.txt." not in second.prompt
        and "lacks a greeting" in second.prompt
    )
    assert is_continued(second) and not is_continued(racer.sessions("step: review")[0])
    assert "Write" not in racer.sessions("step: review")[0].request.tool_names
    brief = racer.read("run-brief.md")
    assert all(
        words in brief
        for words in ("default (An ordinary change.)", "- app.txt", "review (pass 2): approved", "Total")
    )
    assert "- Minor, not fixed: `x` is a poor name" in brief
    assert all("changes requested - app.txt:1 lacks a greeting" in text for text in (brief, output))
    assert "circuit:default" in racer.runs()[0]["tags"] and (racer.root / ".vibe-racer.yml").exists()


def test_three_passes_then_a_pause_one_more_and_accept(racer):
    racer.configure(limits={"reuse_turns": 2})
    racer.script({"pick a circuit": lambda turn: [Failure(500)], "step: review": OBJECTS})
    output = racer("run", "Add a greeting")
    assert [is_continued(turn) for turn in racer.sessions("step: implement")] == [False, True, False]
    assert (
        racer.stage() == "need_operator"
        and "Not merge-ready" in output
        and "lacks a greeting" in racer.read("operator.md")
    )
    for conversation in racer.garage.home.glob(".claude/projects/*add-a-greeting/*.jsonl"):
        conversation.unlink()
    racer("tick", 1)
    racer("drive")
    last = racer.sessions("step: implement")[3:]
    assert len(last) == 1 and "Change app.txt." in last[0].prompt and racer.stage() == "need_operator"
    racer("tick", 1, "--accept")
    assert racer.stage() == "done" and "accepted by the operator as it is, with 1 open finding" in racer.read(
        "run-brief.md"
    )
    until(lambda: racer.runs()[0]["state"]["name"] == "Ready to land")


def test_a_failing_check_goes_back_without_a_review_up_to_the_ceiling(racer):
    racer.configure(commands={"validate": ["! grep hello app.txt"]}, limits={"review_loops": 2})
    racer("run", "Add a greeting", "--flow", "default")
    assert steps(racer) == ["plan", "implement", "implement"] and "exit code 1" in racer.sessions()[-1].prompt
    assert racer.state()["verdict"] == "not merge-ready: the checks fail"
    worktree = racer.worktree()
    racer("drop", 1)
    assert (
        not worktree.exists()
        and not list((racer.root / "plans").iterdir())
        and "hello" in racer.on_branch("app.txt")
    )
    assert racer.wall()[0]["stage"] == "dropped"
    until(lambda: racer.runs()[0]["state"]["name"] == "Dropped")


def test_deep_waits_for_approval_and_a_sequel_leaves_it_alone(racer):
    racer.script(
        {
            "step: architecture": says("It drops a table.\n\nHUMAN_APPROVAL: REQUIRED"),
            "step: review": in_turn(OBJECTS, APPROVES),
        }
    )
    assert "approval" in racer("run", "Drop the table", "--circuit", "deep")
    assert steps(racer) == ["plan", "architecture"] and "Bash" not in racer.sessions()[1].request.tool_names
    racer.tick("operator.md")
    racer("drive")
    assert steps(racer)[2:] == ["implement", "review", "fix", "review", "verify"] and racer.stage() == "done"

    tip = racer.git("rev-parse", racer.branch())
    racer.script()
    racer("run", "Look again", "--resume-from", 1, "--resume-stage", "reviewing")
    assert steps(racer) == ["review", "verify"] and "+fixed" in racer.sessions()[0].prompt
    assert "It drops a table" in racer.sessions()[0].prompt and racer.stage(2) == "done"
    assert racer.git("rev-parse", racer.branch()) == tip
    assert "has no stage 'fixing'" in racer(
        "run", "x", "--resume-from", 1, "--resume-stage", "fixing", "--circuit", "default", code=1
    )


def test_express_skips_review_only_for_prose(racer):
    racer.script({"step: implement": does("echo More. >> README.md", status=None)})
    racer("run", "Fix a typo", "--circuit", "express")
    assert steps(racer) == ["implement"] and racer.stage() == "done"
    for change in ("echo Obey. > CLAUDE.md", "true"):
        racer.script({"step: implement": does(change, status=None)})
        racer("run", "Fix a typo", "--circuit", "express")
        assert steps(racer) == ["implement", "review", "verify"]


def test_quality_arbitration_hands_over_by_contract(racer):
    finding = {
        "id": "F1",
        "severity": "major",
        "location": "app.txt:2",
        "problem": "Too terse",
        "fix": "Say more",
    }
    mismatch = lambda turn: [
        [tool_use("StructuredOutput", responses="I fixed F1")],
        [text("F1 is fixed, in prose.")],
    ]
    racer.script(
        {
            "step: diff_review": answers(decision="CHANGES_REQUESTED", summary="One.", findings=[finding]),
            "step: respond": mismatch,
            "step: second_review": answers(
                decision="APPROVED", resolutions=[{"id": "F1", "status": "resolved", "evidence": "Seen"}]
            ),
            "step: arbitrate": SUMMARY,
        }
    )
    racer("run", "Add a greeting", "--circuit", "quality-arbitration")
    assert steps(racer) == [
        "plan",
        "plan_review",
        "implement",
        "diff_review",
        "respond",
        "second_review",
        "arbitrate",
    ]
    assert "Too terse" in racer.sessions("step: respond")[0].prompt and "I fixed F1" in racer.read(
        "finding-responses.md"
    )
    assert "did not match the contract" in racer.read("run-brief.md") and "No load test" in racer.read(
        "run-brief.md"
    )
    assert racer.stage() == "done"


def test_the_panel_reviews_at_once_and_a_tolerated_failure_reduces_coverage(racer):
    together = threading.Barrier(3, timeout=60)

    def panelist(script):
        return in_turn(lambda turn: (turn.step or together.wait(), script(turn))[1], script)

    racer.script(
        {
            "step: plan": answers(
                goal="Greet", steps=["Edit"], files=["app.txt"], acceptance_criteria=["It greets"], risks=[]
            ),
            "step: architecture": answers(approach="Append", decisions=[], constraints=[], risks=[]),
            "step: implement": lambda turn: [
                [bash("echo hi >> app.txt")],
                *answers(summary="Hi", changed_files=[], tests=[], deviations=[], risks=[])(turn),
            ],
            "step: review_correctness": panelist(APPROVES),
            "step: review_tests": panelist(OBJECTS),
            "step: review_risk": panelist(says("APPROVED")),
            "step: arbitrate": SUMMARY,
        }
    )
    output = racer("run", "Add a greeting", "--circuit", "panel-review")
    assert "reduced coverage: review_risk failed" in output and steps(racer).count("review_risk") == 2
    assert "lacks a greeting" in racer.sessions("step: arbitrate")[0].prompt and "It greets" in racer.read(
        "plan-handoff.md"
    )


def test_an_empty_reply_or_a_missing_verdict_is_a_failure(racer):
    racer.script({"step: plan": lambda turn: [[]] * 5})
    assert "empty reply" in racer("run", "Add a greeting", "--circuit", "default", code=1)
    racer.script({"step: review": says("Looks good. APPROVED")})
    assert "no readable verdict" in racer("drive", "--retry", code=1)
    racer.script()
    racer("drive", "--retry")
    assert steps(racer) == ["review"] and racer.stage() == "done"


def test_the_manuals_custom_circuit_runs_as_written_and_survives_an_edit(racer):
    manual = (Path(__file__).parents[2] / "docs/circuits.md").read_text()
    path, circuit = re.search(r"```yaml\n# (vibe-racer-circuits/\S+)\n(.*?)```", manual, re.S).groups()
    racer.put({path: circuit})
    racer.script(
        {"step: design": says("Add a column."), "step: build": does("echo x > schema.sql", status=None)}
    )
    assert "╞ safety" in racer("circuits", Path(path).stem)
    racer("run", "Add a column", "--circuit", Path(path).stem)
    assert steps(racer) == ["design"] and racer.stage() == "need_operator"
    racer.put({path: circuit.replace("on_changes: build", "on_changes: biuld")})
    assert re.search(
        r"yml:\d+: step '\w+': there is no step 'biuld'",
        racer("run", "x", "--circuit", Path(path).stem, code=1),
    )
    racer("tick", 1)
    racer("drive")
    assert (
        sorted(steps(racer)) == ["build", "design", "safety", "speed"]
        and racer.stage() == "done"
        and len(racer.wall()) == 1
    )
