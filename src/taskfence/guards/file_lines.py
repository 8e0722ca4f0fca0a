"""One file's lines, with the authors of their changes."""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64

from taskfence.core.lines import folding, text
from taskfence.core.lines.text import Text
from taskfence.core.lines.weave import Weave
from taskfence.core.value import Value
from taskfence.store.record.lines import Credit, StoredLines
from taskfence.store.saves import copies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

    from taskfence.core.lines.weave import Stake
    from taskfence.core.work import Owner
    from taskfence.store.record.lines import Rename

_MOST_SPENT_LINES, _UNDOABLE_CHANGES = 4000, 20


class Tally(Value):
    """One owner's work in a file."""

    owner: Owner
    added: int
    removed: int


class Stakes(Value):
    """One owner's lines that are at stake."""

    owner: Owner
    lines: Sequence[Stake]


class FileLines:
    """The fields are as in `StoredLines`. `owner_of` resolves heirs."""

    def __init__(self, path: str, owner_of: Callable[[Credit], Owner]) -> None:
        self.path = path
        self.head = self.version = ""
        self.last_change = 0
        self.weave = Weave([])
        self.credits: dict[int, Credit] = {}
        self.rename: Rename | None = None
        self.is_merging = False  # Until that ends, the merge's lines are nobody's work.
        self._owner_of = owner_of

    def owner(self, change: int) -> Owner:
        """What has no record is the person's."""
        return self._owner_of(self.credit(change))

    def credit(self, change: int) -> Credit:
        return self.credits.get(change) or Credit()

    def author_of(self, change: int) -> str:
        return self.owner(change).key

    def undos(self) -> set[int]:
        return {change for change, credit in self.credits.items() if credit.is_undo}

    def merges(self) -> set[int]:
        """The changes that git made by itself, in a merge that stopped."""
        return {change for change, credit in self.credits.items() if credit.is_merge}

    def merges_given_up_by(self, changes: Container[int]) -> set[int]:
        """An undo of these must take those along, or it would bring their conflicts back."""
        if self.is_merging or not (merges := self.merges()):
            return set()
        left = {line.adder for line in self.weave.lines if not line.state}
        dropped = {line.added for line in self.weave.lines if line.last_change in changes} - left
        return dropped & merges

    def owners(self) -> dict[int, Owner]:
        """Of each change that still added or removed something, if its owner has any work left."""
        return self._owners_among(self.weave.authors(self._worker_of))

    def owners_of(self, changes: Iterable[int]) -> list[Owner]:
        owners = {self.author_of(change): self.owner(change) for change in changes}
        return [owners[key] for key in sorted(owners)]

    def parts(self) -> list[Tally]:
        counts = self.weave.work(self._worker_of)
        owners = {owner.key: owner for owner in self._owners_among(counts).values()}
        return [Tally(each, counts[key].added, counts[key].removed) for key, each in owners.items()]

    def _owners_among(self, working: Container[object]) -> dict[int, Owner]:
        found = ((change, self._worker_of(change)) for change in sorted(self.weave.changes()))
        return {change: self.owner(change) for change, key in found if key and key in working}

    def _worker_of(self, change: int) -> str:
        return "" if self.is_merging and self.credit(change).is_merge else self.author_of(change)

    def at_stake(self, proposed: bytes | None, writer: str) -> list[Stakes]:
        """Whose lines this content would change or drop, but the writer's. None is a deletion."""
        present = self.weave.text()
        mode = present.mode if present else text.REGULAR
        after = None if proposed is None else compact(Text(proposed, mode))
        return self.by_owner(folding.at_stake(self.weave, after, writer, self.author_of))

    def by_owner(self, stakes: Iterable[Stake]) -> list[Stakes]:
        grouped: dict[str, list[Stake]] = {}
        for stake in stakes:
            grouped.setdefault(self.author_of(stake.change), []).append(stake)
        return [Stakes(self.owner(each[0].change), each) for each in grouped.values()]

    @property
    def live_rename(self) -> Rename | None:
        """The rename that made this file, until that is committed or undone."""
        return self.rename if self.rename and self.weave.came_by(self.rename.creation) else None

    def renames(self, known: Mapping[str, FileLines]) -> Iterator[Rename]:
        """The live rename, and then each that had brought the file to the name before."""
        rename = self.live_rename
        while rename and (source := known.get(rename.source)):
            yield rename
            is_earlier = source.rename and source.rename.creation < rename.deletion
            rename = source.rename if is_earlier else None

    def names(self, known: Mapping[str, FileLines]) -> list[str]:
        """Its path, and then each that its `renames` have left."""
        return [self.path, *(rename.source for rename in self.renames(known))]

    @property
    def committed_rename(self) -> Rename | None:
        """Lines remember what carried them here until HEAD has them."""
        carriers = (each for line in self.weave.lines for each in line.carriers)
        return self.rename if self.rename and self.rename.creation not in carriers else None

    def load(self, stored: StoredLines) -> None:
        self.head, self.last_change, self.version = stored.head, stored.last_change, stored.version
        self.weave = Weave.load(a2b_base64(stored.weave))
        self.credits, self.rename = dict(stored.credits), stored.rename

    def stored(self) -> StoredLines:
        weave = self.weave.trimmed(self.author_of, _MOST_SPENT_LINES, _UNDOABLE_CHANGES)
        credits = {each: self.credits[each] for each in weave.remembered() & self.credits.keys()}
        dump = b2a_base64(weave.dump(), newline=False).decode()
        return StoredLines(
            self.path, self.head, self.last_change, self.version, dump, credits, self.rename
        )


def compact(file: Text | None) -> Text | None:
    """In a weave, a binary or oversized file is only the name of its content."""
    if file and (b"\0" in file.content or len(file.content) > copies.LARGEST_FILE):
        return Text(b"\0" + copies.name_of(file.content).encode(), file.mode)
    return file


def version_of(file: Text | None) -> str:
    """The name of a compact text's content."""
    if file is None:
        return ""
    return file.content[1:].decode() if file.content[:1] == b"\0" else copies.name_of(file.content)
