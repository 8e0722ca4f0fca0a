"""The git commands that act on parts of a checkout: its submodules, or a sparse selection."""

from __future__ import annotations

import os

from taskfence.clients import CLIENTS, policy_files
from taskfence.core.acts import LEAVE_OUT
from taskfence.core.layout import is_inside

from .. import effects
from ..command import Options
from ..effects import UNKNOWN
from ..globs import matches
from .git_repository import GitRun, top_level

_SUBMODULE = "f|force recursive all j|jobs= depth= reference= filter= b|branch="


def submodule(git: GitRun, args: list[str]) -> None:
    shell = git.shell
    verb, *rest = Options(args, permute=False).operands or ["status"]
    if verb in ("status", "summary"):
        return
    options = Options(rest, _SUBMODULE, permute=verb != "foreach", abbreviate=True)
    named = [] if verb == "foreach" else options.operands
    discards = verb == "update" and options.has("f")
    if verb == "deinit":
        for folder in _submodules(git, named) if named or options.has("all") else ():
            shell.remove(folder, recursive=True)
    elif discards and UNKNOWN in shell.cwd:
        git.act(effects.DISCARD, nested=True)
    elif discards:
        for folder in _submodules(git, named):
            GitRun(shell.inside(folder)).act(effects.DISCARD, nested=options.has("recursive"))
    elif verb == "foreach" and options.operands:
        _for_each(git, options)
    shell.opaque()


def _for_each(git: GitRun, options: Options) -> None:
    top, (script, *args) = top_level(git.shell), options.operands
    for folder in _submodules(git, []) if top else [UNKNOWN]:
        inner = git.shell.inside(folder)
        for name in ("name", "path", "sm_path", "displaypath"):
            inner.assign(name, folder.removeprefix(top + "/"), export=True)
        inner.assign("toplevel", top or UNKNOWN, export=True)
        inner.run_program(["sh", "-c", script + (' "$@"' if args else ""), "sh", *args])
        if top and options.has("recursive"):
            _for_each(GitRun(inner), options)


def _submodules(git: GitRun, pathspecs: list[str]) -> list[str]:
    """The folders of those that are checked out."""
    shell, top = git.shell, top_level(git.shell)
    if not shell.kind(f"{top}/.gitmodules"):
        return []
    entries = git.ask("config", "-z", "--file", f"{top}/.gitmodules", "--get-regexp", r"\.path$")
    folders = [shell.path(os.path.join(top, entry.partition("\n")[2])) for entry in entries or ()]
    wanted = [top if name.startswith(":") else shell.path(name) for name in pathspecs] or [top]
    return [
        folder
        for folder in folders
        if folder.startswith(top + "/")
        and shell.kind(f"{folder}/.git")
        and any(
            UNKNOWN in each or is_inside(folder, each) or matches(each, folder) for each in wanted
        )
    ]


def sparse_checkout(git: GitRun, args: list[str]) -> None:
    """Narrowing removes the tracked files that are left out, and ignored ones in their folders.

    The clients' settings among them are one action, which has the `selection`.
    """
    shell, options = git.shell, Options(args, "cone stdin", abbreviate=True)
    verb, *kept = options.operands or [""]
    if verb in ("list", "check-rules"):
        return
    shell.opaque()
    if verb not in ("set", "init", "add") or not (top := top_level(shell)):
        return
    kept += shell.read("-").splitlines() if options.has("stdin") else []
    is_cone = not options.has("no-cone") and verb != "add"  # Only a `!` pattern adds a loss.
    folders = [shell.path(name) for name in kept]

    def stays(name: str) -> bool:
        if is_cone:  # The files beside each folder on the way stay too.
            path = f"{top}/{name}"
            beside = any(is_inside(each, os.path.dirname(path)) for each in [top, *folders])
            return beside or any(is_inside(path, each) for each in folders)
        chosen = [each for each in kept if _covers(each.removeprefix("!"), name)]
        return not chosen[-1].startswith("!") if chosen else verb == "add"

    gone = [
        name for name in git.ask("ls-files", "-z", "--full-name", ":/") or () if not stays(name)
    ]
    settings = [name for name in gone if any(is_inside(name, each) for each in policy_files())]
    for name in gone:
        if name not in settings:
            shell.remove(f"{top}/{name}")
    if is_cone:
        emptied = {name.partition("/")[0] for name in gone}
        local = (name for client in CLIENTS.values() for name in client.files)
        settings += [
            name for name in local if name.partition("/")[0] in emptied and not stays(name)
        ]
    if paths := [f"{top}/{name}" for name in settings if shell.kind(f"{top}/{name}")]:
        flags = [arg for arg in args if arg.startswith("--") and arg not in ("--", "--stdin")]
        git.act(LEAVE_OUT, paths, selection=("add" if verb == "add" else "set", *flags, *kept))


def _covers(pattern: str, name: str) -> bool:
    start = "" if pattern.startswith("/") else "*/"
    return matches(f"{start}{pattern.rstrip('/')}/*", f"/{name}/")
