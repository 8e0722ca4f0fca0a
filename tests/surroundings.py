"""Where the default tests keep their files, and which variables they inherit."""

import os
import shutil

# Any other could change a result, and each costs time in every one of some 100,000 processes.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "TMPDIR", "RECENT_GIT_BIN", "TASKFENCE_SWEEP")
_IN_MEMORY, _ROOM_NEEDED = "/dev/shm", 1 << 30


def bare_environment():
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"LC_CTYPE": "C.UTF-8"}


def folder_in_memory():
    """Making a file costs a third there. None if it is as small, or as strict, as a container's."""
    is_fit = (
        os.access(_IN_MEMORY, os.W_OK)
        and shutil.disk_usage(_IN_MEMORY).free > _ROOM_NEEDED
        and not os.statvfs(_IN_MEMORY).f_flag & os.ST_NOEXEC
    )
    return _IN_MEMORY if is_fit else None
