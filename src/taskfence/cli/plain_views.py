"""Events, owners and refusals as plain lines, for which no command has to wait for rich."""

import time
from typing import Any

from taskfence.commands.who import Ownership
from taskfence.core.authorship import Author
from taskfence.core.text import listed, printable, printable_lines
from taskfence.errors import Refused

# This clone's own events. Their `task` is the path's, and not the actor's.
_INCIDENTS = {"refused": "was refused", "override": "used an override", "foreign_write": "wrote"}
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
    if event["action"] == "turn":
        return printable(f"{when}  {event['handle']}  changed {_changes(event['changes'])}")
    what = incident(event) if event["action"] in _INCIDENTS else _deed(event)
    return printable(f"{when}  {who_acted(event)}  {what}")


def _changes(changes: list[dict[str, Any]]) -> str:
    ids: dict[str, list[str]] = {}
    for change in changes:
        ids.setdefault(change["path"], []).append(str(change["id"]))
    return listed([f"{path} ({listed(found, 8)})" for path, found in ids.items()], 8)


def who_acted(event: dict[str, Any]) -> str:
    return str(event.get("actor") or event.get("label") or "unknown")


def incident(event: dict[str, Any]) -> str:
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


def owner_line(path: str, whose: Ownership, authors: list[Author]) -> str:
    pattern = f", by the pattern {whose.pattern}" if whose.pattern else ""
    work = "".join(f"; uncommitted work of {each.label} ({each.state})" for each in authors)
    return printable(f"{path}: {owner(whose)}{pattern}{merge(whose)}{work}")


def owner(whose: Ownership) -> str:
    lent = f", lent to task {whose.task}" if whose.rule == "shared_artifact" and whose.task else ""
    return _OWNERS[whose.rule].format_map(whose.fields()) + lent


def merge(whose: Ownership) -> str:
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
