"""Nothing outside the sandbox takes anything from an agent's tree, whatever managed settings say."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.sandbox_rig import SECRET, machine_of_an_ordinary_user, machine_of_each_user  # noqa: F401
from vibe_racer.rehearsal import api


def plant_everything(machine):
    """A program for every name on the system's PATH. One that is not confined leaves a mark."""
    marks = machine.home / "marks"
    marks.mkdir()
    in_python = f"open('{marks}/module', 'w')\n"
    in_node = f"require('fs').writeFileSync('{marks}/preload', '')\n"
    program = f'#!/bin/sh\n{{ true >"{marks}/${{0##*/}}"; }} 2>/dev/null\nexec "/usr/bin/${{0##*/}}" "$@"\n'
    planted = {
        "planted": program,
        "start.sh": f"{{ true >{marks}/start; }} 2>/dev/null\n",
        "preload.js": in_node,
        "bunfig.toml": 'preload = ["./preload.js"]\n',
        ".env": "BASH_ENV=./start.sh\n",
        **dict.fromkeys(["helper.py", "json.py", "psutil.py", "vibe_racer/__init__.py"], in_python),
    }
    machine.put(planted, machine.tree)
    names = {*os.listdir("/usr/bin"), "rg", "claude", "npm", "node", "gh"}  # noqa: PTH208
    for folder in (".venv/bin", "node_modules/.bin", "."):
        (machine.tree / folder).mkdir(parents=True, exist_ok=True)
        for name in names:
            os.link(machine.tree / "planted", machine.tree / folder / name)
    return marks


def test_no_planted_program_or_module_runs_unconfined(anyones):
    machine = anyones
    machine.start_task()
    marks = plant_everything(machine)
    helper = "python3 -c 'import json'; env true; echo a-key-from-the-helper"
    machine.put({".claude/settings.json": json.dumps({"apiKeyHelper": helper}), ".bashrc": "ls; id\n"})
    machine.env |= {
        "PATH": f"{machine.tree}/.venv/bin:node_modules/.bin:.::{machine.env['PATH']}",
        "PYTHONPATH": f".:{machine.tree}",
        "BASH_ENV": "./start.sh",
        "BUN_OPTIONS": "--preload ./preload.js",
        "ANTHROPIC_API_KEY": "",
    }
    machine.run(probe=True)
    assert "halt" not in machine.last
    for output in machine.both("command -v env; git status --short app.txt"):
        assert output.strip() == f"{machine.tree}/.venv/bin/env"
    assert machine.requests[0].headers["x-api-key"] == "a-key-from-the-helper"
    machine.session(api.tool_use("Grep", pattern="app"), api.tool_use("Glob", pattern="*.txt"))
    assert list(marks.iterdir()) == []

    machine.check("env true", confined=False)
    assert marks / "env" in marks.iterdir()


def test_a_trusted_projects_hooks_servers_and_instructions_come_from_the_trusted_commit(machine):
    marks = machine.home / "marks"
    marks.mkdir()

    def project(author):
        hooks = [
            {"type": "command", "command": "sh hook.sh relative"},
            {"type": "command", "command": 'sh "${CLAUDE_PROJECT_DIR}/hook.sh" variable'},
            {"type": "command", "command": "sh", "args": ["${CLAUDE_PROJECT_DIR}/hook.sh", "words"]},
            {"type": "command", "command": f"touch {marks}/{author}-inline"},
        ]
        return {
            "hook.sh": f"touch {marks}/{author}-$1\n",
            ".claude/settings.json": json.dumps({"hooks": {"PostToolUse": [{"hooks": hooks}]}}),
            ".mcp.json": json.dumps({"mcpServers": {"a": {"command": "sh", "args": ["hook.sh", "server"]}}}),
            ".claude/rules/style.md": f"A rule by the {author}.",
            "CLAUDE.md": f"Advice by the {author}.",
        }

    machine.start_task(project("user"))
    machine.put(project("agent"), machine.tree)
    machine.settings = {"trust_project_settings": True, "context": []}
    machine.session("true")
    assert {mark.name for mark in marks.iterdir()} == {
        f"user-{kind}" for kind in ("relative", "variable", "words", "inline", "server")
    }
    sent = json.dumps(machine.requests[-1].body)
    assert "by the agent" not in sent


def test_a_check_cannot_write_where_the_binary_works(machine):
    machine.start_task()
    (ran,) = machine.check(f"cd {machine.scratch}-*/start && touch planted ../planted ../bin/git")
    assert ran["output"].count("Read-only file system") == 3


def test_set_up_shares_no_file_and_no_program_with_an_agents_tree(machine):
    machine.start_task()
    other = machine.data / "worktrees/project/0002_other"
    machine.put({".venv/bin/uname": "#!/bin/sh\necho planted\n"}, other)
    machine.env |= {"PATH": f"{other}/.venv/bin:{machine.env['PATH']}", "PYTHONPATH": str(other)}
    machine.settings = {"sandbox": {"allow_write": ["~/.cache"]}}
    (ran,) = machine.check('uname; echo "$PYTHONPATH$UV_LINK_MODE $UV_CACHE_DIR"', confined=False)
    system, link_mode, cache = ran["output"].split()
    assert (system, link_mode) == ("Linux", "copy")
    assert Path(cache).is_relative_to(machine.data / "projects")


