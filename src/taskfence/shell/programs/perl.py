"""perl and ruby one-liners: `-i`, and whether the code can write anything else."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN
from .sed import edit_in_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

_SPEC = "e|E= i? I= M|m|r? F? C? x? d? D?"
_MAY_WRITE = (
    *("open", "unlink", "rename", "link", "truncate", "chmod", "system", "exec", "qx", "`"),
    *("eval", "do ", "require", "use ", "File", "IO", "Dir", "spawn", "%x", "^I", UNKNOWN),
)
_HARMLESS_MODULES = ("strict", "warnings", "utf8")


def perl(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, _SPEC, permute=False)
    code, files = "\n".join(options.values("e")), options.operands
    if not options.has("e"):
        code, files = UNKNOWN, files[1:]
    modules = set(options.values("M")).difference(_HARMLESS_MODULES)
    if modules or any(word in code for word in _MAY_WRITE):
        shell.opaque()
    if options.has("i"):
        edit_in_place(shell, files, options.value("i"))
    return None
