"""The output of simple readers, for when it names files: `$(dirname f)`, `ls | xargs rm`."""

from __future__ import annotations

import os

from taskfence.core.value import Value

from ..command import Command, Options
from ..disk import FOLDER, LINK, MAX_TEXT, Stream
from ..effects import UNKNOWN
from ..escapes import unescape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_MAX_LINES = 10_000


def output_of(command: Command) -> str:
    printer = _PRINTERS[command.name]
    options = Options([] if printer.options is None else command.args, printer.options or "")
    if options.unknown or not command.shell.world.afford():
        return UNKNOWN
    try:
        return printer.output(command, options)
    except (IndexError, ValueError):
        return UNKNOWN


def plain_text(stream: Stream) -> str:
    """All that went into it, if that is one here-document, `echo` or `printf`, or else UNKNOWN."""
    if stream.is_unsure or len(stream.sources) != 1:
        return UNKNOWN
    if isinstance(source := stream.sources[0], str):
        return source
    if isinstance(source, Stream) or source.shell.in_loop or source.shell.has_read:
        return UNKNOWN
    if source.name == "cat" and not source.args:
        stdin = source.stdin
        return plain_text(stdin) if all(isinstance(s, str) for s in stdin.sources) else UNKNOWN
    words = " ".join(source.args)
    # Shells differ over a backslash in `echo`, and the rarer parts of `printf` are not imitated.
    for exact in ("\\n", "\\t", "%s") if source.name == "printf" else ():
        words = words.replace(exact, "")
    doubtful = {"echo": "\\", "printf": "\\%"}.get(source.name)
    return output_of(source) if doubtful and not set(doubtful) & set(words) else UNKNOWN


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
    found = [name for name in shell.disk.names(shell.path(folder)) if name[0] != "."]
    shell.world.matches.append((shell.path(folder), found))
    return lines(found)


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


def _known(texts: list[str]) -> list[str]:
    if any(UNKNOWN in text for text in texts):
        raise ValueError
    return texts


class Printer(Value):
    """With an option that `options` lacks, its output is unknown. None means it reads its own."""

    output: Callable[[Command, Options], str]
    options: str | None = ""


_COUNTS = "n|lines= 0 1 2 3 4 5 6 7 8 9"
_PRINTERS = {
    "basename": Printer(_basename, "s="),
    "cat": Printer(_cat),
    "dirname": Printer(_dirname),
    "echo": Printer(_echo, None),
    "head": Printer(_head_or_tail, _COUNTS),
    "ls": Printer(_ls, "1 d"),
    "printf": Printer(_printf, None),
    "pwd": Printer(_pwd, "L P"),
    "readlink": Printer(_realpath, "e f m"),
    "realpath": Printer(_realpath, "e m"),
    "seq": Printer(_seq),
    "tail": Printer(_head_or_tail, _COUNTS),
    "tr": Printer(_tr),
}
