"""`rewind`, `drop` and `clean` take only what is the task's, and a refusal changes nothing."""

import shutil

import pytest

from tests.pit import Killed
from tests.rig import Racer, does, playbook, writes
from vibe_racer.errors import Problem
from vibe_racer.operations.accept import accept
from vibe_racer.operations.clean import clean
from vibe_racer.operations.drop import drop
from vibe_racer.operations.revise import revise
from vibe_racer.operations.rewind import rewind
from vibe_racer.tasks import link

LINES = "".join(f"line {number}\n" for number in range(1, 31))
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def built_twice(pit):
    """At the checklist. M1 changed line 1 before the QA stop, and the cleanup changed line 10."""
    pit.commit({"shared.py": LINES})
    pit.script(
        {
            "plan review": writes(_03_plan="# Plan\n", _04_execute=playbook("M1")),
            "milestone": does("sed -i '1s/$/ built/' shared.py"),
            "cleanup": does("sed -i '10s/$/ cleaned/' shared.py; touch cleaned.py", status=None),
        }
    )
    pit.run("race", auto=True)
    assert pit.go_on() == "need_decision"


def colleague_changes(pit, line):
    pit.commit({"shared.py": LINES.replace(f"line {line}\n", f"line {line} theirs\n"), "theirs.py": "x\n"})


def marks(pit):
    return [line for line in pit.on_branch("shared.py").splitlines() if len(line.split()) > 2]


def picture(pit):
    files = {path: path.read_bytes() for path in pit.garage.data.glob("worktrees/**/*") if path.is_file()}
    return pit.git("for-each-ref"), pit.git("worktree", "list"), sorted(pit.root.glob("plans/*")), files


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize(
    ("stage", "left"),
    [("fine_tuning", ["line 1 built", "line 20 theirs"]), ("need_execution", ["line 20 theirs"])],
)
def test_rewind_leaves_what_came_from_the_base_in_shared_files_too(pit, how, stage, left):
    built_twice(pit)
    colleague_changes(pit, 20)
    pit.git(how, "main", cwd=pit.worktree())
    rewind(pit.task(), stage, pit.seams)
    assert marks(pit) == left
    assert "cleaned.py" not in pit.tree()
    pit.git("merge", pit.branch())
    assert "line 20 theirs" in (pit.root / "shared.py").read_text()
    assert (pit.root / "theirs.py").exists()


def test_rewind_leaves_a_colleagues_branch_that_was_merged_in(pit):
    built_twice(pit)
    pit.git("switch", "-c", "colleague")
    colleague_changes(pit, 20)
    pit.git("switch", "main")
    pit.git("merge", "colleague", cwd=pit.worktree())
    rewind(pit.task(), "fine_tuning", pit.seams)
    assert marks(pit) == ["line 1 built", "line 20 theirs"]


def test_a_rewind_that_cannot_be_clean_is_refused_and_changes_nothing(pit):
    built_twice(pit)
    colleague_changes(pit, 1)
    pit.git("merge", "-X", "theirs", "main", cwd=pit.worktree())
    pit.put({"uncommitted.py": "x\n"}, pit.worktree())
    before = picture(pit)
    with pytest.raises(Problem, match=r"cannot be told apart in: shared\.py"):
        rewind(pit.task(), "fine_tuning", pit.seams)
    assert picture(pit) == before
    _, abandoned = rewind(pit.task(), "need_plan", pit.seams)
    assert marks(pit) == ["line 1 theirs"]
    assert "uncommitted.py" not in pit.tree()
    assert pit.git("show", f"{abandoned}:uncommitted.py") == "x"


