"""The rules of `[merge]`: how two tasks' changes to one file are joined."""

from __future__ import annotations

from taskfence.core.value import Value

TEXT, UNION, KEYS, NUMBERED, RUN = "text", "union", "keys", "numbered", "run"
NAMED_KINDS = (TEXT, UNION, KEYS, NUMBERED)  # `run` is written as a table, with its command.
DRIVEN_KINDS = (UNION, KEYS, RUN)  # These take the place of git's own merge of a file.


class MergeRule(Value):
    pattern: str
    kind: str
    command: str = ""
