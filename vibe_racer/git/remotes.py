"""The only code that pushes. It never forces, and moves nothing but the one branch that it is given."""

import re
from dataclasses import dataclass

from vibe_racer import secrets
from vibe_racer.errors import Problem
from vibe_racer.git import peek
from vibe_racer.git.repo import GitError, Repo

_ASK_SECONDS = 60
_TRANSFER_SECONDS = 600
_NO_LOGIN = r"Authentication failed|could not read (?:Username|Password)|Permission denied \(|Host key verif"
_PROTECTED = r"protected branch|GH006|GH013|rule violations|hook declined|refusing to allow"
_NO_RIGHT = r"Permission to \S+ denied|error: 403|Write access to repository not granted"


class TryAgain(Problem):
    """The remote cannot be reached, or someone else pushed first."""


@dataclass(frozen=True)
class Route:
    """Where a base branch lives, and where work for it is pushed. They differ for a fork."""

    remote: str
    branch: str
    push_remote: str


def route(checkout: Repo, base: str) -> Route:
    config = checkout.config
    names = checkout.run("remote").split()
    if not names:
        raise Problem(f"{checkout.top} has no remote. Add one: git remote add origin URL")
    remote = config.get(f"branch.{base}.remote", "")
    branch = config.get(f"branch.{base}.merge", base).removeprefix("refs/heads/")
    if remote not in names:
        remote = "origin" if "origin" in names else names[0]
        branch = base
        prefix, _, rest = base.partition("/")
        if prefix in names and rest:  # a base such as origin/main
            remote = prefix
            branch = rest
    pushed_to = config.get(f"branch.{base}.pushremote") or config.get("remote.pushdefault")
    return Route(remote, branch, pushed_to if pushed_to in names else remote)


def addresses(checkout: Repo, remote: str) -> list[str]:
    """As it is written, and after `insteadOf`: either may be the one that names the host."""
    return [checkout.config.get(f"remote.{remote}.url", ""), checkout.run("remote", "get-url", "--", remote)]


def _explained(error: GitError, remote: str, doing: str) -> Problem:
    said = re.sub(secrets.URL_WITH_LOGIN, "://", secrets.mask(str(error)))
    lines = [line.strip() for line in said.splitlines()]
    details = "".join(f"\n  {line}" for line in (lines[1:] or lines)[:12] if line not in ("", "remote:"))
    opening = f"Cannot {doing} {remote}, and nothing is lost."
    if re.search(_NO_LOGIN, said):
        advice = "git has no login there that works without a prompt. Try: gh auth setup-git"
    elif re.search(_NO_RIGHT, said):
        advice = (
            "You may not write there. Add your fork as a remote, then: git config remote.pushDefault NAME"
        )
    elif re.search(_PROTECTED, said):
        advice = "The branch is protected, or a rule of the repository forbids this push."
    else:
        return TryAgain(f"{opening} Try again once it can be reached.{details}")
    return Problem(f"{opening} {advice}{details}")


def tips(checkout: Repo, remote: str, pattern: str) -> dict[str, str]:
    """The commit of each of the remote's branches that match."""
    try:
        listing = checkout.run("ls-remote", "--", remote, f"refs/heads/{pattern}", seconds=_ASK_SECONDS)
    except GitError as error:
        raise _explained(error, remote, "reach") from None
    pairs = (line.split("\t") for line in listing.splitlines())
    return {ref.removeprefix("refs/heads/"): commit for commit, ref in pairs}


def fetch(checkout: Repo, remote: str, branch: str) -> str | None:
    """Bring the remote-tracking branch up to date, and return its commit. None if there is no such branch."""
    tip = tips(checkout, remote, branch).get(branch)
    tracking = f"refs/remotes/{remote}/{branch}"
    if tip is None or tip == peek.commit_of(checkout.top, tracking):
        return tip
    options = ("--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head")
    try:
        # Without an empty --refmap, the user's own refspecs would move other refs too.
        refspec = f"+refs/heads/{branch}:{tracking}"
        checkout.run("fetch", *options, "--refmap=", "--", remote, refspec, seconds=_TRANSFER_SECONDS)
    except GitError as error:
        raise _explained(error, remote, "fetch from") from None
    return peek.commit_of(checkout.top, tracking)


def _uses_lfs(checkout: Repo, commit: str) -> bool:
    attributes = ":(glob)**/.gitattributes"
    is_set_up = "filter.lfs.clean" in checkout.config
    return is_set_up and checkout.succeeds("grep", "--quiet", "filter=lfs", commit, "--", attributes)


def push(checkout: Repo, remote: str, commit: str, branch: str) -> None:
    options = ("--quiet", "--no-follow-tags", "--no-recurse-submodules")
    try:
        if _uses_lfs(checkout, commit):  # its pre-push hook would do this, but our git runs no hooks
            checkout.run("lfs", "push", remote, commit, seconds=_TRANSFER_SECONDS)
        checkout.run(
            "push", *options, "--", remote, f"{commit}:refs/heads/{branch}", seconds=_TRANSFER_SECONDS
        )
    except GitError as error:
        if "! [rejected]" in str(error):
            raise TryAgain(f"Someone has just pushed to {branch}. Try again, to take that in.") from None
        raise _explained(error, remote, "push to") from None
