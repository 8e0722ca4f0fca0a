"""Where a conversation's shell stands, for a client that keeps a `cd` and does not report it."""

from __future__ import annotations

import os

from taskfence.clients import AFTER, BEFORE, START
from taskfence.errors import TaskfenceError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout

_ASTRAY = "?"  # It went to a folder that could not be worked out.


def follow(hook: HookCall) -> None:
    """Move the call to where the shell stands, and note where a finished command has left it."""
    hook.must_be_judged = hook.call.event == BEFORE  # Until the guard has seen what it does.
    try:
        workspace = hook.checkouts.around(hook.call.workspace or hook.call.cwd)
    except (TaskfenceError, OSError):  # The guard meets this again, and lets only reading pass.
        return
    if workspace and hook.call.conversation:
        _follow_in(workspace, hook)


def _follow_in(workspace: GuardedCheckout, hook: HookCall) -> None:
    call = hook.call
    conversations = workspace.conversations
    record = conversations.get(call.conversation)
    stood = stands = record.shell_in if record else ""
    if call.is_where_its_shell_is and call.is_shell and stood == _ASTRAY:
        call.command = f'cd "$unknown_folder"\n{call.command}'
    elif call.is_where_its_shell_is and os.path.isdir(stood):
        call.folder = stood
        call.cwd = stood if hook.checkouts.around(stood) else call.cwd
    if call.event == START:
        stands = ""
    elif call.event == AFTER and call.is_shell:
        stands = _left_in(call.command, call.folder)
    if stands != stood:
        conversations.update(call.conversation, shell_in=stands)


def _left_in(command: str, folder: str) -> str:
    if not any(word in command for word in ("cd", "pushd", "popd")):
        return folder
    from taskfence.shell.analysis import folder_after

    return folder_after(command, folder, os.environ) or _ASTRAY
