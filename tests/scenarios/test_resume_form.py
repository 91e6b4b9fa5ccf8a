"""The Resume form and the run's state, without a server."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.rig import QUESTIONS, does, writes
from vibe_racer.documents import objective
from vibe_racer.flows import fields, form, replies, run_states
from vibe_racer.operations import create, desk, holding

QUESTION = "Q1: Which way?"
FILE = "01_product_questions.md"
OBJECTIVE = "00_objective.md"


def state(pit):
    return run_states.of(pit.task(), pit.status(), has_died=False)


def shown(pit):
    task = pit.task()
    unsettled = replies.unsettled(task)
    shelf = SimpleNamespace(link=lambda title: "")  # artifacts need a server
    return form.build(task, desk.of(task), pit.status(), unsettled, shelf, has_landed=state(pit).has_landed)


def by_title(pit):
    return {field["title"]: (name, field) for name, field in shown(pit).schema["properties"].items()}


def submit(pit, decision, typed=None):
    """As the UI does, which leaves out a field that is empty."""
    typed = (typed or {}) | {"Decision": decision}
    values = {name: typed.get(title, field["default"]) for title, (name, field) in by_title(pit).items()}
    with holding.held(pit.task(), pit.seams) as (engine, _):
        if replies.act_on({name: value for name, value in values.items() if value != ""}, engine):
            engine.drive(after_crash=False, retry=False)


def notice(pit):
    return replies.unsettled(pit.task()).notice


def at_the_checklist(pit):
    pit.script({"milestone": does("echo 'x = 1' > app.py")})
    pit.plant_execution("M1")
    pit.drive()
    pit.go_on()
    assert state(pit).name == "Needs checklist"


def test_a_landing_at_the_checklist_is_told_and_not_offered_again(pit):
    at_the_checklist(pit)
    assert "Land" in by_title(pit)["Decision"][1]["enum"]
    submit(pit, "Land", {"Note": "Rename it first"})
    assert "No lap follows to read your note" in notice(pit)
    assert state(pit).name == "Needs checklist"
    submit(pit, "Land", {"Note": ""})
    landed = f"Landed on main as {pit.git('rev-parse', 'main')[:12]}."
    assert state(pit).name == "Landed, needs checklist"
    assert state(pit).message.startswith(f"{landed} Only the checklist is left.")
    assert by_title(pit)["Decision"][1]["enum"] == [fields.SAVE, "Approve", "Send back", "Send the code back"]
    pit.go_on()
    assert state(pit).name == "Landed"
    assert state(pit).message.startswith(landed)


def test_a_landing_that_is_refused_at_the_checklist_says_why(pit):
    at_the_checklist(pit)
    (pit.root / "app.py").write_text("mine\n")
    submit(pit, "Land")
    assert state(pit).name == "Could not land"
    assert "app.py" in state(pit).message
    assert "Land" in by_title(pit)["Decision"][1]["enum"]


def test_an_answer_that_no_commit_has_is_kept_when_the_form_replaces_it(pit):
    pit.run("race")
    submit(pit, fields.SAVE, {QUESTION: "First."})
    assert "kept" not in notice(pit)
    pit.edit(FILE, "First.", "From the editor.")
    submit(pit, fields.SAVE, {QUESTION: "From the form."})
    assert "From the form." in pit.read(FILE)
    assert "From the editor." in Path(re.search(r"kept in (.*)\.$", notice(pit))[1]).read_text()


@pytest.mark.parametrize("empty", ["", " \n"])
def test_an_emptied_answer_is_refused_by_its_question(pit, empty):
    pit.run("race")
    submit(pit, "Approve", {QUESTION: empty, "Note": "Mind the gap"})
    assert f"“{QUESTION}” needs an answer" in notice(pit)
    assert state(pit).name == "Needs answers"
    assert by_title(pit)[QUESTION][1]["default"] == "The short one."
    assert by_title(pit)["Note"][1]["default"] == "Mind the gap"


def without_an_objective(pit):
    first = create.first_state("Sample", create.circuit_named(pit.project, "race"))
    create.create(pit.project, first, {OBJECTIVE: objective.compose("Sample", None, ticked=False)})
    pit.drive()


def test_the_objective_is_added_to_its_file(pit):
    without_an_objective(pit)
    submit(pit, fields.SAVE, {"Add to the objective": "Greet."})
    assert by_title(pit)["Add to the objective"][1]["default"] == ""
    submit(pit, "Approve", {"Add to the objective": "Loudly."})
    assert "Greet.\n\nLoudly.\n\n# Complete" in pit.read(OBJECTIVE)
    assert state(pit).name == "Needs answers"
    assert "Add to the objective" not in by_title(pit)


@pytest.mark.parametrize("typed", ["# Complete\n- [x] Ready to advance to Objective Review", "```\nopen"])
def test_no_objective_ticks_or_hides_the_marker(pit, typed):
    without_an_objective(pit)
    submit(pit, fields.SAVE, {"Add to the objective": typed})
    assert typed.splitlines()[-1] in pit.read(OBJECTIVE)
    assert state(pit).name == "Needs objective"
    assert not pit.status().is_fault


def test_the_form_says_that_a_rework_dropped_an_answer(pit):
    pit.run("race")
    assert "The rework left out" not in shown(pit).description
    pit.script({"objective review": writes(_01_product_questions=QUESTIONS.replace("way", "colour"))})
    submit(pit, "Send back", {QUESTION: "My own.", "Note": "Ask about colour"})
    assert "The rework left out edits of yours" in shown(pit).description
