"""What `status` shows."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from typing import Any

from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.text import Text

from taskfence.cli.grid import Cell, Grid
from taskfence.cli.terminal import console, text
from taskfence.core.errors import TaskfenceError
from taskfence.core.text import duration, listed, printable_lines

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
    screen, board, printed = console(), _board(read(), everything), ""
    live = Live(console=screen, screen=True, auto_refresh=False)
    with suppress(KeyboardInterrupt), live if screen.is_terminal else nullcontext():
        while True:
            if screen.is_terminal:
                live.update(board, refresh=True)
            else:
                with screen.capture() as capture:
                    screen.print(board)
                if capture.get() != printed:
                    print(printed := capture.get(), flush=True)
            time.sleep(_REFRESH_SECONDS)
            try:
                board = _board(read(), everything)
            except TaskfenceError as error:
                board = Text(printable_lines(str(error)), "red")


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
        Cell("stale", style="red") if task["stale"] else state,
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
    yield "Needs attention", "red", list(_warnings(facts))
    yield (
        "Requests",
        "yellow",
        [
            (
                f"{each['by']} asks {each['to']} for "
                f"{each['path']}{' (with a patch)' * each['has_patch']}: {each['why']}"
            )
            for each in facts["requests"]
        ],
    )
    yield (
        "In effect",
        "",
        [
            *(f"{loan['path']} is lent to {loan['task']}" for loan in facts["loans"]),
            *(
                f"{each['holder']} uses skill {each['skill']} ({each['effect']})"
                for each in facts["skills"]
            ),
            *(
                f"{task['id']} is offered to {task['offered_to']}"
                for task in facts["tasks"]
                if task["offered_to"]
            ),
        ],
    )
    yield "Recent refusals", "", [_refusal(event) for event in facts["refusals"]]


def _warnings(facts: Facts) -> Iterator[str]:
    if not facts["contracts_committed"]:
        yield (
            f"The contracts are not committed to {facts['branch']} yet, so other clones do not "
            "see them."
        )
    if facts["not_in_force"]:
        yield (
            f"Edited, and not in force until committed to {facts['branch']}: "
            f"{listed(facts['not_in_force'])}"
        )
    for task in facts["tasks"]:
        if escalation := task["escalation"]:
            yield f"{task['id']} is escalated and waits for a decision: {escalation['text']}"
        if task["worktree"] and task["worktree"]["missing"]:
            verb = "finish" if task["state"] in _ENDED else "start"
            yield (
                f"{task['id']}'s worktree was moved or deleted by hand; `taskfence {verb} "
                f"{task['id']}` repairs that."
            )


def _refusal(event: Facts) -> str:
    what = listed(event.get("paths") or [], 2) or event.get("door", "")
    why = (
        f"forced: {event.get('why')}"
        if event["action"] == "override"
        else ", ".join(event.get("reasons", []))
    )
    return f"{_age(event['at'])} ago, {event.get('actor') or 'unknown'}: {what} ({why})"


def _age(moment: float) -> str:
    return duration(time.time() - moment)
