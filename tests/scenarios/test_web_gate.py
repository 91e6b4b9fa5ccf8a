"""Who gets an answer from the page, and what it never gives away."""

import os

import httpx
import pytest

from tests.rig import does
from tests.web_rig import Wall, words
from vibe_racer.flows.server import local, web_address, web_daemon

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def wall(pit):
    pit.new()
    return Wall(pit)


def test_the_link_gives_a_cookie_that_only_its_own_path_gets(wall):
    response = wall.stranger().get(wall.link)
    cookie = response.headers["set-cookie"]
    assert response.headers["location"] == f"{wall.root}/"
    assert f"Path={wall.root}/" in cookie
    assert "HttpOnly" in cookie
    assert wall.access.secret not in cookie
    assert "Sample" in wall.board()


def test_without_both_the_path_and_the_cookie_nothing_is_told(wall):
    stranger = wall.stranger()
    cookie = "; ".join(f"{name}={value}" for name, value in wall.client.cookies.items())
    public = web_address.task_path(wall.pit.task())
    responses = [
        *(stranger.get(path) for path in ("/", "/login", "/login?key=é", wall.path(), f"{wall.root}/pulse")),
        *(stranger.get(path, headers={"Cookie": cookie}) for path in ("/", public, "/pulse")),
        stranger.post(wall.path(1, "decide"), data={"action": "drop"}, headers={"Origin": wall.access.local}),
    ]
    for response in responses:
        assert response.status_code == 401
        assert "Sample" not in response.text
        assert wall.root not in response.text
    assert wall.pit.stage() == "need_objective"


def test_a_ticket_logs_in_once_and_not_for_long(wall):
    fresh = web_address.issue_ticket()
    assert [wall.stranger().get(f"/login?key={fresh}").status_code for _ in range(2)] == [303, 401]
    old = web_address.issue_ticket()
    (file,) = (wall.pit.garage.data / "server/tickets").iterdir()
    os.utime(file, (0, 0))
    assert wall.stranger().get(f"/login?key={old}").status_code == 401


def test_deleting_the_secret_logs_everyone_out(wall):
    file = wall.pit.garage.data / "server/page-access.json"
    assert file.stat().st_mode & 0o777 == 0o600
    file.unlink()
    wall.get(f"{wall.root}/", 401)
    web_address.settle(wall.access.port)
    wall.get(f"{wall.root}/", 401)
    wall.get(wall.link, 401)


def test_other_sites_ports_and_host_names_are_refused(wall):
    neighbour = "http://127.0.0.1:3000"
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": neighbour},
        {"Origin": wall.access.local, "Host": "wall.example.net"},
    ):
        assert (
            wall.client.post(wall.path(1, "decide"), data={"action": "drop"}, headers=headers).status_code
            == 403
        )
    for headers in (
        {"Origin": neighbour},
        {"Host": f"wall.example.net:{wall.access.port}"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ):
        assert wall.client.get(wall.path(), headers=headers).status_code == 403
    followed_link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert wall.client.get(wall.path(), headers=followed_link).status_code == 200
    assert wall.pit.stage() == "need_objective"


def test_a_named_tunnel_is_answered_and_remembered_and_its_links_hold_no_secret(wall):
    tunnel = "https://wall.example.net"
    link = f"{tunnel}/login?key={wall.access.secret}"
    wall.get(link, 403)
    web_address.name_tunnel(tunnel)
    web_address.name_tunnel(None)
    assert "Secure" in wall.client.get(link).headers["set-cookie"]
    assert "Sample" in wall.get(tunnel + wall.path())
    assert web_address.task_url(wall.pit.task()) == f"{tunnel}/tasks/{wall.pit.project.key}/0001_sample"
    web_address.name_tunnel("")
    wall.get(tunnel + wall.path(), 403)


def test_every_answer_has_the_content_policy(wall):
    for path in (wall.path(), "/", "/static/main.js", "/static/none", f"{wall.root}/none"):
        policy = wall.client.get(path).headers["content-security-policy"]
        assert policy.startswith("default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';")


def test_an_oversized_request_is_refused_by_its_length(wall):
    headers = {"Origin": wall.access.local, "Content-Length": str(1 << 30)}
    assert wall.client.post(f"{wall.root}/new", headers=headers).status_code == 413


def test_no_file_outside_the_documents_and_the_diff_is_served(wall, tmp_path):
    pit = wall.pit
    decoy = tmp_path / "decoy.md"
    decoy.write_text(
        "# Questions\n\n### Q1: Decoy words\n\n**Answer:**\n\n- [x] Ready to advance to Product Review\n"
    )
    pit.drive()
    (pit.folder() / "notes.md").symlink_to(decoy)
    (pit.worktree() / "link.txt").symlink_to(decoy)
    (pit.folder() / "01_product_questions.md").unlink()
    (pit.folder() / "01_product_questions.md").symlink_to(decoy)
    pages = [wall.board(), *(wall.page(1, tab) for tab in ("", "changes", "documents", "pulse"))]
    for name in (decoy, "../../decoy.md", "README.md", ":(glob)**"):
        pages.append(wall.client.get(wall.path(1, "changes"), params={"file": str(name)}).text)
    for page in pages:
        assert "Decoy words" not in page
        assert "# Sample" not in page
    assert "is a link" in words(pages[1])
    for path in (
        "/static/%2e%2e/gate.py",
        f"{wall.root}/tasks/%2e%2e/0001_sample",
        wall.path(1, "state.yml"),
    ):
        wall.get(path, 404)


def test_a_task_folder_that_is_a_link_is_not_followed(wall, tmp_path):
    pit = wall.pit
    folder = pit.task().folder
    path = wall.path(1, "documents")
    folder.rename(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/diary.md").write_text("Decoy words")
    folder.symlink_to(tmp_path / "elsewhere")
    assert "Decoy words" not in wall.client.get(path).text


def test_secrets_are_masked_and_markup_stays_text_everywhere(wall):
    pit = wall.pit
    pit.script({"objective review": does(f"echo '<b>{TOKEN}'", status=None)})
    pit.drive()
    pit.edit("state.yml", "Sample", f"<b>{TOKEN}")
    pit.put({"notes.md": f"<b>{TOKEN}"}, pit.folder())
    pit.put({"<b>.py": f"key = '<b>{TOKEN}'\n", "server.pem": "plain body\n"}, pit.worktree())
    wall.comment(f"<b>{TOKEN}", quote=f"<b>{TOKEN}")
    for page in (wall.board(), *(wall.page(1, tab) for tab in ("", "changes", "documents", "activity"))):
        assert TOKEN not in page
        assert "<b>" not in page
        assert "plain body" not in page
        assert "<b>[masked]" in words(page)


def test_the_process_keeps_its_address_when_it_is_replaced_and_stops_with_the_others(pit):
    page = web_daemon.daemon()
    try:
        web_daemon.ensure(os.environ, ["one edition"])
        first = page.process()
        access = web_address.known()
        web_daemon.ensure(os.environ, ["one edition"])
        assert page.process() == first
        web_daemon.ensure(os.environ, ["the next"])
        assert page.process() != first
        assert web_address.known() == access
        with httpx.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
            assert "No tasks yet" in client.get(f"{access.local}/login?key={access.secret}").text
        local.stop()
        assert page.process() is None
    finally:
        page.stop()
