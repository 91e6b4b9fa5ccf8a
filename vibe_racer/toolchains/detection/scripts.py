"""The simple commands in a shell script, and whether one of them rewrites files."""

import re
import shlex

Words = list[str]

_KEYWORDS = {"if", "then", "else", "elif", "do", "!", "time", "exec"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=.*", re.S)
_REWRITING_FLAG = re.compile(r"--(?:write|fix|apply|in-place|auto-?correct|update-?[sS]napshots?)(?:-\w+)?")
_SHORT_REWRITING_FLAGS = {
    "prettier": {"-w"},
    "gofmt": {"-w"},
    "goimports": {"-w"},
    "clang-format": {"-i"},
    "rubocop": {"-a", "-A"},
    "jest": {"-u"},
    "vitest": {"-u"},
}
_FORMATTER = re.compile(
    r"(?:^| )(?:black|isort|ruff format|(?:cargo|deno|go|dprint) fmt|dotnet format)(?: |$)"
)
_ONLY_LOOKS = re.compile(r"--(?:check|check-only|diff|verify-no-changes)")

REWRITES = "It rewrites files."


def commands_in(script: str) -> list[Words]:
    """The words of each command, up to the first that changes folder. A line that is not shell is skipped."""
    found: list[Words] = []
    for line in script.replace("\\\n", " ").splitlines():
        for words in _split(line):
            if words[0] in ("cd", "pushd"):
                return found
            found.append(words)
    return found


def _split(line: str) -> list[Words]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        return []
    commands: list[Words] = [[]]
    is_redirected = False
    for token in tokens:
        words = commands[-1]
        if re.fullmatch(r"[&|;()]+", token):
            commands.append([])
            is_redirected = False
        elif re.fullmatch(r"&?[<>]+&?", token):
            if words and words[-1] in ("1", "2"):
                words.pop()
            is_redirected = True
        elif not is_redirected and (words or token not in _KEYWORDS):
            words.append(token)
    return [words for words in commands if without_variables(words)]


def times_run(program: str, commands: list[Words]) -> int:
    return sum(without_variables(words)[:1] == [program] for words in commands)


def without_variables(words: Words) -> Words:
    """From the program on."""
    for index, word in enumerate(words):
        if not _ASSIGNMENT.fullmatch(word):
            return words[index:]
    return []


def is_literal(word: str) -> bool:
    """Whether it holds nothing that a shell, a workflow or tox would fill in."""
    return not re.search(r"[$`{}]", word)


def rewrites(words: Words) -> bool:
    if any(map(_REWRITING_FLAG.fullmatch, words)):
        return True
    if any(program in words and flags & set(words) for program, flags in _SHORT_REWRITING_FLAGS.items()):
        return True
    return bool(_FORMATTER.search(" ".join(words))) and not any(map(_ONLY_LOOKS.fullmatch, words))
