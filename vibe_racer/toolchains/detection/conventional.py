"""Toolchains whose commands are much the same in every project. To add one, add an entry."""

import re
import shlex
from dataclasses import dataclass

from vibe_racer.toolchains.detection import scripts
from vibe_racer.toolchains.detection.found import Toolchain
from vibe_racer.toolchains.detection.project_files import ProjectFiles
from vibe_racer.toolchains.detection.scripts import Words


@dataclass(frozen=True)
class Convention:
    markers: tuple[str, ...]
    """Patterns of files, any one of which shows the toolchain."""
    tests: str
    name: str
    """Of the entries with one name, the first that fits is taken."""
    needs: str = ""
    """A pattern that must be there as well."""
    setup: tuple[str, ...] = ()
    build: str = ""
    lints: tuple[str, ...] = ()
    """For a project whose CI does not show its own."""
    ci_tests: str = ""
    """How a command of CI begins that runs the tests. It is preferred to `tests`."""
    ci_lints: str = ""
    reports: tuple[str, ...] = ()
    managers: tuple[str, ...] = ()


def _maven(program: str, needs: str) -> Convention:
    # Maven fetches a plug-in only when it runs it, so set-up runs the tests too, whatever they say.
    fetch = f"{program} -B -q test -Dmaven.test.failure.ignore=true"
    return Convention(
        name="java",
        markers=("pom.xml",),
        needs=needs,
        setup=(fetch,),
        tests=f"{program} -B --offline test",
        reports=("**/target/surefire-reports/*.xml",),
    )


def _gradle(program: str, needs: str) -> Convention:
    return Convention(
        name="java",
        markers=("build.gradle*", "settings.gradle*"),
        needs=needs,
        tests=f"{program} --no-daemon test",
        reports=("**/build/test-results/**/*.xml",),
    )


def _ruby(tests: str, needs: str) -> Convention:
    return Convention(
        name="ruby",
        markers=("Gemfile",),
        needs=needs,
        setup=("bundle config set --local path vendor/bundle", "bundle install"),
        tests=tests,
        ci_tests=r"bundle exec (?:rspec|rake(?: (?:test|spec)|$))|bin/rails test",
        ci_lints=r"bundle exec (?:rubocop|standardrb)",
    )


def _php(program: str, needs: str) -> Convention:
    return Convention(
        name="php",
        markers=("composer.json",),
        needs=needs,
        setup=("composer install --no-interaction",),
        tests=f"vendor/bin/{program} --log-junit build/junit.xml",
        ci_lints=r"(?:\./)?vendor/bin/(?:phpstan|psalm|phpcs)\b",
        reports=("build/junit.xml",),
    )


CONVENTIONS = (
    Convention(
        name="go",
        markers=("go.mod",),
        setup=("go mod download",),
        lints=("go vet ./...",),
        tests="go test ./...",
        ci_tests=r"go test (?!.*-(?:bench|fuzz|cover)).*\./\.\.\.",
        ci_lints=r"go vet|golangci-lint run|staticcheck",
        managers=("go",),
    ),
    Convention(
        name="rust",
        markers=("Cargo.toml",),
        setup=("cargo fetch",),
        tests="cargo test",
        ci_tests=r"cargo test(?!.* --(?:no-run|no-default-features|doc|target|test|package|manifest-path)\b)",
        ci_lints=r"cargo (?:clippy|fmt)",
        managers=("cargo",),
    ),
    Convention(
        name="deno",
        markers=("deno.json", "deno.jsonc"),
        setup=("deno install",),
        tests="deno test --allow-all --junit-path=junit.xml",
        ci_tests=r"deno task test",
        ci_lints=r"deno (?:lint|fmt|check)",
        reports=("junit.xml",),
    ),
    _ruby("bin/rails test", needs="test/application_system_test_case.rb"),
    _ruby("bundle exec rspec", needs="spec"),
    _ruby("bundle exec rake test", needs="test"),
    _maven("./mvnw", needs="mvnw"),
    _maven("mvn", needs=""),
    _gradle("./gradlew", needs="gradlew"),
    _gradle("gradle", needs=""),
    Convention(
        name=".NET",
        markers=("*.sln", "*.slnx", "*.csproj", "*.fsproj"),
        setup=("dotnet restore",),
        tests="dotnet test --no-restore",
        ci_lints=r"dotnet format",
    ),
    _php("pest", needs="tests/Pest.php"),
    _php("phpunit", needs="phpunit*.xml*"),
    Convention(
        name="cmake",
        markers=("CMakeLists.txt",),
        build="cmake -S . -B build && cmake --build build",
        tests="ctest --test-dir build --output-on-failure --no-tests=error --output-junit junit.xml",
        reports=("build/junit.xml",),
    ),
)
# A CMakeLists.txt lies in each folder of a project, so it does not show where one begins.
MARKERS = tuple(marker for entry in CONVENTIONS if entry.name != "cmake" for marker in entry.markers)


def _in_ci(beginning: str, ci: list[Words]) -> list[Words]:
    literal = (words for words in ci if all(map(scripts.is_literal, words)))
    return [words for words in literal if beginning and re.match(beginning, " ".join(words))]


def _toolchain(entry: Convention, ci: list[Words]) -> Toolchain:
    found = Toolchain(list(entry.setup), managers=list(entry.managers), reports=list(entry.reports))
    if entry.build:
        found.add("build", entry.build)
    tests = [shlex.join(words) for words in _in_ci(entry.ci_tests, ci)]
    lints: dict[tuple[str, ...], str] = {}
    for words in _in_ci(entry.ci_lints, ci):
        if scripts.rewrites(words):
            found.left_out[shlex.join(words)] = scripts.REWRITES
        else:
            lints.setdefault(tuple(words[:2]), shlex.join(words))
    for line in lints.values() if lints or tests else entry.lints:
        found.add("lint", line)
    found.add("tests", *tests[:1], entry.tests)
    return found


def detect(files: ProjectFiles, ci: list[Words]) -> list[Toolchain]:
    fitting: dict[str, Convention] = {}
    for entry in CONVENTIONS:
        if files.has(*entry.markers) and (not entry.needs or files.has(entry.needs)):
            fitting.setdefault(entry.name, entry)
    return [_toolchain(entry, ci) for entry in fitting.values()]
