"""What `init` and `uninstall` decided for this clone, and whether the guard still stands."""

from __future__ import annotations

import os

from taskfence.core import notices
from taskfence.core.notices import Notice
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

# Both lie beside the launcher, and not among the files that can be made again.
OFF = "taskfence.off"
SETTINGS_LIST = "taskfence-settings"  # For each client, its `worktree_needs` and its settings.


def is_switched_off(checkout: Checkout) -> bool:
    """After `uninstall`, committed settings still call the hook."""
    return os.path.exists(f"{checkout.common_dir}/{OFF}")


def listed_settings(checkout: Checkout) -> list[str]:
    lines = storage.read_line(f"{checkout.common_dir}/{SETTINGS_LIST}").splitlines()
    return [line.partition(" ")[2] for line in lines]


def lost_settings(checkout: Checkout) -> list[str]:
    """Those whose hooks a clean, a stash or a switch has taken out of the main checkout."""
    if not (names := listed_settings(checkout)):
        return []
    from taskfence.git.hook_files import LAUNCHER

    main = checkout.main_root
    root = main if os.path.exists(f"{main}/.git") else checkout.root
    return [n for n in names if LAUNCHER.encode() not in (storage.read(f"{root}/{n}") or b"")]


def lapses(checkout: Checkout) -> list[Notice]:
    """The guards that `init` installed, and that no longer fire."""
    from taskfence.git.hook_files import hooks_displaced

    displaced = [Notice(notices.HOOKS_DISPLACED)] if hooks_displaced(checkout) else []
    return displaced + [Notice(notices.SETTINGS_LOST, name) for name in lost_settings(checkout)]
