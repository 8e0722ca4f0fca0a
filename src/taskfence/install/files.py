"""Changing files that belong to the user."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout


def write(path: Path, data: bytes, executable: bool = False) -> None:
    """In one step, since a hook may be reading it. A symlink and a mode stay as they are."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        draft.touch(0o777 if executable else 0o666)
        if path.exists() and not executable:
            shutil.copymode(path, draft)
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read(path: Path) -> bytes | None:
    """None if the file is absent. One that cannot be read is an error, lest it be overwritten."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def set_aside(path: Path, folder: Path) -> Path:
    """Move a file into `folder`, under a name that nothing has."""
    names = (folder / f"{path.name}.saved-{number}" for number in count(1))
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def require_writable(*paths: Path) -> None:
    """Fail before the first change, and not halfway."""
    for path in paths:
        folder = next(each for each in path.resolve().parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise TaskfenceError(
                f"cannot write {path}: {folder} is not a writable folder.",
                "Nothing was changed. Mend that, or run this outside any sandbox.",
            )


@contextmanager
def explaining_failures() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TaskfenceError(
            f"cannot use {error.filename}: {error.strerror}.", "Mend that, then run this again."
        ) from None


def exclude(checkout: Checkout, path: str) -> None:
    """Keep a path out of `git status` in this clone, without touching a tracked file."""
    current = read(_exclude_file(checkout)) or b""
    if _exclusion(path) not in current:
        gap = b"\n" if current and not current.endswith(b"\n") else b""
        write(_exclude_file(checkout), current + gap + _exclusion(path))


def unexclude(checkout: Checkout, path: str) -> None:
    current = read(_exclude_file(checkout)) or b""
    if _exclusion(path) in current:
        write(_exclude_file(checkout), current.replace(_exclusion(path), b""))


def _exclude_file(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, "info/exclude")


def _exclusion(path: str) -> bytes:
    literal = re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
    return os.fsencode(f"# taskfence\n/{literal}\n")
