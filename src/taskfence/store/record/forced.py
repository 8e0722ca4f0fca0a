"""What a person has forced past this clone's commit guard, and may therefore push."""

import json
from collections.abc import Iterable, Mapping

from taskfence.git.objects import Entry
from taskfence.store.record.conversations import FORCED, THE_CLONE, Conversations


def remember(memory: Conversations, paths: Iterable[str], files: Mapping[str, Entry]) -> None:
    """`files` are those of the forced commit. Content outlasts an amend or a rebase; ids do not."""
    memory.remember(THE_CLONE, FORCED, (_item(path, files) for path in paths))


def among(memory: Conversations, paths: Iterable[str], files: Mapping[str, Entry]) -> set[str]:
    """The paths that `files` has exactly as they were forced."""
    forced = memory.recall(THE_CLONE, FORCED)
    return {path for path in paths if _item(path, files) in forced}


def _item(path: str, files: Mapping[str, Entry]) -> str:
    entry = files.get(path)
    return json.dumps([path, entry.mode, entry.id] if entry else [path])
