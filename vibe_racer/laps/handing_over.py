"""Taking a session's handover into the state, from which every later prompt has it."""

from typing import Literal

from vibe_racer.documents import handover
from vibe_racer.documents.handover import Handover
from vibe_racer.git import conventions
from vibe_racer.git.repo import Repo
from vibe_racer.laps.context import Context
from vibe_racer.tasks import passing_on, undone
from vibe_racer.text import one_line

Role = Literal["plans", "builds", "tidies", "judges"]


def _take_a_builders(context: Context, by: str, said: Handover) -> None:
    task = context.task
    task.apply(passing_on.noted, "changed", by, said.of("changed"))
    task.apply(passing_on.noted, "departed", by, said.of("departed"))
    known = task.state.handover.undone
    task.apply(passing_on.left_undone, by, handover.left_undone(said))
    for item in undone.still_open(task.state):
        if item not in known:
            context.log.say("warning", f"Left undone: {undone.as_line(item)}")


def take(context: Context, by: str, message: str, *, role: Role) -> Handover:
    """Taking the same message again changes nothing, so a step that is run again after a crash may."""
    task = context.task
    said = handover.read(message)
    if not message.strip():
        return said
    for kind in ("files", "learnt"):
        task.apply(passing_on.noted, kind, by, said.of(kind))
    if role == "plans":
        return said
    settle(context, by, said.of("settled"))
    task.apply(passing_on.described, " ".join(said.of("subject")[:1]), " ".join(said.of("description")))
    if role != "judges":
        _take_a_builders(context, by, said)
    if role == "builds":
        if (
            "changed" not in said.entries and " " in said.rest
        ):  # it forgot the layout, and said more than "Done."
            task.apply(passing_on.noted, "changed", by, [said.rest])
        is_refactor = any(text.lower().strip("`* ").startswith("unchanged") for text in said.of("behaviour"))
        task.apply(passing_on.behaviour_kept, is_refactor)
    return said


def settle(context: Context, by: str, lines: list[str]) -> None:
    """Each line names a piece of undone work by its ID, and says how it was dealt with."""
    context.task.apply(passing_on.settled, by, handover.settlements(lines))


def subjects_to_match(context: Context) -> list[str]:
    """For a lap that names the change: how this project's commits are named."""
    task = context.task
    messages = conventions.recent_messages(Repo(task.project.top), task.state.base.commit or "HEAD")
    return [one_line(message.partition("\n")[0], 100) for message in messages[:5]]
