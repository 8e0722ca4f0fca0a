"""The two ways a request ends badly: a rule said no, or nothing could be decided."""

from __future__ import annotations

from taskfence.core.text import counted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TaskfenceError(Exception):
    """Could not decide. `hint` is the next step."""

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(f"{cause}\n{hint}" if hint else cause)
        self.cause = cause
        self.hint = hint


class Refused(Exception):
    """A rule said no. `reasons` holds its codes; `details` joins them in JSON output."""

    def __init__(
        self, message: str, *reasons: str, status: str = "refused", **details: Any
    ) -> None:
        super().__init__(message)
        self.reasons = list(reasons)
        self.status = status
        self.details = details


def broken_contracts(problems: dict[str, str]) -> TaskfenceError:
    first, *others = problems.values()
    more = f"\n({counted(len(others), 'more contract')} cannot be read either.)" if others else ""
    return TaskfenceError(
        first + more,
        "Nothing else may be written until that is corrected, on the integration branch.",
    )
