"""chmod and chown. `chmod +x` on a file that is executable already changes nothing."""

from __future__ import annotations

import os

from ..command import Command, Options
from ..disk import FILE, FOLDER, LINK
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

_WHO = {"u": 0o700, "g": 0o070, "o": 0o007, "a": 0o777}
_RIGHTS = {"r": 0o444, "w": 0o222, "x": 0o111}
_USUAL_UMASK = 0o022


def change_mode(command: Command) -> Status:
    shell = command.shell
    # `chmod -x` gives a mode, not an option.
    args = [f"a{arg}" if arg[:2] in ("-r", "-w", "-x") else arg for arg in command.args]
    options = Options(args, "R|recursive h|no-dereference reference= from=")
    mode, *names = ["", *options.operands] if options.has("reference") else options.operands or [""]
    for name in names:
        path = shell.path(name, follow=not options.has("h"))
        kind = shell.disk.kind(path)
        if kind == FOLDER and options.has("R"):
            shell.record(path, tree=True)
        elif not kind and path != UNKNOWN:
            shell.edit(name)
        elif kind in (FILE, LINK) or path == UNKNOWN:
            unchanged = command.name == "chmod" and shell.disk.real_kind(path) == FILE
            if not (unchanged and _has_mode(os.stat(path).st_mode & 0o7777, mode)):
                shell.record(path)
    return None


def _has_mode(bits: int, mode: str) -> bool:
    """Whether an octal mode, or a single clause such as `u+x`, surely holds already."""
    if mode and not mode.strip("01234567"):
        return bits == int(mode, 8)
    who, sign, rights = mode.partition("+" if "+" in mode else "-")
    if not sign or set(who) - _WHO.keys() or set(rights) - _RIGHTS.keys():
        return False
    whom = 0o777 & ~_USUAL_UMASK if not who else 0
    for letter in who:
        whom |= _WHO[letter]
    wanted = whom & sum(_RIGHTS[letter] for letter in set(rights))
    return bits & wanted == (wanted if sign == "+" else 0)
