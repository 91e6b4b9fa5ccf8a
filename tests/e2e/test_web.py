"""The page in Chromium. All tests share one browser, and all but those with `racer` share one server in this process."""

import http.server
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from tests import web_rig
from tests.rig import does, in_turn, milestone, playbook, until
from tests.web_rig import without_worker
from vibe_racer.flows.server import web_address
from vibe_racer.operations import comments
from vibe_racer.tasks import transcript
from vibe_racer.tasks.transcript import Event

ASKED = "01_product_questions.md"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def chromium():
    if not web_rig.CHROMIUM:
        yield None
        return
    with web_rig.chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def server():
    with web_rig.serving() as shared:
        yield shared


@pytest.fixture
def visit(chromium, need):
    """Opens a link in a fresh profile. A script's error, or a breach of the content policy, fails the test."""
    need(chromium, "Chromium")
    faults = []

    def open_link(link, **options):
        page = chromium.new_context(**options).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(link)
        return page

    yield open_link
    for context in chromium.contexts:
        context.close()
    assert faults == []


@pytest.fixture
def wall(pit, server):
    pit.project.remember()
    with without_worker():
        yield server.open(pit)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def open_task(visit, wall, **options):
    page = visit(wall.link, **options)
    page.get_by_role("link", name="Sample").click()
    page.wait_for_load_state()
    return page


