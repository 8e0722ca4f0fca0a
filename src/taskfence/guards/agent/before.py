"""The decision before a tool runs: one path for every client, file tools and shell alike."""

from __future__ import annotations

from taskfence.core import acts, notices
from taskfence.core.notices import Notice
from taskfence.errors import Refused
from taskfence.store import installation
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall


def guard(hook: HookCall) -> None:
    """Raises `Refused` to deny the call."""
    try:
        if hook.call.command:
            from taskfence.guards.agent.shell_guard import guard_shell

            guard_shell(hook)
        else:
            _guard_file_tool(hook)
    except Refused as refusal:
        hook.offers_commands = bool(refusal.hints)
        _log(hook, refusal)
        raise
    for guarded in hook.checkouts.repositories if hook.has_opened_a_call else ():
        if guarded.record.trouble:  # The hook after it may find room, and no sign of the call.
            hook.notices.append(Notice(notices.NOT_CHECKED, text=guarded.record.trouble))


def _guard_file_tool(hook: HookCall) -> None:
    from taskfence.guards.agent import tool_writes

    hook.must_be_judged = bool(hook.call.files or hook.call.patch)
    hook.follow(hook.home)
    writes = _acts(hook)
    if installation.is_global():
        from taskfence.guards.agent.user_settings import guard_user_settings

        guard_user_settings(hook, writes | dict.fromkeys(hook.removed, acts.REMOVE))
    gathered = tool_writes.gather(hook, writes).values()
    if hook.removed:
        from taskfence.guards.agent.ignored_sweeps import save_before

        save_before(hook, gathered)
    for in_one_checkout in gathered:
        in_one_checkout.allow()
    hook.check_in(writes=bool(writes))


def _acts(hook: HookCall) -> dict[str, str]:
    """A file tool's act on each absolute path. The folders that it removes are noted in `hook`."""
    call = hook.call
    if call.patch:
        from taskfence.shell.patches import patch_writes

        return {each.path: each.kind for each in patch_writes(call.patch, call.cwd)}
    if call.write_kind != acts.REMOVE:
        return dict.fromkeys(map(resolved, call.files), call.write_kind)
    from taskfence.guards.folders import everything_below
    from taskfence.guards.writes import real_path

    named, paths = [real_path(call.cwd, name) for name in call.files], []
    for path in named:
        if storage.is_folder(path):
            hook.removed.add(path)
            paths += everything_below(hook.checkouts, path)
        else:
            paths.append(path)
    hook.swept.update(set(paths).difference(named))
    return dict.fromkeys(paths, acts.REMOVE)


def _log(hook: HookCall, refusal: Refused) -> None:
    from taskfence.store.record import journal

    hook.new_names.clear()  # The claim that would have given them does not run.
    hook.check_in(writes=False)
    for guarded in hook.checkouts.known[:1]:
        conversation = hook.call.conversation
        label = guarded.conversations.author(conversation).label if conversation else None
        details = {"door": "tool", "conversation": conversation, "label": label}
        journal.add(guarded.record, "refused", hook.name(guarded), refusal, **details)
