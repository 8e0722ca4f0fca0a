"""What the name and the arguments of an MCP tool give away."""

from __future__ import annotations

import os

from taskfence.clients.unread import UNKNOWN_PROGRAM
from taskfence.core.text import command

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Json

_READS = {"read", "get", "list", "search", "find", "grep", "glob", "view", "show", "describe"}
_READS |= {"fetch", "lookup", "status", "diff", "log", "tree", "info"}
_EDITS = {"write", "edit", "replace", "insert", "append", "patch"}
_REPLACES = {"write", "overwrite", "create", "save"}
_REMOVES = {"delete", "remove"}
_MOVES = {"move", "rename"}
# `find_and_fix` and `get_or_make` do more than their first word says.
_CHANGES = {"and", "or", "copy", "update", "set", "add", "apply", "run", "fix", "download"}
_CHANGES |= _EDITS | _REPLACES | _REMOVES | _MOVES

# Keys, without their underscores and capitals.
_PATH = ("path", "filepath", "file", "filename", "relativepath", "pathinproject")
_SOURCE = ("source", "sourcepath", "src", "from", "oldpath", *_PATH)
_DESTINATION = ("destination", "destinationpath", "dest", "to", "newpath")
_OUTPUT = {"outputpath", "outputfile", "outputdir", "savepath", "saveto", "downloadpath"}
# With one of these, a path is on some server, or below a folder of the tool's own.
_ELSEWHERE = {"owner", "repo", "repository", "project", "projectid", "branch", "bucket", "url"}
_ELSEWHERE |= {"host", "container", "containerid", "sandboxid", "vault"}


def stand_in(tool: str, arguments: Json, cwd: str) -> str:
    """Nothing, if the tool plainly only reads."""
    name = tool.replace(":", "__").rpartition("__")[2]
    words = _words(name)
    # Where nothing sets the server's name apart, it is at least the first word: `search_reindex`.
    own = words if name != tool else _words(name.removeprefix("mcp_"))[1:] or words
    given = {"".join(_words(key)): value for key, value in arguments.items() if value}
    if _READS & set(own) and not _CHANGES & set(words) and not _OUTPUT & given.keys():
        return ""
    is_local = not _ELSEWHERE & given.keys() and "dryrun" not in given
    paths = {key: _path(value, cwd) for key, value in given.items() if is_local}
    near = (path if os.path.isdir(path) else os.path.dirname(path) for path in paths.values())
    others = [folder for folder in dict.fromkeys(near) if folder and folder != cwd]
    watches = [f"({command('cd', folder)} && {UNKNOWN_PROGRAM})" for folder in others]
    return "\n".join(filter(None, (_plain_write(words, paths), *watches, UNKNOWN_PROGRAM)))


def _plain_write(words: list[str], paths: dict[str, str]) -> str:
    path, source, destination = (
        next(filter(None, map(paths.get, keys)), "") for keys in (_PATH, _SOURCE, _DESTINATION)
    )
    # `delete_file` and `delete` are about the file itself, and `delete_breakpoint` is not.
    verbs = set(words) if words[-1:] == ["file"] else set(words[-1:])
    if source and destination and verbs & {"copy", *_MOVES}:
        return command("cp" if "copy" in verbs else "mv", source, destination)
    if path and verbs & _REMOVES:
        return command("rm", "-r", path)
    if path and verbs & _REPLACES and not verbs & (_EDITS - _REPLACES):
        return f": > {command(path)}"
    return f": >> {command(path)}" if path and _EDITS & set(words) else ""


def _path(value: object, cwd: str) -> str:
    """The path that a value could be. One in a folder that is not there is too much of a guess."""
    if not isinstance(value, str) or not value.isprintable():
        return ""
    path = os.path.join(cwd, value := os.path.expanduser(value))
    return path if os.path.isabs(value) or os.path.isdir(os.path.dirname(path)) else ""


def _words(name: str) -> list[str]:
    """Of a name in snake, kebab or camel case."""
    spaced = "".join(
        (f" {char}" if char.isupper() and before.islower() else char) if char.isalnum() else " "
        for before, char in zip(f" {name}", name, strict=False)
    )
    return spaced.lower().split()