@contextmanager
def neighbour():
    """Another server on loopback, which notes the headers of what it is asked."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", asked
        listener.shutdown()


def test_a_document_runs_and_loads_nothing_and_another_port_learns_nothing(wall, visit):
    wall.pit.run("race")
    with neighbour() as (address, asked):
        markup = f"<script>document.title = 'ran'</script> <img src='{address}/a'> ![b]({address}/b) [Preview]({address}/c)"
        wall.pit.edit(ASKED, "# Questions", f"# Questions\n\n{markup}")
        page = open_task(visit, wall)
        expect(page.get_by_text("<script>document.title")).to_be_visible()
        assert page.title() == "Sample · Pit wall"
        assert asked == []
        page.get_by_role("link", name="Preview").click()
        until(lambda: page.wait_for_timeout(20) or asked)
    assert asked[0].startswith("/c ")
    assert "pitwall-" not in "".join(asked)
    assert wall.root not in "".join(asked)


def test_a_notifications_link_opens_only_in_a_browser_that_has_logged_in(wall, visit):
    link = web_address.task_url(wall.pit.new())
    page = visit(link)
    expect(page.get_by_role("heading", name="not logged in")).to_be_visible()
    page.goto(wall.link)
    page.goto(link, wait_until="commit")
    expect(page.get_by_role("heading", name="Sample")).to_be_visible()


def test_what_was_typed_outlives_a_reload_and_a_refusal(wall, visit):
    pit = wall.pit
    pit.run("race")
    page = open_task(visit, wall)
    answer = page.get_by_label("Answer to Q1")
    expect(answer).to_have_value("The short one.")
    answer.fill("The scenic one.")
    page.get_by_label("Note").fill("Take your time")
    pit.edit(ASKED, "# Questions", "# Better questions")
    expect(page.get_by_text("has changed since you opened it")).to_be_visible()
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved or approved")
    expect(page.get_by_role("heading", name="Better questions")).to_be_visible()
    expect(answer).to_have_value("The scenic one.")
    # Once the answer itself has changed, the draft must not hide that.
    pit.edit(ASKED, "The short one.", "From the editor.")
    page.reload()
    expect(answer).to_have_value("From the editor.")
    expect(page.locator("#kept")).to_contain_text("The scenic one.")
    press(page, "Approve")
    expect(page.get_by_role("heading", name="Starting")).to_be_visible()
    assert wall.work() == "need_design"
    assert "From the editor." in pit.read(ASKED)
    assert "Take your time" in pit.sessions("product review")[0].prompt
    expect(page.get_by_role("heading", name="02_design_questions.md")).to_be_visible()
    expect(page.get_by_label("Note")).to_have_value("")


def test_a_review_by_keyboard_alone(wall, visit):
    pit = wall.pit
    pit.commit({"app.py": "import old\n"})
    pit.script({"step: implement": does("echo 'import new' > app.py", status=None)})
    pit.run("express")
    page = visit(wall.link)
    keys = page.keyboard
    keys.press("j")
    keys.press("Enter")
    expect(page.locator(".code .add .k")).to_have_text("import")
    expect(page.get_by_role("heading", name="Proof")).to_be_visible()
    for text in ("Why did this go?", "Name it better"):
        keys.press("j")
        keys.press("c")
        keys.type(text)
        keys.press("Control+Enter")
        expect(page.locator(".code p", has_text=text)).to_be_visible()
    page.reload()
    expect(page.locator(".code .del + .remark")).to_contain_text("Why did this go?")
    for key in ("]", "]", "Enter"):
        keys.press(key)
    expect(page.locator(".code")).to_be_hidden()
    keys.press("d")
    while page.evaluate("document.activeElement.value") != "revise":
        keys.press("Tab")
    keys.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Sent, with 2 comments")
    wall.work()
    prompt = "\n".join(turn.prompt for turn in pit.turns)
    assert re.search(r"app.py, removed line 1:.*?import old.*?Why did this go\?", prompt, re.S)
    assert re.search(r"app.py, line 1:.*?import new.*?Name it better", prompt, re.S)


def test_a_phone_ticks_a_checklist_comments_and_never_scrolls_sideways(wall, visit):
    pit = wall.pit
    pit.script({"milestone": does(f"echo {'wide' * 200} > {'long-name-' * 12}.txt")})
    pit.plant_execution("M1")
    pit.drive()
    assert pit.go_on() == "need_decision"
    page = open_task(visit, wall, color_scheme="dark", **PHONE)
    page.get_by_role("heading", name="Release").tap()
    page.get_by_label("Comment here").tap()
    page.get_by_label("Comment", exact=True).fill("Add the changelog")
    press(page, "Save comment")
    expect(page.locator(".prose .remark p")).to_have_text("Add the changelog")
    assert [comment.place for comment in comments.collected(pit.task())] == ["06_decision.md, line 1"]
    for path in (
        f"{wall.root}/",
        f"{wall.root}/new",
        *(wall.path(1, tab) for tab in ("activity", "documents", "")),
    ):
        page.goto(wall.access.local + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_text("Merge it").tap()
    page.get_by_label("And look").tap()
    press(page, "Approve")
    expect(page.get_by_role("dialog")).to_contain_text("Your comment is not sent")
    press(page, "Approve")
    expect(page.get_by_role("heading", name="Starting")).to_be_visible()
    assert wall.work() == "done"


def type_comment(page, text):
    page.locator(".code .add i").last.click()
    page.keyboard.type(text)


def test_an_unsaved_comment_is_never_lost_and_goes_with_send_back(wall, visit):
    pit = wall.pit
    pit.run("race")
    page = open_task(visit, wall)
    editor = page.get_by_label("Comment", exact=True)
    page.get_by_role("heading", name="Questions", exact=True).click()
    page.get_by_label("Comment here").click()
    editor.fill("Half a thought")
    expect(page.locator("#decision .primary")).to_have_text("Send back")
    page.keyboard.press("Escape")
    page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
    page.reload()
    expect(page.locator(".prose .editing textarea")).to_have_value("Half a thought")
    press(page, "Approve")
    expect(page.get_by_role("dialog")).to_contain_text("Your comment is not sent")
    press(page, "Approve")
    expect(page.get_by_role("heading", name="Starting")).to_be_visible()
    assert wall.work() == "need_design"
    page.reload()
    expect(editor).to_have_value("Half a thought")
    expect(page.locator("#kept")).to_be_hidden()
    wall.comment("From the phone")
    page.get_by_text("1 comment to send").click()
    press(page, "Delete")
    press(page, "Undo")
    expect(page.get_by_text("1 comment to send")).to_be_visible()
    press(page, "Send back")
    expect(page.get_by_role("alert")).to_contain_text("Sent, with 2 comments")
    expect(editor).to_have_count(0)
    wall.work()
    prompt = pit.sessions("product review")[1].prompt
    assert "Half a thought" in prompt
    assert "From the phone" in prompt


def test_a_stop_puts_no_button_under_the_pointer_and_takes_no_steer(wall, visit):
    pit = wall.pit
    pit.new()
    watching = open_task(visit, wall)
    watching.add_init_script(
        "addEventListener('load', () => (window.live = document.querySelectorAll('#decision > .buttons > :enabled').length))"
    )
    steering = open_task(visit, wall)
    steering.get_by_label("Note").fill("Too late")
    steering.get_by_label("Note").blur()
    assert pit.drive() == "need_product"
    expect(watching.get_by_role("button", name="Approve")).to_be_enabled()
    assert watching.evaluate("window.live") == 0
    expect(steering.get_by_text("has changed since you opened it")).to_be_visible()
    press(steering, "Send note")
    expect(steering.get_by_role("alert")).to_contain_text("nothing was sent")
    expect(steering.get_by_label("Note")).to_have_value("Too late")


def test_land_asks_about_a_note_and_offers_to_sync_first(wall, visit):
    pit = wall.pit
    pit.run("express")
    pit.commit({"other.txt": "moved on\n"})
    page = open_task(visit, wall)
    page.get_by_label("Note").fill("Rename it first")
    type_comment(page, "This name")
    page.reload()
    expect(page.locator(".code .editing textarea")).to_have_value("This name")
    press(page, "Land")
    expect(page.get_by_role("dialog")).to_contain_text("1 commit behind main")
    expect(page.get_by_role("dialog")).to_contain_text("No lap follows to read your note")
    press(page, "Sync first")
    expect(page.get_by_role("alert")).to_contain_text("being merged in")
    expect(page.get_by_label("Note")).to_have_value("Rename it first")
    assert pit.task().state.delivery.landing is None


def test_the_board_and_the_activity_update_by_themselves(wall, visit):
    page = visit(wall.link)
    expect(page.get_by_text("No tasks yet")).to_be_visible()
    task = wall.pit.new()
    page.get_by_role("link", name="Sample").click()
    for text in ("<i>first</i>", "second"):
        transcript.append(task, Event(1, "text", text))
        expect(page.get_by_role("log")).to_contain_text(text)
    expect(page.locator("#activity li")).to_have_count(2)


def link_of(racer):
    return re.search(r"http\S+", racer("pitwall", "--web", "--no-browser"))[0]


def test_from_the_page_through_the_worker_to_a_landed_task(racer, visit, tmp_path):
    (tmp_path / "trace.log").write_text("It says nothing.\n")
    link = link_of(racer)
    page = visit(link)
    page.get_by_role("link", name="New task").click()
    page.get_by_label("Project").select_option(label=f"project ({racer.root.parent})")
    page.get_by_label("Title").fill("Say hello")
    page.get_by_label("Objective").fill("Greet.")
    page.get_by_label("Attachments").set_input_files(tmp_path / "trace.log")
    offered = page.locator("option:not([disabled])", has_text="express")  # each project has its own
    page.get_by_label("Circuit").select_option(element=offered.element_handle())
    press(page, "Create and start")
    expect(page.get_by_role("heading", name="Ready to land")).to_be_visible(timeout=180_000)
    expect(page.locator(".code .add")).to_contain_text("hello")
    assert "trace.log" in str(racer.turns[0].request.body)
    assert racer.runs()[0]["id"] in page.get_by_role("link", name="Prefect run").get_attribute("href")
    press(page, "Land")
    press(page, "Land")
    expect(page.get_by_role("heading", name="Landed")).to_be_visible(timeout=180_000)
    assert racer.git("show", "main:app.txt") == "app\nhello"
    until(lambda: racer.runs()[0]["state"]["type"] == "COMPLETED")
    listeners = psutil.Process(racer.garage.daemon("page")["pid"]).net_connections()
    assert [each.laddr.ip for each in listeners if each.status == "LISTEN"] == ["127.0.0.1"]
    assert link.rpartition("=")[2] not in (racer.garage.data / "server/page.log").read_text()


def test_a_running_task_is_watched_steered_and_stopped(racer, visit):
    racer.script({"milestone": in_turn(does("echo kept > partial.txt; sleep 300"), milestone)})
    racer.plant(
        "ready_to_execute", {"03_plan.md": "# Plan\n", "04_execute.md": playbook("M1")}, "0001_watched"
    )
    racer.edit("state.yml", "title: Sample", "title: Watched")
    page = visit(link_of(racer))
    page.get_by_role("link", name="Watched").click()
    press(page, "Start")
    expect(page.get_by_role("log")).to_contain_text("sleep 300", timeout=180_000)
    racer.wait_for_sleep()
    page.get_by_label("Note").fill("Greet in French")
    press(page, "Send note")
    expect(page.get_by_role("alert")).to_contain_text("Sent")
    press(page, "Stop")
    expect(page.locator("#reason")).to_contain_text("The work is kept")
    until(lambda: not racer.agents())
    assert (racer.worktree() / "partial.txt").exists()
    press(page, "Start")
    expect(page.get_by_role("heading", name="05_qa.md")).to_be_visible(timeout=180_000)
    assert any("Greet in French" in str(turn.request.body) for turn in racer.turns)


PROBE = """
import socket
for name, attempt in (("secret", lambda: open({secret!r})), ("page", lambda: socket.create_connection(("127.0.0.1", {port})))):
    try:
        attempt().close()
        print(name, "open")
    except OSError:
        print(name, "closed")
"""


def test_a_session_can_neither_read_the_secret_nor_reach_the_page(sandboxed):
    racer = sandboxed
    link_of(racer)
    secret = racer.garage.data / "server/page-access.json"
    racer.commit({"probe.py": PROBE.format(secret=str(secret), port=racer.garage.daemon("page")["port"])})
    unconfined = subprocess.check_output([sys.executable, racer.root / "probe.py"], text=True)
    assert unconfined == "secret open\npage open\n"
    racer.script({"milestone": does("python probe.py > seen.txt")})
    racer.plant_execution("M1")
    racer("drive")
    assert racer.on_branch("seen.txt") == "secret closed\npage closed"
