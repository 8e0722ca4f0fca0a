"""What a tool hook answers, and how it words a failure of its own."""

from __future__ import annotations

from taskfence.core.value import Value
from taskfence.errors import TaskfenceError, broken_installation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients import Client, Json

# A client lets the call through when its hook times out, so the hook must give up first.
DEADLINE_SECONDS = 8


class Overdue(BaseException):
    """No `Exception`, so that code which survives its own failures cannot swallow it."""


class Answer(Value):
    """`reply` is in the protocols of the hook's client and of the one that called."""

    reply: Json
    preface: Json | None = None  # For the person, on a line of its own before the reply.
    denial: str = ""  # The reason, if the reply says no.


def denial(reason: str, named: Client, sender: Client) -> Answer:
    return Answer(named.denial(reason) | sender.denial(reason), denial=reason)


def not_judged(error: BaseException) -> str:
    return f"taskfence: could not judge this call, so it did not run: {cause_of(error)}"


def cause_of(error: BaseException) -> str:
    from taskfence.core.hints import Hint, taskfence

    if isinstance(error, TaskfenceError):
        return str(error)
    if isinstance(error, Exception) and (broken := broken_installation(error)):
        return str(broken)
    cause, purpose = f"this is a bug in taskfence: {error!r}", "To find out more"
    if isinstance(error, OSError):
        cause = str(error)
    elif isinstance(error, Overdue):
        cause = (
            f"there was no verdict within the deadline of {DEADLINE_SECONDS} seconds. "
            "If the call covers very many files, make it for one part of them at a time."
        )
        purpose = "Run this, which has no deadline, then try again"
    return str(TaskfenceError(cause, Hint(purpose, taskfence("doctor"))))
