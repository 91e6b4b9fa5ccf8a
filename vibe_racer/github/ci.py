"""How the checks of a commit stand on GitHub, and why one failed."""

import re
from dataclasses import dataclass
from typing import Literal

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.github.client import Client, Json, RateLimited, Refused

_LOG_LINES = 80
_LOG_LINE_LENGTH = 400
_TIME = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ")
Result = Literal["running", "passed", "failed", "undecided"]
# A check that was cancelled, or waits for someone's approval, says nothing about the code.
_RESULTS: dict[str | None, Result] = {
    **dict.fromkeys(("success", "neutral", "skipped"), "passed"),
    **dict.fromkeys(("failure", "timed_out", "error"), "failed"),
    **dict.fromkeys((None, "pending"), "running"),
}


@dataclass(frozen=True)
class Check:
    key: str
    """The same for each run of it on one commit, so that a check which flickers is handled once."""
    name: str
    result: Result
    summary: str
    job: int | None = None
    """Of GitHub Actions, which has a log."""


def _workflows(client: Client, commit: str) -> dict[int, str]:
    """The workflow of each suite of check runs."""
    try:
        runs = client.get_all(f"actions/runs?head_sha={commit}", "workflow_runs")
    except Refused:
        return {}
    return {run["check_suite_id"]: f"{run['workflow_id']} {run['event']}" for run in runs}


def _check_runs(client: Client, commit: str) -> list[Check]:
    runs = client.get_all(f"commits/{commit}/check-runs", "check_runs")
    names = [run["name"] for run in runs]
    # One name may be an old and a new run of one job, or the jobs of two workflows.
    workflows = _workflows(client, commit) if len(set(names)) < len(names) else {}
    newest = {}
    for run in sorted(runs, key=lambda run: run["id"]):
        app = (run.get("app") or {}).get("slug")
        workflow = workflows.get((run.get("check_suite") or {}).get("id", 0))
        output = run.get("output") or {}
        newest[app, workflow, run["name"]] = Check(
            key=f"check {commit} {run['name']}",
            name=run["name"],
            result=_RESULTS.get(run["conclusion"], "undecided"),
            summary="\n".join(filter(None, map(output.get, ("title", "summary", "text")))),
            job=run["id"] if app == "github-actions" else None,
        )
    return list(newest.values())


def _status(commit: str, status: Json) -> Check:
    name = status["context"]
    result = _RESULTS.get(status["state"], "undecided")
    return Check(f"check {commit} {name}", name, result, status.get("description") or "")


def read(client: Client, commit: str) -> list[Check]:
    """The newest run of each check."""
    statuses = client.get_all(f"commits/{commit}/status", "statuses")
    return [*_check_runs(client, commit), *(_status(commit, status) for status in statuses)]


def excerpt(log: str) -> str:
    """The lines that lead up to the last error. After it comes only the job's tidying up."""
    error = log.rfind("##[error]")
    end = log.find("\n", error) if error >= 0 else -1
    lines = (log[:end] if end >= 0 else log).rsplit("\n", _LOG_LINES)[-_LOG_LINES:]
    masked = secrets.mask("\n".join(_TIME.sub("", line) for line in lines))  # before a cut can hide a key
    return "\n".join(line[:_LOG_LINE_LENGTH] for line in masked.split("\n"))


def cause(client: Client, check: Check) -> str:
    """What the check itself says, and the end of its log."""
    if check.job is None:
        return check.summary
    try:
        log = excerpt(client.get_text(f"actions/jobs/{check.job}/logs"))
    except RateLimited:
        raise
    except Problem:  # logs expire, and lie on another host, which a firewall may block
        log = "[the log could not be fetched]"
    return f"{check.summary}\n{log}".strip()
