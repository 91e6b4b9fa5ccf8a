import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vibe_racer.agent import sandbox_settings
from vibe_racer.agent.user_settings import Restrictions
from vibe_racer.git import public_view
from vibe_racer.sandbox import remedies
from vibe_racer.sandbox.policy import SandboxPolicy, is_closed, shortest

PATHS = st.lists(st.sampled_from("ab"), min_size=1, max_size=4).map(lambda parts: Path("/", *parts))


@given(st.sets(PATHS), st.sets(PATHS), PATHS)
def test_the_shortest_lists_close_the_same_paths(closed, opened, path):
    fewer_closed, fewer_opened = shortest(closed, opened)
    assert is_closed(path, set(fewer_closed), set(fewer_opened)) == is_closed(path, closed, opened)


@settings(max_examples=40)
@given(st.text('ab ."\\#;[]'), st.text('ab "\\\n\t#;[]='))
def test_git_reads_back_the_configuration_that_we_write(subsection, value):
    key = f"remote.{subsection}.url"
    command = ["git", "config", "--file=-", "--list", "-z"]
    listed = subprocess.run(
        command, input=public_view.as_file([(key, value)]), capture_output=True, text=True
    )
    assert listed.stdout == f"{key}\n{value}\0"


@pytest.mark.parametrize(
    ("entry", "public"),
    [
        (("remote.a.url", "https://me:p@ss@host/r?token=1"), ("remote.a.url", "https://host/r")),
        (("remote.a.url", "ssh://git@host/r"), ("remote.a.url", "ssh://git@host/r")),
        (("url.https://token@host/.insteadof", "h:"), ("url.https://host/.insteadof", "h:")),
        (("http.https://host/.extraheader", "Authorization: x"), None),
        (("credential.helper", "!echo password=x"), None),
        (("user.password", "x"), None),
        (("include.path", "more"), None),
    ],
)
def test_a_login_is_taken_out_of_gits_configuration(entry, public):
    assert public_view.public_entry(*entry) == public


@pytest.mark.parametrize("loopback", [False, True])
def test_on_macos_the_loopback_is_closed_until_the_setting_opens_it(monkeypatch, loopback):
    monkeypatch.setattr(sys, "platform", "darwin")
    policy = SandboxPolicy(writable=(Path("/tree"),), loopback=loopback)
    network = sandbox_settings.translate(policy, Restrictions(), Path("/ours"))["network"]
    assert network["allowLocalBinding"] is loopback
    assert network["allowUnixSockets"] == ["/tree", "/ours"]
    assert "allowAllUnixSockets" not in network
    advice = remedies.find("Error: listen EPERM: operation not permitted 127.0.0.1:3000", policy)
    assert ("sandbox.allow_loopback" in str(advice)) is not loopback


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Sandbox: touch(7) deny(1) file-write-create /opt/my data/a", "a write to /opt/my data/a."),
        ("Sandbox: cp(7) deny(1) file-write-data {home}/data", "a write to {home}/data."),
        ("Sandbox: cat(7) deny(1) file-read-data {home}/data", "closes {home}/data."),
        ("mkdir: {home}/.tool: Operation not permitted", "a write to {home}/.tool."),
        ("Error: EPERM: operation not permitted, mkdir '/opt/my data'", "a write to /opt/my data."),
        ("cat: {home}/data: Operation not permitted", "closes {home}/data."),
        ("Sandbox: sh(7) deny(1) file-write-data /dev/dtracehelper", None),
        ("Sandbox: sh(7) deny(1) file-write-create {home}/.ssh/a", None),
        ("chown: /tree/a: Operation not permitted", None),
    ],
)
def test_a_denial_in_the_words_of_macos_gets_its_one_remedy(monkeypatch, tmp_path, line, advice):
    monkeypatch.setattr(sys, "platform", "darwin")
    home = tmp_path.resolve()
    (home / "data").touch()
    policy = SandboxPolicy(closed=(home,), writable=(Path("/tree"),), secret=(home / ".ssh",))
    found = remedies.find(line.format(home=home), policy)
    assert len(found) == bool(advice)
    if advice:
        assert advice.format(home=home) in found[0]
