"""Programs that create or remove the files they are given."""

from __future__ import annotations

from ..command import Command, Options
from ..disk import FILE, FOLDER, Stream
from ..effects import EDIT, UNKNOWN
from ..state import TEMPORARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status


def remove(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, "r|R|recursive", abbreviate=True)
    recursive = options.has("r") or command.name.startswith("trash")
    for name in options.operands:
        if name.rstrip("/").rpartition("/")[2] not in (".", ".."):  # rm refuses these
            shell.remove(name, recursive)
    return None


def remove_folder(command: Command) -> Status:
    shell = command.shell
    for path in map(shell.path, Options(command.args).operands):
        if shell.disk.kind(path) == FOLDER and not shell.disk.names(path):
            shell.disk.remove(path)
    return None


def make_folder(command: Command) -> Status:
    for name in Options(command.args, "m|mode=").operands:
        command.shell.disk.make_folders(command.shell.path(name))
    command.prints = ""
    return None


def make_temporary(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, "d|directory p= tmpdir? suffix= u|dry-run")
    folder = options.value("p") or options.value("tmpdir") or shell.text_of("TMPDIR")
    if options.operands and not options.has("p tmpdir t"):
        folder = options.operands[0].rpartition("/")[0] or "."
    folder = "/tmp" if folder in ("", UNKNOWN) else folder
    shell.world.temporaries += 1
    path = shell.path(f"{folder}/{TEMPORARY}-{shell.world.temporaries}{options.value('suffix')}")
    if path != UNKNOWN and not options.has("u"):
        shell.disk.put(path, FOLDER if options.has("d") else FILE, Stream())
    command.prints = path + "\n"
    return True


def touch(command: Command) -> Status:
    """A named file is a write, though git does not see the time of an old one."""
    shell = command.shell
    options = Options(command.args, "c|no-create d|date= r|reference= t= time=")
    for name in options.operands:
        if shell.kind(name) == FILE:
            shell.record(shell.path(name), EDIT)
        elif not options.has("c") and not shell.kind(name):
            shell.write(name, content=Stream(), in_place=True)
    return None


def tee(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, "a|append")
    for name in options.operands:
        content = Stream(shell.later(name) if options.has("a") else "", shell.stdin.text)
        content.origins = shell.stdin.origins
        shell.write(name, content=content, in_place=options.has("a"))
    command.prints = shell.stdin.text
    return None


def dd(command: Command) -> Status:
    for arg in command.args:
        if arg.startswith("of="):
            command.shell.write(arg.removeprefix("of="))
        elif arg.startswith(UNKNOWN):
            command.shell.opaque()
    return None
