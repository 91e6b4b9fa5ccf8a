"""Whether a change is pure prose, which is the only kind that may skip review."""

from collections.abc import Iterable

from pathspec import GitIgnoreSpec

_PROSE_ENDINGS = (".md", ".markdown", ".rst", ".adoc", ".txt")
_PROTECTED = """
    claude*.md agents*.md gemini.md skill.md *instructions.md *.prompt.md skills/ prompts/ .*/
    *requirements* constraints*.txt cmakelists.txt runtime.txt robots.txt packages.txt apt.txt conanfile.txt
    ci/ workflows/ *.lock *-lock.* *.lock.* migrations/ migrate/ alembic/
    auth/ auth.* auth[-_]* oauth* authn* authz* authenticat* authoriz* security/ secrets/
    vibe-racer-circuits/
""".split()  # noqa: SIM905


def is_prose(paths: Iterable[str], also_protected: Iterable[str]) -> bool:
    changed = [path.lower() for path in paths]
    if not changed or not all(path.endswith(_PROSE_ENDINGS) for path in changed):
        return False
    # Two lists, so that a `!pattern` of the project's cannot lift a built-in protection.
    lists = [GitIgnoreSpec.from_lines(_PROTECTED), GitIgnoreSpec.from_lines(map(str.lower, also_protected))]
    return not any(spec.match_file(path) for spec in lists for path in changed)
