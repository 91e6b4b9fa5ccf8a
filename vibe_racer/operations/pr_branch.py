"""A pull request's branch: taking in what others pushed there, and adding the task's work on top."""

from dataclasses import replace

from vibe_racer.circuits import verdicts
from vibe_racer.errors import Problem
from vibe_racer.git import history, peek, remotes, trees
from vibe_racer.github import following
from vibe_racer.operations import pr_text, sync
from vibe_racer.operations.holding import holding
from vibe_racer.operations.pr_link import Link
from vibe_racer.tasks import readiness
from vibe_racer.tasks.pull_request import Head
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, plural


def has_new_work(link: Link) -> bool:
    project = link.task.project
    level = link.record.level
    return not level or peek.code_differs(project.top, level, link.task.branch, project.plans_in_repo)


def _has(link: Link, commit: str) -> bool:
    return peek.is_ancestor(link.checkout.top, commit, link.task.branch)


def _note_push(link: Link, pushed: Head) -> None:
    in_hand = link.record.round
    if in_hand and in_hand.is_started:
        in_hand = replace(in_hand, pushed=pushed.commit)
    link.save(
        head=pushed,
        head_before=link.record.head,
        level=pushed.twin,
        pushing=None,
        round=in_hand,
        said=pr_text.account(link.task),
    )
    link.news.append(f"Pushed {pushed.commit[:12]} to {link.record.target.branch}.")


def note_merge(link: Link) -> None:
    """Once the task has merged what others pushed, that is no new work of its own."""
    head = link.record.head
    if head and head.twin != link.record.level and _has(link, head.twin):
        link.save(level=head.twin, asked_to_merge="")


def settle(link: Link, tip: str | None) -> None:
    """Catch up with a push that a crash left unrecorded, and with a merge that the task has since made."""
    pushing = link.record.pushing
    if pushing and tip and peek.is_ancestor(link.checkout.top, pushing.commit, tip):
        _note_push(link, pushing)
    note_merge(link)


def ask_to_merge(link: Link, commit: str, what: str) -> None:
    """Leaves the task ready to be driven. A merge that was given up is not paid for a second time."""
    task = link.task
    if link.record.asked_to_merge == commit:
        why = task.state.delivery.refusal or "The merge was given up."
        raise Problem(
            f"The task lacks {what}. {why} To try again: vibe-racer pr {task.number}. "
            f"By hand: git merge {commit[:12]}"
        )
    link.task = sync.sync(task, link.seams, commit)
    link.save(asked_to_merge=commit)
    link.news.append(f"Taking in {what}.")


def is_up_to_date(link: Link) -> bool:
    """Whether the task has all that is on the branch. If not, it is now ready to merge that."""
    target = link.record.target
    tip = remotes.fetch(link.checkout, target.remote, target.branch)
    settle(link, tip)
    head = link.record.head
    if head is None:
        return True
    if tip is None and link.record.number:
        raise Problem(f"The branch {target.branch} is gone from {target.remote}. Restore it there.")
    if tip and tip != head.commit:
        # The task's history lacks our clean commits, so merging the tip itself would bring the task's own
        # work in again, as a conflict. Its twin descends from the last twin, and brings only what is new.
        twin = trees.as_commit(
            link.checkout, f"{tip}^{{tree}}", [head.twin, tip], "Others' commits on the pull request"
        )
        trees.pin(link.checkout, link.task.name, "pull-request", twin)
        head = Head(tip, twin)
        link.save(head=head)
    if head.twin == link.record.level:
        return True
    base_tip(link)  # they may have merged a newer base, which must not pass for the task's work
    ask_to_merge(link, head.twin, "what others pushed to the pull request")
    return False


def base_tip(link: Link) -> str:
    target = link.record.target
    if tip := remotes.fetch(link.checkout, target.base_remote, target.base):
        return tip
    raise Problem(f"{target.base_remote} has no branch {target.base} for the pull request. Push it first.")


