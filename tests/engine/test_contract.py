"""What the engine relies on, asked of the stand-ins and of the real `Agent` and `CommandRunner` alike."""

import os
from dataclasses import replace

import pytest

from tests import rig
from tests.stand_ins import PlainRunner, ScriptedAgent
from vibe_racer.agent.claude import ClaudeAgent
from vibe_racer.agent.request import Request
from vibe_racer.agent.runner import SandboxedRunner
from vibe_racer.errors import Stopped
from vibe_racer.guard.policy import Rights
from vibe_racer.operations.holding import held
from vibe_racer.rehearsal import api
from vibe_racer.rehearsal.api import Failure, script, text, tool_use
from vibe_racer.rehearsal.model import bash, write
from vibe_racer.sandbox.commands import Command

BOTH = ["stand-in", pytest.param("real", marks=pytest.mark.real)]


class Witness:
    """An observer that notes what the file `mark` holds at each tool call."""

    def __init__(self, mark):
        self.mark = mark
        self.heard = []
        self.is_stopping = False

    def say(self, kind, words):
        pass

    def denied(self, tool, arguments, reason):
        self.heard.append(("denied", tool))

    def before_tool(self, tool, arguments):
        self.heard.append(("before", self.mark.exists()))

    def after_tool(self):
        self.heard.append(("after", self.mark.exists()))

    def instructions_for(self, paths):
        return ""

    def spent(self, result):
        self.tokens = result.tokens

    def must_stop(self):
        return self.is_stopping


@pytest.fixture
def site(pit):
    pit.configure(sandbox={"enabled": rig.HAS_SANDBOX}, limits={"command_minutes": 0.01})
    with held(pit.new(), pit.seams) as (engine, _):
        yield engine.worktree.site()


@pytest.fixture(params=BOTH)
def ask(request, pit, site):
    with api.ScriptedAPI(None) as server:
        os.environ["ANTHROPIC_BASE_URL"] = server.url
        model = server if request.param == "real" else pit.garage.model
        agent = ClaudeAgent() if request.param == "real" else ScriptedAgent(model)

        def ask(*answers, witness=None, **changes):
            model.respond = script(*answers)
            asked = Request(site, Rights("code", shell=True), "lap", "Go.", "You are tested.", budget_usd=5)
            return agent.run(replace(asked, **changes), witness or Witness(site.cwd / "mark"))

        ask.model = model
        yield ask


@pytest.fixture(params=BOTH)
def runner(request):
    return SandboxedRunner() if request.param == "real" else PlainRunner()


def test_a_session_gives_its_last_words_and_its_cost_and_can_be_continued(ask, site):
    witness = Witness(site.cwd / "mark")
    first = ask([text("One.")], witness=witness)
    assert (first.failure, first.text) == (None, "One.")
    assert witness.tokens == first.tokens == 110
    assert "You are tested." in ask.model.turns[0].system
    second = ask([], [text("Two.")], resume=first.conversation)
    assert second.text == "Two."
    assert second.usd == pytest.approx(first.usd)
    assert ask([text("No.")], resume="00000000-0000-4000-8000-000000000000").failure == "lost"


def test_a_write_lies_between_before_tool_and_after_tool(ask, site):
    witness = Witness(site.cwd / "mark")
    ask([write(str(site.cwd / "mark"), "x")], [bash("rm mark; false")], witness=witness)
    assert witness.heard == [("before", False), ("after", True), ("before", True), ("after", False)]


def test_a_write_beyond_the_rights_is_denied(ask, site):
    witness = Witness(site.cwd / "mark")
    result = ask([write(str(site.cwd / "mark"), "x")], witness=witness, rights=Rights("plan"))
    assert witness.heard == [("denied", "Write")]
    assert result.denials == 1
    assert not witness.mark.exists()


def test_structured_output_is_returned(ask):
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    assert ask([tool_use("StructuredOutput", a=1)], schema=schema).structured == {"a": 1}


def test_failures_are_results(ask, site):
    endless = [[bash("true")] for _ in range(20)]
    assert ask(Failure(401)).failure == "login"
    assert ask(Failure(400)).failure == "request"
    assert ask(*endless, max_turns=2).failure == "turns"
    assert ask(*endless, budget_usd=0.0001).failure == "budget"
    witness = Witness(site.cwd / "mark")
    witness.is_stopping = True
    assert ask(*endless, witness=witness).failure == "stopped"


def test_commands_all_run_in_order_each_with_its_code_output_log_and_time_limit(runner, site):
    log = site.scratch / "first.log"
    lines = ["echo one > made; echo out; exit 3", "cat made >&2", "sleep 30"]
    commands = [Command(line, True, log if line is lines[0] else None) for line in lines]
    ran = runner.run(site, commands, lambda: False)
    assert [each.code for each in ran] == [3, 0, 124]
    assert [each.output for each in ran[:2]] == ["out\n", "one\n"]
    assert log.read_text() == "out\n"
    assert (site.cwd / "made").exists()


def test_a_stop_ends_a_command(runner, site):
    with pytest.raises(Stopped):
        runner.run(site, [Command("sleep 30", True)], lambda: True)
