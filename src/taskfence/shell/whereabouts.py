"""Where a command line leaves the shell that ran it."""

from __future__ import annotations

from .effects import UNKNOWN
from .interpreter import run_script
from .state import Shell, World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def folder_after(command: str, cwd: str, env: Mapping[str, str]) -> str:
    """Nothing, if that cannot be known."""
    run_script(shell := Shell(World(env), cwd), command)
    return "" if UNKNOWN in shell.cwd else shell.cwd
