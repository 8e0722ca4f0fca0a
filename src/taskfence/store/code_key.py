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
    from collections.abc import Callable
    from typing import Any, TypeVar

    from taskfence.git.checkout import Checkout

    T = TypeVar("T")

# What parses, checks and compiles. Every hook pays a `stat` for each file, hence the exceptions.
_PACKAGES = ("clients", "core", "store", "system")
_EXCEPT = ("core/gates/", "core/lines/", "core/reasons/", "store/record/", "store/saves/")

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
    return value if made_by and made_by == key(checkout) else None


def remember(checkout: Checkout, name: str, value: object) -> None:
    storage.publish(checkout.local(name), storage.seal((key(checkout), value)))


def cached(checkout: Checkout, name: str, inputs: object, work_out: Callable[[], T]) -> T:
    """The plain value that depends on `inputs` alone. Only the latest is kept under `name`."""
    known: tuple[object, T] | None = recall(checkout, name)
    if known is None or known[0] != inputs:
        known = inputs, work_out()
        remember(checkout, name, known)
    return known[1]


def _checksum(checkout: Checkout) -> int:
    file = checkout.local(f"sources/{storage.file_name(_ROOT)}")
    checksum: int
    sources, stamps, checksum = storage.unseal(storage.read(file)) or ([], None, 0)
    if _stamps(sources) != stamps:
        sources = _sources()
        stamps = _stamps(sources)
        contents = [(source, storage.read(f"{_ROOT}/{source}")) for source in sources]
        checksum = storage.digest(repr(contents).encode())
        storage.publish(file, storage.seal((sources, stamps, checksum)))
    # After an upgrade under a running process, the sources say nothing about what it has loaded.
    is_outdated = _LOADED_AT < max(stamps, default=0) <= time.time_ns()
    return int.from_bytes(os.urandom(8)) if is_outdated else checksum


def _sources() -> list[str]:
    paths = (
        f"{folder}/{name}".removeprefix(f"{_ROOT}/")
        for package in _PACKAGES
        for folder, _, names in os.walk(f"{_ROOT}/{package}")
        for name in names
    )
    return sorted(path for path in paths if path.endswith(".py") and not path.startswith(_EXCEPT))


def _stamps(sources: list[str]) -> list[int]:
    """When each file last changed, which no installer can set back."""
    root = os.open(_ROOT, os.O_RDONLY)
    try:
        return [os.stat(source, dir_fd=root).st_ctime_ns for source in sources]
    except OSError:
        return []
    finally:
        os.close(root)
