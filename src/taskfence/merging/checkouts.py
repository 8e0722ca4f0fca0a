"""The checkouts of a clone that people and agents work in, from files alone."""

from __future__ import annotations

import os

from taskfence.core.merge_rules import NUMBERED
from taskfence.git.checkout import checkout_at, head_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout


def all_checkouts(here: Checkout) -> list[Checkout]:
    """The main one first, unless the repository is bare."""
    linked = [each for each in here.linked_worktrees() if not each.is_scratch]
    if not here.name:
        return [here, *linked]
    main = checkout_at(here.main_root) if os.path.exists(f"{here.common_dir}/index") else None
    return [main, *linked] if main else linked


def is_alone(here: Checkout, board: Board, trunk: str) -> bool:
    """Whether nothing can conflict: the only checkout stands at the integration tip.

    Even there, a new file can take a number that an old one has.
    """
    has_numbers = any(kind == NUMBERED for kind, _ in board.merge_rules.values())
    return not has_numbers and len(all_checkouts(here)) == 1 and head_of(here)[1] == trunk
