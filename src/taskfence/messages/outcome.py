"""What a command gives back when it succeeds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from taskfence.core.hints import Hint

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Outcome:
    """`text` is for people; `status` and `data` make the JSON object. Both get the `hints`."""

    status: str
    text: str
    data: dict[str, Any] = field(default_factory=dict)
    hints: Sequence[Hint] = ()
