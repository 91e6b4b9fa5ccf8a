"""`radio`: a conversation about a waiting task, under the same guard and oversight as a lap."""

import json

from vibe_racer import prompts
from vibe_racer.agent import radio
from vibe_racer.circuits.steps import PitStop, SessionStep
from vibe_racer.errors import Problem
from vibe_racer.guard import audit
from vibe_racer.guard.policy import Rights
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import stops
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges


def _check(task: Task) -> None:
    if task.state.stage != "need_operator" and not isinstance(task.step, PitStop):
        raise Problem(
            f"Task {task.number} is at {task.state.stage}. The radio works at a pit stop or a pause."
        )


def _nearest_seat(task: Task) -> str | None:
    """That of the next lap, or else of the last."""
    track = task.circuit.track
    index = task.circuit.names.index(task.state.stage_on_track)
    steps = [*track[index:], *reversed(track)]
    return next((step.seat for step in steps if isinstance(step, SessionStep) and step.seat), None)


def talk(found: Task, seams: Seams) -> tuple[Task, int]:
    """Returns the task, and the exit code of `claude`."""
    with holding(found, seams, _check) as engine:
        task = engine.task
        briefing = engine.context.briefing
        stop = stops.current(task)
        assert stop is not None
        may_fix = stop.step is not None and stop.step.expects == "review"
        engine.require_sound_start()
        engine.context.sessions.get_ready(shell=may_fix)
        names = [name for step in task.circuit.track for name in step.documents if task.has(name)]
        seat = "engineer" if may_fix else _nearest_seat(task)
        brief = prompts.render(
            "laps/radio",
            number=task.number,
            task_title=task.state.title,
            stage=task.state.stage,
            file=stop.file,
            folder=briefing.folder,
            may_fix=may_fix,
        )
        system = briefing.system(seat, [*names, stop.file], shell=may_fix, attended=True)
        rights = Rights("code", shell=True) if may_fix else Rights("plan")
        calls_log = task.private / "radio-calls.jsonl"
        calls_log.write_text("")
        engine.log.announce("info", "On the radio with the operator")
        with engine.oversight.watching("the radio", AllowedChanges(names, shell=may_fix)) as authorship:
            log = audit.log_path(task.project.root)
            try:
                return task, radio.talk(
                    engine.worktree.site(), rights, f"{system}\n\n{brief}", log, calls_log
                )
            finally:
                calls = map(json.loads, calls_log.read_text().splitlines())
                authorship.after_calls((call["tool"], call["arguments"]) for call in calls)
                calls_log.unlink()
