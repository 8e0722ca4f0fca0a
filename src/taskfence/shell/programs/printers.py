"""The output of simple readers, for when it names files: `$(dirname f)`, `ls | xargs rm`."""

from __future__ import annotations

import os

from ..command import Command, Options
from ..disk import FOLDER, LINK, MAX_TEXT
from ..effects import UNKNOWN
from ..escapes import unescape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..state import Status

_MAX_LINES = 10_000


def output_of(command: Command) -> str:
    spec, understood, printer = _PRINTERS[command.name]
    options = Options(command.args if spec is not None else ["--", *command.args], spec or "")
    if not options.has_only(understood) or not command.shell.world.afford():
        return UNKNOWN
    try:
        return printer(command, options)
    except (IndexError, ValueError):
        return UNKNOWN


def lines(items: Iterable[str], end: str = "\n") -> str:
    return "".join(item + end for item in items)


def _echo(command: Command, _: Options) -> str:
    args, flags = command.args, ""
    while args and len(args[0]) > 1 and args[0].rstrip("neE") == "-":
        args, flags = args[1:], flags + args[0]
    text = " ".join(args) + ("" if "n" in flags else "\n")
    return unescape(text) if "e" in flags else text


def _printf(command: Command, _: Options) -> str:
    template, *values = command.args[command.args[0] == "--" :]
    head, *conversions = unescape(template).replace("%%", "\ue001").split("%")
    if UNKNOWN in template or len(template) * len(values) > MAX_TEXT:
        return UNKNOWN
    values.reverse()
    pieces = []
    while True:
        pieces.append(head)
        for conversion in conversions:
            rest = conversion.lstrip("0123456789")
            width, value = conversion[: -len(rest)], values.pop() if values else ""
            if len(width) > 2 or rest[0] not in "sbd":
                value = UNKNOWN
            value = value.rjust(int(width or 0), "0" if width.startswith("0") else " ")
            pieces += [unescape(value) if rest[0] == "b" else value, rest[1:]]
        if not values or not conversions:
            return "".join(pieces).replace("\ue001", "%")


def _cat(command: Command, options: Options) -> str:
    texts = []
    for name in options.operands or ["-"]:
        texts.append(command.shell.read(name))
        if not command.shell.world.afford(len(texts[-1]) >> 10):
            return UNKNOWN
    return "".join(texts)


def _head_or_tail(command: Command, options: Options) -> str:
    count = options.value("n") or "".join(name for name in options.given if name.isdigit()) or "10"
    text = _cat(command, options)
    if UNKNOWN in text or len(options.operands) > 1:
        return UNKNOWN
    rows, number = text.splitlines(keepends=True), int(count)
    if command.name == "head":
        return "".join(rows[:number])
    return "".join(rows[number - 1 :] if count[0] == "+" else rows[max(len(rows) - number, 0) :])


def _tr(command: Command, options: Options) -> str:
    old, new = map(unescape, options.operands)
    return command.shell.read("-").replace(old, new) if len(old) == len(new) == 1 else UNKNOWN


def _ls(command: Command, options: Options) -> str:
    shell, names = command.shell, options.operands or ["."]
    if any(shell.path(name) == UNKNOWN for name in names):
        return UNKNOWN
    if options.has("d") or all(shell.kind(name) != FOLDER for name in names):
        return lines(sorted(name for name in names if shell.kind(name)))
    (folder,) = names
    return lines(name for name in shell.disk.names(shell.path(folder)) if name[0] != ".")


def _dirname(_: Command, options: Options) -> str:
    folders = (os.path.dirname(name.rstrip("/")) or "." for name in _known(options.operands))
    return lines(folders)


def _basename(_: Command, options: Options) -> str:
    name, suffix = _known([*options.operands, options.value("s")][:2])
    return os.path.basename(name.rstrip("/")).removesuffix(suffix) + "\n"


