"""What the functions and methods of Python's standard library do to files."""

from __future__ import annotations

import os

from ..disk import FOLDER, Stream
from ..effects import UNKNOWN
from . import run_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..state import Shell

# Modules that write only to files which the program has opened itself.
_HARMLESS = """
    __future__ argparse ast base64 bisect collections configparser contextlib copy csv dataclasses
    datetime decimal difflib enum fnmatch fractions functools hashlib heapq html inspect itertools
    json keyword locale math operator platform pprint random re secrets shlex stat statistics string
    struct sys sysconfig textwrap time tokenize tomllib traceback typing unicodedata uuid
    warnings yaml
"""
# In these, any function that is not listed below may write.
_MODELLED = ("builtins", "codecs", "glob", "io", "os", "pathlib", "shutil", "subprocess")
_READS = (
    *("os.path.", "os.environ.", "os.get", "os.listdir", "os.scandir", "os.walk", "os.stat"),
    *("os.access", "os.readlink", "os.cpu_count", "io.StringIO", "io.BytesIO", "shutil.which"),
)
_RUN_CODE = ("exec", "eval", "__import__", "getattr")
_MAX_RANGE = 100


class Name:
    """A module, or something in one, by its dotted name."""

    __slots__ = ("dotted",)

    def __init__(self, dotted: str) -> None:
        self.dotted = dotted


class Path:
    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text


class Listing(list[object]):
    """Files found on disk, as opposed to those that the program names."""


class Arguments:
    __slots__ = ("keywords", "positional", "shell")

    def __init__(self, shell: Shell, positional: list[object], keywords: dict[str, object]) -> None:
        self.shell = shell
        self.positional = positional
        self.keywords = keywords

    def text(self, index: int, keyword: str = "", default: str = UNKNOWN) -> str:
        given = self.positional[index : index + 1] or [self.keywords.get(keyword, default)]
        return text_of(given[0])


def text_of(value: object) -> str:
    if isinstance(value, Path):
        return value.text
    return str(value) if isinstance(value, str | int) else UNKNOWN


def join(parts: list[object]) -> str:
    return os.path.join("", *map(text_of, parts)) or "."


def fill(template: str, slot: str, values: list[object]) -> str:
    """`template % values` or `template.format(*values)`, for plain slots."""
    pieces = template.split(slot)
    if len(pieces) != len(values) + 1 or slot[0] in "".join(pieces):
        return UNKNOWN
    return "".join(
        piece + text_of(value) for piece, value in zip(pieces, [*values, ""], strict=True)
    )


def variable(shell: Shell, name: str) -> str:
    is_visible = name in shell.exported or name not in shell.variables
    return shell.text_of(name) if is_visible else UNKNOWN


def is_understood(dotted: str) -> bool:
    return dotted.partition(".")[0] in (*_HARMLESS.split(), *_MODELLED) and dotted[-1] != "*"


def is_modelled(value: object) -> bool:
    return isinstance(value, Name) and "." in value.dotted and value.dotted in _FUNCTIONS


def path_property(owner: object, name: str) -> object:
    if not isinstance(owner, Path) or UNKNOWN in owner.text:
        return None
    folder, base = os.path.split(owner.text.rstrip("/"))
    stem, suffix = os.path.splitext(base)
    return {"parent": Path(folder or "."), "name": base, "stem": stem, "suffix": suffix}.get(name)


def call_function(dotted: str, call: Arguments) -> object:
    if dotted in _FUNCTIONS:
        return _FUNCTIONS[dotted](call)
    in_modelled_module = "." in dotted and dotted.partition(".")[0] in _MODELLED
    if dotted in _RUN_CODE or (in_modelled_module and not dotted.startswith(_READS)):
        call.shell.opaque()
    return None


def call_method(owner: object, name: str, call: Arguments) -> object:
    if isinstance(owner, dict):
        views = {"items": [list(item) for item in owner.items()], "keys": list(owner)}
        return views.get(name)
    if isinstance(owner, list):
        if name in ("append", "extend", "insert", "remove", "pop"):
            owner[:] = [None]
        return None
    if isinstance(owner, str):
        return fill(owner, "{}", call.positional) if name == "format" else None
    if name not in _PATH_METHODS or (name == "replace" and len(call.positional) != 1):
        return None
    # On a receiver that is not known these are still taken for a path's methods.
    call.positional.insert(0, owner)
    return _PATH_METHODS[name](call)


def _open(call: Arguments) -> None:
    mode = set(call.text(1, "mode", "r"))
    if mode & {"w", "a", "x", "+", UNKNOWN}:
        _write(call, in_place=not mode & {"w", UNKNOWN})
    else:
        _read(call)


def _read(call: Arguments) -> None:
    call.shell.has_read |= call.shell.origins(call.text(0, "file"))


def _write(call: Arguments, in_place: bool = False) -> None:
    content = Stream(UNKNOWN, origins=call.shell.has_read)
    call.shell.write(call.text(0, "file"), content=content, in_place=in_place)


def _fileinput(call: Arguments) -> None:
    if call.keywords.get("inplace"):
        files = _first(call) or call.keywords.get("files")
        for file in files if isinstance(files, list) else [files]:
            call.shell.write(text_of(file), follow=False, in_place=True)


