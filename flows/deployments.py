"""Registering the work pool, this machine's queue, and the deployments of `prefect.yaml`."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect.client.schemas.actions import VariableCreate, VariableUpdate, WorkPoolCreate
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.utilities.importtools import import_object
from ruamel.yaml import YAML

from vibe_racer import __version__
from vibe_racer.flows.client import client
from vibe_racer.flows.server import address, local

POOL = "vibe-racer"


def definition(name: str) -> dict[str, Any]:
    found = YAML(typ="safe").load(Path(__file__).with_name("prefect.yaml"))["deployments"]
    return dict(next(deployment for deployment in found if deployment["name"] == name))


def deploy(of: str, **changes: Any) -> UUID:
    declared = definition(of)
    flow = import_object(declared["entrypoint"])
    fields = {
        "name": declared["name"],
        "entrypoint": declared["entrypoint"],
        "description": declared["description"],
        "work_pool_name": declared["work_pool"]["name"],
        "version": __version__,
        "pull_steps": [],
        "parameter_openapi_schema": flow.parameters.model_dump_for_openapi(),
        "enforce_parameter_schema": True,
    }
    with client() as api:
        return api.create_deployment(api.create_flow_from_name(flow.name), **fields | changes)


def register() -> UUID:
    """Returns the id of `race/race`."""
    with local.exclusively(), client() as api:
        with suppress(ObjectAlreadyExists):
            api.create_work_pool(WorkPoolCreate(name=POOL, type="process"))
        with suppress(ObjectAlreadyExists):
            api.create_work_queue(local.machine(), work_pool_name=POOL)
        deploy("drive")
        return deploy("race")


def race_id() -> UUID:
    with client() as api, suppress(ObjectNotFound):
        if (deployment := api.read_deployment_by_name("race/race")).version == __version__:
            return deployment.id
    return register()


def race_flow_id() -> UUID:
    with client() as api:
        return api.read_flow_by_name("race").id


def _variable(root: Path) -> str:
    return f"project_{hashlib.sha256(bytes(root)).hexdigest()[:20]}"


def machine_of(root: Path) -> str | None:
    with client() as api:
        variable = api.read_variable_by_name(_variable(root))
    return str(variable.value) if variable else None


def announce(root: Path) -> None:
    """Tell a team's server that this machine holds the project."""
    if address.team() and (known := machine_of(root)) != local.machine():
        with client() as api, suppress(ObjectAlreadyExists):
            if known:
                api.update_variable(VariableUpdate(name=_variable(root), value=local.machine()))
            else:
                api.create_variable(VariableCreate(name=_variable(root), value=local.machine(), tags=[POOL]))
