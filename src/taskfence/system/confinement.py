"""Starting a command for which the kernel makes some folders read-only."""

import errno
import os
import sys
from collections.abc import Iterable

from taskfence import system
from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.errors import TaskfenceError
from taskfence.system import storage

_PROGRAM = os.path.join(system.__path__[0], "confined_exec.py")
_SETTINGS = (  # A kernel setting, the value that forbids namespaces, and one that allows them.
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
    ("user.max_mnt_namespaces", "0", "15000"),
)


class CannotConfine(TaskfenceError):
    def __init__(self, obstacle: str, remedy: str | Hint) -> None:
        super().__init__(f"commands cannot be confined here: {obstacle}.", remedy)


def wrapper(folder: str, read_only: Iterable[str], writable: Iterable[str] = ()) -> list[str]:
    """The words to put before a command that is to run in `folder`. Of two paths around a file,
    the nearer decides. They have been tried: raises `CannotConfine`."""
    if sys.platform != "linux":
        raise CannotConfine("that needs Linux", "Use a Linux machine or container.")
    import subprocess  # Slow, and most who import this module only ask `is_read_only`.

    words = [sys.executable, "-I", "-S", _PROGRAM, folder, *_rules(read_only, writable), "--"]
    trial = subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if trial.returncode:
        failure = trial.stderr.strip().rpartition("\n")[2] or f"exit code {trial.returncode}"
        raise _diagnosis(failure, trial.stdout.strip())
    return words


def is_read_only(path: str) -> bool:
    """Whether a file could not be made at `path`, because of how that place is mounted."""
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def _rules(read_only: Iterable[str], writable: Iterable[str]) -> list[str]:
    """No needless mount, since files cannot be renamed or linked from one mount to another."""
    wanted = dict.fromkeys(writable, "rw") | dict.fromkeys(read_only, "ro")
    mounts: dict[str, str] = {}
    for path in sorted(wanted):
        around = (mode for top, mode in reversed(mounts.items()) if is_inside(path, top))
        if wanted[path] != next(around, "rw"):
            mounts[path] = wanted[path]
    return [f"{mode}:{path}" for path, mode in mounts.items()]


def _diagnosis(failure: str, error_number: str) -> CannotConfine:
    for name, forbidding, allowing in _SETTINGS:
        if storage.read_line(f"/proc/sys/{name.replace('.', '/')}") == forbidding:
            allow = ("sudo", "sysctl", f"{name}={allowing}")
            return CannotConfine(
                f"{name} is {forbidding}, which forbids a mount namespace ({failure})",
                Hint("An administrator can allow namespaces, for every program, with", allow),
            )
    if error_number == str(errno.ENOSYS):
        return CannotConfine(f"the kernel lacks a call ({failure})", "Use Linux 5.12 or later.")
    return CannotConfine(
        f"the system refuses a mount namespace ({failure})",
        "Start it outside any sandbox. A container must allow `unshare` and `mount`: for Docker, "
        "--security-opt seccomp=unconfined --security-opt apparmor=unconfined.",
    )
