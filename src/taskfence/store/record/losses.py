"""The lines that changes have taken from their authors, with what it takes to put them back."""

from __future__ import annotations

from taskfence.core.lines.mending import Damage
from taskfence.store.record.database import Row
from taskfence.store.saves.copies import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.store.record.database import Record


class FileLoss(Row):
    table = "losses"
    decoders = {
        **dict.fromkeys(("makers", "whose"), list),
        "before": Version.of_fields,
        "damage": Damage.of_fields,
    }

    id: int  # Shared by the files that lost lines together.
    path: str
    root: str
    at: float
    act: str  # As in `core.losses.Search`, or to hide them in a stash.
    makers: Sequence[str]
    whose: Sequence[str]  # Conversations, and the person.
    before: Version | None  # None if their work was to delete the file.
    damage: Damage | None  # None if that version could not be read, or only comes back whole.
    left_as: str = ""  # The name of the content that it left, if any.
    save: str = ""  # The id of the version before.
    lines: int = 0
    is_meant: bool = False  # Or superseded. Either way, a person need not hear of it.
    is_mended: bool = False  # By a restore, which may have been undone since.
    is_ignored: bool = False  # By git, so its save lies outside the repository.

    @property
    def name(self) -> str:
        """From its checkout's root."""
        return self.path[len(self.root) + 1 :]


class Losses:
    def __init__(self, record: Record) -> None:
        self._record = record

    def named(self, loss_id: int) -> list[FileLoss]:
        return self._record.select(FileLoss, "WHERE id = ? ORDER BY path", loss_id)

    def get(self, loss_id: int, path: str) -> FileLoss | None:
        found = self._record.select(FileLoss, "WHERE id = ? AND path = ?", loss_id, path)
        return next(iter(found), None)

    def since(self, moment: float) -> list[FileLoss]:
        return self._record.select(FileLoss, "WHERE at > ? ORDER BY id", moment)

    def unmeant(self) -> list[FileLoss]:
        return self._record.select(FileLoss, "WHERE NOT is_meant ORDER BY id")

    def note_mended(self, loss: FileLoss) -> None:
        statement = "UPDATE losses SET is_mended = 1 WHERE id = ? AND path = ?"
        self._record.write(statement, loss.id, loss.path)

    def note_restored(self, path: str, save: str) -> None:
        statement = "UPDATE losses SET is_mended = 1 WHERE path = ? AND save = ?"
        self._record.write(statement, path, save)

    def in_file(self, path: str, since: float) -> list[FileLoss]:
        return self._record.select(FileLoss, "WHERE path = ? AND at >= ?", path, since)

    def supersede(self, loss: FileLoss, now: float) -> None:
        """Nobody else hears of it, but a way back that was already printed still works.

        It is dated anew, so that no version recorded until `now` counts as its mending.
        """
        statement = "DELETE FROM notices WHERE subject = ? AND change = ?"
        self._record.write(statement, loss.path, loss.id)
        self._record.put(loss.replace(at=now, is_meant=True))

    def withdraw(self, path: str, since: float) -> None:
        self._record.write("DELETE FROM losses WHERE path = ? AND at >= ?", path, since)
