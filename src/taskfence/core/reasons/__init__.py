"""Why a rule says no.

A refusal that one place makes is a plain `Reason`, written where it is raised. It gets a subclass,
whose constructor words it, when the core returns it, several places make it, or code asks which
it is.
"""

from collections.abc import Mapping, Sequence


class Reason:
    """`text` is for people, and so is a check's `output`, which is apart as it may hold secrets.
    The rest is for programs: `details` are keys of the refusal's JSON."""

    shows_codes = False  # Whether the message ends with the codes, for a reader who gets no JSON.

    def __init__(
        self,
        code: str | Sequence[str],
        text: str,
        status: str = "refused",
        details: Mapping[str, object] | None = None,
        output: str = "",
    ) -> None:
        self.codes = [code] if isinstance(code, str) else list(code)
        self.text = text
        self.output = output
        self.status = status
        self.details = dict(details or {})

    def restated(self, status: str, **details: object) -> "Reason":
        """A copy with another status and more details. The same fault in a branch blocks
        `deliver`, and is rework for `integrate`."""
        from copy import copy  # No hook needs it, and it would cost each denial 1.5 ms.

        other = copy(self)
        other.status, other.details = status, self.details | details
        return other

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.codes!r}, {self.text!r})"
