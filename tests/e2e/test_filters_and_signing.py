"""LFS, other filters and signed commits, through a whole task in the real sandbox."""

import shutil
import subprocess
import tempfile

import pytest

from tests.rig import does


def sign_with_ssh(racer, tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text("test@example.com " + key.with_suffix(".pub").read_text())
    racer.git("config", "gpg.format", "ssh")
    racer.git("config", "gpg.ssh.allowedSignersFile", str(tmp_path / "signers"))
    racer.git("config", "user.signingKey", str(key))
    racer.git("config", "commit.gpgSign", "true")


def signatures(racer):
    """git's verdict on each commit of the task: G is a good signature."""
    return set(racer.git("log", "--format=%G?", f"main..{racer.branch()}").split())


@pytest.fixture
def gpg_racer(sandboxed, need):
    need(shutil.which("gpg"), "gpg")
    with tempfile.TemporaryDirectory(dir="/tmp") as keys:  # short, for the agent's socket
        sandboxed.env["GNUPGHOME"] = keys
        make = [
            "gpg",
            "--batch",
            "--passphrase=",
            "--quick-generate-key",
            "Test <test@example.com>",
            "ed25519",
        ]
        subprocess.run(make, env=sandboxed.env, check=True, capture_output=True)
        sandboxed.git("config", "commit.gpgSign", "true")
        yield sandboxed
        subprocess.run(["gpgconf", "--kill", "gpg-agent"], env=sandboxed.env, check=True)


def test_lfs_with_commits_signed_by_ssh(sandboxed, need, tmp_path):
    need(shutil.which("git-lfs") and shutil.which("ssh-keygen"), "git-lfs and ssh-keygen")
    racer = sandboxed
    racer.git("lfs", "install", "--local")
    racer.commit({".gitattributes": "big/* filter=lfs diff=lfs merge=lfs -text\n", "big/a.md": "large\n"})
    sign_with_ssh(racer, tmp_path)
    racer.configure(commands={"validate": ["grep -x large big/a.md", "git diff --exit-code HEAD -- big"]})
    work = "echo more >> big/a.md; echo new > big/b.md; git diff --name-only -- big > NOTES.md 2>&1"
    racer.script({"step: implement": does(work, status=None)})
    racer("run", "Add to the data", "--circuit", "express")
    assert racer.stage() == "done"
    assert racer.on_branch("NOTES.md") == "big/a.md"
    for name in ("big/a.md", "big/b.md"):
        assert "oid sha256:" in racer.on_branch(name)
    assert signatures(racer) == {"G"}
    assert racer.git("cat-file", "--filters", f"{racer.branch()}:big/a.md") == "large\nmore"
    assert not (racer.root / ".claude").exists()


def test_a_filter_of_the_projects_own_with_commits_signed_by_gpg(gpg_racer):
    racer = gpg_racer
    racer.commit({"tools/turn": "#!/bin/sh\nexec tr a-z n-za-m\n"})
    for key, value in {"clean": "tools/turn", "smudge": "tools/turn", "required": "true"}.items():
        racer.git("config", f"filter.turn.{key}", value)
    racer.commit({".gitattributes": "a.md filter=turn\n", "a.md": "plain\n"})
    racer.configure(commands={"validate": ["grep -x plain a.md"]})
    work = "echo more >> a.md; git diff -- a.md 2>&1 | tail -n 1 > NOTES.md"
    racer.script({"step: implement": does(work, status=None)})
    racer("run", "Add a line", "--circuit", "express")
    assert racer.stage() == "done"
    assert racer.on_branch("a.md") == "cynva\nzber"
    assert racer.on_branch("NOTES.md") == "+zber"
    assert signatures(racer) == {"G"}


def test_an_agents_git_works_in_an_unlocked_git_crypt_repository(sandboxed):
    if not shutil.which("git-crypt"):
        pytest.skip("needs git-crypt")
    racer = sandboxed
    racer.git("crypt", "init")
    text = "hidden\n" * 5  # git-crypt shows no diff of a file that is shorter than its header
    racer.commit({".gitattributes": "a.md filter=git-crypt diff=git-crypt\n", "a.md": text})
    racer.configure(commands={"validate": ["grep -x hidden a.md"]})
    work = "echo more >> a.md; git diff -- a.md 2>&1 | tail -n 1 > NOTES.md"
    racer.script({"step: implement": does(work, status=None)})
    racer("run", "Add a line", "--circuit", "express")
    assert racer.stage() == "done"
    assert racer.on_branch("NOTES.md") == "+more"
