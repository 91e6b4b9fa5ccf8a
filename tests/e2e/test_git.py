import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.rig import COMMAND, Racer, does, in_turn, playbook

KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_the_secret_scan_blocks_a_real_key_by_line_and_never_prints_it(racer):
    leak = f"(yes 'filler line' | head -n 180000; echo token={KEY}) > big.txt; echo {KEY}"
    racer.script(
        {
            "milestone m1": does(
                "echo task-scheduler-retry-policy-notes > notes.txt; echo A=1 > .env.example"
            ),
            "milestone m2": does(leak),
        }
    )
    racer.plant_execution("M1", "M2")
    output = racer("drive", code=1)
    assert "big.txt:180001: GitHub token" in output and KEY not in output + racer("log", 1)
    assert (
        racer.stage() == "ready_to_execute"
        and ".env.example" in racer.tree()
        and "big.txt" not in racer.tree()
    )
    (run,) = racer.runs()
    assert KEY not in str([run, racer.of_run("logs", run), racer.of_run("artifacts", run)])
    big = racer.worktree() / "big.txt"
    big.write_text(big.read_text().replace(KEY, f"{KEY}  # vibe-racer:allow-secret"))
    racer("drive")
    assert racer.laps == ["milestone m1", "milestone m2", "qa review"] and "big.txt" in racer.tree()


def test_a_lost_link_or_worktree_and_a_moved_or_copied_project_are_repaired(racer):
    racer("new", "Move me", "-d", "Go.")
    racer("drive")
    racer.folder().unlink()
    racer("pitwall")
    shutil.rmtree(racer.worktree())
    assert "01_product_questions.md" in racer("drive")
    racer.edit("01_product_questions.md", "short", "scenic")
    racer.root = racer.root.rename(racer.root.with_name("moved"))
    racer.tick("01_product_questions.md")
    racer("drive")
    assert racer.subjects() == ["objective", "objective review", "operator edits", "product review"]
    assert "scenic" in racer.on_branch("plans/0001_move-me/01_product_questions.md")
    assert len(racer.runs()) == 1

    original, worktree = racer.root, racer.worktree()
    racer.root = Path(shutil.copytree(original, original.with_name("copy"), symlinks=True))
    racer("drive")
    assert racer.worktree() != worktree and racer.stage() == "need_design"
    assert racer.git("rev-parse", "--git-common-dir", cwd=worktree) == str(original / ".git")


def test_the_base_is_dev_beside_a_stale_main(racer):
    racer.git("switch", "-c", "dev")
    racer.commit({"newer.txt": "x\n"})
    racer.git("switch", "-c", "feature")
    racer.commit({"feature.txt": "x\n"})
    racer("new", "Based")
    assert "newer.txt" in racer.tree() and "feature.txt" not in racer.tree()
    assert "no branch or commit 'nope'" in racer("new", "Lost", "--base", "nope", code=1)


def test_a_repository_with_no_commit_works(garage, tmp_path):
    racer = Racer(garage, tmp_path / "empty", files={})
    racer("new", "First", "-d", "Begin.", "--auto")
    racer("drive")
    assert racer.stage() == "fine_tuning" and "+M2" in racer.sessions("qa")[0].prompt
    assert "accepted automatically" in racer.read("run-brief.md")
    racer.git("merge", racer.branch())
    assert (racer.root / "m1.txt").exists()


def test_setup_and_copy_prepare_a_worktree_once_and_stay_out_of_commits(racer):
    racer.put({".env.test": "PASSWORD=swordfish-9000\n"})
    checks = ["cat .env.test deps/lib", "echo 99% > coverage.txt"]
    racer.configure(
        copy=[".env.test"], commands={"setup": ["mkdir -p deps; echo once >> deps/lib"], "validate": checks}
    )
    racer.plant_execution("M1", "M2")
    output = racer("drive")
    assert (racer.worktree() / "deps/lib").read_text() == "once\n" and not {"deps/lib", ".env.test"} & set(
        racer.tree()
    )
    assert "coverage.txt" not in racer.tree()
    assert not (racer.worktree() / "coverage.txt").exists()
    assert "PASSWORD=[masked]" in racer.read("05_qa.md")
    assert "swordfish" not in output + str([turn.request.body for turn in racer.turns])


def test_checks_test_the_worktree_though_the_checkout_is_installed_editable(racer):
    racer.commit({"src/greeter/__init__.py": "OK = True\n", ".gitignore": "env/\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", racer.root / "env"], check=True)
    racer.put({"greeter.pth": f"{racer.root}/src\n"}, next(racer.root.glob("env/lib/*/site-packages")))
    racer.env["PATH"] = f"{racer.root}/env/bin:{racer.env['PATH']}"
    racer.configure(commands={"validate": ["python -c 'import greeter, sys; sys.exit(not greeter.OK)'"]})
    racer.script(
        {"milestone": in_turn(does("echo 'OK = False' > src/greeter/__init__.py"), does("git restore src"))}
    )
    racer.plant_execution("M1", "G1", "M2")
    racer("drive")
    assert racer.laps == ["milestone m1"] * 2 and racer.statuses()["M1"] == "done"


