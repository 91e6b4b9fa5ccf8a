"""The guard as a command hook, for the interactive `claude` of `radio`. Its argument is a JSON file."""

import json
import sys
from pathlib import Path

from pydantic import TypeAdapter

from vibe_racer import files
from vibe_racer.guard import audit, decide
from vibe_racer.guard.policy import Policy


def main() -> None:
    setup = files.read_record(Path(sys.argv[1]))
    call = json.load(sys.stdin)
    policy = TypeAdapter(Policy).validate_python(setup["policy"])
    tool = call["tool_name"]
    arguments = call["tool_input"]
    if reason := decide.refusal(policy, tool, arguments, Path(call["cwd"])):
        audit.record(Path(setup["audit"]), policy.plan_folder.name, "radio", tool, arguments, reason)
    else:
        with Path(setup["calls"]).open("a") as calls:
            calls.write(json.dumps({"tool": tool, "arguments": arguments}) + "\n")
    print(json.dumps(decide.hook_answer(reason, grant=False)))


if __name__ == "__main__":
    main()
