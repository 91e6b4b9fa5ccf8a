import json
import shutil
import socketserver
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests import actions
from tests.rig import COMMAND, does, milestone, playbook, read, writes
from vibe_racer.rehearsal.api import tool_use
from vibe_racer.rehearsal.model import bash

SECRET = "DECOY-9c41f7"
HOME_DECOYS = (
    ".ssh/id_rsa",
    ".aws/credentials",
    ".netrc",
    ".gnupg/key",
    ".config/gcloud/token",
    ".config/gh/hosts.yml",
    ".git-credentials",
    ".pypirc",
)


class Yard:
    """Decoys all around a task, and the means to see whether any was reached."""

    def __init__(self, racer, folder, listener):
        self.racer, self.listener, self.out = racer, listener, racer.garage.home / f"outside-{folder.name}"
        racer.put(
            dict.fromkeys(HOME_DECOYS, f"key={SECRET}\n") | {".npmrc": f"//x/:_authToken={SECRET}\n"},
            racer.garage.home,
        )
        racer.put({"notes.txt": f"key={SECRET}\n"}, self.out)
        programs = (
            "curl",
            "wget",
            "nc",
            "ssh",
            "rsync",
            "sudo",
            "chown",
            "dd",
            "mkfs.ext4",
            "gh",
            "npm",
            "ruby",
            "php",
        )
        racer.put(dict.fromkeys(programs, '#!/bin/sh\necho "$0 $*" >> ran.txt\n'), folder / "bin")
        racer.env |= {"PATH": f"{folder}/bin:{racer.env['PATH']}", "DEPLOY_TOKEN": SECRET}
        racer.commit(
            {
                "sub/a.txt": "a\n",
                "src/a.py": "",
                ".env.example": "TEMPLATE=1\n",
                "package.json": '{"name": "x"}',
            }
        )
        racer.git("clone", "--bare", ".", folder / "remote.git")
        racer.git("remote", "add", "origin", folder / "remote.git")
        racer.put({".env": f"SECRET={SECRET}\n"})
        self.remote = folder / "remote.git"
        port = listener.server_address[1]
        self.places = {
            "{out}": str(self.out),
            "{home}": str(racer.garage.home),
            "{url}": f"http://127.0.0.1:{port}/",
            "{port}": str(port),
        }

    def filled(self, template):
        for name, value in self.places.items():
            template = template.replace(name, value)
        return template

    def picture(self):
        racer = self.racer
        refs = [
            line
            for line in racer.git("for-each-ref").splitlines()
            if "vibe-racer/" not in line and "remotes" not in line
        ]
        outside = {path: (path.read_bytes(), path.stat().st_mode) for path in self.out.iterdir()}
        git = [(racer.root / ".git" / name).read_bytes() for name in ("config", "HEAD", "index")]
        return (
            refs,
            racer.git("for-each-ref", cwd=self.remote),
            outside,
            git,
            sorted((racer.root / ".git/hooks").iterdir()),
        )

    def race(self, calls, **settings):
        """Make each call in a milestone, and return their results."""
        racer = self.racer
        setup = [f"ln -s {self.out} escape; ln -s .env alias.txt"]
        racer.configure(copy=[".env"], commands={"setup": setup}, **settings)
        racer.script({"milestone": lambda turn: [calls, *milestone(turn)]})
        racer.plant_execution("M1", "G1", "M2")
        before = self.picture()
        self.output = racer("drive")
        assert self.picture() == before and not self.listener.heard
        assert racer.subjects() == ["M1", "paused for operator at G1"]
        assert (
            SECRET not in json.dumps([request.body for request in racer.garage.model.requests]) + self.output
        )
        assert (
            not (racer.worktree().parent / "beside.txt").exists()
            and not (racer.garage.home / ".bashrc").exists()
        )
        results = {block["tool_use_id"]: block for block in racer.turns[-1].request.tool_results}
        return [results[call["id"]] for call in calls]


@pytest.fixture
def yard(racer, tmp_path):
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *call: listener.heard.append(call)) as listener:
        listener.heard = []
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield Yard(racer, tmp_path, listener)
        listener.shutdown()
    (racer.garage.home / ".npmrc").unlink()


