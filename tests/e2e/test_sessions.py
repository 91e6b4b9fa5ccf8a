"""What only the real binary can show: its stream, its failures, its effort, and a note in mid-command."""

import json
import os
import signal
import subprocess
import threading
import time

import psutil
import pytest

from tests.real_agent import with_real_agent
from tests.rig import HAS_SANDBOX, does, in_turn, milestone, read, until
from vibe_racer.agent import binary, transcripts
from vibe_racer.errors import Stopped
from vibe_racer.operations import radio, revise
from vibe_racer.rehearsal.api import Failure, Reply, text, tool_use
from vibe_racer.rehearsal.model import bash
from vibe_racer.sessions.outages import Waits
from vibe_racer.tasks import inbox
from vibe_racer.tasks.records import StopRequest
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.stopping import StopSignal

SUBSCRIPTION = {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy"}
TWO_DOLLARS = {"input_tokens": 0, "output_tokens": 100_000}


@pytest.fixture
def real(pit):
    with with_real_agent(pit):
        pit.configure(sandbox={"enabled": HAS_SANDBOX})
        pit.plant_execution("M1", "G1", "M2")
        yield pit


def meanwhile(condition, action):
    thread = threading.Thread(target=lambda: action() if until(condition) else None, daemon=True)
    thread.start()


def limit(claim, seconds):
    fields = {"status": "rejected", "reset": str(int(time.time()) + seconds), "representative-claim": claim}
    return Failure(
        429, headers={f"anthropic-ratelimit-unified-{key}": value for key, value in fields.items()}
    )


def test_a_note_ends_a_long_command_and_reaches_the_same_conversation(real):
    posted = []

    def post():
        posted.append(time.monotonic())
        inbox.post(real.task(), "Skip the wait.")

    def script(turn):
        is_told = "Skip the wait." in turn.request.prompts[-1]
        has_worked = any("m1.txt" in str(message) for message in turn.request.body["messages"])
        answer = [text("Done.")] if has_worked else milestone(turn)[0] if is_told else [bash("sleep 300")]
        return [Reply(answer, usage=TWO_DOLLARS)] * 9

    real.script({"milestone": script})
    meanwhile(lambda: ["sleep", "300"] in real.agents(), post)
    real.drive()
    assert real.laps == ["milestone m1"]
    assert real.turns[1].request.at - posted[0] < 15
    assert "sleep 300" in json.dumps(real.turns[1].request.body["messages"])
    assert real.statuses()["M1"] == "done"
    assert real.agents() == []
    assert real.task().state.cost_usd == pytest.approx(2 * len(real.turns))


def test_a_repair_is_sent_with_more_effort_and_only_what_is_new(real):
    os.environ["CLAUDE_CODE_EFFORT_LEVEL"] = "high"
    real.configure(sandbox={"enabled": HAS_SANDBOX}, commands={"validate": ["test ! -f broken.txt"]})
    real.script({"milestone": in_turn(does("touch broken.txt"), does("rm broken.txt"))})
    real.drive()
    first, repair = (turn.request for turn in real.sessions())
    assert first.body["output_config"]["effort"] == "high"
    assert repair.body["output_config"]["effort"] == "xhigh"
    assert repair.body["messages"][-1]["output_config"] == {"effort": "xhigh"}
    assert repair.body["tools"] == first.body["tools"]
    assert repair.body["system"][1:] == first.body["system"][1:]
    assert repair.size - first.size < 5000
    assert "Skill" not in first.tool_names


def test_nested_instructions_and_a_plugins_skill_reach_the_model_without_its_hooks(real):
    plugin = real.garage.home / ".claude/plugins/cache/market/house/1.0"
    mark = real.garage.home / "hook-ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}}
    skill = "---\ndescription: Reviews\n---\nFollow ${CLAUDE_PLUGIN_ROOT}/guide.md\n"
    real.put(
        {"skills/review/SKILL.md": skill, "guide.md": "House style.", "hooks/hooks.json": json.dumps(hooks)},
        plugin,
    )
    listed = {"version": 2, "plugins": {"house@market": [{"scope": "user", "installPath": str(plugin)}]}}
    real.put({".claude/plugins/installed_plugins.json": json.dumps(listed)}, real.garage.home)
    real.commit({"api/CLAUDE.md": "Nested rule.\n", "api/views.py": "x = 1\n"})
    real.configure(sandbox={"enabled": HAS_SANDBOX}, skills={"execute": ["house:review"]})

    def script(turn):
        guide = turn.request.prompts[-1].rpartition("Follow ")[2].strip()
        calls = [read("api/views.py"), tool_use("Skill", skill="vibe-racer:house-review")]
        return [calls, [read(guide)], *milestone(turn)]

    real.script({"milestone": script})
    real.drive()
    assert "Nested rule." not in json.dumps(real.turns[0].request.body)
    sent = json.dumps(real.turns[-1].request.body)
    assert sent.count("Nested rule.") == 1
    assert "House style." in sent
    assert not mark.exists()


@pytest.mark.parametrize(
    ("answer", "variables", "words"),
    [
        (Reply([text("No.")], stop_reason="refusal"), {}, "safeguards flagged"),
        (Reply([text("And on")], stop_reason="max_tokens"), {}, "output token maximum"),
        (Failure(429, "Extra usage is required for long context requests."), {}, "Extra usage is required"),
        (
            Failure(429, "Usage credits are required for long context requests."),
            SUBSCRIPTION,
            "credits required",
        ),
    ],
    ids=["refusal", "too much output", "credits with a key", "credits on a subscription"],
)
def test_what_waiting_cannot_cure_stops_at_once_in_the_apis_words(real, answer, variables, words):
    os.environ.update(variables)
    real.garage.model.respond = lambda request: answer
    assert real.drive() == "error"
    assert words in real.task().state.position.error_message
    assert len(real.turns) <= 4
    assert "Going on in" not in real.said
    assert "Waiting until" not in real.said


@pytest.mark.parametrize(("claim", "holds_others"), [("seven_day_opus", False), ("seven_day", True)])
def test_a_limit_holds_only_the_models_and_the_login_that_it_covers(real, claim, holds_others):
    os.environ.update(SUBSCRIPTION)
    real.configure(sandbox={"enabled": HAS_SANDBOX}, models="opus")
    real.script({"milestone": lambda turn: [limit(claim, 5 * 86400)]})
    meanwhile(lambda: "Waiting until" in real.said, lambda: real.task().records.save(StopRequest("stop")))
    with pytest.raises(Stopped):
        real.drive()
    (told,) = [event.text for event in real.events if event.kind == "limit"]
    assert "You've hit your" in told

    def is_held(model):
        stop = StopSignal(real.task())
        stop.event.set()
        try:
            Waits(TaskLog(real.task(), real.seams.reporter), stop, model).respect_hold()
        except Stopped:
            return True
        return False

    assert is_held("opus")
    assert is_held("sonnet") == holds_others
    os.environ["ANTHROPIC_API_KEY"] = "another-login"
    assert not is_held("opus")


def test_output_is_counted_when_the_binary_is_killed_after_a_reply_or_within_one(real):
    hold = threading.Event()
    replies = [
        Reply([bash("true")], usage=TWO_DOLLARS),
        Reply([text("word" * 40_000)], usage={"input_tokens": 0}, hold=hold),
    ]
    counted = []

    def kill():
        counted.append(transcripts.spent_since({}, real.worktree()).usd)
        real.garage.model.respond = lambda request: Failure(400)
        for child in psutil.Process().children():
            if child.name() == "claude":
                child.send_signal(signal.SIGKILL)
        hold.set()

    real.script({"milestone": lambda turn: replies})
    meanwhile(lambda: len(real.turns) == 2 and real.task().state.cost_usd > 3.4, kill)
    assert real.drive() == "error"
    assert real.task().state.cost_usd == pytest.approx(2.5 + 1, abs=0.05)
    assert counted == [pytest.approx(2.5)]


def test_a_planner_that_shares_the_builders_prompt_still_has_no_shell(real):
    real.drive()
    real.go_on()
    builder = real.sessions("milestone")[0].request
    real.script({"new milestones": does("touch planted.txt", status=None)})
    revise.revise(real.task(), "More.", real.seams)
    real.drive()
    planner = real.sessions("new milestones")[0]
    assert planner.request.body["tools"] == builder.body["tools"]
    assert planner.request.body["system"][1:] == builder.body["system"][1:]
    assert "You have no shell" in planner.given
    assert "Bash denied" in real.said
    assert not (real.worktree() / "planted.txt").exists()


def test_the_radio_is_charged_for_what_it_adds_to_the_worktrees_conversations(real, monkeypatch):
    """The binary runs without a terminal here. tests/e2e/test_desk.py gives it one."""

    def talk(site, *arguments):
        command = [binary.path(), "-p", "Hello", "--continue", "--setting-sources="]
        return subprocess.run(command, cwd=site.cwd, input=b"", capture_output=True).returncode

    real.drive()
    before = real.task().state.cost_usd
    real.garage.model.respond = lambda request: Reply([text("Over.")], usage=TWO_DOLLARS)
    monkeypatch.setattr("vibe_racer.agent.radio.talk", talk)
    task, code = radio.talk(real.task(), real.seams)
    assert code == 0
    assert task.state.ledger.spend["radio"].usd == pytest.approx(2)
    assert real.task().state.cost_usd == pytest.approx(before + 2)
