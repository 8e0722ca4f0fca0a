"""Saving files that git ignores. They have no authors, and no `Look` reads them.

Paths here are absolute.
"""

from __future__ import annotations

import os

from taskfence.core import ignored
from taskfence.core.authorship import session_of
from taskfence.core.layout import is_inside, is_secret, least_crowded_first
from taskfence.git.checkout import checkouts_around
from taskfence.guards.ignored_search import IgnoredSearch
from taskfence.guards.saving import Saver
from taskfence.store.record.files import File, WatchedIgnored
from taskfence.store.saves.copies import FOUND, LEFT, NotSaved
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.core.authorship import Author
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout

# What is remembered of a conversation, its subagents included.
_FOUND_THERE = "ignored, found there"  # A path. An edit may make an old file look new.
_ALL_ITS_OWN = "ignored, all its own"  # The stamp of a version that holds nobody else's content.


class IgnoredFiles:
    """Those of one checkout, within the bounds of one call."""

    def __init__(self, guarded: GuardedCheckout) -> None:
        self.guarded = guarded
        self._root = guarded.checkout.root
        self.search = IgnoredSearch(guarded)
        self._saver = Saver(guarded)

    # Saving them.

    def save(self, paths: Collection[str], author: Author | None = None) -> list[File]:
        """As they are now. `unsaved` says why one has no copy."""
        ordered = sorted(least_crowded_first(list(paths)), key=self._order_of_saving)
        return [self._save(path, author) for path in ordered]

    def save_all(self, by: str) -> None:
        """Before the checkout is removed."""
        for file in self.save(self.search.at_or_below([self._root])):
            self.note_replaced(file, by, deliberate=True)

    def save_before_restore(self, paths: Collection[str], conversation: str) -> list[File]:
        """Returns those that are there now. What comes back is not the conversation's own."""
        files = self.save(list(filter(storage.stamp, paths)))
        for file in files:
            self.note_replaced(file, "a restore", deliberate=True)
        if conversation:
            self.note_found(paths, conversation)
        self._watch(path for path in paths if not self.is_output(path))
        return files

    def note_replaced(self, file: File, by: str, deliberate: bool = False) -> None:
        self._saver.note_replaced(file, by, deliberate)

    def id_of(self, file: File) -> str:
        return self.guarded.saver.id_of(file)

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
        self._watch(found)
        return found

    def found_by(self, conversation: str) -> set[str]:
        """The paths that were precious when it last wrote them."""
        return self.guarded.conversations.recall(session_of(conversation), _FOUND_THERE)

    def note_found(self, paths: Iterable[str], conversation: str) -> None:
        self.guarded.conversations.remember(session_of(conversation), _FOUND_THERE, paths)

    def note_own(self, paths: Collection[str], conversation: str) -> None:
        conversations, session = self.guarded.conversations, session_of(conversation)
        conversations.forget(session, _FOUND_THERE, paths)
        self.guarded.files.unwatch(paths)
        conversations.remember(session, _ALL_ITS_OWN, filter(None, map(storage.stamp, paths)))

    def is_output(self, path: str) -> bool:
        return ignored.is_output(self._name(path))

    def _watch(self, paths: Iterable[str]) -> None:
        with self.guarded.record as record:
            for path in paths:
                record.put(WatchedIgnored(path, self._root))

    def _save(self, path: str, author: Author | None) -> File:
        worktree = self.guarded.checkout.name
        file = File(path, self._root, worktree, storage.stamp(path), is_private=True)
        try:
            if found := self._saver.read(path, self.is_output(path), is_ignored=True):
                file.version, content = found
                self._saver.add(file, content, LEFT if author else FOUND, author)
        except NotSaved as failure:
            file.unsaved = str(failure)
        return file

    def _order_of_saving(self, path: str) -> tuple[bool, bool, int]:
        """So that a call's bounds cut into output and large files."""
        megabytes = storage.size_of(path) >> 20
        return not is_secret(path), self.is_output(path), megabytes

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


def ignored_among(checkout: Checkout, paths: Collection[str]) -> set[str]:
    """Whether or not they exist."""
    from taskfence.git import working_tree

    names = {checkout.relative(path): path for path in paths}
    inside = [name for name in names if not is_inside(name, ".git")]
    return {names[name] for name in working_tree.ignored_among(checkout, inside)}


def is_ignored(path: str) -> bool:
    around = next(checkouts_around(os.path.dirname(path)), None)
    return bool(around and ignored_among(around, [path]))
