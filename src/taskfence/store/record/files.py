"""What is known of each file: its last version seen, its authors, and every change to it."""

from __future__ import annotations

from taskfence.store.record.database import Row
from taskfence.store.saves.copies import TOO_MANY, Version
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from taskfence.store.record.database import Record

# What git last said of a file's present version.
UNASKED, CLEAN, UNCOMMITTED = "", "clean", "uncommitted"

# Stored in place of UNCOMMITTED for a crowd, so that most queries pass it by.
_IN_A_CROWD = "in a crowd"

_MOST_TO_SEARCH = 20_000
_ROWS_AT_ONCE = 400  # An old SQLite takes at most 999 values.


def _in_batches(paths: Sequence[str]) -> Iterable[Sequence[str]]:
    return (paths[at : at + _ROWS_AT_ONCE] for at in range(0, len(paths), _ROWS_AT_ONCE))


class File(Row):
    """All that follows `stamp` is true of the file for as long as it has that stamp."""

    table = "files"
    decoders = {"version": Version.of_fields}

    path: str  # Absolute, and spelled as the file system does.
    root: str  # Its checkout.
    worktree: str  # That checkout's name, which is empty for the main one.
    stamp: str | None = None  # Empty for a missing file, and None for one never looked at.
    version: Version | None = None  # None if it is missing, or was not read.
    unsaved: str = ""  # Why there is no copy of it.
    head: str = ""  # The commit that it was written on.
    status: str = UNASKED
    is_flagged: bool = False  # As assume-unchanged or skip-worktree, so `git status` omits it.
    is_private: bool = False  # It may hold secrets, so none of its text goes into `.git`.
    passed_rules: str | None = None  # Stamps of the ignore files, when git did not ignore it.
    is_lost: bool = False  # Its authors' lines are no longer in it.
    is_one_authors: bool = False
    written_by: str = ""
    stray_of: str = ""  # Whose script, and nobody else's, changed it without the right to.

    @property
    def name(self) -> str:
        """From its checkout's root."""
        return self.path[len(self.root) + 1 :]


class WatchedIgnored(Row):
    """A precious ignored file that was saved once. Of such a file, a script's harm is told too."""

    table = "ignored"
    decoders = {"version": Version.of_fields}

    path: str
    root: str
    stamp: str | None = None  # None until the next look, since a call is about to write it.
    version: Version | None = None  # The last one saved.


class Share(Row):
    """A conversation's part in a file's uncommitted work."""

    table = "shares"

    path: str
    conversation: str
    wrote_at: float
    before_claim: bool = False
    is_unsure: bool = False
    is_stray: bool = False


class Announcement(Row):
    """A write that a call was allowed to make."""

    table = "announcements"
    decoders = {"before": Version.of_fields, "edits": list}

    path: str
    call: str
    act: str
    promise: str = ""  # As in `core.sightings.Announced`.
    before: Version | None = None
    is_unclaimed: bool = False
    rival: str = ""  # A conversation whose command was seen to change the file meanwhile.
    is_layout: bool = False  # The call does nothing to it but run a pure formatter.
    ignored_in: str = ""  # The file's checkout, if git ignores it. Then it has no `File`.
    save: str = ""  # Of such a file, the id of `before`.
    edits: Sequence[tuple[str, str, bool]] = ()  # An edit tool's, each as a `TextEdit`'s fields.
    appended: str = ""  # The text of a `>>`, if the command plainly holds it.


class Change(Row):
    """`displaced` are the shares whose lines it took out, for the day that `before` comes back."""

    table = "changes"
    decoders = {
        **dict.fromkeys(("makers", "undone", "spared"), list),
        "before": Version.of_fields,
        "after": Version.of_fields,
        "displaced": lambda shares: list(map(Share.of_fields, shares)),
    }

    path: str
    at: float
    cause: str
    makers: Sequence[str]  # Several if it is unsure, and none if it is the person's.
    call: str  # If it is one call's work.
    before: Version | None
    after: Version | None
    displaced: Sequence[Share] = ()
    is_loss: bool = False  # Else they gave it up themselves.
    id: int = None  # type: ignore[assignment]  # The record gives it one, and never reuses it.
    head: str = ""  # The commit that it was seen on.
    turn: float = 0  # When its maker's turn began. A subagent's turn is its parent's.
    manner: str = ""  # As in `core.lines.folding`.
    is_missing: bool = False  # Otherwise, with no `after`, the file was not read.
    is_as_head: bool = False  # Known only if git was asked.
    was_unwatched: bool = False  # As a clean file is. A pull may have changed it before this did.
    # For an undo: the id that all its files share, and what it gave `core.lines.undoing`.
    undo: int = 0
    undone: Sequence[int] = ()
    spared: Sequence[int] = ()


