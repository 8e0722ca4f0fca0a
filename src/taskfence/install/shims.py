"""The scripts that git runs as hooks."""

import shlex
from pathlib import Path

from taskfence.install import files, templates

GUARDED = ("pre-commit", "prepare-commit-msg", "pre-applypatch", "pre-push")

_SIGNATURE = b"# Written by `taskfence init`"


def script(hook: str) -> bytes:
    return templates.render("git-hook", hook=hook, guarded=shlex.quote(" ".join(GUARDED))).encode()


def is_shim(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and _SIGNATURE in path.read_bytes()[:200]


def write(path: Path, hook: str) -> list[str]:
    warnings = _save_edits(path, hook)
    files.write(path, script(hook), executable=True)
    return warnings


def remove(path: Path, hook: str) -> list[str]:
    warnings = _save_edits(path, hook)
    path.unlink(missing_ok=True)
    return warnings


def _save_edits(path: Path, hook: str) -> list[str]:
    if not path.is_symlink() and files.read(path) in (None, script(hook)):
        return []
    saved = files.set_aside(path, path.parent)
    return [f"{path} was not as this taskfence writes it, so it is kept as {saved.name}."]
