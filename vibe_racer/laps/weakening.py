"""Ways in which a diff makes the checks easier to pass."""

import re

_TEST_FILE = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?)/|(?:^|/)test_[^/]*$|[._-](?:test|spec)\.\w+$")
_TEST = re.compile(
    r"\s*(?:(?:async )?def (test\w*)|func (Test\w+)|(?:async )?fn (test\w+)|"
    r"(?:it|test)(?:\.\w+)?\(\s*['\"`](.{1,200}?)['\"`])"
)
_SKIP = re.compile(
    r"mark\.(?:skip|xfail)|pytest\.(?:skip|xfail|importorskip)\(|unittest\.(?:skip|expectedFailure)|@skip|skipTest\(|"
    r"\b(?:it|test|describe|t)\.(?:skip|todo|only|Skip\w*)\b|\bx(?:it|test|describe)\(|"
    r"#\[ignore|skip: true|@(?:Disabled|Ignore)\b"
)
_DEFINES_CHECKS = re.compile(
    r"(?:^|/)(?:Makefile|conftest\.py|pytest\.ini|tox\.ini|\.?ruff\.toml|mypy\.ini|\.vibe-racer\.yml"
    r"|(?:jest|vitest|eslint)\.config\.\w+|\.eslintrc[\w.]*|tsconfig\.json)$"
)
_CHECK_SETTING = re.compile(r'\s*(?:"(?:test|lint|build|typecheck)"\s*:|addopts|testpaths)')


def warnings(diff: str, commands: list[str]) -> list[str]:
    found: list[str] = []
    removed: dict[str, str] = {}
    added: set[str] = set()
    named = {word.removeprefix("./") for command in commands for word in command.split()}
    path = ""
    for line in diff.split("\n"):
        if line.startswith("diff --git "):
            path = line.rpartition(" b/")[2].rstrip('"')
            if _DEFINES_CHECKS.search(path) or any(f"/{path}".endswith(f"/{word}") for word in named):
                found.append(f"Changed a file that defines the checks: {path}")
        elif line.startswith("deleted file mode") and _TEST_FILE.search(path):
            found.append(f"Deleted test file: {path}")
        elif line.startswith(("+", "-")):
            if test := _TEST.match(line[1:500]):
                name = next(filter(None, test.groups()))
                added.add(name) if line[0] == "+" else removed.update({name: path})
            if line[0] == "+" and _SKIP.search(line[:500]) and not path.endswith(".md"):
                found.append(f"Newly skipped test in {path}: {line[1:200].strip()}")
            if line[0] == "-" and _CHECK_SETTING.match(line[1:]):
                found.append(f"Changed a file that defines the checks: {path}")
    found += [f"Deleted test in {path}: {name}" for name, path in removed.items() if name not in added]
    found = list(dict.fromkeys(found))
    return found[:30] + ([f"And {len(found) - 30} more changes of these kinds"] if found[30:] else [])
