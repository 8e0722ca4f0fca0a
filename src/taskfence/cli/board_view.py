"""The board, drawn with rich."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress

from rich.console import Group, RenderableType
from rich.text import Text

from taskfence.cli.author_rows import Facts, author_rows
from taskfence.cli.plain_views import loss_in_words, side_name, who_acted
from taskfence.cli.terminal import Hanging, console, text, unwrapped
from taskfence.commands.status import ENDED, next_steps
from taskfence.core.actor import is_generated
from taskfence.core.authorship import IDLE, WORKING
from taskfence.core.hints import with_hints
from taskfence.core.layout import place
from taskfence.core.text import command, counted, duration, listed, printable_lines, quotation
from taskfence.errors import TaskfenceError
from taskfence.store.shallow_patterns import matches_only_at_depth

_STATE_STYLES = {
    "open": "cyan",
    "claimed": "green",
    "delivered": "magenta",
    "integrated": "dim",
    "superseded": "dim",
}
_INCIDENTS = {"refused": "refusal", "override": "override", "foreign_write": "foreign write"}
_TITLES = ("TASK", "OWNER", "STATE", "SEEN", "PATHS", "WORKTREE")
_NARROW = 64
_MOST_ROWS = 100  # rich takes about a second for a thousand rows.
_MOST_PATHS = 3
_MOST_CONFLICTS, _MOST_LOSSES = 8, 5
_REFRESH_SECONDS = 1.0


def draw_board(read: Callable[[], Facts], everything: bool) -> None:
    console().print(_board(read(), everything), crop=False)


def watch_board(read: Callable[[], Facts], everything: bool) -> None:
    """In a pipe, it prints the board again whenever that has changed."""
    from rich.live import Live

    screen, printed = console(), ""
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
    """With no task to show, it says nothing of planning."""
    tasks = [t for t in facts["tasks"] if everything or t["state"] not in ENDED or t["worktree"]]
    authors = list(author_rows(facts, console().width, everything))
    blocks: list[list[RenderableType]] = [
        [_planners_heading(facts) if tasks else _heading(facts)],
        [*authors] if authors or tasks else [Text("No agent is here, and all work is committed.")],
        list(_losses(facts, everything)),
        list(_tasks(facts, tasks, everything)),
        *(_section(title, style, lines) for title, style, lines in _sections(facts) if lines),
        list(_refusals(facts)),
        list(_steps(with_hints("", next_steps(facts)))),
    ]
    return Group(*[part for block in blocks if block for part in (Text(), *block)][1:])


def _section(title: str, style: str, lines: list[str]) -> list[RenderableType]:
    return [text(title, f"bold {style}"), *(Hanging("  ", text(line), 4) for line in lines)]


def _steps(hints: str) -> Iterator[Text]:
    """An indented line is a command."""
    for line in filter(None, hints.split("\n")):
        yield unwrapped(text(line)) if line[0] == " " else text(line)


def _heading(facts: Facts) -> Text:
    counts = Counter(each["state"] for each in facts["conversations"])
    states = [f"{counts[state]} {state}" for state in (WORKING, IDLE) if counts[state]]
    if finished := facts["finished"]:
        states.append(f"{len(finished)} ended with work uncommitted")
    heading = text(os.path.basename(facts["main_checkout"]), "bold")
    return Text.assemble(heading, f"  {', '.join(states)}".rstrip(), _alarm(facts), _ledger(facts))


def _alarm(facts: Facts) -> Text:
    """In the heading, since a long board may not fit on the screen."""
    count = len(facts["losses"])
    return Text(f"  {count} {'loss' if count == 1 else 'losses'}" if count else "", "bold red")


def _losses(facts: Facts, everything: bool) -> Iterator[RenderableType]:
    found = facts["losses"]
    shown = found if everything else found[-_MOST_LOSSES:]
    if found:
        yield Text("Losses", "bold red")
    for loss in reversed(shown):
        paths = [place(facts["main_checkout"], f"{loss['checkout']}/{p}") for p in loss["paths"]]
        told = loss_in_words(loss, paths)
        yield Hanging("  ", text(f"{_age(loss['at'])} ago, {listed(loss['whose'])} {told}"))
        yield from (unwrapped(text(f"    {command(*hint['argv'])}")) for hint in loss["hints"])
    if hidden := len(found) - len(shown):
        yield Text(f"  and {hidden} older, which --all shows", "dim")


def _tasks(facts: Facts, tasks: list[Facts], everything: bool) -> Iterator[RenderableType]:
    def remoteness(task: Facts) -> tuple[bool, ...]:
        return task["owner"] != facts["actor"] or not task["owner"], not task["worktree"]

    shown = tasks
    if not everything:
        shown = sorted(sorted(tasks, key=remoteness)[:_MOST_ROWS], key=lambda task: task["id"])
    if shown:
        yield _table(shown, facts["conversations"])
    if hidden := len(tasks) - len(shown):
        yield Text(f"and {counted(hidden, 'more task')}, which --all shows", "dim")


def _planners_heading(facts: Facts) -> Text:
    counts = Counter(task["state"] for task in facts["tasks"])
    who = f"you are {facts['actor']}" if facts["actor"] else "you are unknown"
    is_integrator = facts["actor"] == facts["integrator"]
    who = f"{who}, the integrator" if is_integrator else f"integrator {facts['integrator']}, {who}"
    states = ", ".join(f"{counts[state]} {state}" for state in _STATE_STYLES if counts[state])
    return Text.assemble(
        text(facts["branch"], "bold"),
        text(f"  {who}"),
        _alarm(facts),
        (f"\n{states}", "dim"),
        _ledger(facts),
    )


def _ledger(facts: Facts) -> Text:
    if not facts["remote"]:
        return Text()
    age = facts["synced_seconds_ago"]
    when = "never synced" if age is None else f"synced {duration(age)} ago"
    return Text("\n") + text(f"Local copy of the ledger on {facts['remote']}: {when}", "dim")


def _table(tasks: list[Facts], conversations: list[Facts]) -> RenderableType:
    from rich.table import Column, Table

    # A name that was made up for a conversation says less than its handle.
    named = (each for each in reversed(conversations) if is_generated(each["name"] or ""))
    handles = {each["name"]: each["handle"] for each in named}
    rows = [[text(title, "bold") for title in _TITLES], *(_row(task, handles) for task in tasks)]
    is_narrow = console().width < _NARROW
    if is_narrow:  # Half as many columns, with two facts in each.
        rows = [[Text("\n").join(row[n : n + 2]) for n in range(0, len(row), 2)] for row in rows]
    columns = (Column(overflow="fold") for _ in rows[0])
    table = Table.grid(*columns, padding=(0, 2, 0, 0))
    for row in rows:
        table.add_row(*row)
    return table


def _row(task: Facts, handles: dict[str, str]) -> list[Text]:
    state = text(task["state"], _STATE_STYLES[task["state"]])
    return [
        text(task["id"], "bold"),
        text(handles.get(task["owner"]) or task["owner"] or "-"),
        text(f"{task['state']} (stale)", "red") if task["stale"] else state,
        text(_age(task["last_seen"]) if task["last_seen"] else "-", "dim"),
        _paths(task["paths"]),
        _worktree(task["worktree"]),
    ]


def _paths(paths: list[str]) -> Text:
    hidden = len(paths) - _MOST_PATHS
    return text(" ".join([*paths[:_MOST_PATHS], f"and {hidden} more"] if hidden > 1 else paths))


def _worktree(worktree: Facts | None) -> Text:
    if worktree is None:
        return text("-")
    if worktree["missing"]:
        return text("missing", "red")
    marks = ["dirty" if worktree["dirty"] else "clean"]
    if worktree["ahead"]:
        marks.append(f"{worktree['ahead']} ahead")
    if worktree["in_use"]:
        marks.append("in use")
    marks += [f"{name}={port}" for name, port in worktree["ports"].items()]
    style = "yellow" if worktree["dirty"] else ""
    return text(f"{worktree['short_path']} ({', '.join(marks)})", style)


def _sections(facts: Facts) -> Iterator[tuple[str, str, list[str]]]:
    yield "Needs attention", "red", [*_contract_warnings(facts), *_task_warnings(facts)]
    yield "Conflicts", "red", list(_conflict_lines(facts))
    yield "Unmerged commits", "yellow", list(_unmerged(facts))
    yield "Requests", "yellow", list(map(_request, facts["requests"]))
    yield "In effect", "", list(_arrangements(facts))


def _unmerged(facts: Facts) -> Iterator[str]:
    """A task's worktree has that in its row."""
    of_tasks = {task["worktree"]["path"] for task in facts["tasks"] if task["worktree"]}
    for each in facts["worktrees"]:
        if each["ahead"] and each["path"] not in of_tasks:
            where = place(facts["main_checkout"], each["path"])
            yield f"{where}: {counted(each['ahead'], 'commit')} on {each['branch'] or 'no branch'}"


