"""A checkout together with the rules in force there."""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.git.checkout import checkout_at, require_checkout
from taskfence.store import marks
from taskfence.store.cache.board import open_board
from taskfence.store.installation import is_switched_off
from taskfence.store.record.calls import Calls
from taskfence.store.record.conversations import Conversations
from taskfence.store.record.database import WRITERS_PATIENCE, Record
from taskfence.store.record.files import Files
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Fence, Violation
    from taskfence.git.checkout import Checkout
    from taskfence.guards.authors import Authors
    from taskfence.guards.denials import Denial
    from taskfence.guards.saving import Saver
    from taskfence.store.cache.board import CachedBoard


class Clone:
    """What all checkouts of a repository share."""

    def __init__(self, checkout: Checkout, cache: CachedBoard, patience: float) -> None:
        self.cache = cache
        self.record = Record(checkout, patience)
        self.conversations = Conversations(self.record, cache.board.stale_after)
        self.authors: Authors | None = None  # A call that only reads has no need of them.


class GuardedCheckout:
    def __init__(self, checkout: Checkout, clone: Clone) -> None:
        self.checkout = checkout
        self.clone = clone
        self.cache, self.board = clone.cache, clone.cache.board
        self.record, self.conversations = clone.record, clone.conversations
        self.calls, self.files = Calls(clone.record), Files(clone.record)
        self.index_spellings: dict[str, str] = {}  # What `spellings.py` has asked git.

    @property
    def authors(self) -> Authors:
        if self.clone.authors is None:
            from taskfence.guards.authors import Authors

            self.clone.authors = Authors(self)
        return self.clone.authors

    @property
    def saver(self) -> Saver:
        return self.authors.observer.saver

    def look_at_changed(self, stamps: Mapping[str, str]) -> None:
        """The observer is loaded only if one of these files no longer has its stamp."""
        if changed := storage.changed_among(stamps):
            self.authors.observer.look_at_known(changed)

    def look_after_ended_edits(self) -> None:
        if marks.ends(self.checkout):
            from taskfence.guards.ended_edits import look_after

            look_after(self)

    def at(self, root: str) -> GuardedCheckout | None:
        """Another checkout of the same clone, unless it is gone."""
        if root == self.checkout.root:
            return self
        checkout = checkout_at(root)
        return GuardedCheckout(checkout, self.clone) if checkout else None

    def is_of_its_clone(self, other: GuardedCheckout) -> bool:
        return other.clone is self.clone

    def fence(self, actor: Actor) -> Fence:
        from taskfence.core.ownership import Fence
        from taskfence.guards.facts import CheckoutFacts

        return Fence(self.board, actor, CheckoutFacts(self, actor))

    def denial(self, actor: Actor, violations: list[Violation], here: str = "") -> Denial:
        from taskfence.guards.denials import Denial

        return Denial(self.checkout, self.board, actor, violations, here)


class GuardedCheckouts:
    """Finds the guarded checkout around any folder, opening each repository once.

    A tool hook finds none after `uninstall`, since committed settings still call it.
    """

    def __init__(self, is_for_a_tool_hook: bool = False) -> None:
        self._patience = WRITERS_PATIENCE
        self._is_for_a_tool_hook = is_for_a_tool_hook
        self._by_folder: dict[str, GuardedCheckout | None] = {}
        self._by_root: dict[str, GuardedCheckout] = {}
        self._clones: dict[str, Clone | None] = {}

    @property
    def known(self) -> list[GuardedCheckout]:
        return list(self._by_root.values())

    @property
    def repositories(self) -> list[GuardedCheckout]:
        """One known checkout for each repository."""
        return list({guarded.checkout.common_dir: guarded for guarded in self.known}.values())

    def wait_at_most(self, seconds: float) -> None:
        """For another process that has a record locked."""
        self._patience = seconds
        for clone in filter(None, self._clones.values()):
            clone.record.wait_at_most(seconds)

    def open(self, folders: Iterable[str]) -> list[GuardedCheckout]:
        """Those around these folders, each once."""
        return list(dict.fromkeys(filter(None, map(self.around, folders))))

    def around(self, folder: str) -> GuardedCheckout | None:
        """The innermost taskfence checkout. A plain repository inside one is part of that one."""
        if folder not in self._by_folder:
            checkout, (above, name) = checkout_at(folder), os.path.split(folder)
            here = self.of(checkout) if checkout else None
            self._by_folder[folder] = here or (self.around(above) if name else None)
        return self._by_folder[folder]

    def of(self, checkout: Checkout) -> GuardedCheckout | None:
        if checkout.common_dir not in self._clones:
            is_off = self._is_for_a_tool_hook and is_switched_off(checkout)
            cache = None if is_off else open_board(checkout)
            self._clones[checkout.common_dir] = (
                Clone(checkout, cache, self._patience) if cache else None
            )
        if (clone := self._clones[checkout.common_dir]) is None:
            return None
        # Global hooks run wherever there is a `.git`, and git has no files to compare in this one.
        is_global_hook = self._is_for_a_tool_hook and clone.cache.board.runs_on_defaults
        if is_global_hook and checkout.only_holds_worktrees:
            return None
        if checkout.root not in self._by_root:
            self._by_root[checkout.root] = guarded = GuardedCheckout(checkout, clone)
            guarded.look_after_ended_edits()
        return self._by_root[checkout.root]

    def holding(self, path: str) -> GuardedCheckout | None:
        """The checkout of a file. A git directory may lie outside every checkout."""
        if guarded := self.around(os.path.dirname(path)):
            return guarded
        return next(
            (each for each in self.known if is_inside(path, each.checkout.common_dir)), None
        )

    def containing(self, path: str) -> GuardedCheckout | None:
        """The checkout of a file, or of a folder, which may be its root."""
        return self.around(path if storage.is_folder(path) else os.path.dirname(path))

    def require(self, folder: str) -> GuardedCheckout:
        if guarded := self.around(resolved(folder)):
            return guarded
        from taskfence.store.sources import Sources
        from taskfence.store.state import no_project

        checkout = require_checkout(folder)
        Sources(checkout)  # If git itself is what fails, say that.
        raise no_project(checkout)
