"""Whether a command brings a newer login than the one that the worker was started with."""

from collections.abc import Mapping

_CLAUDE = ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_USE_", "CLAUDE_CONFIG_DIR", "VIBE_RACER_NOTIFY")
# Bedrock, Vertex and Foundry log in with these, and temporary ones expire within hours.
_CLOUD = ("AWS_", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUD_ML_REGION", "AZURE_")


def is_newer(offered: Mapping[str, str], held: Mapping[str, str]) -> bool:
    """A terminal that has no login must not take the worker's away."""
    if _only(_CLAUDE, offered):
        return _only(_CLAUDE + _CLOUD, offered) != _only(_CLAUDE + _CLOUD, held)
    if _only(_CLAUDE, held):  # these cloud variables are for some other work
        return False
    # Claude's own settings may choose the cloud, and then these are the whole login.
    return _only(_CLOUD, offered) not in ({}, _only(_CLOUD, held))


def _only(prefixes: tuple[str, ...], variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name.startswith(prefixes)}
