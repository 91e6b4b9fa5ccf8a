"""One look at a task's pull request, and the one step that it calls for.

Each step is saved in the record before the next, and can be repeated, so a look may die at any moment.
"""

import time
from dataclasses import dataclass, replace

from vibe_racer import bugs
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.git.remotes import TryAgain
from vibe_racer.github import ci, feedback, following, pulls
from vibe_racer.github.ci import Check
from vibe_racer.github.client import RateLimited, Unavailable
from vibe_racer.github.feedback import Comment
from vibe_racer.github.pulls import Pull
from vibe_racer.github.trust import Trust
from vibe_racer.operations import pr, pr_branch, pr_link, pr_text, revise, sync
from vibe_racer.operations.holding import Seams
from vibe_racer.operations.pr_link import Link
from vibe_racer.tasks import inbox, landings, lock, pull_request, readiness, status
from vibe_racer.tasks.pull_request import PullRequest, Round, Thread
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line

_MERGING = "The task is merging new commits"


@dataclass(frozen=True)
class Look:
    link: Link
    now: float

    def _require_funds(self) -> None:
        task = self.link.task
        if task.state.cost_usd >= task.project.settings.limits.task_usd:
            raise Problem(
                f"There is more to do, but the task has spent ${task.state.cost_usd:.2f}. "
                "To go on, raise `limits.task_usd`."
            )

    def _start(self, due: Round) -> str:
        link = self.link
        task = link.task
        heading = following.heading(due.number, link.number)
        texts = [
            *task.state.ledger.history,
            task.state.wishes.note or "",
            *(n.text for n in inbox.waiting(task)),
        ]
        if not any(heading in text for text in texts):  # a look that died may have sent it
            link.task = revise.revise(task, due.note, link.seams, code=True, unattended=True)
        link.save(round=replace(due, note="", is_started=True))
        link.news.append(due.note.partition("\n")[0])
        return f"Round {due.number} of {following.MAX_ROUNDS} is being revised"

    def _plan_round(self, comments: list[Comment], failed: list[Check]) -> Round:
        link = self.link
        record = link.record
        assert record.head
        comments = following.fitting(comments)
        causes = {check: ci.cause(link.client, check) for check in failed[: following.MAX_CAUSES]}
        number = record.rounds + 1
        due = Round(
            number,
            following.note(number, following.heading(number, link.number), comments, failed, causes),
            record.head.commit,
            threads=tuple(dict.fromkeys(Thread(c.thread, c.path) for c in comments if c.thread)),
            comments=tuple(comment.url for comment in comments if not comment.thread),
            checks=tuple(dict.fromkeys(check.name for check in failed)),
            said_before=pr_text.account(link.task),
            places=tuple(comment.thread for comment in comments),
            began=time.time(),
        )
        keys = [*(comment.key for comment in comments), *(check.key for check in failed)]
        link.save(round=due, rounds=number, handled=(*record.handled, *keys))
        return due

    def _new_comments(self) -> list[Comment]:
        link = self.link
        trust = Trust(link.client, link.task.project.settings.github.trusted_bots)
        everything = feedback.read(link.client, link.number)
        comments, resolved = feedback.sift(link.client, trust, link.number, everything, link.record.handled)
        if resolved:
            link.save(handled=(*link.record.handled, *resolved))
        return comments

    def _resolve_conflicts(self) -> bool:
        """GitHub runs no CI for a pull request that conflicts. False if there is nothing to merge."""
        link = self.link
        tip = pr_branch.base_tip(link)
        if peek.is_ancestor(link.checkout.top, tip, link.task.branch):  # GitHub has yet to notice
            return False
        self._require_funds()
        if pr_branch.is_up_to_date(link):
            pr_branch.ask_to_merge(
                link, tip, f"{link.record.target.base}, with which the pull request conflicts"
            )
        return True

    def _react(self, pull: Pull) -> str:
        """To what has happened on GitHub, for a task that has nothing to push."""
        link = self.link
        if pull.head != link.record.checked_commit:
            link.save(checked_commit=pull.head, checked_since=self.now)
        comments = self._new_comments()
        checks = ci.read(link.client, pull.head)
        failing = [check for check in checks if check.result == "failed"]
        failed = [check for check in failing if check.key not in link.record.handled]
        if pull.has_conflicts and self._resolve_conflicts():
            return _MERGING
        if failing and not (comments or failed):
            names = one_line(", ".join(check.name for check in failing))
            raise Problem(f"CI still fails, and the revision found nothing to change: {names}.")
        if not (comments or failed):
            return following.standing(checks)
        if link.record.rounds >= following.MAX_ROUNDS:
            raise Problem(
                f"All {following.MAX_ROUNDS} rounds are used, and there are new comments or failed checks. "
                f"Answer them yourself, or with: vibe-racer revise {link.task.number}"
            )
        self._require_funds()
        if reason := following.reason_to_wait(
            comments, checks, self.now - link.record.checked_since, self.now
        ):
            return reason
        if not pr_branch.is_up_to_date(link):
            return _MERGING
        if link.record.head and link.record.head.commit != pull.head:  # what we read is of an older commit
            return "GitHub has yet to show the last push"
        return self._start(self._plan_round(comments, failed))

    def step(self) -> str:
        """Returns what the pull request then waits for."""
        link = self.link
        pull = pulls.read(link.client, link.number)
        if pull.state != "open":
            pr.conclude(link, pull)
            return link.record.waits_for
        record = link.record
        if not (record.follow or record.is_wanted):
            return "It is open, and not followed"
        if landings.of_all_work(link.task):
            return "The task has landed without it"
        if record.round and not record.round.is_started:
            return self._start(record.round)
        if not readiness.is_finished(link.task) or link.task.state.delivery.sync or inbox.waiting(link.task):
            return "It waits for the task's new work"
        if reason := readiness.why_unproven(link.task):
            raise Problem(f"Nothing is pushed. {reason}")
        pr_branch.note_merge(link)
        if record.round or record.is_wanted or record.pushing or pr_branch.has_new_work(link):
            return "It waits for CI and a review" if pr.update(link, pull, is_attended=False) else _MERGING
        return self._react(pull)


