"""The git subcommands that change the index, the working tree or history."""

from __future__ import annotations

import os

from .. import effects
from ..command import Options
from ..disk import FILE, FOLDER
from ..effects import UNKNOWN, GitAction
from . import git_history, guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..state import Shell

# These change the repository's own records, and no file of the working tree.
_BOOKKEEPING = """
    branch commit-tree config fetch gc hash-object maintenance mktree notes pack-refs prune
    reflog remote repack symbolic-ref tag update-index update-ref write-tree
"""
# These make a change of the caller's choosing, in files that only git can tell.
_APPLYING = ("am", "cherry-pick", "revert")
_RECORDING = (*_APPLYING, "merge", "pull", "push", "rebase")
_MAY_MAKE_FILES = (
    *(effects.ABORT, effects.APPLY_STASH, effects.DISCARD),
    *(effects.STASH, effects.SWITCH, effects.TAKE_STASH),
)
_PATHSPECS = " pathspec-from-file= n|dry-run"


def change(shell: Shell, global_options: Options, subcommand: str, args: list[str]) -> None:
    guard.check_git(shell, global_options, subcommand, args)
    work_tree = global_options.value("work-tree")
    if "GIT_WORK_TREE" in shell.exported:
        work_tree = work_tree or shell.text_of("GIT_WORK_TREE")
    if work_tree and not f"{shell.cwd}/".startswith(shell.path(work_tree) + "/"):
        shell = shell.inside(work_tree)
    if subcommand in git_history.SUBCOMMANDS:
        git_history.SUBCOMMANDS[subcommand](shell, args)
    if subcommand in _SUBCOMMANDS:
        spec, handler = _SUBCOMMANDS[subcommand]
        handler(shell, Options(args, spec, abbreviate=True))
    elif subcommand in _RECORDING:
        _record(shell, subcommand, Options(args, guard.MERGE_OPTIONS))
    elif subcommand == "apply":
        from .diffs import git_apply

        git_apply(shell, args)
    elif subcommand == "init":
        shell.disk.unsure = True
    elif subcommand not in _BOOKKEEPING.split():
        shell.opaque()


def _record(shell: Shell, subcommand: str, options: Options) -> None:
    if subcommand == "merge" and options.has("continue"):
        _act(shell, effects.COMMIT)
        return
    if options.has("abort skip"):
        _act(shell, effects.ABORT, everything=subcommand == "rebase")
    elif options.has("autostash"):
        _act(shell, effects.DISCARD)
    _act(shell, effects.RECORD, target=subcommand)
    shell.disk.unsure |= subcommand != "push"
    if subcommand in _APPLYING or (subcommand == "rebase" and options.has("x")):
        shell.opaque()


def _act(
    shell: Shell, kind: str, paths: list[str] | None = None, target: str = "", **flags: bool
) -> None:
    """Report an action, less the paths that cannot be known; never widen it to the whole tree."""
    known = tuple(path for path in paths or () if UNKNOWN not in path)
    unknown_target = UNKNOWN in target
    unknown_place = UNKNOWN in shell.cwd or shell.doubtful
    if unknown_place or unknown_target or len(known) < len(paths or ()):
        shell.opaque()
    if unknown_place or (paths and not known and kind != effects.COMMIT):
        return
    if not unknown_target or kind == effects.DISCARD:
        target = "" if unknown_target else target
        cwd, known = (
            (shell.cwd, known) if kind == effects.CLEAN else _from_real_folder(shell, known)
        )
        shell.world.effects.git.append(GitAction(kind, cwd, known, target, **flags))
    shell.disk.unsure |= kind in _MAY_MAKE_FILES


