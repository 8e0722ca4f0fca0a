"""sed: editing in place, and the commands in a script that write or run things."""

from __future__ import annotations

import os

from ..command import Command
from ..disk import FILE
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_SPEC = (
    "e|expression= f|file= i|I|in-place? l|line-length= follow-symlinks n|quiet|silent "
    "E|r|regexp-extended s|separate z|null-data u|unbuffered a b|binary posix debug sandbox"
)


def sed(command: Command) -> Status:
    shell = command.shell
    command.args = _with_attached_suffix(shell, command.args)
    options = command.options(_SPEC, abbreviate=True)
    scripts = options.values("e") + [shell.read(name) for name in options.values("f")]
    files = options.operands
    if not scripts:
        scripts, files = files[:1], files[1:]
    script = "\n".join(scripts)
    _scan(shell, script)
    if options.has("i"):
        if options.has_only("e f i E s") and not options.value("i"):
            files = _without_unaffected(shell, files, script)
        _edit_in_place(shell, files, options.value("i"), options.has("follow-symlinks"))
    return None


def _with_attached_suffix(shell: Shell, args: list[str]) -> list[str]:
    """BSD's sed takes the backup's suffix as a word of its own, as in `-i ''` or `-EI .bak`."""
    for at, (flags, word) in enumerate(zip(args, args[1:], strict=False)):  # noqa: RUF007
        if flags[:-1].rstrip("Eanrsuz") == "-" and flags[-1] in "iI":
            is_suffix = not word or (word[0] in ".~" and "/" not in word and not shell.kind(word))
            if is_suffix or flags[-1] == "I":
                return [*args[:at], f"{flags[:-1]}i{word}" if word else flags, *args[at + 2 :]]
    return args


def _edit_in_place(shell: Shell, files: list[str], backup: str, follow: bool) -> None:
    """It renames a new file over the old one, so a symlink is replaced."""
    for name in files:
        if backup and shell.kind(name):
            folder, base = os.path.split(shell.path(name, follow))
            copy = backup.replace("*", base) if "*" in backup else base + backup
            shell.write(os.path.join(folder, copy), follow=False)
        shell.edit(name, follow)


def _without_unaffected(shell: Shell, files: list[str], script: str) -> list[str]:
    """Leave out the files that `find` swept up and in which `script` has nothing to replace."""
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
    texts = []
    while script := script.lstrip("; \n"):
        delimiter = script[1:2]
        if script[0] != "s" or delimiter not in tuple("/|#,:@!%~") or UNKNOWN in script:
            return []
        middle = _skip_delimited(script, 2, delimiter)
        texts.append(plain_start(script[2 : middle - 1]))
        script = script[_skip_delimited(script, middle, delimiter, brackets=False) :].lstrip("g")
        if script[:1] not in ("", ";", "\n"):
            return []
    return texts


def plain_start(pattern: str) -> str:
    """The plain text with which every match of a regular expression starts."""
    pattern = pattern.removeprefix("^").removeprefix("\\b").removeprefix("\\<")
    end = next((at for at, char in enumerate(pattern) if char in "\\.*+?[](){}^$"), len(pattern))
    last_is_optional = pattern[end:].lstrip("\\+").startswith(("*", "?", "{"))
    return "" if "|" in pattern else pattern[: max(end - last_is_optional, 0)]


def _scan(shell: Shell, script: str) -> None:
    at = 0
    while at < len(script):
        letter = script[at]
        at += 1
        if letter == "/":
            at = _skip_delimited(script, at, "/")
        elif letter == "\\":
            at = _skip_delimited(script, at + 1, script[at : at + 1])
        elif letter in "sy":
            delimiter = script[at : at + 1]
            at = _skip_delimited(script, at + 1, delimiter)
            at = _skip_delimited(script, at, delimiter, brackets=False)
        elif letter in "aic#rR":
            at = _skip_delimited(script, at, "\n", brackets=False)
        elif letter in "btT:":
            while at < len(script) and script[at] not in ";\n":
                at += 1
        elif letter in "wWe":
            start, at = at, _skip_delimited(script, at, "\n", brackets=False)
            shell.write(UNKNOWN if letter == "e" else script[start:at].strip())
        elif letter == UNKNOWN and script[at : at + 1] in ("", "\n"):  # a command, not an address
            shell.opaque()
        if letter == "s":
            while script[at : at + 1] in tuple("gpiImM0123456789"):
                at += 1


def _skip_delimited(text: str, at: int, delimiter: str, brackets: bool = True) -> int:
    """The offset just past the next delimiter that is not escaped or, in a regex, in brackets."""
    while at < len(text) and text[at] != delimiter:
        if brackets and text[at] == "[":
            at = max(text.find("]", at + 2, at + 200), at)
        at += 2 if text[at] == "\\" else 1
    return at + 1
