"""Who has been seen in this clone: conversations' bindings, and owners' heartbeats."""

from __future__ import annotations

import os
import time

from taskfence.core.authorship import ENDED
from taskfence.store.conversations.records import Conversations
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

_A_PERSON = "person"


def binding(checkout: Checkout, conversation: str) -> str | None:
    """The conversation's name: empty if it is unbound, and None if it was never seen."""
    stored = storage.unseal(storage.read(_binding_file(checkout, conversation)))
    return None if stored is None else str(stored[1])


def bind(checkout: Checkout, conversation: str, name: str) -> bool:
    return storage.publish(
        _binding_file(checkout, conversation), storage.seal((conversation, name))
    )


def conversations(checkout: Checkout) -> dict[str, str]:
    folder = checkout.local("conversations")
    stored = (storage.unseal(storage.read(f"{folder}/{name}")) for name in storage.names_in(folder))
    return dict(filter(None, stored))


def beat(checkout: Checkout, owner: str, conversation: str = "") -> None:
    path = _beat_file(checkout, owner, conversation)
    try:
        os.utime(path)
    except OSError:
        storage.write(path, b"")


def leave(checkout: Checkout, owner: str, conversation: str) -> None:
    storage.remove(_beat_file(checkout, owner, conversation))


def last_beats(checkout: Checkout) -> dict[str, float]:
    """When each owner was last seen, by `storage.file_name` of the owner."""
    owners = storage.names_in(checkout.local("beats"))
    return {owner: max(_beats(checkout, owner).values(), default=0.0) for owner in owners}


def is_taken(checkout: Checkout, owner: str, conversation: str, within: float) -> bool:
    """Whether a live conversation other than this one goes by the name `owner`."""
    not_others = (_A_PERSON, storage.file_name(conversation))
    beats, known = _beats(checkout, storage.file_name(owner)), Conversations(checkout, within)
    others = [
        known.in_file(who)
        for who, when in beats.items()
        if who not in not_others and time.time() - when < within
    ]
    return any(record is None or known.state(record) != ENDED for record in others)


def has_left(checkout: Checkout, owner: str, within: float) -> bool:
    """Whether only conversations went by this name, none was launched by it, and all have ended."""
    beats, known = _beats(checkout, storage.file_name(owner)), Conversations(checkout, within)
    return bool(beats) and all(
        (record := known.in_file(who))
        and not record.was_launched_by_name
        and not ((heir := known.heir(record.id)) and heir.name == owner)
        for who in beats
    )


def _beats(checkout: Checkout, owner_folder: str) -> dict[str, float]:
    folder = checkout.local(f"beats/{owner_folder}")
    try:
        return {entry.name: entry.stat().st_mtime for entry in os.scandir(folder)}
    except OSError:
        return {}


def _beat_file(checkout: Checkout, owner: str, conversation: str) -> str:
    who = storage.file_name(conversation or _A_PERSON)
    return checkout.local(f"beats/{storage.file_name(owner)}/{who}")


def _binding_file(checkout: Checkout, conversation: str) -> str:
    return checkout.local(f"conversations/{storage.file_name(conversation)}")
