import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests import rig
from tests.pit import pit_in

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def garage(tmp_path_factory):
    with rig.garage_in(tmp_path_factory.mktemp("garage")) as shared:
        yield shared


@pytest.fixture
def racer(garage, tmp_path):
    return rig.Racer(garage, tmp_path.resolve() / "project")


@pytest.fixture
def pit(tmp_path):
    with pit_in(tmp_path) as project:
        yield project


@pytest.fixture
def need():
    """CI installs everything, so there a missing program is a failure."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture
def sandboxed(racer, need):
    need(rig.HAS_SANDBOX, "bubblewrap and socat")
    return racer


@pytest.fixture
def samples():
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.exists():
        pytest.skip("the original tool's sample tasks are not here")
    return folder
