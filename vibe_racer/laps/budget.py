"""The spend limits: checked before each session, and passed into it."""

from collections.abc import Iterator
from contextlib import contextmanager

from vibe_racer.documents.pause import Pause
from vibe_racer.laps import spend
from vibe_racer.laps.run import NeedsOperator, Run
from vibe_racer.tasks.state import Spend


def _task_limit(run: Run) -> float:
    return run.settings.limits.task_usd if run.max_usd is None else run.max_usd


def require_funds(run: Run) -> None:
    task_key = (
        "`limits.task_usd` in .vibe-racer.yml" if run.max_usd is None else "the run's parameter `max_usd`"
    )
    drive_key = "`limits.drive_usd` in .vibe-racer.yml, or just start another drive"
    for who, limit, spent, key in (
        ("task", _task_limit(run), run.task.state.cost_usd, task_key),
        ("drive", run.settings.limits.drive_usd, run.drive_purse.spent, drive_key),
    ):
        if limit is not None and limit - spent < spend.LEAST_USD:
            why = f"This {who} has spent ${spent:.2f} of its ${limit:.2f} limit. To go on, raise {key}."
            raise NeedsOperator("spend", Pause("spend limit", why, [f"Raise {key}."]))


@contextmanager
def allowance(run: Run) -> Iterator[float]:
    """The dollars that one session may spend. It waits while all that is left is promised to others."""
    purses = (run.task_purse, run.drive_purse)
    while True:
        with spend.LOCK:
            if not any(purse.holders for purse in purses):
                require_funds(run)
            usd = min(
                run.task_purse.share(_task_limit(run), run.task.state.cost_usd),
                run.drive_purse.share(run.settings.limits.drive_usd, run.drive_purse.spent),
            )
            if usd > 0:
                for purse in purses:
                    purse.promise(usd)
                break
        if not run.task_purse.holders:
            require_funds(run)
        run.sleep(0.2)
    try:
        yield usd
    finally:
        with spend.LOCK:
            for purse in purses:
                purse.release(usd)


def charge(run: Run, lap: str, usd: float, tokens: int = 0, sessions: int = 0) -> None:
    with run.task.mutex:
        total = run.task.state.spend.setdefault(lap, Spend())
        total.usd, total.tokens, total.sessions = (
            round(total.usd + usd, 6),
            total.tokens + tokens,
            total.sessions + sessions,
        )
        run.task.save()
    with spend.LOCK:
        run.drive_purse.spent += usd
