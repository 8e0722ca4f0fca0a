"""When a file was made. A database that is in use was changed a moment ago, however old it is."""

import ctypes
import os
import sys

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80


def existed_before(path: str, moment: float) -> bool:
    """Where the file system keeps no birth, the last change stands in for it."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    if found.st_mtime < moment:
        return True
    born = getattr(found, "st_birthtime", None) or _birth_on_linux(path)
    return born is not None and born < moment


def _birth_on_linux(path: str) -> float | None:
    """Python has no `statx`."""
    answer, libc = ctypes.create_string_buffer(_STATX_SIZE), ctypes.CDLL(None)
    arguments = (_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer)
    if not hasattr(libc, "statx") or libc.statx(*arguments):
        return None

    def number(offset: int, size: int) -> int:
        return int.from_bytes(answer.raw[offset : offset + size], sys.byteorder)

    if not number(0, 4) & _STATX_BTIME:
        return None
    return number(_BTIME_OFFSET, 8) + number(_BTIME_OFFSET + 8, 4) / 1e9
