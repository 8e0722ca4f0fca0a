"""What a new record begins with: the authors and names that an earlier version kept in files.

That keeps uncommitted work protected through an upgrade. The prompts that those files hold are
left behind, but for the words that a label may have.
"""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from taskfence.core.prompts import first_words
from taskfence.git.checkout import Checkout
from taskfence.store.saves import catalog
from taskfence.store.saves.copies import Saves, Version
from taskfence.system import processes, storage

Run = Callable[..., None]

_CONVERSATIONS = ("conversations.past", "conversations.current")
_OLD_FOLDERS = (*_CONVERSATIONS, "conversations", "beats", "work", "calls", "looks")
_OLD_LOGS = ("refusals.jsonl", "decisions.jsonl", "forced", "finished-calls")
_AS_THEY_WERE = (
    *("client", "first_seen", "last_seen", "has_stopped", "has_ended", "successor", "name"),
    *("was_launched_by_name", "borrows_its_name", "stands_in", "shell_in", "started_in", "trunk"),
)


def carry_over(checkout: Checkout, run: Run, record: str) -> None:
    if any(os.path.isdir(checkout.local(name)) for name in _OLD_FOLDERS):
        _carry_conversations(checkout, run)
        _carry_names(checkout, run)
        _carry_work(checkout, run)
    elif os.path.exists(f"{record}.damaged") or os.path.exists(Saves(checkout).log):
        _insert(run, "memory", conversation="", kind="forgotten", item="", at=time.time())
    _carry_logs(checkout, run)


def remove_old_files(checkout: Checkout) -> None:
    for name in storage.names_in(checkout.local("")):
        if name in _OLD_FOLDERS:
            shutil.rmtree(checkout.local(name), ignore_errors=True)
        elif name.startswith((*_OLD_LOGS, "housekeeping-", "conversations.lock")):
            storage.remove(checkout.local(name))
    with suppress(Exception):  # Pruning does this too, and says what is wrong with the saves.
        catalog.scrub(checkout)


def _carry_conversations(checkout: Checkout, run: Run) -> None:
    for number, old in enumerate(_kept_in(checkout, *_CONVERSATIONS), start=1):
        me, process = old["id"], old.get("process")
        _insert(
            run,
            "conversations",
            id=me,
            handle=f"{old['client']}-{number}" if old.get("client") else "",
            prompt=first_words(old.get("prompt", "")),
            process=process and processes.Process(*process),
            **{name: old[name] for name in _AS_THEY_WERE if name in old},
        )
        for field, kind in {"worked_in": "worked in", "taken": "taken", "commits": "made"}.items():
            for item in old.get(field, ()):
                _insert(run, "memory", conversation=me, kind=kind, item=item, at=old["last_seen"])
        for item in old.get("told", ()):
            _insert(run, "memory", conversation=me, kind="told", item=item, at=old["last_seen"])
        for notice in old.get("inbox", ()):
            facts = {name: notice.get(name, "") for name in ("kind", "subject", "text", "save")}
            who = _without_prompt(notice.get("who", ""))
            _insert(run, "notices", conversation=me, at=old["last_seen"], who=who, **facts)


def _carry_names(checkout: Checkout, run: Run) -> None:
    folder = checkout.local("conversations")
    for name in storage.names_in(folder):
        if bound := storage.unseal(storage.read(f"{folder}/{name}")):
            run("INSERT OR IGNORE INTO conversations (id) VALUES (?)", bound[0])
            update = "UPDATE conversations SET binding = ?, bound_at = ? WHERE id = ?"
            run(update, bound[1], time.time(), bound[0])
    ids = {storage.file_name(old["id"]): old for old in _kept_in(checkout, *_CONVERSATIONS)}
    for owner in storage.names_in(checkout.local("beats")):
        for name in storage.names_in(folder := checkout.local(f"beats/{owner}")):
            old, at = ids.get(name, {}), storage.changed_at(f"{folder}/{name}") / 1e9
            spelled = old["name"] if storage.file_name(old.get("name", "")) == owner else owner
            _insert(run, "beats", owner=spelled, conversation=old.get("id", ""), at=at)


def _carry_work(checkout: Checkout, run: Run) -> None:
    for old in _kept_in(checkout, "work"):
        path, version = old["path"], old.get("found") or old.get("version")
        if old.get("is_clean") or not (old["authors"] or old["pending"]):
            continue
        _insert(
            run,
            "files",
            path=path,
            root=old["root"],
            worktree=old["worktree"],
            stamp=" ".join(map(str, old.get("signature") or ())),
            version=version and Version(*version),
            head=old.get("head", ""),
            is_one_authors=old.get("is_one_authors", False),
            written_by=old.get("written_by", ""),
        )
        for author, (at, before_claim) in old["authors"].items():
            share = {"conversation": author, "wrote_at": at, "before_claim": before_claim}
            _insert(run, "shares", path=path, **share)
        for writer, (at, act, _, is_unclaimed) in old["pending"].items():
            call = f"{writer}\0before the upgrade"
            _insert(run, "calls", id=call, conversation=writer, began=at or time.time())
            _insert(run, "announcements", path=path, call=call, act=act, is_unclaimed=is_unclaimed)


def _carry_logs(checkout: Checkout, run: Run) -> None:
    def lines(name: str) -> list[bytes]:
        return b"".join(
            storage.read(checkout.local(name + age)) or b"" for age in (".old", "")
        ).splitlines()

    for line in lines("forced"):
        _insert(run, "memory", conversation="", kind="forced", item=os.fsdecode(line), at=0)
    for name in ("refusals.jsonl", "decisions.jsonl"):
        for line in lines(name):
            with suppress(ValueError, TypeError, KeyError):  # A line that was cut short.
                event = json.loads(line)
                if event.get("label"):
                    event["label"] = _without_prompt(event["label"])
                is_decision = name == "decisions.jsonl"
                _insert(run, "events", at=float(event["at"]), is_decision=is_decision, event=event)


def _kept_in(checkout: Checkout, *folders: str) -> Iterator[dict[str, Any]]:
    for folder in map(checkout.local, folders):
        for name in storage.names_in(folder):
            padded = storage.read(f"{folder}/{name}") or b""
            if isinstance(fields := storage.unseal(padded.rpartition(b"$")[0]), dict):
                yield fields


def _without_prompt(label: str) -> str:
    return label.partition(' "')[0]


def _insert(run: Run, table: str, **row: object) -> None:
    run(
        f"REPLACE INTO {table} ({','.join(row)}) VALUES ({','.join('?' * len(row))})", *row.values()
    )
