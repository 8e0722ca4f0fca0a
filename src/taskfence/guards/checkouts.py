"""A checkout together with the rules in force there."""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.core.ownership import Fence
from taskfence.git.checkout import checkouts_around, require_checkout
from taskfence.guards.facts import CheckoutFacts
from taskfence.store.cache.board import open_board
from taskfence.store.installation import is_switched_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.git.checkout import Checkout
    from taskfence.guards.authors import Authors
    from taskfence.guards.denials import Denial
    from taskfence.store.cache.board import CachedBoard


class GuardedCheckout:
    def __init__(self, checkout: Checkout, cache: CachedBoard, shared: list[Authors]) -> None:
        self.checkout = checkout
        self.cache = cache
        self.board = cache.board
        self._shared = shared

    @property
    def authors(self) -> Authors:
        """One for all checkouts of a repository, since it holds that repository's lock."""
        if not self._shared:
            from taskfence.guards.authors import Authors

            self._shared.append(Authors(self.checkout, self.board))
        return self._shared[0]

    def fence(self, actor: Actor) -> Fence:
        return Fence(self.board, actor, CheckoutFacts(self, actor))

    def denial(self, actor: Actor, violations: list[Violation], here: str = "") -> Denial:
        from taskfence.guards.denials import Denial

        return Denial(self.checkout, self.board, actor, violations, here)


class GuardedCheckouts:
    """Finds the guarded checkout around any folder, opening each repository once."""

    def __init__(self, heeds_uninstall: bool = False) -> None:
        self._heeds_uninstall = heeds_uninstall
        self._by_folder: dict[str, GuardedCheckout | None] = {}
        self._by_root: dict[str, GuardedCheckout] = {}
        self._authors: dict[str, list[Authors]] = {}
        self._caches: dict[str, CachedBoard | None] = {}

    @property
    def known(self) -> list[GuardedCheckout]:
        return list(self._by_root.values())

    @property
    def repositories(self) -> list[GuardedCheckout]:
        """One known checkout for each repository."""
        return list({guarded.checkout.common_dir: guarded for guarded in self.known}.values())

    def open(self, folders: Iterable[str]) -> list[GuardedCheckout]:
        """Those around these folders, each once."""
        return list(dict.fromkeys(filter(None, map(self.around, folders))))

    def around(self, folder: str) -> GuardedCheckout | None:
        """The innermost taskfence checkout. A plain repository inside one is part of that one."""
        if folder not in self._by_folder:
            found = filter(None, map(self.of, checkouts_around(folder)))
            self._by_folder[folder] = next(found, None)
        return self._by_folder[folder]

    def of(self, checkout: Checkout) -> GuardedCheckout | None:
        if checkout.common_dir not in self._caches:
            is_off = self._heeds_uninstall and is_switched_off(checkout)
            self._caches[checkout.common_dir] = None if is_off else open_board(checkout)
        cache = self._caches[checkout.common_dir]
        if cache is None:
            return None
        authors = self._authors.setdefault(checkout.common_dir, [])
        return self._by_root.setdefault(checkout.root, GuardedCheckout(checkout, cache, authors))

    def holding(self, path: str) -> GuardedCheckout | None:
        """The checkout of a file. A git directory may lie outside every checkout."""
        if guarded := self.around(os.path.dirname(path)):
            return guarded
        return next(
            (each for each in self.known if is_inside(path, each.checkout.common_dir)), None
        )

    def containing(self, path: str) -> GuardedCheckout | None:
        """The checkout of a file, or of a folder, which may be its root."""
        is_folder = os.path.isdir(path) and not os.path.islink(path)
        return self.around(path if is_folder else os.path.dirname(path))

    def require(self, folder: str) -> GuardedCheckout:
        if guarded := self.around(os.path.realpath(folder)):
            return guarded
        from taskfence.store.sources import Sources
        from taskfence.store.state import no_project

        checkout = require_checkout(folder)
        Sources(checkout)  # If git itself is what fails, say that.
        raise no_project(checkout)
