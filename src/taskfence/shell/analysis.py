"""The entry point: what would this command line do?"""

from __future__ import annotations

import os

from .disk import FOLDER, LINK, Stream
from .effects import CHANGE, DELETE, EDIT, UNKNOWN, Effects, Write
from .interpreter import Interpreter
from .state import TEMPORARY, World

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from .state import AskGit

_BETWEEN_NAMES = dict.fromkeys(b"/;&|()<>='\"", " ")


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


def only_reads(command: str, cwd: str, env: Mapping[str, str]) -> bool:
    """False too where only git could tell."""
    questions: list[object] = []
    effects = analyze(command, cwd, env, lambda *question: questions.append(question))
    return not (questions or any(effects.fields().values()))


def folder_after(command: str, cwd: str, env: Mapping[str, str]) -> str:
    """Where the line leaves the shell that ran it, or nothing if that cannot be known."""
    shell = Interpreter(World(env), cwd)
    shell.run_script(command)
    return "" if UNKNOWN in shell.cwd else shell.cwd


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
    _mark_unnamed(world, command)
    world.effects.writes = [write for write in _described(world) if _lasts(world, write)]
    if world.written_lists:
        from .searches import writes_in_git_directories

        world.effects.writes += writes_in_git_directories(world)
    return world


def _mark_unnamed(world: World, command: str) -> None:
    if not (removals := [write for write in world.effects.writes if write.kind == DELETE]):
        return
    matched = (os.path.join(folder, name) for folder, names in world.matches for name in names)
    turned_up = world.found.union(map(os.path.normpath, matched))
    words = set(command.translate(_BETWEEN_NAMES).split())
    for write in removals:
        write.is_unnamed = write.path in turned_up and os.path.basename(write.path) not in words


def _described(world: World) -> list[Write]:
    """Each write once, with what can be said of it only when the whole line is known."""
    writes = world.effects.writes
    by_path: dict[str, list[Write]] = {}
    for write in writes:
        by_path.setdefault(write.path, []).append(write)
    trees = tuple(write.path + "/" for write in writes if write.tree)
    mixed = {
        path
        for path, group in by_path.items()
        if len({(each.only_adds, each.is_layout) for each in group}) > 1 or path.startswith(trees)
    }
    for write in writes:
        if write.path in mixed:
            write.only_adds = write.is_layout = False
    for write, content in world.contents:
        if write.kind == CHANGE and write.path in content.origins:
            write.kind = EDIT  # It is replaced by something made from it: `jq . f | sponge f`.
        elif write.kind == CHANGE or write.only_adds:
            is_alone = by_path.get(write.path) == [write] and write.path not in mixed
            write.text = _text(content) if is_alone else None
    for write, target in world.moves:
        write.is_moved = _has_arrived(world, write.path, target)
    return list(dict.fromkeys(writes))


def _text(content: Stream) -> str | None:
    if not content.sources:
        return None
    from .programs.printers import plain_text

    text = plain_text(content)
    return None if UNKNOWN in text or TEMPORARY in text else text


def _has_arrived(world: World, source: str, target: str) -> bool:
    """False once the line has removed or replaced the target, as in `mv a b; rm b`."""
    content = world.disk.written(target)
    return source in content.origins if content else world.disk.kind(target) in (FOLDER, LINK)


def _lasts(world: World, write: Write) -> bool:
    """False for what the line both makes and removes, like `f.tmp` in `>f.tmp && mv f.tmp f`."""
    before = world.disk.real_kind(write.path)
    if write.tree:
        return before == FOLDER
    return bool(before or (write.kind != DELETE and world.disk.kind(write.path)))
