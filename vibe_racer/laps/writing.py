"""What the laps that write documents have in common."""

from vibe_racer.circuits.steps import PLAYBOOK
from vibe_racer.documents import markers
from vibe_racer.documents.table import read_table
from vibe_racer.tasks.task import Task
from vibe_racer.tasks.work_records import OperatorLines
from vibe_racer.text import quoted


def is_written(text: str) -> bool:
    return bool(markers.without_completion(text).strip())


def with_operator_edits(task: Task, names: list[str]) -> dict[str, str]:
    """The documents, each with any line of the operator's that a rework dropped set out below."""
    documents = {name: task.read(name) for name in names}
    own = task.records.load(OperatorLines)
    if not (own and task.state.wishes.revising):
        return documents
    for name in documents.keys() & own.by_document.keys():
        if lost := [line for line in own.by_document[name] if line not in documents[name]]:
            section = "## Your edits that the rework left out\n\n" + quoted("\n".join(lost))
            documents[name] = markers.before_completion(documents[name], section)
    return documents


def before_any_milestone(task: Task, name: str, text: str) -> str:
    """A document as it must be then: in the playbook, every row is pending."""
    if name != PLAYBOOK:
        return text
    table = read_table(text, task.shown(PLAYBOOK))
    return table.document.with_lines({row.line: table.line_with(row, "pending") for row in table.rows})
