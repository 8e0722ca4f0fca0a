"""Who was last allowed to write each file outside the repository."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.core.authorship import Author
    from taskfence.store.record.conversations import Conversations

_WROTE_OUTSIDE = "wrote outside"


def writers(conversations: Conversations, path: str, within: float) -> list[Author]:
    query = (
        "SELECT conversation, at FROM memory WHERE kind = ?1 AND item = ?2 AND at > ?3 "
        "AND conversation IN (SELECT id FROM conversations WHERE last_seen > ?3) ORDER BY at DESC"
    )
    now = time.time()
    rows = conversations.record.read(query, _WROTE_OUTSIDE, path, now - within)
    return [conversations.author(writer, wrote_ago=now - at) for writer, at in rows]


def note(conversations: Conversations, writer: str, paths: Iterable[str], within: float) -> None:
    """Its older notes go, since they hold nobody up."""
    statement = "DELETE FROM memory WHERE conversation = ? AND kind = ? AND at < ?"
    conversations.record.write(statement, writer, _WROTE_OUTSIDE, time.time() - within)
    conversations.remember(writer, _WROTE_OUTSIDE, paths)
