"""Which rules a clone follows: its contracts, the defaults, or none.

After `init --global` hooks run in every repository, including one that a stranger wrote. So what
a repository supplies then counts only in a clone that its user has set up.
"""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.git.checkout import checkouts_around
from taskfence.git.hook_files import LAUNCHER
from taskfence.store import installation
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

CONTRACTS, DEFAULTS, LEFT_ALONE = "contracts", "defaults", "left alone"
_FILE = "follows"  # Keeps a clone's standing, so that its saves open after `uninstall --global`.
_OPENED = "opened"


def standing_of(checkout: Checkout) -> str:
    if checkout.is_bare or _has_had_init(checkout):
        return CONTRACTS
    if (kept := storage.read_line(checkout.local(_FILE))) in (CONTRACTS, DEFAULTS):
        return kept
    if not installation.is_global():
        return CONTRACTS
    if installation.is_switched_off(checkout) and checkout.has_config_section("taskfence"):
        return CONTRACTS  # It had `init`, from a version that kept no standing.
    return LEFT_ALONE if why_left_alone(checkout) else DEFAULTS


def why_left_alone(checkout: Checkout) -> str:
    """By the global hooks, if it never had `init`. Nothing if they guard it."""
    if installation.is_switched_off(checkout):
        return "`taskfence uninstall` was run in it"
    if holds_home(checkout):
        return "it holds your home folder"
    if _is_part_of_another(checkout):
        return "it is part of another repository"
    return "" if os.access(checkout.common_dir, os.W_OK) else "it is not yours to write"


def deciding_files(checkout: Checkout) -> list[str]:
    """Those whose change may change its standing."""
    files = [checkout.local(_FILE), installation.global_launcher()]
    return [] if _has_had_init(checkout) else files


def keep(checkout: Checkout, standing: str) -> None:
    if storage.read_line(checkout.local(_FILE)) != standing:
        storage.publish(checkout.local(_FILE), f"{standing}\n".encode())


def note_as_opened(checkout: Checkout) -> None:
    """A conversation began in it, so it is a project and no agent's throw-away clone."""
    storage.write(checkout.local(_OPENED), b"")


def is_a_project(checkout: Checkout) -> bool:
    return _has_had_init(checkout) or os.path.exists(checkout.local(_OPENED))


def holds_home(checkout: Checkout) -> bool:
    """A repository of dotfiles would take in every folder that has none of its own."""
    return is_inside(resolved(os.path.expanduser("~")), checkout.root.rstrip("/"))


def _has_had_init(checkout: Checkout) -> bool:
    return os.path.exists(f"{checkout.common_dir}/{LAUNCHER}")


def _is_part_of_another(checkout: Checkout) -> bool:
    """A submodule is, and so is any repository in a project, whose contracts may name its files."""
    return any(
        _has_had_init(outer) or is_inside(checkout.common_dir, outer.common_dir)
        for outer in checkouts_around(os.path.dirname(checkout.root))
        if outer.common_dir != checkout.common_dir and not holds_home(outer)
    )
