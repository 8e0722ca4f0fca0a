"""Programs that put sources at a destination: cp, mv, ln, install and rsync."""

from __future__ import annotations

import os

from ..command import Command, Options
from ..disk import FOLDER, LINK, Stream
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from ..state import Shell, Status

_COMMON = (
    "t|target-directory= T|no-target-directory S|suffix= b backup? n|no-clobber f|force "
    "i|interactive v|verbose u update? strip-trailing-slashes"
)
_CP = (
    f"{_COMMON} r|R|recursive a|archive s|symbolic-link P|d|no-dereference L|dereference H l|link "
    "p preserve? no-preserve= parents remove-destination reflink? sparse= x|one-file-system c X"
)
_LN = f"{_COMMON} n|h|no-dereference s|symbolic r|relative L P w"
_INSTALL = f"{_COMMON} d|directory m|mode= o|owner= g|group= D c C|compare p|preserve-timestamps"
_DITTO = "v V X rsrc norsrc extattr noextattr qtn noqtn acl noacl nocache clone noclone"
_RSYNC = (
    "r|recursive a|archive n|dry-run|list-only e|rsh= exclude= include= f|filter= exclude-from= "
    "include-from= files-from= chmod= chown= port= timeout= bwlimit= R|relative log-file= "
    "v|verbose q|quiet z|compress h|human-readable P progress partial stats info= c|checksum "
    "u|update i|itemize-changes l|links p|perms t|times o|owner g|group D H A X E x S W "
    "ignore-existing remove-source-files del|delete|delete-before|delete-during|delete-after"
)


def copy(command: Command) -> Status:
    shell = command.shell
    options = command.options(_CP)
    recursive = options.has("r a")
    keep_links = options.has("r a P") and not options.has("L")
    for source, target in _pairs(shell, options):
        if options.has("s"):
            shell.link(target, source)
        elif recursive or shell.kind(source) != FOLDER:
            replace = options.has("remove-destination")
            transfer(shell, source, target, keep_links, replace, options.has("n"))
    return None


def move(command: Command) -> Status:
    move_files(command.shell, command.options(f"{_COMMON} h"))
    return None


def move_files(shell: Shell, options: Options) -> None:
    for source, target in _pairs(shell, options):
        if not (options.has("n") and shell.kind(target, follow=False)):
            rename(shell, source, target)


def rename(shell: Shell, source: str, target: str) -> None:
    if shell.path(source, follow=False) != shell.path(target, follow=False):
        transfer(shell, source, target, keep_links=True, replace=True)
        shell.remove(source, recursive=True, moved_to=shell.path(target, follow=False))
    elif shell.path(source) == UNKNOWN:
        shell.opaque_at(target)


def link(command: Command) -> Status:
    shell = command.shell
    options = command.options(_LN)
    if len(options.operands) == 1 and not options.has("t"):
        options.operands.append(".")
    if options.has("n") and shell.kind("".join(options.operands[-1:]), follow=False) == LINK:
        options.given["T"] = [""]
    for source, target in _pairs(shell, options):
        if options.has("s"):
            shell.link(target, shell.path(source) if options.has("r") else source)
        else:
            shell.write(target, follow=False)
    return None


def install(command: Command) -> Status:
    shell = command.shell
    options = command.options(_INSTALL)
    if options.has("d"):
        for name in options.operands:
            shell.disk.make_folders(shell.path(name))
        return None
    for source, target in _pairs(shell, options):
        if options.has("D"):
            shell.disk.make_folders(os.path.dirname(shell.path(target)))
        transfer(shell, source, target, replace=True)
    return None


def ditto(command: Command) -> Status:
    """It merges a folder's contents into the destination. Its archives are only watched."""
    shell, options = command.shell, command.options(_DITTO)
    *sources, destination = options.operands or [""]
    for source in () if options.unknown else sources:
        is_into = shell.kind(source) != FOLDER and shell.kind(destination) == FOLDER
        target = f"{destination}/{os.path.basename(source)}" if is_into else destination
        transfer(shell, source, target, replace=True)
    return None


