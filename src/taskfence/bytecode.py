"""The guards' bytecode in one file, which `init` writes beside the launcher.

Imports are most of a hook's time, and much of that is finding, locking and opening some ninety
files. This only saves time: a module that the file lacks, or whose source has changed, is imported
as usual. It is the last module to be imported the slow way, so it lies in no further package.
"""

import builtins
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from types import CodeType, ModuleType
else:
    ModuleType = type(sys)  # Without the cost of importing `types`.

_UNREADABLE = (OSError, EOFError, KeyError, TypeError, ValueError)


def pack(bundles: "Iterable[Mapping[str, str]]") -> bytes:
    """An index, then the bundles. Each gives the source files of some modules, by their names.

    A bundle is read whole, and holds a name that its modules share only once.
    """
    from importlib.machinery import SourceFileLoader

    index, body = dict[str, tuple[int, int]](), bytearray()
    for sources in bundles:
        modules = {
            name: (source, _stamp(source), SourceFileLoader(name, source).get_code(name))
            for name, source in sources.items()
        }
        bundle = marshal.dumps(modules)
        index |= dict.fromkeys(sources, (len(body), len(bundle)))
        body += bundle
    head = marshal.dumps((sys.version, index))
    return len(head).to_bytes(4) + head + body


def import_from(path: str) -> None:
    """For the rest of this process, which must have one thread."""
    try:
        builtins.__import__ = _Importer(path).import_
    except _UNREADABLE:
        pass


class _Importer:
    """Puts packed modules into `sys.modules` just before Python would go looking for them."""

    def __init__(self, path: str) -> None:
        self._import_as_usual = builtins.__import__
        self._descriptor = os.open(path, os.O_RDONLY)
        length = int.from_bytes(os.read(self._descriptor, 4))
        self._body_start = 4 + length
        python, index = marshal.loads(os.read(self._descriptor, min(length, 1 << 20)))
        self._index = index if python == sys.version else {}
        self._unpacked: dict[str, tuple[str, tuple[int, int], CodeType]] = {}

    def import_(
        self,
        name: str,
        globals: "Mapping[str, object] | None" = None,
        locals: "Mapping[str, object] | None" = None,
        fromlist: "Sequence[str] | None" = (),
        level: int = 0,
    ) -> "ModuleType":
        whole_name = name
        if globals and level:
            package = str(globals["__package__"]).rsplit(".", level - 1)[0]
            whole_name = f"{package}.{name}".removesuffix(".")
        if whole_name in self._index:
            module = sys.modules.get(whole_name) or self._module(whole_name)
            if fromlist and ("__path__" not in module.__dict__ or self._has(module, fromlist)):
                return module
        return self._import_as_usual(name, globals, locals, fromlist or (), level)

    def _has(self, package: "ModuleType", members: "Sequence[str]") -> bool:
        """Once those of them that are packed modules have been loaded."""
        for member in members:
            if member not in package.__dict__:
                self._load(f"{package.__name__}.{member}")
                if member not in package.__dict__:
                    return False
        return True

    def _module(self, name: str) -> "ModuleType":
        self._load(name)
        if name not in sys.modules:
            self._import_as_usual(name)
        return sys.modules[name]

    def _load(self, name: str) -> None:
        if name in sys.modules or not (packed := self._read(name)):
            return
        above, _, own_name = name.rpartition(".")
        parent = (sys.modules.get(above) or self._module(above)) if above else None
        if name in sys.modules:  # Its package has imported it.
            return
        source, code = packed
        module = sys.modules[name] = ModuleType(name)
        module.__package__ = above
        if source.endswith("/__init__.py"):
            module.__package__, module.__path__ = name, [source.rpartition("/")[0]]
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        if parent:
            setattr(parent, own_name, module)

    def _read(self, name: str) -> "tuple[str, CodeType] | None":
        if name not in self._index:
            return None
        try:
            if name not in self._unpacked:
                offset, length = self._index[name]
                bundle = os.pread(self._descriptor, length, self._body_start + offset)
                self._unpacked |= marshal.loads(bundle)
            source, stamp, code = self._unpacked[name]
            return (source, code) if _stamp(source) == stamp else None
        except _UNREADABLE:
            return None


def _stamp(source: str) -> tuple[int, int]:
    stat = os.stat(source)
    return stat.st_mtime_ns, stat.st_size
