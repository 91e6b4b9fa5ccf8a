"""The engine in this process, as in `pit`, but with the real binary and sandbox against the scripted API."""

import os
from contextlib import contextmanager
from dataclasses import replace

from vibe_racer.agent import binary
from vibe_racer.agent.claude import ClaudeAgent
from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.rehearsal.api import ScriptedAPI


@contextmanager
def with_real_agent(pit):
    binary.launcher.cache_clear()  # it lies in the data folder, and each pit has its own
    with ScriptedAPI(None) as server:
        os.environ["ANTHROPIC_BASE_URL"] = server.url
        pit.garage.model = server
        pit.seams = replace(pit.seams, agent=ClaudeAgent(), runner=SandboxedRunner())
        pit.script()
        try:
            yield pit
        finally:
            binary.launcher.cache_clear()
