"""The lines of the log of saves: reading them, and writing them anew."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

from taskfence.core.prompts import first_words
from taskfence.errors import TaskfenceError
from taskfence.store.saves import copies
from taskfence.store.saves.copies import FORMAT, Saves, Version
from taskfence.system import storage

Entry = dict[str, Any]
IsWanted = Callable[[str, str, str], bool]  # Given a line's `checkout`, `worktree` and `path`.

_numbers = itemgetter("format", "at", "mode", "size")
_texts = itemgetter(
    "copy", "event", "checkout", "worktree", "path", "head", "author", "label", "by"
)
_PLACE = re.compile(r'"checkout": "[^"]*", "worktree": "[^"]*", "path": "[^"\\]*"')
_QUOTED_PROMPT = re.compile(r'(conversation|subagent) "([^"]*)"')


class LogLine(NamedTuple):
    save_id: str
    entry: Entry
    text: str

    @classmethod
    def of(cls, entry: Entry, text: str = "") -> "LogLine":
        version = Version(entry["copy"], entry["mode"], entry["size"])
        save_id = copies.save_id(entry["worktree"], entry["path"], version)
        return cls(save_id, entry, text or json.dumps(entry))


class Log:
    """It is read a line at a time, since it may hold a hundred thousand."""

    def __init__(self, store: Saves) -> None:
        self._store = store
        self.needs_scrubbing = False  # As far as it has been read.

    def lines(self, is_wanted: IsWanted | None = None) -> Iterator[LogLine]:
        """Oldest first, with labels that are safe to show even if the file's are not.

        One that a kill or a full disk cut short is passed over. Some unwanted ones may be given.
        """
        for text in filter(_sieve(is_wanted), self._texts()) if is_wanted else self._texts():
            if not (entry := _parse(text)):
                self.needs_scrubbing |= r"\"" in text  # It may quote a prompt.
                continue
            labels = entry["label"], entry["by"]
            entry["label"], entry["by"] = safe = _scrubbed(labels[0]), _scrubbed(labels[1])
            self.needs_scrubbing |= safe != labels
            yield LogLine.of(entry, text if safe == labels else "")

    def rewrite(self, texts: Iterable[str]) -> None:
        """The caller holds the lock alone."""
        for name in storage.names_in(self._store.folder):
            if name.endswith(".tmp"):  # From a rewrite that was killed.
                storage.remove(f"{self._store.folder}/{name}")
        storage.replace(self._store.log, "\n".join([*texts, ""]).encode(), copies.PRIVATE)

    def _texts(self) -> Iterator[str]:
        try:
            with open(self._store.log, encoding="utf-8", errors="replace", newline="\n") as file:
                yield from filter(None, map(str.strip, file))
        except FileNotFoundError:
            return


def _sieve(is_wanted: IsWanted) -> Callable[[str], bool]:
    """Finding a line's file takes a tenth of the time that parsing it does."""

    @cache
    def is_wanted_place(place: str) -> bool:
        try:
            return is_wanted(*json.loads(f"{{{place}}}").values())
        except ValueError:
            return True

    return lambda text: not (found := _PLACE.search(text)) or is_wanted_place(found[0])


def _parse(text: str) -> Entry | None:
    try:
        entry = json.loads(text)
        if isinstance(found := entry["format"], int) and found > FORMAT:
            raise TaskfenceError(
                f"the saves have format {found}, and this taskfence reads format {FORMAT}.",
                "Please upgrade taskfence. The saves are unchanged.",
            )
        numbers, texts = set(map(type, _numbers(entry))), set(map(type, _texts(entry)))
    except (KeyError, TypeError, ValueError):
        return None
    return entry if numbers <= {int, float} and texts == {str} else None


@cache
def _scrubbed(text: str) -> str:
    """A stored label may quote the start of a prompt as it was typed."""

    def with_safe_words(match: re.Match[str]) -> str:
        kind, quoted = match.groups()
        is_cut_short = quoted.endswith("...")  # Its last word may be the start of a secret.
        words = first_words(quoted.rpartition(" ")[0] if is_cut_short else quoted)
        return f'{kind} "{words}"' if words else kind

    return _QUOTED_PROMPT.sub(with_safe_words, text)
