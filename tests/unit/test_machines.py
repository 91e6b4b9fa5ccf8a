"""Proxies, and the services that start the server."""

import os
import plistlib
import subprocess
from unittest import mock

import httpx

from vibe_racer.flows.server import local, service


def test_a_client_can_be_made_behind_a_socks_proxy_with_an_ipv6_range(tmp_path):
    variables = {"ALL_PROXY": "socks5://127.0.0.1:9", "NO_PROXY": "fd00::/8,::1,corp.invalid"}
    with mock.patch.dict(os.environ, variables | {"VIBE_RACER_HOME": str(tmp_path)}, clear=True):
        os.environ.update(local.environment(mock.Mock(api="", auth="", ui="")))
        httpx.Client(verify=False).close()
        assert os.environ["no_proxy"] == "127.0.0.1,::1,corp.invalid"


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
