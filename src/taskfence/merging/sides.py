"""The sides that a checkout's work may conflict with, and a cache of what each has changed.

A hook loads this after every write. From the cache it learns, without starting git, that no other
side has changed the file. An answer that is missing counts as a change.
"""

from __future__ import annotations

import os

from taskfence.core.merge_rules import NUMBERED
from taskfence.core.value import Value
from taskfence.git.checkout import checkout_at, head_of, only_commits_led
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout
    from taskfence.merging.numbers import Numbered

    # Whether a path in a checkout may have been written or removed since a time, in nanoseconds.
    WasTouched = Callable[[Checkout, str, int], bool]


def all_checkouts(here: Checkout) -> list[Checkout]:
    """The main one first, unless the repository is bare."""
    linked = [each for each in here.linked_worktrees() if not each.is_scratch]
    if not here.name:
        return linked if here.only_holds_worktrees else [here, *linked]
    main = checkout_at(here.main_root) if os.path.exists(f"{here.common_dir}/index") else None
    return [main, *linked] if main else linked


def contenders(here: Checkout, board: Board | None) -> list[Checkout]:
    """Those whose work may yet be merged."""
    return [each for each in all_checkouts(here) if not (board and board.is_superseded(each.name))]


def is_alone(here: Checkout, board: Board, trunk: str) -> bool:
    """Whether nothing can conflict: the only checkout stands at the integration tip.

    Even there, a new file can take a number that an old one has.
    """
    has_numbers = any(kind == NUMBERED for kind, _ in board.merge_rules.values())
    is_the_only_one = [each.root for each in all_checkouts(here)] == [here.root]
    return not has_numbers and is_the_only_one and head_of(here).commit == trunk


class _OwnChanges(Value):
    """What a checkout had changed, committed or not, when git was asked."""

    asked_at: int
    paths: set[str]


class _TrunkChanges(Value):
    """What `trunk` has changed since `head` forked from it."""

    trunk: str
    head: str
    paths: set[str]


class KnownChanges:
    """For a write in `here`. `trunk` is the integration branch's tip."""

    def __init__(self, here: Checkout, board: Board, trunk: str) -> None:
        self.here, self.board, self.trunk = here, board, trunk
        self._trunk_listing = b""

    def suspects(self, paths: Collection[str], was_touched: WasTouched) -> list[Checkout]:
        """The other checkouts that may have changed one of `paths`, or taken its number."""
        places = [*paths, *{each.folder.rstrip("/") for each in self._numbered(paths).values()}]

        def is_suspect(other: Checkout) -> bool:
            if not (fields := storage.unseal(storage.read(_file(other, "own")))):
                return True
            known = _OwnChanges(**fields)
            return self._meet(paths, known.paths) or any(
                was_touched(other, place, known.asked_at) for place in places
            )

        others = (each for each in contenders(self.here, self.board) if each.root != self.here.root)
        return list(filter(is_suspect, others))

    def trunk_is_suspect(self, paths: Collection[str]) -> bool:
        _, head = head_of(self.here)
        if head == self.trunk:
            return False
        if not (fields := storage.unseal(storage.read(_file(self.here, "trunk")))):
            return True
        known = _TrunkChanges(**fields)
        # A commit leaves the fork where it was. A merge, a reset or a switch may move it.
        is_current = known.trunk == self.trunk and only_commits_led(self.here, known.head, head)
        return not is_current or self._meet(paths, known.paths)

    def trunk_has(self, path: str) -> bool:
        """As a file or a folder."""
        return b"\0" + os.fsencode(path) + b"\0" in self.list_trunk()

    def list_trunk(self) -> bytes:
        """Its id and its paths, each ended by a NUL. Git is asked once for each tip."""
        file, heading = self.here.local("conflicts/trunk-paths"), f"{self.trunk}\0".encode()
        listing = self._trunk_listing or storage.read(file) or b""
        if not listing.startswith(heading):
            from taskfence.git.snapshots import paths_in

            storage.publish(file, listing := heading + paths_in(self.here.git, self.trunk))
        self._trunk_listing = listing
        return listing

    def forget(self, other: Checkout) -> int:
        """Before git is asked again. Returns the time by the file system's clock, for `renew`."""
        storage.publish(_file(other, "own"), b"")
        return storage.changed_at(_file(other, "own"))

    def renew(self, other: Checkout, asked_at: int, paths: Collection[str]) -> None:
        known = _OwnChanges(asked_at, set(paths))
        storage.publish(_file(other, "own"), storage.seal(known.fields()))

    def renew_trunk(self, head: str, paths: Collection[str]) -> None:
        known = _TrunkChanges(self.trunk, head, set(paths))
        storage.publish(_file(self.here, "trunk"), storage.seal(known.fields()))

    def _meet(self, paths: Collection[str], changed: set[str]) -> bool:
        """As the same path, by a folder above or a file below, or by a number."""
        if not changed:
            return False
        steps = [path.split("/") for path in paths]
        above = {"/".join(names[: depth + 1]) for names in steps for depth in range(len(names))}
        below = tuple(f"{path}/" for path in paths)
        if above & changed or any(each.startswith(below) for each in changed):
            return True
        if not (numbered := self._numbered(paths)):
            return False
        from taskfence.merging.numbers import clashes

        return bool(clashes(self.board, numbered, changed, old=()))

    def _numbered(self, paths: Collection[str]) -> dict[str, Numbered]:
        if not self.board.merge_rules:
            return {}
        from taskfence.merging.numbers import numbered

        return {path: entry for path in paths if (entry := numbered(self.board, path))}


def _file(checkout: Checkout, whose: str) -> str:
    """In the checkout's own git directory, so that it is removed with a worktree."""
    return f"{checkout.git_dir}/taskfence/conflicts/{whose}-paths-changed"
