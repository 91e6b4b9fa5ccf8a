"""The trial in the real sandbox, and a drive on a machine with a proxy and a slow test suite."""

import socket

import pytest

from tests.rig import HAS_SANDBOX, Racer, does, garage_in


@pytest.mark.skipif(not HAS_SANDBOX, reason="needs the sandbox")
def test_the_trial_proposes_a_setting_and_opens_nothing(racer):
    fixture = racer.garage.home / "fixtures/data.txt"
    racer.put({fixture.name: "data\n"}, fixture.parent)
    racer.commit({"Makefile": f"test:\n\tcat {fixture}\n"})
    (racer.root / ".vibe-racer.yml").unlink()
    output = racer("init", code=None)
    assert "The sandbox is the cause" in output
    assert "sandbox.allow_read" in output
    assert "could not run" in output
    written = (racer.root / ".vibe-racer.yml").read_text()
    assert "# Left out: make test" in written
    assert "allow_read:" not in written
    assert "nothing would verify the work" in racer("doctor", "--trial", code=1)

    racer.configure(commands={"validate": ["make test"]})
    assert "FAIL  trial" in racer("doctor", "--trial", code=1)
    racer.configure(commands={"validate": ["make test"]}, sandbox={"allow_read": ["~/fixtures"]})
    assert "ok    trial" in racer("doctor", "--trial")
    racer.configure(commands={"setup": ["true"], "validate": ["nonesuch"]})
    assert "?     commands  not found" in racer("doctor")
    assert not racer.turns


def test_a_command_that_outlasts_the_idle_limit_behind_a_socks_proxy(tmp_path):
    with socket.socket() as unused:  # bound, so that the port is ours, and never listening
        unused.bind(("127.0.0.1", 0))
        proxy = {"ALL_PROXY": f"socks5://127.0.0.1:{unused.getsockname()[1]}", "NO_PROXY": "fd00::/8"}
        with garage_in(tmp_path / "garage", **proxy) as garage:
            racer = Racer(garage, tmp_path / "project")
            racer.configure(limits={"idle_minutes": 0.2, "command_minutes": 20})
            slow = does("sleep 14; echo $BASH_DEFAULT_TIMEOUT_MS > NOTES.md", status=None)
            racer.script({"step: implement": slow})
            racer("run", "Add a note", "--circuit", "express")
            assert racer.on_branch("NOTES.md") == "1200000"
