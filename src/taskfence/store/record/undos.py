"""The undos that are about to be written."""

from __future__ import annotations

from taskfence.store.record.database import Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.store.record.database import Record


class PlannedUndo(Row):
    """If the file's next change is from `before` to `after`, it is this undo, whoever sees it."""

    table = "undos"
    decoders = dict.fromkeys(("undone", "spared", "authors", "victims"), list)

    path: str
    id: int
    at: float
    maker: str  # Nothing for the person.
    before: str  # Each as `StoredLines.version`.
    after: str
    undone: Sequence[int]
    spared: Sequence[int]
    authors: Sequence[str]  # The conversations with work in the file afterwards.
    victims: Sequence[str]  # Those to tell.


def planned(record: Record, path: str) -> PlannedUndo | None:
    return next(iter(record.select(PlannedUndo, "WHERE path = ?", path)), None)


def forget(record: Record, path: str) -> None:
    record.write("DELETE FROM undos WHERE path = ?", path)


def forget_before(record: Record, moment: float) -> None:
    record.write("DELETE FROM undos WHERE at < ?", moment)
