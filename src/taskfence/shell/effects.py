"""What a command line would do: the records that `analysis.analyze` returns."""

from __future__ import annotations

import os

from taskfence.core import acts
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.cleaning import Clean

    from .command import Command

# Stands for text that cannot be known, alone or inside a string. No real argument can hold it.
UNKNOWN = "\0"

# Kinds of Write.
CHANGE = acts.REPLACE
EDIT = acts.EDIT
DELETE = acts.REMOVE  # also the source of a move
RESTORE = acts.DISCARD  # a file put back as the index or HEAD has it

# Kinds of RefChange.
NEW_COMMIT = "new_commit"
AMEND = "amend"
MOVE = "move"
MERGE = "merge"  # it gains the commits of `to`, by a merge, a rebase or a cherry-pick
RENAME = "rename"  # of the branch `to`
ENTER = "enter"
REBASE = "rebase"
SKIP = "skip"  # a stopped rebase leaves out the commit `to`, or else any that remain
ABANDON = "abandon"  # a stopped rebase is given up, with the commits made during it
PUSH = "push"  # forced, or deleting

# Kinds of GitAction.
STAGE = "stage"
UNSTAGE = "unstage"
UNTRACK = "untrack"
COMMIT = "commit"
DISCARD = "discard"  # throws away uncommitted changes
ABORT = "abort"  # does so to give up an operation; with `everything`, unstaged edits too
CLEAN = "clean"
SWITCH = "switch"
STASH = "stash"
APPLY_STASH = "apply_stash"
TAKE_STASH = "take_stash"  # removes it from the list
REMOVE_WORKTREE = "remove_worktree"
RECORD = "record"  # any other command that runs commit or push hooks

ON_THE_INDEX = (STAGE, UNSTAGE, UNTRACK, COMMIT)
DESTRUCTIVE = (DISCARD, ABORT, CLEAN, STASH, APPLY_STASH, TAKE_STASH, REMOVE_WORKTREE)

# The target of a COMMIT that takes its paths and the index too.
WITH_INDEX = "include"


def is_pattern(pathspec: str) -> bool:
    """Whether git may read more into a pathspec than one name."""
    return pathspec.startswith(":") or any(char in pathspec for char in "*?[")


def could_be(typed: str, name: str) -> bool:
    """Whether text that may be partly unknown can turn out to be `name`."""
    if UNKNOWN not in typed:
        return typed == name
    start, *middle, end = typed.split(UNKNOWN)
    rest = name.removeprefix(start)
    for piece in middle:
        if piece not in rest:
            return False
        rest = rest[rest.index(piece) + len(piece) :]
    return name.startswith(start) and rest.endswith(end)


def start_of(revision: str) -> str:
    """What to give `git worktree add` for a revision that may be unknown."""
    return "--detach" if UNKNOWN in revision else revision


class Write(Value):
    """A write to the absolute `path` where it lands; with `tree`, to all below that folder.

    `source` is the revision that git takes the file from, unless that is HEAD. `found_in` is the
    folder in which a formatter would come across a file that the line does not name.

    `only_adds` says that the line does nothing to the file but append, and `is_layout` nothing but
    run a pure formatter. `is_moved` marks the source of a move whose content outlasts the line.
    `is_unnamed` marks the removal of a file that only a pattern or a search has turned up.
    `text` is all the new text, or with `only_adds` the added text, if the line plainly holds it.
    """

    path: str
    kind: str = CHANGE
    tree: bool = False
    source: str = ""
    found_in: str = ""
    only_adds: bool = False
    is_layout: bool = False
    is_moved: bool = False
    is_unnamed: bool = False
    text: str | None = None


class GivenPatch(Value):
    """What `apply_patch` is given, and the folder where it runs. Its files are among the writes."""

    text: str
    cwd: str


