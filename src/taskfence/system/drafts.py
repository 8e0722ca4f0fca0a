"""Replacing a user's file. A draft comes first, so that a kill or a full disk harms nothing."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from taskfence.core.layout import DRAFT_PREFIX, is_draft
from taskfence.system import storage

_LONGEST_WRITE = 60


def write(file: str, content: bytes, mode: int) -> None:
    with draft_of(file, content, mode) as draft:
        os.replace(draft, file)


@contextmanager
def draft_of(file: str, content: bytes, mode: int) -> Iterator[str]:
    """A file to rename to `file`. It is removed if that is not done."""
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    draft = f"{folder}/{DRAFT_PREFIX}{os.urandom(6).hex()}"
    try:
        if stat.S_ISLNK(mode):
            os.symlink(content, draft)
        else:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as opened:
                opened.write(content)
                opened.flush()
                os.fchmod(opened.fileno(), stat.S_IMODE(mode))
                os.fsync(opened.fileno())
        yield draft
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def mode_for(file: str, git_mode: int) -> int:
    """Git's mode says only whether a file is a link or executable. The rest stays as it is."""
    if stat.S_ISLNK(git_mode):
        return git_mode
    if os.path.isfile(file) and not os.path.islink(file):
        mode = os.stat(file).st_mode
    else:
        os.umask(mask := os.umask(0))
        mode = stat.S_IFREG | 0o666 & ~mask
    if mode & stat.S_IXUSR == git_mode & stat.S_IXUSR:
        return mode
    return mode | (mode & 0o444) >> 2 if git_mode & stat.S_IXUSR else mode & ~0o111


def remove_abandoned(folder: str) -> None:
    """A command that was killed leaves one, which somebody might commit."""
    for draft in (f"{folder}/{name}" for name in storage.names_in(folder) if is_draft(name)):
        if time.time() - storage.changed_at(draft) / 1e9 > _LONGEST_WRITE:
            storage.remove(draft)
