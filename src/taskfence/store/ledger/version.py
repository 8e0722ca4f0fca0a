"""One version of the ledger: JSON files in a commit whose message lists the events that made it."""

import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

from taskfence.core.records import Records, no_records
from taskfence.core.text import step
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.process import Git
from taskfence.store.ledger.events import Event, commit_message
from taskfence.store.sources import LEDGER_REF

FORMAT = 1

_HEADER_FILE = "ledger.json"
# Tasks are spread over files, so that an event stores a small part of a large board again.
_TASK_FILES = 64


class Ledger:
    """Change `records`, then `commit` them. That moves no ref."""

    def __init__(self, git: Git, head: str) -> None:
        self._git = git
        self.head = head
        self._entries = objects.list_tree(git, head) if head else {}
        wanted = {entry.id for entry in self._entries.values() if entry.kind == "blob"}
        self._blobs = objects.read_blobs(git, wanted)
        self._header = self._read_header() if head else {"format": FORMAT}
        self.records: Records = no_records()
        for name in self._record_files():
            self.sections[_section_of(name)] |= self._read(name)

    @property
    def sections(self) -> dict[str, dict[str, Any]]:
        return cast("dict[str, dict[str, Any]]", self.records)

    @property
    def was_shared(self) -> bool:
        """Whether this version won on a remote, which must therefore still have it."""
        return bool(self._header.get("shared"))

    def commit(self, events: Sequence[Event], shared: bool, other_parent: str = "") -> str:
        files: dict[str, dict[str, Any]] = defaultdict(
            dict, {name: {} for name in self._record_files()}
        )
        for section, records in self.sections.items():
            for key, record in records.items():
                files[_file_for(section, key)][key] = record
        files[_HEADER_FILE] = self._header | {"shared": shared}
        entries = dict(self._entries)
        for name, content in files.items():
            if name not in entries or content != self._read(name):
                text = json.dumps(content, indent=1, sort_keys=True) + "\n"
                entries[name] = objects.Entry(
                    "100644", "blob", objects.write_blob(self._git, text.encode())
                )
        listing = "".join(f"{e.mode} {e.kind} {e.id}\t{name}\0" for name, e in entries.items())
        tree = self._git.run("mktree", "-z", stdin=os.fsencode(listing)).text
        parents = [parent for parent in (self.head, other_parent) if parent]
        author = objects.as_taskfence(self._git)
        return objects.write_commit(author, tree, parents, commit_message(events), "--no-gpg-sign")

    def _record_files(self) -> list[str]:
        return [name for name in self._entries if _section_of(name) in self.records]

    def _read_header(self) -> dict[str, Any]:
        header = self._read(_HEADER_FILE)
        version = header.get("format")
        if not isinstance(version, int) or version < 1:
            raise damaged(f"{_HEADER_FILE} has no format number")
        if version > FORMAT:
            raise TaskfenceError(
                f"the ledger has format {version}, and this taskfence reads format {FORMAT}.",
                "Please upgrade taskfence. The ledger is unchanged.",
            )
        return header

    def _read(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads(self._blobs[self._entries[name].id])
        except (KeyError, ValueError):
            raise damaged(f"{name} is missing or is not JSON") from None
        if not isinstance(content, dict):
            raise damaged(f"{name} is not a JSON object")
        return content


@contextmanager
def records_trusted() -> Iterator[None]:
    """Checking every record's shape would slow every command, so a bad one is caught in use."""
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(f"a record is malformed ({error!r})") from None


def damaged(cause: str) -> TaskfenceError:
    return TaskfenceError(
        f"the ledger ({LEDGER_REF}) is damaged: {cause}.",
        step(
            "Find its last sound version, and go back to that",
            f"git reflog {LEDGER_REF}",
            f"git update-ref {LEDGER_REF} '{LEDGER_REF}@{{1}}'",
        ),
    )


def _file_for(section: str, key: str) -> str:
    if section != "tasks":
        return f"{section}.json"
    return f"tasks-{zlib.crc32(key.encode()) % _TASK_FILES:02}.json"


def _section_of(name: str) -> str:
    return name.removesuffix(".json").partition("-")[0] if name.endswith(".json") else ""
