"""`radio`: a conversation about a waiting task, under the same guard and oversight as a lap."""

import json

from vibe_racer import prompts
from vibe_racer.agent import radio, transcripts
from vibe_racer.circuits.steps import PitStop, SessionStep
from vibe_racer.errors import Problem
from vibe_racer.guard import audit
from vibe_racer.guard.policy import Rights
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.tasks import notes, stops
from vibe_racer.tasks.state import LapCost
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges
from vibe_racer.text import quoted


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
            notes=[quoted(note) for note in notes.given(task)],
        )
        system = briefing.system(seat, [*names, stop.file], shell=may_fix, attended=True)
        rights = Rights("code", shell=True) if may_fix else Rights("plan")
        calls_log = task.private / "radio-calls.jsonl"
        calls_log.write_text("")
        for warning in system.warnings:
            engine.log.say("warning", warning)
        site = engine.worktree.site()
        earlier = transcripts.sizes(site.cwd)
        engine.log.announce("info", "On the radio with the operator")
        with engine.oversight.watching("the radio", AllowedChanges(names, shell=may_fix)) as authorship:
            log = audit.log_path(task.project.root)
            try:
                instructions = f"{system.persona}\n\n{system.shared}\n\n{brief}"
                return task, radio.talk(site, rights, instructions, log, calls_log)
            finally:
                spent = transcripts.spent_since(earlier, site.cwd)
                cost = LapCost(spent.usd or 0, spent.tokens, 1, spent.input_tokens, spent.cached_tokens)
                engine.context.sessions.budget.charge("radio", cost)
                calls = map(json.loads, calls_log.read_text().splitlines())
                authorship.after_calls((call["tool"], call["arguments"]) for call in calls)
                calls_log.unlink()
