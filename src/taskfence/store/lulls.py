"""A lull is a time in which the record has nothing for a conversation, so its reads leave it shut.

Loading SQLite and the code around it is a third of a hook's cost. A lull is a small file, and
losing it costs only that. It is over when any of these happens:

- The record gets a notice for the conversation, or changes its row, as its other calls do.
- One of its files changes, or the contracts or the ledger do.
- Its time is up, so that the conversation is still heard from.
"""

from __future__ import annotations

import time

from taskfence.core.value import Value
from taskfence.system import storage
from taskfence.system.witnesses import Witnesses, unchanged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

FOLDER = "lulls"


class Lull(Value):
    folder: str  # Where the conversation stands.
    began: float
    lasts: float
    rules: Witnesses
    stamps: dict[str, str]  # Of its files, as the record has them.


def begin(checkout: Checkout, conversation: str, lull: Lull) -> None:
    """In a transaction of the record, as `end` is, so that no notice slips in between."""
    storage.write(_file(checkout, conversation), storage.seal(lull.fields()))


def end(checkout: Checkout, conversation: str) -> None:
    storage.remove(_file(checkout, conversation))


def goes_on(checkout: Checkout, conversation: str, folder: str) -> bool:
    if not (fields := storage.unseal(storage.read(_file(checkout, conversation)))):
        return False
    lull = Lull(**fields)
    return (
        lull.folder == folder
        and 0 <= time.time() - lull.began < lull.lasts
        and unchanged(lull.rules)
        and not storage.changed_among(lull.stamps)
    )


def _file(checkout: Checkout, conversation: str) -> str:
    return checkout.local(f"{FOLDER}/{storage.file_name(conversation)}")
