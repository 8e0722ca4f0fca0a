"""Saving files that git ignores. They have no authors, and the observer never reads them.

Paths here are absolute.
"""

from __future__ import annotations

import os

from taskfence.core import acts, ignored, notices
from taskfence.core.authorship import session_of
from taskfence.core.layout import is_inside, least_crowded_first, lies_in
from taskfence.core.notices import Notice
from taskfence.core.value import Value
from taskfence.git.checkout import checkout_at, checkouts_around
from taskfence.guards.saving import Saver
from taskfence.store.record.files import File
from taskfence.store.saves import copies, outside
from taskfence.store.saves.copies import FOUND, LEFT, NotSaved
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from taskfence.core.authorship import Author
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import Announcement

# What is remembered of a conversation, its subagents included.
_FOUND_THERE = "ignored, found there"  # A path. An edit may make an old file look new.
_ALL_ITS_OWN = "ignored, all its own"  # The stamp of a version that holds nobody else's content.
_MOST_CROWDS = 10  # A folder with more of them is generated as a whole.


class _Contents(Value):
    files: list[str]
    crowds: int = 0  # How many generated parts were passed over.


class IgnoredFiles:
    """Those of one checkout, within the bounds of one call."""

    def __init__(self, guarded: GuardedCheckout) -> None:
        self.guarded = guarded
        self._root = guarded.checkout.root
        self._generated: dict[str, bool] = {}
        self._saver: Saver | None = None

    # Finding them.

    def worth_saving(self, paths: Collection[str]) -> list[str]:
        """Of files that are known to be ignored."""
        found = (path for path in ignored.without_crowds(paths) if storage.stamp(path))
        return [path for path in found if not self._is_generated(path)]

    def at_or_below(self, tops: Collection[str]) -> list[str]:
        """The ignored files worth saving among these files and folders, in submodules too."""
        tops = [top for top in ignored.without_crowds(tops) if not self._is_generated(top)]
        by_repository: dict[str, list[str]] = {}
        for top in tops:
            around = (each.root for each in checkouts_around(top) if not each.name)
            by_repository.setdefault(max(next(around, ""), self._root, key=len), []).append(top)
        listed = [
            path
            for root, group in by_repository.items()
            if (repository := checkout_at(root))
            for path in _ignored_parts(repository, group)
        ]
        listed = [path for path in ignored.without_crowds(listed) if not self._is_generated(path)]
        return self.worth_saving([file for path in listed for file in self._contents(path).files])

    # Saving them.

    def save(self, paths: Collection[str], author: Author | None = None) -> list[File]:
        """As they are now. `unsaved` says why one has no copy."""
        ordered = sorted(least_crowded_first(list(paths)), key=self._order_of_saving)
        return [self._save(path, author) for path in ordered]

    def save_all(self, by: str) -> None:
        """Before the checkout is removed."""
        for file in self.save(self.at_or_below([self._root])):
            self.note_replaced(file, by, deliberate=True)

    def note_replaced(self, file: File, by: str, deliberate: bool = False) -> None:
        if self._saver:
            self._saver.note_replaced(file, by, deliberate)

    def id_of(self, file: File) -> str:
        return self.guarded.authors.observer.saver.id_of(file)

    # What they are to a conversation.

    def precious_among(self, paths: Collection[str], conversation: str) -> set[str]:
        """Asked before each write to them, since afterwards their age cannot be told."""
        from taskfence.system.birth import existed_before

        conversations, session = self.guarded.conversations, session_of(conversation)
        began = me.first_seen if (me := conversations.get(session)) else float("inf")
        known, own = self.found_by(conversation), conversations.recall(session, _ALL_ITS_OWN)
        found = {
            path
            for path in paths
            if ignored.is_precious(
                self._name(path),
                is_callers_own=storage.stamp(path) in own,
                is_older=path in known or existed_before(path, began),
            )
            and not self._came_with_its_worktree(path)
        }
        conversations.forget(session, _FOUND_THERE, known.intersection(paths) - found)
        self.note_found(found, conversation)
        return found

    def found_by(self, conversation: str) -> set[str]:
        """The paths that were precious when it last wrote them."""
        return self.guarded.conversations.recall(session_of(conversation), _FOUND_THERE)

    def note_found(self, paths: Iterable[str], conversation: str) -> None:
        self.guarded.conversations.remember(session_of(conversation), _FOUND_THERE, paths)

    def note_own(self, paths: Collection[str], conversation: str) -> None:
        conversations, session = self.guarded.conversations, session_of(conversation)
        conversations.forget(session, _FOUND_THERE, paths)
        conversations.remember(session, _ALL_ITS_OWN, filter(None, map(storage.stamp, paths)))

    def is_output(self, path: str) -> bool:
        return ignored.is_output(self._name(path))

    def is_secret(self, path: str) -> bool:
        return ignored.is_secret(self._name(path))

    def _save(self, path: str, author: Author | None) -> File:
        guarded = self.guarded
        file = File(path, self._root, guarded.checkout.name, storage.stamp(path))
        counted = guarded.authors.observer.saver.saves  # Its growth brings on a pruning.
        try:
            if self._saver is None:
                store = outside.for_writing(guarded.checkout, guarded.board.keep_saves)
                self._saver = Saver(guarded.checkout, store)
            if found := self._saver.read(path, is_bystander=self.is_output(path)):
                file.version, content = found
                counted.bytes_added += 0 if self._saver.has(file) else len(content)
                self._saver.add(file, content, LEFT if author else FOUND, author)
        except NotSaved as failure:
            file.unsaved = str(failure)
        return file

    def _order_of_saving(self, path: str) -> tuple[bool, bool, int]:
        """So that a call's bounds cut into output and large files."""
        megabytes = storage.size_of(path) >> 20
        return not self.is_secret(path), self.is_output(path), megabytes

    def _contents(self, path: str) -> _Contents:
        """It stops at the first sign that a tool made the folder, so a large one costs little."""
        if storage.stamp(path):
            return _Contents([path])
        if (nested := checkout_at(path)) and nested.name:
            return _Contents([])  # A worktree is saved as itself.
        if self._is_generated(path):
            return _Contents([], crowds=1)
        entries = [f"{path}/{name}" for name in storage.names_in(path)]
        uncrowded = ignored.without_crowds(entries)
        found = _Contents([], crowds=int(len(uncrowded) < len(entries)))
        beside_folders = list(filter(storage.stamp, uncrowded))
        for inner in map(self._contents, uncrowded):
            found.files += inner.files
            found.crowds += inner.crowds
            if len(found.files) >= ignored.CROWD or found.crowds > _MOST_CROWDS:
                return _Contents(beside_folders[: ignored.CROWD // _MOST_CROWDS], found.crowds + 1)
        return found

    def _is_generated(self, path: str) -> bool:
        """Whether it is `disposable`, or is in or is a folder that a tool fills."""
        if path == self._root or not is_inside(path, self._root):
            return path != self._root  # The rest is in the git directory.
        if path not in self._generated:
            name, is_file = self._name(path), bool(storage.stamp(path))
            marks = () if is_file else (f"{path}/{each}" for each in ignored.MARKS_OF_GENERATED)
            self._generated[path] = (
                os.path.basename(path) in (".git", *ignored.GENERATED_FOLDERS)
                or self._is_generated(os.path.dirname(path))
                or self.guarded.board.is_disposable(name if is_file else f"{name}/*")
                or any(map(os.path.lexists, marks))
            )
        return self._generated[path]

    def _came_with_its_worktree(self, path: str) -> bool:
        """A client's settings, or a copy of what the main checkout still has."""
        checkout, name = self.guarded.checkout, self._name(path)
        if not checkout.name:
            return False
        from filecmp import cmp

        original, settings = f"{checkout.main_root}/{name}", self.guarded.board.policy_paths
        if name in settings or name in (f"{os.path.dirname(each)}/.gitignore" for each in settings):
            return True
        are_readable = all(os.access(each, os.R_OK) for each in (path, original))
        return are_readable and cmp(path, original, shallow=False)

    def _name(self, path: str) -> str:
        return self.guarded.checkout.relative(path)


def review(home: GuardedCheckout, call: Call, writes: Sequence[Announcement]) -> None:
    """Tells a call what it has lost. A write may not have happened, or have kept what was there."""
    me = home.conversations.author(call.conversation)
    for root in {each.ignored_in for each in writes}:
        guarded, here = home.at(root), [each for each in writes if each.ignored_in == root]
        files = IgnoredFiles(guarded or home)
        precious = files.found_by(call.conversation)
        lost = {each.path: each for each in here if each.path in precious and _has_lost(home, each)}
        told = [Notice(notices.IGNORED_WENT, path, save=each.save) for path, each in lost.items()]
        if guarded and lost:
            from taskfence.guards.loss_finding import record_ignored

            told = record_ignored(guarded, call.conversation, list(lost.values()))
        for notice in told:
            home.conversations.post(call.conversation, notice)
        own = [each.path for each in here if each.path in lost or each.path not in precious]
        files.note_own(own, call.conversation)
        # A `restore` in a sandbox could not save what it replaces.
        files.save(list(filter(storage.stamp, lost)), me)


def _has_lost(home: GuardedCheckout, write: Announcement) -> bool:
    """An edit quotes the text that it changes, so its maker knows."""
    if write.before is None or write.act in (acts.EDIT, acts.HIDE):
        return False
    if not storage.stamp(write.path):
        return True
    old = next(filter(None, (each.read(write.before) for each in outside.of(home.checkout))), b"")
    new = copies.content_of(write.path, is_ignored=True) or b""
    return old != new and not ignored.keeps_what_it_had(old, new)


def ignored_among(checkout: Checkout, paths: Collection[str]) -> set[str]:
    """Whether or not they exist."""
    from taskfence.git import working_tree

    names = {checkout.relative(path): path for path in paths}
    inside = [name for name in names if not is_inside(name, ".git")]
    return {names[name] for name in working_tree.ignored_among(checkout, inside)}


def is_ignored(path: str) -> bool:
    around = next(checkouts_around(os.path.dirname(path)), None)
    return bool(around and ignored_among(around, [path]))


def _ignored_parts(repository: Checkout, tops: Sequence[str]) -> list[str]:
    """The ignored files and whole folders at or below `tops`."""
    from taskfence.git.cleaning import ignored_entries, submodules

    root, wanted = repository.root, set(tops)
    names = [repository.relative(top) or "." for top in tops]
    listed = {f"{root}/{name}" for name in ignored_entries(repository.git, names)}
    found = [path for path in listed if lies_in(path, wanted)]
    found += [top for top in wanted - listed if lies_in(top, listed)]
    for inner in submodules(repository):
        found += _ignored_parts(inner, [inner.root]) if lies_in(inner.root, wanted) else []
    return sorted(found)
