from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.bill import Cache
from vibe_racer.agent.usage import Meter
from vibe_racer.documents.instruction_files import imports_in, split_rule
from vibe_racer.prompts import Attachment
from vibe_racer.sessions import effort
from vibe_racer.sessions.threads import documents_in, without_known

PIECES = [
    "@",
    "a.md",
    "`",
    "```",
    "\n",
    " ",
    "---\n",
    "paths:",
    "- ",
    "{",
    "}",
    ",",
    "*",
    '"',
    "</document>",
    "\\",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def test_imports_are_found_only_in_prose():
    text = (
        "@a.md, - @my\\ b.md#part (see @c/__init__.py) me@host `@no`\n\n```\n@no\n```\n\n<!-- @no -->\n\n- @d"
    )
    assert imports_in(text) == ["a.md", "my b.md", "c/__init__.py", "d"]


@pytest.mark.parametrize(
    "paths",
    [
        '\n  - "src/*.{ts,tsx}"  # typed\n\n  - *.py',
        " src/*.{ts,tsx}, *.py",
        " ['./src/*.ts', 'src/*.tsx', '*.py']",
        "\n- src/*.{ts,tsx}\n- '*.py'",
    ],
)
def test_a_rules_paths_are_read_in_each_spelling(paths):
    rule = f"---\nname: x\npaths:{paths}\nother: y\n---\nText.\n"
    assert split_rule(rule) == (["src/*.ts", "src/*.tsx", "*.py"], "Text.\n")


def test_braces_cannot_multiply_without_end():
    assert len(split_rule("---\npaths: " + "{a,b}" * 90 + "\n---\n")[0]) == 1000


@given(TEXTS)
def test_any_text_is_a_rule_and_keeps_its_end(text):
    assert text.endswith(split_rule(text)[1])
    assert all(name in text.replace("\\ ", " ") for name in imports_in(text))


@given(TEXTS, TEXTS)
def test_a_known_document_is_left_out_and_its_neighbour_stays_whole(known, new):
    prompt = f"{Attachment('a', known)}\n\n{Attachment('b', new)}"
    shortened = without_known(prompt, documents_in(str(Attachment("a", known))), {})
    assert shortened.endswith(str(Attachment("b", new)))
    assert list(documents_in(shortened)) == ["b"]


def test_effort_rises_from_the_setting_or_from_what_claude_chose():
    assert effort.choose(None, "high", 0) is None
    assert effort.choose(None, "high", 1) == "xhigh"
    assert effort.choose("low", "high", 2) == "high"
    assert effort.choose("xhigh", None, 5) == "max"


def test_output_is_estimated_until_the_api_counts_it():
    meter = Meter()
    meter.follow({"type": "message_start", "message": {"id": "1", "model": "claude-opus-5", "usage": {}}})
    meter.follow({"type": "content_block_delta", "delta": {"text": "word" * 40_000}})
    assert meter.usd == pytest.approx(1)
    meter.follow({"type": "message_delta", "usage": {"output_tokens": 80_000}})
    meter.count("1", "claude-opus-5", {"output_tokens": 1})
    assert meter.usd == pytest.approx(2)
    assert meter.unfinished_usd == 0


@pytest.mark.real
@pytest.mark.parametrize(
    ("error", "failure"),
    [("cloud_credential_error", "login"), ("unheard_of", "request"), ("server_error", "transient")],
)
def test_only_a_failure_that_is_known_to_pass_is_waited_for(error, failure):
    from vibe_racer.agent import failures  # it imports the SDK

    result = SimpleNamespace(
        subtype="success", is_error=True, stop_reason=None, terminal_reason="api_error", api_error_status=None
    )
    assert failures.classify(result, error, None) == failure


def request(system, *messages, level="low"):
    """Each block is 100 bytes. The system prompt and the last message have a breakpoint."""
    blocks = [{"text": text * 88} for text in (system, *messages)]
    for block in (blocks[0], blocks[-1]):
        block["cache_control"] = {}
    messages = [{"role": "user", "content": blocks[1:]}]
    return {"model": "m", "system": blocks[:1], "messages": messages, "output_config": {"effort": level}}


def test_the_bill_reads_only_what_a_breakpoint_wrote_and_can_reach():
    cache = Cache()
    assert cache.charge(request("s", "a", "b")) == 375
    assert cache.charge(request("s", "a", "b", "c")) == 30 + 125
    assert cache.charge(request("s", "a", "x")) == 10 + 250
    assert cache.charge(request("s", "a", "b", level="high")) == 10 + 250
    assert cache.charge(request("s", "a", "b", *"y" * 25)) == 10 + 27 * 125
    assert cache.charge(request("t", "a", "b")) == 375
