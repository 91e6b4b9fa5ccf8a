"""What CLAUDE.md and a rule can say besides their prose: `@` imports, and the `paths` that a rule is for."""

import re

from markdown_it import MarkdownIt

_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s\\#])+)")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)", re.S)
_PATHS = re.compile(r"^paths:(.*(?:\n[ \t#-].*|\n(?=\n))*)", re.M)
_PATTERN = re.compile(r"(?:\{[^{}\n]*\}|[^,\n])+")
_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_PATTERNS = 1000
_MAX_PATTERN = 500


def imports_in(text: str) -> list[str]:
    """Each `@path` that stands outside code and comments."""
    if "@" not in text:
        return []
    parser = MarkdownIt("zero", {"html": True})
    parser.enable(["fence", "code", "backticks", "list", "blockquote", "html_block"])
    spans = (span for block in parser.parse(text) for span in block.children or [] if span.type == "text")
    names = (name for span in spans for name in _IMPORT.findall(span.content))
    return list(dict.fromkeys(name.replace("\\ ", " ").rstrip(".,;:!?)") for name in names))


def split_rule(text: str) -> tuple[list[str], str]:
    """The patterns in a rule's front matter, and the rule without it. No pattern means every file.

    No YAML parser reads it, since people write `- *.py`, which Claude Code takes and YAML does not.
    """
    front = _FRONT_MATTER.match(text)
    if not front:
        return [], text
    listed = _PATHS.search(front[1] or "")
    value = re.sub(r"(?<!\S)#.*", "", listed[1] if listed else "").strip()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    typed = (item.strip().removeprefix("- ").strip(" \"'") for item in _PATTERN.findall(value))
    patterns = [pattern for item in typed if item for pattern in _without_braces(item[:_MAX_PATTERN])]
    return patterns[:_MAX_PATTERNS], text[front.end() :]


def _without_braces(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as two patterns."""
    done: list[str] = []
    pending = [pattern.removeprefix("./")]
    while pending and len(done) < _MAX_PATTERNS:
        current = pending.pop()
        if braces := _BRACES.search(current):
            choices = reversed(braces[1].split(","))
            pending += [current[: braces.start()] + choice + current[braces.end() :] for choice in choices]
        else:
            done.append(current)
    return done
