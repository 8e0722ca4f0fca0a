"""sed: editing in place, and the commands in a script that write or run things."""

from __future__ import annotations

import os

from ..command import Command, Options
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
    _scan(shell, "\n".join(scripts))
    if options.has("i"):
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
