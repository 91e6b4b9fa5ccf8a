"""The expected ways to stop. Anything else is a bug, and gets a traceback in the log file."""


class Problem(Exception):
    """Something the user can fix. The message names the cause and, where there is one, the remedy."""


class Halt(Problem):
    """The machine is in the way (no login, a blocked commit). The task keeps its stage."""


class Stopped(Exception):
    """A person ended the run: Ctrl-C, Cancel or `drop`."""
