"""The guards' bytecode in one file, which `init` writes beside the launcher.

Imports are most of a hook's time, and much of that is finding and opening some sixty files. This
only saves time: a module that the file lacks, or whose source has changed, is imported as usual.
"""

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
else:
    ModuleSpec = type(sys.__spec__)  # Without the cost of importing importlib.

_UNREADABLE = (OSError, EOFError, TypeError, ValueError)


def pack(sources: "Iterable[tuple[str, str]]") -> bytes:
    """An index, then the code of each module, given by its name and source file."""
    from importlib.machinery import SourceFileLoader

    index, body = {}, bytearray()
    for name, source in sources:
        stamp = _stamp(source)
        code = marshal.dumps(SourceFileLoader(name, source).get_code(name))
        index[name] = (source, stamp, len(body), len(code))
        body += code
    head = marshal.dumps((sys.version, index))
    return len(head).to_bytes(4) + head + body


def import_from(path: str) -> None:
    try:
        sys.meta_path.insert(0, _Importer(path))
    except _UNREADABLE:
        pass


class _Importer:
    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)
        length = int.from_bytes(os.read(self._descriptor, 4))
        self._body_start = 4 + length
        python, index = marshal.loads(os.read(self._descriptor, min(length, 1 << 20)))
        self._index = index if python == sys.version else {}

    def find_spec(self, name: str, _path: object, _target: object = None) -> "ModuleSpec | None":
        if name not in self._index:
            return None
        source, stamp, offset, length = self._index[name]
        try:
            if _stamp(source) != stamp:
                return None
            code = marshal.loads(os.pread(self._descriptor, length, self._body_start + offset))
        except _UNREADABLE:
            return None
        spec = ModuleSpec(name, self, origin=source, loader_state=code)  # type: ignore[arg-type]
        if source.endswith("/__init__.py"):
            spec.submodule_search_locations = [source.rpartition("/")[0]]
        return spec

    def create_module(self, _spec: "ModuleSpec") -> None:
        """Python's plain module will do."""

    def exec_module(self, module: "ModuleType") -> None:
        assert module.__spec__ is not None
        exec(module.__spec__.loader_state, vars(module))


def _stamp(source: str) -> tuple[int, int]:
    stat = os.stat(source)
    return stat.st_mtime_ns, stat.st_size
