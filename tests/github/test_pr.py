"""`pr N`."""

import os
import shutil
from dataclasses import replace

import pytest

from tests.github import crew
from tests.github.crew import BRANCH, LINES
from tests.github.server import WEB
from tests.proof_cases import FIX
from tests.proof_rig import makes, prepare
from vibe_racer.errors import Problem
from vibe_racer.github.addresses import Repository
from vibe_racer.operations import overview, pr_text
from vibe_racer.tasks.task import Task


def test_a_proven_task_becomes_one_commit_and_a_pull_request_that_closes_its_issue(pit, github):
    prepare(pit, makes(FIX))
    pit.git("push")
    pit.git("tag", "-a", "private", "-m", "Private")
    pit.git("config", "push.followTags", "true")
    assert pit.run("express", issue=f"{WEB}/issues/7") == "done"
    main = github.git("rev-parse", "main")

    assert f"Opened {WEB}/pull/1" in crew.publish(pit)

    assert crew.subjects(github) == ["Sample"]
    assert github.git("diff", "--name-only", "main", BRANCH).split() == sorted(FIX)
    assert github.git("for-each-ref", "--format=%(refname:short)").split() == ["main", BRANCH]
    assert github.git("rev-parse", "main") == main
    pull = github.pulls[1]
    assert pull["title"] == "Sample"
    assert pull["base"]["ref"] == "main"
    for expected in (
        "Closes #7",
        "- `app.py`",
        "Verdict: merge-ready",
        "1 test fails without",
        "## Open risks",
    ):
        assert expected in pull["body"]
    assert crew.publish(pit) == f"{WEB}/pull/1 is up to date."
    assert len(github.pulls) == 1


def test_an_agents_words_link_no_issue_and_mention_nobody(pit):
    task = pit.new("express", issue="http://github.localhost/team/other/issues/7")
    state = task.state
    change = replace(state.change, description="Fixes #12 for @owner.")
    review = replace(
        state.review, risks=("See team/app#3", f"Slow: {task.worktree}/a_b.py") + ("x" * 3000,) * 100
    )
    task = Task(pit.project, "0001_sample", replace(state, change=change, review=review))

    text = pr_text.description(task, ["a#1.py"], Repository("github.localhost", "team", "app"))

    assert text.startswith("Fixes `#12` for `@owner`.\n\nCloses team/other#7\n")
    assert "- See `team/app#3`\n- Slow: a\\_b.py\n" in text
    assert len(text) < 65_536


@pytest.mark.parametrize("amend", [False, True])
def test_later_work_goes_on_top_of_what_others_pushed(pit, github, amend):
    crew.finish(pit)
    crew.publish(pit)
    theirs = crew.push_as_colleague(
        pit, github, {"app.py": LINES.replace("line 1\n", "theirs\n")}, amend=amend
    )
    crew.rework(pit, {"app.py": LINES.replace("line 12", "ours"), "more.py": "y = 2\n"})
    sessions = len(pit.laps)

    crew.publish(pit)

    assert github.git("rev-list", "--parents", "-1", BRANCH).split()[1:] == [theirs]
    assert crew.file_in(github, "app.py").split("\n")[::11] == ["theirs", "ours"]
    assert len(pit.laps) == sessions, "a clean merge costs no session"
    assert "- `more.py`" in github.pulls[1]["body"]

    github.pulls[1]["body"] = "A maintainer's own words."
    crew.rework(pit, {"last.py": "z = 3\n"})
    crew.publish(pit)
    assert github.pulls[1]["body"] == "A maintainer's own words."


def test_a_base_that_the_task_has_merged_does_not_show_as_its_work(pit, github):
    crew.finish(pit)
    crew.publish(pit)
    pit.commit({"other.txt": "other\n"})
    crew.rework(pit, {"more.py": "y = 2\n"})  # the base is merged before the review
    head = github.head()

    with pytest.raises(Problem, match="1 commit that origin/main lacks"):
        crew.publish(pit)
    assert github.head() == head
    pit.git("push")
    crew.publish(pit)

    assert github.git("diff", "--name-only", f"main...{BRANCH}").split() == ["app.py", "more.py"]


def test_nor_does_one_that_was_merged_on_github(pit, github):
    crew.finish(pit)
    crew.publish(pit)
    main = crew.push_as_colleague(pit, github, {"other.txt": "other\n"}, branch="main")
    tree = github.git("merge-tree", "--write-tree", main, BRANCH)
    updated = github.git("commit-tree", "-p", BRANCH, "-p", main, "-m", "Merge main", tree)
    github.git("update-ref", f"refs/heads/{BRANCH}", updated)

    crew.publish(pit)

    assert github.head() == updated
    assert pit.task().state.base.commit == main
    assert "other.txt" not in github.pulls[1]["body"]


def test_the_users_hooks_judge_the_commit(pit, github):
    crew.finish(pit)
    pit.put({".git/hooks/commit-msg": "#!/bin/sh\necho 'No ticket is named'\nexit 1\n"})
    with pytest.raises(Problem, match="No ticket is named"):
        crew.publish(pit)
    assert github.pulls == {}
    assert not pit.task().clean_checkout.exists()


