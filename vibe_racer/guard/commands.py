"""The decision on a Bash call."""

import re
from pathlib import Path

from vibe_racer.guard import interpreters, operands, paths, publishing, shell, wrappers
from vibe_racer.guard.policy import Denied, Policy
from vibe_racer.guard.shell import UNKNOWN, Call

MAX_COMMAND = 100_000
_MAX_CALLS = 2_000
_BLOCKED = {
    **dict.fromkeys(
        ("curl", "wget", "nc", "netcat", "ncat", "socat", "telnet", "ftp", "sftp", "ssh", "scp", "rsync"),
        "sessions do not use the network directly. Use the project's package manager, or a test, instead",
    ),
    **dict.fromkeys(
        ("sudo", "su", "doas", "pkexec", "chown", "dd", "mkfs"),
        "sessions do not administer the machine. If the work needs that, it is the operator's to do",
    ),
    "vibe-racer": "the pipeline moves the task on by itself once you finish",
}
_HIDDEN = (
    "The guard cannot tell what this would run. Name the program, and give it its arguments, in plain words."
)


class _Judge:
    def __init__(self, policy: Policy, cwd: Path) -> None:
        self.policy = policy
        self.cwd = cwd
        self.calls = 0
        self.variables = {"HOME": str(policy.home), "PWD": str(cwd), "TMPDIR": str(policy.scratch)}

    def script(self, text: str) -> None:
        for call in shell.parse(text, self.variables):
            for word in call.reads:
                operands.check_read(self.policy, word, self.cwd)
            for word in call.writes:
                operands.check_write(self.policy, word, self.cwd)
            self.call(call)

    def call(self, call: Call) -> None:
        self.calls += 1 + len(call.words) // 5
        if self.calls > _MAX_CALLS:
            raise Denied("This command is too long to check. Split it into smaller ones.")
        if not call.words:
            return
        program, *arguments = call.words
        name = program.rpartition("/")[2].lower()
        if UNKNOWN in name or (name != "[" and re.search(r"[*?\[]", name)):
            raise Denied(_HIDDEN)
        if reason := _BLOCKED.get(name.partition(".")[0] if name.startswith("mkfs") else name):
            raise Denied(f"`{name}` is not allowed: {reason}.")
        if name == "chmod":
            self._chmod(arguments)
        publishing.check(name, arguments)
        interpreters.check(name, arguments, call.stdin)
        script = wrappers.inner_script(name, arguments, call.stdin)
        inner = wrappers.inner_commands(name, arguments)
        if script is not None:
            self.variables.update(call.assigned)
            self.script(script)
        elif not inner or name == "find":
            operands.check(self.policy, name, arguments, self.cwd)
        for words in inner:
            self.call(Call(words, stdin=call.stdin))
        if name in ("cd", "pushd") and arguments[-1:] != ["-"]:
            self.cwd = paths.spellings(self.policy, (arguments or ["~"])[-1], self.cwd)[0]

    def _chmod(self, arguments: list[str]) -> None:
        places = [path for word in arguments[1:] for path in paths.spellings(self.policy, word, self.cwd)]
        inside = all(paths.within(path, self.policy.worktree, self.policy.scratch) for path in places)
        if not (places and inside and re.fullmatch(r"[ugoa]*\+x", arguments[0])) or "-R" in arguments:
            raise Denied("The only chmod allowed is `chmod +x FILE`, on a file in the worktree.")


def check(policy: Policy, command: str, cwd: Path) -> None:
    if len(command) > MAX_COMMAND:
        raise Denied("This command is over the limit of 100 KB. Write large files with the Write tool.")
    _Judge(policy, cwd).script(command)
