"""Whether another side may have changed a file, told without starting git.

Git is asked once what a checkout has changed. Any later change there, committed or not, and
whoever made it, gives the file a later time.
"""

from __future__ import annotations

import os

from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout

_OWN_COMMITS = (b"commit: ", b"commit (amend): ")


class CheckoutChanges:
    """What is known of the changes in somebody else's checkout."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._names_file = own_file(checkout, "tracked")

    def may_include(self, board: Board, paths: Collection[str]) -> bool:
        if not (known := storage.unseal(storage.read(own_file(self.checkout, "changes")))):
            return True
        since, bookmark, changed = known
        return any(
            _is_among(board, path, changed)
            or self._was_touched(path, since, bookmark)
            or self._has_new_rival(board, path, since)
            for path in paths
        )

    def begin_survey(self) -> tuple[int, object]:
        """To be called before git is asked for the changes, so that none falls between."""
        from taskfence.git.snapshots import tracked_names

        storage.publish(self._names_file, tracked_names(self.checkout.git))
        return storage.changed_at(self._names_file), bookmark_of(self.checkout)

    def end_survey(self, start: tuple[int, object], changed: Collection[str]) -> None:
        storage.publish(own_file(self.checkout, "changes"), storage.seal((*start, set(changed))))

    def _was_touched(self, path: str, since: int, bookmark: object) -> bool:
        root = self.checkout.root
        if changed_at := storage.changed_at(f"{root}/{path}"):
            return changed_at >= since
        gone = path
        while (folder := os.path.dirname(gone)) and not os.path.lexists(f"{root}/{folder}"):
            gone = folder
        if storage.changed_at(f"{root}/{folder}") < since:
            return False
        if not os.path.isdir(f"{root}/{folder}") or has_left(self.checkout, bookmark):
            return True
        names, name = storage.read(self._names_file), b"\0" + os.fsencode(gone)
        return names is None or name + b"\0" in names or name + b"/" in names

    def _has_new_rival(self, board: Board, path: str, since: int) -> bool:
        if not _is_numbered(board, path):
            return False
        from taskfence.merging.numbers import numbered

        entry, root = numbered(board, path), self.checkout.root
        names = storage.names_in(f"{root}/{entry.folder}") if entry else []
        files = [entry.folder + name for name in names] if entry else []
        return _is_among(
            board, path, {each for each in files if storage.changed_at(f"{root}/{each}") >= since}
        )


class TrunkChanges:
    """What is known of the integration branch's changes since a checkout's branch left it."""

    def __init__(self, checkout: Checkout, trunk: str) -> None:
        self._checkout, self._trunk = checkout, trunk
        self._file = own_file(checkout, "trunk-changes")

    def may_include(self, board: Board, paths: Collection[str]) -> bool:
        if self._is_at_trunk():
            return False
        trunk, bookmark, changed = storage.unseal(storage.read(self._file)) or ("", None, ())
        if trunk != self._trunk or has_left(self._checkout, bookmark):
            return True
        return any(_is_among(board, path, changed) for path in paths)

    def record(self, bookmark: object, changed: Collection[str]) -> None:
        storage.publish(self._file, storage.seal((self._trunk, bookmark, set(changed))))

    def _is_at_trunk(self) -> bool:
        head = storage.read_line(f"{self._checkout.git_dir}/HEAD").removeprefix("ref: ")
        return self._trunk in (head, storage.read_line(f"{self._checkout.common_dir}/{head}"))


def own_file(checkout: Checkout, name: str) -> str:
    """It goes when the worktree does."""
    return f"{checkout.git_dir}/taskfence/conflicts/{name}"


def bookmark_of(checkout: Checkout) -> object:
    """The length of HEAD's reflog. Without that file, the index stands in: a move rewrites it."""
    log = storage.signature(f"{checkout.git_dir}/logs/HEAD")
    return log[2] if log else storage.signature(f"{checkout.git_dir}/index")


def has_left(checkout: Checkout, bookmark: object) -> bool:
    """Whether HEAD has moved since by anything but a commit, which alone keeps its fork."""
    now = bookmark_of(checkout)
    if not isinstance(now, int) or not isinstance(bookmark, int) or now <= bookmark:
        return now != bookmark
    added = storage.read(f"{checkout.git_dir}/logs/HEAD", now - bookmark) or b"?"
    return not all(line.partition(b"\t")[2].startswith(_OWN_COMMITS) for line in added.splitlines())


def _is_among(board: Board, path: str, changed: Collection[str]) -> bool:
    """As itself, by a folder above or a file below it, or by its number."""
    if not changed:
        return False
    names = path.split("/")
    if any("/".join(names[: depth + 1]) in changed for depth in range(len(names))):
        return True
    if _is_numbered(board, path):
        from taskfence.merging.numbers import clashes

        return bool(clashes(board, [path], changed, old=()))
    below = f"{path}/"
    return any(each.startswith(below) for each in changed)


def _is_numbered(board: Board, path: str) -> bool:
    rule = board.merge_rule(path)
    return rule is not None and rule.kind == "numbered"
