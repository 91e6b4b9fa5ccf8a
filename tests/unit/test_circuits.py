import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rig import playbook
from vibe_racer.circuits import catalog, execution, verdicts
from vibe_racer.circuits.execution import Attempt
from vibe_racer.circuits.prose import is_prose
from vibe_racer.documents.table import read_table, reconcile
from vibe_racer.errors import Problem

STATUSES = st.sampled_from(["pending", "in_progress", "done", "done", "done", "needs_operator"])


@given(st.lists(st.sampled_from("MMMG"), min_size=1, max_size=5), st.data())
def test_the_execution_loop_ends_within_its_bound_whatever_the_agent_does(kinds, data):
    table = read_table(playbook(*(f"{kind}{n}" for n, kind in enumerate(kinds))), "f")
    left = limit = execution.session_limit(table.rows)
    attempt, sessions, passed = None, 0, set()
    while (move := execution.next_move(table.rows, attempt, None, left)).action in (
        "work",
        "repair",
        "verify",
    ):
        if move.action == "verify":
            if data.draw(st.booleans()):
                attempt = None
                passed.add(move.row.id)
            else:
                attempt = execution.after_failed_checks(attempt)
                table = read_table(table.with_status(move.row, "in_progress"), "f")
            continue
        sessions, left = sessions + 1, left - (move.action == "work")
        assert sessions <= limit * execution.MAX_PASSES
        attempt = attempt or Attempt(row=move.row.id)
        names = data.draw(
            st.lists(st.sampled_from([*(row.id for row in table.rows), f"M{100 + sessions}"]), unique=True)
        )
        rows = [f"{name}:{data.draw(STATUSES)}" for name in dict.fromkeys([*names, move.row.id])]
        table = read_table(reconcile(table, read_table(playbook(*rows), "f"), move.row.id)[0], "f")
        if table.find(move.row.id).status in ("pending", "in_progress"):
            attempt = execution.after_unfinished(attempt)
    assert {row.id for row in table.rows if row.status == "done"} == passed
    assert move.action != "finish" or all(row.operator or row.id in passed for row in table.rows)


@given(st.sampled_from(["default", "deep", "express", "quality-arbitration", "panel-review"]), st.data())
def test_a_review_circuit_ends_and_is_done_only_when_its_last_word_approves(name, data):
    circuit = catalog.load(name)
    stage, passes, results = circuit.steps[0].name, 1, {}
    outcomes = {
        "agent": ["ok"],
        "validate": ["ok", "changes_requested"],
        "review": ["approved", "changes_requested"],
    }
    for _ in range(3 * len(circuit.steps)):
        results |= {
            step.name: data.draw(st.sampled_from(outcomes[step.kind])) for step in circuit.wave(stage)
        }
        route = verdicts.route(circuit, stage, results, 3 - passes)
        stage, passes = route.stage, passes + (route.action == "back")
        if route.action == "ask" or stage == "done":
            break
    assert passes <= 3 and (route.action == "ask" or stage == "done")
    if stage == "done":
        assert results[circuit.steps[-1].name] == "approved"
        assert all(results[step.name] == "ok" for step in circuit.steps if step.kind == "validate")


def test_race_has_the_fifteen_stages():
    stages = """need_objective ai_objective_review need_product ai_product_review need_design ai_design_review need_plan
        ai_plan_review need_execution ready_to_execute ai_qa fine_tuning cleanup_ready need_decision done"""
    assert [*catalog.load("race").names, "done"] == stages.split()


def test_review_loops_is_a_ceiling_or_a_setting():
    limits = [
        verdicts.pass_limit(catalog.load("deep"), "deep", setting)
        for setting in (None, 2, 9, {"deep": 5}, {"x": 1})
    ]
    assert limits == [3, 2, 3, 5, 3]


def test_prose():
    assert is_prose(["README.md", "docs/guide.rst", "AUTHORS.txt"], [])
    never = "CLAUDE.md a/AGENTS.md .claude/x.md requirements-dev.txt requirements/a.txt .github/a.md a.lock db/migrations/a.md auth/a.md a.py legal/a.md"
    assert [path for path in never.split() if is_prose(["README.md", path], ["legal/", "!CLAUDE.md"])] == []
    assert not is_prose([], [])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("instrutions: x", "f:6: unknown key 'instrutions'. Did you mean 'instructions'?"),
        ("needs: [c]", "f:6: step 'b': there is no step 'c'"),
        ("needs: [b]", "f:6: .* a cycle"),
        ("on_changes: a", "f:6: step 'b': this cycle is unbounded"),
        ("access: write", "f:6: step 'b': a review cannot change the work"),
        ("seat: nobody", "f:6: unknown seat"),
    ],
)
def test_a_bad_circuit_is_refused_by_line(step, message):
    with pytest.raises(Problem, match=message):
        catalog.parse_custom(
            f"steps:\n- {{name: a, instructions: x}}\n- name: b\n  kind: review\n  prompt: review\n  {step}\n",
            "f",
        )
