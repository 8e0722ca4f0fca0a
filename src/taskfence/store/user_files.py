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
from taskfence.system import storage


def write(path: Path, data: bytes, executable: bool = False) -> None:
    """In one step, since a hook may be reading it. A symlink and a mode stay as they are."""
    path = path.resolve()
    storage.make_folder(str(path.parent))
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    try:
        draft.touch(0o777 if executable else 0o666)
        with draft.open("wb") as file:  # First, since the mode may be read-only.
            if path.exists() and not executable:
                shutil.copymode(path, draft)
            else:
                storage.share_like_its_folder(str(draft))
            file.write(data)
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


def ignore(root: str, folder: str) -> bool:
    """Add a folder to `.gitignore`, and say whether it had to be added."""
    file, rule = Path(root, ".gitignore"), os.fsencode(f"/{_literal(folder)}/")
    current = read(file) or b""
    rules = (line.strip().strip(b"/") for line in current.splitlines())
    if file.is_symlink() or rule.strip(b"/") in rules:
        return False
    end = b"\r\n" if b"\r\n" in current else b"\n"
    gap = end if current and not current.endswith(b"\n") else b""
    write(file, current + gap + rule + end)
    return True


def exclude_worktrees(checkout: Checkout, folder: str) -> None:
    if inside := _inside(checkout, folder):
        exclude(checkout, f"{inside}/")


def ignore_worktrees(home: Checkout, folder: str) -> bool:
    """Formatters read `.gitignore`, and not `info/exclude`. Says whether the file changed."""
    inside = _inside(home, folder)
    return bool(inside) and ignore(home.root, inside)


def is_excluded(checkout: Checkout, path: str) -> bool:
    return _exclusion(path) in (read(_exclude_file(checkout)) or b"")


def unexclude(checkout: Checkout, path: str) -> None:
    current = read(_exclude_file(checkout)) or b""
    if _exclusion(path) in current:
        write(_exclude_file(checkout), current.replace(_exclusion(path), b""))


def unexclude_all(checkout: Checkout) -> None:
    current = read(_exclude_file(checkout)) or b""
    if (rest := re.sub(rb"(?m)^# taskfence\n/.*\n", b"", current)) != current:
        write(_exclude_file(checkout), rest)


def _inside(checkout: Checkout, folder: str) -> str:
    inside = os.path.relpath(Path(checkout.main_root, folder), checkout.main_root)
    return "" if inside.split("/")[0] in (".", "..") else inside


def _exclude_file(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, "info/exclude")


def _exclusion(path: str) -> bytes:
    return os.fsencode(f"# taskfence\n/{_literal(path)}\n")


def _literal(path: str) -> str:
    return re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
