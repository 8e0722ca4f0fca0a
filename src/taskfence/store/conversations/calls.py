"""Shell calls that the tool hook has allowed: those in flight, and when earlier ones ran.

Some clients' shells carry no conversation id, so a command run there finds out who it is from
these records. The check after a call finds its starting point here too.
"""

from __future__ import annotations

import os
import time

from taskfence.core.authorship import LONGEST_CALL
from taskfence.core.value import Value
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from taskfence.git.checkout import Checkout

    # A checkout as a call found it: where its reflog ended, whether it was in a merge, its branch
    # and its commit.
    Start = tuple[int, bool, str, str]

COMMIT = ("git", "commit")
# A call whose permission prompt was declined is never reported as finished.
_FORGOTTEN_AFTER_NS = 6 * 3600 * 10**9
_LOG, _LOG_LIMIT = "finished-calls", 1 << 20


class Call(Value):
    """`commands` are the taskfence arguments, or `COMMIT`, that the command line was seen to hold.

    `starts` has each checkout where it may change files that it did not name: through git, or,
    in those that are `watched`, through a script.
    """

    id: str
    conversation: str
    actor: tuple[str, bool]
    commands: list[tuple[str, ...]]
    starts: dict[str, Start]
    watched: list[str]
    committing: list[str]  # The paths that its `git commit` was seen to take.
    moves_head: bool
    stashes: list[str] | None  # The stash list before it, if it adds to that.
    newly_bound: bool
    client_pid: int


class Run(Value):
    """A call that may have changed files. Times are nanoseconds, as the files are stamped."""

    conversation: str
    actor: tuple[str, bool]
    roots: list[str]
    is_script: bool
    began: int
    logged: int

    @property
    def ended(self) -> int:
        """A call that was never reported as finished is logged when its conversation goes on."""
        return min(self.logged, self.began + LONGEST_CALL * 10**9)


def baseline_of(checkout: Checkout, call: Call, root: str) -> str:
    """The file that says what was uncommitted in a watched checkout when the call began."""
    return _file(checkout, call.id, f".{call.watched.index(root)}")


def begin(checkout: Checkout, call: Call) -> bool:
    storage.remove(_file(checkout, call.id, ".used"))
    return storage.write(_file(checkout, call.id), storage.seal(vars(call)))


def began_at(checkout: Checkout, call: Call) -> int:
    return storage.changed_at(_file(checkout, call.id))


def find(checkout: Checkout, call_id: str) -> Call | None:
    return _read(_file(checkout, call_id))


def end(checkout: Checkout, call: Call) -> None:
    if call.starts:
        line = storage.seal(vars(_run(checkout, call))).hex()
        storage.append(checkout.local(_LOG), line.encode(), _LOG_LIMIT)
    storage.remove(_file(checkout, call.id))
    storage.remove(_file(checkout, call.id, ".used"))
    for root in call.watched:
        storage.remove(baseline_of(checkout, call, root))


def use(checkout: Checkout, call: Call) -> bool:
    """Note that an announced command has run. True for the first to say so."""
    return storage.write(_file(checkout, call.id, ".used"), b"", os.O_EXCL)


def is_used(checkout: Checkout, call: Call) -> bool:
    return os.path.exists(_file(checkout, call.id, ".used"))


def was_seen(checkout: Checkout, payload: bytes) -> bool:
    """False for the first hook to ask about this very event."""
    file = _file(checkout, os.fsdecode(payload), ".seen")
    return not storage.write(file, b"", os.O_EXCL) and os.path.exists(file)


def in_flight(checkout: Checkout) -> list[Call]:
    """Newest first."""
    folder, calls = checkout.local("calls"), []
    for name in storage.names_in(folder):
        changed_at = storage.changed_at(path := f"{folder}/{name}")
        if changed_at and time.time_ns() - changed_at > _FORGOTTEN_AFTER_NS:
            storage.remove(path)
        elif "." not in name and (call := _read(path)):
            calls.append((changed_at, call))
    return [call for _, call in sorted(calls, key=lambda each: -each[0])]


def runs_since(checkout: Checkout, moment: int) -> list[Run]:
    """The calls that may have changed files at `moment` or later."""
    runs = [_run(checkout, call) for call in in_flight(checkout) if call.starts]
    for run in _finished(checkout):
        if run.logged < moment:
            break
        runs.append(run)
    return [run for run in runs if run.ended >= moment]


def _run(checkout: Checkout, call: Call) -> Run:
    began = began_at(checkout, call)
    roots, is_script = list(call.starts), bool(call.watched)
    return Run(call.conversation, call.actor, roots, is_script, began, time.time_ns())


def _finished(checkout: Checkout) -> Iterator[Run]:
    for name in (_LOG, f"{_LOG}.old"):
        for line in reversed((storage.read(checkout.local(name)) or b"").split()):
            try:
                yield Run(**storage.unseal(bytes.fromhex(line.decode())))
            except (TypeError, ValueError):  # Cut off, or damaged.
                continue


def _file(checkout: Checkout, call_id: str, suffix: str = "") -> str:
    return checkout.local(f"calls/{storage.file_name(call_id)}{suffix}")


def _read(path: str) -> Call | None:
    fields = storage.unseal(storage.read(path))
    is_ours = isinstance(fields, dict) and fields.keys() == set(Call.__match_args__)
    return Call(**fields) if is_ours else None  # Else damaged, or written by another release.
