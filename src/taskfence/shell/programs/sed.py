"""sed: editing in place, and the commands in a script that write or run things."""

from __future__ import annotations

import os

from ..command import Command, Options
from ..disk import FILE
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_SPEC = "e|expression= f|file= i|in-place? l|line-length= follow-symlinks"


def sed(command: Command) -> Status:
    shell, args = command.shell, list(command.args)
    if "-i" in args[:-1] and args[args.index("-i") + 1] in ("", ".bak", ".orig"):
        at = args.index("-i")
        args[at : at + 2] = ["-i" + args[at + 1]]  # BSD sed takes the suffix as its own word
    options = Options(args, _SPEC, abbreviate=True)
    scripts = options.values("e") + [shell.read(name) for name in options.values("f")]
    files = options.operands
    if not scripts:
        scripts, files = files[:1], files[1:]
    script = "\n".join(scripts)
    _scan(shell, script)
    if options.has("i"):
        if options.has_only("e f i E r s") and not options.value("i"):
            files = without_unaffected(shell, files, script)
        edit_in_place(shell, files, options.value("i"), options.has("follow-symlinks"))
    return None


def edit_in_place(shell: Shell, files: list[str], backup: str = "", follow: bool = False) -> None:
    """These editors rename a new file over the old one, so a symlink is replaced."""
    for name in files:
        if backup and shell.kind(name):
            folder, base = os.path.split(shell.path(name, follow))
            copy = backup.replace("*", base) if "*" in backup else base + backup
            shell.write(os.path.join(folder, copy), follow=False)
        shell.edit(name, follow)


def without_unaffected(shell: Shell, files: list[str], script: str) -> list[str]:
    """Leave out the files that a search swept up and in which `script` has nothing to replace."""
    found = shell.world.found
    sought = _texts_sought(script) if found else []

    def is_unaffected(name: str) -> bool:
        path = shell.path(name, follow=False)
        if path not in found or shell.disk.kind(path) != FILE:
            return False
        text = shell.read(name)
        return text != UNKNOWN and not any(each in text for each in sought)

    return [name for name in files if not is_unaffected(name)] if sought else files


def _texts_sought(script: str) -> list[str]:
    """For a script of nothing but substitutions, a text that each needs in order to apply."""
    from ..regexes import required_text

    texts = []
    while script := script.lstrip("; \n"):
        delimiter = script[1:2]
        if script[0] != "s" or delimiter not in tuple("/|#,:@!%~") or UNKNOWN in script:
            return []
        middle = skip_delimited(script, 2, delimiter)
        texts.append(required_text(script[2 : middle - 1]))
        script = script[skip_delimited(script, middle, delimiter, brackets=False) :].lstrip("g")
        if script[:1] not in ("", ";", "\n"):
            return []
    return texts


def _scan(shell: Shell, script: str) -> None:
    at = 0
    while at < len(script):
        letter = script[at]
        at += 1
        if letter == "/":
            at = skip_delimited(script, at, "/")
        elif letter == "\\":
            at = skip_delimited(script, at + 1, script[at : at + 1])
        elif letter in "sy":
            delimiter = script[at : at + 1]
            at = skip_delimited(script, at + 1, delimiter)
            at = skip_delimited(script, at, delimiter, brackets=False)
        elif letter in "aic#rR":
            at = skip_delimited(script, at, "\n", brackets=False)
        elif letter in "btT:":
            while at < len(script) and script[at] not in ";\n":
                at += 1
        elif letter in "wWe":
            start, at = at, skip_delimited(script, at, "\n", brackets=False)
            shell.write(UNKNOWN if letter == "e" else script[start:at].strip())
        elif letter == UNKNOWN and script == UNKNOWN:
            shell.opaque()
        if letter == "s":
            while script[at : at + 1] in tuple("gpiImM0123456789"):
                at += 1


def skip_delimited(text: str, at: int, delimiter: str, brackets: bool = True) -> int:
    """The offset just past the next delimiter that is not escaped or, in a regex, in brackets."""
    while at < len(text) and text[at] != delimiter:
        if brackets and text[at] == "[":
            at = max(text.find("]", at + 2, at + 200), at)
        at += 2 if text[at] == "\\" else 1
    return at + 1
