"""The record's paths are absolute, so they must follow a repository that is moved or copied."""

import json
import re
from collections.abc import Callable
from typing import Any

Run = Callable[..., list[tuple[Any, ...]]]


def settle_at(git_dir: str, run: Run) -> None:
    """A git directory that is no checkout's `.git` says nothing of where the files are."""
    for (former,) in run("SELECT git_dir FROM place"):
        if former != git_dir and former.endswith("/.git") and git_dir.endswith("/.git"):
            _replace_root(former.removesuffix("/.git"), git_dir.removesuffix("/.git"), run)
    run("DELETE FROM place")
    run("INSERT INTO place VALUES (?)", git_dir)


def _replace_root(old: str, new: str, run: Run) -> None:
    def moved(value: object) -> object:
        if not isinstance(value, str):
            return value
        is_json = value.startswith(("[", "{"))
        before, after = (json.dumps(each)[1:-1] if is_json else each for each in (old, new))
        return re.sub(rf'(?<![^ "]){re.escape(before)}(?![^/"])', lambda _: after, value)

    for (table,) in run("SELECT name FROM sqlite_master WHERE type = 'table'"):
        rows = run(f"SELECT * FROM {table}")
        if (changed := [tuple(map(moved, row)) for row in rows]) != rows:
            run(f"DELETE FROM {table}")
            for row in changed:
                run(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", *row)
