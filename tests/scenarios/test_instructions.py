"""The project's instructions reach a session as in Claude Code, and nothing else comes in with them."""

import json

import pytest

from tests.rig import milestone, read
from vibe_racer.rehearsal.model import bash


def first_session(pit):
    pit.drive(pit.new().number)
    return pit.sessions()[0].given


def link(pit, name, target):
    (pit.root / name).parent.mkdir(parents=True, exist_ok=True)
    (pit.root / name).symlink_to(target)
    pit.git("add", name)
    pit.git("commit", "-m", "Add files")


def test_imports_and_rules_reach_every_session_once(pit):
    pit.commit(
        {
            "CLAUDE.md": "See @AGENTS.md and @docs/style.md.\nNot `@docs/quoted.md`, nor @someone.\n",
            "AGENTS.md": "Rule one. @CLAUDE.md\n",
            "docs/style.md": "Rule two. @../docs/deeper.md\n",
            "docs/deeper.md": "Rule three.\n",
            "docs/quoted.md": "Only quoted.\n",
            ".claude/rules/team/naming.md": "---\ndescription: x\n---\nRule four.\n",
        }
    )
    pit.put({"CLAUDE.local.md": "Rule five.\n"})
    pit.put({".claude/CLAUDE.md": "Rule six.\n", ".claude/rules/mine.md": "Rule seven.\n"}, pit.garage.home)
    pit.run("default")
    assert len(pit.sessions()) > 1
    for turn in pit.sessions():
        for number in ("one", "two", "three", "four", "five", "six", "seven"):
            assert turn.given.count(f"Rule {number}.") == 1
        assert "Only quoted." not in turn.given
    assert "left out" not in pit.said


@pytest.mark.parametrize("has_claude_md", [False, True])
def test_agents_md_stands_in_only_where_there_is_no_claude_md(pit, has_claude_md):
    pit.commit({"AGENTS.md": "For any agent.\n"} | ({"CLAUDE.md": "For Claude.\n"} if has_claude_md else {}))
    assert ("For any agent." in first_session(pit)) != has_claude_md


def test_a_linked_file_is_given_once_and_any_readme_is_context(pit):
    pit.git("rm", "-q", "README.md")
    pit.commit({"AGENTS.md": "For any agent.\n", "README.rst": "In another markup.\n"})
    link(pit, "CLAUDE.md", "AGENTS.md")
    given = first_session(pit)
    assert given.count("For any agent.") == 1
    assert "In another markup." in given


def test_nested_files_and_rules_with_paths_come_with_their_files_and_from_the_trusted_commit(pit):
    pit.commit(
        {
            "api/CLAUDE.md": "Nested rule. @more.md\n",
            "api/more.md": "Nested import.\n",
            "api/v1/views.py": "",
            "web/AGENTS.md": "Web rule.\n",
            "web/page.tsx": "",
            "other/CLAUDE.md": "Unvisited rule.\n",
            ".claude/rules/typed.md": '---\npaths:\n  - "**/*.{ts,tsx}"\n---\nTyped rule.\n',
        }
    )
    steps = [
        [bash("echo Planted. > $(echo api)/CLAUDE.md")],
        [read("api/v1/views.py")],
        [read("api/v1/views.py"), bash("cat web/page.tsx")],
    ]
    pit.script({"milestone": lambda turn: [*steps, *milestone(turn)]})
    pit.plant_execution("M1", "G1", "M2")
    pit.drive()
    seen = [turn.given for turn in pit.turns]
    assert not any(f"{kind} rule." in seen[1] for kind in ("Nested", "Web", "Typed"))
    assert "Nested import." in seen[2]
    assert "Typed rule." not in seen[2]
    assert [seen[-1].count(f"{kind} rule.") for kind in ("Nested", "Web", "Typed", "Unvisited")] == [
        1,
        1,
        1,
        0,
    ]
    assert "Planted." not in seen[-1]


def test_no_import_or_link_carries_in_what_the_guard_would_refuse(pit):
    home = pit.garage.home
    pit.put({"diary.md": "decoy 1", ".ssh/config": "decoy 2", "open/style.md": "Opened rule."}, home)
    pit.put({".claude/settings.json": json.dumps({"permissions": {"deny": ["Read(vault/**)"]}})}, home)
    pit.put({".env": "decoy 3", "ignored.yml": "decoy 4"})
    names = (
        f"~/diary.md {home}/.ssh/config .env ignored.yml vault/a.md deploy.pem key.md out.md ~/open/style.md"
    )
    imports = " ".join(f"@{name}" for name in names.split())
    pit.commit({"CLAUDE.md": imports, "vault/a.md": "decoy 5", "deploy.pem": "decoy 6"})
    link(pit, "key.md", "deploy.pem")
    link(pit, "out.md", home / "diary.md")
    link(pit, ".claude/rules/a.md", "../../ignored.yml")
    link(pit, ".claude/rules/b.md", home / "diary.md")
    pit.configure(sandbox={"allow_read": [str(home / "open")]})
    given = first_session(pit)
    assert "decoy" not in given
    assert "Opened rule." in given
    assert pit.said.count("is left out of the instructions") == 10


def test_a_project_in_a_monorepo_gets_the_folders_above_it(pit):
    pit.commit(
        {"CLAUDE.md": "Top rule.\n", "apps/AGENTS.md": "Middle rule.\n", "apps/shop/CLAUDE.md": "Own rule.\n"}
    )
    (pit.root / ".vibe-racer.yml").unlink()
    pit.root = pit.root / "apps/shop"
    pit.configure()
    given = first_session(pit)
    assert given.index("Top rule.") < given.index("Middle rule.") < given.index("Own rule.")


def test_instructions_of_the_same_name_that_are_too_large_are_each_given_by_path(pit):
    pit.commit({"CLAUDE.md": "a " * 70_000, ".claude/CLAUDE.md": "b " * 70_000})
    given = first_session(pit)
    copies = list(pit.task().readonly_dir.rglob("CLAUDE.md"))
    assert sorted(path.read_text()[0] for path in copies) == ["a", "b"]
    assert all(str(path) in given for path in copies)


def test_a_long_readme_is_given_as_its_beginning_and_its_headings(pit):
    filler = "Words about it.\n" * 1000
    pit.commit({"README.md": f"# Opening\n{filler}## Late part\nDeep detail\n```\n# a comment\n```\n"})
    pit.run()
    system = pit.sessions()[0].request.system
    assert "# Opening" in system
    assert "1002: ## Late part" in system
    assert "Deep detail" not in system
    assert "a comment" not in system
    pit.configure(context=["./README.md"])
    pit.script()
    pit.run()
    assert "Deep detail" in pit.sessions()[0].request.system
