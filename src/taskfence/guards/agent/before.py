"""The decision before a tool runs: one path for every client, file tools and shell alike."""

from __future__ import annotations

import os

from taskfence.core.errors import Refused
from taskfence.guards.agent.tool_writes import judge_paths, note_writes
from taskfence.guards.writes import everything_below

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.visit import Visit


def guard(visit: Visit) -> None:
    """Raises `Refused` to deny the call."""
    try:
        if visit.call.command:
            from taskfence.guards.agent.shell_guard import guard_shell

            guard_shell(visit)
        else:
            _guard_file_tool(visit)
    except Refused as refusal:
        _log(visit, refusal)
        raise


def _guard_file_tool(visit: Visit) -> None:
    call = visit.call
    visit.must_be_judged = bool(call.files or call.patch)
    if call.patch:
        from taskfence.shell.patches import patch_writes

        paths = [write.path for write in patch_writes(call.patch, call.cwd)]
    elif call.tool == "Delete":
        paths = [path for name in call.files for path in _deleted_with(visit, name)]
    else:
        paths = [os.path.realpath(name) for name in call.files]
    written = judge_paths(visit, paths, "edit", moves=bool(call.patch))
    visit.check_in(writes=bool(paths))
    note_writes(visit, written)


def _deleted_with(visit: Visit, name: str) -> list[str]:
    folder, last = os.path.split(name.rstrip("/"))
    path = os.path.normpath(os.path.join(os.path.realpath(folder), last))
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    return everything_below(visit.scenes, path) if is_folder else [path]


def _log(visit: Visit, refusal: Refused) -> None:
    from taskfence.repo import journal

    visit.new_names.clear()  # The claim that would have given them does not run.
    visit.check_in(writes=False)
    for scene in visit.scenes.known[:1]:
        details = {"door": "tool", "conversation": visit.call.conversation}
        journal.record(scene.checkout, "refused", visit.name(scene), refusal, **details)
