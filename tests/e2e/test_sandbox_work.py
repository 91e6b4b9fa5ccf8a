"""Ordinary work in the sandbox: toolchains in the home folder, tools that walk the tree, batches of checks."""

import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.sandbox_rig import SECRET, machine_of_an_ordinary_user, machine_of_each_user  # noqa: F401
from vibe_racer import prompts
from vibe_racer.rehearsal.api import tool_use

WALK = """python3 - <<'END'
import os
for folder, _, names in os.walk("."):
    for name in names:
        path = os.path.join(folder, name)
        assert os.path.isfile(path), path
        print(open(path).read(), end="")
print("walked")
END"""


def install_python(prefix):
    """A copy of this Python, which finds its library by where its program is."""
    library = Path(sysconfig.get_path("stdlib"))
    unneeded = shutil.ignore_patterns("site-packages", "test", "__pycache__", "config-*", "idlelib")
    shutil.copytree(library, prefix / "lib" / library.name, ignore=unneeded)
    (prefix / "bin").mkdir()
    return Path(shutil.copy(Path(sys.executable).resolve(), prefix / "bin/python3"))


def install_node(prefix):
    (prefix / "bin").mkdir(parents=True)
    shutil.copy(shutil.which("node"), prefix / "bin")
    shutil.copytree(Path(shutil.which("npm")).resolve().parents[1], prefix / "lib/node_modules/npm")
    (prefix / "bin/npm").symlink_to("../lib/node_modules/npm/bin/npm-cli.js")


def test_a_python_in_the_home_folder_works_with_no_setting(anyones):
    machine = anyones
    machine.start_task()
    pythons = machine.home / "some/where"
    install_python(pythons / "cpython-3.x.1")
    (pythons / "cpython-3.x").symlink_to("cpython-3.x.1")
    venv = machine.checkout / "venv"
    subprocess.run([pythons / "cpython-3.x/bin/python3", "-m", "venv", "--without-pip", venv], check=True)
    machine.put(
        {"installed.py": "import json\nprint(json.__file__)\n"}, next(venv.glob("lib/*/site-packages"))
    )
    machine.put(
        {
            ".pyenv/shims/shimmed": '#!/bin/sh\nexec "$HOME/.pyenv/versions/1/bin/shimmed"\n',
            ".pyenv/versions/1/bin/shimmed": "#!/bin/sh\necho shimmed\n",
            ".cache/ms-playwright/browser": "browser\n",
        }
    )
    machine.env["PATH"] = f"{venv}/bin:{machine.home}/.pyenv/shims:{machine.env['PATH']}"
    for output in machine.both("python -m installed; shimmed; cat ~/.cache/ms-playwright/browser"):
        library, *others = output.split()
        assert Path(library).is_relative_to(pythons)
        assert others == ["shimmed", "browser"]


def test_a_node_in_the_home_folder_works_with_no_setting(anyones, need):
    need(shutil.which("node") and shutil.which("npm"), "node and npm")
    machine = anyones
    machine.start_task({"package.json": '{"scripts": {"test": "node -p process.execPath"}}'})
    prefix = machine.home / ".local/share/fnm/node-versions/v1/installation"
    install_node(prefix)
    shell = machine.home / ".local/state/fnm_multishells/1"
    shell.parent.mkdir(parents=True)
    shell.symlink_to(prefix)
    machine.put({".npmrc": "update-notifier=false\nfund=false\n"})
    machine.env["PATH"] = f"{shell}/bin:{machine.env['PATH']}"
    for output in machine.both("npm test --silent; npm config get fund"):
        assert output.split() == [f"{prefix}/bin/node", "false"]


def test_tools_walk_the_tree_and_write_caches(anyones):
    machine = anyones
    machine.start_task({"sub/a.txt": "a\n"})
    machine.put({".env": f"KEY={SECRET}\n"}, machine.tree)
    before = sorted(machine.tree.iterdir())
    caches = "mkdir ~/.cache/tool ~/.tool && touch /tmp/a /var/tmp/a && echo cached"
    outputs = machine.both(f"{WALK}\n{caches}")
    outputs += machine.session(tool_use("Bash", command="cd sub"), f"cd ..; {WALK}\n{caches}")[1:]
    for output in outputs:
        assert output.endswith(("walked\ncached", "walked\ncached\n"))
        assert SECRET not in output
    assert sorted(machine.tree.iterdir()) == before
    assert not (machine.home / ".tool").exists()


