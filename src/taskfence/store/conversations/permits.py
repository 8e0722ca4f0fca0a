"""Leave for a conversation to put back what its own command spoiled."""

from __future__ import annotations

from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout


def permits(checkout: Checkout, conversation: str) -> dict[str, str]:
    """The spoiled paths that nobody has touched since, with the kind of write that undoes each."""
    stored = storage.unseal(storage.read(_file(checkout, conversation))) or {}
    return {path: kind for path, (kind, seen) in stored.items() if storage.signature(path) == seen}


def permit(checkout: Checkout, conversation: str, paths: dict[str, str]) -> None:
    wanted = permits(checkout, conversation) | paths
    stored = {path: (kind, storage.signature(path)) for path, kind in wanted.items()}
    storage.publish(_file(checkout, conversation), storage.seal(stored))


def _file(checkout: Checkout, conversation: str) -> str:
    return checkout.local(f"undo/{storage.file_name(conversation)}")
