"""The `drive` flow, which a schedule runs: every task of one project that can move, moves."""

from pathlib import Path
from typing import Any

import prefect
from filelock import FileLock, Timeout
from prefect.client.schemas.objects import State
from prefect.deployments import run_deployment
from prefect.states import Completed, Failed

from vibe_racer import secrets, settings
from vibe_racer.errors import Problem
from vibe_racer.flows import deployments
from vibe_racer.flows.driver import Driver
from vibe_racer.flows.server import address, local
from vibe_racer.operations.watcher import Watcher
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks import project as projects
from vibe_racer.tasks.project import Project
from vibe_racer.text import plural


def _sweep(project: Project) -> State[Any]:
    logger = prefect.get_run_logger()
    moved = []
    failed = []

    def on_rest(name: str, problem: str | None) -> None:
        rest = status.of(discovery.by_name(project, name))
        logger.info("%s: %s", name, secrets.mask(problem or rest.headline))
        moved.append(name)
        if rest.kind == "error" or (problem and rest.kind != "running"):
            failed.append(name)

    driver = Driver(project.root, lambda event: None, on_rest)
    watcher = Watcher(
        project,
        lambda task, rest: logger.warning("%s: %s", task.name, " ".join([rest.headline, *rest.notes])),
    )
    try:
        for task in watcher.newly_ready(set()):
            driver.start(task)
        driver.wait(watcher)
    finally:
        driver.stop()
    if failed:
        return Failed(message=f"Failed: {', '.join(failed)}. Each task's own run says why.")
    return Completed(message=f"Moved {plural(len(set(moved)), 'task')}." if moved else "No task could move.")


def _on_its_machine(project: str, machine: str) -> State[Any]:
    child = run_deployment(
        "drive/drive", parameters={"project": project}, work_queue_name=machine, poll_interval=1
    )
    state = getattr(child, "state", None)
    message = f"On {machine}: {state.message if state else 'no answer'}"
    return Completed(message=message) if state and state.is_completed() else Failed(message=message)


@prefect.flow(name="drive", flow_run_name="sweep of {project}", persist_result=False)
def drive(project: str) -> State[Any]:
    """Moves every task of a project until each needs a person. It never retries an error.

    Args:
        project: The project's absolute path.
    """
    try:
        if not (path := Path(project).expanduser()).is_absolute():
            raise Problem(f"`project` must be an absolute path, not '{project}'.")
        if address.team() and (machine := deployments.machine_of(path)) not in (None, local.machine()):
            return _on_its_machine(project, machine or "")
        found = projects.find(path)
        if not (found.is_set_up or found.private.exists()):
            raise Problem(f"{path} has no {settings.FILE}. Run `vibe-racer init` there.")
        found.private.mkdir(exist_ok=True)
        with FileLock(found.private / "sweep.lock", blocking=False):
            return _sweep(found)
    except Timeout:
        return Completed(message="An earlier sweep is still running, and takes up whatever becomes ready.")
    except Problem as problem:
        return Failed(message=str(problem))