class GitAction(Value):
    """A git command whose reach depends on the repository's state.

    `paths` are pathspecs relative to `cwd`; none means the whole checkout. They and `target` may
    hold `UNKNOWN`. With `anywhere`, so does the folder, and `cwd` is the last that was known.
    `nested` reaches into the repositories inside. A SWITCH gets the files of the revision `source`,
    where that can be told before the line runs. A CLEAN treats what is `excluded` as ignored.
    A COMMIT with `no_verify` runs no hooks. `selection` is what follows `sparse-checkout`.
    A DISCARD that `is_autostash` is undone when its command ends well. A TAKE_STASH that `drops`
    does not apply the stash first.
    """

    kind: str
    cwd: str
    paths: tuple[str, ...] = ()
    target: str = ""
    untracked: bool = False
    ignored: bool = False
    nested: bool = False
    everything: bool = False
    staged_only: bool = False
    source: str = ""
    excluded: tuple[str, ...] = ()
    no_verify: bool = False
    selection: tuple[str, ...] = ()
    anywhere: bool = False
    is_autostash: bool = False
    drops: bool = False

    @property
    def is_unread(self) -> bool:
        return self.anywhere or UNKNOWN in "".join((self.target, *self.paths))

    @property
    def leaves_the_files(self) -> bool:
        return self.kind in ON_THE_INDEX or (self.kind, self.target) == (RECORD, "push")

    @property
    def named(self) -> list[str]:
        """Its `paths` as absolute ones. A pattern among them names no file."""
        return [os.path.normpath(os.path.join(self.cwd, each)) for each in self.paths]

    def as_clean(self) -> Clean:
        from taskfence.git.cleaning import Clean

        return Clean(
            pathspecs=self.paths,
            excluded=self.excluded,
            untracked=self.untracked,
            ignored=self.ignored,
            folders=self.everything,
            repositories=self.nested,
        )


class RefChange(Value):
    """Something done to `branch`, or to the current one. With nowhere `to` go, it is deleted.

    `forced` lets a MOVE replace a branch, and a REBASE choose among the commits after `since`.
    A MOVE with a `remote` is of a branch that has a counterpart there.
    """

    kind: str
    cwd: str
    branch: str = ""
    to: str = ""
    since: str = ""
    remote: str = ""
    forced: bool = False
    anywhere: bool = False

    @property
    def is_unread(self) -> bool:
        return self.anywhere or UNKNOWN in self.branch + self.to + self.since + self.remote

    @property
    def is_destructive(self) -> bool:
        return self.forced or self.kind in (AMEND, REBASE, SKIP, ABANDON, PUSH)


class OwnCommand(Value):
    """A run of taskfence itself. An argument that cannot be known is `UNKNOWN`."""

    argv: tuple[str, ...]
    cwd: str


class Bypass(Value):
    """A way around the guard. `name` is the owner whom it would pose as, if any.

    `on_judged_commit` says that it skips the hooks of a commit which is among the line's actions.
    """

    what: str
    cwd: str
    name: str = ""
    on_judged_commit: bool = False


class KillByName(Value):
    """A command that may kill processes which it picks, or which `listing` has printed.

    `process_lists` works out which. That is left until it matters, since it needs `re`.
    """

    command: Command
    listing: Command | None = None


class Install(Value):
    """A change to the packages in `folder`, which is `UNKNOWN` unless the line shows it.

    `argv` is the tool's name and arguments, run in `cwd` for the project in `project`. `link` is
    the symlink through which it comes to the folder, if there is one.
    """

    what: str  # Such as "npm ci".
    argv: tuple[str, ...]
    cwd: str
    project: str
    folder: str
    link: str = ""
    is_python: bool = False

    @property
    def is_incidental(self) -> bool:
        """It installs only if the packages are out of date."""
        return self.what == "uv run"


class Effects(Value):
    """All of the above. `opaque` lists the folders in which something unknowable ran.

    With `only_tests`, each such thing is a test runner. `named` holds the absolute paths that the
    others spell out, in their words or inline code; some may be folders, or no paths at all.
    `leaves_running` says that something which may write goes on after the line has ended.
    """

    writes: list[Write]
    patches: list[GivenPatch]
    opaque: list[str]
    git: list[GitAction]
    refs: list[RefChange]
    calls: list[OwnCommand]
    bypasses: list[Bypass]
    kills: list[KillByName]
    installs: list[Install]
    named: set[str]
    only_tests: bool = False
    leaves_running: bool = False

    def __init__(self) -> None:
        super().__init__(writes=[], patches=[], opaque=[], git=[], refs=[], calls=[], bypasses=[])
        self.kills, self.installs, self.named = [], [], set()
