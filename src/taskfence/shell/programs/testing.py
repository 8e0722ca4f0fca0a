"""Which commands run a project's tests, and so are not expected to change its files."""

from __future__ import annotations

from ..command import Options
from ..effects import UNKNOWN

_TEST_RUNNERS = """
    ava bats ctest jest mocha nose2 nox phpunit py.test pytest rspec tox unittest vitest
"""
# These run tests when they are given one of `_TEST_TARGETS`.
_BUILD_TOOLS = """
    bazel bun cargo deno dotnet gmake go gradle gradlew just make mix mvn mvnw npm playwright pnpm
    rake swift task yarn
"""
_TAKING_SEVERAL_TARGETS = ("gmake", "gradle", "gradlew", "make", "mvn", "mvnw", "rake", "task")
_BUILD_OPTIONS = "C|directory|prefix|dir|cwd= f|file= F|filter|workspace= j|jobs?"
_TEST_TARGETS = ("nextest", "t", "test", "tests")
_KINDS_OF_TEST = ("all", "ci", "e2e", "fast", "integration", "quick", "slow", "smoke", "unit")
_REWRITING = (
    *("accept", "bless", "fix", "fmt", "format", "overwrite", "record", "regen", "rewrite"),
    *("snapshot", "update", "write"),
)


def runs_tests(program: str, args: list[str]) -> bool:
    """Whether it runs a project's tests, and is not asked to update snapshots or fix files."""
    name = program.rpartition("/")[2]
    if name in _BUILD_TOOLS.split():
        chosen = _targets(name, args)
        stems = {target.replace(":", "-").partition("-")[0] for target in chosen}
        wanted = (*_TEST_TARGETS, "check") if name in _TAKING_SEVERAL_TARGETS else _TEST_TARGETS
        if not stems or not stems.issubset(wanted):
            return False
    elif name in ("nox", "tox"):
        chosen = Options(args, "e|s|session|sessions= m|t|tags=").values("e m")
    elif name in _TEST_RUNNERS.split():
        chosen = []
    elif "/" in program and _is_named_for_tests(name):
        chosen = args[:1]
    else:
        return False
    flags = [arg for arg in args if arg.startswith(("-", UNKNOWN))]
    flags = [flag if "snapshot" in flag else flag.partition("=")[0] for flag in flags]
    return "-u" not in flags and not any(map(_asks_to_rewrite, flags + chosen))


def _is_named_for_tests(script: str) -> bool:
    """Like `run_tests.sh` or `test-unit`, and unlike `make_test_data.sh` or `test-setup`."""
    words = set(script.lower().partition(".")[0].replace("_", "-").removeprefix("run").split("-"))
    return bool(words & {"test", "tests"}) and words <= {"", "test", "tests", *_KINDS_OF_TEST}


def _targets(name: str, args: list[str]) -> list[str]:
    words = Options(args, _BUILD_OPTIONS).operands
    words = [word for word in words if not (word.isdigit() or "=" in word or word.startswith("+"))]
    if name in _TAKING_SEVERAL_TARGETS:
        return words
    return words[1:2] if words[:1] in (["run"], ["run-script"]) else words[:1]


def _asks_to_rewrite(word: str) -> bool:
    parts = "".join(char if char.isalpha() else " " for char in word.lower()).split()
    harmless = ("fixture", "fixtures", "no")
    return not set(parts) & set(harmless) and any(part.startswith(_REWRITING) for part in parts)
