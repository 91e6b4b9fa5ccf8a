"""The input bill of whole races, with the real binary. It counts bytes, so a busy machine does not matter.

The engine runs in this process, since Prefect sends the model nothing.
"""

import tempfile
from collections import Counter
from contextlib import contextmanager

from benchmarks import bill, workload
from benchmarks.measure import show
from tests.pit import pit_in
from tests.real_agent import with_real_agent
from tests.rig import in_turn, read
from vibe_racer.operations import revise
from vibe_racer.rehearsal.api import tool_use
from vibe_racer.rehearsal.model import bash, write

FAULTY = ("M2", "M4")
CHECK = "! grep -rn FAULT src"


@contextmanager
def _project():
    with tempfile.TemporaryDirectory() as folder, pit_in(folder) as pit, with_real_agent(pit):
        pit.commit({name: workload.document(name) for name in workload.CONTEXT})
        yield pit


def _drives(pit, *actions):
    """The turns of each action, which ends at a pit stop."""
    drives = []
    for action in actions:
        seen = len(pit.turns)
        action()
        drives.append(pit.turns[seen:])
    return drives


def _to_the_qa_stop(pit):
    pit.new(text=workload.document("00_objective.md"))
    drives = _drives(pit, pit.drive, *[pit.go_on] * 4)
    assert pit.stage() == "fine_tuning", pit.said
    return drives


def plain_race():
    with _project() as pit:
        pit.script(workload.SCRIPTS)
        drives = _to_the_qa_stop(pit) + _drives(pit, pit.go_on)
        assert pit.stage() == "need_decision", pit.said
        return drives


def _repair(turn):
    path = f"src/{turn.row}.py"
    look = [] if "VALUE = 1" in workload.told(turn) else [[read(path)]]
    mend = tool_use("Edit", file_path=path, old_string="FAULT = 1\n", new_string="")
    return [*look, [mend], [workload.finish_row(turn)]]


def _new_milestone(pit):
    """It adds to the plan and the playbook with Edit, if it has that tool."""
    last_row = "| M5 | Part M5 | agent | done |\n"
    plan = pit.read("03_plan.md")
    section = "\n## M6 — More\n\n" + workload.prose("M6", 1500)
    changes = [
        ("03_plan.md", plan, plan[-200:], plan[-200:] + section),
        (
            "04_execute.md",
            pit.read("04_execute.md"),
            last_row,
            last_row + "| M6 | More | agent | pending |\n",
        ),
    ]

    def change(turn, name, whole, old, new):
        path = f"{turn.folder}/{name}"
        if "Edit" in turn.request.tool_names:
            return tool_use("Edit", file_path=path, old_string=old, new_string=new)
        return write(path, whole.replace(old, new))

    return workload.needing(workload.SPECIFICATIONS, lambda turn: [[change(turn, *each) for each in changes]])


def _review(turn):
    report = "# QA\n\n**Verdict: merge.**\n\n" + workload.prose("05_qa.md", 3000)
    return [[bash("ls src")], [write(f"{turn.folder}/05_qa.md", report)]]


def race_with_rework():
    """Two milestones fail the checks once, and the operator asks for one more after QA."""
    needs = workload.SPECIFICATIONS
    scripts = workload.SCRIPTS | {"qa review": workload.needing(needs, _review)}
    for row in FAULTY:
        faulty = workload.needing(needs, lambda turn: workload.milestone(turn, "FAULT = 1\n"))
        scripts[f"milestone {row.lower()}"] = in_turn(faulty, workload.needing(needs, _repair))
    with _project() as pit:
        pit.configure(commands={"validate": [CHECK]})
        pit.script(scripts)
        drives = _to_the_qa_stop(pit)
        pit.script(scripts | {"new milestones": _new_milestone(pit)})
        revise.revise(pit.task(), "Add one more part.", pit.seams)
        drives += _drives(pit, pit.drive)
        assert pit.stage() == "fine_tuning", pit.said
        assert pit.statuses()["M6"] == "done"
        return drives


def of_ten_sessions(drives, **rules):
    return sum(cost for turn, cost in bill.of_each(drives, **rules) if turn.lap.startswith(workload.COUNTED))


def of_rework(drives, **rules):
    """What the repairs cost, and what the revision does: its plan, its milestone and its review."""
    sessions = Counter()
    costs = Counter()
    for turn, cost in bill.of_each(drives, **rules):
        sessions[turn.lap] += turn.step == 0
        if turn.row in FAULTY and sessions[turn.lap] > 1:
            costs["repairs"] += cost
        elif sessions["new milestones"]:
            costs["revision"] += cost
    return costs


def bills(racer=None):
    drives = plain_race()
    counted = [turn.request for turns in drives for turn in turns if turn.lap.startswith(workload.COUNTED)]
    show("Ten sessions, back to back", of_ten_sessions(drives) / 1e3, "KB", "1,740 KB", "696 KB")
    show("Ten sessions, expired at each pit stop", of_ten_sessions(drives, expires=True) / 1e3, "KB")
    whole = [sum(cost for _, cost in bill.of_each(drives, expires=expires)) for expires in (False, True)]
    show("With QA and the checklist: back to back", whole[0] / 1e3, "KB")
    show("With QA and the checklist: expired at each pit stop", whole[1] / 1e3, "KB")
    show("Bytes sent", sum(request.size for request in counted) / 1e6, "MB", "6.27 MB", "2.7 MB")
    show("Model requests", len(counted), "", "41", "31")
    drives = race_with_rework()
    for name, rules in (
        ("back to back", {}),
        ("expired at each pit stop", {"expires": True}),
        ("back to back, if more effort forfeits the conversation", {"effort_splits": True}),
    ):
        costs = of_rework(drives, **rules)
        parts = f"{costs['repairs'] / 1e3:.0f} + {costs['revision'] / 1e3:.0f}"
        show(f"Two repairs and a revision ({parts}), {name}", costs.total() / 1e3, "KB")


if __name__ == "__main__":
    bills()
