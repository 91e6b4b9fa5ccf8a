"""Settings, circuits and state.yml are read as they were typed, or refused by line."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from ruamel.yaml import YAML

from vibe_racer.circuits.schema import Circuit
from vibe_racer.errors import Problem
from vibe_racer.settings import Settings
from vibe_racer.tasks.state_file import StateFile as State
from vibe_racer.yaml_files import Rewriter, parse

few = settings(max_examples=60)
STEP = "steps:\n  - name: plan\n    instructions: "


def read(text):
    return parse(Settings, text, "f")


def commands(key, typed):
    found = read(f"commands:\n  {key}:{typed}\n").commands
    return found.setup or found.checks


@pytest.mark.parametrize("name", ["1.10", "010", "1e3", "0x1F", "true", "no", "2026-01-02", "1_000", "12:30"])
def test_text_that_looks_like_something_else_stays_text(name):
    assert read(f"base_branch: {name}").base_branch == name
    assert read(f"context: [{name}]").context == [name]
    assert parse(State, f"stage: done\ntitle: {name}", "f").title == name
    assert parse(Circuit, STEP + name, "f").steps[0].instructions == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("commit_subject: chore {what} for #{number}", "f:1: YAML takes '#{number}' for a comment"),
        ("commit_subject: #{number} {what}", "f:1: .* for a comment"),
        ("commit_subject: chore: {what}", "f:1: .*end of a key.*single quotes"),
        ("commit_subject: {what} done", "f:1: .*single quotes"),
        ("limits: {task_usd: 1,000}", "f:1: inside braces a comma ends the value"),
        ("limits:\n  task_usd: 1,000", "f:2: limits.task_usd .*plain digits.*not '1,000'"),
        ("commands:\n  validate:\n    - ! grep -r TODO .", "f:3: YAML drops the `!`"),
        ("commands:\n  validate:\n    - grep 'a # b' f", "f:3: .* for a comment"),
        ("commands:\n  validate:\n    - echo a: b", "f:3: .*single quotes"),
        ("commands:\n  validate: [ruff check --select E,F]", "f:2: inside brackets the comma"),
        ('commands:\n  validate: "grep \\bword f"', "f:2: .*Use single quotes"),
        ("base_branch: “main”", "f:1: these curly quotes"),
        ("context: README.md, NOTES.md", "f:1: a comma does not separate"),
        ("protected_paths:\n  docs/a\n  docs/b", "f:1: these lines would be read as one item"),
        ("sandbox:\n  allow_hosts: a.example b.example", "f:2: .*one host"),
        ("commands:\nvalidate: make", "f:2: the key 'validate' belongs under `commands:`"),
        ("limits:\n  base_branch: main", "f:2: .*does not belong under `limits:`"),
        ("models:\nqa: opus", "f:2: .*If it belongs under `models:`, indent it"),
        ("commands:\n  setup:\n    validate: make", "f:2: .*indent it less"),
        ("limits.task_usd: 3", "f:1: write 'limits.task_usd' on two lines"),
        ("sandbox:\n  allow_hosts:\n    - *.example.org", r"f:3: YAML takes the `\*`.*single quotes"),
        ("context:\n  * README.md", "f:2: an item of a list begins with a plain dash"),
        ("# mine\n```yaml\nrepo: a\n```", "f:2: this is a Markdown code fence"),
        ("repo:a\nbase_branch: b", "f:1: .*a space after the colon"),
        ("repo: a\n  base_branch: b", "f:2: this line is not indented like"),
        ("repo: 'a\nbase_branch: b\n", "f:1: the quote that opens here is never closed"),
        ("repo: a\n---\nrepo: b", "f:2: `---` starts a second document"),
        ("repo: a\nplans_dir: \x07", r"f:2: .*U\+0007"),
    ],
)
def test_a_refusal_gives_the_line_and_the_cause(text, message):
    with pytest.raises(Problem, match=message):
        read(text)


@pytest.mark.parametrize(
    ("model", "text", "line"),
    [
        (Circuit, STEP + "Fix issue #12 first", 3),
        (Circuit, STEP + "Post it in #releases", 3),
        (Circuit, STEP + "!important: be brief", 3),
        (Circuit, "steps:\n  - {name: plan, instructions: Read it, then plan}", 2),
        (State, "stage: done\ntitle: Fix #12", 2),
    ],
)
def test_text_is_never_cut_short_in_the_other_files_either(model, text, line):
    with pytest.raises(Problem, match=f"f:{line}: .*quotes"):
        parse(model, text, "f")


def test_a_circuit_that_a_task_already_carries_still_opens():
    circuit = parse(Circuit, STEP + "Fix issue #12", "f", accepted_before=True)
    assert circuit.steps[0].instructions == "Fix issue"


def test_a_state_that_was_saved_with_a_bare_no_break_space_still_opens():
    assert parse(State, "stage: done\ntitle: x\nnote: See\u00a0#12\n", "f").stage == "done"


def test_comments_stay_comments():
    found = read(
        "base_branch: main #trunk\nrepo: my repo # ours\nlimits:\n  task_usd: 20 #20 a day\n"
        "commands:\n  setup: #none\n  validate:\n    - npm test #unit\n    - make it # it's slow\n"
    )
    assert found.base_branch == "main"
    assert found.repo == "my repo"
    assert found.limits.task_usd == 20
    assert found.commands.checks == ["npm test", "make it"]


def test_anchors_and_merges():
    text = "steps:\n  - &first {name: a, instructions: &say Plan, retries: 1}\n  - {<<: *first, name: b, title: *say}"
    second = parse(Circuit, text, "f").steps[1]
    assert (second.name, second.title, second.instructions, second.retries) == ("b", "Plan", "Plan", 1)


def test_a_colon_inside_brackets_is_text():
    assert commands("validate", " [npm test, npm run test:db]") == ["npm test", "npm run test:db"]


@pytest.mark.parametrize("key", ["validate", "setup"])
@pytest.mark.parametrize(
    "typed",
    [
        " |\n    false\n    true",
        "\n    - |\n      # first\n      ! true\n\n      true",
        "\n    - |\n      true && false\n      true",
        "\n    - |\n      set -e\n      for word in false true; do\n        $word\n      done",
        ' "false\\ntrue"',
    ],
)
def test_a_failing_first_line_counts(key, typed):
    (command,) = commands(key, typed)
    assert subprocess.run(["sh", "-c", command]).returncode == 1


@pytest.mark.parametrize("key", ["validate", "setup"])
@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("\n    echo one\n    false", "its own line, after `- `"),
        (" >\n    echo one\n    false", "its own line, after `- `"),
        ("\n    - echo one\n      - false", "its own line, after `- `"),
        ("\n    - echo one \\\n      --two", r"write `- \|`"),
        (" echo one, false", "its own line, after `- `"),
        ("\n    - |\n      for word in false true; do\n        $word\n      done", "Make `set -e` its first"),
        (" |\n    false\n    false || true", "Make `set -e` its first"),
        (" |\n    set -e\n    false && true\n    true", r"\|\| exit 1"),
        (" ''", "empty"),
    ],
)
def test_lines_that_could_hide_a_failure_are_refused(key, typed, remedy):
    with pytest.raises(Problem, match=f"f:[23]: .*{remedy}"):
        commands(key, typed)


@pytest.mark.parametrize(
    "typed",
    [
        "\n    - echo -n a\n      -b",
        "\n    - >\n      true &&\n      echo a -b",
        "\n    - |\n      echo a \\\n        -b",
        "\n    - |\n      cd /\n      WORD=a\n      echo $WORD -b",
        "\n    - |\n      echo 'a\n      -b' |\n        xargs",
    ],
)
def test_a_wrapped_command_is_one_command(typed):
    (command,) = commands("validate", typed)
    ran = subprocess.run(["sh", "-c", command], capture_output=True, text=True)
    assert ran.stdout.split()[-2:] == ["a", "-b"]


def aliases(levels, seed):
    return f"a0: &a0 {seed}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(levels))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("a: " + "[" * 50_000, "50 levels"),
        ("- " * 50_000, "50 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000)), "50 levels"),
        (aliases(10, "x"), "100,000 keys and values"),
        (aliases(4, "x" * 10_000), "10,000,000 characters"),
    ],
    ids=["brackets", "dashes", "chain", "values", "characters"],
)
def test_a_file_past_a_limit_is_refused_by_both_readers(text, limit):
    with pytest.raises(Problem, match=rf"f:\d+: .*limit of {limit}"):
        read(text)
    with pytest.raises(Problem, match=f"limit of {limit}"):
        Rewriter(text)


@pytest.mark.parametrize(
    "text",
    [
        "stage:\tneed_plan\t# mine\ntitle: x\nticket: 7\n",
        "\ufeff  stage: need_plan # mine\r\n  title: x\r\n  ticket: 7",
        "---\nstage:\u00a0need_plan # mine\ntitle: x\nticket: 7\n...\n",
        '# mine\n{"stage": "need_plan",\n\t"title": "x", "ticket": 7}',
        "# mine\nstage: &now need_plan\nwas: *now\ntitle: x\nticket: 7\n",
    ],
)
def test_whatever_state_opens_can_be_saved(text):
    assert parse(State, text, "f").stage == "need_plan"
    saved = Rewriter(text).render({"stage": "done", "note": "n"}, ["stage", "note"])
    assert parse(State, saved, "f").stage == "done"
    assert "# mine" in saved
    assert YAML(typ="safe").load(saved)["ticket"] == 7


class Record(BaseModel):
    title: str
    texts: dict[str, list[str | None]]
    count: int
    cost: float
    flag: bool
    prev: str | None = "unset"


awkward = st.sampled_from(
    [
        "null",
        "~",
        "1.10",
        "#x",
        "a #1",
        "no",
        "",
        " ",
        "a\n",
        " a\nb\n",
        "a\u00a0b",
        "! x",
        "<<",
        "a: b",
        "1 2",
    ]
)
texts = awkward | st.text(max_size=12)
records = st.builds(
    Record,
    title=texts,
    texts=st.dictionaries(texts, st.lists(texts | st.none(), max_size=3), max_size=2),
    cost=st.floats(allow_nan=False, allow_infinity=False),
    prev=texts | st.none(),
)


@few
@given(st.lists(records, min_size=2, max_size=2), st.sampled_from(["\n", "\r\n"]))
def test_what_is_saved_reads_back_here_and_elsewhere(saves, ending):
    file = Rewriter(f"# mine{ending}ticket: 7  # keep{ending}")
    for record in saves:
        saved = file.render(record.model_dump(), Record.model_fields)
        assert parse(Record, saved, "f") == record
        assert YAML(typ="safe").load(saved) == {"ticket": 7, **record.model_dump()}
        assert saved.startswith(f"# mine{ending}ticket: 7  # keep{ending}")


FILES = {
    "settings": (
        Settings,
        "base_branch: {text}\ncommands:\n  validate:\n    - make lint\n    - make test\nlimits:\n  task_usd: 20\n",
        lambda found: found.base_branch,
    ),
    "circuit": (
        Circuit,
        "max_passes: 2\nsteps:\n  - name: plan\n    instructions: {text}\n    retries: 1\n",
        lambda found: found.steps[0].instructions,
    ),
    "state": (
        State,
        "stage: need_plan\ntitle: {text}\ntrivial: true\nprev: null\n",
        lambda found: found.title,
    ),
}
SLIPS = [
    lambda line: line + "  # a remark",
    lambda line: line + " \t",
    lambda line: line + "\n",
    lambda line: "# a remark\n" + line,
    lambda line: line.replace(": ", ":\t"),
    lambda line: line.replace(": ", ":"),
    lambda line: line.replace(":", " :"),
    lambda line: line.replace(" ", "\u00a0"),
    lambda line: line.replace("  ", "\t"),
    lambda line: line.replace("- ", ""),
    lambda line: line.replace("- ", "-"),
    lambda line: line.replace("- ", "* "),
    lambda line: line.replace("- ", "– "),
    lambda line: re.sub(r"(?<!title)(: )(\w+)$", r"\1“\2”", line),
    lambda line: re.sub(r"(: )(\d+|true)$", r'\1"\2"', line),
    lambda line: line.lstrip(),
    lambda line: "  " + line,
    lambda line: line + "\n" + line if ":" in line and "name" not in line else line,
]


def reading_or_refusal(model, text):
    try:
        return parse(model, text, "f")
    except Problem as problem:
        assert re.match(r"f:\d+: ", str(problem))
        assert not re.search("token|scalar|mapping values|Input should", str(problem))
        return None


@pytest.mark.parametrize("kind", FILES)
@given(
    st.integers(0, 6),
    st.sampled_from(SLIPS),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_a_retyped_file_reads_the_same_or_is_refused_by_line(kind, place, slip, bom, ending):
    model, template, _ = FILES[kind]
    lines = template.format(text="word").splitlines()
    expected = parse(model, "\n".join(lines), "f")
    lines[place % len(lines)] = slip(lines[place % len(lines)])
    assert reading_or_refusal(model, bom + "\n".join(lines).replace("\n", ending)) in (expected, None)


WORDS = ["fix", "1.10", "#12", "#{number}", "!", "!x", "*.md", "a:", "a:b", "[x]", "{y}", "1,000", "@me", "-", "%", "it's"]  # fmt: skip


@pytest.mark.parametrize("kind", FILES)
@few
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join))
def test_text_is_as_typed_or_refused_and_quotes_always_work(kind, typed):
    model, template, value = FILES[kind]
    found = reading_or_refusal(model, template.format(text=typed))
    assert found is None or value(found) == typed
    assert value(parse(model, template.format(text=json.dumps(typed)), "f")) == typed


def test_the_manuals_example_opens():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    example = re.search(r"```yaml\n(.*?)```", manual, re.S)[1]
    assert "npm run test:db" in read(example).commands.checks
