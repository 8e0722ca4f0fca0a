"""One version of the ledger: JSON files in a commit whose message lists the events that made it."""

import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, cast

from taskfence.core.hints import Hint
from taskfence.core.records import Records, no_records
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.store import code_key
from taskfence.store.ledger import shapes
from taskfence.store.ledger.events import Event, commit_message
from taskfence.store.sources import LEDGER_REF

FORMAT = 1

_HEADER_FILE = "ledger.json"
_CHECKED = "ledger-checked"
# Tasks are spread over files, so that an event stores a small part of a large board again.
_TASK_FILES = 64


class Ledger:
    """Change `records`, then `commit` them. That moves no ref."""

    def __init__(self, checkout: Checkout, head: str) -> None:
        self._git = git = checkout.git
        self.head = head
        self._entries = objects.list_tree(git, head) if head else {}
        wanted = {entry.id for entry in self._entries.values() if entry.kind == "blob"}
        self._blobs = objects.read_blobs(git, wanted)
        self._header = self._read_header() if head else {"format": FORMAT}
        self.records: Records = no_records()
        self._load_records(checkout)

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
                entries[name] = self._write(name, content)
        tree = objects.write_tree(self._git, entries)
        parents = [parent for parent in (self.head, other_parent) if parent]
        return objects.write_own_commit(self._git, tree, parents, commit_message(events))

    def _load_records(self, checkout: Checkout) -> None:
        """Each version of a file is checked once."""
        versions = {(name, self._entries[name].id) for name in self._record_files()}
        unchecked = versions - (code_key.recall(checkout, _CHECKED) or set())
        for name, blob in sorted(versions):
            section, records = _section_of(name), self._read(name)
            if (name, blob) in unchecked:
                try:
                    shapes.check(section, records)
                except shapes.Malformed as fault:
                    raise damaged(f"in {name}, {fault}") from None
            self.sections[section] |= records
        if unchecked:
            code_key.remember(checkout, _CHECKED, versions)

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

    def _write(self, name: str, content: dict[str, Any]) -> objects.Entry:
        text = json.dumps(content, indent=1, sort_keys=True) + "\n"
        if name != _HEADER_FILE:  # What fails here is our bug, and must not become stored damage.
            shapes.check(_section_of(name), json.loads(text))
        return objects.Entry("100644", "blob", objects.write_blob(self._git, text.encode()))

    def _read(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads(self._blobs[self._entries[name].id])
        except (KeyError, RecursionError, ValueError):
            raise damaged(f"{name} is missing or is not JSON") from None
        if not isinstance(content, dict):
            raise damaged(f"{name} is not a JSON object")
        return content


def damaged(cause: str) -> TaskfenceError:
    return TaskfenceError(
        f"the ledger ({LEDGER_REF}) is damaged: {cause}.",
        Hint(
            "Find its last sound version, and go back to that",
            ["git", "reflog", LEDGER_REF],
            ["git", "update-ref", LEDGER_REF, f"{LEDGER_REF}@{{1}}"],
        ),
    )


def _file_for(section: str, key: str) -> str:
    if section != "tasks":
        return f"{section}.json"
    return f"tasks-{zlib.crc32(key.encode()) % _TASK_FILES:02}.json"


def _section_of(name: str) -> str:
    return name.removesuffix(".json").partition("-")[0] if name.endswith(".json") else ""
