"""A modest scan of tests in JavaScript, TypeScript, Go, Rust, Java and Kotlin."""

import re
from collections import Counter
from collections.abc import Iterator

from vibe_racer.evidence.sources import tokens as tokenizer
from vibe_racer.evidence.sources.source import HELPER_ASSERTION, PLACEHOLDER, TestSource
from vibe_racer.evidence.sources.tokens import Tokens

_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_ASSERTION = re.compile(
    r"should|require|(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual|ok|throws|rejects|panic|throw"
)
_ON_CONTEXT = re.compile(
    r"Error\w*|Fatal\w*|Fail\w*|is|not|true|false|truthy|same|like|match|has|type|snapshot"
)
_LOOSE = re.compile(r"toBe(?:Defined|Truthy|InstanceOf|Greater\w*|Less\w*)|ok|exists?|not\w*|assert_ne")
_LOOKUP = re.compile(r"typeof|toBeDefined|toBeTypeOf|toBeUndefined|exists?|[\"']function[\"']|Function")
_LITERALS = {"true", "false", "null", "undefined", "nil", "t", "typeof", "Function", "await"}
_NOT_CALLS = {"require", "import", "function", "async", "if", "for", "while", "log", "func"}
_SKIP = re.compile(r"skip\w*|todo|failing|fails|xit|xtest|ignore|Skip\w*|Disabled")
_CONTEXTS = ("t", "ct", "tt", "st", "tap")
_DECLARES = ("const", "let", "var", "function", "func", "fn", "fun", "void")

Span = tuple[int, int]


def tests_in(path: str, text: str) -> list[TestSource]:
    tokens = tokenizer.read(text, is_rust=path.endswith(".rs"))
    is_script = not path.endswith((".go", ".rs", ".java", ".kt"))
    found = list(_calls(tokens) if is_script else _functions(tokens))
    helpers = _helpers(tokens, [body for _, _, body in found])
    return [_describe(path, tokens, name, head, body, helpers) for name, head, body in found]


def _calls(tokens: Tokens) -> Iterator[tuple[str, Span, Span]]:
    """`it("title", …)` and `test.each(…)("title", …)`: the title, what is before it, and the rest."""
    for start, word in enumerate(tokens.words):
        is_member = tokens.at(start - 1) == "." and tokens.at(start - 2) not in _CONTEXTS
        if word not in ("it", "test", "specify", "xit", "xtest") or is_member:
            continue
        index = start + 1
        while tokens.at(index) == ".":
            index += 2
            if tokens.at(index - 1) in ("each", "for", "skipIf", "runIf"):
                index = tokens.after(index)
        if tokens.at(index) != "(" or index not in tokens.closers or tokens.at(start - 1) == "function":
            continue
        title, end = _title(tokens, index + 1, tokens.closers[index])
        if tokens.at(end) == "," or title != PLACEHOLDER:
            yield title, (start + (word[0] != "x"), index), (end, tokens.closers[index])


def _title(tokens: Tokens, index: int, stop: int) -> tuple[str, int]:
    """The first argument, with a placeholder for whatever is not literal text, and where it ends."""
    title = ""
    while index < stop and tokens.at(index) != ",":
        word = tokens.at(index)
        if word[0] in "'\"`":
            title += re.sub(r"\\(.)", r"\1", word[1:-1])
        elif word != "+" and not title.endswith(PLACEHOLDER):
            title += PLACEHOLDER
        index = tokens.after(index)
    return " ".join(title.split()), index


def _functions(tokens: Tokens) -> Iterator[tuple[str, Span, Span]]:
    marked = None
    for index, word in enumerate(tokens.words):
        before = tokens.at(index - 1)
        if (word == "test" and tokens.at(index + 1) == "]") or (before == "@" and word.endswith("Test")):
            marked = index
        elif before in ("fn", "void", "fun") and marked is not None:
            yield word.strip("`"), (marked, index), (index + 1, tokens.item_end(index))
            marked = None
        elif before in ("func", ")") and re.match(r"Test(?!Main$)", word) and tokens.at(index + 1) == "(":
            yield word, (index, index), (index + 1, tokens.item_end(index))


