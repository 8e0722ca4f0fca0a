"""Some clients run the hooks in another's settings too. One call still gets one answer."""

from __future__ import annotations

import os

from taskfence.clients import START
from taskfence.git.checkout import checkouts_around
from taskfence.store import installation
from taskfence.store.record.conversations import GREETED, THE_CLONE, Conversations
from taskfence.store.standing import holds_home
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients import Client
    from taskfence.clients.payloads import ToolCall
    from taskfence.git.checkout import Checkout

_USERS_SWITCHES = ("settings.json", "config.json")


def is_answered_elsewhere(call: ToolCall, sender: Client, payload: bytes) -> bool:
    """By a hook in the sender's own settings, or by the same hook in a second settings file."""
    home = next(iter(checkouts_around(call.cwd)), None)
    root = call.workspace or (home.root if home else "")
    text = _own_settings(sender, f"{root}/{sender.settings}") if root else ""
    if home and installation.is_global() and not holds_home(home):
        text += _users_settings(sender)
    kind = sender.events.get(call.event_name)
    if any(f'"{name}"' in text for name, each in sender.events.items() if each == kind):
        return True
    # Two hooks would repeat only the brief, since a notice is given out once anyway.
    return call.event == START and home is not None and _was_greeted(home, payload)


def _was_greeted(checkout: Checkout, payload: bytes) -> bool:
    """False for the first hook to ask about this very event."""
    if not os.path.isdir(checkout.local("")):
        return False
    memory, event = Conversations.of(checkout), f"{storage.digest(payload):x}"
    with memory.record:
        was_greeted = event in memory.recall(THE_CLONE, GREETED)
        memory.remember(THE_CLONE, GREETED, [event])
    return was_greeted


def _users_settings(client: Client) -> str:
    """A file of hooks may lie in a folder of such, below the settings that switch them off."""
    folder = client.user_file.removesuffix(client.user_settings)
    switches = b"".join(storage.read(f"{folder}{name}") or b"" for name in _USERS_SWITCHES)
    is_off = any(key.encode() in switches for key in client.off_switches)
    return "" if is_off else _own_settings(client, client.user_file)


def _own_settings(client: Client, file: str) -> str:
    """Nothing, unless they hold taskfence's hooks and nothing that might switch those off."""
    text = os.fsdecode(storage.read(file) or b"")
    is_in_force = "taskfence" in text and not any(key in text for key in client.off_switches)
    return text if is_in_force else ""