def test_hooks_in_an_ignored_folder_run_rewrite_and_are_heard(racer):
    pre_commit = "#!/bin/sh\nif grep -q TODO app.txt; then echo 'no TODO allowed'; exit 1; fi\nsed -i s/teh/the/ app.txt\n"
    racer.put(
        {
            ".hooks/pre-commit": pre_commit,
            ".hooks/commit-msg": "#!/bin/sh\ngrep -q '^chore' \"$1\" || { echo 'bad subject'; exit 1; }\n",
        }
    )
    racer.git("config", "core.hooksPath", ".hooks")
    racer.script({"milestone": in_turn(does("echo TODO > app.txt"), does("echo teh end > app.txt"))})
    racer.plant_execution("M1", "G1", "M2")
    output = racer("drive", code=1)
    assert (
        "no TODO allowed" in racer.sessions()[1].prompt
        and "bad subject" in output
        and "commit_subject" in output
    )
    racer.configure(commit_subject="chore: {what} of task {number}")
    racer("drive")
    assert racer.on_branch("app.txt") == "the end" and racer.subjects()[0] == "chore: M1 of task 1"
    assert len(racer.sessions()) == 2


def test_no_identity_or_a_key_that_cannot_sign_stops_clearly(racer):
    racer("new", "Signed", "-d", "Go.")
    racer.git("config", "user.name", "")
    assert "git config --global user.name" in racer("drive", code=1) and not racer.turns
    racer.git("config", "--unset", "user.name")
    racer.git("config", "commit.gpgSign", "true")
    racer.git("config", "gpg.program", "false")
    assert "passphrase" in racer("drive", code=1)
    racer.git("config", "commit.gpgSign", "false")
    racer("drive")
    assert racer.laps == ["objective review"] and racer.subjects()[-1] == "objective review"


def test_a_monorepo_project_behind_a_symlink_with_a_submodule(garage, tmp_path):
    library = Racer(garage, tmp_path / "library")
    racer = Racer(
        garage, tmp_path / "mono repo", files={"apps/web/package.json": "{}", "apps/web/src/a.txt": "a"}
    )
    racer.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor/library")
    racer.git("commit", "-m", "Add files")
    (tmp_path / "link").symlink_to(racer.root)
    (racer.root / ".vibe-racer.yml").unlink()
    racer.root = tmp_path / "link/apps/web"
    racer("init", "--no-trial", cwd=racer.root / "src")
    assert "npm install" in (racer.root / ".vibe-racer.yml").read_text()
    racer.configure(commands={"validate": ["test -f package.json -a -f ../../vendor/library/app.txt"]})
    racer.plant_execution("M1")
    racer("drive", cwd=racer.root / "src")
    assert racer.stage() == "fine_tuning" and racer.on_branch("apps/web/m1.txt") == "M1"
    assert racer.on_branch("apps/web/plans/0001_sample/05_qa.md")


def test_clean_refuses_an_untracked_file_or_an_unmerged_commit(racer):
    racer.plant(
        "need_decision",
        {"04_execute.md": playbook("M1:done"), "06_decision.md": "- [x] Ready to advance to Done\n"},
    )
    racer("drive")
    worktree = racer.worktree()
    assert "No merged task" in racer("clean")
    racer.git("merge", racer.branch())
    (worktree / "notes.txt").write_text("mine")
    assert "notes.txt" in racer("clean", code=1)
    racer.git("add", ".", cwd=worktree)
    racer.git("commit", "-m", "Notes", cwd=worktree)
    assert "commits that main lacks" in racer("clean", code=1) and (worktree / "notes.txt").exists()
    racer.git("merge", racer.branch())
    racer("clean")
    assert not worktree.exists() and not racer.branch()


def test_gitleaks_has_a_say_when_it_is_installed(racer, tmp_path):
    stand_in = """#!/bin/sh
for word; do report=${word#--report-path=}; done
if git diff --cached --name-only | grep -q m1.txt; then found='{"File": "m1.txt", "StartLine": 1, "RuleID": "its-own-rule"}'; fi
echo "[$found]" > "$report"
"""
    racer.put({"gitleaks": stand_in}, tmp_path / "bin")
    racer.env["PATH"] = f"{tmp_path}/bin:{racer.env['PATH']}"
    racer.plant_execution("M1")
    assert "m1.txt:1: its-own-rule" in racer("drive", code=1) and "m1.txt" not in racer.tree()


def test_an_ordinary_user_can_drop_a_task_with_read_only_folders(racer):
    racer.commit({".gitignore": "node_modules/\nfixtures/\n"})
    racer("new", "Read only")
    worktree = Path(racer("path", 1).strip())
    racer.put({"node_modules/a/b/index.js": "x", "fixtures/deep/rows.db": "rows"}, worktree)
    for folder in ("node_modules/a/b", "node_modules/a", "fixtures/deep", "fixtures"):
        (worktree / folder).chmod(0o555)
    # Without its capabilities, root is bound by modes like anyone else.
    as_a_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    assert subprocess.run([*as_a_user, "rm", "-rf", worktree / "fixtures"], capture_output=True).returncode
    done = subprocess.run(
        [*as_a_user, COMMAND, "drop", "1"], cwd=racer.root, env=racer.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not worktree.exists()
    assert Path(done.stdout.split()[-1], "fixtures/deep/rows.db").read_text() == "rows"
