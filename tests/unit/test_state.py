"""The state through any run of transitions, and the format numbers of what is stored."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibe_racer import formats
from vibe_racer.circuits import catalog
from vibe_racer.circuits.execution import Attempt
from vibe_racer.errors import Problem
from vibe_racer.home import private_folder
from vibe_racer.settings import Settings
from vibe_racer.tasks import state_file, transitions
from vibe_racer.tasks.state import LapCost
from vibe_racer.yaml_files import Rewriter, parse

START = "stage: need_objective\ntitle: Sample\ncircuit: deep\n"
STAGES = st.sampled_from(catalog.load("deep").names)
WORDS = st.sampled_from(["null", "1.10", "a: b # c", "- x", "é ✓", "two\nlines", "'"])
LISTS = st.lists(WORDS, max_size=2)
MOVES = st.one_of(
    st.tuples(st.sampled_from([transitions.moved, transitions.next_pass, transitions.restarted]), STAGES),
    st.tuples(st.just(transitions.paused), st.sampled_from(["milestone", "verdict"]), WORDS, WORDS, STAGES),
    st.tuples(
        st.sampled_from([transitions.noted, transitions.revision_requested, transitions.judged]), WORDS
    ),
    st.tuples(st.sampled_from([transitions.with_risks, transitions.with_findings]), LISTS),
    st.tuples(st.just(transitions.charged), WORDS, st.builds(LapCost, st.floats(0, 9), st.integers(0, 9))),
    st.tuples(st.just(transitions.attempting), st.builds(Attempt, WORDS, st.integers(0, 2))),
    st.tuples(st.just(transitions.checked), st.dictionaries(WORDS, st.booleans(), max_size=2), LISTS),
    st.tuples(st.just(transitions.proven), LISTS, LISTS),
    st.tuples(st.just(transitions.step_ended), STAGES, st.just("approved")),
    st.tuples(st.sampled_from([transitions.expectations_accepted, transitions.wishes_met])),
)


@given(st.lists(MOVES, max_size=8))
def test_any_state_is_read_back_as_it_was_saved_and_its_ledger_only_grows(moves):
    state = state_file.parse(START, "f")
    for transition, *arguments in moves:
        before = state
        state = transition(state, *arguments)
        assert state.ledger.steps >= before.ledger.steps
        assert state.cost_usd >= before.cost_usd
        assert (state.stage == "need_operator") == (state.position.paused_stage is not None)
        assert set(state.evidence.accepted_expectations).isdisjoint(state.evidence.expectations)
    assert state_file.parse(state_file.render(Rewriter(START), state), "f") == state
    assert state_file.from_fields(state_file.as_fields(state)) == state


@pytest.mark.parametrize(
    "read", [state_file.parse, catalog.parse_custom, lambda text, source: parse(Settings, text, source)]
)
def test_a_file_of_a_later_format_is_refused_whatever_else_it_holds(read):
    with pytest.raises(Problem, match=r"f:2: it is of format \d, .*Upgrade vibe-racer"):
        read(f"stage: [new, shape]\nformat: {formats.CURRENT + 1}\n", "f")


def test_a_data_folder_of_a_later_format_is_refused_and_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("VIBE_RACER_HOME", str(tmp_path))
    (tmp_path / "format.json").write_text(f'{{"format": {formats.CURRENT + 1}}}')
    with pytest.raises(Problem, match="Upgrade vibe-racer"):
        private_folder("projects")
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]
