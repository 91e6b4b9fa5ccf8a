"""A commit message in the manner of a project's own."""

import re
from collections.abc import Callable, Sequence
from textwrap import fill

from vibe_racer.git import history
from vibe_racer.git.repo import Repo
from vibe_racer.text import one_line

_SAMPLE = 50
_TYPED = re.compile(
    r"(?:feat|fix|docs|style|refactor|perf|tests?|build|ci|chore|revert)(?:\([^)]*\))?!?: ", re.I
)
_PREFIX = re.compile(r"[\w./*,-]+(?:\([^)]*\))?!?: ")
_SIGN_OFF = "Signed-off-by:"
_TYPES = {
    "fix": r"\b(?:fix|bug|crash|regression|wrong|broken)",
    "refactor": r"\b(?:refactor|rename|simplif|extract|dead code|clean ?up)",
    "perf": r"\b(?:speed|faster|performance)",
}


def _is_a_laps(message: str) -> bool:
    """Those of the TypeScript vibe-racer have only the prefix."""
    return f"{history.TRAILER}: " in message or message.startswith("vibe-racer: ")


def recent_messages(checkout: Repo, commit: str) -> list[str]:
    """Those that people wrote: neither a lap's nor a bot's."""
    options = (f"--max-count={_SAMPLE * 4}", "--no-merges", "--no-show-signature", "-z", "--format=%an%n%B")
    entries = [entry.partition("\n") for entry in checkout.names("log", *options, commit, "--")]
    by_people = [message for author, _, message in entries if not author.endswith("[bot]")]
    return [message for message in by_people if not _is_a_laps(message)][:_SAMPLE]


def _is_usual(habit: Callable[[str], object], samples: Sequence[str]) -> bool:
    return sum(map(bool, map(habit, samples))) * 2 > len(samples)


def _split(subject: str) -> tuple[str, str]:
    """Into a prefix such as `fix(cli): ` or `net/http: `, and the words."""
    prefix = found[0] if (found := _PREFIX.match(subject)) else ""
    return prefix, subject.removeprefix(prefix)


def _in_usual_case(words: str, subjects: Sequence[str]) -> str:
    """A first word such as `README` or `parse_args` is a name, and stays as it is."""
    if not re.match(r"[A-Za-z][a-z]+(?: |$)", words):
        return words
    is_lower = _is_usual(lambda subject: _split(subject)[1][:1].islower(), subjects)
    return (words[0].lower() if is_lower else words[0].upper()) + words[1:]


def _type_of(words: str, *, is_prose: bool) -> str:
    if is_prose:
        return "docs"
    return next((name for name, signs in _TYPES.items() if re.search(signs, words, re.I)), "feat")


def subject(proposed: str, messages: Sequence[str], *, must_be_typed: bool, is_prose: bool) -> str:
    """`must_be_typed` is for a project that enforces Conventional Commits."""
    subjects = [message.partition("\n")[0] for message in messages]
    prefix, words = _split(one_line(proposed, 200).rstrip("."))
    if must_be_typed or _is_usual(_TYPED.match, subjects):
        subjects = list(filter(_TYPED.match, subjects)) or ["fix: lower case"]
        if not _TYPED.match(prefix):
            scope = f"({prefix.removesuffix(': ')})" if prefix and "(" not in prefix else ""
            prefix = f"{_type_of(words, is_prose=is_prose)}{scope}: "
    stop = "." if _is_usual(lambda line: line.endswith("."), subjects) else ""
    return f"{prefix}{_in_usual_case(words, subjects)}{stop}"


def body(text: str) -> str:
    """Wrapped. A line that began with `#` would be taken for a comment by an editor, or by `rebase`."""
    paragraphs = [" ".join(part.split()) for part in re.split(r"\n\s*\n|\n(?=[-*] )", text)]
    wrapped = (fill(part, 72, break_long_words=False, break_on_hyphens=False) for part in paragraphs if part)
    return re.sub(r"(?m)^#", " #", "\n\n".join(wrapped))


def sign_off(checkout: Repo, messages: Sequence[str]) -> str:
    """The user's own line, where the project's commits have one."""
    if not _is_usual(lambda message: _SIGN_OFF in message, messages):
        return ""
    return f"{_SIGN_OFF} {checkout.run('var', 'GIT_COMMITTER_IDENT').rpartition('>')[0]}>"
