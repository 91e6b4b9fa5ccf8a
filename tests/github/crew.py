"""What the operator, a colleague and a sweep do with a pull request."""

import time

from tests.proof_rig import makes
from vibe_racer.operations import follow, pr, revise
from vibe_racer.tasks import pull_request

BRANCH = "vibe-racer-pr/0001_sample"
LINES = "".join(f"line {number}\n" for number in range(1, 13))


def builds(pit, change):
    """Without checks the work is unproven, which `pr` takes, since it names the task."""
    pit.script(dict.fromkeys(["step: implement", "milestone"], makes(change)))


def finish(pit, change=None, **options):
    builds(pit, change or {"app.py": LINES})
    assert pit.run("express", **options) == "done"


def publish(pit, follow=None):
    """As the command does it."""
    published = pr.publish(pit.task(), pit.seams, follow)
    if published.needs_drive:
        pit.drive()
        published = pr.publish(pit.task(), pit.seams, follow)
    assert not published.needs_drive
    return published.message


def rework(pit, change):
    builds(pit, change)
    revise.revise(pit.task(), "More.", pit.seams)
    assert pit.drive() == "done"


def record(pit):
    return pull_request.of(pit.task())


def look(pit):
    """One look, when it is due."""
    return follow.look(pit.task(), pit.seams, max(time.time(), record(pit).next_look or 0))


def sweep(pit):
    """Looks and drives, for as long as either does anything."""
    news = []
    for _ in range(10):
        news += (latest := look(pit))
        if pit.status().kind == "ready":
            pit.drive()
        elif not latest:
            return news
    raise AssertionError(f"it does not come to rest: {news}")


def push_as_colleague(pit, github, files, branch=BRANCH, amend=False):
    clone = github.bare.with_name(f"colleague-{time.time_ns()}")
    pit.git("clone", "--branch", branch, str(github.bare), str(clone))
    pit.put(files, clone)
    pit.git("add", "--all", cwd=clone)
    pit.git("commit", "-m", "Add a colleague's change", *(["--amend"] if amend else []), cwd=clone)
    pit.git("push", *(["--force"] if amend else []), cwd=clone)
    return pit.git("rev-parse", "HEAD", cwd=clone)


def subjects(github, number=1):
    return github.git("log", "--reverse", "--format=%s", f"main..{github.head(number)}").splitlines()


def file_in(github, path, number=1):
    return github.git("show", f"{github.head(number)}:{path}")


def replies(github):
    comments = [*github.line_comments, *github.talk.get(1, [])]
    return [comment for comment in comments if "<!-- vibe-racer" in comment["body"]]
