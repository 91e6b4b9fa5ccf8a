"""The checks run on exactly what will be committed, and `done` needs a result for the final tree."""

import shutil

import pytest

from tests.proof_cases import BREAK, BROKEN, FIX, FIXED, HALF, OLD
from tests.proof_rig import PYTEST, makes, pause, prepare, prompt, section
from tests.rig import APPROVES, SCRIPTS, Racer, does, in_turn, playbook
from vibe_racer.operations.accept import accept

FAILING = "not merge-ready: the checks fail"


def test_the_repair_is_told_of_an_ignored_file_that_the_work_needs(pit):
    work = makes(FIX | {"lib/maths.py": FIXED, "app.py": "from lib.maths import add, half\n"})
    prepare(pit, in_turn(work, makes({".gitignore": ""})), {".gitignore": "lib/\n"}, passes=2)
    assert pit.run() == "done"
    assert "counts: lib/" in prompt(pit, "step: implement", 1)
    assert pit.verdict() == "merge-ready"
    assert "lib/maths.py" in pit.tree()


def test_an_edit_of_an_installed_package_does_not_count(pit):
    work = makes({"wanted": "2\n"}, "echo 2 > node_modules/value")
    setup = ["mkdir -p node_modules && echo 1 > node_modules/value"]
    prepare(pit, work, {"wanted": "1\n"}, ["cmp wanted node_modules/value"], setup=setup)
    pit.run()
    assert pit.verdict() == FAILING
    assert "counts: node_modules/" in pause(pit)


def test_an_edit_of_a_submodule_does_not_count(pit, tmp_path):
    library = Racer(pit.garage, tmp_path / "library", files={"value": "1\n"})
    pit.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor")
    work = makes({"wanted": "2\n"}, "echo 2 > vendor/value")
    prepare(pit, work, {"wanted": "1\n"}, ["cmp wanted vendor/value"])
    pit.run()
    assert pit.verdict() == FAILING
    assert "vendor/ (a submodule)" in pause(pit)


BUILDS = {
    "C": ("value.c", "int main() { return %d; }\n", "cc -o built value.c"),
    "Cython": ("value.pyx", "#!/bin/sh\nexit %d\n", "install value.pyx built"),
    "a bundle": ("value.in", "exit %d\n", "cp value.in built && chmod +x built"),
}
RUNS_IT = "import subprocess\ndef test_built():\n    assert subprocess.call('./built', shell=True) == %d\n"


@pytest.mark.parametrize(("source", "text", "build"), BUILDS.values(), ids=BUILDS)
def test_what_set_up_builds_is_built_again_for_each_tree(pit, need, source, text, build):
    need(shutil.which("cc"), "a C compiler")
    breaks = makes({source: text % 2})
    follows = makes({"tests/test_built.py": RUNS_IT % 2})
    base = {source: text % 1, "tests/test_built.py": RUNS_IT % 1}
    prepare(pit, in_turn(breaks, follows), base, passes=2, setup=[build])
    pit.run()
    assert "New: tests/test_built.py::test_built" in prompt(pit, "step: implement", 1)
    assert "fails without this change and passes with it: tests/test_built.py" in section(pit, "Proof")
    assert "built" not in pit.tree()


def test_the_proof_has_the_tasks_dependencies_in_a_checkout_that_was_built_anew(pit):
    """The check harms what set-up made, so no checkout can be used twice."""
    setup = [
        "mkdir -p deps && touch deps/mark && for n in $(cat requirements.txt); do touch deps/$n.py; done"
    ]
    change = {
        "requirements.txt": "six\n",
        "app.py": "import deps.six\n" + FIXED,
        "tests/test_old.py": OLD + HALF,
    }
    prepare(pit, makes(change), {"requirements.txt": ""}, [f"rm deps/mark; {PYTEST}"], setup=setup)
    assert pit.run() == "done"
    assert pit.verdict() == "merge-ready"


def race_to_the_decision(pit):
    prepare(pit, makes(FIX))
    pit.plant_execution("M1")
    assert pit.drive() == "fine_tuning"
    assert pit.go_on() == "need_decision"


@pytest.mark.parametrize("how", ["an edit", "a commit", "a merge of the base"])
def test_code_that_changes_at_the_last_stop_is_checked(pit, how):
    race_to_the_decision(pit)
    if how == "a merge of the base":
        pit.commit({"tests/test_floor.py": HALF.replace("0.5", "0")})
        pit.git("merge", "--no-edit", "main", cwd=pit.worktree())
    else:
        pit.put({"app.py": BROKEN}, pit.worktree())
    if how == "a commit":
        pit.git("commit", "-am", "By hand", cwd=pit.worktree())
    sessions = len(pit.laps)
    assert pit.go_on() == "need_operator"
    assert pit.verdict() == FAILING
    assert len(pit.laps) == sessions


