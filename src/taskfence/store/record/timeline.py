"""What `log` reads of the record, across all conversations."""

from taskfence.store.record.database import Record


def remembered(record: Record, kind: str) -> list[tuple[float, str, str]]:
    """The time, the conversation and the item, oldest first."""
    query = "SELECT at, conversation, item FROM memory WHERE kind = ? ORDER BY at"
    return record.read(query, kind)


def beginning(record: Record) -> float | None:
    """When the earliest conversation was first seen, if there is one."""
    [first] = record.column("SELECT min(first_seen) FROM conversations WHERE first_seen")
    return first  # type: ignore[no-any-return]
