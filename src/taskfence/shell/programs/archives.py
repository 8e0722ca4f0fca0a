"""Archivers and compressors. What an archive holds is read from the archive itself."""

from __future__ import annotations

import os

from ..command import Command, Options, number
from ..disk import FILE, FOLDER
from ..effects import UNKNOWN
from ..globs import matches, walk
from .archive_members import tar_members, zip_members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_SUFFIXES = {"gz": ".gz", "gu": ".gz", "bz": ".bz2", "bu": ".bz2", "xz": ".xz", "zs": ".zst"}
_COMPRESS = (
    "d|decompress|uncompress k|keep c|stdout|to-stdout t|test l|list r|recursive S|suffix= o= T="
)
_TAR = (
    "c|create r|append u|update x|extract|get t|list f|file= C|directory= O|to-stdout exclude= "
    "strip-components|strip= T|files-from= X|exclude-from= transform|xform= I= k|keep-old-files"
    "|skip-old-files"
)


def compress(command: Command) -> Status:
    shell, options = command.shell, Options(command.args, _COMPRESS)
    if options.has("c t l"):
        return None
    family = command.name.removeprefix("un")[:2]
    suffix = options.value("S", _SUFFIXES[family])
    expands = options.has("d") or "un" in command.name
    keeps = options.has("k") or (family == "zs" and not options.has("rm"))
    for operand in options.operands:
        names = [operand]
        if options.has("r") and shell.kind(operand) == FOLDER:
            names = [f"{operand}/{name}" for name in walk(shell, shell.path(operand))]
        for name in names:
            if UNKNOWN in name or (shell.disk.unsure and not shell.kind(name)):
                shell.opaque()
            elif shell.kind(name) == FILE and name.endswith((suffix, ".tgz")) == expands:
                plain = name[:-3] + "tar" if name.endswith(".tgz") else name.removesuffix(suffix)
                shell.write(options.value("o", plain if expands else name + suffix), follow=False)
                if not keeps:
                    shell.remove(name)
    return None


def tar(command: Command) -> Status:
    shell = command.shell
    options = Options(_with_dashes(command.args), _TAR)
    archive, base = options.value("f", "-"), shell.inside(options.value("C"))
    if options.has("c r u delete"):
        shell.write("" if archive == "-" else archive)
        for name in options.operands if options.has("remove-files") else ():
            base.remove(name, recursive=True)
    elif options.has("x") and not options.has("O"):
        members = [UNKNOWN] if options.has("T X transform") else tar_members(_real(shell, archive))
        strip = number(options.value("strip-components", "0"))
        for member in _chosen(members, options.operands, options.values("exclude")):
            name = member if member == UNKNOWN else "/".join(member.split("/")[strip:])
            _extract(base, name, keep=options.has("k"))
    return None


def _with_dashes(args: list[str]) -> list[str]:
    """Spell the old style, `tar xfC a.tar dir`, as options."""
    if not args or args[0].startswith("-"):
        return args
    spelled, rest = [], args[1:]
    for letter in args[0][:20]:
        spelled += [f"-{letter}", *([rest.pop(0)] if letter in "fCTXI" and rest else [])]
    return spelled + rest


def unzip(command: Command) -> Status:
    shell, args = command.shell, command.args
    options = Options(args, "d= P= x=")
    if options.has("l t p c v z Z") or not options.operands:
        return None
    archive, *patterns = options.operands
    excluded = options.values("x") + [each for each in patterns if "-x" in args[: args.index(each)]]
    wanted = [pattern for pattern in patterns if pattern not in excluded]
    base = shell.inside(options.value("d"))
    for member in _chosen(zip_members(_real(shell, archive)), wanted, excluded):
        _extract(base, os.path.basename(member) if options.has("j") else member, options.has("n"))
    return None


def zip_files(command: Command) -> Status:
    options = Options(command.args, "x|exclude= i|include= m|move b= n= P= t= sf")
    if options.has("sf") or options.operands[:1] in ([], ["-"]):
        return None
    archive, *names = options.operands
    command.shell.write(archive if "." in os.path.basename(archive) else archive + ".zip")
    for name in names if options.has("m") else ():
        command.shell.remove(name, options.has("r"))
    return None


def _real(shell: Shell, word: str) -> str:
    """The path of an archive that is on disk now and unchanged by this line, or ""."""
    path = shell.path(word)
    return path if shell.disk.kind(path) == FILE and not shell.disk.written(path) else ""


def _chosen(members: list[str], wanted: list[str], excluded: list[str]) -> list[str]:
    def covers(pattern: str, member: str) -> bool:
        return matches(pattern, member) or matches(pattern.rstrip("/") + "/*", member)

    return [
        member
        for member in members
        if member == UNKNOWN
        or (
            any(covers(pattern, member) for pattern in wanted or ["*"])
            and not any(covers(f"*/{pattern}", f"/{member}") for pattern in excluded)
        )
    ]


def _extract(base: Shell, name: str, keep: bool) -> None:
    name = name.lstrip("/")
    if name and ".." not in name.split("/") and not (keep and base.kind(name, follow=False)):
        base.disk.make_folders(os.path.dirname(base.path(name, follow=False)))
        base.write(name, follow=False)
