"""What a secret looks like: its shape, its file name, or the name of its variable."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import PurePath

ALLOW_MARKER = "vibe-racer:allow-secret"
TEMPLATE_ENDINGS = ("example", "sample", "template", "dist", "defaults")

_SHAPES = {
    "AWS access key": r"(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,255}|github_pat_\w{60,255}",
    "GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w.-]{20,255}",
    "Anthropic key": r"sk-ant-[a-z]{2,8}\d\d-[\w-]{32,255}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{40,255}|sk-[A-Za-z0-9]{32,255}",
    "Slack token": r"xox[abeoprs]-\d{1,15}-[A-Za-z0-9-]{16,255}|xapp-\d-[A-Za-z0-9-]{20,255}",
    "Slack webhook": r"hooks\.slack\.com/services/T\w{6,12}/B\w{6,12}/\w{20,40}",
    "Stripe key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{20,255}|whsec_[A-Za-z0-9]{32,255}",
    "Google key": r"AIza[\w-]{35}|GOCSPX-[\w-]{28}",
    "npm token": r"npm_[A-Za-z0-9]{36}\b",
}
_SECRET_WORD = re.compile(
    r"TOKEN(?!I)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|WEBHOOK|(?:^|_)(?:AUTH|PASS|PAT|DSN)(?:_|$)"
    r"|_KEY(?:_ID|_BASE)?$|_PWD$|CUSTOM_HEADERS",
    re.I,
)
URL_WITH_LOGIN = r"://[^/\s@]{1,500}@"


@cache
def _pattern() -> re.Pattern[str]:
    # A key starts a word, or follows an escape such as \n in a string literal.
    return re.compile(r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:" + "|".join(_SHAPES.values()) + ")", re.A)


def _is_real(token: str) -> bool:
    """False for the placeholders of documentation, such as a row of x's."""
    return not token.endswith("EXAMPLE") and len(set(token[-16:])) > 2


def find(text: str) -> Iterator[tuple[int, str]]:
    """The offset and the kind of each secret."""
    for match in _pattern().finditer(text):
        if _is_real(match[0]):
            yield match.start(), next(k for k, shape in _SHAPES.items() if re.match(shape, match[0]))


def values_in(text: str) -> list[str]:
    """What could be a secret in a file of settings: each value, or each line that stands alone."""
    values = []
    for line in text.splitlines():
        value = re.split(r"[=:]", line, maxsplit=1)[-1].strip().rstrip(",")
        quoted = re.findall(r"[\"']([^\"']+)[\"']", value)
        values += [] if line.lstrip().startswith("#") else quoted or [value.split(" #")[0].strip()]
    return [value for value in values if len(value) >= 4 and value.lower() not in ("true", "false", "test")]


def mask(text: str, known: Iterable[str] = ()) -> str:
    for value in sorted(known, key=len, reverse=True):
        text = text.replace(value, "[masked]")
    text = re.sub(_SHAPES["private key"] + r"(?:[A-Za-z0-9+/=\s]|\\n)*", "[masked]", text)
    return _pattern().sub(lambda match: "[masked]" if _is_real(match[0]) else match[0], text)


def is_dotenv(name: str) -> bool:
    name = name.lower()
    return name.startswith(".env") and name.rpartition(".")[2] not in TEMPLATE_ENDINGS


def is_secret_file(path: str) -> bool:
    name = PurePath(path).name.lower()
    keys = ("credentials.json", "id_rsa", "id_ecdsa", "id_ed25519", ".netrc")
    return is_dotenv(name) or name in keys or name.endswith((".pem", ".key", ".p12", ".pfx"))


def is_secret_variable(name: str, value: str) -> bool:
    if name.lower().endswith("_proxy") or name.startswith("GIT_CONFIG_"):
        return False  # the sandbox sets these itself
    return bool(_SECRET_WORD.search(name) or re.search(URL_WITH_LOGIN, value) or any(find(value)))