def _from_real_folder(shell: Shell, paths: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    """Git cannot be asked in a folder that this line has yet to make, so it is asked above it."""
    if shell.disk.unsure:  # The new folder may be a repository or a worktree of its own.
        return shell.cwd, paths
    cwd, below = shell.cwd, ""
    while not shell.disk.real_kind(cwd):
        cwd, name = os.path.split(cwd)
        below = f"{name}/{below}"
    return cwd, tuple(path if path.startswith((":", "/")) else below + path for path in paths)


def _pathspecs(shell: Shell, options: Options, skipped: int = 0) -> list[str]:
    named, file = options.operands[skipped:], options.value("pathspec-from-file")
    if not file:
        return named
    text = shell.read(file)
    if not options.has("pathspec-file-nul"):
        return named + text.splitlines()
    # Only in a file that is really on disk does a NUL stand for itself.
    is_real = file != "-" and text != UNKNOWN and not shell.disk.written(shell.path(file))
    return named + (text.rstrip("\0").split("\0") if is_real else [UNKNOWN])


def _revision_and_paths(shell: Shell, options: Options) -> tuple[str, list[str]]:
    from .git_repository import is_path

    count = options.separator
    if count is None:
        count = int(bool(options.operands) and not is_path(shell, options.operands[0]))
    count = min(count, 1)
    return "".join(options.operands[:count]), _pathspecs(shell, options, count)


def _add(shell: Shell, options: Options) -> None:
    paths = _pathspecs(shell, options)
    if not options.has("n") and (paths or options.has("A u p")):
        untracked = not options.has("u p")
        _act(shell, effects.STAGE, paths, untracked=untracked, ignored=options.has("f"))


def _commit(shell: Shell, options: Options) -> None:
    if not options.has("dry-run short porcelain long"):
        target = effects.WITH_INDEX if options.has("i") else ""
        _act(shell, effects.COMMIT, _pathspecs(shell, options), target, everything=options.has("a"))
        git_history.commit(shell, options)


def _reset(shell: Shell, options: Options) -> None:
    revision, paths = _revision_and_paths(shell, options)
    if revision and not paths:
        git_history.report(shell, effects.MOVE, to=revision, forced=True)
    if options.has("hard merge"):
        _act(shell, effects.DISCARD, target=revision)
    elif UNKNOWN in revision and not paths:
        shell.opaque()
    elif not options.has("soft"):
        _act(shell, effects.UNSTAGE, paths)


def _restore(shell: Shell, options: Options) -> None:
    paths = _pathspecs(shell, options)
    if paths and options.has("S"):
        _act(shell, effects.UNSTAGE, paths)
    if options.has("W") or not options.has("S"):
        _put_back(shell, options.value("s"), paths)


def _put_back(shell: Shell, revision: str, paths: list[str]) -> None:
    from .git_repository import tracked_kind

    is_undo = revision in ("", "HEAD", "@")
    write = effects.RESTORE if is_undo else effects.CHANGE
    source = "" if is_undo or UNKNOWN in revision else revision
    sweeping = []
    for name in paths:
        kind = tracked_kind(shell, name)
        if kind == FOLDER or name.endswith("/") or (effects.is_pattern(name) and not kind):
            sweeping.append(name)
            continue
        path = shell.path(name, follow=False)
        if shell.record(path, write, source=source):
            shell.disk.put(path, FILE)
    if sweeping:
        _act(shell, effects.DISCARD, sweeping, revision)


def _checkout(shell: Shell, options: Options) -> None:
    revision, paths = _revision_and_paths(shell, options)
    if paths:
        _put_back(shell, revision, paths)
    else:
        _switch(shell, options)


def _switch(shell: Shell, options: Options) -> None:
    target = "".join(options.operands[:1])
    git_history.switch(shell, options)
    if options.has("f") or (options.has("p") and not target):
        _act(shell, effects.DISCARD, target=target)
    elif target not in ("", "HEAD", "@") or options.has("orphan"):
        _act(shell, effects.SWITCH, target=options.value("orphan", target))


def _stash(shell: Shell, options: Options) -> None:
    named = options.operands and options.separator != 0
    verb, *operands = options.operands if named else ["push"]
    if verb in ("push", "save"):
        paths = _pathspecs(shell, options, 1 if named else 0) if verb == "push" else []
        _act(shell, effects.STASH, paths, untracked=options.has("u a"), ignored=options.has("a"))
    elif verb in ("pop", "drop", "apply", "branch"):
        stash = "".join(operands[verb == "branch" :][:1]) or "0"
        kind = effects.APPLY_STASH if verb == "apply" else effects.TAKE_STASH
        _act(shell, kind, target=f"stash@{{{stash}}}" if stash.isdigit() else stash)
    elif verb == "clear":
        _act(shell, effects.TAKE_STASH, everything=True)


def _clean(shell: Shell, options: Options) -> None:
    if options.has("f") and not options.has("n"):
        _act(
            shell,
            effects.CLEAN,
            options.operands,
            untracked=not options.has("X"),
            ignored=options.has("x X"),
            nested=len(options.values("f")) > 1,
            everything=options.has("d"),
        )


def _worktree(shell: Shell, options: Options) -> None:
    verb, target = [*options.operands, "", ""][:2]
    if verb in ("remove", "move") and target:
        _act(shell, effects.REMOVE_WORKTREE, target=target)
    shell.disk.unsure |= verb in ("add", "move")


def _move(shell: Shell, options: Options) -> None:
    from .copies import move_files

    if not options.has("n"):
        move_files(shell, options)


def _remove(shell: Shell, options: Options) -> None:
    paths = _pathspecs(shell, options)
    if options.has("n") or not paths:
        return
    if options.has("cached"):
        _act(shell, effects.UNTRACK, paths)
        return
    if any(effects.is_pattern(name) and not shell.kind(name, follow=False) for name in paths):
        tracked = shell.ask_git("ls-files", "-z", "--", *paths)
        paths = [UNKNOWN] if tracked is None else tracked
    for name in paths:
        shell.remove(name, options.has("r"))


def _checkout_index(shell: Shell, options: Options) -> None:
    if not options.has_only("f a u q"):
        shell.opaque()
    elif options.has("f"):
        _put_back(shell, "", ["."] if options.has("a") else options.operands)


def _read_tree(shell: Shell, options: Options) -> None:
    if options.has("u") and options.has("reset"):
        _act(shell, effects.DISCARD, target="".join(options.operands[-1:]))
    shell.opaque()


def _archive(shell: Shell, options: Options) -> None:
    shell.write(options.value("o"))


_ADD = ("A|all|no-ignore-removal u|update p|patch|i|interactive f|force" + _PATHSPECS, _add)
_SUBCOMMANDS: dict[str, tuple[str, Callable[[Shell, Options], None]]] = {
    "add": _ADD,
    "archive": ("o|output= format= prefix=", _archive),
    "checkout": ("b= B= orphan= d|detach f|force p|patch conflict= pathspec-from-file=", _checkout),
    "checkout-index": ("f|force a|all u|index q|quiet", _checkout_index),
    "clean": ("f|force n|dry-run e|exclude=", _clean),
    "commit": (guard.COMMIT_OPTIONS, _commit),
    "mv": ("n|dry-run", _move),
    "read-tree": ("reset", _read_tree),
    "reset": ("hard merge soft mixed pathspec-from-file=", _reset),
    "restore": ("s|source= S|staged W|worktree conflict= pathspec-from-file=", _restore),
    "rm": ("cached" + _PATHSPECS, _remove),
    "stage": _ADD,
    "stash": ("m|message= u|include-untracked a|all pathspec-from-file=", _stash),
    "switch": (
        "c|create= C|force-create= orphan= d|detach f|force|discard-changes conflict=",
        _switch,
    ),
    "worktree": ("b= B= reason=", _worktree),
}
