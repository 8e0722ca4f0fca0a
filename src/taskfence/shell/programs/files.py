"""Programs that create, remove or change the mode of the files they are given."""

from __future__ import annotations

from ..command import Command
from ..disk import FILE, FOLDER, LINK, Stream
from ..effects import EDIT, UNKNOWN
from ..state import TEMPORARY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

_RM = (
    "r|R|recursive f|force d|dir v|verbose i I interactive? one-file-system preserve-root? "
    "no-preserve-root P x"
)
_EDITORS = ("ed", "ex", "nvim", "vi", "vim")
_CHMOD = "R|recursive h|no-dereference reference= from= c|changes f|silent|quiet v|verbose H L P"


def remove(command: Command) -> Status:
    shell = command.shell
    options = command.options(_RM, abbreviate=True)
    recursive = options.has("r") or command.name.startswith("trash")
    for name in options.operands:
        if name.rstrip("/").rpartition("/")[2] not in (".", ".."):  # rm refuses these
            shell.remove(name, recursive)
    return None


def remove_folder(command: Command) -> Status:
    shell = command.shell
    options = command.options("p|parents v|verbose ignore-fail-on-non-empty")
    for path in map(shell.path, options.operands):
        if shell.disk.kind(path) == FOLDER and not shell.disk.names(path):
            shell.disk.remove(path)
    return None


def make_folder(command: Command) -> Status:
    for name in command.options("m|mode= p|parents v|verbose").operands:
        command.shell.disk.make_folders(command.shell.path(name))
    command.prints = ""
    return None


def make_temporary(command: Command) -> Status:
    shell = command.shell
    options = command.options("d|directory p= tmpdir? suffix= u|dry-run t q|quiet")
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
    options = command.options("c|no-create d|date= r|reference= t= time= A= a f h m")
    for name in options.operands:
        if shell.is_made_only_if_missing(shell.path(name)):
            shell.opaque_at(name)
        elif shell.kind(name) == FILE:
            shell.record(shell.path(name), EDIT)
        elif not options.has("c") and not shell.kind(name):
            shell.write(name, content=Stream(), in_place=True)
    return None


def tee(command: Command) -> Status:
    shell = command.shell
    options = command.options("a|append i|ignore-interrupts p output-error?")
    appends = options.has("a")
    for name in options.operands:
        content = Stream(shell.later(name) if appends else "", shell.stdin.text)
        content.origins = shell.stdin.origins
        if not (shell.in_loop or shell.stdin.is_unsure):
            content.sources = shell.stdin.sources
        shell.write(name, content=content, in_place=appends, only_adds=appends)
    command.prints = shell.stdin.text
    return None


def change_mode(command: Command) -> Status:
    """A named file is a write, even if it has that mode already."""
    shell = command.shell
    # `chmod -x` gives a mode, not an option.
    command.args = [f"a{arg}" if arg[:2] in ("-r", "-w", "-x") else arg for arg in command.args]
    options = command.options(_CHMOD)
    for name in options.operands if options.has("reference") else options.operands[1:]:
        path = shell.path(name, follow=not options.has("h"))
        kind = shell.disk.kind(path)
        if kind == FOLDER and options.has("R"):
            shell.record(path, EDIT, tree=True)
        elif kind in (FILE, LINK) or path == UNKNOWN:
            shell.record(path, EDIT)
        elif not kind:
            shell.edit(name)
    return None


def unread_writer(command: Command) -> Status:
    """Archivers, editors and interpreters, whose writes are not predicted."""
    command.shell.opaque_where_named()
    flags = (arg for arg in command.args if arg.startswith("-"))
    is_in_place = any(flag.lstrip("-0123456789alnpw").startswith("i") for flag in flags)
    if any(set(arg) == {UNKNOWN} for arg in command.args) and (
        is_in_place or command.name in _EDITORS
    ):
        command.shell.opaque_at(UNKNOWN)
    return None


def dd(command: Command) -> Status:
    for arg in command.args:
        if arg.startswith("of="):
            command.shell.write(arg.removeprefix("of="))
        elif arg.startswith(UNKNOWN):
            command.shell.opaque()
    return None
