"""Asking the model: each answer is paid for once, and takes in what the operator changed meanwhile."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from vibe_racer import files, prompts
from vibe_racer.agent.request import Agent
from vibe_racer.circuits.steps import PLAYBOOK
from vibe_racer.documents import edits
from vibe_racer.prompts import Attachment
from vibe_racer.sessions.assignment import Answer, Assignment
from vibe_racer.sessions.authorship import Authorship, authored, text_of
from vibe_racer.sessions.budget import Budget
from vibe_racer.sessions.conversation import Conversation
from vibe_racer.sessions.oversight import Oversight
from vibe_racer.sessions.steering import Steering
from vibe_racer.sessions.threads import ThreadKeeper
from vibe_racer.tasks import inbox, notes
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.stopping import StopSignal
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import AllowedChanges, Given, PaidAnswer
from vibe_racer.workspace.base import Workspace
from vibe_racer.workspace.clean_checkout import CleanCheckout
from vibe_racer.workspace.setup import Installer
from vibe_racer.workspace.worktree import Worktree

_MAX_CATCH_UPS = 3
_MAX_DIFF = 60_000
_AFTER_THE_ANSWER = "A note came in as you ended. Your next answer replaces the last one, so give all of it."


def _key(name: str) -> str:
    return os.fsencode(name).hex()[:120]


def _takes_notes(assignment: Assignment, allowed: AllowedChanges | None) -> bool:
    """A session that cannot change the work hears them, but leaves them in the inbox, for one that can."""
    return assignment.takes_notes and allowed is not None and assignment.rights.writes != "nothing"


@dataclass(frozen=True)
class Sessions:
    agent: Agent
    task: Task
    log: TaskLog
    stop: StopSignal
    budget: Budget
    oversight: Oversight
    worktree: Worktree
    clean_checkout: CleanCheckout
    installer: Installer

    def get_ready(self, *, shell: bool) -> None:
        """All that can refuse a session in the worktree, before anything is spent."""
        self.agent.require_ready()
        if shell:
            self.installer.commands.require_ready(self.worktree)
            self.installer.prepare_worktree(self.worktree)

    @contextmanager
    def reading(self, name: str, tree: str | None, *, shell: bool) -> Iterator[Workspace]:
        """Where sessions run that cannot change the work: a clean checkout of `tree`, or the worktree."""
        self.agent.require_ready()
        if shell:
            self.installer.commands.require_ready(self.worktree)
        workspace = self.clean_checkout.lend(tree) if tree else self.worktree
        with self.oversight.watching(name, AllowedChanges(shell=shell), in_worktree=False):
            yield workspace

    def ask_reader(self, assignment: Assignment, workspace: Workspace) -> Answer:
        """Within `reading`. Several can be asked at once."""
        return self._ask(assignment, workspace, None)

    def ask(self, assignment: Assignment, allowed: AllowedChanges) -> Answer:
        """A session in the task's worktree, after which what it had no right to is undone."""
        self.get_ready(shell=assignment.rights.shell)
        return self._ask(assignment, self.worktree, replace(allowed, shell=assignment.rights.shell))

    def as_they_are(self, names: Iterable[str]) -> dict[str, str]:
        """For `Assignment.given`. Call it before the prompts are made, so that no edit falls between."""
        return {name: text_of(self.task.folder / name) or "" for name in names}

    def has_news_for(self, name: str) -> bool:
        """Whether the operator has edited a document or sent a note since this step's session had them."""
        paid = self._paid(name)
        if self._has_note_after(paid):
            return True
        given = paid.given if paid else self._given_before_a_crash(name)
        return bool(self._news(given, self.as_they_are(given)))

    def _has_note_after(self, paid: PaidAnswer | None) -> bool:
        if paid:
            notes.settle(self.task, paid.notes)  # a crash may have come just after the answer
        return bool(inbox.waiting(self.task))

    def paid_text(self, name: str) -> str | None:
        """The final message of this step's session, if it has ended."""
        paid = self._paid(name)
        return paid.outcome.text if paid else None

    def _given_before_a_crash(self, name: str) -> dict[str, str]:
        given = self.task.records.load(Given, _key(name))
        return given.documents if given and given.steps == self.task.state.ledger.steps else {}

    def _paid(self, name: str) -> PaidAnswer | None:
        """The answer that this very step has had already."""
        paid = self.task.records.load(PaidAnswer, _key(name))
        return paid if paid and paid.steps == self.task.state.ledger.steps else None

    def _news(self, given: dict[str, str], now: dict[str, str]) -> list[Attachment]:
        """A diff of each given document that is no longer as the session knows it.

        The playbook's rows are left out, since the engine itself acts on them.
        """
        known = given | authored(self.task).documents
        return [
            Attachment(name, edits.as_diff(name, known[name], text)[:_MAX_DIFF])
            for name, text in now.items()
            if text != known[name]
            and edits.says_something_new(known[name], text, but_for_rows=name == PLAYBOOK)
        ]

    def _with_news(self, assignment: Assignment) -> Assignment:
        """A session that was cut short left work that was made from the documents as they were then."""
        given = self._given_before_a_crash(assignment.name)
        if not (news := self._news(given, self.as_they_are(given))):
            return assignment
        names = ", ".join(document.path for document in news)
        self.log.say("warning", f"You changed {names} since this lap was cut short. It now takes that in.")
        update = prompts.render("laps/since_cut_short", diffs=news)
        follow_up = assignment.follow_up and f"{assignment.follow_up}\n\n{update}"
        return replace(assignment, prompt=f"{assignment.prompt}\n\n{update}", follow_up=follow_up)

    def _ask(self, assignment: Assignment, workspace: Workspace, allowed: AllowedChanges | None) -> Answer:
        paid = self._paid(assignment.name) or self._pay_for(self._with_news(assignment), workspace, allowed)
        for catch_ups in range(_MAX_CATCH_UPS + 1):
            while _takes_notes(assignment, allowed) and self._has_note_after(paid):
                follow_up = replace(assignment, follow_up=_AFTER_THE_ANSWER, given=paid.given)
                paid = self._pay_again(follow_up, workspace, allowed, paid)
            now = self.as_they_are(paid.given)
            if not (news := self._news(paid.given, now)):
                break
            names = ", ".join(document.path for document in news)
            if catch_ups == _MAX_CATCH_UPS:
                self.log.say("warning", f"{names} keeps changing. Later laps get it as it is then.")
                self.task.records.save(replace(paid, given={}), _key(assignment.name))
                break
            self.log.say("warning", f"You changed {names} while this lap had it. The lap now takes that in.")
            paid = self._catch_up(assignment, workspace, allowed, paid, news, now)
        return Answer(paid.outcome, paid.collected, authored(self.task).doubts)

    def _catch_up(
        self,
        assignment: Assignment,
        workspace: Workspace,
        allowed: AllowedChanges | None,
        paid: PaidAnswer,
        news: list[Attachment],
        now: dict[str, str],
    ) -> PaidAnswer:
        """Go on with the same conversation, and tell it what has changed."""
        update = prompts.render("laps/catch_up", diffs=news, structured=assignment.schema is not None)
        prompt = f"{assignment.prompt}\n\n{update}"  # in case the conversation is gone
        assignment = replace(assignment, prompt=prompt, follow_up=update, given=now)
        if workspace is not self.worktree:  # its copy of the folder is outdated, or new after a crash
            for name, text in (now | paid.collected).items():
                if text:
                    files.write_text(workspace.plan_folder / name, text)
        return self._pay_again(assignment, workspace, allowed, paid)

    def _pay_again(
        self, assignment: Assignment, workspace: Workspace, allowed: AllowedChanges | None, paid: PaidAnswer
    ) -> PaidAnswer:
        # If this session is cut short, the outdated answer must not be used again.
        self.task.records.path(PaidAnswer, _key(assignment.name)).unlink()
        return self._pay_for(assignment, workspace, allowed, earlier_answer=paid)

    def _pay_for(
        self,
        assignment: Assignment,
        workspace: Workspace,
        allowed: AllowedChanges | None,
        earlier_answer: PaidAnswer | None = None,
    ) -> PaidAnswer:
        self.budget.require_funds()
        if assignment.given and not self._given_before_a_crash(assignment.name):
            given = Given(self.task.state.ledger.steps, assignment.given)
            self.task.records.save(given, _key(assignment.name))
        thread = ThreadKeeper(self.worktree, assignment)
        acts = _takes_notes(assignment, allowed)
        hears = assignment.takes_notes and not assignment.is_quick
        steering = Steering(self.task, self.log, assignment.name, hears=hears, acts=acts)

        def converse(authorship: Authorship | None) -> PaidAnswer:
            parts = (self.agent, self.task, self.log, self.stop, self.budget)
            result = Conversation(*parts, workspace, assignment, authorship, thread, steering).run()
            if earlier_answer and result.structured is None:  # it saw nothing to change
                result = replace(result, structured=earlier_answer.outcome.structured)
            collected = {name: text_of(workspace.plan_folder / name) or "" for name in assignment.collect}
            steps = self.task.state.ledger.steps
            paid = PaidAnswer(steps, result, assignment.given, collected, steering.answered)
            self.task.records.save(paid, _key(assignment.name))
            notes.settle(self.task, paid.notes)
            thread.answered()
            self.log.show(f"{assignment.name}: final message", result.text or "(empty)")
            return paid

        if allowed is None:
            paid = converse(None)
            written = paid.collected
        else:
            with self.oversight.watching(assignment.name, allowed) as authorship:
                paid = converse(authorship)
            written = authored(self.task).documents
        folder = f"{self.task.project.settings.plans_dir}/{self.task.name}"
        thread.has_seen([Attachment(f"{folder}/{name}", text) for name, text in written.items()])
        return paid
