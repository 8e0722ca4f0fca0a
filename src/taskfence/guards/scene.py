"""A checkout together with the rules in force there."""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.core.ownership import Fence, Site
from taskfence.repo.checkout import checkouts_around, require_checkout
from taskfence.repo.snapshot import open_snapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.core.actor import Actor
    from taskfence.repo.checkout import Checkout
    from taskfence.repo.snapshot import Snapshot


class Scene:
    __slots__ = ("board", "checkout", "snapshot")

    def __init__(self, checkout: Checkout, snapshot: Snapshot) -> None:
        self.checkout = checkout
        self.snapshot = snapshot
        self.board = snapshot.board

    def fence(self, actor: Actor) -> Fence:
        return Fence(self.board, actor, Site(self.checkout.name, self.checkout.has_worktree))


class Scenes:
    """Finds the scene of any folder, opening each repository once."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Scene | None] = {}
        self._by_root: dict[str, Scene] = {}
        self._snapshots: dict[str, Snapshot | None] = {}

    @property
    def known(self) -> list[Scene]:
        return list(self._by_root.values())

    @property
    def repositories(self) -> list[Scene]:
        """One of the known scenes for each repository."""
        return list({scene.checkout.common_dir: scene for scene in self.known}.values())

    def open(self, folders: Iterable[str]) -> list[Scene]:
        """The scenes around these folders, each once."""
        return list(dict.fromkeys(filter(None, map(self.around, folders))))

    def around(self, folder: str) -> Scene | None:
        """The innermost taskfence checkout. A plain repository inside one is part of that one."""
        if folder not in self._by_folder:
            found = filter(None, map(self.of, checkouts_around(folder)))
            self._by_folder[folder] = next(found, None)
        return self._by_folder[folder]

    def of(self, checkout: Checkout) -> Scene | None:
        if checkout.common_dir not in self._snapshots:
            self._snapshots[checkout.common_dir] = open_snapshot(checkout)
        snapshot = self._snapshots[checkout.common_dir]
        if snapshot is None:
            return None
        return self._by_root.setdefault(checkout.root, Scene(checkout, snapshot))

    def holding(self, path: str) -> Scene | None:
        """The scene of a file, which may be in a git directory that lies outside every checkout."""
        if scene := self.around(os.path.dirname(path)):
            return scene
        return next(
            (each for each in self.known if is_inside(path, each.checkout.common_dir)), None
        )

    def require(self, folder: str) -> Scene:
        if scene := self.around(os.path.realpath(folder)):
            return scene
        from taskfence.repo.sources import Sources
        from taskfence.repo.state import no_project

        checkout = require_checkout(folder)
        Sources(checkout)  # If git itself is what fails, say that.
        raise no_project(checkout)