def _realpath(command: Command, options: Options) -> str:
    shell = command.shell
    if command.name == "realpath" or options.given:
        return lines(map(shell.path, options.operands))
    paths = _known([shell.path(name, follow=False) for name in options.operands])
    return lines(shell.disk.link_target(path) for path in paths if shell.disk.kind(path) == LINK)


def _pwd(command: Command, options: Options) -> str:
    return (command.shell.cwd if options.has("P") else command.shell.text_of("PWD")) + "\n"


def _seq(_: Command, options: Options) -> str:
    *leading, last = map(int, options.operands)
    first, step = [*leading, 1, 1][:2]
    numbers = range(first, last + 1, step)
    return UNKNOWN if numbers[_MAX_LINES:] else lines(map(str, numbers))


def _grep(command: Command, _: Options) -> str:
    """The lines of a list that match, or with `-l` the files that do."""
    from ..regexes import BASIC, EXTENDED, search
    from .searches import grep_listing

    shell, options = command.shell, Options(command.args, _GREP)
    if options.has("l"):
        return grep_listing(command)
    patterns = options.values("e") or [options.operands.pop(0)]
    if not options.has_only("e E F v s") or options.operands[1:] or "\n" in "".join(patterns):
        return UNKNOWN
    text, *patterns = _known([shell.read("".join(options.operands) or "-"), *patterns])
    dialect = EXTENDED if options.has("E") else BASIC

    def is_match(pattern: str, row: str) -> bool:
        if not shell.world.afford():
            raise ValueError
        return pattern in row if _is_fixed(pattern, options) else search(pattern, dialect, row)

    return (
        lines(
            row
            for row in text.splitlines()
            if any(is_match(pattern, row) for pattern in patterns) != options.has("v")
        )
        or UNKNOWN
    )


def _ripgrep(command: Command, _: Options) -> str:
    from .searches import ripgrep_listing

    return ripgrep_listing(command)


def quiet_grep(command: Command) -> Status:
    """Whether `grep -q` finds fixed text, in files that nothing unknown may have changed."""
    shell, options = command.shell, Options(command.args, "q|quiet")
    wanted, *names = options.operands or [UNKNOWN]
    plain = options.has_only("q s F") and _is_fixed(wanted, options)
    if not plain or UNKNOWN in wanted or shell.disk.unsure or not shell.world.afford(10):
        return None
    texts = [shell.read(name) for name in names or ["-"]]
    if any(wanted in text for text in texts):
        return True
    return None if any(UNKNOWN in text for text in texts) else False


def _is_fixed(pattern: str, options: Options) -> bool:
    operators = "\\.*[]^$" + ("+?(){}|" if options.has("E") else "")
    return "\n" not in pattern and (options.has("F") or not set(pattern) & set(operators))


def _known(texts: list[str]) -> list[str]:
    if any(UNKNOWN in text for text in texts):
        raise ValueError
    return texts


_COUNTS = "n 0 1 2 3 4 5 6 7 8 9"
_GREP = "e|regexp= l|files-with-matches E|extended-regexp F|fixed-strings v|invert-match"
# name: (its options, or None if it has its own way with them; those understood here; printer)
_PRINTERS: dict[str, tuple[str | None, str, Callable[[Command, Options], str]]] = {
    "basename": ("s=", "s", _basename),
    "cat": ("", "", _cat),
    "dirname": ("", "", _dirname),
    "echo": (None, "", _echo),
    "grep": (None, "", _grep),
    "head": ("n|lines=", _COUNTS, _head_or_tail),
    "ls": ("", "1 d", _ls),
    "printf": (None, "", _printf),
    "pwd": ("", "L P", _pwd),
    "readlink": ("", "e f m", _realpath),
    "realpath": ("", "e m", _realpath),
    "rg": (None, "", _ripgrep),
    "seq": ("", "", _seq),
    "tail": ("n|lines=", _COUNTS, _head_or_tail),
    "tr": ("", "", _tr),
}
