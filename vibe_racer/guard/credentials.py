"""Logins that stay closed even where the folder around them is opened."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from vibe_racer import secrets

MANAGED = Path("/etc/claude-code" if sys.platform == "linux" else "/Library/Application Support/ClaudeCode")
_IN_HOME = """
    .ssh .aws .gnupg .config/gcloud .netrc .env .azure .kube .docker/config.json .git-credentials
    .config/git/credentials .config/gh .config/glab-cli .config/hub .pypirc .cargo/credentials
    .cargo/credentials.toml .gem/credentials .config/pypoetry/auth.toml .local/share/uv/credentials
    .local/share/keyrings .config/composer/auth.json .pgpass .vault-token .terraform.d/credentials.tfrc.json
    .prefect .claude.json .claude/.credentials.json .claude/backups .cache/huggingface/token
    .bash_history .zsh_history Library/Keychains
""".split()  # noqa: SIM905
_IN_SYSTEM = """
    /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssl/private /etc/apt/auth.conf
""".split()  # noqa: SIM905
# Tools need these for their mirrors and proxies, so they are closed only when they hold a login.
_CONFIGURATION = """
    .npmrc .yarnrc .yarnrc.yml .bunfig.toml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc
    .gitconfig .config/git/config .m2/settings.xml .gradle/gradle.properties .bundle/config
    .bashrc .bash_profile .profile .zshrc .zshenv .zprofile
""".split()  # noqa: SIM905
_LOGIN = re.compile(
    r"(?:_auth|token|password|passwd|smtppass|\bpass|\bpat|secret|api_?key)"
    r"[\"']?[ \t]*[=:>][ \t]*[\"']?[^\s$\"']|extraheader|"
    r"(?<!ssh)://(?!git@)[^/\s@]{1,500}@|://[^/\s@:]{1,500}:[^/\s@]{1,500}@",  # an ssh user is no secret
    re.I,
)


def holds_login(path: Path) -> bool:
    with suppress(OSError):
        text = path.read_text(errors="replace")
        return bool(_LOGIN.search(text) or any(secrets.find(text)))
    return False


def locations(home: Path, environment: Mapping[str, str]) -> tuple[Path, ...]:
    claude = Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    paths = [*map(Path, _IN_SYSTEM), *(home / name for name in _IN_HOME)]
    paths += [claude / name for name in (".credentials.json", ".claude.json", "settings.json", "backups")]
    paths += [MANAGED / "managed-settings.json", MANAGED / "managed-settings.d"]
    paths += Path("/etc/ssh").glob("ssh_host_*_key")
    paths += [home / name for name in _CONFIGURATION if holds_login(home / name)]
    named = ("GH_CONFIG_DIR", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE", "KUBECONFIG")
    paths += [Path(environment[name]) for name in named if environment.get(name)]
    if configuration := environment.get("XDG_CONFIG_HOME"):
        paths += [Path(configuration, name[8:]) for name in _IN_HOME if name.startswith(".config/")]
    return tuple(dict.fromkeys(path.resolve() for path in paths))