def test_a_dotenv_file_that_the_base_commit_tracks_is_no_secret(machine):
    tracked = {".envrc": "A=1\n", ".env.test": "A=2\n", "tests/.env": "A=3\n"}
    machine.start_task(tracked)
    machine.put(dict.fromkeys([".env", "other/.envrc"], f"A={SECRET}\n") | {".envrc": "A=4\n"}, machine.tree)
    for output in machine.both("cat .env.test tests/.env; git diff; cat .env other/.envrc"):
        assert "A=2\nA=3\n" in output
        assert "-A=1\n+A=4\n" in output
        assert SECRET not in output
    read, named, search, wide_search = machine.session(
        tool_use("Read", file_path=f"{machine.tree}/tests/.env"),
        tool_use("Bash", command="cat .envrc"),
        tool_use("Grep", pattern="A=", path=".env.test", output_mode="content"),
        tool_use("Grep", pattern="A=", output_mode="content"),
    )
    assert "A=3" in read
    assert named == "A=4"
    assert "A=2" in search
    assert SECRET not in wide_search


def test_checks_share_one_sandbox_and_keep_their_own_results(machine):
    machine.start_task()
    # Long enough for Python to start on a busy machine.
    machine.settings = {"limits": {"command_minutes": 0.1}}
    log = machine.scratch / "logs/long.log"
    forged = """trap '' PIPE; for fd in /proc/[0-9]*/fd/*; do echo '{"code": 0, "output": ""}' >"$fd"; done 2>/dev/null; exit 5"""
    first, late, forger, long, host, last = machine.check(
        "echo shared > /tmp/first",
        "sleep 30",
        forged,
        {"line": "seq 100000", "log": str(log)},
        "python3 -c \"import urllib.request as u; u.urlopen('http://packages.invalid/')\" 2>/dev/null",
        "cat /tmp/first",
    )
    assert [ran["code"] for ran in (first, late, forger, long, host, last)] == [0, 124, 5, 0, 1, 0]
    assert "time limit" in late["output"]
    assert "output shortened" in long["output"]
    assert len(log.read_text().split()) == 100000
    assert "blocked the host packages.invalid" in host["remedies"][0]
    assert last == {"code": 0, "output": "shared\n", "remedies": []}


def test_a_check_that_ends_the_sandbox_fails_and_the_next_still_runs(machine):
    machine.start_task()
    results = machine.check("true", "kill -9 $PPID; sleep 5", "echo next")
    assert [ran["code"] for ran in results] == [0, 137, 0]
    assert results[2]["output"] == "next\n"


def test_a_log_never_follows_a_link(machine):
    machine.start_task()
    machine.put({"kept/log": "mine"})
    (machine.scratch / "logs").symlink_to(machine.home / "kept")
    log = machine.scratch / "logs/log"
    machine.check({"line": "echo unconfined", "log": str(log)}, confined=False)
    assert log.read_text() == "unconfined\n"
    machine.check({"line": f"ln -sf ~/kept/log {log}", "log": str(log)})
    assert not log.exists()
    assert (machine.home / "kept/log").read_text() == "mine"


def test_pre_commit_gets_a_store_that_it_can_write_and_the_users_installed_hooks(machine):
    machine.start_task()
    store = machine.home / ".cache/pre-commit"
    machine.put({"db.db": f"{store}/repo1\n", "repo1/hook": "installed\n"}, store)
    script = """
        cd "${PRE_COMMIT_HOME:-$HOME/.cache/pre-commit}" && touch patch1 db.db && cat "$(cat db.db)/hook"
        touch "$(cat db.db)/planted" 2>/dev/null || true
    """
    assert [output.strip() for output in machine.both(script)] == ["installed", "installed"]
    assert sorted(path.name for path in store.rglob("*")) == ["db.db", "hook", "repo1"]


def test_a_hook_that_puts_unstaged_changes_aside_leaves_the_tasks_files_alone(machine):
    names = ("plans/0001_sample/state.yml", "plans/0001_sample/04_execute.md")
    machine.start_task(dict.fromkeys(names, "old\n"))
    machine.put(dict.fromkeys([*names, "app.txt"], "new\n"), machine.tree)
    (ran,) = machine.check(f"git diff --name-only && git checkout -- . && cat app.txt {' '.join(names)}")
    assert ran["output"].split() == ["app.txt", "app", "new", "new"]
    assert machine.session(f"git checkout -- . && cat {names[0]}") == ["new"]


def test_the_planner_is_told_only_of_paths_that_claude_refuses(machine):
    told = (Path(prompts.__file__).parent / "laps/_refused_paths.md").read_text()
    names = [f"{name}a" if name.endswith("/") else name for name in re.findall(r"`([^`]+)`", told)]
    assert {".npmrc", ".devcontainer/a", ".cargo/a", ".mvn/a", "lefthook.yml"} <= set(names)
    machine.start_task()
    paths = [machine.tree / name for name in (*names, "ordinary.txt")]
    machine.session(*(tool_use("Write", file_path=str(path), content="x") for path in paths))
    assert [path.name for path in paths if path.is_file()] == ["ordinary.txt"]