def test_an_edit_by_hand_is_checked_before_it_is_pushed(pit, github):
    pit.configure(commands={"validate": ["! grep -q broken app.txt"]}, limits={"review_loops": 1})
    crew.finish(pit)
    pit.put({"app.txt": "broken\n"}, pit.worktree())
    pit.script({"repair": makes({})})
    with pytest.raises(Problem, match=r"not committed: app\.txt"):
        crew.publish(pit)
    pit.git("add", "app.txt", cwd=pit.worktree())
    pit.git("commit", "-m", "Edit by hand", cwd=pit.worktree())

    with pytest.raises(Problem, match="needs it done"):
        crew.publish(pit)

    assert github.git("rev-parse", "--verify", BRANCH) is None


def test_a_refusal_loses_nothing_and_the_next_try_finishes_the_job(pit, github):
    pit.new("express")
    with pytest.raises(Problem, match="needs it done"):
        crew.publish(pit)
    crew.builds(pit, {"app.py": LINES})
    pit.drive()

    os.environ["GH_TOKEN"] = "expired"
    with pytest.raises(Problem, match="gh auth login"):
        crew.publish(pit)
    assert github.git("rev-parse", "--verify", BRANCH) is None
    os.environ.update(github.env)

    pit.put(
        {"hooks/pre-receive": "#!/bin/sh\necho 'GH006: Protected branch update failed'\nexit 1\n"},
        github.bare,
    )
    with pytest.raises(Problem, match=r"(?s)The branch is protected.*GH006"):
        crew.publish(pit)
    (github.bare / "hooks/pre-receive").unlink()

    github.loses_answer_to = lambda method, path: method == "POST"
    with pytest.raises(Problem, match="cannot be reached"):
        crew.publish(pit)
    github.loses_answer_to = lambda method, path: False

    assert "Opened" in crew.publish(pit)
    assert len(github.pulls) == 1
    assert crew.subjects(github) == ["Sample"]


def test_work_for_a_renamed_repository_goes_to_a_fork_and_past_a_branch_that_is_someone_elses(
    pit, github, tmp_path
):
    fork = tmp_path / "fork.git"
    pit.git("clone", "--bare", str(github.bare), str(fork))
    pit.git("branch", BRANCH, "main", cwd=fork)
    pit.git("remote", "add", "mine", "http://github.localhost/operator/app")
    pit.git("config", f"url.{fork}.insteadOf", "http://github.localhost/operator/app")
    pit.git("config", "remote.pushDefault", "mine")
    pit.git("remote", "set-url", "origin", "http://github.localhost/team/former-name")
    pit.git("config", "--add", f"url.{github.bare}.insteadOf", "http://github.localhost/team/former-name")
    crew.finish(pit)

    crew.publish(pit)

    assert github.pulls[1]["label"] == f"operator:{BRANCH}-2"
    assert pit.git("rev-list", "--count", f"main..{BRANCH}-2", cwd=fork) == "1"
    assert pit.git("rev-list", "--count", f"main..{BRANCH}", cwd=fork) == "0"


def test_files_in_lfs_are_uploaded_with_the_commit(pit, github, need):
    need(shutil.which("git-lfs"), "git-lfs")
    pit.git("lfs", "install", "--local")
    pit.git("config", "lfs.url", github.bare.as_uri())
    pit.commit({".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"})
    pit.git("push", "--no-verify")
    crew.finish(pit, {"model.bin": "weights\n"})

    crew.publish(pit)

    stored = [path for path in (github.bare / "lfs/objects").rglob("*") if path.is_file()]
    assert [path.read_text() for path in stored] == ["weights\n"]


def test_a_closed_pull_request_gets_no_more_until_it_is_reopened(pit, github):
    crew.finish(pit)
    crew.publish(pit)
    crew.rework(pit, {"more.py": "y = 2\n"})
    github.pulls[1]["state"] = "closed"

    with pytest.raises(Problem, match="closed without a merge"):
        crew.publish(pit)
    assert len(crew.subjects(github)) == 1

    github.pulls[1]["state"] = "open"
    crew.publish(pit)
    assert crew.subjects(github) == ["Sample", "Revise more.py"]


@pytest.mark.parametrize("is_pushed_too_late", [False, True])
def test_work_that_a_merged_pull_request_lacks_gets_another(pit, github, is_pushed_too_late):
    crew.finish(pit)
    crew.publish(pit)
    crew.rework(pit, {"app.py": LINES.replace("line 3", "later")})
    if is_pushed_too_late:
        merged = github.head()
        crew.publish(pit)
        github.git("update-ref", f"refs/heads/{BRANCH}", merged)
    github.squash()

    assert "merged without the latest work" in crew.publish(pit)
    assert not overview.row(pit.task()).has_landed

    assert f"Opened {WEB}/pull/2" in crew.publish(pit)
    assert github.git("diff", "--numstat", f"main...{github.head(2)}") == "1\t1\tapp.py"
