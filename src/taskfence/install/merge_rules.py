"""The rules of `[merge]` that `init` proposes, from the files that it finds."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator

from taskfence.core.merge_rules import KEYS, NUMBERED, UNION
from taskfence.core.patterns.syntax import has_syntax
from taskfence.core.text import command

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "composer.json", "Pipfile")
_CHANGELOG = re.compile(r"(CHANGELOG|CHANGES|NEWS|HISTORY)(\.(md|rst|txt))?")
_MIGRATIONS = re.compile(r"((?:.*/)?(?:migrations?|migrate))/[Vv]?\d")
_LOCKS = {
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
_HEADING = """
# Any task may change these in its own worktree, and this is how the changes are joined.
# Keep this table below all other keys.
# [merge]
"""


def proposed_rules(paths: Iterable[str]) -> str:
    """The table, commented out, with the files nearest the root first. Nothing if none fits."""
    plain = (path for path in paths if path.isprintable() and not has_syntax(path))
    rules = dict(_rules(sorted(plain, key=lambda path: (path.count("/"), path))))
    lines = [f"# {_quoted(path)} = {how}\n" for path, how in rules.items()]
    return _HEADING + "".join(lines[:_MOST_RULES]) if lines else ""


def _rules(paths: list[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        folder, name = posixpath.split(path)
        if name in _MANIFESTS:
            yield path, _quoted(KEYS)
        elif _CHANGELOG.fullmatch(name):
            yield path, _quoted(UNION)
        elif name in _LOCKS:
            enter = f"{command('cd', f'./{folder}')} && " if folder else ""
            yield path, f"{{ run = {_quoted(enter + _LOCKS[name])} }}"
        elif found := _MIGRATIONS.match(path):
            yield found[1], _quoted(NUMBERED)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
