"""The python command: where its code comes from. `python_code` reads inline code."""

from __future__ import annotations

from ..command import Command, Options
from ..disk import MAX_CODE
from ..effects import UNKNOWN
from .testing import runs_tests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

# Modules that are run as the program of the same name.
_TOOLS = ("autoflake", "autopep8", "black", "isort", "pdm", "poetry", "ruff", "taskfence", "uv")


def python(command: Command) -> Status:
    shell, args = command.shell, command.args
    # What follows the code or the module is theirs, even if it looks like an option.
    ends = (at + 2 for at, arg in enumerate(args) if arg[:1] == "-" and arg[-1] in "cm")
    end = next(ends, len(args))
    options = Options(args[:end], "c= m= W= X=", permute=False)
    operands = options.operands + args[end:]
    if options.has("V h"):
        return None
    module = options.value("m")
    if module in _TOOLS or runs_tests(module, operands):
        command.prints = ""
        return shell.run_program([module, *operands])
    if module == "json.tool":
        shell.write("".join(Options(operands, "indent=").operands[1:2]))
        return None

    if options.has("c m"):
        code = options.value("c", UNKNOWN)
    else:
        code = shell.read("-") if operands[:1] in ([], ["-"]) else shell.script(operands[0])
    if code == UNKNOWN or len(code) > MAX_CODE:
        shell.opaque()
        return None
    from .python_code import scan

    shell.opaque_where_named()
    scan(shell.fork(), code)
    return None
