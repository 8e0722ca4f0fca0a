"""Shell calls that the tool hook has allowed and that have not been reported as finished.

Some clients' shells carry no conversation id, so a command run there finds out who it is from
these records. The check after a call finds its starting point here too.
"""

from __future__ import annotations

import os
import time

from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

COMMIT = ("git", "commit")

# A call whose permission prompt was declined is never reported as finished.
_FORGOTTEN_AFTER_NS = 6 * 3600 * 10**9


class Call:
    """`commands` are the taskfence arguments, or `COMMIT`, that the command line was seen to hold.

    `watched` has the root of each checkout in which it may write what could not be foreseen, with
    where that checkout's reflog then ended and whether it was in a merge. `pending` are the paths
    that others had been allowed to write and had not yet.
    """

    def __init__(
        self,
        id: str,
        conversation: str,
        actor: tuple[str, bool],
        commands: list[tuple[str, ...]],
        watched: dict[str, tuple[int, bool]],
        pending: list[str],
        newly_bound: bool,
        client_pid: int,
        started: int,
    ) -> None:
        self.id = id
        self.conversation = conversation
        self.actor = actor
        self.commands = commands
        self.watched = watched
        self.pending = pending
        self.newly_bound = newly_bound
        self.client_pid = client_pid
        self.started = started


def file_of(checkout: Checkout, call_id: str, suffix: str = "") -> str:
    return checkout.local(f"calls/{storage.file_name(call_id)}{suffix}")


def baseline_of(checkout: Checkout, call: Call, root: str) -> str:
    """The file that says what was uncommitted in a watched checkout when the call began."""
    return file_of(checkout, call.id, f".{list(call.watched).index(root)}")


def begin(checkout: Checkout, call: Call) -> bool:
    storage.remove(file_of(checkout, call.id, ".used"))
    return storage.write(file_of(checkout, call.id), storage.seal(vars(call)))


def find(checkout: Checkout, call_id: str) -> Call | None:
    return _read(file_of(checkout, call_id))


def end(checkout: Checkout, call: Call) -> None:
    storage.remove(file_of(checkout, call.id))
    storage.remove(file_of(checkout, call.id, ".used"))
    for root in call.watched:
        storage.remove(baseline_of(checkout, call, root))


def use(checkout: Checkout, call: Call) -> bool:
    """Note that an announced command has run. True for the first to say so."""
    return storage.write(file_of(checkout, call.id, ".used"), b"", os.O_EXCL)


def is_used(checkout: Checkout, call: Call) -> bool:
    return os.path.exists(file_of(checkout, call.id, ".used"))


def in_flight(checkout: Checkout) -> list[Call]:
    """Newest first."""
    folder, calls = checkout.local("calls"), []
    for name in storage.names_in(folder):
        changed_at = storage.changed_at(path := f"{folder}/{name}")
        if changed_at and time.time_ns() - changed_at > _FORGOTTEN_AFTER_NS:
            storage.remove(path)
        elif "." not in name and (call := _read(path)):
            calls.append(call)
    return sorted(calls, key=lambda call: -call.started)


def _read(path: str) -> Call | None:
    try:
        return Call(**storage.unseal(storage.read(path)))
    except TypeError:  # Damaged, or written by another release.
        return None
