"""What can be told about other processes."""

from __future__ import annotations

import os

from taskfence.core.value import Value
from taskfence.system import storage

_WRAPPERS = (b"sh", b"bash", b"dash", b"zsh", b"fish", b"env", b"timeout")
_STATE, _PARENT, _STARTED = 0, 1, 19


class Process(Value):
    """A process for as long as it lives. Without /proc, only `namespace` and `pid` are known."""

    machine: str
    boot: str
    namespace: str  # Where its id means this process.
    pid: int
    started: int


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
    return Process(_machine(), _boot(), _namespace(), pid, int(fields[_STARTED]) if fields else 0)


def is_gone(process: Process) -> bool:
    """A process that cannot be seen from here, as in another container, is not gone."""
    if process.boot != _boot():
        return bool(process.boot and _boot()) and process.machine == _machine()
    if process.namespace != _namespace():
        return False
    try:
        os.kill(process.pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    fields = _stat(process.pid)[1]
    return bool(fields) and (fields[_STATE] == b"Z" or int(fields[_STARTED]) != process.started)


def _machine() -> str:
    """Tells a restart from another machine. A host's name may change, so it comes second."""
    return storage.read_line("/etc/machine-id") or os.uname().nodename


def _boot() -> str:
    return storage.read_line("/proc/sys/kernel/random/boot_id")


def _namespace() -> str:
    """Without /proc, the home folder's inode tells apart the machines that share a checkout."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return str(storage.inode_of(os.path.expanduser("~")))


def _stat(pid: int) -> tuple[bytes, list[bytes]]:
    """Its name, and the fields that follow that."""
    head, _, fields = (storage.read(f"/proc/{pid}/stat") or b"").rpartition(b")")
    return head.partition(b"(")[2], fields.split()
