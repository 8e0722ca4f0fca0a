"""The saves that the log describes."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from sys import intern
from typing import NamedTuple

from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import lies_in
from taskfence.core.text import paragraphs
from taskfence.errors import TaskfenceError
from taskfence.git import commits, objects
from taskfence.git.checkout import Checkout
from taskfence.store.saves import copies, outside
from taskfence.store.saves.copies import FOUND, REPLACED, Saves, Version
from taskfence.store.saves.log import Log, LogLine
from taskfence.system import storage
from taskfence.system.paths import folded


class Replacement(NamedTuple):
    """A `replaced` line. `seen_at` is when the file was last logged as holding the version."""

    at: float
    seen_at: float
    by: str
    batch: str
    is_deliberate: bool


@dataclass(slots=True)
class Save:
    """One version of one file. `path` is from `checkout`, and `head` is the commit it was on."""

    id: str
    store: Saves = field(compare=False)
    checkout: str
    worktree: str
    path: str
    file: str
    copy: str
    mode: int
    size: int
    head: str
    author: str
    label: str
    at: float
    batch: str
    kept_from: float  # A version is kept for `keep_saves` from when it was replaced.
    replacement: Replacement | None = None
    undone: Replacement | None = None  # One from which it has come back.

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def version(self) -> Version:
        return Version(self.copy, self.mode, self.size)

    @property
    def is_ignored(self) -> bool:
        return self.store.holds_ignored

    @property
    def has_copy(self) -> bool:
        return self.store.has_here(self.version)

    @property
    def copy_file(self) -> str:
        return self.store.copy_of(self.version)

    def is_in(self, file: str) -> bool:
        return version_in(file, self.is_ignored) == self.version

    @property
    def replaced_by(self) -> str | None:
        return self.replacement.by if self.replacement else None


def read(checkout: Checkout, tops: Collection[str] = ()) -> list[Save]:
    """Newest first. With `tops`, it may leave out those that are not in these files and folders,
    in any spelling, and would not be if they were of this checkout."""
    wanted, found = set(map(folded, tops)), []
    for store in (Saves(checkout), *outside.of(checkout)):
        history = SaveHistory(checkout, store)
        is_wanted = partial(history.is_among, wanted) if wanted else None
        for line in Log(store).lines(is_wanted):
            history.add(line)
        found.append(history.saves())
    return list(heapq.merge(*found, key=lambda save: -save.at))


def by_file(saves: Iterable[Save]) -> dict[str, list[Save]]:
    histories = defaultdict(list)
    for save in saves:
        histories[save.file].append(save)
    return histories


def find(checkout: Checkout, saves: list[Save], save_id: str) -> Save:
    """Among `saves`, or else among all."""
    wanted = save_id.strip().lower()
    if found := next((save for save in saves if save.id == wanted), None):
        return found
    if found := next((save for save in read(checkout) if save.id == wanted), None):
        return found
    cause = paragraphs(f"there is no save {save_id}.", outside.out_of_reach(checkout))
    raise TaskfenceError(cause, Hint("To list them", taskfence("saves")))


def that_git_lacks(checkout: Checkout, saves: list[Save]) -> list[Save]:
    """A hook copies a file without asking whether it is clean. This is where that is decided."""
    unowned = (save for save in saves if save.head and not (save.author or save.is_ignored))
    doubtful = [save for save in unowned if save.has_copy]
    names = {f"{save.head}:{save.path}" for save in doubtful if "\n" not in save.path}
    blobs = objects.find_blobs(checkout.git, names)
    ids = commits.blob_ids(checkout.git, [save.copy_file for save in doubtful])
    clean = {
        save.id
        for save, blob in zip(doubtful, ids, strict=True)
        if (entry := blobs.get(f"{save.head}:{save.path}")) and entry.id == blob
    }
    return [save for save in saves if save.id not in clean]


def that_no_commit_has(checkout: Checkout, saves: list[Save]) -> list[Save]:
    """Of the commits that were made since they were saved. Each of `saves` has its copy."""
    if not saves:
        return []
    committed = commits.objects_since(checkout.git, min(save.at for save in saves) - 1)
    blobs = commits.blob_ids(checkout.git, [save.copy_file for save in saves])
    return [save for save, blob in zip(saves, blobs, strict=True) if blob not in committed]


def version_in(file: str, is_ignored: bool = False) -> Version | None:
    with suppress(copies.NotSaved):
        if found := copies.read_version(file, is_ignored):
            version, _ = found
            return version
    return None


def content_of(checkout: Checkout, save: Save) -> bytes:
    content = storage.read(copy := save.copy_file)
    if content is None or copies.name_of(content) != save.copy:
        raise TaskfenceError(
            f"save {save.id} of {save.path} is missing or damaged: {copy}",
            "The file is unchanged. Choose another version.",
        )
    return content


def note_restored(saves: Iterable[Save]) -> None:
    """Logs that their files have these versions again, and first any loss that no hook saw."""
    with suppress(copies.NotSaved):  # The next pruning logs it.
        for save in saves:
            for event in (FOUND,) if save.replacement else (REPLACED, FOUND):
                save.store.add(save.version, None, **facts_of(save, event))


def facts_of(save: Save, event: str) -> dict[str, str]:
    where = {"checkout": save.checkout, "worktree": save.worktree, "path": save.path}
    return {"event": event, **where, "head": save.head, "author": "", "label": "", "by": ""}


class SaveHistory:
    """Folds the lines of one log into saves."""

    def __init__(self, checkout: Checkout, store: Saves) -> None:
        self._checkout, self._store = checkout, store
        self._by_id: dict[str, Save] = {}
        self._newest: dict[tuple[str, str], Save] = {}
        self._roots = {"": checkout.main_root}

    def saves(self) -> list[Save]:
        return list(reversed(self._by_id.values()))

    def is_among(self, tops: Collection[str], logged_root: str, worktree: str, path: str) -> bool:
        roots = {self._root_of(worktree) or logged_root, self._checkout.root}
        return any(lies_in(folded(f"{root}/{path}"), tops) for root in roots)

    def add(self, line: LogLine) -> Save:
        entry = line.entry
        worktree, path, at = intern(entry["worktree"]), intern(entry["path"]), entry["at"]
        earlier, batch = self._by_id.get(line.save_id), str(entry.get("batch", ""))
        replacement = None
        if entry["event"] == REPLACED:
            seen_at, is_deliberate = earlier.at if earlier else at, bool(entry.get("deliberate"))
            replacement = Replacement(at, seen_at, entry["by"], batch, is_deliberate)
        if earlier and replacement:
            if replacement.by or not earlier.replacement:  # Else one loss is noticed once more.
                earlier.kept_from, earlier.replacement = at, replacement
            return earlier
        if (previous := self._newest.get((worktree, path))) and not previous.replacement:
            previous.kept_from = at  # It may have been in the file until now.
        root = self._root_of(worktree) or intern(entry["checkout"])
        whose = earlier if earlier and not entry["author"] else None
        self._by_id.pop(line.save_id, None)
        save = self._by_id[line.save_id] = self._newest[worktree, path] = Save(
            id=line.save_id,
            store=self._store,
            checkout=root,
            worktree=worktree,
            path=path,
            file=intern(f"{root}/{path}"),
            copy=entry["copy"],
            mode=entry["mode"],
            size=entry["size"],
            head=intern(entry["head"]),
            author=whose.author if whose else intern(entry["author"]),
            label=whose.label if whose else entry["label"],
            at=at,
            batch=batch,
            kept_from=at,
            replacement=replacement,
            undone=(earlier.replacement or earlier.undone) if earlier else None,
        )
        return save

    def _root_of(self, worktree: str) -> str:
        """The project or the worktree may have moved since. Nothing for one that is gone."""
        if worktree not in self._roots:
            self._roots[worktree] = self._checkout.worktree_root(worktree)
        return self._roots[worktree]
