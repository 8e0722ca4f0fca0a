"""The top of the board: a row for each author, in each checkout where it has work."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from rich.cells import cell_len
from rich.text import Text

from taskfence.cli.terminal import Hanging, end_of, padded, text, unwrapped
from taskfence.core.actor import is_generated
from taskfence.core.authorship import ENDED, IDLE, WORKING, is_subagent, session_of
from taskfence.core.layout import place
from taskfence.core.text import duration, listed, printable

Facts = dict[str, Any]
_Row = tuple[dict[str, Text], list[Facts]]  # Its cells by title, and its files.

_STATE_STYLES = {WORKING: "green", IDLE: "yellow", ENDED: "dim"}
_SHARED, _UNSURE = "*", "?"
_LEGEND = {_SHARED: "shared with another author", _UNSURE: "unsure whose; not counted"}
_GAP = "  "
_MANY_ROWS = 12  # Beyond this, idle conversations that have no work share one line.
_WIDEST = {"PROMPT": 42, "CHECKOUT": 18}
_LEAST_FOR_PROMPTS, _LEAST_FOR_FILES = 16, 24
_FIRST_FILES = 2


def author_rows(facts: Facts, width: int, everything: bool) -> Iterator[Text | Hanging]:
    live = sorted(facts["conversations"], key=lambda each: each["state"] != WORKING)
    authors = [*live, *facts["finished"], *[facts["person"]] * bool(facts["person"]["files"])]
    is_crowded = len(authors) > _MANY_ROWS and not everything
    resting = [each for each in live if is_crowded and each["state"] == IDLE and not each["files"]]
    rows = [row for each in authors if each not in resting for row in _rows(facts, each)]
    if rows:
        yield from map(_trimmed, _laid_out(rows, width))
    if resting:
        handles = listed([_handle(each) for each in resting], len(resting))
        yield Hanging("", text(f"Idle, with nothing uncommitted: {handles}", "dim"), indent=2)
    marks = {mark for _, files in rows for file in files for mark in _marks(file)}
    if legend := [f"{mark} {meaning}" for mark, meaning in _LEGEND.items() if mark in marks]:
        yield Text("   ".join(legend), "dim")


def _rows(facts: Facts, author: Facts) -> Iterator[_Row]:
    by_checkout = defaultdict(list)
    for file in author["files"]:
        by_checkout[file["checkout"]].append(file)
    for checkout, files in (by_checkout or {author["checkout"]: []}).items():
        cells = {
            "HANDLE": text(_handle(author), "bold"),
            "STATE": _state(author),
            "PROMPT": _prompt(author, facts["conversations"]),
            "CHECKOUT": _checkout(facts["main_checkout"], checkout),
            "LINES": _lines(files),
        }
        yield cells, sorted(files, key=lambda f: (not f["shared"], -f["added"] - f["removed"]))


def _handle(author: Facts) -> str:
    return str(author["handle"] or author["id"])


def _state(author: Facts) -> Text:
    lasting = f" {duration(time.time() - author['since'])}" if author["since"] else ""
    return Text(f"{author['state'] or ''}{lasting}", _STATE_STYLES.get(author["state"], ""))


def _prompt(author: Facts, live: list[Facts]) -> Text:
    name = author["name"] if author["name"] and not is_generated(author["name"]) else ""
    if is_subagent(author["id"]):
        parents = (each for each in live if each["id"] == session_of(author["id"]))
        name = next((f"for {_handle(each)}" for each in parents), "subagent")
    return Text.assemble(text(f"({name}) " if name else "", "dim"), text(author["prompt"] or ""))


def _checkout(main: str, root: str | None) -> Text:
    short = "main" if root == main else place(main, root) if root else "elsewhere"
    return text(short.rpartition("worktrees/")[2], "dim" if root == main else "")


def _lines(files: list[Facts]) -> Text:
    added, removed = (sum(file[key] for file in files) for key in ("added", "removed"))
    if not files:
        return Text()
    return Text.assemble((f"+{added}", "green"), " ", (f"-{removed}", "red" if removed else "dim"))


def _laid_out(rows: list[_Row], width: int) -> Iterator[Text]:
    """A row's files are beside it if there is room, and else on a line of their own."""
    columns = {title: max(cells[title].cell_len for cells, _ in rows) for title in rows[0][0]}
    if all(cells["CHECKOUT"].plain == "main" for cells, _ in rows):
        columns["CHECKOUT"] = 0
    widths = {
        title: min(max(needed, len(title)), _WIDEST.get(title, width))
        for title, needed in columns.items()
        if needed
    }

    def spare() -> int:
        return width - sum(each + len(_GAP) for each in widths.values())

    wanted = max(cell_len(_the_first(files)) for _, files in rows)
    can_give = 0
    if len(rows) > _MANY_ROWS:  # Then a line each is worth some cuts.
        wanted = min(wanted, max(width // 3, _LEAST_FOR_FILES))
        can_give = max(widths.get("PROMPT", 0) - _LEAST_FOR_PROMPTS, 0)
    are_files_beside = bool(wanted) and spare() + can_give >= wanted
    lacking = max(wanted, len("FILES")) - spare() if are_files_beside else -spare() - len(_GAP)
    for title in ("PROMPT", "CHECKOUT"):
        if lacking > 0 and title in widths:
            cut = min(lacking, widths[title] - len(title))
            widths[title], lacking = widths[title] - cut, lacking - cut

    def line(cells: dict[str, Text], files: Text) -> Text:
        return Text(_GAP).join([*(padded(cells[each], widths[each]) for each in widths), files])

    titles = {title: Text(title, "bold") for title in widths}
    yield line(titles, Text("FILES" if are_files_beside else "", "bold"))
    for cells, files in rows:
        yield line(cells, _files(files, spare()) if are_files_beside else Text())
        if files and not are_files_beside:
            yield Text.assemble(_GAP, _files(files, width - len(_GAP)))


def _files(files: list[Facts], room: int) -> Text:
    """As many as fit, and always the end of the first."""
    shown: list[Text] = []
    for file in files:
        more = _more(len(files) - len(shown) - 1)
        left = room - sum(each.cell_len + 1 for each in shown) - len(more + _marks(file))
        path = printable(file["path"])
        if shown and cell_len(path) > left:
            break
        shown.append(Text(end_of(path, left) + _marks(file), "yellow" if _marks(file) else "cyan"))
    return Text.assemble(Text(" ").join(shown), (_more(len(files) - len(shown)), "dim"))


def _the_first(files: list[Facts]) -> str:
    shown = " ".join(printable(file["path"]) + _marks(file) for file in files[:_FIRST_FILES])
    return shown + _more(len(files[_FIRST_FILES:]))


def _more(hidden: int) -> str:
    return f" +{hidden} more" if hidden else ""


def _marks(file: Facts) -> str:
    return _SHARED * bool(file["shared"]) + _UNSURE * bool(file["unsure"])


def _trimmed(line: Text) -> Text:
    line.rstrip()
    return unwrapped(line)
