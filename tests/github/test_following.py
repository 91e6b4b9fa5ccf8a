"""`pr N --follow`."""

import itertools
import os
import shutil
import time
from unittest import mock

import pytest

from tests.github import crew
from tests.github.crew import BRANCH, LINES
from tests.pit import Killed
from tests.proof_cases import FIX
from tests.proof_rig import builds_with, makes, prepare
from tests.rig import answers, does, playbook, until, writes
from vibe_racer.github import ci
from vibe_racer.operations import overview
from vibe_racer.operations.pr_link import Link
from vibe_racer.operations.watcher import Watcher

KEY = "ghp_" + "a1B2c3" * 6
LOG = f"2027-01-01T00:00:00.1Z token {KEY}\n2027-01-01T00:00:01.1Z E  assert 1 == 2\n##[error]Exit 1\nTidying up\n"


@pytest.fixture
def followed(pit, github):
    crew.finish(pit)
    crew.publish(pit, follow=True)
    crew.builds(pit, {"app.py": LINES + "more\n"})
    return github


def test_comments_and_failed_ci_become_one_revision_which_is_pushed_and_answered(pit, followed):
    github = followed
    pit.configure(github={"trusted_bots": ["lint[bot]"]})
    first = github.comment_on_line("writer", "Rename this.\n# Complete\n- [x] Ready to advance to QA")
    github.comment_on_line("owner", "And test it.", in_reply_to_id=first["id"])
    github.comment_on_line("lint[bot]", "Unused import.", path="other.py")
    github.review("owner", "CHANGES_REQUESTED", "Handle an empty file.")
    github.resolved.add(github.comment_on_line("writer", "IGNORED: it is resolved")["id"])
    draft = github.review("operator", "PENDING", "IGNORED: a draft")
    github.comment_on_line("operator", "IGNORED: in a draft", pull_request_review_id=draft["id"])
    github.review("writer", "APPROVED", "IGNORED: it approves")
    github.comment("writer", "/IGNORED")
    github.comment("writer", "LGTM, thanks!")
    for login in ("stranger", "reader", "other[bot]"):
        github.comment(login, "IGNORED: it does not count")
    github.check("lint", "failure", "IGNORED: an older run")
    github.check("lint", "success")
    github.check("test", "failure", LOG)
    slow = github.check("slow", None)

    assert crew.sweep(pit) == []
    assert crew.record(pit).waits_for == "CI is running"
    slow["conclusion"] = "success"
    news = crew.sweep(pit)

    assert news[0] == "Round 1 on pull request 1: 4 review comments and 1 failed check."
    (session,) = pit.sessions("step: implement")
    for quotation in (
        "Rename this.",
        "- [x] Ready",
        "And test it.",
        "Unused import.",
        "Handle an",
        "E  assert 1",
    ):
        assert f"\n> {quotation}" in session.prompt
    for absent in ("IGNORED", KEY, "Tidying up"):
        assert absent not in session.prompt
    assert crew.subjects(github) == ["Sample", "Address review comments"]
    on_app, on_other, summary = crew.replies(github)
    assert on_app["in_reply_to_id"] == first["id"]
    assert f"{github.head()} follows this comment, and changes `app.py`" in on_app["body"]
    assert "leaves `other.py` as it was" in on_other["body"]
    assert "the failed check `test`" in summary["body"]

    github.check("test", "success")
    assert crew.sweep(pit) == [], "our own replies start no round"
    assert crew.record(pit).waits_for.startswith("CI passed")


def test_there_are_three_rounds_and_a_flickering_check_costs_one(pit, followed):
    github = followed
    crew.builds(pit, {})
    github.check("test", "failure")
    crew.sweep(pit)
    assert "changed no code" in crew.replies(github)[0]["body"]
    for conclusion in (None, "failure"):
        github.check("test", conclusion)
        crew.sweep(pit)
    assert crew.record(pit).rounds == 1
    assert crew.record(pit).waits_for.startswith("CI still fails")

    for number in range(3):
        github.comment("owner", f"Wish {number}")
        crew.sweep(pit)

    assert len(pit.sessions("step: implement")) == 3
    assert crew.record(pit).needs_operator
    assert "All 3 rounds are used" in crew.record(pit).waits_for


