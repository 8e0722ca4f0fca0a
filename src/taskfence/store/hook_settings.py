"""Which of a checkout's files make a client call the guard."""

import os

from taskfence.clients import CLIENTS, Client
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import LAUNCHER
from taskfence.system import storage


def hook_settings(checkout: Checkout) -> list[str]:
    """The files through which clients call the guard in this checkout."""
    return [
        name
        for client in CLIENTS.values()
        for name in client.files
        if calls_the_guard(storage.read(f"{_read_from(checkout, client)}/{name}"))
    ]


def _read_from(checkout: Checkout, client: Client) -> str:
    """Some clients read the main checkout's settings, if the worktree has a folder for them."""
    folder = os.path.dirname(f"{checkout.root}/{client.settings}")
    borrows = checkout.name and client.worktree_needs == "folder" and os.path.isdir(folder)
    return checkout.main_root if borrows else checkout.root


def calls_the_guard(settings: bytes | None) -> bool:
    return LAUNCHER.encode() in (settings or b"")
