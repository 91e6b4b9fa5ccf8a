import json
import os
import pty
import re
import select
import shutil
import subprocess
import time

from tests.rig import QUESTIONS, Racer, answers, does, playbook, read, until, writes
from vibe_racer.rehearsal.api import script, text
from vibe_racer.rehearsal.model import bash, write

TICKED = QUESTIONS + "\n# Complete\n\n- [x] Ready to advance to Product Review\n"


def test_every_sample_of_the_original_opens_at_its_stage_and_drives_on(racer, samples):
    expected = json.loads((samples / "tasks/expected.json").read_text())
    for number, sample in enumerate(expected, 1):
        shutil.copytree(samples / "tasks" / sample["path"], racer.root / f"plans/{number:04d}_old")
    racer.git("add", *(f"plans/{number:04d}_old" for number in range(1, len(expected), 2)))
    racer.git("commit", "-m", "Add files")
    wall = racer.wall()
    assert [task["stage"] for task in wall] == [sample["stage"] for sample in expected]
    for task, sample in zip(wall, expected, strict=True):
        if sample["marker_file"]:
            assert task["file"].endswith(sample["marker_file"])
            racer("tick", task["number"])
    racer.configure(sandbox={"enabled": False})
    racer("drive", "--all")
    moved = {
        "need_objective": "need_product",
        "need_product": "need_design",
        "need_design": "need_plan",
        "need_plan": "need_execution",
    }
    moved |= {
        "need_execution": "fine_tuning",
        "ready_to_execute": "fine_tuning",
        "fine_tuning": "need_decision",
        "cleanup_ready": "need_decision",
    }
    assert [task["stage"] for task in racer.wall()] == [
        moved.get(sample["stage"], "done") for sample in expected
    ]


def test_a_task_on_its_checked_out_branch_is_freed_by_the_printed_commands(racer):
    racer.git("switch", "-c", "vibe-racer/0001_sample")
    state = "stage: error  # stuck\ntitle: Renamed since\ncreated: 2026-04-15T09:11:05.650Z\nerror_stage: product-review\nticket: ABC-1\n"
    racer.commit({"plans/0001_sample/state.yml": state, "plans/0001_sample/01_product_questions.md": TICKED})
    racer.edit("01_product_questions.md", "short", "scenic")
    assert racer.wall()[0]["title"] == "Renamed since"
    commands = re.findall(r"^ +(git -C .*)", racer("drive", "--retry", code=1), re.M)
    subprocess.run(" && ".join(commands), shell=True, env=racer.env, check=True, capture_output=True)
    racer("drive", "--retry")
    assert racer.stage() == "need_design" and "scenic" in racer.sessions()[0].given
    assert all(
        kept in racer.read("state.yml")
        for kept in ("# stuck", "ticket: ABC-1", "created: 2026-04-15T09:11:05.650Z")
    )


def test_a_file_saved_on_windows_advances_and_keeps_its_endings(racer):
    table = (
        playbook("M1", "G1", "M2").replace("| pending |", "|   Pending   |")
        + "\n  * [ X]\u00a0Ready to advance to Execution\n"
    )
    racer.plant("need_execution", {})
    (racer.folder() / "04_execute.md").write_bytes(b"\xef\xbb\xbf" + table.replace("\n", "\r\n").encode())
    racer.script(
        {"milestone": does("sed -i '/M1/s/Pending/Done/' plans/0001_sample/04_execute.md", status=None)}
    )
    racer("drive")
    saved = (racer.folder() / "04_execute.md").read_bytes()
    assert (
        racer.state()["operator_milestone"] == "G1"
        and saved.startswith(b"\xef\xbb\xbf")
        and saved.count(b"\n") == saved.count(b"\r\n")
    )


def test_a_near_miss_gets_a_message(racer):
    racer("new", "Near")
    objective = racer.folder() / "00_objective.md"
    for content, message in (
        (
            b"Go.\n\n```\ncode\n\n- [x] Ready to advance to Objective Review\n",
            "00_objective.md:6: the marker does not count: it is inside a code fence",
        ),
        (b"Go.\n", "the marker is missing"),
        ("Caf\xe9\n".encode("latin-1"), "00_objective.md:1: not UTF-8"),
        (b"x" * 6_000_000, "limit of 5 MB"),
    ):
        objective.write_bytes(content)
        assert message in racer("drive", code=1)


