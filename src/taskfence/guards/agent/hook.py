"""What a client's hook runs. It answers in the client's protocol, and allows by saying nothing."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`.
import os
import sys

from taskfence.clients import BEFORE, CLIENTS, sender_of
from taskfence.clients.payloads import MAX_BYTES, ToolCall, read_payload
from taskfence.core.text import printable_lines
from taskfence.errors import broken_installation
from taskfence.guards.agent import quiet_reads
from taskfence.guards.agent.answers import DEADLINE_SECONDS, Answer, Overdue, denial, not_judged
from taskfence.store import installation, marks
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from taskfence.clients import Client
    from taskfence.guards.agent.handling import Brief


def run(client_name: str, brief: Brief) -> int:
    _signal.signal(_signal.SIGALRM, _give_up)
    _signal.alarm(DEADLINE_SECONDS)
    given = answer(client_name, lambda: sys.stdin.buffer.read(MAX_BYTES + 1), brief)
    _signal.alarm(0)
    for line in filter(None, (given.preface, given.reply)):
        print(quick_json.dumps(line))
    if given.denial and CLIENTS[client_name].shell_may_print(os.environ):
        # A reply that follows other output is not read. This exit code denies all the same.
        print(given.denial, file=sys.stderr)
        return 2
    return 0


def answer(client_name: str, read_input: Callable[[], bytes], brief: Brief) -> Answer:
    """The hook is in the settings of the `named` client. Another `sender` may have borrowed it."""
    named = sender = CLIENTS[client_name]
    call = None
    try:
        data = read_input()
        payload = read_payload(data)
        sender = sender_of(payload, named)
        call = ToolCall(payload, sender)
        if _is_left_to_another_hook(call, data, named, sender):
            return Answer({})
        if sender is named and quiet_reads.is_quiet(call):
            marks.before(call.conversation, call.id, needs_after=False)
            return Answer({})
        from taskfence.guards.agent.handling import handle
    except (Exception, Overdue) as error:  # A crash would let the write through.
        if call and not _must_deny(call, error):
            raise  # The client shows a warning, and goes on.
        return denial(printable_lines(not_judged(error)), named, sender)
    return handle(call, named, sender, brief)


def _must_deny(call: ToolCall, error: BaseException) -> bool:
    """A broken installation is treated as a missing one: a command may only read, or mend it."""
    return call.event == BEFORE and not (call.command and broken_installation(error))


def _is_left_to_another_hook(call: ToolCall, data: bytes, named: Client, sender: Client) -> bool:
    if sender is not named:
        from taskfence.guards.agent.borrowed_hooks import is_answered_elsewhere

        if is_answered_elsewhere(call, sender, data):
            return True
    if not installation.is_global():
        return False
    from taskfence.guards.agent.twin_hooks import was_taken_by_its_twin

    return was_taken_by_its_twin(named.name, data)


def _give_up(*_signal_and_frame: object) -> None:
    raise Overdue
