"""What `init` and `uninstall` decided for a clone or a user."""

from __future__ import annotations

import os

from taskfence.system import quick_json, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Json
    from taskfence.git.checkout import Checkout

# Both lie beside the launcher, and not among the files that can be made again.
OFF = "taskfence.off"
SETTINGS_LIST = "taskfence-settings"  # For each client, its `worktree_needs` and its settings.
# From the home folder, and not from XDG_DATA_HOME, which an editor's or a daemon's hooks may lack.
GLOBAL_LAUNCHER = ".local/share/taskfence/launcher"
GLOBAL_VARIABLE = "TASKFENCE_GLOBAL_HOOK"  # The launcher of `init --global` sets it.


def global_launcher() -> str:
    return os.path.expanduser(f"~/{GLOBAL_LAUNCHER}")


def global_receipt() -> str:
    """What `init --global` changed, as JSON. Its `clients` are by the path of their settings."""
    return f"{os.path.dirname(global_launcher())}/installed.json"


def global_settings() -> list[str]:
    """The files to which `init --global` added hooks."""
    return list(object_in(storage.read(global_receipt()) or b"").get("clients", ()))


def has_global_hooks(settings: str | os.PathLike[str]) -> bool:
    return GLOBAL_LAUNCHER.encode() in (storage.read(os.fspath(settings)) or b"")


def global_notes() -> str:
    """The folder in which two hooks of one call agree on which of them answers."""
    return f"{os.path.dirname(global_launcher())}/calls"


def is_global() -> bool:
    """Whether this user has run `init --global`."""
    return os.path.exists(global_launcher())


def is_switched_off(checkout: Checkout) -> bool:
    """After `uninstall`, committed settings still call the hook."""
    return os.path.exists(f"{checkout.common_dir}/{OFF}")


def listed_settings(checkout: Checkout) -> list[str]:
    lines = storage.read_line(f"{checkout.common_dir}/{SETTINGS_LIST}").splitlines()
    return [line.partition(" ")[2] for line in lines]


def object_in(data: bytes) -> Json:
    try:
        value = quick_json.loads(data.decode())
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
