"""Finding the ignored files of a checkout that no tool has plainly made. Paths are absolute."""

from __future__ import annotations

import os

from taskfence.core import ignored
from taskfence.core.layout import is_inside, lies_in
from taskfence.core.value import Value
from taskfence.git.checkout import checkout_at, checkouts_around
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout

_MOST_CROWDS = 10  # A folder with more of them is generated as a whole.


class _Contents(Value):
    files: list[str]
    crowds: int = 0  # How many generated parts were passed over.


class IgnoredSearch:
    def __init__(self, guarded: GuardedCheckout) -> None:
        self._checkout, self._board = guarded.checkout, guarded.board
        self._root = guarded.checkout.root
        self._generated: dict[str, bool] = {}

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
            name, is_file = self._checkout.relative(path), bool(storage.stamp(path))
            marks = () if is_file else (f"{path}/{each}" for each in ignored.MARKS_OF_GENERATED)
            self._generated[path] = (
                os.path.basename(path) in (".git", *ignored.GENERATED_FOLDERS)
                or self._is_generated(os.path.dirname(path))
                or self._board.is_disposable(name if is_file else f"{name}/*")
                or any(map(os.path.lexists, marks))
            )
        return self._generated[path]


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
