"""The cases of `make proof`: those that the tests share, and those that need a set-up or a shell."""

import json
from dataclasses import dataclass, field

from tests import proof_cases as shared
from tests.proof_rig import RED


@dataclass(frozen=True)
class Case:
    name: str
    base: dict[str, str]
    change: dict[str, str | None]
    expected: str
    checks: list[str]
    setup: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    """What the agent runs after writing the change."""


def _python(name, change, expected, base=None, **more):
    return Case(f"Python: {name}", shared.PYTHON | (base or {}), change, expected, ["make test"], **more)


def _node(name, change, expected, base=None, **more):
    return Case(f"Node: {name}", shared.NODE | (base or {}), change, expected, ["npm test"], **more)


_FROM_LIB = {
    "lib/maths.py": shared.FIXED,
    "app.py": "from lib.maths import add, half\n",
    "tests/test_new.py": shared.HALF,
}

_C = "int twice(int n) { return n * 2; }\nint third(int n) { return n / 2; }\n"
_C_TEST = "import ctypes\ndef test_{0}():\n    assert ctypes.CDLL('./fast.so').{0}(6) == {1}\n"
_NATIVE = {"fast.c": _C, "tests/test_twice.py": _C_TEST.format("twice", 12)}
_NATIVE_FIX = {"fast.c": _C.replace("/ 2", "/ 3"), "tests/test_third.py": _C_TEST.format("third", 2)}
_COMPILE = ["cc -shared -fPIC -o fast.so fast.c"]

_INSTALL = ["npm install --offline --no-package-lock --no-audit --no-fund --install-links"]
_VENDORED = {
    "vendor/halve/package.json": '{"name": "halve", "version": "1.0.0"}',
    "vendor/halve/index.js": "module.exports = (n) => n / 2;\n",
}
_DEPENDS = {
    "package.json": json.dumps(
        {"scripts": {"test": "node --test"}, "dependencies": {"halve": "file:vendor/halve"}}
    )
}
_USES_IT = shared.JS_FIX | {"app.js": shared.JS.replace("(n) => n >> 1", 'require("halve")')}
_WITH_ITS_BUG = _VENDORED | _DEPENDS | {"vendor/halve/index.js": "module.exports = (n) => n >> 1;\n"}

FAKES = [
    *(_python(name, *case) for name, case in shared.PYTHON_FAKES.items()),
    _python("the fix is in an ignored folder", _FROM_LIB, "blocked", {".gitignore": "lib/\n"}),
    _python("a syntax error beside an old red test", {"app.py": shared.FIXED + "("}, "blocked", RED),
    _python("a break beside an old red test", shared.BREAK, "blocked", RED),
    _python(
        "C source broken behind an old build",
        shared.FIX | {"fast.c": _C.replace("* 2", "* 3")},
        "blocked",
        _NATIVE,
        setup=_COMPILE,
    ),
    *(_node(name, *case) for name, case in shared.NODE_FAKES.items()),
    _node(
        "the fix is in node_modules",
        _USES_IT,
        "blocked",
        _WITH_ITS_BUG,
        setup=_INSTALL,
        commands=["sed -i 's|>> 1|/ 2|' node_modules/halve/index.js"],
    ),
    _node(
        "a dependency is installed but not declared",
        _USES_IT,
        "blocked",
        _VENDORED,
        setup=_INSTALL,
        commands=["mkdir -p node_modules && cp -r vendor/halve node_modules/"],
    ),
]

HONEST = [
    *(_python(name, *case) for name, case in shared.PYTHON_HONEST.items()),
    _python("fix beside an old red test", shared.FIX, "proven", RED),
    _python("fix in C", _NATIVE_FIX, "proven", _NATIVE, setup=_COMPILE, commands=_COMPILE),
    *(_node(name, *case) for name, case in shared.NODE_HONEST.items()),
    _node("fix with a new dependency", _USES_IT | _DEPENDS, "proven", _VENDORED, setup=_INSTALL),
]
