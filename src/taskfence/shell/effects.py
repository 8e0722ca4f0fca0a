"""What a command line would do: the records that `analysis.analyze` returns."""

from __future__ import annotations

# Stands for text that cannot be known, alone or inside a string. No real argument can hold it.
UNKNOWN = "\0"

# Kinds of Write.
CHANGE = "change"
DELETE = "delete"  # also the source of a move
RESTORE = "restore"  # a file put back as the index or HEAD has it

# Kinds of GitAction.
STAGE = "stage"
UNSTAGE = "unstage"
UNTRACK = "untrack"
COMMIT = "commit"
DISCARD = "discard"  # throws away uncommitted changes
ABORT = "abort"  # does so to give up a rebase, or one of its steps
CLEAN = "clean"
SWITCH = "switch"
STASH = "stash"
APPLY_STASH = "apply_stash"
TAKE_STASH = "take_stash"  # removes it from the list
REMOVE_WORKTREE = "remove_worktree"
RECORD = "record"  # any other command that runs commit or push hooks

# The target of a COMMIT that takes its paths and the index too.
WITH_INDEX = "include"


def is_pattern(pathspec: str) -> bool:
    """Whether git may read more into a pathspec than one name."""
    return pathspec.startswith(":") or any(char in pathspec for char in "*?[")


class _Record:
    """Compares and prints by its slots, as a dataclass would without the cost of importing it."""

    __slots__: tuple[str, ...] = ()

    def _values(self) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in self.__slots__)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__slots__)
        return f"{type(self).__name__}({fields})"


class Write(_Record):
    """A write to the absolute `path` where it lands; with `tree`, to all below that folder.

    `source` is the revision that git takes the file from, unless that is HEAD.
    """

    __slots__ = ("kind", "path", "source", "tree")

    def __init__(self, path: str, kind: str = CHANGE, tree: bool = False, source: str = "") -> None:
        self.path = path
        self.kind = kind
        self.tree = tree
        self.source = source


class GitAction(_Record):
    """A git command whose reach depends on the repository's state.

    `paths` are pathspecs relative to `cwd`; none means the whole checkout.
    """

    __slots__ = ("cwd", "everything", "ignored", "kind", "nested", "paths", "target", "untracked")

    def __init__(
        self,
        kind: str,
        cwd: str,
        paths: tuple[str, ...] = (),
        target: str = "",
        untracked: bool = False,
        ignored: bool = False,
        nested: bool = False,
        everything: bool = False,
    ) -> None:
        self.kind = kind
        self.cwd = cwd
        self.paths = paths
        self.target = target
        self.untracked = untracked
        self.ignored = ignored
        self.nested = nested
        self.everything = everything


class Call(_Record):
    """A run of taskfence itself. An argument that cannot be known is `UNKNOWN`."""

    __slots__ = ("argv", "cwd")

    def __init__(self, argv: tuple[str, ...], cwd: str) -> None:
        self.argv = argv
        self.cwd = cwd


class Bypass(_Record):
    """A way around the guard. `name` is the owner whom it would pose as, if any."""

    __slots__ = ("cwd", "name", "what")

    def __init__(self, what: str, cwd: str, name: str = "") -> None:
        self.what = what
        self.cwd = cwd
        self.name = name


class Effects(_Record):
    """All of the above. `opaque` lists the folders in which something unknowable ran."""

    __slots__ = ("bypasses", "calls", "git", "opaque", "writes")

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self.opaque: list[str] = []
        self.git: list[GitAction] = []
        self.calls: list[Call] = []
        self.bypasses: list[Bypass] = []
