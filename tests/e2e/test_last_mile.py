"""The morning after, through the installed command and the real sandbox."""

import shutil

from tests.e2e.test_filters_and_signing import sign_with_ssh
from tests.landing_rig import files_of, listed, resolves
from tests.proof_rig import makes
from tests.rig import does, in_turn

SHORT = "steps:\n  - {name: implement, prompt: implement, access: write}\n"
ONLY_CODE = '#!/bin/sh\ntest "$(git diff --cached --name-only | grep -c -v -e names.py -e big/)" = 0\n'


def test_review_a_conflict_and_a_signed_landing_with_hooks_and_lfs(sandboxed, need, tmp_path):
    need(shutil.which("git-lfs") and shutil.which("ssh-keygen"), "git-lfs and ssh-keygen")
    racer = sandboxed
    racer.git("lfs", "install", "--local")
    racer.commit(
        listed() | {".gitattributes": "big/* filter=lfs -text\n", "vibe-racer-circuits/short.yml": SHORT}
    )
    sign_with_ssh(racer, tmp_path)
    racer.configure(commands={"validate": ["python names.py"]})
    settle = resolves(listed("one", "theirs"), "git show main:names.py; git status --short")
    racer.script({"step: implement": makes(listed("one") | {"big/a.md": "large\n"}), "conflicts": settle})
    assert "vibe-racer land 1" in racer("run", "List one", "--circuit", "short")
    racer.commit(listed("theirs"))

    wall = racer("pitwall")
    assert "Ready to land" in wall
    assert "1 behind main" in wall
    assert "Would conflict in names.py" in wall
    assert '+    "one",' in racer("diff", 1)
    assert "plans/" not in racer("diff", 1, "--stat")
    assert f"{racer.worktree()}\n" in racer("shell", 1, stdin="pwd\n")
    assert "name it" in racer("land", "--all")

    marks = '#!/bin/sh\necho "Files: $(git diff --cached --name-only | wc -l)" >> "$1"\n'
    racer.put({".git/hooks/pre-commit": ONLY_CODE, ".git/hooks/commit-msg": marks})
    assert "Landed on main" in racer("land", 1)
    assert '"theirs"' in str(racer.turns[-1].request.body["messages"][-2:]), "git works in that session"
    assert files_of(racer) == ["big/a.md", "names.py"]
    assert racer.git("log", "-1", "--format=%G? %s") == "G List one"
    assert racer.git("log", "-1", "--format=%B").endswith("Files: 2")
    assert (racer.root / "big/a.md").read_text() == "large\n"
    assert (racer.root / "names.py").read_text() == listed("one", "theirs")["names.py"]
    assert "Removed task 1" in racer("clean")
    assert "Landed on main" in racer("show", 1)
    assert "List one" in racer("show", 1, "00_objective")
    assert "cleaned" in racer("land", 1, code=1)


def test_stop_then_a_note_from_a_file(racer):
    racer.script({"step: implement": in_turn(does("echo half > half.txt; sleep 300", status=None))})
    run = racer.start("run", "Greet", "--circuit", "express")
    racer.wait_for_sleep()
    assert "Stopped task 1" in racer("stop", 1)
    run.communicate(timeout=30)
    assert not racer.agents()
    assert racer.wall()[0]["group"] == "needs you"
    racer.script()
    racer("revise", 1, "--file", "-", stdin="Say it in French")
    assert "Say it in French" in str(racer.turns[0].request.body["messages"])
    assert racer.stage() == "done"
    assert racer.on_branch("half.txt") == "half"
