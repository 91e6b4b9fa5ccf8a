"""The four reviews of `race`. Each advances on the files that it wrote, or asks follow-up questions."""

from vibe_racer.circuits.schema import Step
from vibe_racer.documents import markers, questions
from vibe_racer.documents.scan import scan
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, conversation, transitions
from vibe_racer.laps.conversation import Talk
from vibe_racer.laps.oversight import Terms
from vibe_racer.laps.run import Run
from vibe_racer.tasks.task import Task
from vibe_racer.text import quoted


def is_written(task: Task, name: str) -> bool:
    return bool(markers.without_completion(task.read(name)).strip())


def with_operator_edits(task: Task, names: list[str]) -> dict[str, str]:
    """The documents, each with any line of the operator's that a rework dropped set out below."""
    documents = {name: task.read(name) for name in names}
    for name, lines in task.recall("edits").items() if task.state.revising else []:
        if name in documents and (lost := [line for line in lines if line not in documents[name]]):
            section = "## Your edits that the rework left out\n\n" + quoted("\n".join(lost))
            documents[name] = markers.before_completion(documents[name], section)
    return documents


def _asked_more(task: Task, stop: Step) -> bool:
    return stop.expects == "answers" and len(questions.answers(scan(task.read(stop.file)))) > (
        task.state.asked or 0
    )


def _follow_up(run: Run, step: Step, stop: Step) -> None:
    state = run.task.state
    state.rounds[step.name] = max(
        state.rounds.get(step.name, 0) + 1, questions.rounds(run.task.read(stop.file))
    )
    run.task.record(
        f"{step.label}: follow-up questions, round {state.rounds[step.name]} of {questions.MAX_ROUNDS}"
    )
    transitions.move(run, stop.name, step.label)


def _review(run: Run, step: Step, stop: Step) -> None:
    task, state = run.task, run.task.state
    shortcut = task.circuit.step(step.shortcut) if step.shortcut else None
    allowed = [*step.outputs, *([shortcut.file] if shortcut else [])]
    rounds = max(state.rounds.get(step.name, 0), questions.rounds(task.read(stop.file)))
    reworked = briefing.documents(task, allowed if state.revising else [])
    talk = Talk(
        step.label,
        briefing.lap_of(step),
        step.seat,
        Rights("plan"),
        briefing.system(task, step.seat, step.inputs or [], shell=False),
        briefing.prompt(
            run, briefing.lap_of(step), step.label, reworked, rounds=rounds, trivial=state.trivial
        ),
    )
    may_ask = stop.expects == "answers" and rounds < questions.MAX_ROUNDS
    terms = Terms("none", allowed, shell=False, questions=stop.file, frozen=[] if may_ask else [stop.file])
    outcome, watch = conversation.session(run, talk, terms)
    missing = [name for name in step.outputs if not is_written(task, name)]
    following, written = task.circuit.after(step.name), step.outputs
    if shortcut and is_written(task, shortcut.file) and (missing or state.trivial):
        state.trivial, following, written = True, shortcut.name, [shortcut.file]
    elif missing and _asked_more(task, stop):
        return _follow_up(run, step, stop)
    elif missing:
        raise conversation.wrote_nothing(outcome, missing)
    if state.revising and not watch.changed:
        run.say("warning", "The revision changed nothing.")
    documents = {
        name: transitions.all_pending(task, name, text)
        for name, text in with_operator_edits(task, written).items()
    }
    task.record(f"{step.label}: {'revised' if state.revising else 'wrote'} {', '.join(written)}")
    return transitions.move(run, following, step.label, documents)


def run_lap(run: Run, step: Step) -> None:
    task = run.task
    stop = task.circuit.step(task.circuit.before(step.name) or "")
    if task.state.asked is None:
        task.state.asked = len(questions.answers(scan(task.read(stop.file))))
    if _asked_more(task, stop) and not all(map(task.has, step.outputs)):  # by a session that was cut short
        _follow_up(run, step, stop)
    else:
        run.lap(step.label, lambda: _review(run, step, stop))
