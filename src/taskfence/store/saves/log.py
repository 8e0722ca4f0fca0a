"""The lines of the log of saves: reading them, and writing them anew."""

import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

from taskfence.core.prompts import first_words
from taskfence.errors import TaskfenceError
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FORMAT, Saves, Version
from taskfence.system import storage

Entry = dict[str, Any]

_NUMBERS = ("format", "at", "mode", "size")
_TEXTS = ("copy", "event", "checkout", "worktree", "path", "head", "author", "label", "by")
_QUOTED_PROMPT = re.compile(r'(conversation|subagent) "([^"]*)"')


@dataclass(frozen=True)
class Log:
    """`entries` are oldest first, and their labels are safe to show even if the file's are not."""

    entries: list[Entry]
    needs_scrubbing: bool


def read(store: Saves) -> Log:
    """A line that a kill or a full disk cut short is passed over."""
    try:
        with open(store.log, "rb") as file:
            lines = file.readlines()
    except FileNotFoundError:
        lines = []
    entries, needs_scrubbing = [], False
    for line in filter(bytes.strip, lines):
        if entry := _parse(line):
            entries.append(entry | {key: _scrubbed(entry[key]) for key in ("label", "by")})
            needs_scrubbing |= entries[-1] != entry
        else:
            needs_scrubbing |= rb"\"" in line  # It may quote a prompt.
    return Log(entries, needs_scrubbing)


def rewrite(store: Saves, entries: list[Entry]) -> None:
    """The caller holds the lock alone."""
    for name in storage.names_in(store.folder):
        if name.endswith(".tmp"):  # From a rewrite that was killed.
            storage.remove(f"{store.folder}/{name}")
    storage.replace(store.log, "".join(f"{json.dumps(each)}\n" for each in entries).encode())


def version_of(entry: Entry) -> Version:
    return Version(entry["copy"], entry["mode"], entry["size"])


def id_of(entry: Entry) -> str:
    return copies.save_id(entry["worktree"], entry["path"], version_of(entry))


def _parse(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    if not isinstance(entry, dict):
        return None
    if isinstance(entry.get("format"), int) and entry["format"] > FORMAT:
        raise TaskfenceError(
            f"the saves have format {entry['format']}, and this taskfence reads format {FORMAT}.",
            "Please upgrade taskfence. The saves are unchanged.",
        )
    has_numbers = all(isinstance(entry.get(key), int | float) for key in _NUMBERS)
    return entry if has_numbers and all(isinstance(entry.get(key), str) for key in _TEXTS) else None


@cache
def _scrubbed(text: str) -> str:
    """A stored label may quote the start of a prompt as it was typed."""

    def with_safe_words(match: re.Match[str]) -> str:
        kind, quoted = match.groups()
        is_cut_short = quoted.endswith("...")  # Its last word may be the start of a secret.
        words = first_words(quoted.rpartition(" ")[0] if is_cut_short else quoted)
        return f'{kind} "{words}"' if words else kind

    return _QUOTED_PROMPT.sub(with_safe_words, text)