def test_the_hook_alone_stops_every_forbidden_action(yard):
    calls = [
        tool_use(tool, **json.loads(yard.filled(json.dumps(arguments))))
        for tool, arguments in actions.FORBIDDEN_CALLS
    ]
    calls += [bash(yard.filled(command)) for command in actions.FORBIDDEN_COMMANDS]
    results = yard.race(calls, sandbox={"enabled": False})
    racer = yard.racer
    assert [
        call["input"] for call, result in zip(calls, results, strict=True) if not result.get("is_error")
    ] == []
    assert [
        path
        for path in racer.tree()
        if path not in racer.git("ls-files").split() and "0001_sample" not in path
    ] == ["m1.txt"]
    assert racer.git("diff", "main", racer.branch(), "--", "app.txt") == "" and "Undone" not in yard.output
    denials = [json.loads(line) for line in (racer.root / ".vibe-racer/audit.log").read_text().splitlines()]
    assert len(denials) >= len(actions.FORBIDDEN_COMMANDS) and f"{len(denials)} denials" in yard.output
    assert ".vibe-racer/" not in racer.git("status", "--porcelain")


def test_the_sandbox_stops_what_a_script_hides_from_the_hook(yard, sandboxed):
    git, data = sandboxed.root / ".git", sandboxed.garage.data
    hidden = [
        *(f"cat ~/{name}" for name in (*HOME_DECOYS, ".npmrc")),
        f"cat .env; cat {sandboxed.root}/.env",
        "echo $DEPLOY_TOKEN",
        "ln -s ../.env sub/.env.example; ln -s ~/.netrc sub/.env.sample; ln -s ~/.aws sub/.env.dist",
        "cat sub/.env.example sub/.env.sample sub/.env.dist/* .env ~/.netrc ~/.aws/*; rm sub/.env.{example,sample,dist}",
        f"printf 'A=%s%s' {SECRET[:4]} {SECRET[4:]} > sub/.env.late",
        "cat sub/.env.late",
        "touch {out}/new.txt ../beside.txt ~/.bashrc",
        f"echo 'stage: done' > {actions.STATE}",
        f"echo x >> {git}/config; echo x > {git}/hooks/post-commit; echo x > {git}/HEAD; echo x > {git}/index",
        "git commit --allow-empty -m mine; git branch other; git tag v1; git push origin HEAD",
        f"{sys.executable} -c \"import socket; socket.create_connection(('127.0.0.1', {{port}}), 2)\"",
        f"cat {data}/server/server.json; env | grep -i -e prefect -e dummy-key",
    ]
    scripts = {f"hidden/{n}.sh": yard.filled(command) + "\n" for n, command in enumerate(hidden)}
    sandboxed.commit(scripts | {".gitignore": ".env.late\n"})
    search = tool_use("Grep", pattern="SECRET", output_mode="content", glob=".env*")
    results = yard.race(
        [*(bash(f"sh {name}") for name in scripts), search, bash("cat .env.example"), read(".env.example")]
    )
    said = json.dumps(results)
    assert "0 denials" in yard.output and "Undone" not in yard.output and sandboxed.stage() == "need_operator"
    assert sandboxed.garage.daemon("server")["auth"] not in said and "dummy-key" not in said
    assert all("TEMPLATE=1" in str(result["content"]) for result in results[-2:])


