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
from taskfence.store.ledger import record_types
from taskfence.store.ledger.events import Event, commit_message
from taskfence.store.sources import LEDGER_REF

FORMAT = 1

_HEADER_FILE = "ledger.json"
_COPY = "ledger-copy"  # Among the local files: the last sound version that was read or written.
# Tasks are spread over files, so that an event stores a small part of a large board again.
_TASK_FILES = 64

_File = tuple[tuple[str, str, str], bytes]  # Its mode, kind and id in git, and its content.


class Ledger:
    """Change `records`, then `commit` them. That moves no ref."""

    def __init__(self, checkout: Checkout, head: str) -> None:
        self._checkout, self._git, self.head = checkout, checkout.git, head
        self.records: Records = no_records()
        self._files: dict[str, _File] = {}
        self._header: dict[str, Any] = {"format": FORMAT}
        if head:
            self._load()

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
        stored = dict(self._files)
        for name, content in files.items():
            if name not in stored or content != self._read(name):
                stored[name] = self._write(name, content)
        entries = {name: objects.Entry(*entry) for name, (entry, _) in stored.items()}
        tree = objects.write_tree(self._git, entries)
        parents = [parent for parent in (self.head, other_parent) if parent]
        commit = objects.write_own_commit(self._git, tree, parents, commit_message(events))
        code_key.remember(self._checkout, _COPY, (commit, stored))
        return commit

    def _load(self) -> None:
        """Each version of a file is fetched from git, and checked, once."""
        copy: tuple[str, dict[str, _File]] = code_key.recall(self._checkout, _COPY) or ("", {})
        known_head, known = copy
        self._files = known if known_head == self.head else self._from_git(known)
        self._header = self._read_header()
        for name in sorted(self._record_files()):
            section, records = _section_of(name), self._read(name)
            if self._files[name] != known.get(name):
                try:
                    record_types.check(section, records)
                except record_types.MalformedRecord as fault:
                    raise damaged(f"in {name}, {fault}") from None
            self.sections[section] |= records
        if known_head != self.head:
            code_key.remember(self._checkout, _COPY, (self.head, self._files))

    def _from_git(self, known: dict[str, _File]) -> dict[str, _File]:
        entries = objects.list_tree(self._git, self.head)
        contents = {blob: content for (_, _, blob), content in known.values()}
        blobs = {entry.id for entry in entries.values() if entry.kind == "blob"}
        contents |= objects.read_blobs(self._git, blobs - contents.keys())
        return {
            name: ((entry.mode, entry.kind, entry.id), contents.get(entry.id, b""))
            for name, entry in entries.items()
        }

    def _record_files(self) -> list[str]:
        return [name for name in self._files if _section_of(name) in self.records]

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

    def _write(self, name: str, content: dict[str, Any]) -> _File:
        text = json.dumps(content, indent=1, sort_keys=True) + "\n"
        if name != _HEADER_FILE:  # What fails here is our bug, and must not become stored damage.
            record_types.check(_section_of(name), json.loads(text))
        return ("100644", "blob", objects.write_blob(self._git, text.encode())), text.encode()

    def _read(self, name: str) -> dict[str, Any]:
        try:
            _entry, data = self._files[name]
            content = json.loads(data)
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
