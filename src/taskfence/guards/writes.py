"""Where writes land: the real path of each, and its checkout."""

from __future__ import annotations

import os

from taskfence.system.paths import Speller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts


def by_checkout(
    checkouts: GuardedCheckouts, paths: Iterable[str]
) -> dict[GuardedCheckout, dict[str, str]]:
    """For each checkout, the real paths in it, by their name from its root."""
    grouped: dict[GuardedCheckout, dict[str, str]] = {}
    for path in paths:
        if guarded := checkouts.holding(path):
            grouped.setdefault(guarded, {})[guarded.checkout.relative(path)] = path
    return grouped


def real_path(folder: str, typed: str) -> str:
    """The folders above are resolved. A symlink that is itself named stays what it is."""
    parent, name = os.path.split(os.path.abspath(os.path.join(folder, typed)))
    return Speller().path(os.path.join(os.path.realpath(parent), name))
