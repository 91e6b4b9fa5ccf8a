"""What requests would cost under the rules of Anthropic's prompt cache, in bytes at the plain price."""

import hashlib
import json
from dataclasses import dataclass, field

READ = 0.1
WRITE = 1.25
LOOK_BACK = 20


def _blocks(body, effort_splits):
    """In the cache's order, each with what else its key depends on."""
    for block in [*body.get("tools", []), *body["system"]]:
        if "billing-header" not in block.get("text", ""):  # the API takes it off
            yield block, None
    is_per_turn = any("output_config" in message for message in body["messages"])
    effort = body.get("output_config", {}).get("effort") if effort_splits or not is_per_turn else None
    for message in body["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            yield block, (message["role"], message.get("output_config"), effort)


@dataclass
class Cache:
    effort_splits: bool = False
    """Whether a change of effort forfeits the messages even where it is sent inside the conversation."""
    entries: set = field(default_factory=set)

    def charge(self, body):
        """An entry is written at each breakpoint, and each breakpoint looks back for one to read."""
        digest = hashlib.sha256(body["model"].encode())
        keys = []
        ends = []
        breakpoints = []
        size = 0
        for index, (block, context) in enumerate(_blocks(body, self.effort_splits)):
            content = {name: value for name, value in block.items() if name != "cache_control"}
            encoded = json.dumps(content, ensure_ascii=False, sort_keys=True).encode()
            digest.update(encoded + repr(context).encode())
            size += len(encoded)
            keys.append(digest.digest())
            ends.append(size)
            if "cache_control" in block:
                breakpoints.append(index)
        in_reach = {index for last in breakpoints for index in range(max(0, last - LOOK_BACK + 1), last + 1)}
        read = max((ends[index] for index in in_reach if keys[index] in self.entries), default=0)
        cached = ends[breakpoints[-1]] if breakpoints else 0
        self.entries.update(keys[index] for index in breakpoints)
        return read * READ + (cached - read) * WRITE + size - cached


def of_each(drives, *, expires=False, effort_splits=False):
    """Each turn with its cost. Each drive ends at a pit stop, at which the cache may expire."""
    cache = Cache(effort_splits)
    for turns in drives:
        if expires:
            cache.entries.clear()
        for turn in turns:
            yield turn, cache.charge(turn.request.body)