def _require_public(link: Link, start: str, base: str) -> None:
    target = link.record.target
    if private := history.commits_between(link.checkout, [base], start):
        raise Problem(
            f"The task builds on {plural(len(private), 'commit')} that {target.base_remote}/{target.base} "
            f"lacks, which the pull request would publish. Push {target.base} first."
        )


def require_proven(task: Task) -> None:
    if reason := readiness.why_unproven(task):
        raise Problem(f"Task {task.number} cannot go to a pull request yet. {reason}")


def _parents(link: Link, start: str) -> list[str]:
    """The base is a parent too once the task has merged it, or its changes would show as the task's."""
    head = link.record.head
    if head is None:
        return [start]
    return [head.commit] if peek.is_ancestor(link.checkout.top, start, head.commit) else [head.commit, start]


def _own_paths(link: Link, tree: str, parents: list[str]) -> set[str]:
    """Those in which a commit would differ from each of its parents."""
    return set.intersection(*(set(trees.changed_paths(link.checkout, parent, tree)) for parent in parents))


def _require_harmless(link: Link, ci_files: list[str]) -> None:
    """For a push that the operator does not see."""
    task = link.task
    go_ahead = f"Look with `vibe-racer diff {task.number}`, and push with `vibe-racer pr {task.number}`."
    if ci_files:
        raise Problem(f"The new work changes CI's own files: {one_line(', '.join(ci_files))}. {go_ahead}")
    verdict = task.state.review.verdict
    if verdicts.first_word(verdict) not in ("merge-ready", link.record.verdict):
        raise Problem(f"The new work is {verdict}. {go_ahead}")


def _later_words(link: Link, own_paths: set[str]) -> tuple[str, str]:
    """The subject and the body of a commit after the first."""
    in_hand = link.record.round
    if not own_paths:
        return f"Merge {link.record.target.base}", ""
    paths = ", ".join(sorted(own_paths))
    if in_hand is None or not in_hand.is_started:
        return f"Revise {one_line(paths, 50)}", pr_text.changes_since(link.task, link.record.said)
    body = pr_text.changes_since(link.task, in_hand.said_before) or f"Changes {one_line(paths)}."
    if in_hand.checks:
        body += f" These checks had failed: {one_line(', '.join(in_hand.checks))}."
    return "Address review comments" if in_hand.threads or in_hand.comments else "Fix the failed checks", body


def _commit(link: Link, base: str, *, is_attended: bool) -> Head | None:
    """None if the branch has the task's code already."""
    with holding(link.task, link.seams, require_proven) as engine:
        link.task = engine.task
        courier = engine.courier
        work = engine.worktree.repo.head
        start = link.task.state.base.commit or base
        _require_public(link, start, base)
        tree = courier.tree(work)
        parents = _parents(link, start)
        own_paths = _own_paths(link, tree, parents)
        if not own_paths and len(parents) == 1:
            return None
        ci_files = following.ci_files(own_paths)
        if not is_attended:
            _require_harmless(link, ci_files)
        words = _later_words(link, own_paths) if link.record.head else ()
        message = courier.message(work, *words)
        try:
            head = Head(courier.commit(tree, parents, message), work)
        finally:
            engine.tidy_up()
    if not link.record.head:
        link.save(title=message.partition("\n")[0])
    if ci_files:
        link.news.append(f"The commit changes CI's own files: {one_line(', '.join(ci_files))}.")
    return head


def push(link: Link, *, is_attended: bool) -> None:
    """Add the task's proven code to the branch, which `is_up_to_date` has just found it to build on."""
    target = link.record.target
    head = _commit(link, base_tip(link), is_attended=is_attended)
    if head is None and link.record.head is None:
        raise Problem(f"Task {link.task.number} changes no code, so there is nothing for a pull request.")
    if head is not None:
        link.save(pushing=head)
        remotes.push(link.checkout, target.remote, head.commit, target.branch)
        _note_push(link, head)
