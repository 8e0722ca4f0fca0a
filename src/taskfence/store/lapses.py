"""Whether the guards that `init` installed in a clone still stand."""

from __future__ import annotations

import os

from taskfence.core import notices
from taskfence.core.notices import Notice
from taskfence.git.hook_files import LAUNCHER, hooks_displaced
from taskfence.store.installation import listed_settings, object_in
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Client
    from taskfence.git.checkout import Checkout

_BEFORE_THE_FACTS = b"\n# For `status` and `doctor`: "  # In the launcher.


def lost_settings(checkout: Checkout) -> list[str]:
    """Those whose hooks a clean, a stash or a switch has taken out of the main checkout."""
    return [name for name, data in _settings(checkout).items() if LAUNCHER.encode() not in data]


def of(checkout: Checkout) -> list[Notice]:
    """The guards that `init` installed, and that no longer fire or that it must write again."""
    return [
        *([Notice(notices.HOOKS_DISPLACED)] if hooks_displaced(checkout) else []),
        *(Notice(notices.SETTINGS_LOST, name) for name in lost_settings(checkout)),
        *(Notice(notices.OUTDATED, name) for name in _outdated(checkout)),
    ]


def launcher_fault(launcher: str) -> str:
    """Why a launcher, and the hooks written with it, need `init`. Nothing if they do not."""
    from taskfence.store import hook_scripts

    if (script := storage.read(launcher)) is None:
        return "is missing"
    facts = object_in(script.partition(_BEFORE_THE_FACTS)[2].partition(b"\n")[0])
    if facts.get("edition") != hook_scripts.edition():
        return "is not as this version of taskfence writes it"
    gone = [path for path in facts["needs"] if not os.path.exists(path)]
    return f"needs {gone[0]}, which is gone" if gone else ""


def _outdated(checkout: Checkout) -> list[str]:
    from taskfence.clients import CLIENTS

    if not os.path.exists(launcher := f"{checkout.common_dir}/{LAUNCHER}"):
        return []
    clients = {name: client for client in CLIENTS.values() for name in client.files}
    return ["the git hooks"] * bool(launcher_fault(launcher)) + [
        name
        for name, data in _settings(checkout).items()
        if name in clients and LAUNCHER.encode() in data and _lacks_a_hook(clients[name], data)
    ]


def _lacks_a_hook(client: Client, data: bytes) -> bool:
    """A file with comments is left to `doctor`. After an upgrade, the launcher tells for it."""
    from taskfence.store import hook_scripts

    if client.plugin:
        return data.replace(b"\r\n", b"\n") != hook_scripts.plugin(client)
    hooks = object_in(data).get("hooks")
    return isinstance(hooks, dict) and bool(hook_scripts.missing_events(client, hooks))


def _settings(checkout: Checkout) -> dict[str, bytes]:
    """What each listed file holds in the main checkout."""
    if not (names := listed_settings(checkout)):
        return {}
    main = checkout.main_root
    root = main if os.path.exists(f"{main}/.git") else checkout.root
    return {name: storage.read(f"{root}/{name}") or b"" for name in names}