def rsync(command: Command) -> Status:
    from ..globs import matches, walk

    shell, options = command.shell, command.options(_RSYNC, watched="e")
    shell.write(options.value("log-file"), in_place=True)
    if options.has("n") or len(options.operands) < 2:
        if UNKNOWN in "".join(options.operands):
            shell.opaque()
        return None
    *sources, destination = options.operands
    remote = [":" in name.partition("/")[0] for name in options.operands]
    if any(remote) or options.has("include f exclude-from include-from files-from R"):
        if not remote[-1] or options.has("remove-source-files"):
            shell.opaque_where_named()
        return None

    def excluded(name: str, path: str) -> bool:
        patterns = (pattern.strip("/") for pattern in options.values("exclude"))
        return any(
            matches(f"*/{each}", path) if "/" in each else matches(each, name) for each in patterns
        )

    for source in sources:
        is_folder = shell.kind(source) == FOLDER
        if is_folder and not options.has("r a"):
            continue
        target = destination
        if is_folder or len(sources) > 1 or target[-1] == "/" or shell.kind(target) == FOLDER:
            target = f"{destination}/{os.path.basename(source)}"
        if is_folder and any(name.startswith("del") for name in options.given):
            for name in walk(shell, shell.path(target), excluded):
                if not shell.kind(f"{source}/{name}", follow=False):
                    shell.remove(f"{target}/{name}")
        transfer(shell, source, target, True, True, options.has("ignore-existing"), excluded)
        if options.has("remove-source-files"):
            shell.remove(source, recursive=True)
    return None


def transfer(
    shell: Shell,
    source: str,
    target: str,
    keep_links: bool = False,
    replace: bool = False,
    only_new: bool = False,
    skip: Callable[[str, str], bool] | None = None,
) -> None:
    """Copy a file, or a folder file by file. With `replace`, a symlink at the target goes."""
    origin = shell.path(source, follow=not keep_links)
    kind = shell.disk.kind(origin)
    if kind == FOLDER:
        from ..globs import walk

        names = walk(shell, origin, skip, folders=True)
        shell.disk.make_folders(shell.path(target))
        for name in names:
            if shell.disk.kind(f"{origin}/{name}") == FOLDER:
                shell.disk.make_folders(shell.path(f"{target}/{name}"))
            else:
                transfer(shell, f"{origin}/{name}", f"{target}/{name}", True, replace, only_new)
    elif only_new and shell.kind(target, follow=False):
        return
    elif kind == LINK:
        shell.link(target, shell.disk.link_target(origin))
    elif origin == UNKNOWN and shell.kind(target) == FOLDER:
        shell.opaque_at(target)
    elif kind or not ("*" in source or "?" in source):
        shell.write(target, not replace, Stream(shell.later(source), origins=shell.origins(source)))
    elif shell.disk.unsure:
        shell.opaque()  # the pattern may match files that something made earlier in the line


def _pairs(shell: Shell, options: Options) -> Iterator[tuple[str, str]]:
    """Each source with the name that it gets, once any backup of that name is made."""
    sources, folder = options.operands, options.value("t")
    if not folder:
        if len(sources) < 2:
            if UNKNOWN in "".join(sources):
                shell.opaque()
            return
        *sources, folder = sources
    is_folder = options.has("t") or len(sources) > 1 or shell.kind(folder) == FOLDER
    for source in sources:
        target = folder
        if not options.has("T") and (
            is_folder or (folder.endswith("/") and shell.kind(source) != FOLDER)
        ):
            name = source if options.has("parents") else os.path.basename(source.rstrip("/"))
            target = f"{folder}/{name}"
        if options.has("b backup") and shell.kind(target, follow=False):
            shell.write(_backup_name(shell, options, target), follow=False)
        yield source, target


def _backup_name(shell: Shell, options: Options, target: str) -> str:
    if options.value("backup") not in ("numbered", "t"):
        return target + options.value("S", "~")
    return UNKNOWN if shell.kind(f"{target}.~1~", follow=False) else f"{target}.~1~"
