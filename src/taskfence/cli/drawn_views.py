"""What `status` shows."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.text import Text

from taskfence.cli.event_text import incident
from taskfence.cli.grid import Cell, Grid
from taskfence.cli.terminal import console, text
from taskfence.core.text import duration, listed, printable_lines
from taskfence.errors import TaskfenceError

Facts = dict[str, Any]

_STATE_STYLES = {
    "open": "cyan",
    "claimed": "green",
    "delivered": "magenta",
    "integrated": "dim",
    "superseded": "dim",
}
_ENDED = ("integrated", "superseded")
_MOST_PATHS = 3
_REFRESH_SECONDS = 1.0


def draw(read: Callable[[], Facts], everything: bool) -> None:
    console().print(_board(read(), everything))


def watch(read: Callable[[], Facts], everything: bool) -> None:
    """In a pipe, it prints the board again whenever that has changed."""
    screen, printed = console(), ""
    with suppress(KeyboardInterrupt):
        if screen.is_terminal:
            with Live(console=screen, screen=True, auto_refresh=False) as live:
                for board in _boards(read, everything):
                    live.update(board, refresh=True)
            return
        for board in _boards(read, everything):
            with screen.capture() as capture:
                screen.print(board)
            if capture.get() != printed:
                print(printed := capture.get(), flush=True)


def _boards(read: Callable[[], Facts], everything: bool) -> Iterator[RenderableType]:
    """A fault ends the watch only at the start. Later, somebody may be about to mend it."""
    yield _board(read(), everything)
    while True:
        time.sleep(_REFRESH_SECONDS)
        try:
            yield _board(read(), everything)
        except TaskfenceError as error:
            yield Text(printable_lines(str(error)), "red")


def _board(facts: Facts, everything: bool) -> RenderableType:
    tasks = [
        task
        for task in facts["tasks"]
        if everything or task["state"] not in _ENDED or task["worktree"]
    ]
    parts: list[RenderableType] = [_heading(facts), Text(), _table(tasks) if tasks else _no_tasks()]
    for title, style, lines in _sections(facts):
        if lines:
            parts += [Text(), text(title, f"bold {style}")]
            parts += [Padding(text(line), (0, 0, 0, 2), expand=False) for line in lines]
    return Group(*parts)


def _heading(facts: Facts) -> Text:
    counts = Counter(task["state"] for task in facts["tasks"])
    who = f"you are {facts['actor']}" if facts["actor"] else "you are unknown"
    heading = text(facts["branch"], "bold").append_text(
        text(f"  integrator {facts['integrator']}, {who}")
    )
    if counts:
        heading.append(
            "\n"
            + ", ".join(f"{counts[state]} {state}" for state in _STATE_STYLES if counts[state]),
            "dim",
        )
    if facts["remote"]:
        age = facts["synced_seconds_ago"]
        when = (
            "never synced; run `taskfence sync`" if age is None else f"synced {duration(age)} ago"
        )
        heading.append("\n").append_text(
            text(f"Local copy of the ledger on {facts['remote']}: {when}", "dim")
        )
    return heading


def _no_tasks() -> Text:
    return Text("No task is open or claimed. `taskfence claim --help` shows how to make one.")


def _table(tasks: list[Facts]) -> Grid:
    titles = ("TASK", "OWNER", "STATE", "SEEN", "PATHS", "WORKTREE")
    return Grid([[Cell(title, style="bold") for title in titles], *map(_row, tasks)])


def _row(task: Facts) -> list[Cell]:
    state = Cell(task["state"], style=_STATE_STYLES[task["state"]])
    return [
        Cell(task["id"], style="bold"),
        Cell(task["owner"] or "-"),
        Cell(task["state"], "(stale)", style="red") if task["stale"] else state,
        Cell(_age(task["last_seen"]) if task["last_seen"] else "-", style="dim"),
        _paths(task["paths"]),
        _worktree(task["worktree"]),
    ]


def _paths(paths: list[str]) -> Cell:
    hidden = len(paths) - _MOST_PATHS
    return Cell(*paths[:_MOST_PATHS], f"and {hidden} more") if hidden > 1 else Cell(*paths)


def _worktree(worktree: Facts | None) -> Cell:
    if worktree is None:
        return Cell("-")
    if worktree["missing"]:
        return Cell("missing", style="red")
    marks = ["dirty" if worktree["dirty"] else "clean"]
    if worktree["ahead"]:
        marks.append(f"{worktree['ahead']} ahead")
    if worktree["in_use"]:
        marks.append("in use")
    style = "yellow" if worktree["dirty"] else "none"
    return Cell(worktree["short_path"], f"({', '.join(marks)})", style=style)


def _sections(facts: Facts) -> Iterator[tuple[str, str, list[str]]]:
    yield "Needs attention", "red", [*_contract_warnings(facts), *_task_warnings(facts)]
    yield "Requests", "yellow", list(map(_request, facts["requests"]))
    yield "In effect", "", list(_arrangements(facts))
    yield "Recent refusals", "", list(map(_refusal, facts["refusals"]))


def _contract_warnings(facts: Facts) -> Iterator[str]:
    branch = facts["branch"]
    if not facts["contracts_committed"]:
        yield f"The contracts are not committed to {branch} yet, so other clones do not see them."
    if edited := facts["not_in_force"]:
        yield f"Edited, and not in force until committed to {branch}: {listed(edited)}"


def _task_warnings(facts: Facts) -> Iterator[str]:
    for task in facts["tasks"]:
        name = task["id"]
        if escalation := task["escalation"]:
            yield f"{name} is escalated and waits for a decision: {escalation['text']}"
        if task["worktree"] and task["worktree"]["missing"]:
            repair = f"taskfence {'finish' if task['state'] in _ENDED else 'start'} {name}"
            yield f"{name}'s worktree was moved or deleted by hand; `{repair}` repairs that."


def _request(request: Facts) -> str:
    what = request["path"] + (" (with a patch)" if request["has_patch"] else "")
    return f"{request['by']} asks {request['to']} for {what}: {request['why']}"


def _arrangements(facts: Facts) -> Iterator[str]:
    for loan in facts["loans"]:
        yield f"{loan['path']} is lent to {loan['task']}"
    for selection in facts["skills"]:
        yield f"{selection['holder']} uses skill {selection['skill']} ({selection['effect']})"
    for task in facts["tasks"]:
        if task["offered_to"]:
            yield f"{task['id']} is offered to {task['offered_to']}"


def _refusal(event: Facts) -> str:
    return f"{_age(event['at'])} ago, {event.get('actor') or 'unknown'} {incident(event)}"


def _age(moment: float) -> str:
    return duration(time.time() - moment)
