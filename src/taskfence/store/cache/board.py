"""The compiled board that hooks read. While it is current, opening it starts no process."""

from __future__ import annotations

from taskfence.core.board import Board
from taskfence.store.table import DamagedTable, Table, stored_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from taskfence.git.checkout import Checkout
    from taskfence.system.witnesses import Witnesses


class CachedBoard:
    """`trunk` is the commit in force; `trunk_tips` adds the local or remote twin of its branch.

    `ledger` is the ledger's head, or nothing before its first event.
    """

    def __init__(
        self,
        checkout: Checkout,
        header: dict[str, Any],
        look_up: Callable[[str], Any],
        table: Table | None = None,
    ) -> None:
        self.table = table  # None if it has only just been compiled.
        self._checkout = checkout
        self._source = look_up
        self._found: dict[str, Any] = {}  # The files of a folder ask for the same keys.
        self.branch: str = header["branch"]
        self.trunk: str = header["trunk"]
        self.trunk_tips: tuple[str, ...] = header["trunk_tips"]
        self.ledger: str = header["ledger"]
        self.witnesses: Witnesses = header["witnesses"]
        self.board = Board(self._look_up)

    def news(self, name: str) -> list[tuple[str, float, dict[str, str]]]:
        """The ledger's latest events that concern this name: id, time and a `Notice`'s fields."""
        return self._look_up(f"news:{name}") or []

    def _look_up(self, key: str) -> Any:
        if key not in self._found:
            self._found[key] = self._read(key)
        return self._found[key]

    def _read(self, key: str) -> Any:
        try:
            return self._source(key)
        except DamagedTable:
            from taskfence.store.cache.upkeep import rebuild

            self._source = rebuild(self._checkout).look_up
            return self._source(key)


def open_board(checkout: Checkout) -> CachedBoard | None:
    """The repository's current board, or None if it is no taskfence project."""
    table = stored_table(checkout)
    if table and table.is_current():
        return CachedBoard(checkout, table.header, table.get, table)
    from taskfence.store.cache.upkeep import refresh

    built = refresh(checkout)
    return CachedBoard(checkout, built.header, built.look_up) if built else None
