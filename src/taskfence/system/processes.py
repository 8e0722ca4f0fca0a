"""What can be told about other processes."""

from __future__ import annotations

import os

from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    pass


def ancestors() -> list[int]:
    """Nearest first. Without /proc, only the parent."""
    pids = [os.getppid()]
    while pids[-1] > 1 and (stat := storage.read(f"/proc/{pids[-1]}/stat")):
        pids.append(int(stat.rpartition(b")")[2].split()[1]))
    return pids
