"""The checkouts of a clone that people and agents work in, from files alone."""

from __future__ import annotations

import os

from taskfence.git.checkout import checkout_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout


def all_checkouts(here: Checkout) -> list[Checkout]:
    """The main one first, unless the repository is bare."""
    linked = [each for each in here.linked_worktrees() if not each.is_scratch]
    if not here.name:
        return [here, *linked]
    main = checkout_at(here.main_root) if os.path.exists(f"{here.common_dir}/index") else None
    return [main, *linked] if main else linked
