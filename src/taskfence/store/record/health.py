"""What `status` and `doctor` say of the record."""

from taskfence.store.record import holders, journal
from taskfence.store.record.calls import Call
from taskfence.store.record.conversations import Conversation, Conversations
from taskfence.store.record.database import Record
from taskfence.store.record.files import Announcement, Change, File

BEGUN_AGAIN = (
    "the record of who wrote what was damaged or missing, and has been begun again. "
    "Earlier uncommitted work has no author now, and its saves are all there."
)
UNREAD = "the record of who wrote what cannot be read, so no conversation or author is shown."


def examine(record: Record) -> None:
    """Reads all of it, so that any damage is met now. Raises if it cannot be written."""
    record.read_as(_require_ok, "PRAGMA quick_check")
    for kind in (Conversation, Call, File, Announcement, Change):
        record.select(kind)
    journal.read(record)
    with record:
        record.require_written("agents' work is not being recorded")
    if holders.is_stopped(reader := holders.holder_of(record.path)):
        raise holders.locked(record.path, reader)


def lapses(conversations: Conversations) -> list[str]:
    if conversations.were_forgotten():
        return [BEGUN_AGAIN]
    return [UNREAD] if conversations.record.is_unread else []


def _require_ok(finding: str) -> None:
    if finding != "ok":
        raise ValueError(finding)
