"""No session commits, moves a branch or publishes. git and gh have allow-lists, so aliases fail too."""

import re

from vibe_racer.guard.policy import Denied
from vibe_racer.guard.wrappers import after_options

_GIT_FREE = """
    status diff log show blame annotate grep ls-files ls-tree ls-remote rev-parse rev-list merge-base cat-file
    describe shortlog add mv rm restore apply clean check-ignore check-attr diff-tree diff-files diff-index
    for-each-ref show-ref show-branch name-rev version help archive format-patch range-diff cherry var
    count-objects hash-object whatchanged check-ref-format merge-tree fsck
""".split()  # noqa: SIM905
_GIT_VIEWS = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "submodule": ("", "status", "summary"),
    "remote": ("", "show", "get-url"),
    "reflog": ("", "show", "HEAD"),
    "lfs": ("ls-files", "status", "version"),
    "notes": ("", "list", "show"),
}
_LISTING = r"-l|--list|--(?:no-)?(?:contains|merged)|--points-at"
_LISTING_ONLY = rf"{_LISTING}|-[arvn\d]+|--(?:all|remotes|verbose|show-current|sort|format|(?:no-)?color).*"
_GIT_SAFE_SETTINGS = (
    r"color\.|core\.quotepath|core\.pager=(?:cat)?$|diff\.(?:renames|noprefix)|log\.|safe\.|advice\."
)
_FORGE_VIEWS = ("view", "list", "diff", "checks", "status")
_PUBLISHERS = {
    **dict.fromkeys(
        ("npm", "pnpm", "yarn", "bun", "cargo", "poetry", "uv", "hatch", "flit", "pdm"), "publish"
    ),
    **dict.fromkeys(("docker", "podman", "gem", "helm"), "push"),
    "twine": "upload",
}
_INSTEAD = "The pipeline commits your work when you finish, and the operator merges and releases it."


def _git_is_harmless(command: str, arguments: list[str]) -> bool:
    options = [word for word in arguments if word.startswith("-")]
    before_paths = arguments[: arguments.index("--")] if "--" in arguments else arguments
    operands = [word for word in before_paths if not word.startswith("-")]
    if command == "fetch":
        moves_branch = any(re.search(r":(?!refs/remotes/|//)", word) for word in operands[1:])
        return not moves_branch and not any(word.startswith(("--upload", "--refmap")) for word in options)
    if command in ("branch", "tag"):
        lists = any(re.match(_LISTING, word) for word in options)
        return all(re.fullmatch(_LISTING_ONLY, word) for word in options) and (lists or not operands)
    if command == "checkout":
        return ("--" in arguments[:-1] or operands == ["."]) and set(options) <= {"--", "-q", "-f"}
    if command == "reset":
        return operands[:1] in ([], ["HEAD"], ["."]) and set(options) <= {"--", "-q", "--quiet", "--mixed"}
    if command == "config":
        reads = any(re.match(r"--get|--list|-l$", word) for word in options) or operands[:1] in (
            ["get"],
            ["list"],
        )
        return reads or (
            len(operands) == 1 and "." in operands[0] and set(options) <= {"--local", "--global"}
        )
    if command == "symbolic-ref":
        return len(operands) == 1 and set(options) <= {"--short", "-q", "--quiet"}
    return command in _GIT_FREE or "".join(operands[:1]) in _GIT_VIEWS.get(command, ())


def _check_git(arguments: list[str]) -> None:
    rest = after_options(arguments, "-C -c --git-dir --work-tree --namespace")
    own = arguments[: len(arguments) - len(rest)]
    for option, value in zip(own, [*own[1:], ""], strict=False):
        unsafe = option == "-c" and not re.match(_GIT_SAFE_SETTINGS, value, re.I)
        if unsafe or option.startswith(("--config-env", "--exec-path=")):
            raise Denied(
                "git's configuration may not be overridden here. Run the command without that option."
            )
    if rest and not _git_is_harmless(rest[0], rest[1:]):
        raise Denied(
            f"This form of `git {rest[0]}` is not allowed in a session. {_INSTEAD} You may inspect (status, "
            "diff, log, show, fetch), and undo your own edits with `git restore FILE`."
        )


def _check_forge(name: str, arguments: list[str]) -> None:
    group, *rest = after_options(arguments, "-R --repo") or ["help"]
    if group == "api":
        sent = " ".join(rest)
        methods = re.findall(r"(?:-X|--method)[ =]?(\S+)", sent)
        has_body = re.search(r"(?:^| )(?:-i?[fF]|--field|--raw-field|--input)", sent)
        allowed = {method.upper() for method in methods} <= {"GET"} and not has_body
    else:
        action = "".join(after_options(rest, "-R --repo")[:1])
        allowed = group in ("help", "version", "search", "status") or (
            action in _FORGE_VIEWS and group != "auth"
        )
    if not allowed:
        raise Denied(f"`{name}` may only read here, as in `{name} pr view` or `{name} pr list`. {_INSTEAD}")


def check(name: str, arguments: list[str]) -> None:
    if name == "git" or re.match(r"git-(?:push|commit|merge|send-pack|update-ref|receive-pack)$", name):
        _check_git([*name.split("-", 1)[1:], *arguments])
    elif name in ("gh", "glab", "hub"):
        _check_forge(name, arguments)
    elif _PUBLISHERS.get(name) in arguments[:3] and "--dry-run" not in arguments:
        raise Denied(f"Sessions never publish. {_INSTEAD}")