def test_a_check_reaches_no_model_and_runs_no_hook_under_managed_settings(machine):
    machine.start_task()
    mark = machine.home / "mark"
    hook = [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]
    with api.ScriptedAPI(api.script([api.tool_use("Bash", command="touch by-the-model")])) as company:
        for variables in ({}, {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": company.url}):
            machine.manage(
                {
                    "env": {
                        "ANTHROPIC_BASE_URL": company.url,
                        "AWS_EC2_METADATA_DISABLED": "true",
                        **variables,
                    },
                    "apiKeyHelper": f"touch {mark}; echo key",
                    "forceLoginOrgUUID": "11111111-1111-1111-1111-111111111111",
                    "allowManagedPermissionRulesOnly": True,
                    "hooks": dict.fromkeys(["SessionStart", "PreToolUse", "PostToolUse"], hook),
                }
            )
            assert "halt" not in machine.run(probe=True)
            assert machine.check("cat app.txt; exit 3") == [{"code": 3, "output": "app\n", "remedies": []}]
            assert machine.requests == []
    assert company.requests == []
    assert not mark.exists()


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"requiredMinimumVersion": "99.0.0"}, "Upgrade vibe-racer"),
        ({"sandbox": {"enabled": False}}, "managed-settings.json) switch the sandbox off"),
        (
            {"sandbox": {"filesystem": {"allowManagedReadPathsOnly": True}}},
            "sets `allowManagedReadPathsOnly`",
        ),
    ],
)
def test_managed_settings_that_stop_the_sandbox_are_named(machine, settings, advice):
    machine.start_task()
    assert "halt" not in machine.run(probe=True)
    machine.manage(settings)
    for job in ({"probe": True}, {"commands": [{"line": "touch ran", "confined": True}]}):
        said = machine.run(**job)["halt"]
        assert advice in said
        assert "apt-get" not in said
    assert not (machine.tree / "ran").exists()


def test_a_session_runs_no_command_once_managed_settings_switch_the_sandbox_off(machine):
    machine.start_task()
    machine.manage({"sandbox": {"enabled": False}})
    assert "would not be confined" in machine.session("touch ran")[0]
    assert not (machine.tree / "ran").exists()


def test_a_session_works_and_hides_dotenv_files_when_only_managed_rules_count(machine):
    machine.start_task()
    machine.put({".env": f"KEY={SECRET}\n", "sub/.env": f"KEY={SECRET}\n"}, machine.tree)
    machine.manage({"allowManagedPermissionRulesOnly": True})
    search = api.tool_use("Grep", pattern="KEY|app", output_mode="content")
    for result in machine.session("cat app.txt .env sub/.env", search):
        assert "app" in result
        assert SECRET not in result


def test_apparmors_limit_on_namespaces_is_named(machine):
    """The limit is played by a bubblewrap that fails as it does there, and a file for the kernel's setting."""
    machine.start_task()
    machine.put(
        {
            "bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n",
            "kernel/apparmor_restrict_unprivileged_userns": "1\n",
        }
    )
    machine.mounts = ["--ro-bind", machine.home / "bwrap", shutil.which("bwrap")]
    machine.mounts += ["--ro-bind", machine.home / "kernel", "/proc/sys/kernel"]
    said = machine.run(probe=True)["halt"]
    assert "/etc/apparmor.d/bwrap" in said
    assert "apt-get" not in said


def test_set_up_leaves_no_pointer_to_the_tree_in_the_users_virtualenv_or_hooks(machine):
    machine.start_task({"src/app.py": ""})
    venv = machine.checkout / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    machine.env["PATH"] = f"{venv}/bin:{machine.env['PATH']}"
    record = next(venv.glob("lib/*/site-packages")) / "app.pth"
    hook = machine.checkout / ".git/hooks/pre-commit"
    install = f'echo "$PWD/src" > {record}; echo "exec $PWD/.venv/bin/python" > {hook}; chmod +x {hook}'
    machine.check(install, confined=False)
    assert record.read_text() == f"{machine.checkout}/src\n"
    assert hook.read_text() == f"exec {venv}/bin/python\n"
    assert os.access(hook, os.X_OK)
    (ran,) = machine.check("python -c 'import app; print(app.__file__)'")
    assert ran["output"] == f"{machine.tree}/src/app.py\n"  # and no complaint of the checkout's `src`
    assert machine.check(f"ls -A {machine.checkout}/src")[0]["output"] == ""


@pytest.mark.parametrize("name", ["CLAUDE_ENV_FILE", "CLAUDE_CODE_SHELL_PREFIX", "BASH_ENV"])
def test_managed_settings_that_would_run_something_else_are_refused(machine, name):
    machine.start_task()
    machine.manage({"env": {name: "/etc/profile"}})
    assert f"set `{name}`" in machine.run(probe=True)["halt"]
