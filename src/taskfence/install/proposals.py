"""What `init` proposes for a new project, from the files that the repository has."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from taskfence.core.contracts import Project
from taskfence.core.merge_rules import KEYS, NUMBERED, UNION
from taskfence.core.patterns.syntax import has_syntax
from taskfence.core.text import command, quoted
from taskfence.git import config
from taskfence.git.checkout import Checkout

_NODE = ("node_modules",)
_PYTHON = (".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache", "*.egg-info")
# For each language and lock file: a command that installs without changing that file, if the tools
# do not fetch by themselves, and the folders that can be made again. The first that is found wins.
_TOOLS: tuple[dict[str, tuple[str, tuple[str, ...]]], ...] = (
    {
        "pnpm-lock.yaml": ("pnpm install --frozen-lockfile", _NODE),
        "yarn.lock": ("yarn install --frozen-lockfile", _NODE),
        "bun.lock": ("bun install --frozen-lockfile", _NODE),
        "bun.lockb": ("bun install --frozen-lockfile", _NODE),
        "package-lock.json": ("npm ci", _NODE),
        "npm-shrinkwrap.json": ("npm ci", _NODE),
    },
    {
        "uv.lock": ("uv sync --frozen", _PYTHON),
        "poetry.lock": ("poetry install", _PYTHON),
        "pdm.lock": ("pdm sync", _PYTHON),
        "Pipfile.lock": ("pipenv sync --dev", _PYTHON),
        "pixi.lock": ("pixi install --frozen", (".pixi",)),
    },
    {"Cargo.lock": ("", ("target",))},
    {"Gemfile.lock": ("bundle install", ())},
    {"composer.lock": ("composer install", ("vendor",))},
    {"mix.lock": ("mix deps.get", ("deps", "_build"))},
    {"pubspec.lock": ("", (".dart_tool",))},
    {"Package.resolved": ("", (".build",))},
)
_NOT_THE_PRODUCT = ("docs", "doc", "example", "examples", "test", "tests", "vendor")

_USUALLY_SHARED = (
    *("CHANGELOG.md", "CHANGELOG.rst", "CHANGELOG", "CHANGES.md", "CHANGES.rst", "NEWS.md"),
    *("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"),
    *("bun.lockb", "deno.lock", "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock"),
    *("Cargo.lock", "go.sum", "Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock"),
    *("flake.lock", "Package.resolved", "gradle.lockfile"),
    *(".github/workflows", ".gitlab-ci.yml", ".circleci", ".buildkite", "Jenkinsfile"),
    "azure-pipelines.yml",
)

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "composer.json", "Pipfile")
_CHANGELOG = re.compile(r"(CHANGELOG|CHANGES|NEWS|HISTORY)(\.(md|rst|txt))?")
_MIGRATIONS = re.compile(r"((?:.*/)?(?:migrations?|migrate))/[Vv]?\d")
_RELOCKING = {
    "package-lock.json": "npm install --package-lock-only",
    "pnpm-lock.yaml": "pnpm install --lockfile-only",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install --lockfile-only",
    "uv.lock": "uv lock",
    "poetry.lock": "poetry lock",
    "pdm.lock": "pdm lock --update-reuse",
    "Pipfile.lock": "pipenv lock",
    "Cargo.lock": "cargo update --workspace",
    "go.sum": "go mod tidy",
    "Gemfile.lock": "bundle lock",
    "composer.lock": "composer update --minimal-changes --no-install",
}
_MOST_RULES = 20
_MERGE_HEADING = """
# Any task may change these in its own worktree, and this is how the changes are joined.
# Keep this table below all other keys.
# [merge]
"""

_RENOVATE_FILES = (
    *("renovate.json", ".github/renovate.json", ".gitlab/renovate.json"),
    *("renovate.json5", ".github/renovate.json5", ".gitlab/renovate.json5"),
    *(".renovaterc", ".renovaterc.json", ".renovaterc.json5"),
)
_RENOVATE = ("29139614+renovate[bot]@users.noreply.github.com", "bot@renovateapp.com")
_DEPENDABOT = ("49699333+dependabot[bot]@users.noreply.github.com",)
# A bot writes lock files and workflows, which are the integrator's.
_BOTS = {
    **dict.fromkeys((".github/dependabot.yml", ".github/dependabot.yaml"), _DEPENDABOT),
    **dict.fromkeys(_RENOVATE_FILES, _RENOVATE),
}


def proposed_tooling(files: Iterable[str]) -> tuple[list[str], list[str]]:
    """`setup` and `disposable`, for the root and for parts such as `frontend/` directly in it."""
    shallow = {PurePosixPath(file) for file in files if file.count("/") < 2}
    folders = sorted({file.parent for file in shallow if str(file.parent) not in _NOT_THE_PRODUCT})
    setup, disposable = [], list(Project().disposable)
    for folder in folders:
        for tools in _TOOLS:
            found = (tool for lock, tool in tools.items() if folder / lock in shallow)
            install, made = next(found, ("", ()))
            if install:
                setup.append(f"cd {quoted(f'./{folder}')} && {install}" if folder.name else install)
            disposable += [f"**/{name}/" for name in made]
    return setup, list(dict.fromkeys(disposable))


def shared_candidates(root: str) -> list[str]:
    """Only for a comment: one conversation's claim must not lock the others out of these."""
    return [name for name in _USUALLY_SHARED if Path(root, name).exists()]


def proposed_rules(paths: Iterable[str]) -> str:
    """The table, commented out, with the files nearest the root first. Nothing if none fits."""
    plain = (path for path in paths if path.isprintable() and not has_syntax(path))
    rules = dict(_rules(sorted(plain, key=lambda path: (path.count("/"), path))))
    lines = [f"# {_toml_string(path)} = {how}\n" for path, how in rules.items()]
    return _MERGE_HEADING + "".join(lines[:_MOST_RULES]) if lines else ""


def _rules(paths: list[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        folder, name = posixpath.split(path)
        if name in _MANIFESTS:
            yield path, _toml_string(KEYS)
        elif _CHANGELOG.fullmatch(name):
            yield path, _toml_string(UNION)
        elif name in _RELOCKING:
            enter = f"{command('cd', f'./{folder}')} && " if folder else ""
            yield path, f"{{ run = {_toml_string(enter + _RELOCKING[name])} }}"
        elif found := _MIGRATIONS.match(path):
            yield found[1], _toml_string(NUMBERED)


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def integrator_addresses(checkout: Checkout, root: str) -> list[str]:
    """That of whoever runs `init`, and those of the dependency bots that the repository has."""
    bots = (email for name, own in _BOTS.items() if Path(root, name).exists() for email in own)
    return list(filter(None, dict.fromkeys([config.value(checkout.git, "user.email"), *bots])))
