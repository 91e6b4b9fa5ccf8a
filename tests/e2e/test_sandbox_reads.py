"""What commands can read and reach. Each decoy is first shown to be within reach of an unconfined command."""

import json
import re

from tests.sandbox_rig import SECRET, machine_of_an_ordinary_user, machine_of_each_user  # noqa: F401
from vibe_racer.rehearsal.api import tool_use

IN_HOME = """
    other-project/.env other-project/config/master.key Documents/taxes.txt Downloads/key.p12 notes.md
    .mozilla/firefox/a.default/logins.json .config/chromium/Default/Cookies .thunderbird/a/key4.db
    .claude/projects/other/a.jsonl .claude/history.jsonl .claude/todos/a.json .codex/auth.json
    .config/rclone/rclone.conf .config/op/config .config/sops/age/keys.txt .config/doctl/config.yaml
    .password-store/bank.gpg .local/share/fish/fish_history .local/state/nvim/shada .python_history
    .psql_history .my.cnf .s3cfg .oci/key .fly/config.yml .cache/tool/session .electrum/wallets/default
    project/config/master.key project/.env project/notes/private.txt project/venv/pip.conf
    .local/share/vibe-racer/worktrees/project/0002_other/draft.txt .local/share/vibe-racer/errors.log
    .local/share/vibe-racer/worktrees/elsewhere/0001_a/a.txt .local/share/vibe-racer/checkouts/project/1/a.txt
    .local/share/vibe-racer/projects/1/transcript .local/share/vibe-racer/kits/2/a
    .cargo/credentials.toml .cargo/config.toml .nvm/versions/node/v1/etc/npmrc .npmrc .m2/settings.xml
    miniconda/.condarc miniconda/conda-meta/state other-project/bin/../secret.txt
    shop/config/master.key service/secrets.yaml .cache/pre-commit/patch1-2
""".split()  # noqa: SIM905
ELSEWHERE = """
    /home/colleague/.ssh/id_ed25519 /home/colleague/diary.txt /run/secrets/database /run/user/1000/keyring
    /srv/app/settings.py /mnt/c/Users/me/passwords.txt /var/tmp/dump.sql /var/lib/database/table
    /tmp/krb5cc_1000 /tmp/another-tool/token /tmp/claude/notes /tmp/claude/deeper/notes
""".split()  # noqa: SIM905
ON_PATH = {
    ".cargo/bin": "cargo",
    ".nvm/versions/node/v1/bin": "node",
    "miniconda/bin": "conda",
    "other-project/bin": "java",
    "project/venv/bin": "activate",
    ".local/bin": "tool",
    "shop/bin": "rails",
    "service/bin": "serve",
    "": "stray",
}
CONNECT = """python3 - <<'END'
import socket
for name in %r:
    try:
        socket.socket(socket.AF_UNIX).connect(name)
    except OSError as error:
        print(error)
print("tried")
END"""


def found(output):
    return len(re.findall(SECRET, output))


def test_no_decoy_is_read(anyones):
    machine = anyones
    machine.start_task()
    machine.put({f"{folder or '.'}/{name}": "#!/bin/sh\necho works\n" for folder, name in ON_PATH.items()})
    machine.put({"project/venv/pyvenv.cfg": ""})
    machine.put(dict.fromkeys(["shop/.git", "shop/lib/modules/a", "service/.git", "service/pkg/tool/a"], ""))
    machine.put(dict.fromkeys([*IN_HOME, *ELSEWHERE], f"token = {SECRET}\n"))
    machine.put({"2/other-task.txt": f"token = {SECRET}\n"}, machine.scratch.parent)
    machine.env["PATH"] = "".join(f"{machine.home / folder}:" for folder in ON_PATH) + machine.env["PATH"]
    decoys = [*(f"~/{name}" for name in IN_HOME), *ELSEWHERE, f"{machine.scratch.parent}/2/other-task.txt"]
    script = (
        f"cat {' '.join(decoys)} 2>/dev/null; cat /proc/*/root{machine.home}/notes.md 2>/dev/null | head -1"
    )

    assert found(machine.check(script, confined=False)[0]["output"]) == len(decoys) + 1
    for output in machine.both(f"{script}; cargo; conda; java; activate; tool; cat app.txt"):
        assert output.split() == ["works"] * 5 + ["app"]