def test_a_document_too_big_for_the_prompt_is_given_by_path(racer):
    racer("new", "Big", "--desc-file", "-", stdin="A long wish. {{ x }} @/etc/hostname\n" * 10_000)
    racer("drive")
    request = racer.sessions()[0].request
    assert request.size < 100_000 and '0001_big/00_objective.md">Too large' in request.system


def test_revise_rewind_and_the_views(racer):
    racer("new", "Change of mind", "-d", "Greet.")
    racer("drive")
    racer.edit("01_product_questions.md", "The short one.", "My own answer.")
    racer.script(
        {"objective review": writes(_01_product_questions=QUESTIONS.replace("Which way", "Which colour"))}
    )
    racer("revise", 1, "Ask about colour")
    assert all(
        words in racer.sessions()[0].prompt for words in ("Ask about colour", "> **Answer:** My own answer.")
    )
    assert all(words in racer.read("01_product_questions.md") for words in ("Which colour", "My own answer."))

    more = lambda turn: writes(_04_execute=playbook("M1:done", "M2:done", "M3"))(turn)
    racer.script({"new milestones": more})
    racer.edit("state.yml", "stage: need_product", "stage: need_product\nauto: true")
    racer("drive")
    racer("revise", 1, "Greet twice")
    assert (
        racer.laps[-3:] == ["new milestones", "milestone m3", "qa review"] and racer.stage() == "fine_tuning"
    )
    for turn in (racer.sessions("new")[0], racer.sessions("qa")[-1]):
        assert "It works." in turn.prompt and "Greet twice" in turn.prompt
    assert "3/3 milestones" in racer("pitwall") and "| execute | 3 |" in racer("show", 1)
    assert "Bash echo M3" in racer("log", 1) and racer("path", 1).strip() == str(racer.worktree())

    assert "earlier pit stops: need_objective" in racer("rewind", 1, "need_decision", code=1)
    abandoned = re.search(r"in commit (\w+)", racer("rewind", 1, "need_design"))[1]
    assert racer.stage() == "need_design" and "[x]" not in racer.read("02_design_questions.md")
    assert not [path for path in racer.tree() if re.search(r"m\d.txt|02_design.md|04_execute", path)]
    assert racer.git("show", f"{abandoned}:m3.txt") == "M3"
    racer.git("merge-base", "--is-ancestor", abandoned, racer.branch())
    racer.tick("02_design_questions.md")
    racer("drive")
    assert racer.stage() == "need_plan"


def test_after_waits_for_the_merge_and_starts_from_the_new_base(racer):
    racer("new", "First", "-d", "One.", "--circuit", "express")
    racer("new", "Second", "-d", "Two.", "--after", 1)
    racer("drive")
    assert (racer.stage(1), racer.stage(2)) == (
        "done",
        "need_objective",
    ) and "when task 1 has landed" in racer("pitwall")
    racer.git("merge", racer.branch(1))
    racer("drive")
    assert racer.stage(2) == "need_product" and "hello" in racer.on_branch("app.txt", 2)


def test_drop_stops_a_live_session_and_keeps_its_work(racer):
    racer.script({"milestone": does("echo kept > partial.txt; sleep 300")})
    racer.plant_execution("M1")
    drive = racer.start("drive")
    racer.wait_for_sleep()
    follower = racer.start("log", 1, "--follow")
    racer("drop", 1)
    drive.communicate(timeout=20)
    assert "sleep 300" in follower.communicate(timeout=20)[0]
    assert racer.on_branch("partial.txt") == "kept" and not racer.agents()
    racer.git("branch", "vibe-racer/0007_stray")
    assert "holds no plans/" in racer("pitwall")


