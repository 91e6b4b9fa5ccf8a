"""What a file is for, going by its path."""

import re

_TEST_FOLDER = re.compile(
    r"(?:^|/)(?:tests?|specs?|e2e|__(?:tests?|mocks|snapshots|fixtures)__"
    r"|test[_-]?(?:data|fixtures|helpers?|utils?|support)|(?:unit|integration|e2e|functional)[_-]?tests?)/"
)
_TEST_NAME = re.compile(
    r"(?:^|/)(?:test[_-][^/]*\.\w+|tests?\.(?:py|[cm]?[jt]s|rs|sh)|conftest\.py|[^/]*(?:Tests?|Spec)\.(?:java|kt|cs|php))$"
    r"|[._-](?:tests?|spec)(?:-d)?\.(?:py|[cm]?[jt]sx?|go|rs|rb|exs|sh|c|cc|cpp|dart|lua)$|\.(?:snap|snapshot|ambr|bats)$"
)
_CHECK_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|noxfile\.py|\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc"
    r"|\.coveragerc|pyrightconfig\.json|\.isort\.cfg|\.pre-commit-config\.yaml"
    r"|(?:jest|vitest|eslint|prettier|ava|karma|playwright|stylelint)\.(?:conf(?:ig)?|setup|workspace)[\w.]*"
    r"|setupTests\.\w+|\.(?:mocha|eslint|prettier|nyc|c8|stylelint)rc[\w.]*|\.(?:eslint|prettier)ignore"
    r"|biome\.jsonc?|tsconfig[\w.]*\.json|\.golangci\.\w+|\.?(?:clippy|rustfmt)\.toml|\.rspec|\.rubocop\.yml"
    r"|phpunit\.xml(?:\.dist)?|[Jj]ustfile|Taskfile\.ya?ml)$"
)
_MAKEFILE = re.compile(r"(?:^|/)(?:GNUm|[Mm])akefile$|\.mk$")
_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|rb|php|cs|c|cc|cpp|h|sh)$")


def is_test(path: str) -> bool:
    """A test, or a fixture, helper or snapshot that belongs to tests."""
    return bool(_TEST_FOLDER.search(path) or _TEST_NAME.search(path))


def is_named_as_test(path: str) -> bool:
    return bool(_TEST_NAME.search(path)) and not path.endswith("conftest.py")


def is_check_settings(path: str) -> bool:
    return bool(_CHECK_SETTINGS.search(path))


def is_makefile(path: str) -> bool:
    return bool(_MAKEFILE.search(path))


def is_code(path: str) -> bool:
    return bool(_CODE.search(path))
