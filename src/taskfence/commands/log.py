"""`log`: the ledger's events, and what this clone's authors did, in one order."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from taskfence.core.changes import UNSURE
from taskfence.core.layout import place
from taskfence.core.work import PERSON, handle_of
from taskfence.git import reflog
from taskfence.guards import losses
from taskfence.guards.change_log import RESTORING
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.store.ledger import events as ledger_events
from taskfence.store.record import journal, timeline
from taskfence.store.record.conversations import MADE, TAKEN
from taskfence.store.record.files import Change
from taskfence.store.state import State
from taskfence.tasks.context import Context
from taskfence.tasks.roster import incident_as_json, loss_as_json

Event = dict[str, Any]

_ONE_TAKE_WITHIN = 1.0  # Seconds. Each path of a take is remembered with a time of its own.


def events(context: Context, most: int | None, task_id: str) -> list[Event]:
    """The latest events, oldest first."""
    state = State(context.checkout)
    task = state.task(task_id).id if task_id else ""
    day = _Day(context.guarded)
    found = ledger_events.latest(state.git, state.sources.ledger, most, task)
    found += [event for event in day.journal() if task in ("", event.get("task"))]
    if not task:
        found += [*day.changes(), *day.commits(), *day.takes(), *day.losses()]
    found.sort(key=lambda event: event["at"])
    return found if most is None else found[-most:]


class _Day:
    """Each event names its conversation by the prompt that it was on at the time."""

    def __init__(self, guarded: GuardedCheckout) -> None:
        self._guarded, self._record = guarded, guarded.record
        self._main = guarded.checkout.main_root
        self._journal: list[Event] = []
        self._prompts: dict[str, list[Event]] = defaultdict(list)
        for event in journal.read(guarded.record):
            is_prompt = event["action"] == journal.PROMPT
            (self._prompts[event["conversation"]] if is_prompt else self._journal).append(event)

    def journal(self) -> Iterator[Event]:
        for event in self._journal:
            if event["action"] not in journal.INCIDENTS:
                yield event
            elif self._guarded.conversations.get(conversation := event.get("conversation") or ""):
                yield event | self._who(conversation, event["at"])
            else:
                yield incident_as_json(self._guarded, event)

    def changes(self) -> Iterator[Event]:
        """One event for each turn, undo and restore, at the time of its last change."""
        groups: dict[tuple[str, str, object], list[Change]] = defaultdict(list)
        for change in self._guarded.files.deliberate_changes():
            maker = change.makers[0] if change.makers else ""
            if change.undo:
                groups["undo", maker, change.undo].append(change)
            elif change.call.startswith(RESTORING):
                groups["restore", maker, change.call].append(change)
            elif change.cause != UNSURE:
                groups["turn", maker, change.turn].append(change)
        for (action, maker, _), changes in groups.items():
            made = [
                {"id": each.undo or each.id, "path": self._short(each.path)} for each in changes
            ]
            yield self._event(changes[-1].at, action, maker, changes=made)

    def commits(self) -> Iterator[Event]:
        """Those made in this clone since its first conversation. `git log` has all others."""
        if not (since := timeline.beginning(self._record)):
            return
        makers = {commit: (at, who) for at, who, commit in timeline.remembered(self._record, MADE)}
        made = reflog.made_in(self._guarded.checkout.git, reflog.CLONE, since)
        for commit, each in reversed(made.items()):
            # Git counts whole seconds, and a commit follows the changes that it holds.
            at, maker = makers.get(commit) or (each.at + 0.999, "")
            details = {"commit": commit, "branch": each.branch or None, "subject": each.subject}
            # No hook sees a script commit, so one that has no maker need not be the person's.
            unknown = {} if maker else {"actor": each.author, "handle": None, "label": each.author}
            yield self._event(at, "commit", maker, **details) | unknown

    def takes(self) -> list[Event]:
        found: list[Event] = []
        for at, taker, path in timeline.remembered(self._record, TAKEN):
            last = found[-1] if found else None
            if not (last and last["conversation"] == taker and at - last["at"] < _ONE_TAKE_WITHIN):
                found.append(self._event(at, "take", taker, paths=[]))
            found[-1]["paths"].append(self._short(f"{path}/").removesuffix("/") or ".")
        return found

    def losses(self) -> Iterator[Event]:
        standing = {loss.id for loss in losses.standing(self._guarded)}
        for loss in losses.history(self._guarded):
            loss.way_back = loss.way_back if loss.id in standing else None
            victim = loss.whose[0] if loss.whose else ""
            paths = [self._short(f"{loss.checkout}/{path}") for path in loss.paths]
            facts = loss_as_json(self._guarded, loss) | {
                "paths": paths,
                "stands": loss.id in standing,
            }
            yield self._event(loss.at, "loss", victim) | facts

    def _event(self, at: float, action: str, conversation: str, **details: object) -> Event:
        who = self._who(conversation, at)
        known = self._guarded.conversations.get(conversation)
        actor = known.name if known else ""
        return {"at": at, "action": action, "actor": actor or None, "task": None, **who, **details}

    def _who(self, conversation: str, at: float) -> Event:
        if conversation in ("", PERSON.conversation):
            name = PERSON.handle
            return {"conversation": None, "handle": name, "label": name, "prompt": None}
        author = self._guarded.conversations.author(conversation)
        if prompts := self._prompts[conversation]:
            earlier = bisect_right(prompts, at, key=lambda event: event["at"])
            author = author.replace(prompt=prompts[earlier - 1]["words"] if earlier else "")
        return {
            "conversation": conversation,
            "handle": handle_of(author),
            "label": author.label,
            "prompt": author.prompt or None,
        }

    def _short(self, path: str) -> str:
        return place(self._main, path)