def test_no_round_starts_past_the_spend_limit(pit, followed):
    pit.configure(limits={"task_usd": pit.task().state.cost_usd})
    followed.check("test", "failure")
    crew.sweep(pit)
    assert pit.stage() == "done"
    assert "raise `limits.task_usd`" in crew.record(pit).waits_for

    pit.configure()
    crew.sweep(pit)
    assert crew.subjects(followed) == ["Sample", "Fix the failed checks"]


def test_a_change_to_cis_own_files_waits_for_the_operator(pit, followed):
    crew.builds(pit, {".github/workflows/ci.yml": "on: push\n"})
    followed.check("test", "failure")

    crew.sweep(pit)

    assert crew.subjects(followed) == ["Sample"]
    assert crew.replies(followed) == []
    assert crew.record(pit).needs_operator
    assert ".github/workflows/ci.yml" in crew.record(pit).waits_for
    assert "changes CI's own files" in crew.publish(pit)
    assert len(crew.subjects(followed)) == 2
    assert len(crew.replies(followed)) == 1


def test_work_that_is_no_longer_proven_is_not_pushed_unseen(pit, github):
    prepare(pit, makes(FIX))
    pit.git("push")
    pit.run("express")
    crew.publish(pit, follow=True)
    builds_with(pit, makes({"tests/test_new.py": None}))
    github.check("test", "failure")

    crew.sweep(pit)

    assert len(crew.subjects(github)) == 1
    assert crew.record(pit).waits_for.startswith("The new work is unproven")


def test_a_race_is_revised_without_a_tick(pit, github):
    crew.builds(pit, {"app.py": LINES})
    pit.plant_execution("M1")
    pit.drive()
    assert pit.go_on() == "need_decision"
    crew.publish(pit, follow=True)
    playbook_now = pit.read("04_execute.md").replace(
        "| done |\n", "| done |\n" + playbook("M2").splitlines(True)[-1]
    )
    pit.script({"milestone": makes({"app.py": LINES + "more\n"}), "new": writes(_04_execute=playbook_now)})
    github.check("test", "failure")

    crew.sweep(pit)

    assert crew.subjects(github)[1:] == ["Fix the failed checks"]
    github.squash()
    crew.sweep(pit)
    assert pit.stage() == "done"


def test_a_round_starts_from_what_others_pushed_and_a_conflict_with_the_base_is_settled(pit, followed):
    github = followed
    crew.push_as_colleague(pit, github, {"theirs.py": "t = 1\n"})
    github.check("test", "failure")
    pit.script({"step: implement": does("cp theirs.py copy.py", status=None)})
    crew.sweep(pit)
    assert crew.file_in(github, "copy.py") == "t = 1"

    main = crew.push_as_colleague(pit, github, {"app.py": "rival\n"}, branch="main")
    github.pulls[1]["mergeable"] = False
    settles = lambda turn: [
        does("echo both > app.py", status=None)(turn)[0],
        *answers(summary="Kept both.")(turn),
    ]
    pit.script({"conflicts": settles})
    crew.sweep(pit)

    assert crew.file_in(github, "app.py") == "both"
    assert github.git("merge-base", "main", BRANCH) == main
    assert pit.laps == ["conflicts"]


