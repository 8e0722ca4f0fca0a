"""This clone's conversations. A record that is missing or damaged is one that has ended."""

from __future__ import annotations

import os
import time

from taskfence.core import authorship
from taskfence.core.authorship import ENDED, WORKING, Author, session_of
from taskfence.core.value import Value
from taskfence.system import processes, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from taskfence.core.notices import Notice
    from taskfence.git.checkout import Checkout

    # A call's start, the paths that it may write, whether it is a `wait`, and whether a shell's.
    OpenCall = tuple[float, tuple[str, ...], bool, bool]

# Those that have ended lie apart, so that listing the others does not get slower with time.
CURRENT, PAST = "current", "past"
_MOST_NOTICES = 5000
_MOST_HEIRS = 100
_LONGEST_FILE_TOOL = 3


class Conversation(Value):
    """Times are seconds since the epoch, and paths are absolute."""

    id: str
    calls: dict[str, OpenCall]
    files: dict[str, object]  # Those that it wrote, each with the signature that it last saw.
    client: str = ""
    process: processes.Process | None = None
    name: str = ""
    was_launched_by_name: bool = False
    borrows_its_name: bool = False  # It is the integrator only because nobody else was.
    person: tuple[object, str, str] | None = None  # The config's signature, name and e-mail.
    prompt: str = ""
    first_seen: float = 0
    last_seen: float = 0
    went_on_at: float = 0  # Calls that were open by then hold nothing any more.
    has_stopped: bool = False
    has_ended: bool = False
    successor: str = ""
    has_old_settings: bool = False  # They report no stop, no end, and nothing after a file tool.
    confirms_edits: bool = False
    stands_in: str = ""
    shell_in: str = ""  # Kept only for a client that does not report it.
    started_in: str = ""  # A linked worktree, or nothing.
    worked_in: tuple[str, ...] = ()
    this_turn: tuple[str, ...] = ()  # The checkouts where it has written or committed.
    taken: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()  # Stashes too.
    inbox: tuple[dict[str, Any], ...] = ()
    told: tuple[str, ...] = ()  # Ids of the ledger's news, and of other things to say once.
    trunk: str = ""

    def paths_awaiting_approval(self) -> list[str]:
        """Those of file tools that were allowed a while ago, and have not ended."""
        moment = time.time() - _LONGEST_FILE_TOOL
        overdue = (call for call in _in_flight(self) if call[0] < moment)
        return [path for _, paths, _, is_shell in overdue if not is_shell for path in paths]

    def note_work_in(self, *roots: str) -> None:
        self.worked_in = tuple(dict.fromkeys(self.worked_in + roots))
        self.this_turn = tuple(dict.fromkeys(self.this_turn + roots))


class Conversations:
    """`with conversations:` holds the clone's one lock. Records are edited only inside it."""

    def __init__(self, checkout: Checkout, stale_after: float) -> None:
        self._checkout = checkout
        self._stale_after = stale_after
        self._loaded: dict[str, Conversation | None] = {}
        self._edited: set[str] = set()
        self._gone: dict[processes.Process, bool] = {}
        self._lock = storage.Lock(checkout.local("conversations.lock"))
        self._depth = 0

    def __enter__(self) -> Conversations:
        if not self._depth:
            self._lock.__enter__()
            self._loaded = {name: self._loaded[name] for name in self._edited}
        self._depth += 1
        return self

    def __exit__(self, *_exception: object) -> None:
        self._depth -= 1
        if not self._depth:
            try:
                self._edited = {name for name in self._edited if not self._store(name)}
            finally:
                self._lock.__exit__()

    @property
    def cannot_be_written(self) -> bool:
        return bool(self._edited) and not self._depth

    def get(self, conversation: str) -> Conversation | None:
        return self.in_file(storage.file_name(conversation))

    def in_file(self, name: str) -> Conversation | None:
        if name not in self._loaded:
            current, past = self._file(CURRENT, name), self._file(PAST, name)
            fields = storage.recall(current) or storage.recall(past)
            self._loaded[name] = Conversation(**fields) if fields else None
        return self._loaded[name]

    def edit(self, conversation: str) -> Conversation:
        name = storage.file_name(conversation)
        record = self._loaded[name] = self.in_file(name) or Conversation(conversation, {}, {})
        self._edited.add(name)
        return record

    def listed(self, folder: str = CURRENT) -> list[Conversation]:
        names = storage.names_in(self._checkout.local(f"conversations.{folder}"))
        records = filter(None, (self.in_file(name) for name in names if "." not in name))
        return sorted(records, key=lambda record: record.first_seen)

    def live(self) -> list[Conversation]:
        return [record for record in self.listed() if self.state(record) != ENDED]

    def state(self, record: Conversation) -> str:
        now = time.time()
        parent = self.get(session_of(record.id)) or record
        return authorship.state_of(
            now - record.last_seen,
            is_over=record.has_ended or parent.has_ended or self._is_gone(record.process),
            has_stopped=record.has_stopped,
            in_flight=bool(_in_flight(record)),
            stale_after=self._stale_after,
        )

    def heir(self, conversation: str) -> Conversation | None:
        """Who has a conversation's work now: itself, its successor, or a subagent's parent."""
        for _ in range(_MOST_HEIRS):
            record = self.get(conversation)
            if record and self.state(record) != ENDED:
                return record
            following = (record and record.successor) or session_of(conversation)
            if following == conversation:
                break
            conversation = following
        return None

    def is_working(self, name: str) -> bool:
        return any(each.name == name and self.state(each) == WORKING for each in self.listed())

    def as_author(self, record: Conversation, **about_a_path: Any) -> Author:
        return Author(
            record.id,
            record.name,
            self.state(record),
            record.client,
            record.prompt,
            is_waiting=any(waits for _, _, waits, _ in _in_flight(record)),
            may_have_finished=record.has_old_settings,
            **about_a_path,
        )

    def post(self, conversation: str, notice: Notice) -> None:
        record = self.edit(conversation)
        record.inbox = (*record.inbox[-_MOST_NOTICES:], vars(notice))

    def _is_gone(self, process: processes.Process | None) -> bool:
        if process is not None and process not in self._gone:
            self._gone[process] = processes.is_gone(process)
        return process is not None and self._gone[process]

    def _store(self, name: str) -> bool:
        record = self._loaded[name]
        assert record is not None
        folder, other = (PAST, CURRENT) if record.has_ended else (CURRENT, PAST)
        is_stored = storage.keep(self._file(folder, name), vars(record))
        if is_stored and os.path.exists(self._file(other, name)):
            storage.remove(self._file(other, name))
        return is_stored

    def _file(self, folder: str, name: str) -> str:
        return self._checkout.local(f"conversations.{folder}/{name}")


def _in_flight(record: Conversation) -> list[OpenCall]:
    since = time.time() - authorship.LONGEST_CALL
    return [call for call in record.calls.values() if call[0] > since]
