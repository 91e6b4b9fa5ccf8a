"""Reads Python tests with `ast`."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from vibe_racer import python_syntax
from vibe_racer.evidence.sources.source import HELPER_ASSERTION, TestSource

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definitions = dict[str, list[ast.AST]]

_LOOKUPS = {
    "hasattr",
    "getattr",
    "callable",
    "dir",
    "vars",
    "import_module",
    "find_spec",
    "__import__",
    "print",
}
_PURE = {
    "len",
    "str",
    "int",
    "bool",
    "list",
    "sum",
    "sorted",
    "type",
    "isinstance",
    "issubclass",
    "isfunction",
}
_EXPECTS_ERROR = re.compile(r"raises|warns|deprecated_call|assert(?:Raises|Warns|Logs|NumQueries)\w*|fail")
_LOOSE = re.compile(r"assert(?:True|IsNotNone|IsInstance|Not\w+|Greater\w*|Less\w*)")
_SET_UP = ("setUp", "setUpClass", "setUpTestData", "asyncSetUp", "setup_method", "setup_class")


def tests_in(path: str, data: bytes, helpers: list[bytes]) -> list[TestSource]:
    try:
        module = _parse(data)
        shared: Definitions = {}
        for source in [*map(_parse, helpers), module]:
            shared.update(_definitions(source.body))
        return list(_tests(path, module.body, shared, None))
    except RecursionError:
        return []


def examples(data: bytes) -> Iterator[tuple[str, str]]:
    """Each doctest example with its expected output, and the name of what it documents."""
    for node in ast.walk(_parse(data)):
        if isinstance(node, Function | ast.ClassDef | ast.Module):
            for example in (ast.get_docstring(node) or "").split(">>>")[1:]:
                yield getattr(node, "name", ""), " ".join(example.partition("\n\n")[0].split())


def _parse(data: bytes) -> ast.Module:
    return python_syntax.parse(data) or ast.Module()


def _definitions(body: list[ast.stmt]) -> Definitions:
    found: Definitions = {}
    for node in body:
        if isinstance(node, Function | ast.ClassDef):
            found[node.name] = [node]
        elif isinstance(node, ast.Assign):
            found.update({target.id: [node.value] for target in node.targets if isinstance(target, ast.Name)})
        elif isinstance(node, ast.Import | ast.ImportFrom):
            found.update({a.asname: [ast.Name(a.name.rpartition(".")[2])] for a in node.names if a.asname})
    return found


def _tests(
    path: str, body: list[ast.stmt], shared: Definitions, owner: ast.ClassDef | None
) -> Iterator[TestSource]:
    # Of two with one name, only the later runs.
    for node in {node.name: node for node in body if isinstance(node, Function | ast.ClassDef)}.values():
        if isinstance(node, ast.ClassDef):
            inherited = [found for base in node.bases for found in shared.get(_name(base), [])]
            members = dict(shared)
            for kind in [*inherited, node]:
                members.update(
                    _definitions(getattr(kind, "body", [])) if isinstance(kind, ast.ClassDef) else {}
                )
            yield from _tests(path, node.body, members, node)
        elif node.name.startswith("test") and not any(
            "fixture" in ast.unparse(d) for d in node.decorator_list
        ):
            yield _describe(path, node, shared, owner)


def _describe(path: str, test: Function, shared: Definitions, owner: ast.ClassDef | None) -> TestSource:
    parts = _with_helpers(test, shared)
    nodes = [node for part in parts for node in _live(part)]
    called = Counter(_name(node.func) for node in nodes if isinstance(node, ast.Call))
    assertions = []
    for part in parts:
        constants = _constants(part)
        times = max(called[getattr(part, "name", "(data)")], 1)
        assertions += [node for node in _live(part) if _asserts(node, constants, shared)] * times
    statements = test.body[1:] if ast.get_docstring(test) else test.body
    marks = [*test.decorator_list, *(owner.decorator_list if owner else [])]
    return TestSource(
        file=path,
        name=test.name,
        scope=owner.name if owner else "",
        body="\n".join(map(ast.unparse, [*test.decorator_list, test.args, *statements])),
        assertions=tuple(map(ast.unparse, assertions)),
        exact=sum(map(_is_exact, assertions)),
        names=frozenset(name for part in parts for name in _used(part)),
        strings=frozenset(n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)),
        calls=any(name not in _LOOKUPS | _PURE and not name.startswith("assert") for name in called),
        is_skipped=any(re.search(r"skip|xfail|expectedFailure", ast.unparse(mark)) for mark in marks),
    )


def _with_helpers(test: Function, shared: Definitions) -> list[ast.AST]:
    """The test, and the fixtures, helpers and data that it reaches."""
    parts: list[ast.AST] = [test]
    seen = {test.name}
    for part in parts:
        wanted = _used(part) | {node.arg for node in _live(part) if isinstance(node, ast.arg)}
        for name in sorted(wanted.union(_SET_UP) - seen):
            seen.add(name)
            parts += shared.get(name, [])
    return parts


def _live(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, without what never runs, what has no effect, and assertions that are caught."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Name | ast.Attribute | ast.Constant):
        return
    yield node
    for field, value in ast.iter_fields(node):
        if field == "body" and _is_dead(node):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _live(child)
            if isinstance(child, ast.Return | ast.Continue) or _always_returns(child):
                break


def _always_returns(node: object) -> bool:
    if not isinstance(node, ast.If) or not isinstance(node.test, ast.Constant):
        return False
    return bool(node.test.value) and isinstance(node.body[-1], ast.Return)


def _is_dead(node: ast.AST) -> bool:
    if isinstance(node, ast.If | ast.While):
        return isinstance(node.test, ast.Constant) and not node.test.value
    if isinstance(node, ast.For):
        return ast.unparse(node.iter) in ("[]", "()", "range(0)")
    if isinstance(node, ast.With):
        return any(
            re.search(r"suppress\(.*\b(?:AssertionError|Exception)", ast.unparse(i)) for i in node.items
        )
    if isinstance(node, ast.Try):
        return any(map(_swallows_assertions, node.handlers))
    return False


def _swallows_assertions(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else "Exception"
    fails_again = re.search(r"\b(?:raise|fail|assert)", "\n".join(map(ast.unparse, handler.body)))
    return bool(re.search(r"\b(?:AssertionError|(?:Base)?Exception)\b", caught)) and not fails_again


def _name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def _used(part: ast.AST) -> set[str]:
    """The names that take part in something. One that is only shown to exist does not."""
    idle: set[ast.AST] = set()
    local = set()
    found = set()
    for node in _live(part):
        if isinstance(node, ast.Name) and isinstance(getattr(node, "ctx", None), ast.Store):
            local.add(node.id)
        elif isinstance(node, ast.Assert) and _only_looks_up(node.test, set()):
            idle.update(ast.walk(node))
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "_":
            idle.add(node.value)
        elif node in idle or (isinstance(node, ast.Name) and node.id in local):
            continue
        elif isinstance(node, ast.Attribute | ast.Name):
            found.add(_name(node))
        elif isinstance(node, ast.alias) and node.asname:
            found.add(node.name.rpartition(".")[2])
    return found


def _constants(part: ast.AST) -> dict[str, bool]:
    """Each local name, and whether it is only ever given a literal."""
    literal = set()
    for node in ast.walk(part):
        if not isinstance(node, ast.Assign) or not isinstance(node.value, ast.Constant | ast.BinOp):
            continue
        if not any(isinstance(inner, ast.Name) for inner in ast.walk(node.value)):
            literal.update(node.targets)
    local: dict[str, bool] = {}
    for node in ast.walk(part):
        if isinstance(node, ast.Name) and isinstance(getattr(node, "ctx", None), ast.Store):
            local[node.id] = local.get(node.id, True) and node in literal
        elif isinstance(node, ast.arg):
            local[node.arg] = False
    return local


def _asserts(node: ast.AST, local: dict[str, bool], shared: Definitions) -> bool:
    if isinstance(node, ast.Raise):
        return "AssertionError" in ast.unparse(node)
    if isinstance(node, ast.Assert):
        is_false = isinstance(node.test, ast.Constant) and not node.test.value
        return is_false or _can_fail(node.test, local)
    if not isinstance(node, ast.Call):
        return False
    name = _name(node.func)
    if _EXPECTS_ERROR.fullmatch(name) or name.startswith(("assert_called", "assert_not_", "assert_awaited")):
        return True
    if not HELPER_ASSERTION.match(name) or name in shared:
        return False
    if name in ("assertTrue", "assertIsNotNone") and node.args:
        return _can_fail(node.args[0], local)
    if name.startswith("assert") and len(node.args) >= 2:
        return _can_fail(ast.Compare(node.args[0], [ast.Eq()], [node.args[1]]), local)
    return True


def _can_fail(claim: ast.expr, local: dict[str, bool]) -> bool:
    if isinstance(claim, ast.BoolOp):
        parts = [_can_fail(value, local) for value in claim.values]
        if isinstance(claim.op, ast.Or):
            return any(parts) and not any(isinstance(value, ast.Constant) for value in claim.values)
        return any(parts)
    if isinstance(claim, ast.Compare) and ast.dump(claim.left) == ast.dump(claim.comparators[0]):
        return False
    if isinstance(claim, ast.Tuple) or _only_looks_up(claim, set(local)):
        return False
    names = [node.id for node in ast.walk(claim) if isinstance(node, ast.Name)]
    return any(name not in _PURE and not local.get(name) for name in names)


def _only_looks_up(claim: ast.expr, local: set[str]) -> bool:
    """`assert module`, `assert hasattr(module, "name")` and `assert function is not None`."""
    if isinstance(claim, ast.Compare) and re.search(
        r" (?:is not|!=) None$|\.__name__ == ", ast.unparse(claim)
    ):
        claim = claim.left
    if isinstance(claim, ast.Call):
        is_lookup = _name(claim.func) in (
            "hasattr",
            "callable",
            "isfunction",
            "isclass",
            "import_module",
            "find_spec",
        )
        return is_lookup and all(_only_looks_up(arg, local) for arg in claim.args)
    while isinstance(claim, ast.Attribute):
        claim = claim.value
    return isinstance(claim, ast.Constant) or (isinstance(claim, ast.Name) and claim.id not in local)


def _is_exact(node: ast.AST) -> bool:
    if isinstance(node, ast.Assert):
        compared = [op for inner in ast.walk(node.test) if isinstance(inner, ast.Compare) for op in inner.ops]
        return any(isinstance(op, ast.Eq | ast.Is | ast.In) for op in compared)
    return not (isinstance(node, ast.Call) and _LOOSE.fullmatch(_name(node.func)))
