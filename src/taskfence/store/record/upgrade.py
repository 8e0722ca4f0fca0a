"""What a new record begins with: the authors and names that an earlier version kept in files.

That keeps uncommitted work protected through an upgrade. The prompts that those files hold are
left behind, but for the words that a label may have.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from taskfence.clients.payloads import call_id
from taskfence.core import acts, changes
from taskfence.core.prompts import first_words
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.store.record.opening import BEGUN
from taskfence.store.saves.copies import NotSaved, Saves, Version
from taskfence.system import processes, storage

Run = Callable[..., None]
Fields = dict[str, Any]

_CONVERSATIONS = ("conversations.past", "conversations.current")
_OLD_FOLDERS = (*_CONVERSATIONS, "conversations", "beats", "work", "calls", "looks")
_OLD_LOGS = ("refusals.jsonl", "decisions.jsonl", "forced", "finished-calls")
_AS_THEY_WERE = (
    *("client", "first_seen", "last_seen", "has_stopped", "has_ended", "successor", "name"),
    *("was_launched_by_name", "borrows_its_name", "stands_in", "shell_in", "started_in", "trunk"),
)
_REMEMBERED = {"worked_in": "worked in", "taken": "taken", "commits": "made", "told": "told"}
# A file of another shape, as a still earlier version wrote, costs only what it held.
_UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)


def carry_over(checkout: Checkout, run: Run, is_a_copy: bool) -> None:
    """A copy in memory tells of no loss, since it would do so at every call."""
    names = storage.names_in(checkout.local(""))
    had_a_record = any(name.startswith(BEGUN) for name in names)
    if not had_a_record and any(name in _OLD_FOLDERS for name in names):
        _carry_files(checkout, run)
    elif not is_a_copy and (had_a_record or os.path.exists(Saves(checkout).log)):
        _insert(run, "memory", conversation="", kind="forgotten", item="", at=time.time())
    _carry_logs(checkout, run)


def finish(checkout: Checkout) -> None:
    """Once the record is there. It is tried again after a kill, and each user has own saves."""
    for name in storage.names_in(checkout.local("")):
        if name in _OLD_FOLDERS:
            shutil.rmtree(checkout.local(name), ignore_errors=True)
        elif name.startswith((*_OLD_LOGS, "housekeeping-", "conversations.lock")):
            storage.remove(checkout.local(name))
    if os.path.exists(Saves(checkout).log):
        from taskfence.store.saves import pruning

        with suppress(OSError, NotSaved, TaskfenceError):  # Pruning does this too.
            pruning.scrub(checkout)
    storage.write(checkout.local(f"{BEGUN}{os.getuid()}"), b"")


def _carry_files(checkout: Checkout, run: Run) -> None:
    conversations = {old["id"]: old for old in _kept_in(checkout, *_CONVERSATIONS) if "id" in old}
    for number, old in enumerate(conversations.values(), start=1):
        with suppress(*_UNREADABLE):
            _carry_conversation(run, old, number)
    _carry_names(checkout, run, conversations)
    for file, old in _sealed_in(checkout, "calls"):
        with suppress(*_UNREADABLE):
            _carry_command(run, old, storage.changed_at(file))
    for old in _kept_in(checkout, "work"):
        with suppress(*_UNREADABLE):
            _carry_work(run, old, conversations)


def _carry_conversation(run: Run, old: Fields, number: int) -> None:
    me, process, at = old["id"], old.get("process"), old.get("last_seen") or time.time()
    _insert(
        run,
        "conversations",
        id=me,
        handle=f"{old['client']}-{number}" if old.get("client") else "",
        prompt=first_words(old.get("prompt", "")),
        process=process and processes.Process(*process),
        **{name: old[name] for name in _AS_THEY_WERE if name in old},
    )
    for field, kind in _REMEMBERED.items():
        for item in old.get(field, ()):
            _insert(run, "memory", conversation=me, kind=kind, item=item, at=at)
    for notice in old.get("inbox", ()):
        facts = {name: notice.get(name, "") for name in ("kind", "subject", "text", "save")}
        who = _without_prompt(notice.get("who", ""))
        _insert(run, "notices", conversation=me, at=at, who=who, **facts)


def _carry_names(checkout: Checkout, run: Run, conversations: dict[str, Fields]) -> None:
    bindings = dict(bound for _, bound in _sealed_in(checkout, "conversations"))
    for me, name in bindings.items():
        run("INSERT OR IGNORE INTO conversations (id) VALUES (?)", me)
        update = "UPDATE conversations SET binding = ?, bound_at = ? WHERE id = ?"
        run(update, name, time.time(), me)
    ids = {storage.file_name(me): me for me in (*conversations, *bindings)}
    folders = storage.names_in(checkout.local("beats"))
    owners = _owners(checkout) if any(name.startswith("=") for name in folders) else {}
    for owner in folders:
        for name in storage.names_in(folder := checkout.local(f"beats/{owner}")):
            at, me = storage.changed_at(f"{folder}/{name}") / 1e9, ids.get(name, "")
            _insert(run, "beats", owner=owners.get(owner, owner), conversation=me, at=at)


def _owners(checkout: Checkout) -> dict[str, str]:
    """By file name, which is only a checksum for an owner such as `ana.b`."""
    from taskfence.store.state import State

    try:
        return {storage.file_name(t.owner): t.owner for t in State(checkout).tasks.values()}
    except TaskfenceError:
        return {}


def _carry_command(run: Run, old: Fields, began_on_disk: int) -> None:
    name, is_integrator = old["actor"]
    starts = {
        root: {"bookmark": bookmark, "branch": branch, "commit": commit}
        for root, (bookmark, _, branch, commit) in old["starts"].items()
    }
    _insert(
        run,
        "calls",
        conversation=old["conversation"],
        began=began_on_disk / 1e9,
        began_on_disk=began_on_disk,
        is_shell=True,
        reach=acts.SCRIPT if old["watched"] else acts.GIT if starts else "",
        roots=list(starts),
        starts=starts,
        name=name,
        is_integrator=is_integrator,
        is_newly_bound=old["newly_bound"],
        id=_new_id(old["id"]),
        **{key: old[key] for key in ("commands", "committing", "moves_head", "stashes")},
        client_pid=old["client_pid"],
    )


def _new_id(old: str) -> str:
    conversation, _, own = old.partition("\0")
    return call_id(conversation, own)


def _carry_work(run: Run, old: Fields, conversations: dict[str, Fields]) -> None:
    def shares(authors: dict[str, tuple[float, bool]]) -> list[Fields]:
        return [
            {"path": path, "conversation": author, "wrote_at": at, "before_claim": before_claim}
            for author, (at, before_claim) in authors.items()
        ]

    path, seen = old["path"], old.get("found") or old.get("version")
    version = seen and Version(*seen)

    def change(makers: Collection[str], after: Sequence[Any] | None, **more: object) -> None:
        """Lines had no authors then. A file's are all one's, or it is unsure whose they are."""
        is_sure = len(makers) == 1 and old.get("is_one_authors")
        cause = (changes.COMMAND if is_sure else changes.UNSURE) if makers else changes.PERSON
        row = {"path": path, "at": time.time(), "cause": cause, "makers": list(makers), "call": ""}
        row |= {"after": after and Version(*after), "head": old.get("head", ""), "displaced": []}
        _insert(run, "changes", turn=0, manner="", undo=0, undone=[], spared=[], **row | more)

    for lost, authors in old.get("losses", ()):  # A restored version gets its authors back.
        change(authors, lost, is_missing=not lost)
        loss = {"before": lost and Version(*lost), "displaced": shares(authors), "is_loss": True}
        change((), None, is_as_head=True, **loss)
    authors = {} if old.get("is_clean") else old["authors"]
    if authors and old.get("version") not in [lost for lost, _ in old.get("losses", ())]:
        change(authors, old.get("version"), is_missing=not old.get("signature"))
    if not (authors or old["pending"] or old.get("losses")):
        return
    _insert(
        run,
        "files",
        path=path,
        root=old["root"],
        worktree=old["worktree"],
        stamp=" ".join(map(str, old.get("signature") or ())),
        version=version,
        head=old.get("head", ""),
        is_one_authors=old.get("is_one_authors", False),
        written_by=old.get("written_by", ""),
    )
    for share in shares(authors):
        _insert(run, "shares", **share)
    for writer, (at, act, _, is_unclaimed) in old["pending"].items():
        calls = conversations.get(writer, {}).get("calls", {})
        writing = (call for call, (_, paths, *_) in reversed(calls.items()) if path in paths)
        call = _new_id(next(writing, f"{writer}\0before the upgrade"))
        opening = "INSERT OR IGNORE INTO calls (id, conversation, began, has_lapsed) VALUES"
        run(f"{opening} (?, ?, ?, ?)", call, writer, at or time.time(), not at)
        write = {"act": act, "before": version, "is_unclaimed": is_unclaimed}
        _insert(run, "announcements", path=path, call=call, **write)


def _carry_logs(checkout: Checkout, run: Run) -> None:
    def lines(name: str) -> list[bytes]:
        return b"".join(
            storage.read(checkout.local(name + age)) or b"" for age in (".old", "")
        ).splitlines()

    for line in lines("forced"):
        _insert(run, "memory", conversation="", kind="forced", item=os.fsdecode(line), at=0)
    for name in ("refusals.jsonl", "decisions.jsonl"):
        for line in lines(name):
            with suppress(*_UNREADABLE):  # A line that was cut short.
                event = json.loads(line)
                if event.get("label"):
                    event["label"] = _without_prompt(event["label"])
                is_decision = name == "decisions.jsonl"
                _insert(run, "events", at=float(event["at"]), is_decision=is_decision, event=event)


def _kept_in(checkout: Checkout, *folders: str) -> Iterator[Fields]:
    """These were padded to a page, after a `$`."""
    for file in _files_in(checkout, *folders):
        fields = storage.unseal((storage.read(file) or b"").rpartition(b"$")[0])
        if isinstance(fields, dict):
            yield fields


def _sealed_in(checkout: Checkout, folder: str) -> Iterator[tuple[str, Any]]:
    for file in _files_in(checkout, folder):
        if value := storage.unseal(storage.read(file)):
            yield file, value


def _files_in(checkout: Checkout, *folders: str) -> Iterator[str]:
    """A name with a dot is a draft that a kill left, or a note about another file."""
    for folder in map(checkout.local, folders):
        yield from (f"{folder}/{name}" for name in storage.names_in(folder) if "." not in name)


def _without_prompt(label: str) -> str:
    return label.partition(' "')[0]


def _insert(run: Run, table: str, **row: object) -> None:
    run(
        f"REPLACE INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})", *row.values()
    )