def _contract_warnings(facts: Facts) -> Iterator[str]:
    branch = facts["branch"]
    yield from facts["lapses"] + facts["global_lapses"]
    for root, fault in facts["unread_checkouts"].items():
        yield f"Work in {place(facts['main_checkout'], root)} is not shown, since git says: {fault}"
    if facts["tasks"] and not facts["contracts_committed"] and not facts["local"]:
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
        sides = (side_name(facts["main_checkout"], side) for side in each["between"])
        yield f"{' and '.join(sides)}: {listed(each['paths'], _MOST_PATHS)}"
    if len(found) > _MOST_CONFLICTS:
        yield f"and {len(found) - _MOST_CONFLICTS} more"
    if not facts["conflicts_complete"]:
        yield "Some checkouts have not been compared yet."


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


def _refusals(facts: Facts) -> Iterator[Text]:
    if facts["refusals"]:
        counts, last = facts["refusal_counts"], facts["refusals"][-1]
        kinds = ", ".join(counted(counts[key], _INCIDENTS[key]) for key in sorted(counts))
        latest = f"the latest {_age(last['at'])} ago ({last['handle'] or who_acted(last)})"
        yield text(f"{kinds} in 24h, {latest}: see taskfence log", "dim")


def _age(moment: float) -> str:
    return duration(time.time() - moment)
