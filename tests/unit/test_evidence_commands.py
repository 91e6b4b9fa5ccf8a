"""Which checks the proof may leave out on the base's code."""

import pytest

from vibe_racer.evidence.commands import only_lints


@pytest.mark.parametrize(
    "command",
    ["uv run ruff check .", "cd web && npm run lint", "npx tsc --noEmit", "go vet ./...", "make lint"],
)
def test_a_linter_is_left_out(command):
    assert only_lints(command)


@pytest.mark.parametrize(
    "command",
    ["npx tsc", "make", "make lint build", "ruff check . && ./configure", "npm run build", "mkdir out"],
)
def test_what_may_build_is_kept(command):
    assert not only_lints(command)
