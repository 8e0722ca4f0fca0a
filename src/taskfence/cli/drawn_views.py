"""The board and the ownership map, drawn with rich. Users' text is never markup or an escape."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text
from rich.tree import Tree

from taskfence.cli.plain_views import incident, merge, owner, who_acted
from taskfence.commands.status import ENDED, next_steps
from taskfence.commands.who import MapNode
from taskfence.core.authorship import WORKING
from taskfence.core.hints import with_hints
from taskfence.core.text import counted, duration, listed, printable, printable_lines, quotation
from taskfence.errors import TaskfenceError
from taskfence.merging.survey import Survey
from taskfence.store.shallow_patterns import matches_only_at_depth

Facts = dict[str, Any]

_STATE_STYLES = {
    "open": "cyan",
    "claimed": "green",
    "delivered": "magenta",
    "integrated": "dim",
    "superseded": "dim",
}
_RULE_STYLES = {
    "claimed": "green",
    "shared_artifact": "yellow",
    "policy_file": "yellow",
    "ownership_conflict": "red",
}
_TITLES = ("TASK", "OWNER", "STATE", "SEEN", "PATHS", "WORKTREE")
_NARROW = 64
_MOST_ROWS = 100  # rich takes about a second for a thousand rows.
_MOST_PATHS = 3
_MOST_CONFLICTS = 8
_CELL_WIDTH = 4
_REFRESH_SECONDS = 1.0


def draw_board(read: Callable[[], Facts], everything: bool) -> None:
    _console().print(_board(read(), everything), crop=False)


def watch_board(read: Callable[[], Facts], everything: bool) -> None:
    """In a pipe, it prints the board again whenever that has changed."""
    screen, printed = _console(), ""
    with suppress(KeyboardInterrupt):
        if screen.is_terminal:
            with Live(console=screen, screen=True, auto_refresh=False) as live:
                for board in _boards(read, everything):
                    live.update(board, refresh=True)
            return
        for board in _boards(read, everything):
            with screen.capture() as capture:
                screen.print(board, crop=False)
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
    parts: list[RenderableType] = [_heading(facts), Text()]
    if conversations := facts["conversations"]:
        parts += [_conversations(conversations, facts["main_checkout"]), Text()]
    parts += _tasks(facts, everything)
    for title, style, lines in _sections(facts):
        if lines:
            parts += [Text(), _text(title, f"bold {style}")]
            parts += [Padding(_text(line), (0, 0, 0, 2), expand=False) for line in lines]
    if hints := next_steps(facts):
        parts.append(Text())
        for line in with_hints("", hints).split("\n"):  # An indented one is a command: not wrapped.
            parts.append(Text(printable(line), overflow="ignore" if line[0] == " " else None))
    return Group(*parts)


def _conversations(conversations: list[Facts], main: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for title in ("HANDLE", "PROMPT", "STATE", "CHECKOUT", "UNCOMMITTED"):
        table.add_column(title, overflow="fold")
    for each in conversations:
        place = "main" if each["checkout"] == main else (each["checkout"] or "-")
        table.add_row(
            _text(each["handle"] or "-"),
            _text(each["prompt"] or "-"),
            _text(each["state"], "green" if each["state"] == WORKING else "dim"),
            _text(place.removeprefix(f"{main}/")),
            _text(listed(each["paths"], 3) or "-"),
        )
    return table


def _tasks(facts: Facts, everything: bool) -> Iterator[RenderableType]:
    def remoteness(task: Facts) -> tuple[bool, ...]:
        return task["owner"] != facts["actor"] or not task["owner"], not task["worktree"]

    tasks = shown = facts["tasks"]
    if not everything:
        tasks = [task for task in tasks if task["state"] not in ENDED or task["worktree"]]
        shown = sorted(sorted(tasks, key=remoteness)[:_MOST_ROWS], key=lambda task: task["id"])
    yield _table(shown) if shown else Text("No task is open or claimed.")
    if hidden := len(tasks) - len(shown):
        yield Text(f"and {counted(hidden, 'more task')}, which --all shows", "dim")


def _heading(facts: Facts) -> Text:
    counts = Counter(task["state"] for task in facts["tasks"])
    who = f"you are {facts['actor']}" if facts["actor"] else "you are unknown"
    heading = _text(facts["branch"], "bold").append_text(
        _text(f"  integrator {facts['integrator']}, {who}")
    )
    if counts:
        heading.append(
            "\n"
            + ", ".join(f"{counts[state]} {state}" for state in _STATE_STYLES if counts[state]),
            "dim",
        )
    if facts["remote"]:
        age = facts["synced_seconds_ago"]
        when = "never synced" if age is None else f"synced {duration(age)} ago"
        heading.append("\n").append_text(
            _text(f"Local copy of the ledger on {facts['remote']}: {when}", "dim")
        )
    return heading


def _table(tasks: list[Facts]) -> Table:
    rows = [[_text(title, "bold") for title in _TITLES], *map(_row, tasks)]
    is_narrow = _console().width < _NARROW
    if is_narrow:  # Half as many columns, with two facts in each.
        rows = [[Text("\n").join(row[n : n + 2]) for n in range(0, len(row), 2)] for row in rows]
    columns = (Column(overflow="fold") for _ in rows[0])
    table = Table.grid(*columns, padding=(0, 2, 0, 0))
    for row in rows:
        table.add_row(*row)
    return table


def _row(task: Facts) -> list[Text]:
    state = _text(task["state"], _STATE_STYLES[task["state"]])
    return [
        _text(task["id"], "bold"),
        _text(task["owner"] or "-"),
        _text(f"{task['state']} (stale)", "red") if task["stale"] else state,
        _text(_age(task["last_seen"]) if task["last_seen"] else "-", "dim"),
        _paths(task["paths"]),
        _worktree(task["worktree"]),
    ]


def _paths(paths: list[str]) -> Text:
    hidden = len(paths) - _MOST_PATHS
    return _text(" ".join([*paths[:_MOST_PATHS], f"and {hidden} more"] if hidden > 1 else paths))


def _worktree(worktree: Facts | None) -> Text:
    if worktree is None:
        return _text("-")
    if worktree["missing"]:
        return _text("missing", "red")
    marks = ["dirty" if worktree["dirty"] else "clean"]
    if worktree["ahead"]:
        marks.append(f"{worktree['ahead']} ahead")
    if worktree["in_use"]:
        marks.append("in use")
    marks += [f"{name}={port}" for name, port in worktree["ports"].items()]
    style = "yellow" if worktree["dirty"] else ""
    return _text(f"{worktree['short_path']} ({', '.join(marks)})", style)


def _sections(facts: Facts) -> Iterator[tuple[str, str, list[str]]]:
    yield "Needs attention", "red", [*_contract_warnings(facts), *_task_warnings(facts)]
    yield "Conflicts", "red", list(_conflict_lines(facts))
    yield "Requests", "yellow", list(map(_request, facts["requests"]))
    yield "In effect", "", list(_arrangements(facts))
    yield "Recent refusals", "", list(map(_refusal, facts["refusals"]))


def _contract_warnings(facts: Facts) -> Iterator[str]:
    branch = facts["branch"]
    yield from facts["lapses"]
    if not facts["contracts_committed"] and not facts["local"]:
        yield f"The contracts are not committed to {branch} yet, so other clones do not see them."
    if edited := facts["not_in_force"]:
        yield f"Edited, and not in force until committed to {branch}: {listed(edited)}"
    yield from map(matches_only_at_depth, facts["shallow_patterns"])


def _task_warnings(facts: Facts) -> Iterator[str]:
    for task in facts["tasks"]:
        name = task["id"]
        if escalation := task["escalation"]:
            yield f"{name} is escalated and waits for a decision: {quotation(escalation['text'])}"
        if task["worktree"] and task["worktree"]["missing"]:
            yield f"{name}'s worktree was moved or deleted by hand."


def _conflict_lines(facts: Facts) -> Iterator[str]:
    found = facts["conflicts"]
    for each in found[:_MOST_CONFLICTS]:
        sides = (_side(facts["main_checkout"], side) for side in each["between"])
        yield f"{' and '.join(sides)}: {listed(each['paths'], _MOST_PATHS)}"
    if len(found) > _MOST_CONFLICTS:
        yield f"and {len(found) - _MOST_CONFLICTS} more"
    if not facts["conflicts_complete"]:
        yield "Some checkouts have not been compared yet."


def _side(main_root: str, side: str) -> str:
    if not os.path.isabs(side):
        return f"branch {side}"
    return "the main checkout" if side == main_root else side.removeprefix(f"{main_root}/")


def draw_conflicts(main_root: str, branch: str, survey: Survey) -> None:
    """A grid of the sides that conflict, with the number of files in each cell, then the files."""
    screen = _console()
    if not survey.conflicts:
        checkouts = counted(len(survey.checkouts), "checkout")
        screen.print(_text(f"No conflicts, in {checkouts} and the branch {branch}.", "green"))
        return
    counts = {frozenset(each.between): len(each.paths) for each in survey.conflicts}
    involved = set().union(*counts)
    sides = [side for side in (*survey.checkouts, branch) if side in involved]
    names = [f"{number} {_side(main_root, side)}" for number, side in enumerate(sides, 1)]
    if max(map(len, names)) + _CELL_WIDTH * len(sides) <= screen.width:
        cells = (Column(justify="right", width=_CELL_WIDTH) for _ in sides)
        grid = Table.grid(Column(), *cells)
        grid.add_row("", *(_text(str(number + 1), "bold") for number in range(len(sides))))
        for name, side in zip(names, sides, strict=True):
            grid.add_row(_text(name, "bold"), *(_cell(counts, side, other) for other in sides))
        screen.print(grid, Text())
    for each in survey.conflicts:
        screen.print(_text(" and ".join(_side(main_root, side) for side in each.between), "bold"))
        for path in each.paths:
            screen.print(_text(f"  {path}"), soft_wrap=True)
    if clear := len(set(survey.checkouts) - involved):
        screen.print(Text(f"\nNo conflicts in {counted(clear, 'other checkout')}.", "dim"))


def _cell(counts: dict[frozenset[str], int], side: str, other: str) -> Text:
    if count := counts.get(frozenset((side, other))):
        return Text(str(count) if count < 100 else "99+", "bold red")
    return Text("" if side == other else ".", "dim")


def _request(request: Facts) -> str:
    what = request["path"] + (" (with a patch)" if request["has_patch"] else "")
    return f"{request['by']} asks {request['to']} for {what}: {quotation(request['why'])}"


def _arrangements(facts: Facts) -> Iterator[str]:
    for loan in facts["loans"]:
        yield f"{loan['path']} is lent to {loan['task']}"
    for selection in facts["skills"]:
        yield f"{selection['holder']} uses skill {selection['skill']} ({selection['effect']})"
    for task in facts["tasks"]:
        if task["offered_to"]:
            yield f"{task['id']} is offered to {task['offered_to']}"


def _refusal(event: Facts) -> str:
    return f"{_age(event['at'])} ago, {who_acted(event)} {incident(event)}"


def _age(moment: float) -> str:
    return duration(time.time() - moment)


def draw_map(root: MapNode) -> None:
    def grow(tree: Tree, node: MapNode) -> Tree:
        for child in node.children:
            grow(tree.add(_label(child)), child)
        return tree

    _console().print(grow(Tree(_label(root), guide_style="dim"), root))


def _label(node: MapNode) -> Text:
    label = _text(node.name)
    if node.ownership:
        whose = f"  {owner(node.ownership)}{merge(node.ownership)}"
        label.append_text(_text(whose, _RULE_STYLES.get(node.ownership.rule, "dim")))
        if node.name.endswith("/"):
            label.append(f"  {counted(node.files, 'file')}", "dim")
    return label


def _console() -> Console:
    # rich's own NO_COLOR keeps bold and dim, which are escapes too.
    plain = bool(os.environ.get("NO_COLOR"))
    return Console(
        markup=False, emoji=False, highlight=False, color_system=None if plain else "auto"
    )


def _text(content: str, style: str = "") -> Text:
    return Text(printable(content), style=style)
