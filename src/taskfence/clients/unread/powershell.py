"""The plain statements of a PowerShell command, as a POSIX shell would have them."""

from __future__ import annotations

from taskfence.clients.unread import UNKNOWN_PROGRAM
from taskfence.core.text import command
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_SAME_IN_BOTH = ("git", "taskfence", "rm", "mv", "cp", "cd", "pushd", "popd", "touch", "sed")
_CMDLETS = {
    "set-content": "tee",
    "out-file": "tee",
    "clear-content": "tee",
    "add-content": "tee -a",
    "remove-item": "rm -r",
    "del": "rm -r",
    "move-item": "mv",
    "copy-item": "cp -r",
    "set-location": "cd",
    "sl": "cd",
    "chdir": "cd",
    "push-location": "pushd",
}
_PATH_PARAMETERS = ("-path", "-literalpath", "-filepath")
_SWITCHES = ("-force", "-recurse", "-append", "-nonewline", "-passthru", "-verbose", "-whatif")
_SEPARATORS = ";\n|&"
_COMPUTES = "$`(){}@<"


class _Statement(Value):
    words: list[str]
    redirections: list[str]


def stand_in(script: str) -> str:
    return "\n".join((*filter(None, map(_translated, _statements(script))), UNKNOWN_PROGRAM))


def _statements(script: str) -> Iterator[_Statement]:
    """Up to the first whose meaning has to be computed."""
    words: list[str] = []
    redirections: list[str] = []
    word = quote = arrow = ""
    for char in f"{script}\n":
        if quote == '"' and char in "$`":
            word += "$"  # Marks the word as unknown, which matters only if it is a path.
        elif quote:
            word, quote = (word, "") if char == quote else (word + char, quote)
        elif char in "'\"":
            quote = char
        elif char in _COMPUTES or (char == "#" and not word):
            return
        elif char == ">":
            words += [word] if word not in ("", "1", "2", "*") else []
            word, arrow = "", arrow + char
        elif char.isspace() or char in _SEPARATORS:
            if word and arrow:
                redirections += [f"{arrow} {_as_path(word)}"]
            elif word:
                words.append(word)
            word, arrow = "", "" if word or char in _SEPARATORS else arrow
            if char in _SEPARATORS:
                yield _Statement(words, redirections)
                words, redirections = [], []
        else:
            word += char


def _translated(statement: _Statement) -> str:
    words = statement.words
    name = words[0].lower() if words else ""
    if name in _CMDLETS:
        line = _cmdlet(_CMDLETS[name], words[1:])
    elif name in _SAME_IN_BOTH:
        line = " ".join(map(_as_word if name in ("git", "taskfence") else _as_path, words))
    else:
        line = "popd" if name == "pop-location" else ""
    return " ".join(filter(None, (line, *statement.redirections)))


def _cmdlet(program: str, arguments: list[str]) -> str:
    named, positional, rest = {}, [], iter(arguments)
    for word in rest:
        if word.startswith("-"):
            named[word.lower()] = "" if word.lower() in _SWITCHES or ":" in word else next(rest, "")
        else:
            positional.append(word)
    paths = [named[key] for key in _PATH_PARAMETERS if key in named] + positional
    paths += [named["-destination"]] if "-destination" in named else []
    wanted = 2 if program in ("mv", "cp -r") else 1
    if len(paths) < wanted or named.keys() & {"-whatif", "-filter", "-include", "-exclude"}:
        return ""
    appends = ["-a"] if "-append" in named else []
    return " ".join((program, *appends, "--", *map(_as_path, paths[:wanted])))


def _as_path(word: str) -> str:
    is_plain = not any(char in word for char in "*?[,~:")
    return _as_word(word.replace("\\", "/") if is_plain else "$")


def _as_word(word: str) -> str:
    return '"$unknown_word"' if "$" in word else command(word)
