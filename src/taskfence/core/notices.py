"""What a conversation is told without asking, so that no person has to carry the message."""

from __future__ import annotations

from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping, Sequence
    from typing import Any

    from taskfence.core.records import Records
    from taskfence.core.tasks import Task

# About a file of this clone.
EDITED = "edited"
JOINED = "joined"
OWN_LINES = "own lines"  # Follows the first of those two that a conversation gets.
REACHED = "reached"
TAKEN = "taken"
MOVED = "moved"
COMMITTED = "committed"
REWORKED = "reworked"
UNDONE = "undone"
OVERWRITTEN = "overwritten"
LOST_IN_CALL = "lost in call"
LOST_IN_TWO_CALLS = "lost in two calls"
LOST = "lost"
RESTORED_OVER = "restored over"
DROPPED = "dropped"
DROPPED_IN_CALL = "dropped in call"
DROPPED_COMMITTED = "dropped committed"
DISCARDED = "discarded"
LEFT_STASHED = "left stashed"
STASH_DROPPED = "stash dropped"
ADDED_TO = "added to"
CHANGED_IN_YOUR_CALL = "changed in your call"
PERHAPS_LOST = "perhaps lost"
FOREIGN_WRITE = "foreign write"
IGNORED_LOST = "ignored lost"
IGNORED_LOST_IN_CALL = "ignored lost in call"
IGNORED_WENT = "ignored went"  # With its worktree.
NOT_SAVED = "not saved"
WAS_NOT_SAVED = "was not saved"
TRUNK_CHANGED = "trunk changed"
PERSON_EDITED = "person edited"
# About a checkout.
BEGAN = "began"
HEAD_MOVED = "head moved"
HOOKS_DISPLACED = "hooks displaced"
SETTINGS_LOST = "settings lost"
OUTDATED = "outdated"
RECORD_LOST = "record lost"
NOT_CHECKED = "not checked"
# About a task.
SUPERSEDED = "superseded"
# The other kinds are the actions of the ledger's events.
ABOUT_PATHS_FROM_ROOT = ("request", "withdraw", "lend", "end_loan")
OF_SHARING = (EDITED, JOINED)
# A recorded loss is told to those whose lines went, and to the caller that took them.
AUTHORS_LOSSES = (REWORKED, OVERWRITTEN, LOST_IN_CALL, LOST_IN_TWO_CALLS, LOST, RESTORED_OVER)
CALLERS_LOSSES = (DROPPED, DROPPED_IN_CALL, DROPPED_COMMITTED)
RECORDED_LOSSES = (*AUTHORS_LOSSES, *CALLERS_LOSSES, DISCARDED, LEFT_STASHED)


class Notice(Value):
    """`subject` is a path or a task. `text` may be somebody's own words."""

    kind: str
    subject: str = ""
    who: str = ""
    text: str = ""
    save: str = ""  # The id of the version to restore.
    change: int = 0  # The id of the loss, or of the undo, that took lines out.
    # Of a loss, and known only once it is about to be told:
    count: int = 0
    lines: Sequence[str] = ()  # Those that went.
    revived: Sequence[str] = ()  # Those that had been removed, and are back.
    is_homeless: bool = False  # Its worktree has gone.


def of_event(
    event: Mapping[str, Any], owners: Mapping[str, str], integrator: str, decider: str
) -> Iterator[tuple[str, Notice]]:
    """Whom one of the ledger's events concerns, by name. `owners` has each task's owner."""
    action, by, task = event["action"], event.get("actor") or "", event.get("task") or ""
    text = str(event.get("why") or event.get("note") or event.get("text") or "")
    subjects = {task: [owners.get(task, "")]}
    match action:
        case "request":
            subjects = {event["path"]: [event["to"], *event.get("authors", ())]}
        case "withdraw":
            subjects = {event["path"]: event.get("askers", [])}
        case "lend" | "end_loan":
            subjects = {event["path"]: subjects[task]}
        case "propose":
            subjects = {each: [owners.get(each, "")] for each in event["tasks"]}
            text = event["branch"]
        case "integrate":
            subjects = {each: [owners.get(each, "")] for each in event["tasks"]}
        case "deliver" if event["result"] == "delivered":
            subjects = {task: [integrator]}
        case "escalate":
            subjects = {task: [decider]}
        case "handover":
            subjects = {task: [event["to"]]}
        case "claim" | "release":
            subjects = {task: [event.get("from", "")]}
        case "send_back" | "close" | "decide":
            pass
        case _:
            return
    for subject, names in subjects.items():
        for name in dict.fromkeys(names):
            if name and name != by:
                yield name, Notice(action, subject, by, text)
    for rival in event.get("superseded", ()):
        if (name := owners.get(rival, "")) and name != by:
            yield name, Notice(SUPERSEDED, rival, by)


def still_holds(notice: Notice, name: str, tasks: Mapping[str, Task], records: Records) -> bool:
    """Whether one of `of_event`'s notices is still true, and worth telling `name`."""
    kind, subject = notice.kind, notice.subject
    if kind == "request":
        asked = records["requests"].values()
        return any(each["path"] == subject and each["by"] == notice.who for each in asked)
    if kind in ("lend", "end_loan"):
        loan = records["loans"].get(subject)
        borrower = tasks.get(loan["task"]) if loan else None
        return (borrower is not None and borrower.owner == name) == (kind == "lend")
    if (task := tasks.get(subject)) is None:
        return kind in ("withdraw", "claim", "release")
    record = task.record
    match kind:
        case "deliver":
            return task.state == "delivered" and "sent_back" not in record
        case "send_back":
            is_latest = "sent_back" in record and record["sent_back"]["text"] == notice.text
            return is_latest and task.state == "delivered"
        case "propose":
            return "proposal" in record and not task.ended
        case "escalate":
            return "escalation" in record
        case "handover":
            return task.holds and record.get("offered_to") == name
        case "claim" | "release":
            return not (task.holds and task.owner == name)
    if kind in ("integrate", "close", SUPERSEDED):
        return task.ended
    return True
