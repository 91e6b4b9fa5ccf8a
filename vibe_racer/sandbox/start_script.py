"""The shell lines that run before each command.

`claude` itself is not confined, so whatever points into the tree, such as its virtualenv, is set here.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from shlex import quote

from vibe_racer.sandbox.policy import SandboxPolicy

NOT_CONFINED = "vibe-racer: this command would not be confined as asked, so it was not run."
_REFUSE = f"echo {quote(NOT_CONFINED)} >&2; exit 126"


def exports(variables: Mapping[str, str]) -> str:
    return "".join(f"export {name}={quote(value)}\n" for name, value in variables.items())


def around_path(first: Path, last: Path) -> str:
    return f'export PATH={quote(str(first))}:"$PATH":{quote(str(last))}\n'


def under(policy: SandboxPolicy, closed_file: Path) -> str:
    """Make sure that the policy holds, and furnish the empty folders that stand for the closed ones."""
    # A company's managed settings outrank ours, and can switch the sandbox off without a word.
    lines = [f"if {{ true <{quote(str(closed_file))}; }} 2>/dev/null; then {_REFUSE}; fi"]
    for path in map(quote, map(str, policy.disguised)):
        lines.append(f"if [ -s {path} ] && ! grep -q '^fake_value_' {path}; then {_REFUSE}; fi")
    if sys.platform == "linux":
        expected = [Path.home() / ".cache", Path("/var/tmp"), *(link.parent for link in policy.links)]
        expected += policy.expected
        if runtime := os.environ.get("XDG_RUNTIME_DIR"):
            expected.append(Path(runtime))
        lines.append(f"mkdir -p {' '.join(quote(str(folder)) for folder in expected)} 2>/dev/null")
        for link, target in policy.links.items():
            lines.append(f"ln -sT -- {quote(target)} {quote(str(link))} 2>/dev/null")
    return "".join(f"{line}\n" for line in lines)
