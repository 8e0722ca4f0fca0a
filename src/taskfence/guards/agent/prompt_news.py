"""What has happened around a conversation since it last looked, for its next prompt."""

from __future__ import annotations

from taskfence.core import notices
from taskfence.core.authorship import ENDED, OTHER, is_subagent, kinship
from taskfence.core.notices import Notice
from taskfence.core.text import listed
from taskfence.store.record.conversations import TOLD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.conversations import Conversation
    from taskfence.store.record.files import Change

_MOST_NAMED = 3


def note_briefed(guarded: GuardedCheckout, me: Conversation) -> None:
    """Its brief names those who are there by now."""
    guarded.conversations.remember(me.id, TOLD, map(_arrival, _later_than(guarded, me)))


def post(guarded: GuardedCheckout, me: Conversation) -> None:
    """The checkout has just been looked at."""
    conversations = guarded.conversations
    edits = guarded.files.persons_changes_beside(me.id)
    if not ((later := _later_than(guarded, me)) or edits):
        return
    with guarded.record:
        told = conversations.recall(me.id, TOLD)
        edits = [each for each in edits if _edit(each) not in told]
        later = [each for each in later if _arrival(each) not in told and _is_news(guarded, each)]
        conversations.remember(me.id, TOLD, [*map(_edit, edits), *map(_arrival, later)])
        mentioned = {notice.subject for notice in conversations.inbox(me.id)}  # As for a loss.
        news = (each.path for each in edits if _came_after_its_work(guarded, me, each))
        for path in sorted(set(news) - mentioned):
            conversations.post(me.id, Notice(notices.PERSON_EDITED, path))
        if later:
            labels = [conversations.as_author(each).label for each in later]
            conversations.post(me.id, Notice(notices.BEGAN, who=listed(labels, _MOST_NAMED)))


def _later_than(guarded: GuardedCheckout, me: Conversation) -> list[Conversation]:
    """Subagents come and go, and their parent stands for them."""
    as_author = guarded.conversations.as_author
    return [
        each
        for each in guarded.conversations.recent()
        if each.first_seen > me.first_seen and not is_subagent(each.id) and not each.successor
        if kinship(as_author(me), as_author(each)) == OTHER
    ]


def _is_news(guarded: GuardedCheckout, other: Conversation) -> bool:
    """One that has come and gone matters only for the work that it left."""
    is_live = guarded.conversations.state(other) != ENDED
    return is_live or bool(guarded.files.stamps_of_work(other.id))


def _came_after_its_work(guarded: GuardedCheckout, me: Conversation, edit: Change) -> bool:
    """An undo is told as that, and a file that returns to an earlier version is no edit."""
    files = guarded.files
    if edit.undo or edit.before == edit.after or files.changes_since_last_seen(edit):
        return False
    own = (each for each in files.shares(edit.path) if each.conversation == me.id)
    if any(0 < each.wrote_at < edit.at for each in own):  # A share that has come back has no time.
        return True
    earlier = (each for each in files.changes_to(edit.path) if each.id < edit.id)
    return any(each.makers == [me.id] and each.head == edit.head for each in earlier)


def _arrival(other: Conversation) -> str:
    """It stays the same when the conversation is succeeded, as after `/clear`."""
    return f"began: {other.first_seen}"


def _edit(change: Change) -> str:
    return f"change: {change.id}"
