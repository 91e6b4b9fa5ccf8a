"""Which set-up commands a change makes stale."""

import re
from collections.abc import Callable

from vibe_racer.evidence import commands

Reader = Callable[[str], bytes | None]

_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|MANIFEST\.in|Pipfile|environment\.ya?ml|\.python-version"
    r"|[\w.-]*(?:requirements|constraints)[\w.-]*\.(?:txt|in)|requirements/[\w.-]+\.(?:txt|in)"
    r"|package\.json|(?:package-lock|npm-shrinkwrap)\.json|pnpm-(?:lock|workspace)\.yaml|\.npmrc|\.yarnrc(?:\.yml)?"
    r"|[\w.-]+\.lockb?|go\.(?:mod|sum|work)|Cargo\.toml|Gemfile|[\w.-]+\.gemspec|composer\.json|mix\.exs"
    r"|pom\.xml|(?:build|settings)\.gradle(?:\.kts)?|[\w.-]+\.(?:csproj|prisma)|patches/[^/]+\.patch)$"
)
NATIVE_SOURCE = re.compile(
    r"\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx|m|mm|cu|pyx|pxd|pxi|rs|f|f90|zig|gypi?|cmake|proto)$"
    r"|(?:^|/)(?:CMakeLists\.txt|meson\.build|configure\.ac)$"
)
_PROSE = re.compile(r"\.(?:md|rst|adoc)$|(?:^|/)(?:LICEN[CS]E|NOTICE|AUTHORS|CHANGELOG|README)(?:\.txt)?$")
_BUILDS = re.compile(
    r"(?:^|[ /])(?:g?make|cmake|ninja|meson|tsc|webpack|rollup|esbuild"
    r"|maturin|mvnw?|gradlew?|cc|gcc|cp|rsync)(?: |$)"
    r"|(?<![\w-])(?:build|compile|generate|codegen|bundle|collectstatic|migrate)(?:[:_]\S+)?(?: |$)"
    r"|--no-editable|setup\.py install|(?:go|cargo) install"
)
_SCRIPT = re.compile(r"\.(?:sh|bash|py|[cm]?js|ts|rb)$|^(?:\./)?(?:bin|scripts?)/")
_DEPENDENCY = re.compile(rb"[A-Za-z@][\w@./-]*")


def lists_dependencies(path: str) -> bool:
    """setup.py does too, but it also says how to build."""
    return bool(_MANIFEST.search(path)) and not path.endswith(".py")


def reruns(setup: list[str], changed: list[str]) -> list[str]:
    """The commands to run again in a checkout that was set up before these paths changed."""
    named = _files_named(setup)
    for path in changed:
        if _MANIFEST.search(path) or NATIVE_SOURCE.search(path) or commands.is_named(path, named):
            return list(setup)
    if all(_PROSE.search(path) for path in changed):
        return []
    for index, command in enumerate(setup):
        if any(_uses_own_source(words) for words in commands.steps(command)):
            return setup[index:]
    return []


def starts_afresh(setup: list[str], changed: list[str], read_before: Reader, read_after: Reader) -> bool:
    """Whether what set-up made must go first, because running it again would leave something stale."""
    if not reruns(setup, changed):
        return False
    named = _files_named(setup)
    for path in changed:
        before = read_before(path)
        if before is None:
            continue
        after = read_after(path)
        if after is None and not _PROSE.search(path):
            return True  # its compiled or copied form would stay behind
        is_input = _MANIFEST.search(path) or commands.is_named(path, named)
        if is_input and not _is_pruned(path) and _drops_a_name(before, after or b""):
            return True
    return False


def _files_named(setup: list[str]) -> set[str]:
    named: set[str] = set()
    for command in setup:
        named |= commands.scripts_named(command)
        for words in commands.steps(command):
            named.update(word.removeprefix("./") for word in words if re.search(r"\w\.\w+$", word))
            if "make" in words:
                named.update(("Makefile", "makefile", "GNUmakefile"))
    return named


def _uses_own_source(words: list[str]) -> bool:
    if "install" in words and any(re.search(r"(?:^|/)pip[\d.]*$", word) for word in words):
        return _installs_a_copy(words[words.index("install") :])
    if words[0] == "bundle" and "exec" not in words:  # Ruby's installer, not a bundler of sources
        return False
    program = commands.from_program(words)
    # What a script of the project does is unknown, so it may build.
    is_script = bool(program and _SCRIPT.search(program[0]))
    return is_script or bool(_BUILDS.search(" ".join(words)))


def _installs_a_copy(words: list[str]) -> bool:
    for index, word in enumerate(words):
        is_local = word.startswith(".") or word.endswith(("/", ".whl"))
        takes_a_value = re.fullmatch(
            r"-\w*[ercfpt]|--(?:editable|requirement|python|target)", words[index - 1]
        )
        if is_local and not takes_a_value:
            return True
    return False


def _is_pruned(path: str) -> bool:
    """These tools themselves remove, or stop using, what their manifest drops."""
    return bool(
        re.search(r"(?:^|/)(?:go\.\w+|Cargo\.\w+|package-lock\.json|pnpm-lock\.yaml|yarn\.lock)$", path)
    )


def _drops_a_name(before: bytes, after: bytes) -> bool:
    """A dependency that moves to another group, or into a comment, counts as dropped."""
    return bool(_names(before) - _names(after))


def _names(manifest: bytes) -> set[tuple[bytes, bytes]]:
    found: set[tuple[bytes, bytes]] = set()
    section = b""
    for line in manifest.splitlines():
        line = re.sub(rb"(?:^|\s)#.*", b"", line).strip()
        if opening := re.match(rb"\[.*\]$|[\w\"-]+\s*[=:]\s*[\[{]", line):
            section = opening[0]
        found.update((section, name) for name in _DEPENDENCY.findall(line))
    return found
