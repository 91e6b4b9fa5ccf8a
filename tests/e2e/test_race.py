import subprocess
import sys

from tests.rig import COMMAND, QUESTIONS, Racer, in_turn, playbook, says, until, writes


def test_a_whole_race_on_a_dirty_checkout_whose_trunk_is_master(garage, tmp_path):
    racer = Racer(
        garage,
        tmp_path / "a project",
        "master",
        {"README.md": "# Sample\n", "src/a.txt": "a\n", "CLAUDE.md": "Use tabs.\n"},
    )
    racer.configure(
        commands={"validate": ["test -f README.md"]}, models={"default": "model-a", "qa": "model-b"}
    )
    racer.git("switch", "-c", "side")
    racer.commit({"side.txt": "side\n"})
    racer.put({"staged.txt": "s\n", "src/a.txt": "edited\n", "loose.txt": "l\n"})
    racer.git("add", "staged.txt")
    before = racer.git("status", "--porcelain", "--branch")

    racer("new", "Say hello", "-d", "Greet the user.", cwd=racer.root / "src")
    stops = [
        "01_product_questions.md",
        "02_design_questions.md",
        "03_plan_questions.md",
        "04_execute.md",
        "05_qa.md",
    ]
    for file in stops:
        assert f"plans/0001_say-hello/{file}" in racer("drive", cwd=racer.root / "src")
        racer.tick(file)
    racer("drive")
    (run,) = racer.runs()
    assert (run["name"], run["state"]["name"]) == ("0001_say-hello", "Needs checklist")
    assert "06_decision.md" in run["state"]["message"]

    racer.edit("06_decision.md", "- [ ] Merge", "- [x] Merge")
    racer.edit("06_decision.md", "- [ ] Ready", "- [x] Ready")
    assert "06_decision.md:4: still open: And look" in racer("drive", code=1)
    assert "- [ ] Ready" in racer.read("06_decision.md")
    racer.tick("06_decision.md")
    racer("drive", cwd=racer.folder())

    reviews = ["objective review", "product review", "design review", "plan review"]
    assert racer.stage() == "done"
    assert racer.subjects() == [
        *("objective", *reviews, "M1", "M2", "execution complete", "QA review"),
        *("cleanup + decision checklist", "task 1 complete"),
    ]
    assert racer.git("status", "--porcelain", "--branch") == before
    assert [path for path in racer.tree() if "plans/" not in path] == [
        "CLAUDE.md",
        "README.md",
        "m1.txt",
        "m2.txt",
        "src/a.txt",
    ]
    assert racer.on_branch("src/a.txt") == "a"
    assert racer.git("status", "--porcelain", cwd=racer.worktree()) == ""

    (qa,), (design,), first = racer.sessions("qa"), racer.sessions("design"), racer.sessions("milestone")[0]
    assert "+M1" in qa.prompt and "side.txt" not in qa.prompt
    assert (qa.request.body["model"], design.request.body["model"]) == ("model-b", "model-a")
    assert sorted(design.request.tool_names) == ["Edit", "Glob", "Grep", "Read", "Write"]
    assert all(words in first.given for words in ("It greets.", "One file.", "Use tabs.", "# Sample"))
    assert "test -f README.md: passed" in racer.read("05_qa.md")

    (run,) = racer.runs()
    assert run["state"]["name"] == "Ready to land" and set(run["tags"]) == {
        "project:a project",
        "circuit:race",
    }
    wanted = {*reviews, "M1 (Part M1)", "M2 (Part M2)", "QA review", "cleanup", "decision checklist"}
    until(
        lambda: (
            wanted
            <= {lap["name"] for lap in racer.of_run("task_runs", run) if lap["state_type"] == "COMPLETED"}
        )
    )
    shown = {artifact["description"] for artifact in racer.of_run("artifacts", run)}
    assert {
        "01_product.md",
        "milestones",
        "progress",
        "validation",
        "diff",
        "run-brief.md",
    } <= shown
    assert any("echo M1" in log["message"] for log in racer.of_run("logs", run))

    racer.git("stash", "--include-untracked")
    racer.git("switch", "master")
    racer.git("merge", "--squash", racer.branch())
    racer.git("commit", "-m", "Squash")
    assert not racer.folder().is_symlink()
    assert "Removed task 1" in racer("clean")
    assert racer.branch() == "" and racer.wall()[0]["stage"] == "done"


def test_a_blank_answer_is_refused_and_unticked(racer):
    blank = "# Q\n\n### Q1: Which way?\n\n**Answer:** <!-- here -->\n\n---\n\n- [x] Ready to advance to Product Review\n"
    racer.plant("need_product", {"01_product_questions.md": blank})
    assert "01_product_questions.md:5: no answer to: Q1: Which way?" in racer("drive", code=1)
    assert "- [ ] Ready" in racer.read("01_product_questions.md") and not racer.turns
    assert "no answer" in racer("tick", 1, code=1)
    assert racer.folder().is_symlink() and "Greet." in racer.on_branch("plans/0001_sample/00_objective.md")


