"""Simple regular expressions, read without `re`, which costs more to import than a hook may."""

from __future__ import annotations

from .effects import UNKNOWN
from .globs import MAX_SUBJECT, matches

# A dialect is the operators that it spells without a backslash. The others need one.
BASIC = ""
EMACS = "+?"
EXTENDED = "+?(){}|"

_ALWAYS_OPERATORS = ".*^$"
_REPEATS = ("*", "+", "?")


def search(regex: str, dialect: str, text: str, whole: bool = False) -> bool:
    """Whether the text holds a match. Raises ValueError where that cannot be told."""
    if UNKNOWN in regex + text or max(len(regex) * 4, len(text)) > MAX_SUBJECT:
        raise ValueError(regex)
    for atoms in _alternatives(_tokens(regex, dialect)):
        starts, ends = atoms[:1] == ["^"], atoms[-1:] == ["$"]
        pattern = "".join(atoms[starts : len(atoms) - ends])
        if {"^", "$"} & set(atoms[starts : len(atoms) - ends]):
            raise ValueError(regex)
        before, after = ("" if anchored or whole else "*" for anchored in (starts, ends))
        if matches(before + pattern + after, text):
            return True
    return False


def required_text(regex: str) -> str:
    """Text that every match holds, in any dialect; "" if none is plain to see."""
    if "|" in regex or UNKNOWN in regex:
        return ""
    rest = regex.removeprefix("^").removeprefix("\\b").removeprefix("\\<")
    text = ""
    while rest:
        if rest[0].isalnum() or rest[0] in " _-=:,;'\"/<>!#%&~":
            text, rest = text + rest[0], rest[1:]
        elif rest.startswith(("\\.", "\\/")):
            text, rest = text + rest[1], rest[2:]
        else:
            break
    last_is_optional = rest.lstrip("\\+").startswith(("*", "?", "{"))
    return text[:-1] if last_is_optional else text


def _tokens(regex: str, dialect: str) -> list[str]:
    """Operators and bracket expressions bare, and each literal behind a backslash."""
    tokens = []
    at = 0
    while at < len(regex):
        char, end = regex[at], at + 1
        if char == "[":
            end = regex.index("]", at + 2) + 1
            if "[" in regex[at + 1 : end] or regex[at + 1] == "!" or regex[at + 1 : end] == "^]":
                raise ValueError(regex)
            tokens.append(regex[at:end])
        elif char == "\\":
            char, end = regex[at + 1 : at + 2], at + 2
            if not char or char.isalnum() or char in "<>`'":
                raise ValueError(regex)
            tokens.append(char if char in EXTENDED and char not in dialect else "\\" + char)
        else:
            tokens.append(char if char in _ALWAYS_OPERATORS + dialect else "\\" + char)
        at = end
    return tokens


def _alternatives(tokens: list[str]) -> list[list[str]]:
    """Each top-level alternative as pieces of a shell pattern, whose groups cannot nest."""
    choices: list[list[str]] = [[]]
    pending = iter(tokens)
    for token in pending:
        atoms = choices[-1]
        if token == "|":
            choices.append([])
        elif token in ("^", "$"):
            atoms.append(token)
        elif token == "(":
            members = iter(lambda: next(pending, ")"), ")")
            atoms.append(
                f"@({''.join(each if each == '|' else _member(each) for each in members)})"
            )
        elif token not in _REPEATS:
            atoms.append(_character(token))
        elif atoms and atoms[-1].startswith("@("):
            atoms[-1] = token + atoms[-1][1:]
        elif atoms and atoms[-1].startswith(("\\", "[")):
            atoms[-1] = f"{token}({_member(atoms[-1])})"
        elif atoms[-1:] == ["?"]:
            atoms[-1] = "*" if token == "*" else f"{token}(?)"
        else:
            raise ValueError(token)
    return choices


def _character(token: str) -> str:
    if token != "." and len(token) == 1:
        raise ValueError(token)
    return "?" if token == "." else token


def _member(token: str) -> str:
    if ")" in token or "|" in token:
        raise ValueError(token)
    return _character(token)
