"""A run's artifacts, kept the same as the task's files. Only what has changed is sent."""

import re
import zlib
from contextlib import suppress
from dataclasses import replace
from uuid import UUID

import httpx
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.exceptions import ObjectNotFound

from vibe_racer.circuits.steps import PLAYBOOK
from vibe_racer.errors import Problem
from vibe_racer.flows import markdown, runs
from vibe_racer.flows.client import client
from vibe_racer.flows.records import Shelved
from vibe_racer.git import peek
from vibe_racer.operations import changes, desk
from vibe_racer.tasks import brief
from vibe_racer.tasks.task import Task
from vibe_racer.text import escaped

DIFF = "diff"
RISKS = "open risks"
FOR_A_REVIEW = (DIFF, "proof", "validation", RISKS)
_MAX_DOCUMENTS = 40
_MAX_OF_LAPS = 200


def _documents(task: Task) -> dict[str, str]:
    found = {}
    for path in sorted(task.folder.glob("*.md"))[:_MAX_DOCUMENTS]:
        try:
            text = desk.document(task, path.name)
        except Problem as problem:
            text = escaped(str(problem))
        if text is not None:
            found[path.name] = markdown.inert(text)
    return found


def _delete(artifact: str | UUID) -> None:
    with client() as api, suppress(ObjectNotFound):
        api.delete_artifact(UUID(str(artifact)))


def _update(artifact: str, data: str | float) -> bool:
    """False if somebody has deleted it."""
    with client() as api:
        try:
            api.update_artifact(UUID(artifact), ArtifactUpdate(data=data))
        except httpx.HTTPStatusError as error:
            if error.response.status_code != httpx.codes.NOT_FOUND:
                raise
            return False
    return True


def clear(run_id: UUID) -> None:
    """Prefect leaves a deleted run's artifacts behind."""
    with client() as api:
        found = api.read_artifacts(flow_run_filter=runs.with_ids([run_id]))
    for artifact in found:
        _delete(artifact.id)


class Shelf:
    """For one thread of one process at a time."""

    def __init__(self, task: Task, run_id: UUID) -> None:
        self._task = task
        self._run_id = run_id
        record = task.records.load(Shelved)
        if record is None:
            clear(run_id)  # an earlier release's
        elif record.run != str(run_id):
            for artifact in [*record.ids.values(), *record.of_laps]:
                _delete(artifact)
            record = None
        self._record = record or Shelved(str(run_id))

    def _save(self) -> None:
        if self._record != self._task.records.load(Shelved):
            self._task.records.save(self._record)

    def link(self, title: str) -> str | None:
        artifact = self._record.ids.get(title)
        return f"[{escaped(title)}](/artifacts/artifact/{artifact})" if artifact else None

    def _key(self, title: str) -> str:
        """Keys are shared by the whole server, so each names its task and its project."""
        words = re.findall(r"[a-z0-9]+", title.removesuffix(".md").lower())
        return "-".join([*words, self._task.name[:4], f"{zlib.crc32(self._task.project.key.encode()):08x}"])

    def put(self, title: str, data: str | float) -> bool:
        """A text is Markdown, and a number is progress. Returns whether it replaced another version."""
        ids = self._record.ids
        digest = zlib.crc32(ascii(data).encode())
        if self._record.digests.get(title) == digest:
            return False
        was_there = title in ids and _update(ids[title], data)
        if not was_there:
            artifact = ArtifactCreate(
                key=self._key(title),
                type="markdown" if isinstance(data, str) else "progress",
                description=escaped(title),
                data=data,
                flow_run_id=self._run_id,
            )
            with client() as api:
                ids[title] = str(api.create_artifact(artifact).id)
        self._record.digests[title] = digest
        self._save()
        return was_there

    def put_on_lap(self, lap: UUID, title: str, text: str) -> None:
        artifact = ArtifactCreate(type="markdown", description=escaped(title), data=text, task_run_id=lap)
        of_laps = self._record.of_laps
        with client() as api:
            of_laps.append(str(api.create_artifact(artifact).id))
        if len(of_laps) > _MAX_OF_LAPS:
            _delete(of_laps.pop(0))
        self._save()

    def _remove(self, title: str) -> None:
        if title in self._record.ids:
            _delete(self._record.ids.pop(title))
            del self._record.digests[title]

    def _update_diff(self) -> None:
        task = self._task
        tip = peek.commit_of(task.project.top, task.branch)
        if tip is None or tip == self._record.tip:
            return
        with suppress(Problem):  # such as a task from before its base was recorded
            if files := changes.by_file(task, markdown.DIFF_BYTES_EACH, markdown.DIFF_BYTES_IN_ALL):
                self.put(DIFF, markdown.diff(files, task.number))
            else:
                self._remove(DIFF)
            self._record = replace(self._record, tip=tip)

    def update_documents(self) -> list[str]:
        """Returns the names of those that have changed."""
        documents = _documents(self._task)
        changed = [name for name, text in documents.items() if self.put(name, text)]
        for name in [title for title in self._record.ids if title.endswith(".md") and title not in documents]:
            self._remove(name)
        self._save()
        return changed

    def update_review(self) -> None:
        """The diff and the open risks. What the task has gone back on is taken away."""
        task = self._task
        state = task.state
        self._update_diff()
        if risks := markdown.bullets([*state.review.findings, *state.review.risks]):
            self.put(RISKS, markdown.inert(risks))
        else:
            self._remove(RISKS)
        # A lap sends fuller versions of these two. A run that took a deleted one's place has had no lap.
        checks = brief.validation(task) if state.evidence.checks else []
        for title, lines in (("proof", list(state.evidence.proof)), ("validation", checks)):
            if not lines:
                self._remove(title)
            elif title not in self._record.ids:
                self.put(title, markdown.inert(markdown.bullets(lines)))
        if not task.has(PLAYBOOK):
            self._remove("milestones")
            self._remove("progress")
        self._save()
