"""What a command gives back when it succeeds."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from taskfence.core.hints import Hint
from taskfence.core.value import Value

Progress = Callable[[str], None]


class Outcome(Value):
    """`text` is for people; `status` and `data` make the JSON object. Both get the `hints`."""

    status: str
    text: str
    data: Mapping[str, Any] = {}
    hints: Sequence[Hint] = ()
