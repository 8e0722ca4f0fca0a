"""Events, owners and refusals as plain lines, for which no command has to wait for rich."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from taskfence.core.authorship import Author
from taskfence.core.layout import place
from taskfence.core.text import counted, listed, printable, printable_lines, quotation
from taskfence.core.work import PERSON
from taskfence.errors import Refused
from taskfence.messages.losses import cause_of_loss

if TYPE_CHECKING:
    from taskfence.commands.who import Ownership

_ChangedFile = Callable[[str, list[str]], str]  # Puts a path and its changes' ids into words.

# This clone's own events. Their `task` is the path's, and not the actor's.
_INCIDENTS = {"refused": "was refused", "override": "used an override", "foreign_write": "wrote"}
_CHANGES = {"turn": "changed", "undo": "undid work in", "restore": "restored"}
_NOT_DETAILS = ("at", "action", "actor", "task", "conversation", "evidence")
_COMMITS = ("base", "commit", "tip")

_OWNERS = {
    "claimed": "{owner} (task {task})",
    "shared_artifact": "{owner} (shared artifact)",
    "policy_file": "{owner} (policy file)",
    "ownership_conflict": "nobody: {owner} (task {task}) and another both claim it",
    "unowned_denied": "unowned: only the integrator may write it",
    "unowned": "unowned",
}

_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def log_line(event: dict[str, Any]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(event["at"]))
    return printable(f"{when}  {who_acted(event)}  {what_happened(event, _changed_file)}")


def _changed_file(path: str, ids: list[str]) -> str:
    return f"{path} ({listed(ids, 8)})"


def what_happened(event: dict[str, Any], changed_file: _ChangedFile) -> str:
    match event["action"]:
        case action if action in _CHANGES:
            return f"{_CHANGES[action]} {_changes(event['changes'], changed_file)}"
        case action if action in _INCIDENTS:
            return _incident(event)
        case "commit":
            branch = f" on {event['branch']}" if event["branch"] else ""
            return f"committed {event['commit'][:8]}{branch}: {quotation(event['subject'])}"
        case "take":
            return f"took {listed(event['paths'])}"
        case "loss":
            others = f"and {listed(event['whose'][1:])} " if event["whose"][1:] else ""
            still = f"; loss {event['id']} still stands" if event["stands"] else ""
            return others + loss_in_words(event, event["paths"]) + still
    return _deed(event)


def loss_in_words(loss: dict[str, Any], paths: list[str]) -> str:
    """What follows the names of those whose lines they were."""
    what = counted(loss["lines"], "line") if loss["lines"] else "work"
    return f"lost {what} in {listed(paths, 3)} {cause_of_loss(loss['by'], loss['stashed'])}"


def side_name(main_root: str, side: str) -> str:
    """One side of a conflict: a checkout's root, or a branch."""
    if not side.startswith("/"):
        return f"branch {side}"
    return "the main checkout" if side == main_root else place(main_root, side)


def _changes(changes: list[dict[str, Any]], changed_file: _ChangedFile) -> str:
    ids: dict[str, list[str]] = {}
    for change in changes:
        ids.setdefault(change["path"], []).append(str(change["id"]))
    return listed([changed_file(path, found) for path, found in ids.items()], 8)


def who_acted(event: dict[str, Any]) -> str:
    return str(event.get("label") or event.get("actor") or "unknown")


def _incident(event: dict[str, Any]) -> str:
    paths = listed(event.get("paths") or [], 3)
    why = ", ".join([*event.get("reasons", []), *filter(None, [event.get("why")])])
    door = event.get("door")
    subject = f"{paths}, at {door}" if paths else "a command" if door == "tool" else door
    return f"{_INCIDENTS[event['action']]}: {subject} ({why})"


def _deed(event: dict[str, Any]) -> str:
    subject = " ".join(filter(None, [event["action"], event.get("task")]))
    details = [
        f"{key}: {_value(key, value)}"
        for key, value in event.items()
        if key not in _NOT_DETAILS and value not in ("", None, [])
    ]
    return f"{subject} ({'; '.join(details)})" if details else subject


def _value(key: str, value: object) -> str:
    if isinstance(value, list):
        return listed([str(item) for item in value])
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)[:12] if key in _COMMITS else str(value)


def owner_line(path: str, whose: "Ownership | None", authors: list[Author]) -> str:
    """`whose` is None where nobody plans, and nothing is reserved."""
    parts = []
    if whose:
        pattern = f", by the pattern {whose.pattern}" if whose.pattern else ""
        parts.append(f"{owner(whose)}{pattern}{merge(whose)}")
    if authors:
        names = (a.handle if a == PERSON else f"{a.label} ({a.state})" for a in authors)
        parts.append(f"uncommitted work of {', '.join(names)}")
    return printable(f"{path}: {'; '.join(parts) or 'no uncommitted work'}")


def owner(whose: "Ownership") -> str:
    lent = f", lent to task {whose.task}" if whose.rule == "shared_artifact" and whose.task else ""
    return _OWNERS[whose.rule].format_map(whose.fields()) + lent


def merge(whose: "Ownership") -> str:
    return f"; any task may change it in its worktree ({whose.merge})" if whose.merge else ""


def github_annotations(refusal: Refused) -> str:
    """One annotation for each path, then the usual message for the job's log."""
    annotations = map(_annotation, refusal.details["violations"])
    # The runner obeys its older form of command, `##[name]`, anywhere in an ordinary line.
    message = printable_lines(f"taskfence: {refusal}").replace("##[", "##\\[")
    return "\n".join([*annotations, message])


def _annotation(violation: dict[str, str]) -> str:
    message = f"{violation['path']} is refused: {violation['reason']}"
    if whose := [f"{key} {violation[key]}" for key in ("task", "owner") if violation[key]]:
        message += f" ({', '.join(whose)})"
    file = violation["path"].translate(_IN_PROPERTIES)
    return printable(f"::error file={file},title=taskfence::{message.translate(_IN_MESSAGES)}")