def _helpers(tokens: Tokens, bodies: list[Span]) -> dict[str, Span]:
    """What is declared outside the tests, by name. Set-up hooks are under their own names."""
    inside = dict(bodies)
    found = {}
    index = 0
    while index < len(tokens.words):
        word = tokens.at(index)
        name = tokens.at(index + 1)
        if word in ("beforeEach", "beforeAll", "before") and name == "(":
            found[f"(hook {index})"] = (index + 1, tokens.after(index + 1))
        elif (word == "import" and _WORD.fullmatch(name)) or (word, name) == ("import", "*"):
            name = tokens.at(index + 3) if name == "*" else name
            source = next((at for at in range(index, index + 50) if tokens.at(at) == "from"), index)
            found[name] = (source + 1, source + 2)
        elif word == "as":
            found[name] = (index - 1, index) if tokens.at(index - 1) != "*" else found.get(name, (0, 0))
        elif word in _DECLARES and _WORD.fullmatch(name):
            found[name] = (index + 2, _declaration_end(tokens, index + 2))
        index = max(index + 1, inside.get(index, 0))
    return found


def _declaration_end(tokens: Tokens, index: int) -> int:
    """Semicolons are optional, so a word straight after a value ends a declaration too."""
    if tokens.at(index) in ("(", "<"):
        return tokens.item_end(index)
    while tokens.at(index) not in (
        ";",
        "}",
        ")",
        "",
        "it",
        "test",
        "describe",
        "const",
        "let",
        "var",
        "import",
    ):
        is_block = tokens.at(index) == "{"
        index = tokens.after(index)
        if is_block:
            break
    return index


def _describe(
    path: str, tokens: Tokens, name: str, head: Span, body: Span, helpers: dict[str, Span]
) -> TestSource:
    parts = [head, _reachable(tokens, body)]
    parts += [span for helper, span in helpers.items() if helper.startswith("(")]
    uses: Counter[Span] = Counter()
    for start, end in parts:
        for word in tokens.words[start:end]:
            if word in helpers:
                uses[helpers[word]] += 1
                if uses[helpers[word]] == 1:
                    parts.append(helpers[word])

    assertions = []
    idle: set[int] = set()
    for part in parts:
        constants = _constants(tokens, part)
        for start, end in _assertions(tokens, part, helpers):
            if _can_fail(tokens, start, end, constants, part):
                assertions += [tokens.words[start:end]] * max(uses[part], 1)
            else:
                idle.update(range(start, end))
    indexes = [index for start, end in parts for index in range(start, end) if index not in idle]
    strings = {tokens.at(index)[1:-1] for index in indexes if tokens.at(index)[:1] in ("'", '"', "`")}
    names = {tokens.at(index) for index in indexes if _is_used(tokens, index)}
    # A module that a helper imports goes by the last part of its path.
    imported = [
        tokens.at(at) for start, end in parts[2:] for at in range(start, end) if "./" in tokens.at(at)
    ]
    names.update(text[1:-1].rpartition("/")[2].partition(".")[0] for text in imported)
    called = {tokens.at(index) for index in indexes if tokens.at(index + 1) == "("}
    own = tokens.words[slice(*head)] + tokens.words[slice(*body)]
    return TestSource(
        file=path,
        name=name,
        scope="",
        body=" ".join(map(_plain, own)),
        assertions=tuple(" ".join(map(_plain, words)) for words in assertions),
        exact=sum(map(_is_exact, assertions)),
        names=frozenset(names),
        strings=frozenset(strings),
        calls=any(_WORD.fullmatch(word) and word not in _NOT_CALLS for word in called),
        is_skipped=any(map(_SKIP.fullmatch, tokens.words[slice(*head)])) or "t . Skip" in " ".join(own),
    )


def _plain(word: str) -> str:
    """Without what a formatter may change."""
    return "" if word in (";", ",") else word.replace("'", '"')


def _is_used(tokens: Tokens, index: int) -> bool:
    is_idle = tokens.at(index - 1) in ("{", ";", "void") and tokens.at(index + 1) in (";", "}")
    is_discarded = tokens.words[max(index - 2, 0) : index] == ["_", "="] and tokens.at(index + 1) != "("
    return bool(_WORD.fullmatch(tokens.at(index))) and not is_idle and not is_discarded


