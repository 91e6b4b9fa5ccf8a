"""One short turn that picks a task's circuit from its objective."""

from contextlib import suppress

from vibe_racer.circuits import catalog
from vibe_racer.circuits.schema import OBJECTIVE, Step
from vibe_racer.errors import Problem
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, commit, conversation
from vibe_racer.laps.conversation import SessionFailed, Talk
from vibe_racer.laps.oversight import Terms
from vibe_racer.laps.run import Run
from vibe_racer.text import one_line


def _choices(run: Run) -> dict[str, str]:
    root, choices = run.task.project.root, {}
    for name in catalog.available(root).keys() - {"race"}:
        with suppress(Problem):  # `circuits` reports a broken file
            choices[name] = catalog.named(root, name).description
    return dict(sorted(choices.items()))


def _pick(run: Run) -> None:
    task, state, choices = run.task, run.task.state, _choices(run)
    fields = {"circuit": {"type": "string", "enum": list(choices)}, "reason": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    prompt = briefing.prompt(
        run, "pick", "pick a circuit", briefing.documents(task, [OBJECTIVE]), circuits=choices
    )
    talk = Talk(
        "pick a circuit",
        "pick",
        None,
        Rights("nothing"),
        "",
        prompt,
        schema,
        with_skills=False,
        is_quick=True,
    )
    answer: dict[str, str] = {}
    with suppress(SessionFailed):
        answer = conversation.session(run, talk, Terms("none", shell=False))[0].structured or {}
    name, reason = answer.get("circuit", ""), one_line(answer.get("reason", ""))
    if name not in choices:
        name, reason = "default", "the model did not pick one"
    state.circuit_definition = catalog.pin(task.project.root, name)
    state.circuit, state.circuit_reason = name, reason
    state.stage = task.circuit.after("need_objective")
    task.record(f"circuit {name}: {reason}")
    run.say("info", f"Circuit: {name} ({reason})")
    commit.conclude(run, "circuit")


def run_lap(run: Run, step: Step) -> None:
    run.lap(step.label, lambda: _pick(run))