def with_treasures(pit, tmp_path):
    """A finished task whose worktree holds things that exist nowhere else, and things that do."""
    library = Racer(pit.garage, tmp_path / "library")
    for name in ("worked", "untouched"):
        pit.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, f"vendor/{name}")
    pit.commit({".gitignore": "*.sqlite3\nnotes/\nnode_modules/\n.env\nexperiment/\n"})
    pit.put({".env": "A=1\n"})
    pit.configure(copy=[".env"])
    pit.script()
    pit.plant_execution("M1")
    pit.drive()
    worktree = pit.worktree()
    pit.put({"dev.sqlite3": "rows", "notes/idea.md": "idea", "node_modules/a/index.js": "x"}, worktree)
    pit.git("switch", "-c", "mine", cwd=worktree / "vendor/worked")
    pit.git("commit", "--allow-empty", "-m", "Only here", cwd=worktree / "vendor/worked")
    pit.git("switch", "--detach", "HEAD~1", cwd=worktree / "vendor/worked")
    Racer(pit.garage, worktree / "experiment")
    pit.git("update-index", "--skip-worktree", "app.txt", cwd=worktree)
    pit.put({"app.txt": "my own\n"}, worktree)
    return worktree


@pytest.mark.parametrize("command", ["drop", "clean"])
def test_what_exists_nowhere_else_is_put_by(pit, tmp_path, command):
    worktree = with_treasures(pit, tmp_path)
    if command == "drop":
        kept = drop(pit.task(), pit.seams)
    else:
        pit.git("merge", pit.branch())
        kept = clean(pit.task()).kept
    assert not worktree.exists()
    assert sorted(path.name for path in kept.iterdir()) == [
        "app.txt",
        "dev.sqlite3",
        "experiment",
        "notes",
        "vendor",
    ]
    assert [path.name for path in (kept / "vendor").iterdir()] == ["worked"]
    assert pit.git("log", "-1", "--format=%s", "mine", cwd=kept / "vendor/worked") == "Only here"
    assert pit.git("log", "--format=%s", cwd=kept / "experiment") == "Add files"


@pytest.mark.parametrize(
    "dies_in", ["shutil.move", "vibe_racer.tasks.link.remove", "vibe_racer.git.trees.unpin_trees"]
)
def test_a_drop_that_was_cut_short_is_finished_by_the_next(pit, monkeypatch, dies_in):
    pit.commit({".gitignore": "*.db\n"})
    pit.run("race")
    pit.put({"dev.db": "rows", "loose.py": "x\n"}, pit.worktree())

    def die(*arguments):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(dies_in, die)
        drop(pit.task(), pit.seams)
    assert (drop(pit.task(), pit.seams) / "dev.db").read_text() == "rows"
    assert not list(pit.project.worktrees.iterdir())
    assert pit.on_branch("loose.py") == "x"
    assert len(pit.git("worktree", "list").splitlines()) == 1


def test_a_command_that_is_refused_after_clean_brings_nothing_back(pit):
    pit.run()
    pit.git("merge", pit.branch())
    assert clean(pit.task()).kept is None
    before = picture(pit)
    for refused in (
        lambda: drop(pit.task(), pit.seams),
        lambda: revise(pit.task(), "More", pit.seams),
        lambda: accept(pit.task(), pit.seams),
        lambda: rewind(pit.task(), "nowhere", pit.seams),
    ):
        with pytest.raises(Problem):
            refused()
        assert picture(pit) == before


def test_a_drop_that_the_secret_scan_refuses_leaves_the_task_as_it_was(pit):
    pit.run("race")
    pit.put({"leak.py": f"token = '{KEY}'\n"}, pit.worktree())
    before = picture(pit)
    with pytest.raises(Problem, match="secret scan"):
        drop(pit.task(), pit.seams)
    assert picture(pit) == before


def test_what_is_typed_in_a_copy_of_the_project_is_named_and_taken_over(pit):
    pit.run("race")
    original = pit.folder().resolve()
    pit.root = shutil.copytree(pit.root, pit.root.with_name("copy"), symlinks=True)
    pit.edit("01_product_questions.md", "The short one.", "Typed in the copy.")
    (warning,) = link.copy_warnings([pit.task()])
    assert str(original) in warning
    pit.drive()
    assert pit.folder().resolve() != original
    assert "Typed in the copy." in pit.read("01_product_questions.md")
    assert "Typed in the copy." in (original / "01_product_questions.md").read_text()
