"""A pull request from the pit wall's page."""

from tests.github import crew
from tests.github.server import WEB
from tests.proof_cases import FIX
from tests.proof_rig import makes, prepare
from tests.web_rig import Wall
from vibe_racer.tasks import pull_request


def test_the_button_opens_a_pull_request_and_the_page_then_links_to_it(pit, github):
    prepare(pit, makes(FIX))
    pit.git("push")
    assert pit.run("express") == "done"
    wall = Wall(pit)

    assert f"Opened {WEB}/pull/1" in wall.decide("pr", {"follow": "on"})

    assert crew.subjects(github) == ["Sample"]
    assert pull_request.of(pit.task()).follow
    page = wall.page()
    assert f'href="{WEB}/pull/1"' in page
    assert "Its pull request is open" in page
    assert "Update the pull request" in page
