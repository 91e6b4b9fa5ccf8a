"""A failure in words. An unexpected one gets one line, and its traceback goes to a file."""

import platform
import time
import traceback
from contextlib import suppress

from vibe_racer import __version__, secrets
from vibe_racer.errors import Problem
from vibe_racer.home import home, private_folder


def describe(error: BaseException) -> str:
    if isinstance(error, Problem):
        return str(error)
    with suppress(OSError), (private_folder() / "errors.log").open("a") as log:
        log.write(
            f"\n{time.ctime()}: vibe-racer {__version__}, Python {platform.python_version()}, "
            f"{platform.platform()}\n"
        )
        log.write(secrets.mask("".join(traceback.format_exception(error))))
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return f"Unexpected {type(error).__name__}: {error}. The details are in {home() / 'errors.log'}"
