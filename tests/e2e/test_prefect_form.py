"""The Resume form and a run's page, against a real server and worker."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console import ASKING, Console, planted
from tests.rig import OBJECTS, SCRIPTS, Racer, does, in_turn, playbook, says, until
from vibe_racer.rehearsal.api import Failure

ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
QUESTION = "Q1: Which way?"
FILE = "01_product_questions.md"
CHECKLIST = "# Release\n\n- [ ] Merge it\n- [ ] And look\n\n- [ ] Ready to advance to Done\n"


@pytest.fixture(autouse=True)
def server(racer):
    racer("server", "start")


def asking(racer):
    console = planted(racer, "need_product", {FILE: ASKING})
    console.wait_for("Needs answers")
    return console


@contextmanager
def browser(racer, need):
    """Logged in, on the page that `ui` opens."""
    need(chromium := shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    address, password = (line.split()[-1] for line in racer("ui", "--no-browser").splitlines()[-2:])
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[ONLY_LOOPBACK])
        page = launched.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.route("**/graph-v2*", lambda route: None)  # without a GPU, the timeline takes a whole core
        page.goto(address)
        page.locator("input[type=password]").fill(password)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda url: "login" not in url)
        try:
            yield page
        finally:
            page.screenshot(path=racer.root.parent / "last.png")


def menu(page, console, action):
    page.goto(f"{str(console.client.base_url).removesuffix('api/')}runs/flow-run/{console.run['id']}")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name=action).click()
    return page.get_by_role("dialog").or_(page.get_by_role("alertdialog"))


def decide(page, dialog, decision):
    dialog.get_by_label("Decision").click()
    page.get_by_role("option", name=decision, exact=True).click()
    dialog.get_by_role("button", name="Resume").click()


def test_a_stop_is_settled_in_the_browser(racer, need):
    racer.script({"product review": in_turn(says("No."), SCRIPTS["product review"])})
    console = asking(racer)
    console.sweep().wait_for("Nothing to do")
    with browser(racer, need) as page:
        expect(page.get_by_text("Needs answers").first).to_be_visible()
        expect(page.get_by_text("sweep of")).to_have_count(0)
        assert not re.search("range=|span|start=", page.url)  # however old

        dialog = menu(page, console, "Resume")
        expect(dialog.get_by_label(QUESTION)).to_have_value("The short one.")
        dialog.get_by_label(QUESTION).fill("")
        decide(page, dialog, "Approve")
        console.wait_for("Needs answers", f"“{QUESTION}” needs an answer")

        dialog = menu(page, console, "Resume")
        expect(dialog.get_by_label(QUESTION)).to_have_value("The short one.")
        dialog.locator("summary", has_text=FILE).click()
        expect(dialog.get_by_role("heading", name="Questions")).to_be_visible()
        dialog.get_by_label(QUESTION).fill("The scenic one.")
        dialog.get_by_label("Note").fill("Mind the gap")
        # The file changes under the open form, which the UI then replaces. What was typed stays.
        racer.edit(FILE, "# Questions", "# Questions\n\nOne more thing.")
        expect(dialog.get_by_text(f"Changed since the last form: {FILE}")).to_be_visible()
        expect(dialog.get_by_label(QUESTION)).to_have_value("The scenic one.")
        decide(page, dialog, "Approve")
        console.wait_for("Failed")

        menu(page, console, "Retry").get_by_role("button", name="Retry").click()
        console.wait_for("Needs answers")
        menu(page, console, "Cancel").get_by_role("button", name="Cancel Flow Run").click()
        console.wait_for("Cancelled", "Retry")
    assert "**Answer:** The scenic one." in racer.read(FILE)
    assert "Mind the gap" in racer.sessions("product review")[0].prompt
    assert racer.stage() == "need_design"


def test_a_form_from_before_an_edit_approves_nothing_and_comes_back_with_what_was_typed(racer):
    console = asking(racer)
    old = console.filled_in("Approve", {QUESTION: "Mine.", "Note": "A note"})
    racer.edit(FILE, "The short one.", "Somebody else's.")
    console.wait_for("Needs answers", f"Changed since the last form: {FILE}")
    assert "Somebody else's." in console.artifacts()[FILE]["data"]
    console.submit(
        values=old | {name: value for name, value in console.filled_in().items() if name not in old}
    )
    console.wait_for("Needs answers", "settled nothing")
    assert console.values()[QUESTION] == "Mine."
    assert console.values()["Note"] == "A note"
    assert "The file says: Somebody else's." in console.form()[QUESTION][1]["description"]
    assert "Somebody else's." in racer.read(FILE)

    # This time the edit comes too late for the worker to have seen it.
    values = console.filled_in("Approve")
    racer.edit(FILE, "Which way?", "Which road?")
    reply = console.post(f"/flow_runs/{console.run['id']}/resume", run_input=values)
    if reply["status"] == "ACCEPT":  # otherwise it had, and the dialog stays open with its text
        console.wait_for("Needs answers", "settled nothing")
    until(lambda: console.state["name"] == "Needs answers" and "no longer asked" in console.description)
    assert "Mine." in console.description
    assert not racer.sessions()


def test_ticks_and_a_note_outlast_a_refusal_and_mix_with_the_terminal(racer):
    console = planted(racer, "need_decision", {"06_decision.md": CHECKLIST})
    console.wait_for("Needs checklist")
    console.submit(typed={"Note": "Mind the changelog"})
    console.wait_for("Needs checklist", "Nothing was approved")
    console.submit("Approve", {"Merge it": True})
    console.wait_for("Needs checklist", "No lap follows to read your note")
    assert "- [x] Merge it" in racer.read("06_decision.md")
    assert console.values() == {
        "Merge it": True,
        "And look": False,
        "Note": "Mind the changelog",
        "Decision": "Save, and decide later",
    }
    console.submit("Approve", {"Note": ""})
    console.wait_for("Needs checklist", "still open: And look")
    racer.tick("06_decision.md")
    console.wait_for("Ready")
    racer("drive")
    assert racer.stage() == "done"
    assert len(console.all_runs) == 1


def test_a_document_is_sent_back_and_a_rewind_takes_the_abandoned_ones_away(racer):
    console = asking(racer)
    console.wait_for("Needs answers", after=console.submit("Approve"))
    assert {"01_product.md", "02_design_questions.md"} <= set(console.artifacts())
    assert f"/artifacts/artifact/{console.artifacts()['01_product.md']['id']}" in console.description
    console.submit("Send back")
    console.wait_for("Needs answers", "say in the note")
    console.press("Cancel")
    assert "say in the note" not in console.wait_for("Cancelled", "Retry")["message"]
    console.press("Retry")
    assert "say in the note" not in console.wait_for("Needs answers")["message"]
    console.wait_for("Needs answers", after=console.submit("Send back", {"Note": "Shorter, please"}))
    assert "Shorter, please" in racer.sessions("product review")[1].prompt
    assert console.values()["Note"] == ""

    racer("rewind", 1, "need_product")
    until(lambda: "01_product.md" not in console.artifacts())
    console.wait_for("Needs answers", FILE)
    inputs = console.post(f"/flow_runs/{console.run['id']}/input/filter", prefix="", limit=100)
    assert len(inputs) <= 4  # the form, and perhaps for a moment the one before


def test_a_runs_page_serves_a_review_and_the_form_accepts_and_lands(racer):
    build = does("echo 'x = 1' > app.py", "seq 20000 > big.txt", status=None)
    racer.script({"step: implement": build, "step: review": OBJECTS})
    racer("run", "Count", "--circuit", "default", code=None)
    console = Console(racer)
    console.wait_for("Not merge-ready")
    shown = console.artifacts()
    diff = shown["diff"]["data"]
    assert "| app.py | 1 | 0 |" in diff
    assert "| big.txt | 20000 | 0 |" in diff
    assert "+x = 1" in diff
    assert "Cut short" in diff
    assert "plans/" not in diff
    assert "lacks a greeting" in shown["open risks"]["data"]
    assert [title for title in shown if "prompt" in title or "final message" in title] == []
    laps = [lap["id"] for lap in racer.of_run("task_runs", console.run)]
    of_laps = console.post("/artifacts/filter", artifacts={"task_run_id": {"any_": laps}})
    assert any(found["description"].endswith(": prompt") for found in of_laps)

    console.submit("Accept")
    console.wait_for("Ready to land")
    assert [row["group"] for row in racer.wall()] == ["ready to land"]
    console.submit("Land")
    console.wait_for("Landed")
    assert racer.git("show", "main:app.py") == "x = 1"
    assert console.state["type"] == "COMPLETED"
    landed = racer.git("rev-parse", "main")
    console.wait_for("Landed", after=console.press("Retry"))
    before = console.state
    console.press("Copy").wait_for("Copy")
    console.wait_for("Landed", after=before)
    assert racer.git("rev-parse", "main") == landed
    console.press("Delete")
    with pytest.raises(AssertionError):
        console.wait_for("Landed", seconds=6)


def test_states_say_what_each_task_waits_for_and_projects_stay_apart(racer, tmp_path):
    other = Racer(racer.garage, tmp_path.resolve() / "other" / "project")
    plan = {
        "03_plan.md": "# Plan\n",
        "04_execute.md": playbook("G1", "M1") + "\n- [ ] Ready to advance to Execution\n",
    }
    first = asking(racer)
    second = planted(other, "need_execution", plan)
    second.wait_for("Needs sign-off")
    keys = [{found["key"] for found in console.artifacts().values()} for console in (first, second)]
    assert keys[0]
    assert keys[0].isdisjoint(keys[1])
    second.submit("Approve")
    second.wait_for("At a gate")


def test_a_refusal_by_the_api_is_one_line(racer):
    racer.garage.model.respond = lambda request: Failure(400, "No such model")
    console = planted(racer, "ai_objective_review", {})
    console.wait_for("Ready")
    console.press("Resume")
    console.wait_for("Failed", "No such model")
    until(lambda: any("No such model" in line for line in console.logs()))
    assert [line for line in console.logs() if "Traceback" in line or "Crash" in line] == []
