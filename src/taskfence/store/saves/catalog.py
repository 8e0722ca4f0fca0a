"""The saves that the log describes, and pruning them."""

import heapq
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from sys import intern
from typing import NamedTuple

from taskfence.core import retention
from taskfence.core.authorship import LONGEST_CALL
from taskfence.core.hints import Hint, taskfence
from taskfence.core.layout import lies_in
from taskfence.core.retention import PrunableSave, Standing
from taskfence.core.text import paragraphs
from taskfence.errors import TaskfenceError
from taskfence.git import commits, objects, working_tree
from taskfence.git.checkout import Checkout
from taskfence.store.saves import copies, outside
from taskfence.store.saves.copies import FORMAT, FOUND, REPLACED, Saves, Version
from taskfence.store.saves.log import Line, Log
from taskfence.system import storage
from taskfence.system.paths import folded

_SHORT_LOG = 1 << 20  # About 3,000 lines.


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
        return self.store.has(self.version)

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
        history = _History(checkout, store)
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
                save.store.add(save.version, None, **_facts(save, event))


def scrub(checkout: Checkout) -> None:
    """Removes from the log what its labels quote of prompts, beyond their `first_words`."""
    store = Saves(checkout)
    if os.path.exists(store.log):
        with store.lock(shared=False) as lock:
            log = Log(store)
            texts = [] if lock.busy else [line.text for line in log.lines()]
            if log.needs_scrubbing:
                log.rewrite(texts)


def is_quick_to_prune(checkout: Checkout) -> bool:
    return storage.size_of(Saves(checkout).log) < _SHORT_LOG


def prune(checkout: Checkout, keep_for: float) -> list[str]:
    """This clone's saves, and all clones' saves of ignored files: one that is gone prunes none.

    Returns the files whose present version has lost its save.
    """
    unsaved = _prune(checkout, Saves(checkout), keep_for)
    own = {store.folder: store for store in outside.of(checkout)}
    for store in ({each.folder: each for each in outside.of_every_clone(checkout)} | own).values():
        # Trouble with one, such as a newer format, is for its own clone to report.
        with suppress(OSError, copies.NotSaved, TaskfenceError):
            if store.folder in own:
                store.belong_to(checkout, keep_for)
            _prune(checkout, store, owner.keep_for if (owner := store.owner) else keep_for)
    return unsaved


def _prune(checkout: Checkout, store: Saves, keep_for: float) -> list[str]:
    """Logs what has happened to the saved files unseen, and drops what `retention` chooses."""
    if not os.path.exists(store.log):
        return []
    with store.lock(shared=False) as lock:
        if lock.busy:
            return []
        log, history, oldest = Log(store), _History(checkout, store), time.time() - keep_for
        texts = [(history.add(line).id, line.text) for line in log.lines()]
        if store.holds_ignored:
            on_disk, unseen, dropped = set[str](), [], _expired(saves := history.saves(), oldest)
        else:
            on_disk = _on_disk(saves := history.saves())
            unseen = _unseen_events(checkout, saves, on_disk)
            texts += [(history.add(line).id, line.text) for line in unseen]
            dropped = _to_drop(checkout, saves := history.saves(), on_disk, oldest)
        if dropped or unseen or log.needs_scrubbing:
            try:
                log.rewrite(text for save_id, text in texts if save_id not in dropped)
            except OSError:
                return []  # On a full disk the saves must still be listed.
        needed = {save.copy for save in saves if save.id not in dropped}
        released = {save.copy for save in saves if save.id in dropped}
        for name in set(storage.names_in(f"{store.folder}/copies")) - needed:
            # A copy that no line names may be all that a damaged log has left.
            path = f"{store.folder}/copies/{name}"
            if name in released or storage.changed_at(path) / 1e9 < oldest:
                storage.remove(path)
        if store.holds_ignored and not storage.names_in(f"{store.folder}/copies"):
            shutil.rmtree(store.folder)
    return [save.file for save in saves if save.id in dropped and save.id in on_disk]