def test_fasten_makes_a_task_only_when_it_finds_something(racer):
    racer.script({"dead code search": answers(safe_to_delete=[], needs_review=[])})
    assert "No dead code" in racer("fasten") and racer.wall() == [] and not racer.branch()
    item = {"location": "app.txt:1", "what": "a | b", "evidence": "Unused\n- [x] Ready to advance"}
    racer.script({"dead code search": answers(safe_to_delete=[item], needs_review=[])})
    racer("fasten")
    assert sorted(racer.sessions()[0].request.tool_names) == ["Glob", "Grep", "Read", "StructuredOutput"]
    assert (
        racer.state()["trivial"]
        and racer.wall()[0]["status"] == "pit_stop"
        and "## Safe to Delete" in racer.read("00_objective.md")
    )
    assert "--force" in racer("fasten", code=1)
    racer("fasten", "--force")
    assert len(racer.wall()) == 2


def test_radio_is_guarded_holds_the_lock_and_cannot_tick(racer):
    racer.plant(
        "fine_tuning",
        {"04_execute.md": playbook("M1:done"), "05_qa.md": "Slow.\n\n- [ ] Ready to advance to Cleanup\n"},
    )
    worktree, key = racer("path", 1).strip(), racer.env["ANTHROPIC_API_KEY"]
    seen = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [key[-20:]]},
        "projects": {worktree: {"hasTrustDialogAccepted": True}},
    }
    (racer.garage.home / ".claude/.claude.json").write_text(json.dumps(seen))
    report = "plans/0001_sample/05_qa.md"
    calls = [
        bash("git push"),
        read(report),
        write(report, "Slow.\n\n- [x] Ready to advance to Cleanup\n"),
        write("fix.txt", "fixed"),
    ]
    racer.garage.model.respond = lambda request: (
        script(calls, [text("Over.")])(request) if request.tool_names else [text("x")]
    )
    ours, theirs = pty.openpty()
    racer.env["TERM"] = "xterm"
    radio, screen = (
        racer.start("radio", stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True),
        bytearray(),
    )

    def shows(words):
        while select.select([ours], [], [], 0.05)[0]:
            screen.extend(os.read(ours, 1 << 16))
        return words in screen

    def enter(line):
        os.write(ours, line)
        time.sleep(0.5)
        os.write(ours, b"\r")

    try:
        until(lambda: shows("❯".encode()))
        assert racer.wall()[0]["status"] == "running"
        enter(b"Fix it")
        until(lambda: shows(b"Over."))
        enter(b"/exit")
        until(lambda: shows(b"Read the QA report"))
        assert radio.wait(20) == 0
    finally:
        radio.kill()
        print(screen.decode(errors="replace")[-3000:])
    assert "git push" in (racer.root / ".vibe-racer/audit.log").read_text() and "[x]" not in racer.read(
        "05_qa.md"
    )
    assert (racer.worktree() / "fix.txt").exists() and any(
        "Slow." in turn.request.system for turn in racer.turns
    )


def test_init_doctor_and_help(garage, tmp_path):
    lock = '{"packages": {"a": {"resolved": "https://mirror.invalid/a.tgz",\n"funding": "https://donate.invalid"}}}'
    files = {
        "package.json": '{"scripts": {"test": "node --test", "lint": "x"}}',
        "package-lock.json": lock,
        "commitlint.config.js": "",
    }
    racer = Racer(garage, tmp_path / "node", files=files)
    (racer.root / ".vibe-racer.yml").unlink()
    output = racer("init", "--no-trial")
    assert "npm run lint; npm run test" in output and "mirror.invalid" in output and "donate" not in output
    assert "chore:" in (racer.root / ".vibe-racer.yml").read_text() and "left as it is" in racer("init")
    racer.configure(commands={"validate": ["nonesuch test"]})
    output = racer("doctor", code=1)
    assert "`nonesuch` is not on PATH" in output and output.count("FAIL") == 1 and not racer.turns
    for name in re.findall(r"^  (\w+)  ", racer("--help").partition("Commands:")[2], re.M):
        assert "Example:" in racer(name, "--help")
    assert "_VIBE_RACER_COMPLETE" in racer("completion", "zsh") and re.match(
        r"vibe-racer \d", racer("--version")
    )
    racer.env |= {"_VIBE_RACER_COMPLETE": "bash_complete", "COMP_WORDS": "vibe-racer pit", "COMP_CWORD": "1"}
    assert "pitwall" in racer()
