"""The program's entry points. Hooks are dispatched here, before the command line's imports."""

import gc
import os
import sys

from taskfence.clients import CLIENTS
from taskfence.guards import GIT_HOOK_NAMES
from taskfence.system import bytecode


def main() -> None:
    """The `taskfence` command."""
    arguments = sys.argv[1:]
    is_hook = arguments[:1] == ["hook"] and arguments[1:] and "--help" not in arguments
    if is_hook and arguments[1] in (*CLIENTS, *GIT_HOOK_NAMES):
        _exit_now(run_hook(arguments[1]))
    from taskfence.cli.main import run

    run()


def hook(bytecode_file: str = "") -> None:
    """What installed launchers call, under `python -S`. They rely on this signature."""
    bytecode.import_from(bytecode_file)
    _exit_now(run_hook(sys.argv[1]))


def run_hook(name: str) -> int:
    gc.disable()  # The process is about to end, and collecting would take a tenth of its time.
    if name in CLIENTS:
        from taskfence.guards.agent import hook as tool_hook

        return tool_hook.run(name, _brief)
    from taskfence.guards.git import hooks

    return hooks.run(name)


def _brief(folder: str, conversation: str) -> str:
    from taskfence.commands.brief import brief_for_conversation

    return brief_for_conversation(folder, conversation)


def _exit_now(code: int) -> None:
    """Tearing the interpreter down would take a tenth of a hook's time, and saves nothing."""
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(code)
