"""Where a command line leaves the shell that ran it."""

from __future__ import annotations

from .effects import UNKNOWN
from .interpreter import Interpreter
from .state import World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def folder_after(command: str, cwd: str, env: Mapping[str, str]) -> str:
    """Nothing, if that cannot be known."""
    shell = Interpreter(World(env), cwd)
    shell.run_script(command)
    return "" if UNKNOWN in shell.cwd else shell.cwd
