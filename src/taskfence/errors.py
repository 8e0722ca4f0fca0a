"""The two ways a request ends badly: a rule said no, or nothing could be decided."""

from __future__ import annotations

from taskfence.core.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

    from taskfence.core.hints import Hint
    from taskfence.core.reasons import Reason


class TaskfenceError(Exception):
    """Could not decide. What follows the `cause` is the next step: sentences, and hints."""

    def __init__(self, cause: str, hint: str | Hint = "", *more: str | Hint) -> None:
        from taskfence.core.hints import with_hints

        self.cause = cause
        self.hint = with_hints("", (hint, *more))
        self.hints = [each for each in (hint, *more) if not isinstance(each, str)]
        super().__init__(with_hints(cause, [self.hint]))


class Refused(Exception):
    """A rule said no. `reasons` holds its codes; `details` joins them in JSON output.

    `refused` makes each one.
    """

    def __init__(self, message: str, reason: Reason, hints: list[Hint]) -> None:
        super().__init__(message, reason, hints)  # All three, so that it can be pickled.
        self.reason = reason
        self.hints = hints
        self.reasons = list(reason.codes)
        self.status = reason.status
        self.details: dict[str, Any] = dict(reason.details)

    def __str__(self) -> str:
        return str(self.args[0])


def refused(reason: Reason, *hints: Hint | None, remark: str = "") -> Refused:
    """A hint that is None is left out, so that a caller can offer one on a condition.

    `remark` is a door's own last sentence.
    """
    from taskfence.core.hints import with_hints

    offered = list(dict.fromkeys(filter(None, hints)))
    codes = f"[{', '.join(reason.codes)}]" if reason.shows_codes else ""
    message = with_hints(reason.text, [reason.output, *offered, remark, codes])
    return Refused(message, reason, offered)


def broken_installation(error: BaseException) -> TaskfenceError | None:
    """If `error` came of importing a module, which says nothing of the user's input."""
    trace = error.__traceback__
    while trace and not _is_importing_a_library(trace):
        trace = trace.tb_next
    if not trace and not isinstance(error, ImportError):
        return None
    cause = " ".join(f"{type(error).__name__}: {error}".split())
    return TaskfenceError(f"this installation is broken ({cause}). Reinstall taskfence.")


def _is_importing_a_library(trace: TracebackType) -> bool:
    frame = trace.tb_frame
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return frame.f_code.co_name == "<module>" and package not in ("taskfence", "__main__")


def broken_contracts(problems: dict[str, str]) -> TaskfenceError:
    first, *others = problems.values()
    more = f"\n({counted(len(others), 'more contract')} cannot be read either.)" if others else ""
    return TaskfenceError(
        first + more,
        "Nothing else may be written until that is corrected, on the integration branch.",
    )