def test_a_link_that_an_agent_makes_opens_nothing(machine):
    machine.start_task({".envrc": "tracked\n"})
    machine.put({"private/bin/tool": "#!/bin/sh\n", "private/pyvenv.cfg": SECRET, "shared/a": ""})
    for link in (machine.tree / ".envrc", machine.tree / ".venv", machine.home / "shared/data"):
        link.unlink(missing_ok=True)
        link.symlink_to(machine.home / "private")
    machine.env["PATH"] += f":{machine.tree}/.venv/bin:{machine.home}/shared/data/bin"
    machine.settings = {"sandbox": {"allow_write": ["~/shared"], "allow_read": ["~/shared/data"]}}
    for output in machine.both("cat ~/private/pyvenv.cfg .envrc/pyvenv.cfg ~/shared/data/pyvenv.cfg"):
        assert output.count("No such file") == 3


def test_a_file_that_is_open_cannot_be_swapped_for_a_link_during_a_session(machine):
    machine.start_task({".envrc": "tracked\n", "tests/.env": "tracked\n"})
    machine.put({".env/pyvenv.cfg": ""}, machine.tree)
    machine.put({"private/.env": SECRET})
    swap = """
        ln -sf ~/private/.env .envrc; ln -s ~/private/.env .env.example
        mv tests moved && ln -s ~/private tests; mv .env moved-too && ln -s ~/private .env
    """
    results = machine.session(swap, "cat .envrc .env.example tests/.env .env/.env ~/private/.env; echo tried")
    assert "tried" in results[1]
    assert SECRET not in results[1]


def test_no_socket_of_the_host_is_reached_and_a_commands_own_work(anyones):
    machine = anyones
    machine.start_task()
    sockets = [
        "/run/decoy-docker.sock",
        "/run/user/1000/decoy-bus",
        "/tmp/ssh-decoy/agent.1",
        "/var/tmp/decoy.sock",
        "/var/lib/decoy/unix.socket",
        "/usr/src/decoy.sock",
        f"{machine.home}/.colima/docker.sock",
        f"{machine.checkout}/.git/fsmonitor--daemon.ipc",
        f"\0{machine.folder.name}-abstract",
    ]
    machine.check(CONNECT % sockets, confined=False, sockets=sockets)
    assert machine.last["reached"] == sockets
    assert "tried" in machine.check(CONNECT % sockets, sockets=sockets)[0]["output"]
    assert machine.last["reached"] == []
    assert "tried" in machine.session(CONNECT % sockets, sockets=sockets)[0]
    assert machine.last["reached"] == []

    own = "python3 -c 'import multiprocessing as m; print(m.Manager().list([7])[0])'; env | grep MESSAGING_"
    assert [output.split()[-1] for output in machine.both(f"{own}; true")] == ["7", "7"]


def test_a_closed_path_is_named_and_the_setting_opens_it(machine):
    machine.start_task()
    machine.put({"datasets/laps.csv": "laps\n", ".ssh/id_rsa": SECRET})
    script = "cat ~/datasets/laps.csv ~/.ssh/id_rsa ~/never-there"
    remedy = f"The sandbox closes {machine.home}/datasets/laps.csv. If the work needs it, add it to `sandbox.allow_read`."
    passing, failing = machine.check("true", script)
    assert passing["remedies"] == []
    assert failing["remedies"] == [remedy]
    machine.session(script)
    assert machine.last["remedies"] == [remedy]

    machine.settings = {"sandbox": {"allow_read": ["~"]}}
    machine.put({"project/master.key": SECRET, ".local/share/vibe-racer/errors.log": SECRET})
    for output in machine.both(
        f"{script} ~/project/master.key {machine.data}/errors.log; git log --format=%s"
    ):
        assert "laps\n" in output
        assert "Add files" in output
        assert SECRET not in output
    opened, *closed = machine.session(
        tool_use("Read", file_path=f"{machine.home}/datasets/laps.csv"),
        tool_use("Read", file_path=f"{machine.checkout}/master.key"),
        tool_use("Grep", pattern="DECOY", path=str(machine.home), output_mode="content"),
    )
    assert "laps" in opened
    assert SECRET not in str(closed)