def _reachable(tokens: Tokens, body: Span) -> Span:
    """A test that begins with a bare `return` does nothing."""
    start, end = body
    block = next((index for index in range(start, end) if tokens.at(index) == "{"), end)
    if tokens.words[block + 1 : block + 3] == ["return", ";"]:
        return start, block
    return body


def _constants(tokens: Tokens, part: Span) -> set[str]:
    found = set()
    for index in range(*part):
        value = tokens.at(index + 3)
        is_literal = value in ("true", "false") or value[:1].isdigit()
        if (
            tokens.at(index) == "const"
            and tokens.at(index + 2) == "="
            and is_literal
            and tokens.at(index + 4) == ";"
        ):
            found.add(tokens.at(index + 1))
    return found


def _assertions(tokens: Tokens, part: Span, helpers: dict[str, Span]) -> Iterator[Span]:
    """Each assertion with the whole chain of calls that follows it."""
    index, stop = part
    while index < stop:
        word = tokens.at(index)
        following = tokens.at(index + 1)
        if tokens.words[index : index + 4] == ["if", "(", "false", ")"] or _swallows(tokens, index):
            index = tokens.item_end(index)
            continue
        on_context = tokens.at(index - 2) in _CONTEXTS and _ON_CONTEXT.fullmatch(word)
        is_own_helper = following == "(" and _has_body(tokens, helpers.get(word))
        is_known = (HELPER_ASSERTION.match(word) or _ASSERTION.fullmatch(word)) and not is_own_helper
        is_import = word == "require" and following == "("
        is_data = word.startswith("expected") or (word == "ok" and following == ".")
        if not (on_context or is_known) or is_import or is_data or following not in ("(", ".", "!", "new"):
            index += 1
            continue
        end = index + 1
        while tokens.at(end) in ("(", ".", "!"):
            end = end + 2 if tokens.at(end) == "." else tokens.after(end)
        yield index, end
        index = end


def _swallows(tokens: Tokens, index: int) -> bool:
    """Whether a `try` with an empty `catch` starts here."""
    if tokens.at(index) != "try" or tokens.at(tokens.after(index + 1)) != "catch":
        return False
    end = tokens.item_end(tokens.after(index + 1))
    return tokens.words[end - 2 : end] == ["{", "}"]


def _has_body(tokens: Tokens, helper: Span | None) -> bool:
    """A function of this file is judged by what it does. An imported one has to be taken at its name."""
    return helper is not None and bool({"{", "=>"} & set(tokens.words[slice(*helper)]))


def _can_fail(tokens: Tokens, start: int, end: int, constants: set[str], part: Span) -> bool:
    words = tokens.words[start:end]
    is_verdict = re.match(r"Error|Fatal|Fail|panic|throw$|should$", words[0]) or "fail" in words[:3]
    if is_verdict or (tokens.at(start - 1) == "." and tokens.at(start - 2) == ")"):
        return True
    if words[0] == "expect" and tokens.after(start + 1) == end:  # no matcher follows
        return False
    groups = []
    index = start
    while index < end:
        if tokens.at(index) == "(":
            groups.append(tokens.words[index + 1 : tokens.after(index) - 1])
        index = tokens.after(index)
    inner = [word for group in groups for word in group]
    half = len(inner) // 2
    is_same = groups[:1] == groups[1:] or (
        inner[half : half + 1] == [","] and inner[:half] == inner[half + 1 :]
    )
    if is_same:
        return False
    subjects = [word for word in inner if _WORD.fullmatch(word) and word not in _LITERALS | constants]
    # `expect(shop.add).toBeDefined()` says nothing, and `expect(result).toBeDefined()` a little.
    is_declared = bool(subjects) and subjects[0] in tokens.words[part[0] : start]
    is_bare = "(" not in inner and not is_declared
    shows_existence = any(map(_LOOKUP.fullmatch, words)) or (len(inner) == 1 and not _is_exact(words))
    return bool(subjects) and not (is_bare and shows_existence)


def _is_exact(words: list[str]) -> bool:
    if "= =" in " ".join(words):
        return True
    is_plain = words[0] == "assert" and words[1] != "."
    return not is_plain and not any(map(_LOOSE.fullmatch, words))
