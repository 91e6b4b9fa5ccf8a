"""The trial, the early baseline, and git as people have it."""

import json
import os
import shutil
import subprocess

import pytest

from tests.rig import does
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.operations import create, init

TESTS = "import unittest\nclass T(unittest.TestCase):\n def test_a(self): pass\n def test_b(self): assert 0\n"


def set_up(pit, files):
    pit.commit(files)
    (pit.root / ".vibe-racer.yml").unlink()
    return init.set_up(pit.project, pit.runner, lambda line: None)


def test_a_check_that_cannot_run_is_a_comment_and_the_trial_is_the_baseline(pit):
    outcome = set_up(pit, {"Makefile": "lint:\n\tnonesuch\ntest:\n\ttrue\n"})
    assert outcome.choices.checks == ["make test"]
    assert "#   `nonesuch` is not installed" in (pit.root / ".vibe-racer.yml").read_text()
    assert len(pit.git("worktree", "list").splitlines()) == 1
    runs = len(pit.checks_run())
    assert pit.run("race") == "need_product"
    assert len(pit.checks_run()) == runs


def test_a_check_that_fails_once_is_kept_and_the_sandbox_is_not_blamed(pit, tmp_path):
    once = f"test -e {tmp_path}/warm || {{ touch {tmp_path}/warm; echo no worker started; false; }}"
    outcome = set_up(pit, {"Makefile": f"lint:\n\t{once}\ntest:\n\ttrue\n"})
    assert outcome.choices.checks == ["make lint", "make test"]
    assert [tried.cause for tried in outcome.trial.checks] == ["", ""]


def test_a_check_that_rewrites_a_file_is_left_out(pit):
    outcome = set_up(pit, {"Makefile": "lint:\n\techo >> app.txt\ntest:\n\ttrue\n"})
    assert outcome.choices.left_out == {"make lint": "It rewrites app.txt."}


def test_a_test_that_fails_by_hand_too_is_named_and_can_be_tolerated(pit):
    outcome = set_up(pit, {"test_a.py": TESTS})
    assert pit.run("race") == "need_operator"
    assert "fails outside the sandbox too" in pit.status().file.read_text()
    init.accept_as_baseline(pit.project, outcome.trial)
    assert pit.drive(pit.new().number) == "need_product"


@pytest.mark.parametrize("recipe", ["nonesuch", "echo >> app.txt", "jest -u"])
def test_tests_that_are_left_out_fail_the_set_up_and_stop_a_task_before_it_spends(pit, recipe):
    assert set_up(pit, {"Makefile": f"test:\n\t{recipe}\n"}).has_failed
    assert "# Left out: make test" in (pit.root / ".vibe-racer.yml").read_text()
    assert pit.run("auto") == "need_operator"
    assert "nothing would verify the work" in pit.status().file.read_text()
    assert not pit.laps
    pit.configure(commands={"validate": ["true"]})
    pit.go_on()
    assert pit.laps


@pytest.mark.parametrize("checkout", ["sparse", "on a branch"])
def test_detection_reads_the_base(pit, checkout):
    workflow = "on: push\njobs: {a: {steps: [{run: make check}, {run: shellcheck a.sh}]}}"
    pit.commit({"Makefile": "test:\n\ttrue\ncheck:\n\ttrue\n", ".github/workflows/ci.yml": workflow})
    if checkout == "sparse":
        pit.git("sparse-checkout", "set", "--cone", "src")
    else:
        pit.git("switch", "-c", "feature")
        pit.commit({".github/workflows/ci.yml": workflow.replace("make check", "make test")})
    (pit.root / ".vibe-racer.yml").unlink()
    assert init.set_up(pit.project, None, print).choices.checks == ["make check"]
    assert "# CI also runs `shellcheck a.sh`, which is not" in (pit.root / ".vibe-racer.yml").read_text()


