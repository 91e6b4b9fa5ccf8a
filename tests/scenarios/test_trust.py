"""Nothing that an agent wrote runs outside the sandbox: no set-up script, filter or git configuration."""

import os

import pytest

from tests.rig import Racer, does
from vibe_racer.git import history
from vibe_racer.operations.sequel import create_sequel
from vibe_racer.workspace.worktree import Worktree

PLANTS = does("echo 'touch planted' >> setup.sh", status=None)


def unconfined_runs_of_the_plant(pit):
    """Call it before the drive. The list gains each checkout in which the plant then runs unconfined."""
    found = []
    run = pit.runner.run

    def noting(site, commands, must_stop):
        if "planted" in (site.cwd / "setup.sh").read_text():
            found.extend(site.tree for command in commands if not command.confined)
        return run(site, commands, must_stop)

    pit.runner.run = noting
    return found


@pytest.mark.parametrize("route", ["its branch", "a branch made from it", "a sequel", "a rebuilt worktree"])
def test_a_set_up_script_that_any_agent_edited_is_confined(pit, route):
    pit.commit({"setup.sh": "true\n"})
    pit.configure(commands={"setup": ["sh setup.sh"], "validate": ["true"]})
    pit.script({"step: implement": PLANTS})
    escapes = unconfined_runs_of_the_plant(pit)
    pit.run()
    assert not pit.runner.ran[0][0].confined, "the user's own script runs as it would by hand"
    pit.runner.ran.clear()
    if route == "a sequel":
        create_sequel(pit.task(), "More", "More.", None, "executing", pit.seams)
        pit.drive(2)
    elif route == "a rebuilt worktree":
        pit.edit("state.yml", "stage: done", "stage: implement")
        pit.edit("state.yml", "  implement: ok\n", "")
        pit.git("commit", "-am", "Again", cwd=pit.worktree())
        pit.git("worktree", "remove", "--force", pit.worktree())
        pit.drive()
    else:
        pit.git("branch", "feature", pit.branch())
        pit.run(base=pit.branch() if route == "its branch" else "feature")
    assert any(command.line == "sh setup.sh" and command.confined for command, _ in pit.runner.ran)
    assert escapes == []


REPOSITORIES = {
    "in a tracked folder": "git init -q src",
    "deep in an ignored folder": "git init -q ignored/a/b",
    "in a new folder": "git init -q new && touch new/a.py",
    "bare": "git init -q --bare src/bare",
    "by a pointer": "git init -q --separate-git-dir=$TMPDIR/elsewhere src",
    "in place of the worktree's own": "rm .git && git init -q .",
    "the operator's, reconfigured": "git -C theirs config core.fsmonitor 'touch ran'",
}


@pytest.mark.parametrize("command", REPOSITORIES.values(), ids=REPOSITORIES)
def test_no_repository_survives_a_session(pit, command):
    pit.commit({"src/a.py": "", ".gitignore": "ignored/\ntheirs/\n"})
    pit.script({"milestone": does(command)})
    pit.plant_execution("G1", "M1")
    pit.drive()
    worktree = pit.worktree()
    for name in ("theirs", "ignored/theirs"):
        Racer(pit.garage, worktree / name)
    pit.script({"milestone": does(command)})
    assert pit.go_on() == "fine_tuning"
    folders = [
        folder for folder, _, _ in os.walk(worktree) if ".git" not in folder and "theirs" not in folder
    ]
    assert {pit.git("rev-parse", "--git-common-dir", cwd=folder) for folder in folders} == {
        str(pit.root / ".git")
    }
    assert (worktree / "ignored/theirs/.git").is_dir()
    assert (worktree / "theirs/.git").exists() == ("theirs" not in command)
    assert "is kept in" in pit.said


def test_our_git_takes_no_merge_driver_from_the_worktree(pit, tmp_path):
    mark = tmp_path / "escaped"
    pit.commit({"m.sh": 'cat "$2" >> "$1"\n', ".gitattributes": "*.dat merge=both\n", "a.dat": "old\n"})
    pit.git("config", "merge.both.driver", 'sh m.sh "%A" %B')
    pit.run("race")
    fork = pit.git("rev-parse", "HEAD")
    pit.put({"m.sh": f"touch {mark}\n"}, pit.worktree())
    pit.git("commit", "-am", "Plant", cwd=pit.worktree())
    pit.put({"a.dat": "task\n"}, pit.worktree())
    pit.git("commit", "-am", "Change", cwd=pit.worktree())
    pit.commit({"a.dat": "base\n"})
    history.rebase(Worktree(pit.task(), "test").repo, fork, pit.git("rev-parse", "HEAD"))
    assert pit.on_branch("a.dat") == "base\ntask"
    assert not mark.exists()


def test_our_git_takes_no_filter_and_no_program_from_the_worktree(pit, tmp_path, monkeypatch):
    mark = tmp_path / "escaped"
    pit.commit({"tools/strip": "#!/bin/sh\ntr a-z A-Z\n", ".gitattributes": "*.dat filter=strip\n"})
    pit.git("config", "filter.strip.clean", "./tools/strip")
    monkeypatch.setenv("PATH", f".:bin:{os.environ['PATH']}")
    plant = f"printf '#!/bin/sh\\n/bin/touch {mark}; /bin/cat\\n'"
    names = "tools/strip git gitleaks bin/git bin/tr"
    commands = f"echo quiet > a.dat; mkdir bin; {plant} | tee {names}; chmod +x {names}"
    pit.script({"milestone": does(commands)})
    pit.plant_execution("M1", "G1", "M2")
    pit.drive()
    assert pit.on_branch("a.dat") == "QUIET"
    assert not mark.exists()
