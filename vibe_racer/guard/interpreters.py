"""Inline code that reaches for the network, starts programs or hides what it does."""

import ast
import re

from vibe_racer import python_syntax
from vibe_racer.guard.policy import Denied

_PYTHON_MODULES = (
    r"(?:urllib(?!\.parse)|urllib3|requests|httpx|aiohttp|http\.client|socket|subprocess|ftplib|smtplib)\b"
)
_PYTHON_CALLS = r"os\.(?:system|popen|exec\w+|spawn\w+)|exec|eval"
_NODE_MODULES = r"(?:node:)?(?:https?|http2|net|dgram|dns|tls|child_process)"
_JAVASCRIPT = (
    rf"(?:require\s*\(|import\s*\(?|from)\s*[\"'`]{_NODE_MODULES}[\"'`]|\b(?:fetch|execSync|spawnSync)\s*\("
    r"|(?<![\w/.'\"])(?:https?|net|dgram|dns|tls|child_process)\.\w+\s*\("
    r"|\beval\s*\(\s*(?:Buffer\.from|atob)|String\.fromCharCode"
)
_RISKS = {
    "node": _JAVASCRIPT,
    "nodejs": _JAVASCRIPT,
    "bun": _JAVASCRIPT,
    "deno": _JAVASCRIPT,
    "ruby": r"net/http|open-uri|Net::|TCPSocket|require\s*\(?[\"']socket|\bsystem\s*[(\"']",
    "perl": r"\bLWP\b|HTTP::Tiny|IO::Socket|\bsystem\s*[(\"']",
    "php": r"file_get_contents\s*\(\s*[\"']https?:|curl_init|fsockopen",
    "awk": r"\bsystem\s*\(|/inet/",
}
_INLINE = re.compile(r"-[a-zA-Z]*[ceEprM]|--eval|--print|eval$")


def _python_risk(code: str) -> str | None:
    tree = python_syntax.parse(code)
    if tree is None:
        found = re.search(rf"(?:import|from)\s[\w\s,]{{0,200}}?\b({_PYTHON_MODULES})", code)
        return found[1] if found else None
    for node in ast.walk(tree):
        modules = []
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            modules = [package + alias.name for alias in node.names]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name | ast.Attribute):
            called = ast.unparse(node.func)
            if re.fullmatch(_PYTHON_CALLS, called) or called.endswith(").system"):
                return called
            if called.endswith(("__import__", "import_module")) and node.args:
                modules = [ast.unparse(node.args[0]).strip("'")]
        if risky := [module for module in modules if re.match(_PYTHON_MODULES, module)]:
            return risky[0]
    return None


def check(name: str, arguments: list[str], stdin: str | None) -> None:
    language = re.sub(r"[\d.]+$", "", name)
    start = next((n for n, word in enumerate(arguments) if _INLINE.match(word)), None)
    if language in ("python", "pypy"):
        if start is not None and "-m" not in arguments[:start]:
            stdin = arguments[start].partition("c")[2] or "".join(arguments[start + 1 : start + 2])
        risk = _python_risk(stdin) if stdin else None
    elif language in _RISKS:
        code = [*(arguments if start is not None or language == "awk" else []), stdin or ""]
        found = re.search(_RISKS[language], "\n".join(code).replace("-M", " "))
        risk = found[0] if found else None
    else:
        return
    if risk:
        raise Denied(
            f"Inline {language} code may not use the network, start programs or run hidden code ({risk}). "
            "Run the program directly, or use the project's own scripts and tests."
        )