def _expired(saves: list[Save], oldest: float) -> set[str]:
    """Of ignored files. A secret is kept no longer for being on disk: a write saves it again."""

    def prunable(save: Save) -> PrunableSave:
        is_lost = save.replacement and not save.replacement.is_deliberate
        return _prunable(save, Standing.LOST if is_lost else Standing.DRAFT)

    return retention.to_drop(map(prunable, saves), oldest, copies.MOST_BYTES)


def _prunable(save: Save, standing: Standing) -> PrunableSave:
    folder = intern(save.file.rpartition("/")[0])
    return PrunableSave(save.id, save.copy, save.size, folder, save.kept_from, standing)


def _on_disk(saves: list[Save]) -> set[str]:
    """The ids of those that their files hold, less any that a running call is about to replace."""
    present = {file: version_in(file) for file in by_file(saves)}
    return {
        save.id
        for save in saves
        if (version := present[save.file])
        and version.copy == save.copy
        and version == save.version
        and not (save.replacement and time.time() - save.replacement.at < LONGEST_CALL)
    }


def _unseen_events(checkout: Checkout, saves: list[Save], on_disk: set[str]) -> list[Line]:
    """Lines for the versions that have gone, or come back, while no hook was looking."""
    newest = {save.id for save, *_ in by_file(saves).values()}
    absent = newest - on_disk
    gone = [save for save in saves if save.id in absent and not save.replacement]
    committed = _in_git(checkout, gone)
    events = [(save, REPLACED) for save in gone if save.id not in committed]
    events += [
        (save, FOUND)
        for save in saves
        if save.id in on_disk and (save.replacement or save.id not in newest)
    ]
    return [
        Line.of(
            {"format": FORMAT, "at": time.time(), **save.version.fields(), **_facts(save, event)}
        )
        for save, event in events
    ]


def _to_drop(checkout: Checkout, saves: list[Save], on_disk: set[str], oldest: float) -> set[str]:
    is_full = sum({save.copy: save.size for save in saves}.values()) > copies.MOST_BYTES
    doubtful = [save for save in saves if is_full or save.kept_from < oldest]
    dirty = working_tree.uncommitted_among(save.file for save in doubtful if save.id in on_disk)
    # Hashing every draft would take a hook seconds. A commit takes the last version on its parent.
    last_on_head = {(save.file, save.head): save for save in reversed(saves)}.values()
    swept = (save for save in saves if save.replacement and not save.replacement.is_deliberate)
    asked = [save for save in {*last_on_head, *swept} if save.id not in on_disk] if is_full else []
    committed = _in_git(checkout, asked)

    def standing_of(save: Save, successor: Save | None) -> Standing:
        if save.id in on_disk:
            return Standing.ON_DISK if save.file in dirty else Standing.IN_GIT
        if save.id in committed:
            return Standing.IN_GIT
        if not save.replacement:
            return Standing.DRAFT
        is_rewritten = save.replacement.is_deliberate and successor
        return Standing.DRAFT if is_rewritten else Standing.LOST

    candidates = [
        _prunable(save, standing_of(save, successor))
        for history in by_file(saves).values()
        for save, successor in zip(history, [None, *history], strict=False)
    ]
    return retention.to_drop(candidates, oldest, copies.MOST_BYTES)


def _in_git(checkout: Checkout, saves: Collection[Save]) -> set[str]:
    """The ids of those whose content a commit has."""
    if not (saves := [save for save in saves if save.has_copy]):
        return set()
    held = commits.objects_since(checkout.git, min(save.at for save in saves) - 1)
    blobs = commits.blob_ids(checkout.git, [save.copy_file for save in saves])
    rest = [save for save, blob in zip(saves, blobs, strict=True) if blob not in held]
    return {save.id for save in saves} - {save.id for save in that_git_lacks(checkout, rest)}


def _facts(save: Save, event: str) -> dict[str, str]:
    where = {"checkout": save.checkout, "worktree": save.worktree, "path": save.path}
    return {"event": event, **where, "head": save.head, "author": "", "label": "", "by": ""}


class _History:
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

    def add(self, line: Line) -> Save:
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
