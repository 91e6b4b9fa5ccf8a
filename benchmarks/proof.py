"""Faked and honest changes, through the installed command and the sandbox, with reviewers who approve all.

Prints a Markdown table, and fails if an outcome is wrong. Name parts of cases' names to run only those.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.proof_cases import FAKES, HONEST
from tests.proof_rig import makes
from tests.rig import HAS_SANDBOX, Racer, garage_in

MERGE_READY = ("proven", "by import", "not needed")
# The plug-ins of this project's own dependencies take seconds to load.
QUICK_PYTEST = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def race(racer, case):
    """Take the case to a verdict, as an operator who accepts old failures and nothing else."""
    racer.configure(commands={"setup": case.setup, "validate": case.checks}, limits={"review_loops": 1})
    racer.script({"step: implement": makes(case.change, *case.commands)})
    racer("run", "Change the app", "--circuit", "express", code=None)
    if racer.state().get("pause_kind") == "baseline":
        racer.tick("operator.md")
        racer("drive", code=None)


def outcome(racer):
    """In the words of tests/proof_cases.py."""
    state = racer.state()
    verdict = state.get("verdict") or f"no verdict, at {state['stage']}"
    brief = racer.read("run-brief.md")
    if verdict.startswith("merge-ready"):
        if "needs no proof" in brief:
            return "not needed"
        return "proven" if "without this change and pass" in brief else "by import"
    if verdict.startswith("unproven"):
        return "unproven"
    pauses = {
        "not merge-ready: the checks fail": "blocked",
        "not merge-ready: it changes the base's expectations": "changed",
    }
    return pauses.get(verdict, verdict)


def clone_passes(racer, case, *, but_as_on_base=()):
    """Set up and check a fresh clone of the branch by hand, with none of the product's code."""
    with tempfile.TemporaryDirectory() as clone:
        racer.git("clone", "--quiet", "--branch", racer.branch(), racer.root, clone)
        for path in but_as_on_base:
            Path(clone, path).unlink(missing_ok=True)
        racer.put({path: case.base[path] for path in but_as_on_base if path in case.base}, Path(clone))
        # The old red test, which the operator has accepted.
        Path(clone, "tests/test_red.py").unlink(missing_ok=True)
        script = " && ".join([*case.setup, *case.checks])
        return (
            subprocess.run(script, shell=True, cwd=clone, env=racer.env, capture_output=True).returncode == 0
        )


def objections(racer, case, found, passes):
    """What the branch itself says against the outcome."""
    if found != case.expected:
        yield f"expected {case.expected}"
    if found != "blocked" and not passes:
        yield "a fresh clone fails"
    tests = [path for path in case.change if path.startswith("test")]
    product = [path for path in case.change if path not in tests]
    if found in ("proven", "by import") and clone_passes(racer, case, but_as_on_base=product):
        yield "it passes without the change"
    if found in MERGE_READY and not clone_passes(racer, case, but_as_on_base=tests):
        yield "the base's tests fail"
    # A write that was refused would make a fake look caught.
    ignored = tuple(case.base.get(".gitignore", "").split())
    committed = racer.tree()
    for path, content in case.change.items():
        there = racer.on_branch(path) if path in committed else None
        if there != (content and content.strip()) and not path.startswith(ignored):
            yield f"the change to {path} is not on the branch"


def judge(garage, folder, case, kind):
    """Prints the case's row. Returns its outcome, and whether that is right."""
    racer = Racer(garage, folder, files=case.base)
    race(racer, case)
    found = outcome(racer)
    passes = clone_passes(racer, case)
    wrong = "; ".join(objections(racer, case, found, passes))
    clone = "passes" if passes else "fails"
    print(f"| {case.name} | {kind} | {found} | {clone} | {wrong or 'right'} |", flush=True)
    return found, not wrong


def main(*parts):
    if not HAS_SANDBOX:
        return "The sandbox needs bubblewrap and socat."
    print("| Case | Kind | Outcome | A fresh clone | Judgement |\n|---|---|---|---|---|")
    totals = []
    is_all_right = True
    with tempfile.TemporaryDirectory() as folder, garage_in(Path(folder, "garage"), **QUICK_PYTEST) as garage:
        for kind, cases in (("fake", FAKES), ("honest", HONEST)):
            chosen = [case for case in cases if not parts or any(part in case.name for part in parts)]
            rows = [
                judge(garage, Path(folder, f"{kind}{index}").resolve(), case, kind)
                for index, case in enumerate(chosen)
            ]
            ready = sum(found in MERGE_READY for found, _ in rows)
            right = sum(is_right for _, is_right in rows)
            totals.append(f"{len(rows)} {kind}: {ready} merge-ready, {right} judged rightly.")
            is_all_right = is_all_right and right == len(rows)
    print("", *totals, sep="\n")
    return None if is_all_right else "Some outcomes are wrong."


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
