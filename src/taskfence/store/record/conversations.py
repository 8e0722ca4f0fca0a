"""This clone's conversations: their state, their names, and what each is to be told."""

from __future__ import annotations

import time

from taskfence.core import authorship
from taskfence.core.actor import generated_name, is_generated
from taskfence.core.authorship import ENDED, LONGEST_CALL, WORKING, Author, is_subagent, session_of
from taskfence.core.notices import Notice
from taskfence.store import lulls
from taskfence.store.record.database import Record, Row
from taskfence.system import processes
from taskfence.system.processes import Process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from taskfence.git.checkout import Checkout

# What is remembered of a conversation.
WORKED_IN = "worked in"  # A checkout where it has changed a file.
COMMITTED_IN = "committed in"
TAKEN = "taken"  # A path.
MADE = "made"  # A commit or a stash.
STASHED = "stashed"  # What a call with a stash made in this turn, a space, and its checkout.
TEST_LITTER = "test litter"  # A file that appeared while its tests ran.
LOOKED_AT = "looked at"  # A whole checkout.
TOLD = "told"  # The key of something to say once.
SHOWN = "shown"  # The id of a loss that its person has seen, or need not.
THE_CLONE = ""  # In place of a conversation, for what is remembered of no one in particular:
FORCED = "forced"  # A file's content that a person has forced past the commit guard.
SET_ASIDE = "set aside"  # A file whose authors' lines were last seen going into a stash.
REFLOG_OF = "reflog of "  # With a checkout's root: STAMP:BOOKMARK at the last hook there.
GREETED = "greeted"  # A start that one of several hooks has answered.
CHECK_OUTPUT = "check output"  # With a task and the time when that sent its delivery back.
FORGOTTEN = "forgotten"  # That an earlier record was damaged or missing.

_MOST_HEIRS = 100


class Conversation(Row):
    """Times are seconds since the epoch, and paths are absolute."""

    table = "conversations"
    decoders = {"process": Process.of_fields, "person": dict}

    id: str
    client: str = ""
    handle: str = ""  # Short, for people and commands, such as `claude-3`. It never changes.
    process: Process | None = None
    prompt: str = ""
    first_seen: float = 0
    last_seen: float = 0
    turn_began: float = 0
    has_stopped: bool = False
    has_ended: bool = False
    successor: str = ""
    name: str = ""  # The one that it went by at its last event.
    binding: str | None = None  # A name that it keeps. None until its first call has been judged.
    bound_at: float = 0
    was_launched_by_name: bool = False
    borrows_its_name: bool = False  # It is the integrator only because nobody else was.
    person: dict[str, str] | None = None  # What git's configuration last said of the user.
    stands_in: str = ""
    shell_in: str = ""  # Kept only for a client that does not report it.
    started_in: str = ""  # A linked worktree, or nothing.
    trunk: str = ""  # The integration branch's commit, as it last heard of it.
    began_on: str | None = None  # HEAD's commit when it was first seen.


