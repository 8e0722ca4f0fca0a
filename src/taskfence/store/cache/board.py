"""The compiled board that hooks read. While it is current, opening it starts no process.

Its header lists witnesses: the refs and files that it was built from, as they then were.
"""

from __future__ import annotations

import os
import sys

from taskfence import __version__
from taskfence.core.board import Board
from taskfence.store.cache.table import Damaged, Table
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from taskfence.git.checkout import Checkout

# Raise the last number with any change to what is compiled or to how contracts are parsed.
PROGRAM = (__version__, sys.version_info[:2], 2)


class CachedBoard:
    """`trunk` is the commit in force; `trunk_tips` adds the local or remote twin of its branch."""

    def __init__(
        self, checkout: Checkout, header: dict[str, Any], look_up: Callable[[str], Any]
    ) -> None:
        self._checkout = checkout
        self._source = look_up
        self.branch: str = header["branch"]
        self.trunk: str = header["trunk"]
        self.trunk_tips: tuple[str, ...] = header["trunk_tips"]
        self.board = Board(self._look_up)

    def _look_up(self, key: str) -> Any:
        try:
            return self._source(key)
        except Damaged:
            from taskfence.store.cache.rebuild import rebuild_damaged

            self._source = rebuild_damaged(self._checkout)
            return self._source(key)


def open_board(checkout: Checkout) -> CachedBoard | None:
    """The repository's current board, or None if it is no taskfence project."""
    table = stored_table(checkout)
    if table and is_current(table):
        return CachedBoard(checkout, table.header, table.get)
    from taskfence.store.cache.rebuild import refresh

    return refresh(checkout)


def stored_table(checkout: Checkout) -> Table | None:
    try:
        table = Table(checkout.local("snapshot"))
    except Damaged:
        return None
    return table if table.header.get("for") == (PROGRAM, checkout.common_dir) else None


def is_current(table: Table) -> bool:
    return all(observe(path, was[0]) == was for path, was in table.header["witnesses"].items())


def observe(path: str, by_content: bool) -> tuple[bool, object]:
    """A witness. Refs are compared by content, and larger files by their signature."""
    if by_content:
        return True, storage.read(path)
    return False, storage.signature(os.path.realpath(path) if os.path.islink(path) else path)
