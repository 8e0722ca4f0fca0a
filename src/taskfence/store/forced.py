"""What a person has forced past this clone's commit guard, and may therefore push."""

import json
from collections.abc import Iterable, Mapping

from taskfence.git.checkout import Checkout
from taskfence.git.objects import Entry
from taskfence.system import storage

_FILE = "forced"
_LIMIT = 1 << 20


def remember(checkout: Checkout, paths: Iterable[str], files: Mapping[str, Entry]) -> bool:
    """`files` are those of the forced commit. Content outlasts an amend or a rebase; ids do not."""
    lines = b"\n".join(_line(path, files) for path in paths)
    return not lines or storage.append(checkout.local(_FILE), lines, _LIMIT)


def among(checkout: Checkout, paths: Iterable[str], files: Mapping[str, Entry]) -> set[str]:
    """The paths that `files` has exactly as they were forced."""
    kept = (storage.read(checkout.local(name)) or b"" for name in (_FILE, f"{_FILE}.old"))
    lines = {line for text in kept for line in text.splitlines()}
    return {path for path in paths if _line(path, files) in lines}


def _line(path: str, files: Mapping[str, Entry]) -> bytes:
    entry = files.get(path)
    return json.dumps([path, entry.mode, entry.id] if entry else [path]).encode()
