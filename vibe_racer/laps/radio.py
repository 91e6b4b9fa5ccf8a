"""`radio`: a conversation about a waiting task, under the same guard and oversight as a lap."""

from vibe_racer import prompts
from vibe_racer.agent import radio
from vibe_racer.errors import Problem
from vibe_racer.guard import audit
from vibe_racer.guard.policy import Rights
from vibe_racer.laps import briefing, conversation, engine, surroundings
from vibe_racer.laps.oversight import Terms, overseen
from vibe_racer.laps.run import Run
from vibe_racer.tasks import stops


def talk(run: Run) -> int:
    engine.recover(run)
    task = run.task
    if not (stop := stops.current(task)):
        raise Problem(
            f"Task {task.number} is at {task.state.stage}. The radio works at a pit stop or a pause."
        )
    track, may_fix = task.circuit.track, bool(stop.step and stop.step.expects == "review")
    index = task.circuit.names.index(task.state.paused_stage or task.state.stage)
    seat = (
        "engineer"
        if may_fix
        else next((step.seat for step in [*track[index:], *track[::-1]] if step.seat), None)
    )
    conversation.get_ready(run, shell=may_fix)
    names = [name for step in track for name in (step.file, *step.files) if name and task.has(name)]
    system = briefing.system(task, seat, [*names, stop.file], shell=may_fix, attended=True)
    values = {
        "number": task.number,
        "task_title": task.state.title,
        "stage": task.state.stage,
        "file": stop.file,
    }
    system += "\n\n" + prompts.render("laps/radio", **values, folder=briefing.folder(task), may_fix=may_fix)
    rights = Rights("code", shell=True) if may_fix else Rights("plan")
    run.announce("info", "On the radio with the operator")
    with overseen(run, Terms("any", names, shell=may_fix)):
        log = audit.log_path(task.project.root)
        return radio.talk(surroundings.site(run), rights, system, log, task.private / "radio-calls.jsonl")