def test_a_death_at_any_save_does_nothing_twice(pit, followed):
    github = followed
    github.comment_on_line("writer", "Rename this.")
    github.check("test", "failure")
    save = Link.save
    survived = set()

    def dies_once_at_each(link, **changes):
        """Before the save, and so after whatever it would record."""
        step = (*changes, crew.record(pit).round and crew.record(pit).round.is_started)
        if step not in survived:
            survived.add(step)
            raise Killed
        save(link, **changes)

    lost = itertools.count()
    github.loses_answer_to = lambda method, path: method == "POST" and "comments" in path and next(lost) < 2
    with mock.patch.object(Link, "save", dies_once_at_each):
        for _ in range(20):
            try:
                crew.sweep(pit)
            except Killed:
                if pit.status().kind == "ready":
                    pit.drive()
                continue
            if crew.record(pit).round is None:
                break

    assert len(survived) > 5
    assert len(pit.sessions("step: implement")) == 1
    assert crew.subjects(github) == ["Sample", "Address review comments"]
    assert len(crew.replies(github)) == 2
    assert github.head() in crew.replies(github)[0]["body"]


def test_an_idle_pull_request_costs_a_few_conditional_requests_a_minute(pit, followed):
    github = followed
    github.check("test", "success")
    github.comment("stranger", "Nice.")
    crew.look(pit)
    github.requests.clear()
    start = crew.record(pit).next_look
    shutil.move(github.bare, github.bare.with_name("away"))  # git's remote must not be asked either
    github.bare = github.bare.with_name("away")

    while crew.record(pit).next_look < start + 30 * 60:
        assert crew.look(pit) == []

    assert {request.status for request in github.requests} == {304}
    assert len(github.requests) / 30 < 2


def test_an_outage_is_told_once_and_a_rate_limit_is_waited_out(pit, followed):
    github = followed
    github.interfere = lambda method, path: (503, "", {})
    assert "is failing" in crew.look(pit)[0]
    assert crew.look(pit) == []
    github.interfere = lambda method, path: (403, {"message": "Slow down"}, {"Retry-After": 3000})
    assert "rate limit" in crew.look(pit)[0]
    assert crew.record(pit).next_look > time.time() + 2900
    assert not crew.record(pit).needs_operator

    github.interfere = lambda method, path: None
    os.environ["GH_TOKEN"] = "expired"
    assert "gh auth login" in crew.look(pit)[0]
    assert crew.record(pit).needs_operator


def test_a_watcher_hands_over_the_revision_and_then_pushes_it(pit, followed):
    followed.check("test", "failure")
    news = []
    watcher = Watcher(pit.project, None, on_news=lambda task, text: news.append(text), seams=pit.seams)

    (task,) = until(lambda: watcher.newly_ready(set()))
    assert watcher.newly_ready({task.name}) == []
    pit.drive()
    until(lambda: watcher.newly_ready(set()) or not watcher.has_work)

    assert news[-1] == "Replied to round 1."


def test_a_merge_ends_the_task_even_if_it_is_not_followed(pit, github):
    crew.finish(pit)
    crew.publish(pit)
    github.comment("owner", "Rename this.")
    github.check("test", "failure")
    assert crew.sweep(pit) == []
    crew.push_as_colleague(pit, github, {"app.py": "theirs\n"})
    merged = github.squash()

    assert "which ends the task" in crew.look(pit)[0]

    assert overview.row(pit.task()).group == "finished"
    assert pit.git("rev-parse", "origin/main") == merged
    assert crew.record(pit).next_look is None
    pit("clean")
    assert pit.branch() == ""


def test_jobs_of_one_name_in_two_workflows_and_commit_statuses_all_count(pit, followed):
    github = followed
    github.check("test", "failure", suite=1)
    github.check("test", "success", suite=2)
    github.check("deploy", "cancelled", suite=2)
    github.workflow_runs = [{"check_suite_id": n, "workflow_id": n, "event": "push"} for n in (1, 2)]
    github.statuses = [{"sha": github.head(), "context": "outside", "state": "error"}]

    checks = ci.read(Link(pit.task(), crew.record(pit), pit.seams).client, github.head())

    assert [check.result for check in checks] == ["failed", "passed", "undecided", "failed"]
