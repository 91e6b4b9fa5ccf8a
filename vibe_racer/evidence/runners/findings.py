"""What a linter or an unknown runner complains of, in a form that compares across runs.

The best that the output offers is used: complaints that name a place in a file, then lines that speak
of a failure, then every line.
"""

import re
from collections.abc import Callable, Iterator

MAX_FINDINGS = 200_000
COUNTED_ONLY = "a failure that only its summary counts"

_PATH = r"(?P<path>[^\s:()]+\.\w+)"
_LOCATED = re.compile(
    _PATH + r"(?::\d+:\d+:? (?:- )?|\(\d+,\d+\): |:\d+: (?=(?:fatal )?error|[A-Z]+\d+ ))(?P<message>\S.*)"
)
_ARROW = re.compile(r"\s*--> " + _PATH + r":\d+")  # Ruff and rustc, under the message
_UNDER_FILE = re.compile(r"\s+\d+:\d+\s+(?P<message>(?:error|warning|✖)\s.*)")  # ESLint, under the file
_EXCERPT = re.compile(r"\s*>?\s*\d*\s*[|│]|\s+at |\s*(?:= )?(?:help|note):|\s*\d+ [-+] ")
_REMOVED_BY_FIX = re.compile(r" - ")  # in the diff that Ruff shows, such a line has no number
_FAILURE = re.compile(
    r"(?<![a-z])(?:fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|not ok|not (?:found|met)"
    r"|would reformat)(?![a-z])"
    r"|(?:error|exception)s?(?![a-z])|\[warn\]|[✗✘✖×]",
    re.I,
)
_SUCCESS = re.compile(
    r"\s*(?:ok|pass(?:ed)?|[✓✔√]|# Subtest|=== RUN)(?:\W|$)|.*(?:\.\.\. ?ok|\bPASSED\b.{0,8})$", re.I
)
_WRAPPER = re.compile(r"g?make(?:\[\d+\])?: (?:\*\*\*|Entering|Leaving)|npm (?:ERR!|error)|\s*ELIFECYCLE|> ")
_SUMMARY = re.compile(
    r"(?<![\w.:])\d+ (?:\w+ )?(?:errors?|problems?|warnings?|fail\w*|passed|files?|fixable|issues?)\b"
    r"|\b(?:fail\w*|errors)[:=] ?\d+\b|Code style issues",
    re.I,
)
_COUNT = re.compile(r"(?<![\w.:])(\d{1,6}) (?:tests? )?fail|\bfail\w*[:=] ?(\d{1,6})\b", re.I)
_NUMBER = re.compile(r"0x[0-9a-f]+|(?<![\w.])\d+(?:[.:,]\d+)*(?: ?(?:[mµn]?s|seconds?)\b)?")


def extract(text: str, stable: Callable[[str], str], *, only_located: bool) -> list[str]:
    """`only_located` is for output with failed tests in it, whose tracebacks are no findings."""
    # Tools pad their columns to fit, and long runs of spaces would make the patterns crawl.
    lines = [re.sub(r"\s+", " ", line[:500].rstrip()) for line in text.split("\n") if line.strip()]
    lines = [line for line in lines if not _WRAPPER.match(line)]
    located = dict(_located(lines))
    found = [finding for finding in located.values() if finding]
    if only_located:
        found = [finding for finding in found if ": warning" not in finding]
    else:
        rest = [line for index, line in enumerate(lines) if index not in located]
        rest = [line for line in rest if not _EXCERPT.match(line) and not _SUCCESS.match(line)]
        if any(map(_ARROW.match, lines)):
            rest = [line for line in rest if not _REMOVED_BY_FIX.match(line)]
        details = [line for line in rest if not _SUMMARY.search(line)]
        found += [line for line in details if _FAILURE.search(line)]
        counted = max((int(a or b) for line in rest for a, b in _COUNT.findall(line)), default=0)
        found += [COUNTED_ONLY] * (min(counted, MAX_FINDINGS) - len(found))
        found = found or details
    # Sorted before it is cut, since a linter that works in parallel reports in any order.
    return sorted(_NUMBER.sub("N", stable(finding)) for finding in found)[:MAX_FINDINGS]


def _located(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each line that belongs to a complaint with a place, and the complaint if the line completes one."""
    file = ""
    for index, line in enumerate(lines):
        if match := _LOCATED.match(line.lstrip()):
            is_aside = match["message"].startswith("note:")
            yield index, "" if is_aside else f"{match['path']}: {match['message']}"
        elif index and (match := _ARROW.match(line)):
            yield index - 1, ""
            yield index, f"{match['path']}: {lines[index - 1]}"
        elif file and (match := _UNDER_FILE.match(line)):
            yield index, f"{file}: {match['message']}"
        elif re.fullmatch(r"\S.*\.\w+", line):
            file = line
            if index + 1 < len(lines) and _UNDER_FILE.match(lines[index + 1]):
                yield index, ""