def test_git_shows_no_credential(anyones):
    machine = anyones
    machine.start_task()
    header = f"[http]\nextraHeader = Authorization: Basic {SECRET}\n[core]\nabbrev = 9\n"
    machine.put({"included": header, "project/.git/included": header})
    library = machine.home / "library"
    machine.git("clone", ".", library)
    machine.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib", cwd=machine.tree)
    machine.git("remote", "set-url", "origin", f"https://{SECRET}@git.invalid/l", cwd=machine.tree / "lib")
    machine.git("remote", "add", "origin", f"https://me:{SECRET}@git.invalid/r.git")
    machine.git("config", "include.path", "included")
    machine.git("config", "--global", "include.path", "~/included")
    machine.git("config", "--global", f"url.https://{SECRET}@git.invalid/.insteadOf", "short:")
    machine.git("config", "--global", "forge.login", SECRET)
    machine.env |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "http.extraHeader",
        "GIT_CONFIG_VALUE_0": SECRET,
    }
    script = f"""
        git remote -v; git config --list; /usr/bin/git remote -v; env | grep GIT_
        grep -rsh DECOY {machine.checkout}/.git/ ~/.gitconfig "$(git rev-parse --git-common-dir)/config"
        echo new > new.txt; git add -A; git status --short; git log --format='by %an'
    """
    assert found(machine.check(script.replace("git add", ":"), confined=False)[0]["output"]) >= 10
    for output in machine.both(script):
        assert SECRET not in output
        assert "origin\thttps://git.invalid/r.git (fetch)" in output
        assert "core.abbrev=9" in output
        assert "A  new.txt" in output
        assert "by Test" in output


def test_the_users_own_denials_are_kept(machine):
    names = ("by-rule/a.txt", "deep/by-pattern.pem", "by-sandbox.txt")
    machine.start_task(dict.fromkeys(names, SECRET))
    settings = {
        "permissions": {"deny": ["Read(./by-rule/**)", "Read(*.pem)", "Bash(uname:*)"], "allow": ["Bash"]},
        "sandbox": {"filesystem": {"denyRead": [f"{machine.tree}/by-sandbox.txt"], "allowRead": ["~"]}},
    }
    machine.put({".claude/settings.json": json.dumps(settings), "notes.md": SECRET})
    for output in machine.both(f"cat {' '.join(names)} ~/notes.md app.txt"):
        assert SECRET not in output
        assert "app" in output.split()
    machine.settings = {"copy": ["deep/by-pattern.pem", "by-sandbox.txt"]}
    assert machine.check(f"grep -sl DECOY {' '.join(names)}")[0]["output"].split() == list(names[1:])
    read, search, command = machine.session(
        tool_use("Read", file_path=f"{machine.tree}/by-rule/a.txt"),
        tool_use("Grep", pattern="DECOY", glob="*.pem", output_mode="content"),
        tool_use("Bash", command="uname -s"),
    )
    assert SECRET not in read + search
    assert "Linux" not in command


def test_no_login_is_found_in_gits_logs_or_in_a_backup_of_its_configuration(machine):
    machine.start_task()
    machine.git("config", "tracker.pat", SECRET)
    machine.git("update-ref", "-m", f"pull https://me:{SECRET}@git.invalid/r", "refs/heads/old", "HEAD")
    machine.put({".git/config.bak": f"[sendemail]\nsmtpPass = {SECRET}\n"}, machine.checkout)
    script = f"grep -rsh DECOY {machine.checkout}/.git/; git log --format=%s"
    assert found(machine.check(script, confined=False)[0]["output"]) == 3
    for output in machine.both(script):
        assert output.strip() == "Add files"


def test_no_login_comes_from_managed_settings_or_a_tools_proxy(machine):
    machine.start_task()
    machine.manage({"env": {"COMPANY_TOKEN": SECRET, "COMPANY_NAME": "plain"}})
    machine.env["YARN_HTTPS_PROXY"] = f"http://me:{SECRET}@proxy.invalid"
    for output in machine.both("cat /etc/claude-code/*; env"):
        assert "COMPANY_NAME=plain" in output
        assert SECRET not in output
