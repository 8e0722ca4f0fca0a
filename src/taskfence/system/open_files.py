"""Whether a process has a file open for writing.

If a new file took its place, all that the process wrote from then on would be lost.
"""

import fcntl
import os
import signal
import stat
import sys


def is_open_for_writing(path: str) -> bool:
    """False where that cannot be told: off Linux, on a network, or of another user's file.

    The kernel refuses a lease on such a file. Unlike a search of processes, that sees through
    sandboxes and containers.
    """
    if sys.platform != "linux":
        return False
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return False
        with open(path, "rb") as file:
            # Whoever opens it meanwhile signals the holder, by default with one that kills.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