def _gist(message: str) -> str:
    """Its first sentence. The details of an outage differ from one try to the next."""
    return message.partition(". ")[0]


def _take(link: Link, now: float) -> None:
    before = link.record
    needs_operator = False
    not_before = 0.0
    try:
        with link.remembering():
            waits_for = Look(link, now).step()
    except lock.Busy:
        waits_for = before.waits_for
        needs_operator = before.needs_operator
    except Exception as error:  # one pull request's trouble must not end the following of the others
        waits_for = bugs.describe(error)
        needs_operator = not isinstance(error, Unavailable | TryAgain)
        if isinstance(error, RateLimited):
            not_before = error.until
        if _gist(waits_for) != _gist(before.waits_for):
            link.news.append(f"{before.url}: {waits_for}")
    if link.record.state != "open":
        return
    changed_at = now if link.news or _gist(waits_for) != _gist(before.waits_for) else before.changed_at
    next_look = max(now + following.pause(now - changed_at), not_before)
    link.save(
        waits_for=waits_for,
        needs_operator=needs_operator,
        changed_at=changed_at,
        next_look=next_look,
        limited_until=not_before,
    )


def look(task: Task, seams: Seams, now: float) -> list[str]:
    """Returns what was done, or newly went wrong. The task may then be ready to be driven."""
    with pr_link.exclusively(task, 0):
        record = pull_request.of(task)
        if record is None or record.state != "open":
            return []
        link = Link(task, record, seams)
        if sync.obstacle(task):
            link.save(waits_for="", needs_operator=False, next_look=None)
        elif lock.is_live(task):
            link.save(next_look=now + following.SOONEST_SECONDS)
        else:
            _take(link, now)
        return link.news


def _open_if_proven(task: Task, seams: Seams) -> list[str]:
    if refusal := task.state.delivery.refusal or readiness.why_unproven(task):
        raise Problem(refusal)
    return pr.publish(task, seams).message.splitlines()


def open_wanted(task: Task, seams: Seams, now: float) -> list[str]:
    """Open the pull request that had to wait for a drive. Returns what was done, or went wrong.

    The wish ends if that drive does not prove the task, so that no later work is published unasked.
    """
    record = task.records.load(PullRequest)
    if record is None or record.number or not record.is_wanted:
        return []
    is_on_its_way = status.of(task).kind in ("ready", "running")
    waits_for = record.waits_for
    is_wanted = True
    not_before = 0.0
    try:
        if not is_on_its_way:
            return _open_if_proven(task, seams)
    except lock.Busy:
        return []
    except Problem as problem:
        waits_for = f"No pull request was opened. {problem}"
        is_wanted = isinstance(problem, Unavailable | TryAgain)
        if isinstance(problem, RateLimited):
            not_before = problem.until
    with pr_link.exclusively(task, 0):
        Link(task, task.records.load(PullRequest) or record, seams).save(
            is_wanted=is_wanted,
            waits_for=waits_for,
            needs_operator=not is_wanted,
            next_look=now + following.SOONEST_SECONDS,
            limited_until=not_before,
        )
    return [waits_for] if _gist(waits_for) != _gist(record.waits_for) else []
