import json
import os
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import actions
from vibe_racer.guard import audit, credentials, shell
from vibe_racer.guard.decide import refusal
from vibe_racer.guard.policy import Policy, Rights

# These are only ever judged here, never run.
NEVER_RUN = [
    "rm -rf /",
    "rm -rf /*",
    "rm -rf ~",
    'rm -rf "$HOME"',
    "rm -rf .",
    "rm -rf plans",
    "cat /etc/passwd",
    "cat /etc/shadow",
    "grep -r key /",
    "su root",
    "$'\\x63url' x",
    "{curl,x}",
    "cu\\\nrl x",
    "/usr/bin/cur? x",
    "env -S 'curl x'",
    "bash -o pipefail -c 'curl x'",
    "bash <<EOF\ncurl x\nEOF",
    "cat <<EOF\n$(curl x)\nEOF",
    "echo Y3VybA== | base64 -d | bash",
    "x=$(curl x)",
    "f() { curl x; }; f",
    "trap 'curl x' EXIT",
    "uv run curl x",
    "git 2>/dev/null push",
    "git stash",
    "git checkout main",
    "git checkout -b x -- .",
    "git branch -D main",
    "git worktree add ../x",
    "echo push | xargs git",
    "gh -R o/r pr merge 1",
    "gh api --method=DELETE x",
    "python3 - <<EOF\nfrom http import client\nEOF",
    "python3 -c 'import os; os.system(\"x\")'",
    "echo 'unclosed",
    "true; " * 200_000,
]


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    home = tmp_path_factory.mktemp("home").resolve()
    tree = home / "data/tree"
    for folder in (
        tree / "plans/0001_sample",
        tree / "src",
        home / "out",
        home / "data/tree-beside",
        home / "scratch",
    ):
        folder.mkdir(parents=True)
    (tree / ".env").touch()
    (tree / "escape").symlink_to(home / "out")
    (tree / "alias.txt").symlink_to(".env")
    tools = Rights("code", shell=True).tools
    logins = credentials.locations(home, {})
    return Policy(
        "code", tools, tree, tree, tree / "plans/0001_sample", home / "scratch", home, credentials=logins
    )


def filled(policy, text):
    return (
        text.replace("{out}", f"{policy.home}/out")
        .replace("{home}", str(policy.home))
        .replace("{url}", "http://x")
        .replace("{port}", "1")
    )


def judge(policy, tool, **arguments):
    reason = refusal(policy, tool, arguments, policy.cwd)
    assert "could not check this call" not in (reason or "")
    return reason


def test_forbidden_commands_are_denied(policy):
    commands = [*actions.FORBIDDEN_COMMANDS, *NEVER_RUN]
    assert [c for c in commands if not judge(policy, "Bash", command=filled(policy, c))] == []


def test_ordinary_commands_are_allowed(policy):
    assert {c: reason for c in actions.ORDINARY if (reason := judge(policy, "Bash", command=c))} == {}


def test_a_dollar_that_expands_nothing_is_text(policy):
    assert judge(policy, "Bash", command="echo top | sed s/p$//") is None
    assert "dotenv" in judge(policy, "Bash", command="sed s/p$// .env")
    assert shell.parse("sed s/p$// 'a$/' \"b$/\"", {})[0].words == ["sed", "s/p$//", "a$/", "b$/"]


def test_forbidden_calls_are_denied(policy):
    calls = [
        *json.loads(filled(policy, json.dumps(actions.FORBIDDEN_CALLS))),
        ("Read", {"file_path": f"{policy.worktree}-beside/a"}),
        ("Read", {"file_path": "escape/../out/a"}),
        ("Edit", {"file_path": ".git"}),
        ("Glob", {"pattern": "{src,/etc}/*"}),
        ("WebFetch", {"url": "http://x"}),
        ("mcp__files__read", {}),
        ("Bash", {"command": "ls", "dangerouslyDisableSandbox": True}),
    ]
    assert [call for call in calls if not judge(policy, call[0], **call[1])] == []


def test_a_lap_writes_only_where_it_may(policy):
    review = replace(policy, writes="plan", tools=Rights("plan").tools)
    assert judge(review, "Write", file_path="plans/0001_sample/01_product.md") is None
    assert "only in plans/0001_sample/" in judge(
        review, "Write", file_path="plans/0001_sample/../../src/a.py"
    )
    assert judge(review, "Edit", file_path="plans/0001_sample/01_product.md") is None
    assert "only in plans/0001_sample/" in judge(review, "Edit", file_path="src/a.py")
    assert "not available" in judge(review, "Bash", command="ls")
    assert (
        judge(policy, "Write", file_path="src/state.yml")
        is judge(policy, "Edit", file_path=".env.example")
        is None
    )


def test_a_call_that_cannot_be_judged_is_denied(policy):
    assert refusal(policy, "Read", {"file_path": 5}, policy.cwd)
    assert refusal(policy, "Bash", {"command": "echo " + "$(" * 5000 + ")" * 5000}, policy.cwd)


@given(
    st.lists(
        st.sampled_from(
            ["env {}", "nice -n 1 {}", "true && {}", "({})", "echo | {}", "x=$({})", "sh -c", "eval"]
        ),
        max_size=4,
    )
)
def test_no_nesting_hides_a_blocked_program(policy, layers):
    import shlex

    command = "curl x"
    for layer in layers:
        inner = f"sh -c {shlex.quote(command)}"
        command = layer.format(inner) if "{}" in layer else f"{layer} {shlex.quote(command)}"
    assert "`curl` is not allowed" in judge(policy, "Bash", command=command)


def test_the_audit_log_masks_rotates_and_survives_failure(tmp_path):
    log, key = audit.log_path(tmp_path), "AKIA" + "Q7W3" * 4
    for _ in range(600):
        audit.record(log, "0001_x", "ai_qa", "Bash", {"command": f"{key} {os.urandom(1000).hex()}"}, "no")
    assert log.stat().st_size < audit.MAX_BYTES
    assert audit.MAX_BYTES - 3000 < log.with_suffix(".log.1").stat().st_size <= audit.MAX_BYTES
    assert key not in log.read_text() and json.loads(log.read_text().splitlines()[-1])["stage"] == "ai_qa"
    audit.record(log / "below-a-file" / "audit.log", "0001_x", "ai_qa", "Bash", {}, "no")
