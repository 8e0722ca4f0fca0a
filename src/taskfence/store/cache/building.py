"""Making the stored table, with no more work than the change calls for."""

from __future__ import annotations

from taskfence.core.value import Value
from taskfence.store.table import DamagedTable, made_for, pack, store_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from taskfence.git.checkout import Checkout
    from taskfence.store.sources import Sources
    from taskfence.store.state import State
    from taskfence.store.table import Table


class Built(Value):
    header: dict[str, Any]
    look_up: Callable[[str], Any]


def build(state: State) -> Built:
    header = _header(state.checkout, state.sources, state.reads_history)
    entries = state.table | state.news()
    store_table(state.checkout, pack(header, entries))
    return Built(header, entries.get)


def restamp(checkout: Checkout, sources: Sources, table: Table) -> Built | None:
    """Gives the table a new header. None if its entries must be built again."""
    if sources.working_root:
        return None
    header = _header(checkout, sources, table.header["reads_history"])
    if header["inputs"] != table.header["inputs"]:
        return None
    try:
        store_table(checkout, table.with_header(header))
    except DamagedTable:
        return None
    return Built(header, table.get)


def _header(checkout: Checkout, sources: Sources, reads_history: bool) -> dict[str, Any]:
    return {
        "for": made_for(checkout),
        "witnesses": sources.witnesses,
        "inputs": sources.inputs(reads_history),
        "reads_history": reads_history,
        "ledger": sources.ledger,
        "branch": sources.branch,
        "trunk": sources.trunk,
        "trunk_tips": sources.trunk_tips,
    }
