"""Edits after which there will be nothing to say, so that the launcher need only mark their end.

It does so only if the record is still as this hook left it. `guards/ended_edits.py` does the rest.
"""

from __future__ import annotations

from taskfence.core import acts
from taskfence.guards import new_text
from taskfence.guards.agent.conflict_warnings import may_conflict
from taskfence.store import marks
from taskfence.store.record.files import UNCOMMITTED
from taskfence.store.saves.copies import LARGEST_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import Announcement, File


def mark_if_quiet(hook: HookCall) -> None:
    """The hook's last step, once it has allowed a file tool's call."""
    call, (home, *elsewhere) = hook.call, hook.checkouts.repositories
    if elsewhere or home.record.trouble or not marks.are_kept_in(home.checkout):
        return
    match home.files.announced_by(call.id):
        case [write] if write.promise and (file := home.files.get(write.path)):
            saves = home.saver.saves
            text = new_text.of_tool(call, file.path, lambda: saves.read(write.before))
            # Half of what a save holds, and a formatter will hardly take it past that.
            if text and len(text) < LARGEST_FILE / 2 and _is_quiet(hook, home, write, file):
                marks.quiet(call.conversation, call.id, call.tool_use_id, file.path, text)


def _is_quiet(hook: HookCall, home: GuardedCheckout, write: Announcement, file: File) -> bool:
    me = hook.call.conversation
    return bool(
        not (file.unsaved or file.is_private)  # The mark would hold its text, in `.git`.
        and (write.act == acts.EDIT or _holds_only_its_own(home, file, me))
        and _is_no_news_to_its_authors(hook, home, file)
        and home.files.announcements(file.path) == [write]
        and all(command.conversation == me for command in home.calls.commands())
        and (there := home.at(file.root))
        and not may_conflict(there, there.checkout.relative(file.path), me)
    )


def _holds_only_its_own(home: GuardedCheckout, file: File, conversation: str) -> bool:
    """Else a whole-file write may drop lines of its person, or of a commit that it has not seen."""
    if not (shares := home.files.shares(file.path)):
        return not file.stamp and file.status != UNCOMMITTED
    me = home.conversations.get(conversation)
    is_alone = file.is_one_authors and [each.conversation for each in shares] == [conversation]
    return bool(is_alone and me and me.began_on == home.saver.head_of(file))


def _is_no_news_to_its_authors(hook: HookCall, home: GuardedCheckout, file: File) -> bool:
    shares, me = home.files.shares(file.path), hook.call.conversation
    if file.is_lost or any(each.is_unsure or each.is_stray for each in shares):
        return False
    authors = {each.conversation for each in shares}
    return authors <= {me} or (me in authors and file.path in hook.spared)
