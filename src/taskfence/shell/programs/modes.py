"""chmod and chown."""

from __future__ import annotations

from ..command import Command, Options
from ..disk import FILE, FOLDER, LINK
from ..effects import EDIT, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status


def change_mode(command: Command) -> Status:
    """A named file is a write, even if it has that mode already."""
    shell = command.shell
    # `chmod -x` gives a mode, not an option.
    args = [f"a{arg}" if arg[:2] in ("-r", "-w", "-x") else arg for arg in command.args]
    options = Options(args, "R|recursive h|no-dereference reference= from=")
    for name in options.operands if options.has("reference") else options.operands[1:]:
        path = shell.path(name, follow=not options.has("h"))
        kind = shell.disk.kind(path)
        if kind == FOLDER and options.has("R"):
            shell.record(path, EDIT, tree=True)
        elif kind in (FILE, LINK) or path == UNKNOWN:
            shell.record(path, EDIT)
        elif not kind:
            shell.edit(name)
    return None
