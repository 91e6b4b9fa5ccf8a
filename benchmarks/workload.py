"""The workload on which the original was measured: one task, five milestones, no checks."""

import json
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


def needing(names, script):
    """A model that spends a turn on reading whatever the prompt lacks."""

    def with_reading(turn):
        given = turn.request.system + turn.prompt
        missing = [name for name in (*CONTEXT, *names) if f"Fingerprint of {name}" not in given]
        reads = [read(name if name in CONTEXT else f"{turn.folder}/{name}") for name in missing]
        return [*([reads] if reads else []), *script(turn), [text("Done.")]]

    return with_reading


def review(inputs, outputs):
    return needing(
        ["00_objective.md", *inputs],
        lambda turn: [[write(f"{turn.folder}/{name}", document(name)) for name in outputs]],
    )


def milestone(turn):
    set_row = (
        f"sed -i.bak '/^| {turn.row} /s/pending/done/' {turn.folder}/04_execute.md && rm {turn.folder}/*.bak"
    )
    return [[write(f"src/{turn.row}.py", "VALUE = 1\n" * 20)], [bash("ls src")], [bash(set_row)]]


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


def _blocks(body):
    system = [block for block in body["system"] if "billing-header" not in block["text"]]
    contents = (message["content"] for message in body["messages"])
    messages = [
        block
        for content in contents
        for block in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]
    blocks = [*body.get("tools", []), *system, *messages]
    return [
        json.dumps({k: v for k, v in block.items() if k != "cache_control"}, ensure_ascii=False).encode()
        for block in blocks
    ]


def fresh_bytes(requests):
    """The bytes after the longest run of blocks that an earlier request began with."""
    tree, total = {}, 0
    for request in requests:
        node = tree
        for block in _blocks(request.body):
            total += 0 if block in node else len(block)
            node = node.setdefault(block, {})
    return total
