"""What a maintainer reads after a round, and what starts none."""

from dataclasses import replace

import pytest

from tests.github import crew
from tests.github.crew import BRANCH, LINES
from tests.proof_rig import makes
from tests.rig import text
from vibe_racer.github import feedback
from vibe_racer.github.addresses import Repository
from vibe_racer.operations import pr_text
from vibe_racer.tasks import transcript
from vibe_racer.tasks.task import Task


@pytest.mark.parametrize("said", ["LGTM, thanks!", "Looks good to me 👍", "Nice work. Thanks for the fix!"])
def test_praise_asks_for_nothing(said):
    assert feedback.is_only_praise(said)


@pytest.mark.parametrize("said", ["LGTM, but rename x", "LGTM?", "Thanks! Add a test.", "Not great", "Yes"])
def test_anything_more_may(said):
    assert not feedback.is_only_praise(said)


def builds_and_says(pit, change, message):
    def builder(turn):
        transcript.append(pit.task(), transcript.Event(1, "text", message))  # as a real session's stream does
        return [*makes(change)(turn)[:-1], [text(message)]]

    pit.script({"step: implement": builder})


def bodies(github):
    return [reply["body"].partition("\n\n<!--")[0] for reply in crew.replies(github)]


def test_each_comment_gets_the_builders_answer_and_the_commit_says_what_changed(pit, github):
    crew.finish(pit)
    crew.publish(pit, follow=True)
    github.check("test", "success")
    github.comment_on_line("writer", "Why not a regex?", path="other.py")
    github.comment_on_line("writer", "Add a line.")
    handover = "## Handover\nChanged: Added a last line\nUndone: nothing"
    builds_and_says(pit, {"app.py": LINES + "more\n"}, f"**Answer 1.1:** It is slower, @writer.\n{handover}")

    crew.sweep(pit)

    assert "Comment 1.1. `writer` wrote on `other.py" in pit.sessions("step: implement")[0].prompt
    answered, unanswered, _ = bodies(github)
    assert answered.startswith("It is slower, `@writer`.\n")
    assert unanswered.endswith("The summary of round 1 is in the conversation.")
    assert github.git("log", "-1", "--format=%b", BRANCH).strip() == "Added a last line."

    github.check("test", "success")
    github.comment("writer", "Is it safe?")
    builds_and_says(pit, {}, "Answer 2.1: Yes, it only reads.")
    crew.sweep(pit)

    assert bodies(github)[-1] == "Yes, it only reads.\n\nRound 2 of automatic revision changed no code."


def test_an_older_failure_is_named_once_and_the_objective_stands_in_for_a_description(pit):
    task = pit.new("express")
    (task.folder / "00_objective.md").write_text("Count the laps of each car.\n")
    state = task.state
    evidence = replace(state.evidence, checks={"flake8 .": False, "pytest": True}, tolerated=("flake8 .",))
    review = replace(
        state.review,
        verdict="merge-ready (failing as before this task: flake8 .)",
        risks=("flake8 .: failed with exit code 1, as it did before this task (4 findings in its output)",),
    )
    task = Task(pit.project, task.name, replace(state, evidence=evidence, review=review))

    written = pr_text.description(task, ["app.py"], Repository("github.localhost", "team", "app"))

    assert written.startswith("Asked for: Count the laps of each car.\n")
    assert written.count("flake8") == 1
    assert "- Verdict: merge-ready\n- passed: pytest\n- An older failure" in written