def test_a_sound_edit_at_the_last_stop_is_checked_and_committed(pit):
    race_to_the_decision(pit)
    pit.put({"app.py": FIXED + "# By hand\n"}, pit.worktree())
    pit.runner.ran.clear()
    assert pit.go_on() == "done"
    assert pit.checks_run()
    assert pit.verdict() == "merge-ready"
    assert "By hand" in pit.on_branch("app.py")


def test_a_test_that_is_deleted_at_the_last_stop_must_be_accepted(pit):
    race_to_the_decision(pit)
    (pit.worktree() / "tests/test_old.py").unlink()
    assert pit.go_on() == "need_operator"
    assert "tests/test_old.py::test_add is gone" in pause(pit)


def test_code_that_changes_during_the_last_review_is_checked(pit):
    def meanwhile(turn):
        pit.put({"app.py": BROKEN}, pit.worktree())
        return APPROVES(turn)

    prepare(pit, makes(FIX))
    pit.script({"step: implement": makes(FIX), "step: verify": meanwhile})
    assert pit.run() == "need_operator"
    assert pit.verdict() == FAILING


def test_work_that_is_taken_as_it_is_shows_no_proof_of_an_earlier_tree(pit):
    race_to_the_decision(pit)
    pit.put(BREAK, pit.worktree())
    pit.go_on()
    assert accept(pit.task(), pit.seams).state.stage == "done"
    assert "holds" not in section(pit, "Proof")
    assert "test_add now fails" in section(pit, "Proof")


@pytest.mark.parametrize("check", ["! find . -name state.yml | grep .", "! git ls-files | grep plans/"])
def test_checks_see_no_tasks_folder(pit, check):
    """Not an earlier task's, and not the copy that a reviewer had."""
    earlier = {"plans/0001_old/state.yml": "stage: done\ntitle: Old\n"}
    prepare(pit, makes({"app.py": FIXED}), earlier, [check])
    pit.plant("ready_to_execute", {"03_plan.md": "# Plan\n", "04_execute.md": playbook("M1")}, "0002_new")
    pit.script({"milestone": makes({"app.py": FIXED}), "cleanup": makes({"app.py": FIXED + "\n"})})
    assert pit.drive(2) == "fine_tuning"
    assert pit.go_on(2) == "need_decision"
    assert pit.go_on(2) == "done"


def test_qa_works_in_a_clean_checkout_and_leaves_nothing(pit, tmp_path):
    looks = does(f"ls > {tmp_path}/seen; touch litter; echo broken > app.py", status=None)
    prepare(pit, None, {".gitignore": "local\n"}, ["true"])
    qa = lambda turn: [looks(turn)[0], *SCRIPTS["qa review"](turn)]
    pit.script({"milestone": makes({"app.py": FIXED, "local": ""}), "qa review": qa})
    pit.plant_execution("M1")
    assert pit.drive() == "fine_tuning"
    assert "app.py" in (tmp_path / "seen").read_text()
    assert "local" not in (tmp_path / "seen").read_text()
    assert (pit.worktree() / "app.py").read_text() == FIXED
    assert not (pit.worktree() / "litter").exists()
    assert not pit.task().clean_checkout.exists()


LEFTOVERS = {
    "compiled output": ("cp /bin/true app", "app (compiled output)"),
    "a virtualenv": ("python -m venv --without-pip venv && rm -f venv/.gitignore", "venv/ (a virtualenv)"),
    "a large file": ("truncate -s 120M dump.sql", "dump.sql (larger than 50 MB)"),
}


@pytest.mark.parametrize(("command", "words"), LEFTOVERS.values(), ids=LEFTOVERS)
def test_leftovers_stay_out_of_the_commit_and_are_named(pit, command, words):
    prepare(pit, makes({"app.py": FIXED}, command), checks=["true"])
    assert pit.run() == "done"
    name = words.split()[0].rstrip("/")
    assert name not in {path.partition("/")[0] for path in pit.tree()}
    assert (pit.worktree() / name).exists()
    assert f"Left out of the commit: {words}" in pit.said
    assert words in section(pit, "Open risks")


def test_a_leftover_that_the_operator_commits_is_no_longer_named(pit):
    prepare(pit, makes({"app.py": FIXED}, "cp /bin/true one; cp /bin/true two"), checks=["true"])
    pit.plant_execution("M1")
    pit.drive()
    assert "one (compiled output)" in "".join(pit.status().notes)
    pit.git("add", "-f", "one", cwd=pit.worktree())
    pit.go_on()
    assert pit.go_on() == "done"
    assert "one" in pit.tree()
    assert "one (" not in section(pit, "Open risks")
    assert "two (compiled output)" in section(pit, "Open risks")
