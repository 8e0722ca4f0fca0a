"""The record's paths are absolute, so they must follow a repository that is moved."""

import json
import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

Run = Callable[..., list[tuple[Any, ...]]]


def settle_at(git_dir: str, run: Run) -> None:
    """A copy is not followed: the conversations go on working in the original."""
    for (former,) in run("SELECT git_dir FROM place"):
        (old, old_name), (new, name) = os.path.split(former), os.path.split(git_dir)
        has_moved = not os.path.lexists(former) or os.path.realpath(old) == new
        if has_moved and old != new and old_name == name == ".git":
            _replace_root(old, new, run)
    run("DELETE FROM place")
    run("INSERT INTO place VALUES (?)", git_dir)


def _replace_root(old: str, new: str, run: Run) -> None:
    in_text, in_json = _replacer(old, new), _replacer(json.dumps(old)[1:-1], json.dumps(new)[1:-1])

    def moved(value: object) -> object:
        if not isinstance(value, str):
            return value
        return in_json(value) if value.startswith(("[", "{")) else in_text(value)

    for (table,) in run("SELECT name FROM sqlite_master WHERE type = 'table'"):
        rows = run(f"SELECT * FROM {table}")
        if (changed := [tuple(map(moved, row)) for row in rows]) != rows:
            run(f"DELETE FROM {table}")
            for row in changed:
                run(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", *row)


def _replacer(old: str, new: str) -> Callable[[str], str]:
    """Where a path is `old`, or lies below it."""
    return partial(re.compile(rf'(?<![^ "]){re.escape(old)}(?![^/"])').sub, lambda _: new)
