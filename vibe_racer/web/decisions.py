"""From a pressed button to its operation. Whatever can move afterwards is handed to the worker."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vibe_racer.errors import Problem
from vibe_racer.flows import handover
from vibe_racer.operations import accept, comments, desk, drop, land, pr, revise, rewind, stop, sync
from vibe_racer.operations.holding import Seams
from vibe_racer.tasks import discovery, status
from vibe_racer.tasks.task import Task
from vibe_racer.text import plural
from vibe_racer.web import diffs

_FIELD = re.compile(r"(answer|item)-(\d{1,6})")


@dataclass(frozen=True)
class Outcome:
    said: str
    is_lasting: bool = False
    """Whether `said` holds something to keep, so that it must not fade."""


@dataclass
class Decision:
    task: Task
    form: Mapping[str, str]
    seams: Seams
    is_saved: bool = False
    """Whether the form's answers and ticks are in the file now, even if the rest was refused."""

    @property
    def note(self) -> str:
        return self.form.get("note", "").replace("\r\n", "\n").strip()

    def _fields(self, kind: str) -> dict[int, str]:
        matches = filter(None, map(_FIELD.fullmatch, self.form))
        return {int(match[2]): self.form[match[0]] for match in matches if match[1] == kind}

    def settle(self, *, approves: bool = False, delivers: bool = False) -> None:
        """Write what was filled in. It refuses if the documents or the code are not those that were shown."""
        shown_code = self.form.get("code")
        if shown_code and shown_code != diffs.version(self.task):
            raise desk.Stale(
                f"The code of task {self.task.number} has changed since it was shown, so nothing was done."
            )
        if self.task.place == "branch" and self.task.is_over:  # without a worktree it has no files to edit
            return
        ticks = {index: value == "on" for index, value in self._fields("item").items()}
        reply = desk.Reply(
            self.form.get("fingerprint", ""), self._fields("answer"), ticks, approves, self.note, delivers
        )
        try:
            self.task = desk.settle(self.task, reply)
        except desk.Refused:
            self.is_saved = True
            raise
        self.is_saved = True

    def _shown_comments(self) -> list[comments.Comment]:
        collected = comments.collected(self.task)
        shown = self.form.get("comments", "").split("_")
        if any(comment.mark not in shown for comment in collected):
            raise desk.Stale(
                "There is a comment that this page had not shown, so nothing was sent. Read it first."
            )
        return collected

    def send_feedback(self) -> int:
        """The note and the comments, as one revision. Returns how many comments there were."""
        has_come_to_rest = status.of(self.task).kind in ("pit_stop", "paused", "over")
        if has_come_to_rest and not self.form.get("fingerprint"):  # a steer would become a paid revision
            raise desk.Stale(
                f"Task {self.task.number} has come to a stop since it was shown, so nothing was sent. "
                "What you typed is kept."
            )
        collected = self._shown_comments()
        is_about_code = "about_code" in self.form or any(each.where != "document" for each in collected)
        revise.revise(self.task, comments.as_feedback(self.note, collected), self.seams, code=is_about_code)
        comments.remove(self.task, [each.key for each in collected])
        return len(collected)

    def hand_over(self, *, retry: bool = False) -> None:
        handover.hand_over(self.task, retry=retry)

    def go_on_if_ready(self) -> bool:
        self.task = discovery.by_name(self.task.project, self.task.name)
        is_ready = status.of(self.task).kind == "ready"
        if is_ready:
            self.hand_over()
        return is_ready


def _approve(decision: Decision) -> Outcome:
    decision.settle(approves=True)
    decision.hand_over()
    return Outcome("Approved.")


def _save(decision: Decision) -> Outcome:
    decision.settle()
    return Outcome("Saved in the file.")


def _revise(decision: Decision) -> Outcome:
    if decision.form.get("fingerprint"):
        decision.settle()
    was_stopped = status.of(decision.task).kind == "ready"
    count = decision.send_feedback()
    if not was_stopped:  # a note alone does not start such a task
        decision.go_on_if_ready()
    return Outcome(f"Sent, with {plural(count, 'comment')}." if count else "Sent.")


def _accept(decision: Decision) -> Outcome:
    decision.settle(delivers=True)
    accept.accept(decision.task, decision.seams)
    decision.go_on_if_ready()
    return Outcome("Accepted.")


def _pr(decision: Decision) -> Outcome:
    decision.settle(delivers=True)
    published = pr.publish(decision.task, decision.seams, follow="follow" in decision.form)
    said = published.message
    if published.needs_drive:
        decision.hand_over()
        said += " It has been started, and is pushed once it is proven."
    return Outcome(said, is_lasting=True)


def _land(decision: Decision) -> Outcome:
    decision.settle(delivers=True)
    land.land(decision.task, decision.seams, with_plans="with_plans" in decision.form)
    decision.hand_over()
    return Outcome("It is being synced and proven, and then lands.")


def _sync(decision: Decision) -> Outcome:
    sync.sync(decision.task, decision.seams)
    return Outcome("Its base is being merged in." if decision.go_on_if_ready() else "It has all of its base.")


def _start(decision: Decision) -> Outcome:
    if decision.note:
        decision.send_feedback()
    decision.hand_over(retry=decision.form["action"] == "retry")
    return Outcome("")


def _stop(decision: Decision) -> Outcome:
    stop.stop(decision.task)
    return Outcome("Stopped. The work is kept.")


def _rewind(decision: Decision) -> Outcome:
    _, commit = rewind.rewind(decision.task, decision.form.get("stage", ""), decision.seams)
    return Outcome(f"What was abandoned is in commit {commit[:12]}.", is_lasting=True)


def _drop(decision: Decision) -> Outcome:
    if kept := drop.drop(decision.task, decision.seams):
        return Outcome(f"Dropped. Files that exist nowhere else are kept in {kept}", is_lasting=True)
    return Outcome("Dropped. Its branch stays.")


_ACTIONS: dict[str, Callable[[Decision], Outcome]] = {
    "approve": _approve,
    "save": _save,
    "revise": _revise,
    "accept": _accept,
    "land": _land,
    "pr": _pr,
    "sync": _sync,
    "start": _start,
    "retry": _start,
    "stop": _stop,
    "rewind": _rewind,
    "drop": _drop,
}


def carry_out(decision: Decision) -> Outcome:
    action = _ACTIONS.get(decision.form.get("action", ""))
    if action is None:
        raise Problem("There is no such decision.")
    try:
        return action(decision)
    finally:
        handover.align()
