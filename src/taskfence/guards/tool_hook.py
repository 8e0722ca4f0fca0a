"""What a client's hook runs. It answers in the client's protocol, and allows by saying nothing."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`.
import sys

from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.text import printable_lines
from taskfence.guards.clients import AFTER, BEFORE, CLIENTS, START, sender_of
from taskfence.guards.payloads import MAX_BYTES, ToolCall, read_payload
from taskfence.guards.visit import Visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from taskfence.guards.clients import Json

# A client lets the call through when its hook times out, so the hook must give up first.
DEADLINE_SECONDS = 8


def run(client_name: str, brief: Callable[[str, str], str]) -> int:
    named = sender = CLIENTS[client_name]
    _signal.signal(_signal.SIGALRM, _give_up)
    _signal.alarm(DEADLINE_SECONDS)
    visit = None
    try:
        payload = read_payload(sys.stdin.buffer.read(MAX_BYTES + 1))
        sender = sender_of(payload, named)
        visit = Visit(ToolCall(payload, sender))
        if text := _handle(visit, brief):
            event = visit.call.event_name
            _reply(named.context(event, text) | sender.context(event, text))
    except Exception as error:  # Whatever went wrong, a crash would let the write through.
        _signal.alarm(0)
        if visit is None or visit.must_be_judged or isinstance(error, Refused):
            reason = printable_lines(f"taskfence: {_explain(error)}")
            _reply(named.denial(reason) | sender.denial(reason))
    return 0


def _handle(visit: Visit, brief: Callable[[str, str], str]) -> str:
    """Raises to deny. What it returns is told to the model."""
    call = visit.call
    if call.event == BEFORE:
        from taskfence.guards.before import guard

        guard(visit)
    elif call.event == AFTER and call.command:
        from taskfence.guards.aftermath import review

        return printable_lines(review(visit))
    elif call.event == START and visit.home:
        visit.check_in(writes=False)
        return printable_lines(brief(call.cwd, call.conversation))
    return ""


def _explain(error: Exception) -> str:
    if isinstance(error, Refused):
        return str(error)
    cause = (
        error
        if isinstance(error, TaskfenceError)
        else f"{error!r}\nTo find out more:\n  taskfence doctor"
    )
    return f"could not judge this call, so it did not run: {cause}"


def _give_up(*_signal_and_frame: object) -> None:
    raise TaskfenceError(
        f"there was no verdict within the deadline of {DEADLINE_SECONDS} seconds.",
        "Run this, which has no deadline, then try again:\n  taskfence doctor",
    )


def _reply(answer: Json) -> None:
    import json

    print(json.dumps(answer))
