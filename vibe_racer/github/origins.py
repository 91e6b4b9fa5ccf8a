"""The repositories on GitHub behind a project's remotes."""

from vibe_racer.errors import Problem
from vibe_racer.git import remotes
from vibe_racer.git.repo import Repo
from vibe_racer.github import addresses
from vibe_racer.github.addresses import Repository


def repository_of(checkout: Repo, remote: str) -> Repository:
    for url in remotes.addresses(checkout, remote):
        if found := addresses.repository_at(url):
            return found
    raise Problem(f"The remote '{remote}' is no repository on GitHub. See: git remote get-url {remote}")


def repository_of_branch(checkout: Repo, branch: str) -> Repository:
    return repository_of(checkout, remotes.route(checkout, branch).remote)
