"""Ties what is cached to the code that worked it out.

The key is a checksum of the sources, so two installations of one version share their caches. It is
computed again only when a source file's stamp changes.
"""

from __future__ import annotations

import os
import sys
import time

import taskfence
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from taskfence.git.checkout import Checkout

    Stamps = dict[str, tuple[int, int] | None]

# The store, and all that it may import in order to parse, check and compile.
PACKAGES = ("clients", "core", "git", "store", "system")

_ROOT = os.path.normpath(taskfence.__path__[0])
_LOADED_AT = time.time_ns()
_key: tuple[object, ...] = ()


def key(checkout: Checkout) -> tuple[object, ...]:
    global _key
    _key = _key or (taskfence.__version__, sys.version_info[:2], _checksum(checkout))
    return _key


def recall(checkout: Checkout, name: str) -> Any:
    """What this same code stored under `name`, or None."""
    made_by, value = storage.unseal(storage.read(checkout.local(name))) or (None, None)
    return value if made_by == key(checkout) else None


def remember(checkout: Checkout, name: str, value: object) -> None:
    storage.publish(checkout.local(name), storage.seal((key(checkout), value)))


def _checksum(checkout: Checkout) -> int:
    file = checkout.local(f"code/{storage.file_name(_ROOT)}")
    checksum: int
    stamps, checksum = storage.unseal(storage.read(file)) or ({}, 0)
    if not stamps or any(_stamp(source) != stamp for source, stamp in stamps.items()):
        stamps = {source: _stamp(source) for source in _sources()}
        contents = [(source, storage.read(f"{_ROOT}/{source}")) for source in stamps]
        checksum = storage.digest(repr(contents).encode())
        storage.publish(file, storage.seal((stamps, checksum)))
    # After an upgrade under a running process, the sources say nothing about what it has loaded.
    return int.from_bytes(os.urandom(8)) if _changed_since_loading(stamps) else checksum


def _sources() -> list[str]:
    return sorted(
        f"{folder}/{name}".removeprefix(f"{_ROOT}/")
        for package in PACKAGES
        for folder, _, names in os.walk(f"{_ROOT}/{package}")
        for name in names
        if name.endswith(".py")
    )


def _stamp(source: str) -> tuple[int, int] | None:
    try:
        stat = os.stat(f"{_ROOT}/{source}")
    except OSError:
        return None
    return stat.st_ctime_ns, stat.st_size


def _changed_since_loading(stamps: Stamps) -> bool:
    now = time.time_ns()
    return any(stamp and _LOADED_AT < stamp[0] <= now for stamp in stamps.values())