class Files:
    def __init__(self, record: Record) -> None:
        self._record = record

    def get(self, path: str) -> File | None:
        """A file of a crowd is like any other here, and leaves the crowd if it is stored again."""
        file = next(iter(self._record.select(File, "WHERE path = ?", path)), None)
        return file.replace(status=UNCOMMITTED) if file and file.status == _IN_A_CROWD else file

    def was_there(self, path: str) -> bool:
        """When it was last looked at."""
        return any(self._record.column("SELECT stamp FROM files WHERE path = ?", path))

    def forget(self, path: str) -> None:
        for table in ("files", "shares"):
            self._record.write(f"DELETE FROM {table} WHERE path = ?", path)

    def stamps_in(self, root: str) -> dict[str, str]:
        """Of a checkout's files that may be uncommitted, less its crowd."""
        query = "SELECT path, stamp FROM files WHERE root = ? AND status IN (?, ?)"
        return dict(self._record.read(query, root, UNASKED, UNCOMMITTED))

    def crowd_in(self, root: str) -> dict[str, str]:
        """The stamps of the uncommitted files there that were too many to read."""
        query = "SELECT path, stamp FROM files WHERE root = ? AND status = ?"
        return dict(self._record.read(query, root, _IN_A_CROWD))

    def crowds(self) -> set[str]:
        return set(self._record.column("SELECT path FROM files WHERE status = ?", _IN_A_CROWD))

    def has_crowd(self, root: str, folder: str = "") -> bool:
        """With a `folder`, whether any of it lies below that. "0" is what follows "/"."""
        query = "SELECT 1 FROM files WHERE root = ? AND status = ? AND path BETWEEN ? AND ? LIMIT 1"
        top = folder or root
        return bool(self._record.read(query, root, _IN_A_CROWD, f"{top}/", f"{top}0"))

    def add_to_crowd(self, root: str, worktree: str, stamps: Mapping[str, str]) -> None:
        for some in _in_batches(list(stamps)):
            rows = ",".join(["(?,?)"] * len(some))
            self._record.write(
                "REPLACE INTO files (path, stamp, root, worktree, unsaved, status) "
                f"SELECT column1, column2, ?, ?, ?, ? FROM (VALUES {rows})",
                *(root, worktree, TOO_MANY, _IN_A_CROWD),
                *(value for path in some for value in (path, stamps[path])),
            )

    def drop_from_crowd(self, paths: Sequence[str]) -> None:
        for some in _in_batches(paths):
            statement = f"DELETE FROM files WHERE path IN ({','.join('?' * len(some))})"
            self._record.write(statement, *some)

    def attended(self) -> dict[str, str]:
        """In any checkout: the stamps of the files that are known one by one, and may hold work."""
        query = "SELECT path, stamp FROM files WHERE status IN (?, ?) OR is_flagged"
        return dict(self._record.read(query, UNASKED, UNCOMMITTED)) | self.stamps_of_work()

    def stamps_of_work(self, conversation: str | None = None) -> dict[str, str]:
        """Of the files that this conversation, or any, has a part in or is about to write."""
        whose, values = (
            ("", ()) if conversation is None else ("WHERE conversation = ?1", [conversation])
        )
        shared = f"SELECT path FROM shares {whose}"
        announced = f"SELECT path FROM announcements WHERE call IN (SELECT id FROM calls {whose})"
        query = f"SELECT path, stamp FROM files WHERE path IN ({shared} UNION {announced})"
        return dict(self._record.read(query, *values))

    def confirm_uncommitted(self, root: str) -> None:
        statement = "UPDATE files SET status = ? WHERE root = ? AND status = ?"
        self._record.write(statement, UNCOMMITTED, root, UNASKED)

    def flagged_in(self, root: str) -> dict[str, str]:
        query = (
            "SELECT path, stamp FROM files WHERE root = ? AND status IN (?, ?, ?) AND is_flagged"
        )
        return dict(self._record.read(query, root, UNASKED, CLEAN, UNCOMMITTED))

    def ignored_in(self, root: str) -> list[WatchedIgnored]:
        return self._record.select(WatchedIgnored, "WHERE root = ?", root)

    def unwatch(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._record.write("DELETE FROM ignored WHERE path = ?", path)

    def shares(self, path: str) -> list[Share]:
        return self._record.select(Share, "WHERE path = ? ORDER BY wrote_at", path)

    def set_shares(self, path: str, shares: Iterable[Share]) -> None:
        self._record.write("DELETE FROM shares WHERE path = ?", path)
        for share in shares:
            self._record.put(share)

    def announcements(self, path: str) -> list[Announcement]:
        return self._record.select(Announcement, "WHERE path = ?", path)

    def announced_by(self, call: str) -> list[Announcement]:
        return self._record.select(Announcement, "WHERE call = ?", call)

    def reserve_change_id(self) -> int:
        """One that no change will get."""
        with self._record:
            self._record.write("INSERT INTO changes (path) VALUES ('')")
            [reserved] = self._record.column("SELECT max(id) FROM changes")
            self._record.write("DELETE FROM changes WHERE id = ?", reserved)
        return int(reserved)

    def changed_by(self, call: str, since: float) -> list[str]:
        query = "SELECT DISTINCT path FROM changes WHERE call = ? AND at >= ?"
        return self._record.column(query, call, since)

    def displacing(self, path: str, version: Version) -> Change | None:
        """The change that took this version away from its authors, unless it has come back."""
        clause = "WHERE path = ? AND ? IN (before, after) ORDER BY rowid DESC LIMIT 1"
        found = self._record.select(Change, clause, path, version)
        return found[0] if found and found[0].displaced and found[0].before == version else None

    def displaced_from(self, path: str) -> set[str]:
        """The conversations that a change has taken lines from, and that have no share now."""
        changes = self._record.select(Change, "WHERE path = ? AND displaced != '[]'", path)
        displaced = {share.conversation for change in changes for share in change.displaced}
        return displaced - {share.conversation for share in self.shares(path)}

    def changes_to(self, path: str, after: int = 0) -> list[Change]:
        return self._record.select(Change, "WHERE path = ? AND id > ? ORDER BY id", path, after)

    def changes_with_cause(self, path: str, cause: str) -> list[Change]:
        return self._record.select(Change, "WHERE path = ? AND cause = ?", path, cause)

    def latest_change(self, path: str, until: float) -> Change | None:
        clause = "WHERE path = ? AND at <= ? ORDER BY id DESC LIMIT 1"
        return next(iter(self._record.select(Change, clause, path, until)), None)

    def deliberate_changes(self) -> list[Change]:
        """Conversations' changes, and anybody's undos and restores."""
        return self._record.select(Change, "WHERE makers != '[]' OR undo OR call != '' ORDER BY id")

    def persons_changes_beside(self, conversation: str) -> list[Change]:
        """To the files in which that conversation surely has work."""
        own = "SELECT path FROM shares WHERE conversation = ? AND NOT (is_unsure OR is_stray)"
        clause = f"WHERE path IN ({own}) AND makers = '[]' AND before IS NOT NULL ORDER BY id"
        return self._record.select(Change, clause, conversation)

    def changes_named(self, change_id: int) -> list[Change]:
        """One change, or all those of one undo."""
        return self._record.select(Change, "WHERE ?1 IN (id, undo) ORDER BY id", change_id)

    def all_makers(self) -> list[list[str]]:
        return list(
            map(quick_json.loads, self._record.column("SELECT DISTINCT makers FROM changes"))
        )

    def latest_changes(self, makers: Sequence[Sequence[str]]) -> list[Change]:
        """Newest first: those of these makers, and every undo."""
        clause = f"WHERE undo OR makers IN ({','.join('?' * len(makers))}) ORDER BY id DESC LIMIT ?"
        return self._record.select(Change, clause, *makers, _MOST_TO_SEARCH)

    def deletions_near(self, change: Change, seconds: float, most: int) -> list[Change]:
        """Of other files by the same makers, the nearest first.

        Less those of a file that changed between the two, or that has come back as it was.
        """
        reversal = (
            "SELECT 1 FROM changes AS other WHERE other.path = changes.path AND ("
            "other.id BETWEEN min(changes.id, ?6) + 1 AND max(changes.id, ?6) - 1 "
            "OR (other.id > changes.id AND other.after = changes.before))"
        )
        return self._record.select(
            Change,
            "WHERE is_missing AND at BETWEEN ?1 AND ?2 AND makers = ?3 AND path != ?4 "
            f"AND NOT EXISTS ({reversal}) ORDER BY before IS NOT ?5, abs(id - ?6) LIMIT ?7",
            *(change.at - seconds, change.at + seconds, change.makers, change.path),
            *(change.after, change.id, most),
        )

    def likelier_arrivals(self, deletion: Change, than: Change, most: int) -> list[Change]:
        """The new files that would sooner be the deleted one: those of the call that deleted it,
        and its earlier exact copies."""
        if than.call and than.call == deletion.call:
            return []
        of_the_call = "SELECT id FROM changes WHERE call = ?1 AND call != ''"
        copies = "SELECT id FROM changes WHERE id BETWEEN ?2 AND ?3 AND after = ?4 AND makers = ?5"
        return self._record.select(
            Change,
            f"WHERE id IN ({of_the_call} UNION {copies}) AND path NOT IN (?6, ?7) "
            "AND before IS NULL AND after IS NOT NULL ORDER BY after != ?4 LIMIT ?8",
            *(deletion.call, deletion.id - most, than.id, deletion.before, deletion.makers),
            *(deletion.path, than.path, most),
        )

    def changes_since_last_seen(self, change: Change) -> list[int]:
        """Those made since the file last had the version that this change gave it."""
        last = "SELECT max(id) FROM changes WHERE path = ?1 AND id < ?2 AND after = ?3"
        query = f"SELECT id FROM changes WHERE path = ?1 AND id < ?2 AND id > ({last})"
        return self._record.column(query, change.path, change.id, change.after)

    def lost_lines_since(self, path: str, since: float) -> bool:
        query = "SELECT is_loss AND at >= ? FROM changes WHERE path = ? ORDER BY id DESC LIMIT 1"
        return any(self._record.column(query, since, path))

    def was_lost(self, path: str, version: Version) -> bool:
        query = "SELECT 1 FROM changes WHERE path = ? AND before = ? AND is_loss"
        return bool(self._record.read(query, path, version))
