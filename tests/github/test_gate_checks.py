"""The `gh` checks of a gate, which the pipeline runs for the session."""

import os

import pytest

from vibe_racer.github import gate_checks


@pytest.mark.parametrize(
    "command",
    [
        "gh secret list --env production | grep NPM_TOKEN",
        "gh pr view 12 --json state,mergedAt -q .state",
        "gh run list --workflow=ci.yml --limit 1 --json conclusion --jq '.[0].conclusion' -R team/app",
        "gh api repos/{owner}/{repo}/environments/production",
        "gh api /repos/team/app --jq .has_pages",
    ],
)
def test_a_plain_look_at_the_projects_repository_is_allowed(command):
    assert gate_checks.allowed(command, "team/app")


@pytest.mark.parametrize(
    "command",
    [
        "gh pr merge 12",
        "gh auth token",
        "gh secret set NAME",
        "gh pr view 12 --web",
        "gh pr view 12 --json state --jq env.GH_TOKEN",
        "gh pr view 12 --json state --jq '.|$ENV'",
        "gh pr view 12 --json state --template '{{.state}}'",
        "gh pr view https://other.example/a/b/pull/1",
        "gh pr list -R team/other",
        "gh pr list -Rteam/other",
        "gh pr view $(id)",
        "gh api repos/team/app/hooks",
        "gh api repos/team/app-private",
        "gh api repos/team/app/pulls/../../other/pulls",
        "gh api repos/team/app/issues -f title=x",
        "gh api repos/team/app/branches/main -X DELETE",
        "gh api graphql",
        "gh pr view '12",
        "gh pr",
    ],
)
def test_all_else_is_not(command):
    assert gate_checks.allowed(command, "team/app") is None


def test_the_output_is_quoted_and_a_refused_command_reaches_nothing(pit, github):
    github.secrets = ["NPM_TOKEN"]
    verification = "`gh secret list && touch ran` shows NPM_TOKEN, after `gh pr merge 1`."

    ran, refused = gate_checks.run(verification, pit.root, "main", os.environ["PATH"])

    assert "ran `gh secret list`, which exited with 0" in ran
    assert "\n> NPM_TOKEN" in ran
    assert "was not run" in refused
    assert [request.path for request in github.requests] == ["/repos/team/app/actions/secrets"]


def test_the_milestone_after_a_gate_is_given_the_checks_output(pit, github):
    github.secrets = ["NPM_TOKEN"]
    plan = "# Plan\n\n## G1 — Secret\n\n- [ ] Add it\n\n**Verification:** `gh secret list` has the token.\n"
    pit.plant_execution("G1", "M1", plan=plan)
    assert pit.drive() == "need_operator"
    assert github.requests == []

    pit.go_on()

    assert "> NPM_TOKEN" in pit.sessions("milestone")[0].prompt
