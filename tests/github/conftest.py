import os
import shutil

import pytest

from tests.github.server import github_for


@pytest.fixture
def github(pit, tmp_path, need):
    need(shutil.which("gh"), "gh")
    with github_for(pit, tmp_path) as scripted:
        os.environ.update(scripted.env)  # `pit` restores the environment
        yield scripted
