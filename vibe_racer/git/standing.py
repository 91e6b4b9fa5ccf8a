"""How task branches stand against their base. A few calls to git answer for any number of them."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from vibe_racer.git import peek


@dataclass(frozen=True)
class Size:
    files: int = 0
    added: int = 0
    removed: int = 0


@dataclass(frozen=True)
class Standing:
    size: Size = Size()
    behind: int = 0
    conflicts: tuple[str, ...] = ()
    is_merged: bool = False
    """Merging it would give the base nothing new."""


def _lines(lines: Collection[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in lines))


def _unmerged(top: Path, tips: Collection[str], base: str) -> dict[str, list[str]]:
    """The commits that the base lacks, each with its parents."""
    listing = peek.ask(top, "rev-list", "--parents", "--stdin", stdin=_lines([*tips, f"^{base}"])) or ""
    return {commit: rest for commit, *rest in map(str.split, listing.splitlines())}


def _joints(tips: Collection[str], parents: Mapping[str, list[str]]) -> dict[str, frozenset[str]]:
    """For each tip that the base lacks, the base's commits on which its own commits stand."""
    found = {}
    for tip in parents.keys() & set(tips):
        reached = set()
        waiting = [tip]
        while waiting:
            commit = waiting.pop()
            if commit not in reached:
                reached.add(commit)
                waiting += parents.get(commit, [])
        found[tip] = frozenset(reached - parents.keys())
    return found


def _sizes(top: Path, forks: Mapping[str, str], plans_dir: str) -> dict[str, Size]:
    pairs = [f"{tip} {fork}" for tip, fork in forks.items()]
    options = (
        "--stdin",
        "-r",
        "-M",
        "--numstat",
        "--always",
        "--",
        ".",
        peek.without_task_folders(plans_dir),
    )
    sizes: dict[str, Size] = {}
    tip = ""
    for line in (peek.ask(top, "diff-tree", *options, stdin=_lines(pairs)) or "").split("\n"):
        if "\t" not in line:
            tip = line
            sizes[tip] = Size()
            continue
        added, removed = (int(count) if count.isdecimal() else 0 for count in line.split("\t")[:2])
        before = sizes[tip]
        sizes[tip] = Size(before.files + 1, before.added + added, before.removed + removed)
    return sizes


def _merges(top: Path, tips: list[str], base: str) -> dict[str, list[str]]:
    """For each tip, the merged tree and then the files that conflict. Before git 2.39 there is no answer."""
    options = ("--stdin", "--name-only", "--no-messages")
    answer = peek.ask(top, "merge-tree", *options, stdin=_lines([f"{base} {tip}" for tip in tips]))
    records = answer.split("\0\0") if answer else []
    return {tip: record.split("\0")[1:] for tip, record in zip(tips, records, strict=False)}


def standings(top: Path, tips: Mapping[str, str | None], base: str, plans_dir: str) -> dict[str, Standing]:
    """By tip, each given with its task's start. The tasks' folders do not count in a size."""
    unmerged = _unmerged(top, tips, base)
    joints = _joints(tips, unmerged)

    @cache
    def behind(joint: frozenset[str]) -> int:
        return 0 if base in joint else int(peek.ask(top, "rev-list", "--count", base, "--not", *joint) or 0)

    @cache
    def fork(joint: frozenset[str]) -> str:
        return min(joint) if len(joint) == 1 else peek.merge_base(top, base, *joint) or base

    related = {tip: joint for tip, joint in joints.items() if joint}
    forks = {tip: fork(joint) for tip, joint in related.items()}
    # A base that was rebased lacks the task's start, and the commits up to that are not the task's.
    forks |= {tip: start for tip in related if (start := tips[tip]) in unmerged and start}
    sizes = _sizes(top, forks, plans_dir)
    merges = _merges(top, [tip for tip, joint in related.items() if base not in joint], base)
    base_tree = peek.ask(top, "rev-parse", f"{base}^{{tree}}") if merges else None
    found = {tip: Standing(is_merged=tip not in joints) for tip in tips}
    for tip, joint in related.items():
        tree, *conflicts = merges.get(tip, [""])
        is_merged = tree == base_tree and not conflicts
        found[tip] = Standing(sizes.get(tip, Size()), behind(joint), tuple(conflicts), is_merged)
    return found
