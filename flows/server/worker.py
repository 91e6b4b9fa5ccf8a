"""This machine's worker: it takes the runs of its own queue, and sweeps that name no machine."""

import asyncio

from prefect.workers.process import ProcessWorker

from vibe_racer.errors import Problem
from vibe_racer.flows import deployments
from vibe_racer.flows.server import local
from vibe_racer.tasks import project as projects


def _report(message: str) -> None:
    """The worker first speaks when it has connected. Until then it can still die, so it is not ready."""
    print(message, flush=True)
    local.worker_daemon().note(ready=True)


def main() -> None:
    try:
        deployments.register()
        for root in projects.all_known():
            deployments.announce(root)
    except Problem as problem:
        local.worker_daemon().note(failure=str(problem))
        raise
    worker = ProcessWorker(deployments.POOL, [local.machine(), "default"], name=local.machine())
    asyncio.run(worker.start(printer=_report))


if __name__ == "__main__":
    main()
