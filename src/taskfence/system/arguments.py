"""The command line of another process."""

from __future__ import annotations

import os

from taskfence.system import storage


def arguments_of(pid: int) -> list[str]:
    """Nothing, if the process is gone or hidden."""
    if os.path.isdir("/proc/self"):
        return os.fsdecode(storage.read(f"/proc/{pid}/cmdline") or b"").split("\0")[:-1]
    from taskfence.system import site_packages

    site_packages.make_importable()
    import psutil

    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []
