"""Bringing the operator's notes to a session: those that earlier laps answered, and those that wait."""

from vibe_racer import prompts
from vibe_racer.tasks import inbox, notes
from vibe_racer.tasks.reporting import TaskLog
from vibe_racer.tasks.task import Task
from vibe_racer.text import one_line, quoted


class Steering:
    def __init__(self, task: Task, log: TaskLog, session: str, *, hears: bool, acts: bool) -> None:
        """A session that `hears` notes and never `acts` on them leaves them for one that does."""
        self._task = task
        self._log = log
        self._session = session
        self._hears = hears
        self._acts = acts
        self.taken: dict[str, str] = {}
        """By key, the notes from the inbox that this session has been told."""

    def _untold(self) -> list[inbox.Note]:
        waiting = inbox.waiting(self._task) if self._hears else []
        return [note for note in waiting if note.key not in self.taken]

    @property
    def answered(self) -> list[str]:
        """The keys of the notes that this session's answer meets."""
        return list(self.taken) if self._acts else []

    def has_more(self) -> bool:
        return bool(self._untold())

    def with_notes(self, prompt: str) -> str:
        """Each prompt has them all, since an interrupted one may not have reached the model."""
        for note in self._untold():
            self.taken[note.key] = note.text
            notes.put_in_history(self._task, self._session, note)
            self._log.say("info", f"{self._session} gets your note: {one_line(note.text, 200)}")
        earlier = [quoted(text) for text in notes.given(self._task)]
        new = [quoted(text) for text in self.taken.values()]
        if not earlier and not new:
            return prompt
        section = prompts.render("laps/notes", earlier=earlier, new=new, acts=self._acts)
        return f"{prompt}\n\n{section}"
