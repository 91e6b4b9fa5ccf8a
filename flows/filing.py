"""What a reply does to the stop's file beyond its answers and ticks."""

from pathlib import Path

from vibe_racer import files
from vibe_racer.documents import answering, markers, questions
from vibe_racer.documents.scan import scan
from vibe_racer.git import peek
from vibe_racer.operations import desk
from vibe_racer.operations.desk import Desk
from vibe_racer.tasks.task import Task
from vibe_racer.text import quoted


def put_by_replaced(task: Task, shown: Desk, reply: desk.Reply) -> Path | None:
    """Keep the file as it is, if the reply replaces an answer that no commit has."""
    replaced = [shown.questions[index] for index in reply.answers if shown.questions[index].answer]
    if not (replaced and shown.file):
        return None
    (blob,) = peek.read_blobs(task.project.top, [f"{task.branch}:{task.plan_dir}/{shown.file}"])
    committed = scan((blob or b"").decode(errors="replace"))
    safe = {(found.question, answering.source(committed, found)) for found in questions.answers(committed)}
    if all((question.title, question.answer) in safe for question in replaced):
        return None
    return task.put_by(shown.file, shown.documents[shown.file])


def _markers(text: str) -> list[tuple[str, bool]]:
    return [(box.text, box.ticked) for box in scan(text).boxes if markers.is_marker(box)]


def with_addition(text: str, typed: str) -> str:
    """Words that would add a marker, or hide the one that is there, go in as a quotation."""
    plain = markers.before_completion(text, typed)
    return plain if _markers(plain) == _markers(text) else markers.before_completion(text, quoted(typed))


def add_to_objective(task: Task, shown: Desk, typed: str) -> Desk | None:
    """Returns the desk as it is afterwards, or None if somebody else has changed it too."""
    assert shown.file
    before = shown.documents[shown.file]
    after = with_addition(before, typed)
    files.decode(after.encode(errors="replace"), f"With this text, {shown.file}")
    task.edit(shown.file, before, after)
    fresh = desk.of(task)
    return fresh if fresh and fresh.documents == shown.documents | {shown.file: after} else None
