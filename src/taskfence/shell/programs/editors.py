"""ed, ex and vim, driven by a script: the file changes if the script saves it."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

_SAVES = ("w", "W", "wq", "x", "wa", "wqa", "xa", "write", "update")


def editor(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, "c|cmd= p= u= S=")
    files = [name for name in options.operands if name != "-" and not name.startswith("+")]
    given = options.values("c") + [name[1:] for name in options.operands if name.startswith("+")]
    script = [step for each in given for step in each.split("|")] or shell.read("-").split("\n")
    if command.name != "ed":  # Vim has a language of its own, and files that it runs at the start.
        shell.opaque()
    inserting = False
    for line in script:
        verb, _, name = line.lstrip(":%,$0123456789 ").partition(" ")
        if inserting:
            inserting = line != "."
        elif verb.startswith(("!", UNKNOWN)) or name.startswith("!"):
            shell.opaque()
        elif verb.rstrip("!") in _SAVES:
            shell.write(name.strip() or "".join(files[:1]), in_place=not name.strip())
        else:
            inserting = not name and verb.rpartition("/")[2] in ("a", "i", "c")
    return None
