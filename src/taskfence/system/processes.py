"""What can be told about other processes."""

from __future__ import annotations

import os

from taskfence.system import storage

# A process for as long as it lives: host, boot, pid namespace, pid and start time.
Process = tuple[str, str, str, int, int]

_WRAPPERS = (b"sh", b"bash", b"dash", b"zsh", b"fish", b"env", b"timeout")
_STATE, _PARENT, _STARTED = 0, 1, 19


def ancestors() -> list[int]:
    """Nearest first. Without /proc, only the parent."""
    pids = [os.getppid()]
    while pids[-1] > 1 and (fields := _stat(pids[-1])[1]):
        pids.append(int(fields[_PARENT]))
    return pids


def caller() -> Process:
    """The program that started this one, past any shell that it used for the purpose."""
    pid = os.getppid()
    name, fields = _stat(pid)
    while name in _WRAPPERS and int(fields[_PARENT]) > 1:
        name, fields = _stat(pid := int(fields[_PARENT]))
    return (*_place(), pid, int(fields[_STARTED]) if fields else 0)


def is_gone(process: Process) -> bool:
    """A process that cannot be seen from here, as in another container, is not gone."""
    host, boot, namespace, pid, started = process
    here = _place()
    if here != (host, boot, namespace):
        return here[0] == host and bool(boot and here[1]) and here[1] != boot
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    fields = _stat(pid)[1]
    return bool(fields) and (fields[_STATE] == b"Z" or int(fields[_STARTED]) != started)


def all_running() -> list[tuple[list[bytes], str, list[str]]]:
    """Each one's arguments, folder and open files, as far as they show. Without /proc, none."""
    found = []
    for place in (f"/proc/{name}" for name in storage.names_in("/proc") if name.isdigit()):
        files = [_link(f"{place}/fd/{name}") for name in storage.names_in(f"{place}/fd")]
        argv = (storage.read(f"{place}/cmdline") or b"").split(b"\0")
        found.append((argv, _link(f"{place}/cwd"), files))
    return found


def _link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def _place() -> tuple[str, str, str]:
    namespace = _link("/proc/self/ns/pid")
    return os.uname().nodename, storage.read_line("/proc/sys/kernel/random/boot_id"), namespace


def _stat(pid: int) -> tuple[bytes, list[bytes]]:
    """Its name, and the fields that follow that."""
    head, _, fields = (storage.read(f"/proc/{pid}/stat") or b"").rpartition(b")")
    return head.partition(b"(")[2], fields.split()
