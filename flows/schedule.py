"""A project's cron schedule: a deployment of the `drive` flow, on this machine's queue."""

from contextlib import suppress
from pathlib import Path

from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.objects import ConcurrencyLimitStrategy, ConcurrencyOptions
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from pydantic import ValidationError

from vibe_racer.errors import Problem
from vibe_racer.flows import deployments
from vibe_racer.flows.client import client
from vibe_racer.flows.server import local
from vibe_racer.tasks.project import Project


def _name(project: Project) -> str:
    return f"{project.key}-on-{local.machine()}"


def _deployment(project: Project) -> DeploymentResponse | None:
    with client() as api, suppress(ObjectNotFound):
        return api.read_deployment_by_name(f"drive/{_name(project)}")
    return None


def local_timezone() -> str:
    return str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2] or "UTC"


def put(project: Project, cron: str, timezone: str) -> None:
    try:
        schedule = CronSchedule(cron=cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("timezone",):
            raise Problem(f"'{timezone}' is not a time zone. Give one such as Europe/Paris.") from None
        raise Problem(
            f"'{cron}' is not a cron expression. Give five fields in quotes, such as \"0 2 * * *\"."
        ) from None
    deployments.deploy(
        "drive",
        name=_name(project),
        parameters={"project": str(project.root)},
        work_queue_name=local.machine(),
        schedules=[DeploymentScheduleCreate(schedule=schedule)],
        concurrency_limit=1,
        concurrency_options=ConcurrencyOptions(collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW),
    )


def listed(project: Project) -> list[str]:
    deployment = _deployment(project)
    schedules = [entry.schedule for entry in deployment.schedules] if deployment else []
    return [f"{entry.cron} ({entry.timezone})" for entry in schedules if isinstance(entry, CronSchedule)]


def remove(project: Project) -> bool:
    if deployment := _deployment(project):
        with client() as api:
            api.delete_deployment(deployment.id)
    return deployment is not None
