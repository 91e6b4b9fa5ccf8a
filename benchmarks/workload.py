"""The workload on which the original was measured: one task, five milestones, no checks."""

import random

from tests.rig import playbook, read
from vibe_racer.rehearsal.api import text
from vibe_racer.rehearsal.model import bash, write

KILOBYTES = {
    "README.md": 6.6,
    "CLAUDE.md": 2.0,
    "00_objective.md": 1.9,
    "01_product_questions.md": 5.6,
    "01_product.md": 9.4,
    "02_design_questions.md": 7.2,
    "02_design.md": 22,
    "03_plan_questions.md": 6.5,
    "03_plan.md": 16.5,
    "04_execute.md": 3.7,
}
CONTEXT = ["README.md", "CLAUDE.md"]
SPECIFICATIONS = ["01_product.md", "02_design.md", "03_plan.md", "04_execute.md"]
STOPS = [
    "01_product_questions.md",
    "02_design_questions.md",
    "03_plan_questions.md",
    "04_execute.md",
    "05_qa.md",
]
COUNTED = ("objective", "product", "design", "plan", "milestone", "cleanup")
MILESTONES = [f"M{n}" for n in range(1, 6)]


def prose(name, size):
    chance, words = (
        random.Random(name),
        [
            "the",
            "lap",
            "pit",
            "wall",
            "driver",
            "fuel",
            "tyre",
            "plan",
            "shall",
            "when",
            "each",
            "with",
            "every",
            "stop",
        ],
    )
    lines = (" ".join(chance.choices(words, k=16)) + ".\n" for _ in range(int(size / 60) + 1))
    return f"Fingerprint of {name}\n\n" + "".join(lines)[: int(size)] + "\n"


def document(name):
    ending = (
        playbook(*MILESTONES)
        if name == "04_execute.md"
        else "### Q1: Which?\n\n**Answer:** This.\n" * ("questions" in name)
    )
    return prose(name, KILOBYTES[name] * 1000 - len(ending)) + "\n" + ending


def told(turn):
    """All that the model has before it, what it wrote itself included."""
    return turn.request.system + str(turn.request.body["messages"][: _first_reply(turn)])


def _first_reply(turn):
    """Where the answers to this turn's prompt begin."""
    messages = turn.request.body["messages"]
    replies = [index for index, message in enumerate(messages) if message["role"] == "assistant"]
    return replies[-turn.step] if turn.step else len(messages)


def last_words(turn):
    """With a handover of about 250 characters, if one is asked for."""
    if "## Handover" not in told(turn):
        return text("Done.")
    name = turn.lap.replace(" ", "_")
    lines = ["Done.", "", "## Handover"]
    if "Undone" in told(turn):
        lines += [f"Changed: added {name} with its tests", "Undone: nothing"]
    lines += ["Files:", f"- src/{name}.py: holds the values that the next part reads, from line 1 on"]
    lines += [
        "Learnt:",
        f"- `python -m pytest tests/test_{name}.py -k value` runs one test, from the top folder",
    ]
    return text("\n".join(lines))


def needing(names, script):
    """A model that spends a turn on reading whatever it has not been told."""

    def with_reading(turn):
        missing = [name for name in (*CONTEXT, *names) if f"Fingerprint of {name}" not in told(turn)]
        reads = [read(name if name in CONTEXT else f"{turn.folder}/{name}") for name in missing]
        return [*([reads] if reads else []), *script(turn), [last_words(turn)]]

    return with_reading


def review(inputs, outputs):
    return needing(
        ["00_objective.md", *inputs],
        lambda turn: [[write(f"{turn.folder}/{name}", document(name)) for name in outputs]],
    )


def finish_row(turn):
    playbook = f"{turn.folder}/04_execute.md"
    change = f"/^| {turn.row} /s/pending/done/;/^| {turn.row} /s/in_progress/done/"
    return bash(f"sed -i.bak '{change}' {playbook} && rm {turn.folder}/*.bak")


def milestone(turn, last_line=""):
    return [
        [write(f"src/{turn.row}.py", "VALUE = 1\n" * 20 + last_line)],
        [bash("ls src")],
        [finish_row(turn)],
    ]


SCRIPTS = {
    "objective review": review([], ["01_product_questions.md"]),
    "product review": review(["01_product_questions.md"], ["01_product.md", "02_design_questions.md"]),
    "design review": review(
        ["01_product.md", "02_design_questions.md"], ["02_design.md", "03_plan_questions.md"]
    ),
    "plan review": review(
        ["01_product.md", "02_design.md", "03_plan_questions.md"], ["03_plan.md", "04_execute.md"]
    ),
    "milestone": needing(SPECIFICATIONS, milestone),
    "cleanup": needing(SPECIFICATIONS, lambda turn: [[bash("ls src")], [write("NOTES.md", "Done.\n")]]),
}
