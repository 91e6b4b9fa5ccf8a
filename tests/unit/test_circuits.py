import pytest

from vibe_racer.circuits import catalog, verdicts
from vibe_racer.circuits.prose import is_prose
from vibe_racer.errors import Problem


def test_review_loops_is_a_ceiling_or_a_setting():
    limits = [
        verdicts.pass_limit(catalog.load("deep"), "deep", setting)
        for setting in (None, 2, 9, {"deep": 5}, {"x": 1})
    ]
    assert limits == [3, 2, 3, 5, 3]


def test_prose():
    assert is_prose(["README.md", "docs/guide.rst", "AUTHORS.txt"], [])
    never = "CLAUDE.md a/AGENTS.md .claude/x.md requirements-dev.txt requirements/a.txt .github/a.md a.lock db/migrations/a.md auth/a.md a.py legal/a.md src/words.txt"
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
