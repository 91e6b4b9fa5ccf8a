"""`.vibe-racer.yml`. Every key is optional."""

from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from vibe_racer import files, yaml_files
from vibe_racer.errors import Problem
from vibe_racer.typed_lists import CommandLines, Hosts, Word, as_list
from vibe_racer.typed_lists import Words as Words
from vibe_racer.yaml_files import Invalid, Strict, suggestion

FILE = ".vibe-racer.yml"
Effort = Literal["low", "medium", "high", "xhigh", "max"]


def _inside_project(value: str) -> str:
    path = PurePosixPath(value)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise Invalid(f"'{value}' must be a relative path inside the project.")
    return str(path)


def _by_name(value: Any) -> Any:
    return value if isinstance(value, dict) else {"default": value}


def _with_infinity(value: Any) -> Any:
    """YAML spells it with a dot, and pydantic without."""
    return "inf" if value in (".inf", ".Inf", ".INF") else value


Inside = Annotated[Word, AfterValidator(_inside_project)]
Dollars = Annotated[NonNegativeFloat, BeforeValidator(_with_infinity)]
Minutes = Annotated[PositiveFloat, BeforeValidator(_with_infinity)]


class Commands(Strict):
    setup: CommandLines = Field(default_factory=list)
    checks: CommandLines = Field(default_factory=list, alias="validate")
    reports: Words = Field(default_factory=list)


class Limits(Strict):
    task_usd: Dollars = 100
    drive_usd: Dollars | None = None
    parallel_sessions: PositiveInt = 4
    idle_minutes: Minutes = 15
    command_minutes: Minutes = 30
    review_loops: PositiveInt | dict[str, PositiveInt] | None = None
    reuse_turns: NonNegativeInt = 0


class Sandbox(Strict):
    enabled: bool = True
    allow_hosts: Hosts = Field(default_factory=list)
    allow_read: Words = Field(default_factory=list)
    allow_loopback: bool = False
    allow_write: Words = Field(default_factory=list)
    unconfined: Words = Field(default_factory=list)


class GitHub(Strict):
    trusted_bots: Words = Field(default_factory=list)


class Settings(Strict):
    format: PositiveInt = 1
    repo: str | None = None
    plans_dir: Inside = "plans"
    context: Words = Field(default_factory=lambda: ["README.md", "CLAUDE.md"])
    skills: dict[str, Words] = Field(default_factory=dict)
    base_branch: str | None = None
    commit_subject: str = "vibe-racer: {what} for task {number}"
    commands: Commands = Field(default_factory=lambda: Commands())
    copies: Annotated[list[Inside], BeforeValidator(as_list)] = Field(default_factory=list, alias="copy")
    models: Annotated[dict[str, str], BeforeValidator(_by_name)] = Field(default_factory=dict)
    effort: Annotated[dict[str, Effort], BeforeValidator(_by_name)] = Field(default_factory=dict)
    max_turns: Annotated[dict[str, PositiveInt], BeforeValidator(_by_name)] = Field(default_factory=dict)
    limits: Limits = Field(default_factory=lambda: Limits())
    protected_paths: Words = Field(default_factory=list)
    sandbox: Sandbox = Field(default_factory=lambda: Sandbox())
    trust_project_settings: bool = False
    github: GitHub = Field(default_factory=lambda: GitHub())

    @field_validator("commit_subject")
    @classmethod
    def _known_fields(cls, subject: str) -> str:
        try:
            subject.format(what="M1", number=1)
        except LookupError, ValueError, AttributeError:
            raise Invalid("commit_subject may use {what} and {number}, and no other braces.") from None
        return subject

    def require_known(self, laps: set[str], source: Path) -> None:
        """A misspelt lap would silently run on the default model, or without its skills."""
        for key in ("models", "effort", "max_turns", "skills"):
            for name in getattr(self, key).keys() - laps - {"default"}:
                line = yaml_files.line_of(files.read_text(source), (key, name))
                raise Problem(f"{source}:{line}: no lap or seat is named '{name}'.{suggestion(name, laps)}")


def load(root: Path) -> Settings:
    path = root / FILE
    return yaml_files.parse(Settings, files.read_text(path) if path.exists() else "", path)
