"""Programs that apply a patch, which itself names the files."""

from __future__ import annotations

from taskfence.core.value import Value

from ..command import Command, Options, number
from ..effects import DELETE, EDIT, UNKNOWN, GivenPatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_PATCH = (
    "p|strip= d|directory= i|input= o|output= R|reverse b|backup z|suffix= dry-run|C|check "
    "r|reject-file= F|fuzz= B= D= V= Y= N|forward f|force t|batch s|silent|quiet u|unified "
    "l|ignore-whitespace E|remove-empty-files binary verbose no-backup-if-mismatch"
)
_GIT_APPLY = (
    "p= C= directory= include= exclude= R|reverse whitespace= cached check stat numstat summary "
    "apply index 3|3way v|verbose q|quiet recount unidiff-zero ignore-whitespace "
    "ignore-space-change allow-empty N|intent-to-add"
)
_NOTHING = "/dev/null"


class FileChange(Value):
    """A file's names before and after a patch."""

    old: str
    new: str
    renamed: bool = False


def apply_patch(command: Command) -> Status:
    from ..patches import patched_names

    shell = command.shell
    text = command.args[0] if command.args else shell.read("-")
    if text.startswith(UNKNOWN):
        shell.opaque()
    elif UNKNOWN not in text + shell.cwd:
        shell.world.effects.patches.append(GivenPatch(text, shell.cwd))
    for name, kind in patched_names(text):
        if kind == DELETE:
            shell.remove(name)
        else:
            shell.write(name, in_place=kind == EDIT)
    return None


def patch(command: Command) -> Status:
    options = command.options(_PATCH, watched="r B V Y")
    shell = command.shell.inside(options.value("d"))
    if options.has("dry-run"):
        return None
    if options.has("o"):
        shell.write(options.value("o").removeprefix("-"))
        return None
    if options.operands:
        changes = [FileChange(options.operands[0], options.operands[0])]
    else:
        strip = number(options.value("p")) if options.has("p") else None
        changes = _changes(shell, shell.read(options.value("i", "-")), strip, options.has("R"))
    for change in changes:
        if options.has("b") and shell.kind(change.old):
            shell.write(change.old + options.value("z", ".orig"))
        _apply(shell, change.old, change.new)
    return None


def git_apply(shell: Shell, args: list[str]) -> None:
    from ..globs import matches

    options = Options(args, _GIT_APPLY)
    if options.unknown:
        shell.opaque()
    if options.has("cached") or (
        options.has("check stat numstat summary") and not options.has("apply")
    ):
        return
    prefix = options.value("directory", ".") + "/"
    for source in options.operands or ["-"]:
        text = shell.read(source)
        base = shell
        if "diff --git " in text:  # such a patch names files from the top of the checkout
            base = shell.inside(shell.nearest(shell.cwd, ".git"))
        for change in _changes(shell, text, number(options.value("p", "1")), options.has("R")):
            old, new = change.old, change.new
            name = new or old
            included = any(matches(each, name) for each in options.values("include") or ["*"])
            excluded = any(matches(each, name) for each in options.values("exclude"))
            within = base.path(prefix + name, follow=False).startswith(shell.cwd.rstrip("/") + "/")
            if included and not excluded and (within or shell.cwd == UNKNOWN):
                _apply(base, old and prefix + old, new and prefix + new)


def _apply(shell: Shell, old: str, new: str) -> None:
    shell.write(new, follow=False, in_place=old == new)
    if old != new:
        shell.remove(old)


def _changes(shell: Shell, text: str, strip: int | None, reverse: bool) -> list[FileChange]:
    """A name is "" where the file does not exist."""
    changes = []
    for header in _headers(text):
        names = [header.old, header.new]
        old, new = (_stripped(name, strip) for name in (names[::-1] if reverse else names))
        if old and new and not header.renamed:  # `diff f.orig f` patches whichever of them is there
            old = new = old if shell.kind(old) and not shell.kind(new) else new
        changes.append(FileChange(old, new))
    if not changes or UNKNOWN in text:
        shell.opaque()
    return changes


def _headers(text: str) -> list[FileChange]:
    """The files of a unified or git diff, as it spells them."""
    files: list[FileChange] = []
    lines = text.split("\n")
    in_git_header = False
    old_lines_left = 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith("diff --git "):
            names = line.removeprefix("diff --git ").rstrip("\r")
            middle = len(names) // 2  # the two are equally long unless a later line names them
            files.append(FileChange(_name(names[:middle]), _name(names[middle + 1 :])))
            in_git_header, old_lines_left = True, 0
        elif line.startswith("@@ -"):
            count = line[4:].partition(" ")[0].partition(",")[2]
            in_git_header, old_lines_left = False, number(count) if count.isdecimal() else 1
        elif line.startswith("--- ") and following.startswith("+++ ") and old_lines_left != 1:
            named = FileChange(_name(line[4:]), _name(following[4:]))
            if not in_git_header:
                files.append(named)
            elif _NOTHING in (named.old, named.new) or files[-1].old == files[-1].new:
                files[-1] = named
            old_lines_left = 0
        elif in_git_header:
            files[-1] = _with_extended_header(files[-1], line)
        elif not line.startswith(("+", "\\")):
            old_lines_left -= 1
    return files


def _with_extended_header(file: FileChange, line: str) -> FileChange:
    name = "a/" + _name(line.split(" ", 2)[-1])
    if line.startswith("rename from "):
        return FileChange(name, file.new, renamed=True)
    if line.startswith(("rename to ", "copy to ")):
        return file.replace(old=file.old if file.renamed else _NOTHING, new=name)
    if line.startswith("new file "):
        return FileChange(_NOTHING, file.new)
    return FileChange(file.old, _NOTHING) if line.startswith("deleted file ") else file


def _name(field: str) -> str:
    name = field.partition("\t")[0].strip()
    if name.startswith('"'):
        from ..escapes import unescape

        return unescape(name[1:-1])
    return name


def _stripped(name: str, strip: int | None) -> str:
    if name == _NOTHING:
        return ""
    return name.rpartition("/")[2] if strip is None else "/".join(name.split("/")[strip:])
