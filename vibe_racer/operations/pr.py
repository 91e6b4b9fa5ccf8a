"""Opening a pull request for a proven task, and bringing it up to date."""

import time
from dataclasses import dataclass

from vibe_racer.circuits import verdicts
from vibe_racer.errors import Problem
from vibe_racer.git import peek, remotes, trees
from vibe_racer.github import feedback, pulls
from vibe_racer.github.pulls import Pull
from vibe_racer.operations import land, pr_branch, pr_link, pr_text, sync
from vibe_racer.operations.holding import Seams, holding
from vibe_racer.operations.pr_link import Link
from vibe_racer.tasks import landings, lock
from vibe_racer.tasks.pull_request import PullRequest
from vibe_racer.tasks.task import Task

_LOCK_SECONDS = 60


@dataclass(frozen=True)
class Published:
    task: Task
    url: str
    """Empty while it is not open yet."""
    message: str
    needs_drive: bool = False
    """Something must be merged in and proven first. Drive the task, and publish again."""


def obstacle(task: Task) -> str | None:
    """Why it cannot go to a pull request, from its state alone."""
    return land.obstacle(task, "A pull request needs it done or at its checklist.")


def _description(link: Link) -> str:
    assert link.record.head
    start = link.task.state.base.commit or link.record.head.commit
    paths = trees.changed_paths(link.checkout, start, link.record.head.commit)
    return pr_text.description(link.task, paths, link.client.repository)


def _open(link: Link, earlier: list[Pull]) -> None:
    """`earlier` may have the one that we opened, if a crash or the network took GitHub's answer."""
    target = link.record.target
    head = link.record.head
    assert head
    description = _description(link)
    pull = next((pull for pull in earlier if pull.state == "open" or pull.head == head.commit), None)
    if pull is None:
        title = link.record.title
        pull = pulls.create(link.client, target.branch_owner, target.branch, target.base, title, description)
    link.save(number=pull.number, url=pull.url, description=description)
    link.news.append(f"Opened {pull.url}")


def _renew_description(link: Link, pull: Pull) -> None:
    """Unless a person has edited it. GitHub may change the line endings."""
    description = _description(link)
    shown = pull.description.split()
    if description == link.record.description or shown not in (
        link.record.description.split(),
        description.split(),
    ):
        return
    pulls.describe(link.client, link.number, description)
    link.save(description=description)


def _answer(link: Link) -> None:
    in_hand = link.record.round
    if in_hand is None or not in_hand.is_started:
        return
    changed = trees.changed_paths(link.checkout, in_hand.commit, in_hand.pushed) if in_hand.pushed else []
    replies = pr_text.replies(link.task, in_hand, changed)
    feedback.reply_once(link.client, link.number, replies, f"round {in_hand.number}")
    link.save(round=None)
    link.news.append(f"Replied to round {in_hand.number}.")


def update(link: Link, pull: Pull | None, *, is_attended: bool) -> bool:
    """Push what is new, and say so on GitHub. False if the task must be driven first."""
    if not pr_branch.is_up_to_date(link):
        return False
    if pr_branch.has_new_work(link):
        pr_branch.push(link, is_attended=is_attended)
    if pull:
        _renew_description(link, pull)
        _answer(link)
    link.save(is_wanted=False)
    return True


def conclude(link: Link, pull: Pull) -> None:
    """For a pull request that is no longer open. Work that it lacks stays the task's."""
    number = link.task.number
    waits_for = f"It was closed without a merge. To go on, reopen it and run: vibe-racer pr {number}"
    if pull.merge_commit:
        pr_branch.base_tip(link)  # so that `clean` and `--after` find the merge
        pr_branch.settle(link, pull.head)
        before = link.record.head_before
        if before and before.commit == pull.head:  # our last push came a moment after the merge
            link.save(level=before.twin)
        link.task = land.mark_landed(link.task, pull.merge_commit, link.seams, link.record.level)
        waits_for = ""
        if pr_branch.has_new_work(link) or link.task.state.stage != "done":
            waits_for = (
                f"It was merged without the latest work. For another pull request: vibe-racer pr {number}"
            )
    link.save(
        state=pull.state, waits_for=waits_for, needs_operator=bool(waits_for), next_look=None, round=None
    )
    link.news.append(f"{pull.url}: {waits_for or 'It was merged, which ends the task.'}")


