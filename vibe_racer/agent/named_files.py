"""Which of the checkout's files a tool call is about."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_WORD = re.compile(r"[^\s'\"`;|&<>()=]+")
_MAX_WORDS = 200


def in_call(tool: str, arguments: Mapping[str, Any], cwd: Path, top: Path) -> list[Path]:
    """Each from `top`. In a command, any word counts that is the name of a file."""
    if tool == "Bash":
        words = _WORD.findall(str(arguments.get("command")))[:_MAX_WORDS]
        names = [word for word in words if os.path.isfile(cwd / word)]  # noqa: PTH113 - never raises
    else:
        names = [str(arguments["file_path"])] if arguments.get("file_path") else []
    paths = dict.fromkeys(Path(os.path.normpath(cwd / name)) for name in names)
    return [path.relative_to(top) for path in paths if path.is_relative_to(top)]
