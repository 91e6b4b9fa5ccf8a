"""Bringing a task's run in line with its files: its state, its form and its artifacts."""

import hashlib
import math
import time
from dataclasses import replace
from typing import Any

from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.states import Scheduled

from vibe_racer.errors import Problem
from vibe_racer.flows import form, holds, replies, run_states, runs
from vibe_racer.flows.records import PausedUntil, Wanted
from vibe_racer.flows.run_states import RunState
from vibe_racer.flows.shelf import Shelf
from vibe_racer.operations import desk
from vibe_racer.tasks import discovery, lock, status
from vibe_racer.tasks.records import FlowRunId, Holder
from vibe_racer.tasks.status import TaskStatus
from vibe_racer.tasks.task import Folder, Task


def _set(run: FlowRun, wanted: RunState, its_form: form.Form | None = None) -> State[Any]:
    key = hashlib.sha256(ascii((wanted, its_form)).encode()).hexdigest()[:16]
    state = wanted.for_prefect(key)
    current = runs.state_of(run)
    if current.state_details.pause_key == state.state_details.pause_key:
        return current
    if its_form:
        form.send(run.id, its_form, state)
    stands = runs.replace_state(run, state)
    form.remove_others(run.id, stands)
    return stands


def _show(task: Task, run: FlowRun, rest: TaskStatus, wanted: RunState) -> State[Any]:
    """The artifacts come first, so that no form asks about a text that the page does not have."""
    shelf = Shelf(task, run.id)
    try:
        # The desk is read before them: if a file changes in between, the form is the stale one.
        shown = desk.of(task) if wanted.has_form else None
    except Problem as problem:
        return _set(run, run_states.needs_repair(TaskStatus("broken", str(problem))))
    changed = shelf.update_documents() if task.place in ("worktree", "checkout") else []
    shelf.update_review()
    runs.refresh(run, task)
    if runs.state_of(run).is_paused() and shown and (unread := [n for n in changed if n in shown.documents]):
        replies.give_notice(task, f"Changed since the last form: {', '.join(unread)}.")
    if wanted.type in (StateType.CANCELLED, StateType.COMPLETED) and replies.unsettled(task).notice:
        replies.give_notice(task, "")  # it was about a form that is gone
    unsettled = replies.unsettled(task)
    if unsettled.notice:
        wanted = replace(wanted, message=f"{unsettled.notice} {wanted.message}")
    if shown is None:
        return _set(run, replace(wanted, has_form=False))
    return _set(run, wanted, form.build(task, shown, rest, unsettled, shelf, has_landed=wanted.has_landed))


def at_the_end_of_a_drive(task: Task, *, in_a_hurry: bool) -> State[Any]:
    """For the flow that holds the task. Returns the run's state."""
    with runs.exclusively(task):
        run = runs.of(task) or runs.create_at_rest(task)
        holds.honour_request(task)
        if order := holds.order_in(runs.state_of(run)):
            holds.place(task, order)
        rest = status.at_rest(task)
        wanted = run_states.of(task, rest, has_died=False)
        if in_a_hurry:  # the worker sees to the rest
            return _set(run, replace(wanted, has_form=False))
        return _show(task, run, rest, wanted)


def _is_to_be_driven(task: Task, rest: TaskStatus, wish: Wanted | None) -> bool:
    if task.place != "worktree" and rest.kind == "over":
        return False
    if wish:
        return wish.retry or rest.kind != "error"
    return (holds.pause_ends(task) or math.inf) <= time.time()


def _schedule(task: Task, run: FlowRun) -> None:
    runs.force(run.id, Scheduled())
    task.records.save(Wanted(retry=True, is_scheduled=True))
    task.records.delete(PausedUntil)


def _align_task(task: Task, run: FlowRun | None, wish: Wanted | None) -> None:
    if run and runs.state_of(run).is_scheduled():
        if wish and not wish.is_scheduled:  # it may be scheduled for later
            _schedule(task, run)
        return
    if wish and wish.is_scheduled:  # and has been cancelled or deleted since, or could not start
        task.records.delete(Wanted)
        wish = None
    if run and (order := holds.order_in(runs.state_of(run))):
        holds.place(task, order)
        replies.collect(task, run.id)  # a Resume may have come just before
    rest = status.of(task)
    if rest.kind == "running":  # somebody has just taken it
        return
    if _is_to_be_driven(task, rest, wish):
        _schedule(task, run or runs.create(task))
        return
    if wish:
        task.records.delete(Wanted)
    has_died = task.records.has(Holder)
    wanted = run_states.of(task, rest, has_died=has_died)
    # A folder in the checkout that was never driven here may be anybody's.
    if run is None and (wanted.is_closed or (task.place != "worktree" and not task.records.has(FlowRunId))):
        task.records.delete(FlowRunId)
        return
    run = run or runs.create_at_rest(task)
    if has_died:
        runs.close_dead_laps(run.id)
    _show(task, run, rest, wanted)


def align(folder: Folder) -> Task | None:
    """For the worker. A task that somebody holds is left to them. Returns the task, if it can be read."""
    with runs.exclusively(folder):
        if lock.is_live(folder):
            return None
        wish = folder.records.load(Wanted)  # first, so that the task is read as it was left for it
        run = runs.of(folder)
        copies = [t for t in discovery.all_tasks(folder.project, folder.number) if t.name == folder.name]
        if copies and isinstance(copies[0], Task):
            _align_task(copies[0], run, wish)
            return copies[0]
        if run is None:
            folder.records.delete(FlowRunId)
        elif not runs.state_of(run).is_scheduled() and not runs.state_of(run).is_completed():
            _set(run, run_states.needs_repair(status.of(copies[0])) if copies else run_states.GONE)
    return None
