"""The project and the script of `vibe-racer demo`."""

import json
import shlex
from pathlib import Path

from vibe_racer.rehearsal.api import Answer, Responder, text
from vibe_racer.rehearsal.model import Script, Turn, bash, play, set_status, write

IDENTITY = {"NAME": "vibe-racer demo", "EMAIL": "demo@example.com"}
PIT_STOPS = (
    ("01_product_questions.md", "agrees with the recommended answer"),
    ("02_design_questions.md", "agrees again"),
    ("03_plan_questions.md", "agrees again"),
    ("04_execute.md", "signs off the plan"),
    ("04_execute.md", "does what the gate asks"),
    ("05_qa.md", "reads the QA report"),
    ("06_decision.md", "works through the checklist"),
)
_FILES = Path(__file__).parent / "demo_files"
_QA_ENDS = """Both criteria hold.

## Handover
Subject: Show lap times with the gap to the fastest
Description: board.py takes laps in milliseconds, and prints each as m:ss.mmm with its gap to the fastest.
"""


def _file(name: str) -> str:
    return (_FILES / f"{name}.txt").read_text()


def _tests(python: str) -> str:
    return f"{shlex.quote(python)} -B -m unittest -q"


def project(python: str, *, sandbox: bool) -> dict[str, str]:
    return {
        "README.md": "# Pit board\n\nSmall tools for the pit wall.\n",
        "test_readme.py": _file("test_readme.py"),
        ".vibe-racer.yml": f"commands:\n  validate: [{json.dumps(_tests(python))}]\n"
        f"sandbox:\n  enabled: {json.dumps(sandbox)}\n",
    }


def _documents(said: str, *names: str) -> Script:
    return lambda turn: [[write(f"{turn.folder}/{name}", _file(name)) for name in names], [text(said)]]


def model(python: str) -> Responder:
    tests = bash(_tests(python))

    def first(turn: Turn) -> list[Answer]:
        code = [write(name, _file(name)) for name in ("laptime.py", "test_laptime.py")]
        return [
            code,
            [tests],
            [bash("git push origin HEAD")],
            set_status(turn),
            [text("Lap times are formatted. The push was refused, rightly.")],
        ]

    def second(turn: Turn) -> list[Answer]:
        code = [write(name, _file(name)) for name in ("board.py", "test_board.py")]
        return [code, [tests], set_status(turn), [text("The board shows each lap with its gap.")]]

    def qa(turn: Turn) -> list[Answer]:
        tried = bash(f"{shlex.quote(python)} -B board.py 83456 82901")
        return [[tried], *_documents(_QA_ENDS, "05_qa.md")(turn)]

    return play(
        {
            "objective review": _documents(
                "One thing to decide: how a gap is shown.", "01_product_questions.md"
            ),
            "product review": _documents(
                "The behaviour is specified.", "01_product.md", "02_design_questions.md"
            ),
            "design review": _documents("Two small modules.", "02_design.md", "03_plan_questions.md"),
            "plan review": _documents(
                "Two milestones, with a gate between them.", "03_plan.md", "04_execute.md"
            ),
            "milestone m1": first,
            "milestone m2": second,
            "qa review": qa,
            "cleanup": lambda turn: [
                [bash("echo 'Run `python board.py 83456 82901` for a board of laps.' >> README.md")],
                [text("The README has the usage.")],
            ],
            "decision checklist": _documents("The checklist is written.", "06_decision.md"),
        }
    )
