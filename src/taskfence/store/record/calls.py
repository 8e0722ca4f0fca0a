"""The tool calls that have been allowed, and whose changes have not all been seen yet.

Some clients' shells carry no conversation id, so a command run there finds its caller here too.
"""

from __future__ import annotations

from taskfence.clients import CLIENTS
from taskfence.core.authorship import BACKGROUND_COUNTS_FOR, LONGEST_CALL
from taskfence.core.value import Value
from taskfence.store.record.database import Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from taskfence.store.record.database import Record

COMMIT = ["git", "commit"]


class Start(Value):
    """A checkout as a call found it. `bookmark` is where its reflog ended."""

    bookmark: int
    branch: str
    commit: str


class Call(Row):
    table = "calls"
    decoders = {
        **dict.fromkeys(("roots", "named", "commands", "committing", "stashes"), list),
        "starts": lambda starts: {root: Start.of_fields(each) for root, each in starts.items()},
    }

    id: str
    conversation: str
    began: float
    is_shell: bool = False
    has_lapsed: bool = False  # Its conversation has gone on with no word of it.
    waits: bool = False

    # What it may change beyond the writes that it announced.
    began_on_disk: int = 0  # In nanoseconds, by the clock that stamps files.
    reach: str = ""  # One of `core.changes`' kinds of command, or nothing.
    roots: Sequence[str] = ()  # The checkouts where it runs.
    named: Sequence[str] = ()  # The paths that its scripts are given.
    goes_on: bool = False  # Its line leaves something running.
    left_at: float = 0  # When it returned, and left something running.

    # Who runs it.
    name: str = ""
    is_integrator: bool = False
    commands: Sequence[list[str]] = ()  # The taskfence arguments, or `COMMIT`, seen in its line.
    is_used: bool = False  # One of those has run.
    is_newly_bound: bool = False
    client_pid: int = 0

    # What it does to history.
    starts: Mapping[str, Start] = {}  # By checkout.
    committing: Sequence[str] = ()  # The paths that its `git commit` was seen to take.
    moves_head: bool = False
    stashes: Sequence[str] | None = None  # The stash list before it, if it uses that.

    @property
    def counts_until(self) -> float:
        """A call that its person declined is never reported as finished."""
        return self.left_at + BACKGROUND_COUNTS_FOR if self.left_at else self.began + LONGEST_CALL

    def may_run_on(self, client: str) -> bool:
        """Past its turn's end. Any other call that is still open then was abandoned."""
        is_unreported = client in CLIENTS and CLIENTS[client].leaves_commands_unreported
        return bool(self.left_at or (self.is_shell and is_unreported))


class Calls:
    def __init__(self, record: Record) -> None:
        self._record = record

    def get(self, call_id: str) -> Call | None:
        return next(iter(self._record.select(Call, "WHERE id = ?", call_id)), None)

    def of(self, conversation: str) -> list[Call]:
        """Newest first."""
        return self._record.select(Call, "WHERE conversation = ? ORDER BY began DESC", conversation)

    def in_shells(self) -> list[Call]:
        """Those that may run git, taskfence or a script, newest first."""
        clause = "WHERE reach != '' OR commands != '[]' OR starts != '{}' ORDER BY began DESC"
        return self._record.select(Call, clause)

    def commands(self) -> list[Call]:
        """Those that may change files which they did not announce."""
        return self._record.select(Call, "WHERE reach != ''")

    def lapse(self, call_id: str) -> None:
        self._record.write("UPDATE calls SET has_lapsed = 1, waits = 0 WHERE id = ?", call_id)

    def stop_waiting(self, conversation: str) -> None:
        self._record.write("UPDATE calls SET waits = 0 WHERE conversation = ?", conversation)

    def put(self, call: Call) -> None:
        self._record.put(call)

    def end(self, call_id: str) -> None:
        with self._record:
            self._record.write("DELETE FROM announcements WHERE call = ?", call_id)
            self._record.write("DELETE FROM calls WHERE id = ?", call_id)

    def use(self, call: Call) -> bool:
        """Note that an announced command has run. True for the first to say so."""
        with self._record:
            if (now := self.get(call.id)) is None or now.is_used:
                return False
            self.put(now.replace(is_used=True))
            return True