def _lacks_its_merged_work(link: Link) -> bool:
    """After a squash, a second pull request from the old start would repeat the first."""
    landing = landings.last(link.task)
    if not landing or peek.is_ancestor(link.checkout.top, landing.commit, link.task.branch):
        return False
    pr_branch.ask_to_merge(link, pr_branch.base_tip(link), "the base, which has its earlier work")
    return True


def _publish(link: Link) -> bool:
    """False if the task must be driven first."""
    task = link.task
    target = link.record.target
    with holding(task, link.seams) as engine:
        land.require_committed(engine.worktree)
    # Its own branch brings nothing to merge, but commits by hand since the verdict are checked.
    link.task = sync.sync(task, link.seams, task.branch)
    if link.task.state.delivery.sync:
        return False
    pr_branch.require_proven(link.task)
    link.save(verdict=verdicts.first_word(link.task.state.review.verdict), asked_to_merge="")
    if link.record.number:
        return update(link, pulls.read(link.client, link.number), is_attended=True)
    # Asked before anything is pushed, so that a missing `gh` or login leaves nothing behind.
    earlier = pulls.from_branch(link.client, target.branch_owner, target.branch)
    if _lacks_its_merged_work(link) or not update(link, None, is_attended=True):
        return False
    _open(link, earlier)
    return True


def _link_to_open_one(task: Task, seams: Seams) -> Link:
    """The task's pull request, or one that is yet to be opened; or else one that has just ended."""
    record = task.records.load(PullRequest)
    if record and record.number and record.state != "merged":
        link = Link(task, record, seams)
        pull = pulls.read(link.client, link.number)
        if pull.state == "open":
            link.save(state="open")
        else:
            conclude(link, pull)
        return link
    if record and not record.number and (record.head or record.pushing):
        link = Link(task, record, seams)
        # If the push had failed, the operator may since have chosen another remote.
        pr_branch.settle(link, remotes.fetch(link.checkout, record.target.remote, record.target.branch))
        if link.record.head:
            return link
    if landings.of_all_work(task):
        raise Problem(f"The work of task {task.number} is on its base already.")
    if reason := obstacle(task):
        raise Problem(reason)
    target = pr_link.new_target(task, record.target if record and record.number else None)
    return Link(task, PullRequest(target, follow=bool(record and record.follow)), seams)


def publish(found: Task, seams: Seams, follow: bool | None = None) -> Published:
    """Open the task's pull request, or add what is new to it. `follow` of None leaves that as it is."""
    with pr_link.exclusively(found, _LOCK_SECONDS):
        record = found.records.load(PullRequest)
        if record and record.number and record.state == "open" and follow is not None:
            link = Link(found, record, seams)
            link.save(follow=follow, next_look=0)
            if not follow or obstacle(found) or lock.is_live(found):
                return Published(
                    found, record.url, f"{record.url} is {'now' if follow else 'no longer'} followed."
                )
        lock.require_idle(found)
        link = _link_to_open_one(found, seams)
        if link.record.state != "open":
            if link.record.state == "closed":
                raise Problem(link.news[-1])
            return Published(link.task, link.record.url, link.news[-1])
        if reason := obstacle(found):
            raise Problem(reason)
        link.save(follow=link.record.follow if follow is None else follow)
        is_done = _publish(link)
        waits_for = "It waits for CI and a review" if is_done else "The task must be driven before the push"
        link.save(
            is_wanted=not is_done,
            waits_for=waits_for,
            needs_operator=False,
            next_look=0,
            changed_at=time.time(),
        )
        message = "\n".join(link.news) or (
            f"{link.record.url} is up to date." if is_done else f"{waits_for}."
        )
        return Published(link.task, link.record.url, message, needs_drive=not is_done)
