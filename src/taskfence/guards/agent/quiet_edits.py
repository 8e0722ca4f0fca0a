"""Edits after which there will be nothing to say, so that the launcher need only mark their end.

It does so only if the record is still as this hook left it. `guards/ended_edits.py` does the rest.
"""

from __future__ import annotations

from taskfence.guards.agent.conflict_warnings import may_conflict
from taskfence.store import marks
from taskfence.store.saves.copies import LARGEST_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import Announcement, File


def mark_if_quiet(hook: HookCall) -> None:
    """The hook's last step, once it has allowed an edit that quotes its text."""
    call, (home, *elsewhere) = hook.call, hook.checkouts.repositories
    if elsewhere or home.record.trouble or not marks.are_kept_in(home.checkout):
        return
    match home.files.announced_by(call.id):
        case [write] if write.promise and (file := home.files.get(write.path)):
            if _is_quiet(hook, home, write, file):
                marks.quiet(call.conversation, call.id, call.tool_use_id, file.path)


def _is_quiet(hook: HookCall, home: GuardedCheckout, write: Announcement, file: File) -> bool:
    me = hook.call.conversation
    # Half of what a save holds, and the edit will hardly take it past that.
    is_saved = file.version and not file.unsaved and file.version.size < LARGEST_FILE / 2
    return bool(
        is_saved
        and _is_no_news_to_its_authors(hook, home, file)
        and home.files.announcements(file.path) == [write]
        and all(command.conversation == me for command in home.calls.commands())
        and (there := home.at(file.root))
        and not may_conflict(there, there.checkout.relative(file.path), me)
    )


def _is_no_news_to_its_authors(hook: HookCall, home: GuardedCheckout, file: File) -> bool:
    shares, me = home.files.shares(file.path), hook.call.conversation
    if file.is_lost or any(each.is_unsure or each.is_stray for each in shares):
        return False
    authors = {each.conversation for each in shares}
    return authors <= {me} or (me in authors and file.path in hook.spared)