def test_a_base_behind_its_upstream_is_named(pit):
    base = pit.project.base_branch
    pit.git("switch", "-c", "ahead")
    choices = set_up(pit, {"a.md": "a"}).choices
    pit.git("branch", "--set-upstream-to=ahead", base)
    assert "1 commit behind its upstream" in init.warnings_about(pit.project, choices)[0]


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_a_linter_outlives_the_script_that_ran_it(pit):
    defined = {"pretest": "npm run lint", "lint": "true", "test": "echo no way; false", "test:unit": "true"}
    outcome = set_up(pit, {"package.json": json.dumps({"scripts": defined}), ".npmrc": "offline=true"})
    assert outcome.choices.checks == ["npm run test:unit", "npm run lint"]
    assert "no way" in outcome.trial.checks[0].log.read_text()


def test_a_project_without_tests_is_set_up(pit):
    assert not set_up(pit, {"Makefile": "lint:\n\ttrue\n"}).has_failed


def test_tests_that_pass_only_in_a_terminal_or_in_ci_are_run_as_ci_does(pit):
    outcome = set_up(pit, {"Makefile": 'test:\n\ttest -t 1 || test -n "$$CI"\n'})
    assert outcome.choices.checks == ["CI=true make test"]


@pytest.mark.parametrize("circuit", ["race", "auto"])
@pytest.mark.parametrize("key", ["setup", "validate"])
def test_a_missing_program_is_named_before_the_first_paid_lap(pit, circuit, key):
    pit.configure(commands={key: ["nonesuch"]})
    assert pit.run(circuit) == "need_operator"
    assert "is not installed" in pit.status().file.read_text()
    assert not pit.laps
    pit.configure(commands={key: ["true"]})
    pit.go_on()
    assert pit.laps


def test_a_sparse_checkout(pit):
    pit.commit({"in/a.md": "a", "out/b.md": "b"})
    pit.git("sparse-checkout", "set", "--cone", "--sparse-index", "in")
    pit.configure(commands={"validate": ["test -f out/b.md"]})
    pit.script({"step: implement": does("echo more >> out/b.md", status=None)})
    assert pit.run() == "done"
    assert pit.on_branch("out/b.md") == "bmore"
    assert not (pit.root / "out").exists()


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
def test_an_unlocked_git_crypt_repository(pit):
    pit.git("crypt", "init")
    pit.commit({".gitattributes": "*.key.md filter=git-crypt diff=git-crypt\n", "a.key.md": "hidden\n"})
    pit.configure(commands={"validate": ["grep hidden a.key.md"]})
    pit.script({"step: implement": does("echo more >> a.key.md", status=None)})
    assert pit.run() == "done"
    stored = subprocess.check_output(["git", "cat-file", "blob", f"{pit.branch()}:a.key.md"], cwd=pit.root)
    assert stored.startswith(b"\0GITCRYPT")


def test_moving_key_fixtures_adds_no_secret(pit):
    pit.commit({"old/server.pem": "a fixture\n"})
    pit.script({"step: implement": does("mv old new", status=None)})
    pit.run()
    assert "new/server.pem" in pit.tree()


def test_a_branch_in_the_way_is_named(pit):
    pit.git("branch", "vibe-racer")
    with pytest.raises(Problem, match="git branch -m"):
        pit.new()


def test_a_git_that_is_too_old_is_named(tmp_path, monkeypatch):
    old = tmp_path / "git"
    old.write_text('#!/bin/sh\ncase "$*" in *--version) echo git version 2.30.2;; *) echo "$6";; esac\n')
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    with pytest.raises(Problem, match=r"2\.30\.2.*needs git 2\.31"):
        peek.locate(tmp_path)


def test_a_stale_base_and_an_ignored_plans_folder_get_a_line_each(pit):
    assert create.warnings_about(pit.new()) == []
    pit.commit({".gitignore": "plans/\n"})
    pit.git("branch", "ahead", pit.git("commit-tree", "-p", "HEAD", "-m", "More", "HEAD^{tree}"))
    pit.git("branch", "--set-upstream-to", "ahead")
    behind, ignored = create.warnings_about(pit.new())
    assert "1 commit behind" in behind
    assert "git ignores plans/" in ignored
