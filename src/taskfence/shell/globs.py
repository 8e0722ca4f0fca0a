"""Shell patterns: matching text, matching files, and bounded walks."""

from __future__ import annotations

from .disk import FOLDER
from .effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .lexer import Word
    from .state import Shell

_MAX_PATTERN = 1000
_MAX_WALK = 10_000
_EXTENDED = ("!(", "@(", "?(", "*(", "+(")
_CLASSES: dict[str, Callable[[str], bool]] = {
    "[:alpha:]": str.isalpha,
    "[:alnum:]": str.isalnum,
    "[:digit:]": str.isdigit,
    "[:lower:]": str.islower,
    "[:space:]": str.isspace,
    "[:upper:]": str.isupper,
}


def pattern_of(field: Word) -> str:
    """A pattern in which the quoted characters match only themselves."""
    escapes = {ord(char): "\\" + char for char in "\\*?[]()|"}
    return "".join(part.text.translate(escapes) if part.quoted else part.text for part in field)


def is_wild(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern or "[" in pattern


def matches(pattern: str, text: str) -> bool:
    return len(text) in _match_ends(pattern, text, {0})


def _match_ends(pattern: str, text: str, starts: set[int], depth: int = 0) -> set[int]:
    """Every offset at which a match from one of `starts` can end. Sets need no backtracking."""
    at, ends = 0, starts if len(pattern) <= _MAX_PATTERN else set()
    while at < len(pattern) and ends:
        char = pattern[at]
        if not depth and pattern.startswith(_EXTENDED, at) and (close := pattern.find(")", at)) > 0:
            ends = _extended_ends(char, pattern[at + 2 : close].split("|"), text, ends)
            at = close
        elif char == "*":
            ends = set(range(min(ends), len(text) + 1))
        elif char == "?":
            ends = {end + 1 for end in ends if end < len(text)}
        elif char == "[" and (close := _bracket_end(pattern, at)) > 0:
            members = pattern[at + 1 : close]
            ends = {end + 1 for end in ends if end < len(text) and _in_set(members, text[end])}
            at = close
        else:
            at += char == "\\" and at + 1 < len(pattern)
            ends = {end + 1 for end in ends if text.startswith(pattern[at], end)}
        at += 1
    return ends


def _extended_ends(operator: str, choices: list[str], text: str, starts: set[int]) -> set[int]:
    def once(origins: set[int]) -> set[int]:
        return {end for choice in choices for end in _match_ends(choice, text, origins, 1)}

    if operator == "!":
        return {end for at in starts for end in set(range(at, len(text) + 1)) - once({at})}
    ends = fresh = once(starts)
    while operator in "*+" and (fresh := once(fresh) - ends):
        ends = ends | fresh
    return ends | starts if operator in "*?" else ends


def _bracket_end(pattern: str, start: int) -> int:
    for name in _CLASSES:
        pattern = pattern.replace(name, "_" * len(name))
    return pattern.find("]", start + 2 + pattern.startswith(("!", "^"), start + 1))


def _in_set(members: str, char: str) -> bool:
    negated = members[0] in "!^"
    members = members[negated:]
    for name, test in _CLASSES.items():
        members = members.replace(name, char if test(char) else "")
    in_range = any(
        members[at] == "-" and members[at - 1] <= char <= members[at + 1]
        for at in range(1, len(members) - 1)
    )
    listed = char in members if char != "-" else "-" in (members[:1], members[-1:])
    return (in_range or listed) != negated


def glob(shell: Shell, pattern: str) -> list[str]:
    """The paths that match, as the shell would spell them, or [UNKNOWN]."""
    if len(pattern) > _MAX_PATTERN:
        return []
    found = ["/" if pattern.startswith("/") else ""]
    if shell.path(found[0] or ".") == UNKNOWN:
        return [UNKNOWN]
    segments = pattern.lstrip("/").split("/")
    for position, segment in enumerate(segments, 1):
        slash = "/" if position < len(segments) else ""
        children: list[str] = []
        for prefix in found:
            names = _matching_names(shell, prefix, segment, slash)
            if UNKNOWN in names or len(children) > _MAX_WALK:
                return [UNKNOWN]
            children += [prefix + name for name in names]
        found = [path for path in children if shell.kind(path or ".", follow=False)]
        if slash:
            found = [path for path in found if shell.kind(path or ".") == FOLDER]
    return sorted(path for path in found if path)


def _matching_names(shell: Shell, prefix: str, segment: str, slash: str) -> list[str]:
    if not is_wild(segment) and "(" not in segment:
        return [segment.replace("\\", "") + slash]
    folder = shell.path(prefix or ".")
    hidden = () if "dotglob" in shell.options or segment.startswith(".") else (".",)
    recurses = "globstar" in shell.options or (slash and "zsh" in shell.options)
    if segment in ("**", "***") and recurses:
        skipped = (*hidden, "node_modules") if "skip dependencies" in shell.options else hidden
        below = walk(shell, folder, lambda name, _: name.startswith(skipped), folders=True)
        return [""] + [name if name == UNKNOWN else name + slash for name in below]
    names = shell.disk.names(folder)
    if not shell.world.afford(1 + len(names) // 4):
        return [UNKNOWN]
    return [
        name + slash for name in names if not name.startswith(hidden) and matches(segment, name)
    ]


def walk(
    shell: Shell,
    root: str,
    skip: Callable[[str, str], bool] | None = None,
    folders: bool = False,
) -> list[str]:
    """What lies below a resolved folder, relative to it; the last is UNKNOWN if there is more.

    `skip` is given each entry's name and path.
    """
    found: list[str] = []
    pending, seen = [""], 0
    while pending:
        prefix = pending.pop()
        names = shell.disk.names(f"{root}/{prefix}".rstrip("/") or "/")
        seen += len(names)
        if seen > _MAX_WALK or not shell.world.afford(1 + len(names)):
            return [*found, UNKNOWN]
        for name in names:
            path = f"{root.rstrip('/')}/{prefix}{name}"
            if skip and skip(name, path):
                continue
            is_folder = shell.disk.kind(path) == FOLDER
            if is_folder:
                pending.append(f"{prefix}{name}/")
            if folders or not is_folder:
                found.append(prefix + name)
    return found
