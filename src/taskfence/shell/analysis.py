"""The entry point: what would this command line do?"""

from __future__ import annotations

import os

from .disk import FOLDER
from .effects import DELETE, EDIT, Effects, Write
from .interpreter import Interpreter
from .state import World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from .state import AskGit


def analyze(
    command: str, cwd: str, env: Mapping[str, str], ask_git: AskGit | None = None
) -> Effects:
    """Simulate `command` in `$SHELL`. It only reads the file system, and accepts any text.

    `ask_git` is used where git's configuration matters, and if the line does something with git's
    output that cannot be told without it. That may change, so such a line stays opaque.
    """
    blind = _simulate(World(env, ask_git), command, cwd)
    if not (ask_git and blind.questions and blind.effects.opaque):
        return blind.effects
    informed = _simulate(World(env, ask_git, blind), command, cwd)
    if informed.overdue():
        return blind.effects
    informed.effects.opaque = list(dict.fromkeys(blind.effects.opaque + informed.effects.opaque))
    informed.effects.only_tests &= blind.effects.only_tests
    return informed.effects


def _simulate(world: World, command: str, cwd: str) -> World:
    first = Interpreter(world, os.path.abspath(cwd))
    if os.path.basename(world.inherited.get("SHELL", "")).startswith("zsh"):
        first.options = frozenset(["zsh"])
    first.run_script(command)
    for shell, handler in list(world.traps):
        shell.leaving = ""
        shell.run_script(handler)
    world.effects.only_tests = world.ran_tests and not world.ran_unknown
    world.effects.leaves_running |= bool(world.jobs)
    # A file that is replaced by something made from it, as in `jq . f | sponge f`, is edited.
    edits = {id(write) for write, content in world.contents if write.path in content.origins}
    writes = dict.fromkeys(
        Write(write.path, EDIT) if id(write) in edits else write for write in world.effects.writes
    )
    world.effects.writes = [write for write in writes if _lasts(world, write)]
    return world


def _lasts(world: World, write: Write) -> bool:
    """False for what the line both makes and removes, like `f.tmp` in `>f.tmp && mv f.tmp f`."""
    before = world.disk.real_kind(write.path)
    if write.tree:
        return before == FOLDER
    return bool(before or (write.kind != DELETE and world.disk.kind(write.path)))
