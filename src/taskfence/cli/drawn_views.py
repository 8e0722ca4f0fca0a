"""The log, the grid of conflicts and the ownership map, drawn with rich."""

import time
from collections.abc import Callable
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text
from rich.tree import Tree

from taskfence.cli.plain_views import merge, owner, side_name, what_happened, who_acted
from taskfence.cli.terminal import Hanging, console, end_of, padded, text
from taskfence.core.text import counted, printable

if TYPE_CHECKING:
    from taskfence.commands.who import MapNode, Ownership
    from taskfence.merging.survey import Survey

_RULE_STYLES = {
    "claimed": "green",
    "shared_artifact": "yellow",
    "policy_file": "yellow",
    "ownership_conflict": "red",
}
_EVENT_STYLES = {
    **dict.fromkeys(("refused", "take", "undo", "restore"), "yellow"),
    **dict.fromkeys(("loss", "override", "foreign_write"), "red"),
    "commit": "green",
}
_CELL_WIDTH = 4
_WIDEST_NAME, _WIDEST_PATH, _MOST_IDS = 16, 36, 6


def draw_log(events: list[dict[str, Any]]) -> None:
    """Under a heading for each day. A conversation's prompt is given whenever it is a new one."""
    width = min(max(cell_len(printable(_short_name(each))) for each in events), _WIDEST_NAME)
    lines: list[RenderableType] = []
    prompts: dict[str, str] = {}
    for day, its_events in groupby(events, lambda event: _clock("%A %Y-%m-%d", event)):
        lines += [*[Text()] * bool(lines), Text(day, "bold")]
        for event in its_events:
            name, prompt = _short_name(event), event.get("prompt")
            about = f'"{prompt}" ' if prompt and prompts.get(name) != prompt else ""
            prompts[name] = prompt or ""
            when, who = Text(_clock("%H:%M", event), "dim"), padded(text(name, "bold"), width)
            what = text(what_happened(event, _changed_file), _EVENT_STYLES.get(event["action"], ""))
            body = Text.assemble(text(about, "cyan"), what)
            lines.append(Hanging(Text.assemble(when, "  ", who, "  "), body))
    console().print(Group(*lines), crop=False)


def _changed_file(path: str, ids: list[str]) -> str:
    """One word, so that no line ends between a file and its changes."""
    shown = ids if len(ids) <= _MOST_IDS else [ids[0], "…", *ids[2 - _MOST_IDS :]]
    return f"{end_of(printable(path), _WIDEST_PATH)}({','.join(shown)})"


def _short_name(event: dict[str, Any]) -> str:
    return str(event.get("handle") or who_acted(event))


def _clock(form: str, event: dict[str, Any]) -> str:
    return time.strftime(form, time.localtime(event["at"]))


def draw_conflicts(main_root: str, branch: str, survey: "Survey") -> None:
    """A grid of the sides that conflict, with the number of files in each cell, then the files."""
    screen = console()
    if not survey.conflicts:
        checkouts = counted(len(survey.checkouts), "checkout")
        screen.print(text(f"No conflicts, in {checkouts} and the branch {branch}.", "green"))
        return
    counts = {frozenset(each.between): len(each.paths) for each in survey.conflicts}
    involved = set().union(*counts)
    sides = [side for side in (*survey.checkouts, branch) if side in involved]
    names = [f"{number} {side_name(main_root, side)}" for number, side in enumerate(sides, 1)]
    if max(map(len, names)) + _CELL_WIDTH * len(sides) <= screen.width:
        cells = (Column(justify="right", width=_CELL_WIDTH) for _ in sides)
        grid = Table.grid(Column(), *cells)
        grid.add_row("", *(text(str(number + 1), "bold") for number in range(len(sides))))
        for name, side in zip(names, sides, strict=True):
            grid.add_row(text(name, "bold"), *(_cell(counts, side, other) for other in sides))
        screen.print(grid, Text())
    for each in survey.conflicts:
        pair = " and ".join(side_name(main_root, side) for side in each.between)
        screen.print(text(pair, "bold"))
        for path in each.paths:
            screen.print(text(f"  {path}"), soft_wrap=True)
    if clear := len(set(survey.checkouts) - involved):
        screen.print(Text(f"\nNo conflicts in {counted(clear, 'other checkout')}.", "dim"))


def _cell(counts: dict[frozenset[str], int], side: str, other: str) -> Text:
    if count := counts.get(frozenset((side, other))):
        return Text(str(count) if count < 100 else "99+", "bold red")
    return Text("" if side == other else ".", "dim")


def draw_map(root: "MapNode", is_planned: Callable[["Ownership"], bool]) -> None:
    def label(node: "MapNode") -> Text:
        line = text(node.name)
        if (whose := node.ownership) and is_planned(whose):
            line += text(f"  {owner(whose)}{merge(whose)}", _RULE_STYLES.get(whose.rule, "dim"))
        if whose and node.name.endswith("/"):
            line.append(f"  {counted(node.files, 'file')}", "dim")
        return line

    def grow(tree: Tree, node: "MapNode") -> Tree:
        for child in node.children:
            grow(tree.add(label(child)), child)
        return tree

    console().print(grow(Tree(label(root), guide_style="dim"), root))
