"""What a new worktree must run, and may lose, going by the repository's lock files."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from taskfence.core.contracts import Project
from taskfence.core.text import quoted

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
