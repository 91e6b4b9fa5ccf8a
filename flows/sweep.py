"""The `drive` flow, which a schedule runs: every task that can move, moves."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import prefect
from filelock import FileLock, Timeout
from prefect.client.schemas.actions import ArtifactCreate
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.states import Cancelled, Cancelling, Completed, Crashed, Failed

from vibe_racer import bugs, secrets, settings
from vibe_racer.errors import Problem
from vibe_racer.flows import backoff, controls, deployments, holds, runs, tidying
from vibe_racer.flows.client import client
from vibe_racer.flows.driver import Driver
from vibe_racer.flows.holds import Order
from vibe_racer.flows.server import address, local
from vibe_racer.operations.watcher import Watcher
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.project import Project
from vibe_racer.tasks.records import FlowRunId
from vibe_racer.tasks.task import Folder, Task
from vibe_racer.text import escaped, one_line, plural

INTERRUPTED = threading.Event()
"""Set when this process is told to end."""


@dataclass(frozen=True)
class _Moved:
    task: Folder
    outcome: str
    has_failed: bool


class _ProjectSweep:
    def __init__(self, project: Project, *, is_scheduled: bool) -> None:
        self.project = project
        self.moved: dict[str, _Moved] = {}
        self.has_news = False
        self.was_busy = False
        self._logger = prefect.get_run_logger()
        self._driver = Driver(project.root, lambda event: None, self._on_rest)
        if is_scheduled:  # a person who starts a sweep may just have mended the cause
            self._driver.is_due = lambda task: backoff.is_due(task, time.time())

    def _on_rest(self, name: str, problem: str | None) -> None:
        (task,) = (t for t in discovery.all_tasks(self.project, int(name[:4])) if t.name == name)
        rest = status.of(task)
        if isinstance(task, Task):
            backoff.note_try(task, time.time())
        outcome = secrets.mask(problem or rest.reason)
        self._logger.info("%s: %s", name, outcome)
        has_failed = rest.kind == "error" or (bool(problem) and rest.kind != "running")
        self.moved[name] = _Moved(task, outcome, has_failed)

    def _on_news(self, task: Folder, text: str) -> None:
        self._logger.info("%s: %s", task.name, secrets.mask(text))
        self.has_news = True

    def run(self) -> None:
        project = self.project
        watcher = Watcher(
            project,
            lambda task, rest: self._logger.warning(
                "%s: %s", task.name, secrets.mask(" ".join([rest.headline, *rest.notes]))
            ),
            on_news=self._on_news,
        )
        project.private.mkdir(exist_ok=True)
        try:
            with FileLock(project.private / "sweep.lock", blocking=False):
                self._driver.start_ready(watcher)
                self._driver.wait(watcher)
                self._driver.join()
        except Timeout:
            self.was_busy = True
        finally:
            self._driver.stop()

    def stop(self, order: Order | None) -> None:
        """An order holds the tasks that are moving. Without one they are only interrupted."""
        if order:
            for name in self._driver.active:
                holds.request(Folder(self.project, name), order)
        self._driver.stop()


def _order_for(run: FlowRun) -> Order | None:
    with suppress(Problem):  # the tasks go on without the server
        return controls.order_for(run)
    return None


def _link(run: FlowRun, moved: list[_Moved]) -> None:
    lines = []
    for entry in moved:
        name = escaped(f"{entry.task.project.root.name}: {entry.task.name}")
        known = entry.task.records.load(FlowRunId)
        link = f"[{name}](/runs/flow-run/{known.id})" if known else name
        lines.append(f"- {link}: {escaped(entry.outcome)}")
    artifact = ArtifactCreate(type="markdown", description="tasks", data="\n".join(lines), flow_run_id=run.id)
    with client() as api:
        api.create_artifact(artifact)


def _ending(sweeps: list[_ProjectSweep], problems: list[str], order: Order | None) -> State[Any]:
    moved = [entry for sweep in sweeps for entry in sweep.moved.values()]
    names = one_line(", ".join(entry.task.name for entry in moved), 500) or "none"
    if order and order.until:
        return Completed(name="Paused its tasks", message=f"{order.what}: {names}. Each has its own Resume.")
    if order:
        return Cancelled(
            message=f"Cancelled, with the tasks that were moving: {names}. Each has its own Retry."
        )
    if INTERRUPTED.is_set():
        return Crashed(message="Interrupted. The work is kept, and the next sweep goes on with it.")
    if failed := [entry.task.name for entry in moved if entry.has_failed]:
        problems = [*problems, f"Failed: {', '.join(failed)}. Each task's own run says why."]
    if problems:
        return Failed(message=secrets.mask(" ".join(problems)))
    if moved:
        return Completed(message=f"Moved {plural(len(moved), 'task')}: {names}.")
    if any(sweep.has_news for sweep in sweeps):
        return Completed(message="Followed its pull requests.")
    if any(sweep.was_busy for sweep in sweeps):
        return Completed(name=tidying.IDLE, message="An earlier sweep takes up whatever becomes ready.")
    return Completed(name=tidying.IDLE, message=tidying.NOTHING_MOVED)


def _sweep(run: FlowRun, found: list[Project]) -> State[Any]:
    sweeps = [_ProjectSweep(project, is_scheduled=run.auto_scheduled) for project in found]
    order = None
    with ThreadPoolExecutor(len(sweeps) or 1) as threads:
        running = [threads.submit(sweep.run) for sweep in sweeps]
        while wait(running, timeout=0.5).not_done:
            order = order or _order_for(run)
            for sweep in sweeps if order or INTERRUPTED.is_set() else []:
                sweep.stop(order)
    problems = [bugs.describe(error) for future in running if (error := future.exception())]
    if (moved := [entry for sweep in sweeps for entry in sweep.moved.values()]) and runs.read(run.id):
        _link(run, moved)
    return _ending(sweeps, problems, order)


def _on_its_machine(run: FlowRun, project: str, machine: str) -> State[Any]:
    with client() as api:
        deployment = api.read_deployment_by_name("drive/drive").id
        there = api.create_flow_run_from_deployment(
            deployment, parameters={"project": project}, work_queue_name=machine
        )
    while (now := runs.read(there.id)) and not (state := runs.state_of(now)).is_final():
        if _order_for(run) and not holds.order_in(state):  # pass it on
            here = runs.read(run.id)
            runs.force(there.id, runs.state_of(here) if here else Cancelling())
        if INTERRUPTED.wait(1):
            return Crashed(message=f"Interrupted here. The sweep goes on, on {machine}.")
    if not now:
        return Cancelled(message=f"Its sweep on {machine} was deleted.")
    return State(type=state.type, name=state.name, message=f"On {machine}: {state.message}")


def _named(path: Path) -> Project:
    found = projects.find(path)
    if not (found.is_set_up or found.private.exists()):
        raise Problem(f"{path} has no {settings.FILE}. Run `vibe-racer init` there.")
    return found


def _all_known() -> list[Project]:
    """Those that have been moved or deleted are passed over."""
    found = {}
    for root in projects.all_known():
        with suppress(Problem):
            project = projects.find(root)
            found[project.root] = project
    return list(found.values())


def _drive(run: FlowRun, project: str) -> State[Any]:
    if not project:
        return _sweep(run, _all_known())
    if not (path := Path(project).expanduser()).is_absolute():
        raise Problem(f"`project` must be an absolute path, not '{project}'.")
    if address.team() and (machine := deployments.machine_of(path)) and machine != local.machine():
        return _on_its_machine(run, project, machine)
    return _sweep(run, [_named(path)])


def _run_name() -> str:
    context = FlowRunContext.get()
    assert context is not None
    return f"sweep of {(context.parameters or {}).get('project') or 'every project'}"


@prefect.flow(name="drive", flow_run_name=_run_name, persist_result=False)
def drive(project: str = "") -> State[Any]:
    """Moves every task of a project until each needs a person. It never retries an error.

    Args:
        project: The project's absolute path. Leave it empty for every project on the machine.
    """
    context = FlowRunContext.get()
    assert context and context.flow_run
    run = context.flow_run
    try:
        ending = _drive(run, project)
    except Problem as problem:
        ending = Failed(message=str(problem))
    runs.leave_flow(runs.force(run.id, ending))
