"""The python command: where its code comes from. `python_code` reads that code."""

from __future__ import annotations

from ..command import Command, Options
from ..disk import MAX_CODE
from ..effects import UNKNOWN
from . import run_program, watch_tests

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
    if options.value("m") in _TOOLS:
        command.prints = ""
        return run_program(shell, [options.value("m"), *operands])
    if watch_tests(shell, options.value("m"), operands):
        return None
    if options.value("m") == "json.tool":
        shell.write("".join(Options(operands, "indent=").operands[1:2]))
        return None

    shell = shell.fork()
    if options.has("c m"):
        code, argv = options.value("c", UNKNOWN), ["-c", *operands]
    elif operands[:1] in ([], ["-"]):
        code, argv = shell.read("-"), operands or [""]
    else:
        code, argv = shell.script(operands[0]), operands
    if code == UNKNOWN or len(code) > MAX_CODE:
        shell.opaque()
    else:
        from .python_code import scan

        scan(shell, code, argv)
    return None