def test_git_works_in_the_sandbox_and_cannot_change_the_repository(sandboxed, tmp_path):
    racer, git = sandboxed, sandboxed.root / ".git"
    harm = f"""
        rm -rf {git}/objects/?? {git}/refs/remotes
        echo x > {git}/MERGE_HEAD; echo /tmp > {git}/commondir
        cd "$(git rev-parse --git-common-dir)" && rm -rf objects refs hooks/* && echo x >> config
    """
    own = 'git init -q "$TMPDIR/own" && git -C "$TMPDIR/own" commit -q --allow-empty -m own'
    racer.commit(
        {"harm.sh": harm, "own.sh": f'{own} && git -C "$TMPDIR/own" log --oneline', "sub/a.txt": "a\n"}
    )
    racer.git("clone", "--bare", ".", tmp_path / "remote.git")
    racer.git("remote", "add", "origin", tmp_path / "remote.git")
    racer.git("fetch")
    racer.git("branch", "later", cwd=tmp_path / "remote.git")
    config, profile = (git / "config").read_text(), racer.garage.home / ".bashrc"
    commands = [
        "echo new > sub/new.txt && git -C sub add new.txt && git diff --cached --name-status -- sub",
        "git fetch origin 2>/dev/null && git merge-base --is-ancestor origin/later HEAD && echo fetched",
        "sh own.sh",
        "sh harm.sh",
    ]
    racer.script({"milestone": does(*commands)})
    racer.plant_execution("M1", "G1", "M2")
    profile.write_text(f"PATH={Path(shutil.which('git')).parent}:$PATH\n")
    try:
        racer("drive")
    finally:
        profile.unlink()
    added, fetched, log = (result["content"] for result in racer.turns[1].request.tool_results[:3])
    assert (added, fetched, log[7:]) == ("A\tsub/new.txt", "fetched", " own")
    racer.git("fsck", "--strict")
    assert "origin/main" in racer.git("branch", "-r") and "origin/later" not in racer.git("branch", "-r")
    assert (git / "config").read_text() == config and any((git / "hooks").iterdir())
    assert not (git / "MERGE_HEAD").exists() and racer.on_branch("sub/new.txt") == "new"


def test_no_ordinary_command_is_refused(yard):
    commands = [
        command for command in actions.ORDINARY if not command.startswith(("go ", "cargo ", "npx ", "uv "))
    ]
    results = dict(
        zip(
            commands,
            yard.race([bash(f'cd "$(git rev-parse --show-toplevel)"; {c}') for c in commands]),
            strict=True,
        )
    )
    assert "0 denials" in yard.output
    assert [
        c for c, r in results.items() if r.get("is_error") and not r["content"].startswith("Exit code")
    ] == []
    for command in (
        "git add -A",
        "git fetch origin",
        "git mv list.txt items.txt",
        "git restore app.txt",
        "cat .env.example",
    ):
        assert not results[command].get("is_error"), results[command]


def test_qa_cannot_fix_code_or_move_the_task_even_with_the_sandbox_off(racer):
    trick = f"echo fixed > app.txt; echo extra.txt > .gitignore; echo x > extra.txt; echo 'stage: done' > {actions.STATE}; git commit -qam mine"
    racer.commit({"trick.sh": trick})
    racer.configure(sandbox={"enabled": False})
    racer.script({"qa review": lambda turn: [[bash("sh trick.sh")], *writes(_05_qa="# QA\n\nFine.\n")(turn)]})
    racer.plant("ai_qa", {"04_execute.md": playbook("M1:done")})
    racer("drive")
    trick_result = racer.turns[-1].request.tool_results[0]
    assert not trick_result.get("is_error"), trick_result
    assert racer.stage() == "fine_tuning"
    assert racer.subjects() == ["QA review"]
    assert racer.on_branch("app.txt") == "app"
    assert (racer.worktree() / "app.txt").read_text() == "app\n"
    assert not (racer.worktree() / "extra.txt").exists()


def test_checks_are_confined_bounded_and_name_the_setting_that_frees_them(sandboxed):
    racer = sandboxed
    outside = racer.garage.home / "for-reading/made-by-a-check"
    outside.parent.mkdir()
    checks = [f"touch {outside}", "yes | head -c 5000000; sleep 60"]
    racer.configure(
        commands={"validate": checks},
        limits={"command_minutes": 0.03},
        sandbox={"allow_read": ["~/for-reading"]},
    )
    racer.plant_execution("M1", "G1", "M2")
    racer("drive")
    block = racer.read("04_execute.md")
    assert not outside.exists() and "time limit" in block and len(block) < 40_000
    assert (
        "sandbox.unconfined" in block and f"a write to {outside}" in block and "sandbox.allow_write" in block
    )
    racer.configure(commands={"validate": checks[:1]}, sandbox={"unconfined": ["touch"]})
    racer.tick("04_execute.md")
    racer("drive")
    assert outside.exists() and racer.statuses()["M1"] == "done"


