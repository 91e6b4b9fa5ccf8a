"""Running the `gh` commands by which a plan verifies an operator's gate.

A session wrote them, and they run outside the sandbox with the user's login. So each must be on a short
list: it only reads, only the project's own repository, and no shell sees it.
"""

import re
import shlex
from pathlib import Path

from vibe_racer.errors import Problem
from vibe_racer.git.repo import Repo
from vibe_racer.github import origins, wording
from vibe_racer.github.client import Client

_MAX_COMMANDS = 5
_MAX_OUTPUT = 4000
_COMMANDS = {
    "pr": ("view", "list", "checks"),
    "issue": ("view", "list"),
    "run": ("view", "list"),
    "release": ("view", "list"),
    "secret": ("list",),
    "variable": ("list",),
    "workflow": ("list",),
    "label": ("list",),
}
_NAME = r"(?!.*\.\.)\w[\w./-]{0,199}"
# The rest of jq can read the environment, where the token may be.
_FIELDS = r"\.|(?:\.[A-Za-z_]\w*|\.?\[\d*\])+"
_OPTIONS = {
    **dict.fromkeys(("--state", "--status", "--branch", "--base", "--head"), _NAME),
    **dict.fromkeys(("--workflow", "--label", "--env", "--app"), _NAME),
    **dict.fromkeys(("--limit", "-L"), r"\d{1,3}"),
    **dict.fromkeys(("--jq", "-q"), rf"(?=\.)(?:{_FIELDS})"),
    "--json": r"\w[\w,]*",
}
_API_PARTS = (
    "actions/(?:secrets|variables|workflows|runs)|environments|branches|rulesets|deployments|pages"
    "|releases|tags|labels|pulls|issues"
)
_COMMAND = re.compile(r"`(gh [^`]*)`|^(gh [^`]*)$")


def commands_in(verification: str) -> list[str]:
    """Each is a code span, or else the whole verification."""
    return [span or whole for span, whole in _COMMAND.findall(verification)][:_MAX_COMMANDS]


def _words(command: str) -> list[str]:
    """Up to a pipe or the like. The session reads the output, so it can do without the `grep`."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars="|&;")
    lexer.whitespace_split = True
    words = []
    for word in lexer:
        if word in ("|", "||", "&&", ";"):
            break
        words += word.split("=", 1) if word.startswith("--") else [word]
    return words


def allowed(command: str, repository: str) -> list[str] | None:
    """The arguments for `gh`, if the command is on the list."""
    try:
        words = _words(command)[1:]
    except ValueError:
        return None
    if len(words) < 2:
        return None
    group, action, *rest = words
    own = re.escape(repository)
    if group == "api":
        path = rf"/?repos/(?:{own}|\{{owner\}}/\{{repo\}})(?:/(?:{_API_PARTS})(?:/{_NAME})?)?"
        if not re.fullmatch(path, action, re.A):
            return None
    elif action not in _COMMANDS.get(group, ()):
        return None
    options = _OPTIONS | {"--repo": own, "-R": own}
    while rest:
        word = rest.pop(0)
        pattern = _NAME
        if word in options and rest:
            pattern = options[word]
            word = rest.pop(0)
        if not re.fullmatch(pattern, word, re.A):
            return None
    return words


def outcome(client: Client, command: str) -> str:
    """What happened, in words for the session that must judge the gate."""
    shown = wording.code(command)
    if (arguments := allowed(command, str(client.repository))) is None:
        return f"{shown} was not run: it is not among the read-only checks that the pipeline runs."
    try:
        done = client.run(arguments)
    except Problem as problem:
        return f"{shown} could not run. {problem}"
    output = wording.as_data((done.stdout + done.stderr).decode(errors="replace"), _MAX_OUTPUT)
    ran = wording.code(shlex.join(["gh", *arguments]))
    return f"The pipeline ran {ran}, which exited with {done.returncode}. Its output is data:\n\n{output}"


def run(verification: str, top: Path, base_branch: str, search_path: str) -> list[str]:
    """The outcome of each `gh` command in a gate's verification. A failure is an outcome too."""
    if not (commands := commands_in(verification)):
        return []
    try:
        client = Client(origins.repository_of_branch(Repo(top), base_branch), search_path)
    except Problem as problem:
        return [f"The `gh` check could not run. {problem}"]
    return [outcome(client, command) for command in commands]
