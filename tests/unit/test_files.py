from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.settings import Settings
from vibe_racer.tasks import state_file, transitions
from vibe_racer.tasks.names import slug
from vibe_racer.tasks.state import Identity
from vibe_racer.text import one_line
from vibe_racer.yaml_files import Rewriter, parse

BODY = "q7W3e9R1t5" * 10
SHAPES = {
    "AKIA": 16, "ghp_": 36, "github_pat_": 82, "glpat-": 20, "sk-ant-api03-": 93, "sk-proj-": 80, "sk-": 48,
    "xoxb-1234567-": 24, "sk_live_": 24, "AIza": 35, "npm_": 36,
}  # fmt: skip


@pytest.mark.parametrize("prefix", SHAPES)
def test_each_shape_of_key_is_found_and_masked(prefix):
    key = prefix + (BODY.upper() if prefix == "AKIA" else BODY)[: SHAPES[prefix]]
    assert len(list(secrets.find(f'key = "{key}"'))) == 1 and secrets.mask(f"a {key} b") == "a [masked] b"


def test_look_alikes_are_not_secrets():
    assert not list(
        secrets.find("task-scheduler-retry-policy-notes-for-the-team AKIAIOSFODNN7EXAMPLE ghp_" + "x" * 36)
    )
    names = [".env", "a/.env.local", "tls.pem", ".env.example", "keyboard.py"]
    assert [secrets.is_secret_file(name) for name in names] == [True, True, True, False, False]


@given(st.text(min_size=1).map(one_line).filter(bool), st.text(min_size=1).map(one_line))
def test_state_survives_a_save_with_its_comments_and_unknown_keys(title, message):
    text = (
        "# mine\nstage: need_plan\ntitle: Old\ncreated: 2026-09-23T03:38:20.134Z\nticket: {id: 7}  # keep\n"
    )
    state = state_file.parse(text, "f")
    state = transitions.failed(
        replace(state, identity=Identity(title, state.identity.created)), message or "x"
    )
    saved = state_file.render(Rewriter(text), state)
    assert state_file.parse(saved, "f") == state
    assert "prev: need_plan\n" in saved
    assert all(
        kept in saved for kept in ("# mine", "ticket: {id: 7}  # keep", "created: 2026-09-23T03:38:20.134Z")
    )
    assert slug(title).replace("-", "").isalnum() and len(slug(title)) <= 50


@pytest.mark.parametrize(
    ("old", "stage"),
    [
        ("plan-review", "ai_plan_review"),
        ("execute", "ready_to_execute"),
        ("done", "cleanup_ready"),
        ("review-runner", None),
    ],
)
def test_old_error_stages(old, stage):
    assert (
        state_file.parse(f"stage: error\ntitle: x\nerror_stage: {old}\n", "f").position.error_stage == stage
    )


def test_the_originals_states_open(samples):
    for path in (samples / "states").iterdir():
        assert state_file.parse(path.read_text(), path).stage == path.stem[5:]


def test_settings_as_people_save_them():
    settings = parse(
        Settings,
        "\ufeffcommands:\r\n  validate: make test\r\n  setup:\r\nmax_turns: 30\r\nsandbox:\r\n  enabled: no\r\n",
        "f",
    )
    assert (settings.commands.checks, settings.max_turns, settings.sandbox.enabled) == (
        ["make test"],
        {"default": 30},
        False,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plans_dir: ../x", "f:1: .*inside the project"),
        ("limits:\n\ttask_usd: 1", "f:2: .*not tabs"),
        ("limits:\n  task_usd: lots", "f:2: limits.task_usd"),
        ("repo: a\nrepo: b", "f:2: .*duplicate"),
        ("commit_subject: '{ticket}'", "f:1: commit_subject"),
    ],
)
def test_bad_settings_name_their_line(text, message):
    with pytest.raises(Problem, match=message):
        parse(Settings, text, "f")