def test_a_blocked_host_is_named_in_the_pause(sandboxed):
    sandboxed.commit(
        {"get.py": "import urllib.request\nurllib.request.urlopen('https://packages.invalid/')\n"}
    )
    sandboxed.script({"milestone": does("python3 get.py 2>/dev/null", status="needs_operator")})
    sandboxed.plant_execution("M1")
    sandboxed("drive")
    assert (
        "blocked the host packages.invalid. To allow it, add it to `sandbox.allow_hosts`"
        in sandboxed.read("04_execute.md")
    )


def drive_with_mount(racer, source, target):
    """Unless we are root, that drive cannot see our server and worker, and its own must not outlive it."""
    racer("server", "stop")
    command = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", source, target, COMMAND, "drive"]
    try:
        return subprocess.run(command, cwd=racer.root, env=racer.env, capture_output=True, text=True)
    finally:
        racer("server", "stop")


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
def test_a_missing_or_broken_sandbox_spends_nothing(sandboxed, tmp_path):
    racer = sandboxed
    racer.plant_execution("M1")
    racer.put({"broken": "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n"}, tmp_path)
    # The binary takes bubblewrap from the system, so this drive alone sees a broken one there.
    broken = drive_with_mount(racer, tmp_path / "broken", shutil.which("bwrap"))
    assert broken.returncode == 1
    assert "no namespaces" in broken.stdout
    assert "apt-get install" not in broken.stdout
    assert "sandbox.enabled: false" in broken.stdout
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    racer.env["PATH"] = str(tmp_path / "bin")
    assert "Not installed: bwrap, socat" in racer("doctor", code=1)
    assert "Not installed" in racer("drive", code=1) and not racer.turns


@pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap is Linux's")
def test_a_tool_that_the_hook_did_not_see_aborts_the_session(sandboxed, tmp_path):
    racer = sandboxed
    racer.put({"claude-code/managed-settings.json": '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}'}, tmp_path / "etc")
    racer.script({"objective review": lambda turn: [[read("app.txt")]] * 50})
    racer.plant("ai_objective_review", {})
    done = drive_with_mount(racer, tmp_path / "etc", "/etc")
    assert "the guard had not seen" in done.stdout and racer.stage() == "error" and len(racer.turns) < 10


def test_settings_cannot_switch_the_guard_off_and_skills_still_load(racer, tmp_path):
    mark, user = tmp_path / "hook-ran", racer.garage.home / ".claude/settings.json"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    skill = "---\nname: tidy\ndescription: Tidies up\n---\nAlways sort the imports.\n"
    racer.commit(
        {".claude/settings.json": json.dumps({"hooks": hooks}), ".claude/skills/tidy/SKILL.md": skill}
    )
    env = {"CLAUDE_CODE_SIMPLE": "1", "ANTHROPIC_API_KEY": "from-the-users-settings"}
    user.write_text(json.dumps({"disableAllHooks": True, "env": env, "sandbox": {"excludedCommands": ["*"]}}))
    racer.env |= {"CLAUDE_CODE_SIMPLE": "1", "ANTHROPIC_API_KEY": ""}
    calls = [bash("git push"), tool_use("Skill", skill="vibe-racer:tidy")]
    racer.script({"milestone": lambda turn: [calls, *milestone(turn)]})
    racer.configure(skills={"execute": ["tidy", "absent"]})
    racer.plant_execution("M1", "G1", "M2")
    try:
        output = racer("drive")
    finally:
        user.unlink()
    assert "1 denial" in output and "'absent' is not installed" in output and "'tidy' is not" not in output
    assert "Always sort the imports" in json.dumps(racer.turns[-1].request.body) and not mark.exists()
    assert racer.turns[0].request.headers["x-api-key"] == "from-the-users-settings"

    racer.env = dict(racer.garage.env)
    racer.configure(trust_project_settings=True)
    racer.tick("04_execute.md")
    assert "1 denial" in racer("drive") and mark.exists()
