"""The floor: milestones as bare, sandboxed SDK sessions, with no Prefect, guard, git or checks."""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, query

from benchmarks import workload


async def main(folder):
    documents = "\n".join(map(workload.document, [*workload.CONTEXT, *workload.SPECIFICATIONS]))
    options = ClaudeAgentOptions(
        system_prompt={"type": "preset", "preset": "claude_code", "append": documents},
        tools=["Read", "Write", "Edit", "Glob", "Grep", "Bash"],
        allowed_tools=["Write", "Bash"],
        permission_mode="dontAsk",
        setting_sources=[],
        sandbox={"enabled": True},
    )
    for row in workload.MILESTONES:
        async for _ in query(
            prompt=f"# Milestone {row}\n\nTask 1: bare\nTask folder: `{folder}/`", options=options
        ):
            pass


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
