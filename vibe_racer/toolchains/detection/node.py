"""Node projects: npm, pnpm, Yarn and Bun, with their workspaces."""

import re
import shlex

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.found import Toolchain
from vibe_racer.toolchains.detection.project_files import ProjectFiles, table
from vibe_racer.toolchains.detection.scripts import Words

MARKERS = ("package.json",)
_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_WITHOUT_LOCK = {
    "npm": "npm install --no-package-lock",
    "pnpm": "pnpm install --no-lockfile",
    "yarn": "yarn install --no-lockfile",
    "bun": "bun install --no-save",
}
_IN_EACH_WORKSPACE = {
    "npm": ["npm run test --workspaces --if-present"],
    "pnpm": ["pnpm --recursive --if-present run test"],
    "yarn": ["yarn workspaces run test", "yarn workspaces foreach --all run test"],
    "bun": ["bun run --filter '*' test"],
}
_LINT = re.compile(
    r"(?:lint|type-?check|check-types|types|tsc|check|(?:format|fmt|prettier)[:-]check)(?::\w+)?"
)
_USUAL_LINTS = ("typecheck", "type-check", "lint")
_TESTS = re.compile(r"(?:tests?|unit|specs?)(?:[:_-][\w:-]+)?|ci[:_-]test")
_OTHER_TESTS = re.compile(r"e2e|browser|watch|debug|update|bench|integration|types?\b|lint|size|format")
# Even with no terminal, these wait for changes. For Vitest that holds of its older versions.
_WATCHES_OUTSIDE_CI = re.compile(r"vitest(?!.* (?:--)?run\b)|(?:react-scripts|craco) test")
_RUNNERS = {"jest", "vitest", "mocha", "ava", "tap", "tape", "uvu", "jasmine"}


def _install(files: ProjectFiles, ci: list[Words]) -> str:
    named = str(files.json("package.json").get("packageManager", "")).partition("@")[0]
    locked = [line for lock, line in _INSTALLS.items() if files.has_here_or_above(lock)]
    locked.sort(key=lambda line: -scripts.times_run(line.split()[0], ci))
    matching = [line for line in locked if line.split()[0] == named]
    install = next(iter(matching or locked), _WITHOUT_LOCK.get(named, _WITHOUT_LOCK["npm"]))
    if install.startswith("yarn") and files.has_here_or_above(".yarnrc.yml"):
        return "yarn install --immutable"
    return install


def _called(commands: list[Words], defined: dict[str, str]) -> list[str]:
    """The scripts that those commands run."""
    names = []
    for program, *rest in map(scripts.without_variables, commands):
        arguments = [word for word in rest if word not in ("run", "run-script") and word[:1] != "-"]
        if program in _WITHOUT_LOCK or (program == "node" and "--run" in rest):
            names += arguments[:1]
        elif program in ("run-s", "run-p", "npm-run-all"):
            patterns = [re.escape(word).replace(r"\*", ".*") for word in arguments]
            names += [name for pattern in patterns for name in defined if re.fullmatch(pattern, name)]
    return [name for name in dict.fromkeys(names) if name in defined]


def _reached(name: str, defined: dict[str, str]) -> list[str]:
    """The script, and all that it runs in turn."""
    reached = [name]
    for script in reached:
        more = [f"pre{script}", f"post{script}", *_called(scripts.commands_in(defined[script]), defined)]
        reached += [other for other in more if other in defined and other not in reached]
    return reached


def _commands(name: str, defined: dict[str, str]) -> list[Words]:
    return [words for script in _reached(name, defined) for words in scripts.commands_in(defined[script])]


def _why_unfit(name: str, defined: dict[str, str]) -> str:
    commands = _commands(name, defined)
    if any(map(scripts.rewrites, commands)):
        return scripts.REWRITES
    if any(word in ("--watch", "--watchAll") for words in commands for word in words):
        return "It watches for changes, and never ends."
    return ""


def _line(manager: str, name: str, defined: dict[str, str]) -> str:
    line = f"{manager} run {shlex.quote(name)}"
    commands = map(scripts.without_variables, _commands(name, defined))
    if any(_WATCHES_OUTSIDE_CI.match(" ".join(words)) for words in commands):
        return f"CI=true {line}"
    return line


def _runners_alone(name: str, defined: dict[str, str]) -> list[str]:
    """For a script that chains its tests behind something which cannot run."""
    commands = _commands(name, defined)
    found = []
    for words in commands:
        words = [word for word in words if word not in ("--watch", "--watchAll")]
        if words and words[0] in _RUNNERS and all(map(scripts.is_literal, words)):
            found.append(f"npx --no-install {shlex.join(words)}")
    return [] if any(map(scripts.rewrites, map(shlex.split, found))) else found


def _lints_inside(name: str, defined: dict[str, str]) -> list[str]:
    """Without those that another of them runs."""
    lints = [other for other in _reached(name, defined) if _LINT.fullmatch(other)]
    lints = [lint for lint in lints if not _why_unfit(lint, defined)]
    nested = {inner for lint in lints for inner in _reached(lint, defined)[1:]}
    return [lint for lint in lints if lint not in nested]


def detect(files: ProjectFiles, ci: list[Words]) -> Toolchain | None:
    if not files.has(*MARKERS):
        return None
    manifest = files.json("package.json")
    defined = {
        name: script
        for name, script in table(manifest, "scripts").items()
        if isinstance(script, str) and "no test specified" not in script
    }
    install = _install(files, ci)
    manager = install.split()[0]
    found = Toolchain([install], managers=[manager])
    in_ci = _called(ci, defined)

    def lines(names: list[str]) -> list[str]:
        reasons = {_line(manager, name, defined): _why_unfit(name, defined) for name in names}
        found.left_out |= {line: reason for line, reason in reasons.items() if reason}
        return [line for line, reason in reasons.items() if not reason]

    tests = [name for name in defined if _TESTS.fullmatch(name) and not _OTHER_TESTS.search(name)]
    reached_by_ci = {name for called in in_ci for name in _reached(called, defined)}
    tests.sort(key=lambda name: (name not in in_ci, name not in reached_by_ci, name != "test"))
    ways = lines(tests[:2])
    for name in tests[:2]:
        lints = [_line(manager, lint, defined) for lint in _lints_inside(name, defined)]
        found.lints_inside[_line(manager, name, defined)] = lints
    covered = _reached(tests[0], defined) if tests and not _why_unfit(tests[0], defined) else []
    others = [name for name in in_ci or ("build", *_USUAL_LINTS) if name in defined and name not in covered]
    found.add("build", *lines([name for name in others if name == "build"]))
    for name in filter(_LINT.fullmatch, others):
        found.add("lint", *lines([name]))
    if tests:
        ways += _runners_alone(tests[0], defined)[:1]
    elif "workspaces" in manifest or files.has("pnpm-workspace.yaml"):
        ways = _IN_EACH_WORKSPACE[manager]
    elif manager == "bun" and files.has("*.test.*", "*/*.test.*"):
        ways = ["bun test"]
    found.add("tests", *ways)
    return found
