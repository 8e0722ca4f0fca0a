"""The stored line authors of uncommitted files."""

from __future__ import annotations

from taskfence.core.value import Value
from taskfence.store.record.database import Row
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from taskfence.store.record.database import Record

_OUTSIDE = "@"


class Credit(Value):
    """Whose a change is. It is kept with the lines, and so outlasts the change's own row."""

    makers: Sequence[str] = ()  # None if it is the person's.
    is_unsure: bool = False
    turn: float = 0
    is_undo: bool = False
    is_merge: bool = False  # Git's own lines, in a merge that had stopped.


class Rename(Value):
    source: str
    deletion: int
    creation: int


class StoredLines(Row):
    table = "lines"
    decoders = {
        "credits": lambda stored: {int(at): Credit.of_fields(each) for at, each in stored.items()},
        "rename": Rename.of_fields,
    }

    path: str
    head: str  # The commit that the lines are counted against.
    last_change: int  # The last one folded in.
    version: str  # The name of the present content, or nothing if the file is missing.
    weave: str  # `Weave.dump`, in base 64. The row may hold only `_OUTSIDE` and its digest.
    credits: Mapping[int, Credit]
    rename: Rename | None = None


class Lines:
    def __init__(self, record: Record) -> None:
        self._record = record

    def get(self, path: str) -> StoredLines | None:
        """None too if its weave was outside and is gone. Then it is worked out again."""
        lines = next(iter(self._record.select(StoredLines, "WHERE path = ?", path)), None)
        if not (lines and lines.weave.startswith(_OUTSIDE)):
            return lines
        from taskfence.store.saves import outside

        weave = outside.weave_of(self._record.checkout, path, lines.weave.removeprefix(_OUTSIDE))
        return lines.replace(weave=weave) if weave else None

    def put(self, lines: StoredLines, had_secrets: bool = False) -> None:
        """A weave holds a file's past lines too, so one that was private once stays outside."""
        if had_secrets or self._is_private(lines.path):
            from taskfence.store.saves import outside

            digest = outside.keep_weave(self._record.checkout, lines.path, lines.weave)
            lines = lines.replace(weave=_OUTSIDE + digest)
        credits = {str(change): each for change, each in lines.credits.items()}
        self._record.put(lines.replace(credits=credits))

    def forget(self, path: str) -> None:
        self._record.write("DELETE FROM lines WHERE path = ?", path)

    def touched_by_conversations(self) -> set[str]:
        """Any other file's work is all the person's."""
        query = "SELECT path FROM changes WHERE makers != '[]' UNION SELECT path FROM lines"
        return set(self._record.column(query))

    def makers_by_path(self) -> dict[str, set[str]]:
        """The conversations that may have lines in each file, under its present name."""

        def of_change(path: str, makers: str) -> tuple[str, list[str]]:
            return path, list(quick_json.loads(makers))

        def of_lines(path: str, stored: str) -> tuple[str, list[str]]:
            credits = (Credit(**each) for each in quick_json.loads(stored).values())
            return path, [maker for each in credits for maker in each.makers]

        found: dict[str, set[str]] = {}
        for path, makers in (
            *self._record.read_as(of_change, "SELECT DISTINCT path, makers FROM changes"),
            *self._record.read_as(of_lines, "SELECT path, credits FROM lines"),
        ):
            found.setdefault(path, set()).update(makers)
        return found

    def ever_deleted(self) -> set[str]:
        return set(self._record.column("SELECT path FROM changes WHERE is_missing"))

    def behind(self) -> list[str]:
        """Conversations' files with changes that are not folded in, the oldest first."""
        return self._record.column(
            "SELECT path FROM changes LEFT JOIN lines USING (path) "
            "WHERE id > ifnull(last_change, 0) "
            "GROUP BY path HAVING max(makers != '[]' OR weave IS NOT NULL) ORDER BY min(id)"
        )

    def without_changes(self) -> list[str]:
        query = "SELECT path FROM lines WHERE path NOT IN (SELECT path FROM changes)"
        return self._record.column(query)

    def _is_private(self, path: str) -> bool:
        query = (
            "SELECT 1 FROM files WHERE path = ?1 AND is_private UNION "
            "SELECT 1 FROM lines WHERE path = ?1 AND substr(weave, 1, 1) = ?2"
        )
        return bool(self._record.read(query, path, _OUTSIDE))
