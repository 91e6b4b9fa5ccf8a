"""Whether a change is pure prose, which is the only kind that may skip review."""

from collections.abc import Iterable
from functools import cache

from pathspec import GitIgnoreSpec

_PROSE_ENDINGS = (".md", ".markdown", ".rst", ".adoc")
_PROSE_TEXTS = """
    readme*.txt licen?e*.txt copying*.txt notice*.txt authors.txt contribut*.txt change*.txt history.txt
    news.txt notes.txt todo.txt install.txt credits.txt thanks.txt doc/ docs/
""".split()  # noqa: SIM905
"""Any other .txt file may be data, a template or a build's input."""
_PROTECTED = """
    claude*.md agents*.md gemini.md skill.md *instructions.md *.prompt.md skills/ prompts/ .*/
    *requirements* constraints*.txt cmakelists.txt runtime.txt robots.txt packages.txt apt.txt conanfile.txt
    ci/ workflows/ *.lock *-lock.* *.lock.* migrations/ migrate/ alembic/
    auth/ auth.* auth[-_]* oauth* authn* authz* authenticat* authoriz* security/ secrets/
    vibe-racer-circuits/
""".split()  # noqa: SIM905


@cache
def _compiled(*patterns: str) -> GitIgnoreSpec:
    """The proof asks about each changed path by itself."""
    return GitIgnoreSpec.from_lines(patterns)


def _looks_like_prose(path: str) -> bool:
    if path.endswith(".txt"):
        return _compiled(*_PROSE_TEXTS).match_file(path)
    return path.endswith(_PROSE_ENDINGS)


def is_prose(paths: Iterable[str], also_protected: Iterable[str]) -> bool:
    changed = [path.lower() for path in paths]
    if not changed or not all(map(_looks_like_prose, changed)):
        return False
    # Two lists, so that a `!pattern` of the project's cannot lift a built-in protection.
    lists = [_compiled(*_PROTECTED), _compiled(*map(str.lower, also_protected))]
    return not any(spec.match_file(path) for spec in lists for path in changed)