def _like(*program: str, operands: int = 1) -> Callable[[Arguments], None]:
    """A function that does what a command would do with the same first arguments."""

    def run(call: Arguments) -> None:
        words = [call.text(index, ("src", "dst")[index]) for index in range(operands)]
        run_program(call.shell, [*program, "--", *words])

    return run


def _symlink_to(call: Arguments) -> None:
    call.shell.link(call.text(0), call.text(1))


def _subprocess(call: Arguments) -> None:
    shell = call.shell.inside(text_of(call.keywords.get("cwd", ".")))
    first = call.positional[0] if call.positional else None
    if isinstance(first, list) and first:
        run_program(shell, [text_of(word) for word in first])
    else:
        run_program(shell, ["sh", "-c", text_of(first)])


def _glob(call: Arguments, pattern: str, wrap: Callable[[str], object]) -> list[object]:
    from ..globs import glob

    shell = call.shell.fork()
    is_recursive = wrap is Path or call.keywords.get("recursive")
    shell.options = frozenset(["globstar"] if is_recursive else [])
    return Listing(map(wrap, [UNKNOWN] if UNKNOWN in pattern else glob(shell, pattern)))


def _listdir(call: Arguments) -> Listing | None:
    path = call.shell.path(call.text(0, "path", "."))
    return Listing(call.shell.disk.names(path)) if call.shell.disk.kind(path) == FOLDER else None


def _sibling(call: Arguments, name: str) -> Path:
    folder = path_property(call.positional[0], "parent")
    return Path(join([folder, name]))


def _with_suffix(call: Arguments) -> Path:
    return _sibling(call, text_of(path_property(call.positional[0], "stem")) + call.text(1))


def _range(call: Arguments) -> list[int] | None:
    bounds = [bound for bound in call.positional if isinstance(bound, int)]
    numbers = range(*bounds) if bounds and bounds == call.positional else None
    return None if numbers is None or numbers[_MAX_RANGE:] else list(numbers)


def _first(call: Arguments) -> object:
    return call.positional[0] if call.positional else None


_RENAME = _like("mv", "-T", operands=2)
_COPY = _like("cp", operands=2)
_FUNCTIONS: dict[str, Callable[[Arguments], object]] = {
    **dict.fromkeys(("open", "io.open", "codecs.open", "builtins.open"), _open),
    **dict.fromkeys(("list", "sorted", "tuple"), _first),
    **dict.fromkeys(("os.remove", "os.unlink"), _like("rm")),
    **dict.fromkeys(("os.mkdir", "os.makedirs"), _like("mkdir")),
    **dict.fromkeys(("os.rename", "os.replace"), _RENAME),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile"), _COPY),
    **dict.fromkeys(("os.system", "os.popen", "subprocess.run", "subprocess.call"), _subprocess),
    **dict.fromkeys(("subprocess.check_call", "subprocess.check_output"), _subprocess),
    **dict.fromkeys(("fileinput.input", "fileinput.FileInput"), _fileinput),
    "glob.glob": lambda call: _glob(call, call.text(0), str),
    "os.chdir": lambda call: call.shell.enter(call.text(0)),
    "os.chmod": _like("chmod", "mode"),
    "os.getcwd": lambda call: call.shell.cwd,
    "os.link": _like("ln", operands=2),
    "os.listdir": _listdir,
    "os.path.abspath": lambda call: call.shell.path(call.text(0), follow=False),
    "os.path.basename": lambda call: path_property(Path(call.text(0)), "name"),
    "os.path.dirname": lambda call: text_of(path_property(Path(call.text(0)), "parent")),
    "os.path.join": lambda call: join(call.positional),
    "os.rmdir": _like("rmdir"),
    "os.symlink": _like("ln", "-sT", operands=2),
    "os.truncate": _like("truncate"),
    "pathlib.Path": lambda call: Path(join(call.positional)),
    "pathlib.Path.cwd": lambda call: Path(call.shell.cwd),
    "pathlib.Path.home": lambda call: Path(call.shell.text_of("HOME")),
    "range": _range,
    "shutil.copytree": _like("cp", "-rT", operands=2),
    "shutil.move": _like("mv", operands=2),
    "shutil.rmtree": _like("rm", "-r"),
    "str": lambda call: call.text(0),
}
_PATH_METHODS: dict[str, Callable[[Arguments], object]] = {
    **dict.fromkeys(("write_text", "write_bytes"), _write),
    **dict.fromkeys(("read_text", "read_bytes"), _read),
    **dict.fromkeys(("rename", "replace"), _RENAME),
    **dict.fromkeys(("absolute", "resolve"), lambda call: Path(call.shell.path(call.text(0)))),
    "chmod": _like("chmod", "mode"),
    "glob": lambda call: _glob(call, join(call.positional), Path),
    "joinpath": lambda call: Path(join(call.positional)),
    "mkdir": _like("mkdir"),
    "open": _open,
    "rglob": lambda call: _glob(call, f"{call.text(0)}/**/{call.text(1)}", Path),
    "symlink_to": _symlink_to,
    "touch": _like("touch"),
    "unlink": _like("rm"),
    "with_name": lambda call: _sibling(call, call.text(1)),
    "with_suffix": _with_suffix,
}
