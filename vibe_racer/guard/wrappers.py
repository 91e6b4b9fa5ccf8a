"""Programs that run other programs, and the command that each would run."""

import re
import shlex

from vibe_racer.guard.shell import UNKNOWN

SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh")

# For each: the options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "env": ("-u -C --unset --chdir", 0),
    "xargs": ("-a -d -E -I -L -n -P -s --max-args --max-procs --delimiter --arg-file", 0),
    "timeout": ("-k -s --signal --kill-after", 1),
    "nice": ("-n", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "time": ("-f -o", 0),
    "exec": ("-a", 0),
    "flock": ("-w -E", 1),
    "taskset": ("", 1),
    "strace": ("-e -o -s", 0),
    "parallel": ("-j", 0),
    "npx": ("-p --package", 0),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "coproc", "unshare"), ("", 0)),
    **dict.fromkeys(("bunx", "uvx", "caffeinate", "xvfb-run", "cross-env", "noglob"), ("", 0)),
}
_RUNNERS = {
    *((tool, "run") for tool in ("uv", "poetry", "pipenv", "pdm", "hatch", "pixi", "conda")),
    *((tool, "exec") for tool in ("npm", "pnpm", "yarn", "bundle")),
}


def after_options(words: list[str], with_value: str) -> list[str]:
    index = 0
    while index < len(words) and words[index].startswith("-"):
        if words[index] == "--":
            return words[index + 1 :]
        index += 2 if words[index] in with_value.split() else 1
    return words[index:]


def inner_commands(name: str, arguments: list[str]) -> list[list[str]]:
    if name == "find":
        starts = [n + 1 for n, word in enumerate(arguments) if word in ("-exec", "-execdir", "-ok", "-okdir")]
        ends = [n for n, word in enumerate(arguments) if word in (";", "+")] + [len(arguments)]
        found = [arguments[start : next(end for end in ends if end >= start)] for start in starts]
        return [[word.replace("{}", UNKNOWN) for word in command] for command in found]
    if (name, *arguments[:1]) in _RUNNERS:
        return [after_options(arguments[1:], "--with --python -p --extra --group --project --directory -n")]
    if name not in _WRAPPERS or (name == "command" and arguments[:1] in (["-v"], ["-V"])):
        return []
    if name == "env" and (split := re.match(r"(?:-S|--split-string=?)(.*)", " ".join(arguments), re.S)):
        return [["env", *shlex.split(split[1])]]
    with_value, operands = _WRAPPERS[name]
    command = after_options(arguments, with_value)[operands:]
    while command and re.match(r"\w+=", command[0]):
        command = command[1:]
    if command[:1] == ["-c"]:
        return [["sh", *command]]
    if name in ("xargs", "parallel") and command:
        return [[*(word.replace("{}", UNKNOWN) for word in command), UNKNOWN]]
    return [command]


def inner_script(name: str, arguments: list[str], stdin: str | None) -> str | None:
    """The shell code that a call would run, where that is not a file."""
    if name == "eval":
        return " ".join(arguments)
    if name == "watch":
        return " ".join(after_options(arguments, "-n"))
    if name == "trap":
        return "".join(after_options(arguments, "")[:1])
    if name == "alias":
        return "\n".join(word.partition("=")[2] for word in arguments)
    if name not in (*SHELLS, "source", "."):
        return None
    with_value = " ".join(
        word for word in arguments if re.fullmatch(r"-[a-z]*[oO]|--rcfile|--init-file", word)
    )
    operands = after_options(arguments, with_value)
    options = arguments[: len(arguments) - len(operands)]
    if any(re.fullmatch(r"-[a-z]*c[a-z]*", option) for option in options):
        return "".join(operands[:1])
    if operands[:1] == [UNKNOWN]:
        return UNKNOWN
    from_stdin = operands[:1] in ([], ["/dev/stdin"], ["/dev/fd/0"]) or "-s" in options
    if from_stdin and not {"--version", "--help"} & set(options):
        return UNKNOWN if stdin is None else stdin
    return None
