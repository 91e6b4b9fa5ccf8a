"""Proxies, and the services that start the server."""

import os
import plistlib
import subprocess
from unittest import mock

import httpx
import pytest

from vibe_racer.errors import Halt
from vibe_racer.flows.server import local, login, proxies, service


@pytest.mark.parametrize(
    ("proxy", "listed", "direct"),
    [
        ("socks5://127.0.0.1:9", "fd00::/8,::1,corp.invalid", "127.0.0.1,::1,corp.invalid"),
        ("socks://127.0.0.1:9/", "[::1], [fd00::1]:80, 10.0.0.0/8", "127.0.0.1,::1,10.0.0.0/8"),
        ("socks4://127.0.0.1:9", "*", "*"),
    ],
)
def test_a_client_can_be_made_behind_a_proxy(tmp_path, proxy, listed, direct):
    variables = {"ALL_PROXY": proxy, "NO_PROXY": listed, "VIBE_RACER_HOME": str(tmp_path)}
    with mock.patch.dict(os.environ, variables, clear=True):
        os.environ.update(local.environment(mock.Mock(api="", auth="", ui="")))
        httpx.Client(verify=False).close()
        assert os.environ["no_proxy"] == direct


def test_a_proxy_that_prefect_cannot_use_is_named_without_its_password():
    with pytest.raises(Halt, match="ALL_PROXY names a socks4 proxy") as problem:
        proxies.usable({"ALL_PROXY": "socks4://me:secret@127.0.0.1:9"})
    assert "secret" not in str(problem.value)


BEDROCK = {"CLAUDE_CODE_USE_BEDROCK": "1"}
EXPIRED = {"AWS_SESSION_TOKEN": "old"}
FRESH = {"AWS_SESSION_TOKEN": "new"}


@pytest.mark.parametrize(
    ("offered", "held", "is_taken"),
    [
        (BEDROCK | FRESH, BEDROCK | EXPIRED, True),
        (BEDROCK, BEDROCK | EXPIRED, True),
        (FRESH, EXPIRED, True),
        (BEDROCK | FRESH, BEDROCK | FRESH, False),
        ({}, EXPIRED, False),
        ({"AWS_REGION": "eu-west-1"}, {"ANTHROPIC_API_KEY": "key"}, False),
    ],
)
def test_the_worker_takes_a_newer_login_and_never_loses_one(offered, held, is_taken):
    assert login.is_newer(offered, held) == is_taken


def test_the_systemd_service_keeps_the_login(tmp_path, monkeypatch):
    for name in ("HOME", "VIBE_RACER_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/logins/100% work")
    monkeypatch.setattr(service, "sys", mock.Mock(platform="linux"))
    assert '"CLAUDE_CONFIG_DIR=/logins/100%% work"' in service.install()[0].read_text()


def test_the_launchd_service_reads_the_environment_file_and_keeps_the_login(tmp_path, monkeypatch):
    for name in ("HOME", "VIBE_RACER_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(service, "sys", mock.Mock(platform="darwin"))
    (tmp_path / ".config/vibe-racer").mkdir(parents=True)
    (tmp_path / ".config/vibe-racer/env").write_text("GREETING=hello\n")
    job = plistlib.loads(service.install()[0].read_bytes())
    assert subprocess.check_output([*job["ProgramArguments"][:4], "printenv", "GREETING"]) == b"hello\n"
    assert job["EnvironmentVariables"]["CLAUDE_CONFIG_DIR"] == str(tmp_path)
    assert job["KeepAlive"] == {"SuccessfulExit": False}
    assert job["StandardErrorPath"] == str(tmp_path / "Library/Logs/vibe-racer.log")
