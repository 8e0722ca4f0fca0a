"""The process that keeps the record locked."""

from __future__ import annotations

import fcntl
import os
import struct
import sys

from taskfence.errors import TaskfenceError
from taskfence.system import storage

# The bytes of its file that SQLite locks: the first for a writer, and any of them for a reader.
_WRITERS_BYTE, _ALL_BYTES = 0x40000001, 511
# The system's `struct flock`.
_LAYOUT, _FIELDS = (
    ("hhqqi4x", ("type", "whence", "start", "length", "pid"))
    if sys.platform == "linux"
    else ("qqihh8x", ("start", "length", "pid", "type", "whence"))
)

# By device and inode. Closing one would release every lock that this process has on its file.
_descriptors: dict[tuple[int, int], int] = {}


def holder_of(record: str) -> int:
    """The writer's id, or else a reader's. 0 if there is none, or it cannot be seen from here."""
    try:
        found = os.stat(record)
        if (key := (found.st_dev, found.st_ino)) not in _descriptors:
            _descriptors[key] = os.open(record, os.O_RDONLY)
        for length in (1, _ALL_BYTES):
            wanted = {"type": fcntl.F_WRLCK, "start": _WRITERS_BYTE, "length": length}
            question = struct.pack(_LAYOUT, *(wanted.get(name, 0) for name in _FIELDS))
            answer = fcntl.fcntl(_descriptors[key], fcntl.F_GETLK, question)
            lock: dict[str, int] = dict(zip(_FIELDS, struct.unpack(_LAYOUT, answer), strict=True))
            if lock["type"] != fcntl.F_UNLCK:
                return max(lock["pid"], 0)
    except OSError:
        pass
    return 0


def is_stopped(pid: int) -> bool:
    """Every waiting process asks this, so /proc is read directly where there is one."""
    if status := storage.read(f"/proc/{pid}/stat"):
        return status.rpartition(b")")[2].split()[0] in (b"T", b"t")
    from taskfence.system import running

    return bool(pid) and any(each.pid == pid and each.is_stopped for each in running.everything())


def locked(record: str, pid: int) -> TaskfenceError:
    from taskfence.core.hints import Hint

    if not pid:
        return TaskfenceError(
            f"{record} is locked by a process that cannot be seen from here.",
            "Try again. If it stays locked, look for a stopped taskfence in other containers.",
        )
    if not is_stopped(pid):
        return TaskfenceError(f"{record} is locked by process {pid}.", "Try again in a moment.")
    return TaskfenceError(
        f"{record} is locked by process {pid}, which is stopped.",
        Hint("To let it finish, and then try again", ["kill", "-CONT", str(pid)]),
    )
