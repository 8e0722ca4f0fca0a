"""Reading the log of saves, and pruning it."""

import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from taskfence.core.hints import Hint, taskfence
from taskfence.errors import TaskfenceError
from taskfence.git import commits, objects, working_tree
from taskfence.git.checkout import Checkout
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FORMAT, REPLACED, Saves, Version
from taskfence.system import storage

_NUMBERS = ("format", "at", "mode", "size")
_TEXTS = ("copy", "event", "checkout", "worktree", "path", "head", "author", "label", "by")


@dataclass(frozen=True)
class Save:
    """One version of one file. `path` is from `checkout`, and `head` is the commit it was on."""

    id: str
    checkout: str
    worktree: str
    path: str
    version: Version
    head: str
    author: str
    label: str
    at: float
    kept_from: float  # A version is kept for `keep_saves` from when it was replaced.
    replaced_by: str | None

    @property
    def file(self) -> str:
        return f"{self.checkout}/{self.path}"


def read(checkout: Checkout) -> list[Save]:
    """Newest first."""
    return _saves(checkout, _entries(Saves(checkout)))


def find(saves: list[Save], save_id: str) -> Save:
    if found := [save for save in saves if save.id == save_id.strip().lower()]:
        return found[0]
    raise TaskfenceError(f"there is no save {save_id}.", Hint("To list them", taskfence("saves")))


def that_git_lacks(checkout: Checkout, saves: list[Save]) -> list[Save]:
    """A hook copies a file without asking whether it is clean. This is where that is decided."""
    store = Saves(checkout)
    doubtful = [save for save in saves if save.head and not save.author and store.has(save.version)]
    names = {f"{save.head}:{save.path}" for save in doubtful if "\n" not in save.path}
    blobs = objects.find_blobs(checkout.git, names)
    ids = commits.blob_ids(checkout.git, [store.copy_of(save.version) for save in doubtful])
    clean = {
        save.id
        for save, blob in zip(doubtful, ids, strict=True)
        if (entry := blobs.get(f"{save.head}:{save.path}")) and entry.id == blob
    }
    return [save for save in saves if save.id not in clean]


def version_in(file: str) -> Version | None:
    with suppress(copies.NotSaved):
        if found := copies.read_version(file):
            return found[0]
    return None


def content_of(checkout: Checkout, save: Save) -> bytes:
    copy = Saves(checkout).copy_of(save.version)
    content = storage.read(copy)
    if content is None or copies.name_of(content) != save.version[0]:
        raise TaskfenceError(
            f"save {save.id} of {save.path} is missing or damaged: {copy}",
            "The file is unchanged. Choose another version.",
        )
    return content


def prune(checkout: Checkout, keep_for: float) -> None:
    """The oldest go first, and never the last version of a path that is still uncommitted."""
    store = Saves(checkout)
    if not os.path.exists(store.log):
        return
    with store.lock(shared=False):
        entries = _entries(store)
        saves = _saves(checkout, entries)
        if dropped := _to_drop(checkout, saves, time.time() - keep_for):
            kept = (entry for entry in entries if _id_of(entry) not in dropped)
            storage.replace(store.log, "".join(f"{json.dumps(each)}\n" for each in kept).encode())
        needed = {save.version[0] for save in saves if save.id not in dropped}
        for name in set(storage.names_in(f"{store.folder}/copies")) - needed:
            # A copy that no line names may be all that a damaged log has left.
            path = f"{store.folder}/copies/{name}"
            is_old = storage.changed_at(path) / 1e9 < time.time() - keep_for
            if is_old or name in dropped.values():
                storage.remove(path)


def _to_drop(checkout: Checkout, saves: list[Save], oldest: float) -> dict[str, str]:
    """The copy of each save that must go, by the save's id."""
    users = Counter(save.version[0] for save in saves)
    total = sum({save.version[0]: save.version[2] for save in saves}.values())
    if total <= copies.MOST_BYTES and all(save.kept_from >= oldest for save in saves):
        return {}
    needed, dropped = _last_versions_of_dirty_paths(checkout, saves), {}
    for save in sorted(saves, key=lambda save: save.kept_from):
        if save.id not in needed and (save.kept_from < oldest or total > copies.MOST_BYTES):
            name, _, size = save.version
            dropped[save.id] = name
            users[name] -= 1
            total -= 0 if users[name] else size
    return dropped


def _last_versions_of_dirty_paths(checkout: Checkout, saves: list[Save]) -> set[str]:
    """The newest of each, and the newest that an author left, which a script may have replaced."""
    by_file = defaultdict(list)
    for save in saves:
        by_file[save.file].append(save)
    needed = set()
    for file in working_tree.uncommitted_among(by_file):
        authored = [save for save in by_file[file] if save.author]
        needed |= {save.id for save in (*by_file[file][:1], *authored[:1])}
    return needed


def _saves(checkout: Checkout, entries: Iterable[dict[str, Any]]) -> list[Save]:
    found: dict[str, Save] = {}
    main_root = checkout.main_root
    for entry in entries:
        is_replaced, save_id = entry["event"] == REPLACED, _id_of(entry)
        earlier = found.get(save_id)
        by = entry["by"] if is_replaced else None
        if earlier and is_replaced:
            found[save_id] = replace(earlier, kept_from=entry["at"], replaced_by=by)
            continue
        # The project or the worktree may have moved since.
        worktree = entry["worktree"]
        root = (checkout.worktree_root(worktree) or entry["checkout"]) if worktree else main_root
        whose = earlier if earlier and not entry["author"] else None
        found.pop(save_id, None)
        found[save_id] = Save(
            id=save_id,
            checkout=root,
            worktree=worktree,
            path=entry["path"],
            version=_version_of(entry),
            head=entry["head"],
            author=whose.author if whose else entry["author"],
            label=whose.label if whose else entry["label"],
            at=entry["at"],
            kept_from=entry["at"],
            replaced_by=by,
        )
    return list(reversed(found.values()))


def _entries(store: Saves) -> list[dict[str, Any]]:
    """Oldest first. A line that a kill or a full disk cut short is passed over."""
    try:
        with open(store.log, "rb") as log:
            lines = log.readlines()
    except FileNotFoundError:
        return []
    entries = []
    for line in filter(bytes.strip, lines):
        try:
            entry = json.loads(line)
        except ValueError:
            continue
        if isinstance(entry, dict) and _is_whole(entry):
            entries.append(entry)
    return entries


def _is_whole(entry: dict[str, Any]) -> bool:
    if isinstance(entry.get("format"), int) and entry["format"] > FORMAT:
        raise TaskfenceError(
            f"the saves have format {entry['format']}, and this taskfence reads format {FORMAT}.",
            "Please upgrade taskfence. The saves are unchanged.",
        )
    return all(isinstance(entry.get(key), int | float) for key in _NUMBERS) and all(
        isinstance(entry.get(key), str) for key in _TEXTS
    )


def _version_of(entry: dict[str, Any]) -> Version:
    return entry["copy"], entry["mode"], entry["size"]


def _id_of(entry: dict[str, Any]) -> str:
    return copies.save_id(entry["worktree"], entry["path"], _version_of(entry))
