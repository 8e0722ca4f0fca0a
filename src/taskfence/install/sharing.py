"""A clone's local files, where several Unix users work in it."""

import os
import stat
from collections.abc import Iterator

from taskfence.git import config
from taskfence.git.checkout import Checkout
from taskfence.store.record import access, database
from taskfence.system import storage

_NOT_SHARED = ("", "umask", "false", "no", "off", "0")


def share_own_files(checkout: Checkout) -> None:
    """Those from before the repository was shared."""
    for path in _local_files(checkout):
        if path.startswith(checkout.local(database.FILE)):
            access.share(path)
        else:
            storage.share_like_its_folder(path)


def not_writable(checkout: Checkout) -> list[str]:
    paths = _local_files(checkout)
    return [path for path in paths if not os.access(path, os.R_OK | os.W_OK) and _mode(path)]


def not_shared(checkout: Checkout) -> list[str]:
    if config.value(checkout.git, "core.sharedRepository").lower() in _NOT_SHARED:
        return []
    modes = {path: _mode(path) for path in _local_files(checkout)}
    return [path for path, mode in modes.items() if mode and not mode & stat.S_IWGRP]


def _local_files(checkout: Checkout) -> Iterator[str]:
    """Each folder before what is in it. Saves are left out, being each user's own."""
    saves = checkout.local("saves")
    for folder, folders, names in os.walk(os.path.normpath(checkout.local(""))):
        yield folder
        if folder == saves:
            folders.clear()
        yield from (f"{folder}/{name}" for name in names)


def _mode(path: str) -> int:
    """Nothing for a file that a hook has just removed."""
    try:
        return os.lstat(path).st_mode
    except OSError:
        return 0