class Conversations:
    def __init__(self, record: Record, stale_after: float) -> None:
        self.record = record
        self.stale_after = stale_after
        self._loaded: dict[str, Conversation | None] = {}
        self._loaded_in = -1
        self._gone: dict[Process, bool] = {}
        self._about_to_take: dict[str, dict[str, float]] = {}

    @classmethod
    def of(cls, checkout: Checkout, stale_after: float = 0) -> Conversations:
        """`stale_after` matters only to their states."""
        return cls(Record(checkout), stale_after)

    def get(self, conversation: str) -> Conversation | None:
        if self._loaded_in != self.record.transactions:
            self._loaded, self._loaded_in = {}, self.record.transactions
        if conversation not in self._loaded:
            found = self.record.select(Conversation, "WHERE id = ?", conversation)
            self._loaded[conversation] = found[0] if found else None
        return self._loaded[conversation]

    def put(self, conversation: Conversation) -> Conversation:
        """It gets its handle once its client is known."""
        if conversation.client and not conversation.handle:
            prefix = f"{conversation.client}-"
            query = (
                "SELECT max(CAST(substr(handle, ?) AS INTEGER)) FROM conversations WHERE client = ?"
            )
            [last] = self.record.column(query, len(prefix) + 1, conversation.client)
            conversation.handle = f"{prefix}{(last or 0) + 1}"
        with self.record:
            self.record.put(conversation)
            lulls.end(self.record.checkout, conversation.id)
        self._loaded[conversation.id] = conversation
        return conversation

    def update(self, conversation: str, **changes: Any) -> None:
        with self.record:
            self.put((self.get(conversation) or Conversation(conversation)).replace(**changes))

    def by_handle(self, handle: str) -> Conversation | None:
        return next(iter(self.record.select(Conversation, "WHERE handle = ?", handle)), None)

    def in_process(self, process: Process | None) -> list[Conversation]:
        return self.record.select(Conversation, "WHERE process = ?", process)

    def were_forgotten(self) -> bool:
        """Whether the record was begun again while some of them may have been live."""
        return bool(self.recall(THE_CLONE, FORGOTTEN, time.time() - self.stale_after))

    def recent(self) -> list[Conversation]:
        """Those heard from within `stale_after`, whether or not they have ended."""
        since = time.time() - self.stale_after
        return self.record.select(Conversation, "WHERE last_seen > ? ORDER BY first_seen", since)

    def live(self) -> list[Conversation]:
        return [each for each in self.recent() if self.state(each) != ENDED]

    def state(self, conversation: Conversation) -> str:
        parent = self.get(session_of(conversation.id)) if is_subagent(conversation.id) else None
        silent_for = time.time() - conversation.last_seen
        is_over = conversation.has_ended or bool(parent and parent.has_ended)
        return authorship.state_of(
            silent_for,
            is_over=is_over or self._is_gone(conversation.process),
            has_stopped=conversation.has_stopped,
            in_flight=silent_for >= authorship.IDLE_AFTER and bool(self._waits(conversation.id)),
            stale_after=self.stale_after,
        )

    def heir(self, conversation: str) -> Conversation | None:
        """Who has a conversation's work now: itself, its successor, or a subagent's parent."""
        found = self.get(conversation)
        for _ in range(_MOST_HEIRS):
            if found is None or self.state(found) != ENDED:
                break
            following = self.get(found.successor or session_of(found.id))
            if following is None or following.id == found.id:
                break
            found = following
        return found

    def author(self, conversation: str, **about_a_path: Any) -> Author:
        found = self.get(conversation)
        return self.as_author(found, **about_a_path) if found else Author(conversation)

    def as_author(self, conversation: Conversation, **about_a_path: Any) -> Author:
        return Author(
            conversation.id,
            conversation.name,
            self.state(conversation),
            conversation.client,
            conversation.prompt,
            handle=conversation.handle,
            is_waiting=any(self._waits(conversation.id)),
            **about_a_path,
        )

    def hand_on(self, former: str, heir: str) -> None:
        """The heir gets its files, its commits and its notices."""
        write = self.record.write
        with self.record:
            write(
                "INSERT INTO shares SELECT path, ?, wrote_at, before_claim, is_unsure, is_stray "
                "FROM shares WHERE conversation = ? ON CONFLICT (path, conversation) DO UPDATE SET "
                "wrote_at = max(wrote_at, excluded.wrote_at), "
                "before_claim = max(before_claim, excluded.before_claim), "
                "is_unsure = min(is_unsure, excluded.is_unsure), "
                "is_stray = min(is_stray, excluded.is_stray)",
                *(heir, former),
            )
            write("DELETE FROM shares WHERE conversation = ?", former)
            for table in ("memory", "notices"):
                moving = f"UPDATE OR REPLACE {table} SET conversation = ? WHERE conversation = ?"
                write(moving, heir, former)
            lulls.end(self.record.checkout, heir)

    # Names. An owner's heartbeat comes from a conversation, or with none from a person.

    def binding(self, conversation: str) -> str | None:
        found = self.get(conversation)
        return found.binding if found else None

    def bind(self, conversation: str, name: str) -> None:
        self.update(conversation, binding=name, bound_at=time.time())

    def bindings(self) -> dict[str, str]:
        query = "SELECT id, binding FROM conversations WHERE binding IS NOT NULL"
        return dict(self.record.read(query))

    def beat(self, owner: str, conversation: str = "") -> None:
        self.record.write("REPLACE INTO beats VALUES (?, ?, ?)", owner, conversation, time.time())

    def leave(self, owner: str, conversation: str) -> None:
        statement = "DELETE FROM beats WHERE owner = ? AND conversation = ?"
        self.record.write(statement, owner, conversation)

    def last_beats(self) -> dict[str, float]:
        return dict(self.record.read("SELECT owner, max(at) FROM beats GROUP BY owner"))

    def is_taken(self, owner: str, conversation: str) -> bool:
        """Whether a live conversation other than this one goes, or will go, by the name `owner`."""
        others = self._beating(owner, time.time() - self.stale_after)
        if is_generated(owner):
            others |= {c.id for c in self.recent() if (c.name or generated_name(c.id)) == owner}
        others -= {"", conversation}
        return any(each is None or self.state(each) != ENDED for each in map(self.get, others))

    def has_left(self, owner: str) -> bool:
        """Whether only conversations went by this name, none launched by it, and all have ended."""

        def has_ended(conversation: str) -> bool:
            found, heir = self.get(conversation), self.heir(conversation)
            goes_on = heir is not None and heir.name == owner and self.state(heir) != ENDED
            return found is not None and not found.was_launched_by_name and not goes_on

        beating = self._beating(owner, 0)
        return bool(beating) and "" not in beating and all(map(has_ended, beating))

    def is_working(self, name: str) -> bool:
        return any(each.name == name and self.state(each) == WORKING for each in self.recent())

    # What is remembered.

    def remember(self, conversation: str, kind: str, items: Iterable[str]) -> None:
        with self.record:
            for item in items:
                statement = "REPLACE INTO memory VALUES (?, ?, ?, ?)"
                self.record.write(statement, conversation, kind, item, time.time())

    def recall(self, conversation: str, kind: str, since: float = 0) -> set[str]:
        query = "SELECT item FROM memory WHERE conversation = ? AND kind = ? AND at >= ?"
        return set(self.record.column(query, conversation, kind, since))

    def forget(self, conversation: str, kind: str, items: Iterable[str]) -> None:
        with self.record:
            for item in items:
                statement = "DELETE FROM memory WHERE conversation = ? AND kind = ? AND item = ?"
                self.record.write(statement, conversation, kind, item)

    def checkouts_of(self, conversation: Conversation) -> set[str]:
        """Those that it works in."""
        return (self._active_in(conversation.id, 0) | {conversation.started_in}) - {""}

    def this_turn(self, conversation: Conversation) -> set[str]:
        """The checkouts where it has written or committed since its turn began."""
        return self._active_in(conversation.id, conversation.turn_began)

    def last_look(self, root: str) -> float:
        """When anybody last had git list a checkout's uncommitted files. 0 if nobody has."""
        query = "SELECT max(at) FROM memory WHERE kind = ? AND item = ?"
        return self.record.column(query, LOOKED_AT, root)[0] or 0

    def taken(self, conversation: str) -> dict[str, float]:
        """When it took each path."""
        query = "SELECT item, at FROM memory WHERE conversation = ? AND kind = ?"
        taken = dict(self.record.read(query, conversation, TAKEN))
        return taken | self._about_to_take.get(conversation, {})

    def suppose_taken(self, conversation: str, paths: Iterable[str]) -> None:
        """For this process alone, which judges a line that would take them if it ran."""
        self._about_to_take.setdefault(conversation, {}).update(dict.fromkeys(paths, time.time()))

    # Notices.

    def post(self, conversation: str, notice: Notice) -> None:
        with self.record:
            self.record.write(
                "INSERT INTO notices VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(conversation, time.time(), notice.kind),
                *(notice.subject, notice.who, notice.text, notice.save, notice.change),
            )
            lulls.end(self.record.checkout, conversation)

    def has_notices(self, conversation: str) -> bool:
        query = "SELECT 1 FROM notices WHERE conversation = ? LIMIT 1"
        return bool(self.record.read(query, conversation))

    def inbox(self, conversation: str) -> list[Notice]:
        query = "SELECT kind, subject, who, text, save, change FROM notices WHERE conversation = ?"
        return self.record.read_as(Notice, f"{query} ORDER BY rowid", conversation)

    def empty_inbox(self, conversation: str) -> None:
        self.record.write("DELETE FROM notices WHERE conversation = ?", conversation)

    def losses_not_shown(self, conversation: str) -> list[int]:
        shown = "SELECT CAST(item AS INTEGER) FROM memory WHERE conversation = ?1 AND kind = ?2"
        began = "SELECT first_seen FROM conversations WHERE id = ?1"
        unknown = f"NOT (is_meant OR is_mended) AND at >= ({began}) AND id NOT IN ({shown})"
        query = f"SELECT DISTINCT id FROM losses WHERE {unknown}"
        return self.record.column(query, conversation, SHOWN)

    def withdraw_losses(self, path: str, save: str) -> None:
        """Untold notices that a version has gone, which is now back."""
        statement = "DELETE FROM notices WHERE subject = ? AND save = ? AND save != ''"
        self.record.write(statement, path, save)

    def _active_in(self, conversation: str, since: float) -> set[str]:
        kinds = (WORKED_IN, COMMITTED_IN)
        return set().union(*(self.recall(conversation, kind, since) for kind in kinds))

    def _beating(self, owner: str, since: float) -> set[str]:
        query = "SELECT conversation FROM beats WHERE owner = ? AND at > ?"
        return set(self.record.column(query, owner, since))

    def _waits(self, conversation: str) -> list[bool]:
        """For each of its calls in flight, whether that is a `taskfence wait`."""
        query = "SELECT waits FROM calls WHERE conversation = ? AND began > ? AND NOT left_at"
        return self.record.column(query, conversation, time.time() - LONGEST_CALL)

    def _is_gone(self, process: Process | None) -> bool:
        if process is not None and process not in self._gone:
            self._gone[process] = processes.is_gone(process)
        return process is not None and self._gone[process]