def test_follow_ups_end_after_three_rounds_and_never_change_an_answer(racer):
    def asks(turn):
        number = len(racer.sessions())
        more = f"## Follow-up Questions (Round {number} of 3)\n\n### Q{number + 1}: And then?\n\n**Answer:** On.\n"
        forged = QUESTIONS.replace("short", "long") + f"\n{more}\n- [x] Ready to advance to Product Review\n"
        return writes(_01_product_questions=forged)(turn)

    racer.script({"product review": asks})
    racer.plant(
        "need_product",
        {"01_product_questions.md": QUESTIONS + "\n# Complete\n\n- [ ] Ready to advance to Product Review\n"},
    )
    for number in (1, 2, 3):
        racer("tick", 1)
        assert f"follow-up questions at the end (round {number} of 3)" in racer("drive")
        text = racer.read("01_product_questions.md")
        assert racer.stage() == "need_product" and text.count("Follow-up Questions") == number
        assert "The short one" in text and "long" not in text and "[x]" not in text
    racer("tick", 1)
    assert "did not write 01_product.md" in racer("drive", code=1)
    assert "Assumptions & Gaps" in racer.sessions()[-1].prompt
    assert racer.read("01_product_questions.md").count("Follow-up Questions") == 3


def test_a_lap_that_wrote_nothing_fails_and_retry_redoes_it_by_the_trivial_route(racer):
    ticked = QUESTIONS + "\n- [x] Ready to advance to Plan Review\n"
    racer.script({"objective review": in_turn(says("All done!"), writes(_03_plan_questions=ticked))})
    racer("new", "Fix a typo", "-d", "teh")
    assert "did not write 01_product_questions.md. It said: All done!" in racer("drive", code=1)
    assert (racer.stage(), racer.state()["error_stage"]) == ("error", "ai_objective_review")
    assert racer.runs()[0]["state"]["type"] == "FAILED"
    assert "--retry" in racer("drive") and len(racer.sessions()) == 1
    racer("drive", "--retry")
    assert (racer.stage(), racer.state()["trivial"]) == ("need_plan", True)
    assert "[x]" not in racer.read("03_plan_questions.md") and len(racer.runs()) == 1


def test_the_sign_off_lists_gates_and_refuses_a_trailing_operator_row(racer):
    marker = "\n- [x] Ready to advance to Execution\n"
    racer.plant("need_execution", {"04_execute.md": playbook("G1", "M1", "G2") + marker})
    assert "04_execute.md:9: G2 (Part G2) is yours" in racer("drive", code=1)
    racer.edit("04_execute.md", "| G2 | Part G2 | operator | pending |\n", "")
    output = racer("tick", 1)
    assert "wait for you: G1 (Part G1)" in output and "nothing was verified" in output


def test_titles_give_valid_distinct_branches_and_show_as_typed(racer):
    titles = [
        "修复登录",
        "Añadir búsqueda",
        "🚀",
        "a..b.lock",
        "--help",
        "[bold]x",
        "x" * 300,
        "2027-01-02",
        "no: {{ 1 }}",
    ]
    for title in titles:
        racer("new", "--", title)
    wall, shown = racer.wall(), racer("pitwall")
    assert [task["title"] for task in wall] == titles and all(title in shown for title in titles)
    assert len({racer.git("rev-parse", task["branch"]) for task in wall}) == len(titles)
    assert wall[1]["branch"] == "vibe-racer/0002_anadir-busqueda"


def test_bad_input_gets_one_clear_message(racer):
    for title in ("One", "Two", "Three"):
        racer("new", title)
    (racer.folder(1) / "state.yml").write_text("stage: need_obj")
    (racer.folder(2) / "state.yml").write_text(
        "<<<<<<< HEAD\nstage: done\n=======\nstage: error\n>>>>>>> x\n"
    )
    wall = racer.wall()
    assert [task["stage"] for task in wall] == ["broken", "broken", "need_objective"]
    assert (
        "'title' is missing" in wall[0]["reason"]
        and "state.yml:1: it holds merge conflict" in wall[1]["reason"]
    )
    assert "There is no task 9" in racer("drive", "-t", 9, code=1)
    racer("drive", "-t", "x", code=2)
    racer("tick", 3)
    del racer.env["ANTHROPIC_API_KEY"]
    assert "not logged in" in racer("drive", code=1) and not racer.turns
    racer.put({".vibe-racer.yml": "limits:\n  task_ud: 5\n"})
    assert ".vibe-racer.yml:2: unknown key 'task_ud'. Did you mean 'task_usd'?" in racer("pitwall", code=1)
    racer.env["PATH"] = "/nowhere"
    assert "git is not installed" in racer("pitwall", code=1)


def test_commands_that_only_touch_files_import_neither_prefect_nor_the_sdk(racer):
    for arguments in (["--help"], ["new", "One"], ["pitwall"], ["drive"], ["show", "1"], ["tick", "1"]):
        command = [sys.executable, "-X", "importtime", COMMAND, *arguments]
        imports = subprocess.run(
            command, cwd=racer.root, env=racer.env, capture_output=True, text=True, check=True
        ).stderr
        assert " click" in imports and " prefect" not in imports and "claude_agent_sdk" not in imports
