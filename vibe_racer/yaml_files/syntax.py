"""Why a file is not YAML, in the words of the person who typed it."""

import re

from vibe_racer.yaml_files.tree import Fault, line_at, line_end, line_start

QUOTE_IT = "If it is text, put the whole value in single quotes."
_KEY = r"[\w.-]+"
_INDENTATION = "this line is not indented like its neighbours. Line it up with the keys or dashes beside it."
_NO_COLON = "this line should have the form `key: value`, with a space after the colon, or begin with `- `."


def explain(text: str, error: Exception) -> Fault:
    if conflict := re.search(r"^<{7}", text, re.M):
        return Fault(line_at(text, conflict.start()), "it holds merge conflict markers.")
    if fence := re.search(r"^(```|~~~)", text, re.M):
        return _fence(text, fence.start())
    if not hasattr(error, "problem_mark"):
        return _bad_character(text)
    position, cause = _cause(text, error)
    return Fault(line_at(text, min(position, len(text.rstrip()))), cause)


def _fence(text: str, position: int) -> Fault:
    message = "this is a Markdown code fence. Remove it and its partner, and keep the lines between them."
    return Fault(line_at(text, position), message)


def _bad_character(text: str) -> Fault:
    found = re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]", text)
    if not found:
        return Fault(1, "not valid YAML.")
    message = f"this line holds an invisible character, U+{ord(found[0]):04X}. Delete it."
    return Fault(line_at(text, found.start()), message)


def _cause(text: str, error: Exception) -> tuple[int, str]:
    """libyaml reports where it gave up, and sometimes where the thing that it was reading began."""
    details = vars(error)
    problem = details["problem"]
    context = details["context"] or ""
    stopped = details["problem_mark"].index
    began = (details["context_mark"] or details["problem_mark"]).index
    before = text[line_start(text, stopped) : stopped]
    line = before + text[stopped : line_end(text, stopped)]

    if line.lstrip().startswith(("```", "~~~")):
        return stopped, str(_fence(text, stopped))
    if re.match(r"[ -]*\t", line) or "tab character" in problem:
        return stopped, "indent with spaces, not tabs."
    if "quoted scalar" in context and ("escape" in problem or "hex" in problem):
        return stopped, "inside double quotes YAML takes a backslash for an escape. Use single quotes."
    if "quoted scalar" in context:
        return began, "the quote that opens here is never closed."
    if "simple key" in context:
        return began, _NO_COLON
    if re.match(r"\s*[*+•–—] ", line):
        return stopped, "an item of a list begins with a plain dash and a space: `- `."
    if re.search("alias|anchor|tag|block scalar|next token|directive", context):
        sign = text[began : began + 1]
        return began, f"YAML takes the `{sign}` that begins this value for a sign of its own. {QUOTE_IT}"
    if "flow" in context:
        return began, f"the bracket that opens here is not closed, or a value in it needs quotes. {QUOTE_IT}"
    if "mapping values" in problem:
        return _stray_colon(text, stopped, before)
    if "sequence entries" in problem:
        return stopped, "a list's first dash goes on a line of its own, below the key."
    if before.strip():
        return stopped, f"YAML ends this value at its closing quote or bracket, and more follows. {QUOTE_IT}"
    if line.lstrip().startswith("//"):
        return stopped, "a comment begins with `#`."
    return stopped, _INDENTATION


def _stray_colon(text: str, position: int, before: str) -> tuple[int, str]:
    if not re.fullmatch(rf"\s*(- +)?{_KEY}", before):
        return position, f"YAML takes the `: ` in this value for the end of a key. {QUOTE_IT}"
    # This line is a key, and YAML read it as more of the text on the line above.
    above = len(text[: line_start(text, position)].rstrip())
    previous = text[line_start(text, above) : above]
    if not re.match(r"\s*(#|- |.*:\s)", previous):
        return above, _NO_COLON
    return position, _INDENTATION
