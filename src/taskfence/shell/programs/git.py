"""git: its global options, and which subcommands only read."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_GLOBAL = "C= c= config-env= git-dir= work-tree= namespace= exec-path?"
_READING = """
    annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe
    diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree
    merge-base merge-tree name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref
    status var verify-commit verify-tag version whatchanged
"""


def git(command: Command) -> Status:
    options = Options(command.args, _GLOBAL, permute=False)
    if not options.operands:
        return None
    shell = command.shell
    for folder in options.values("C"):
        shell = shell.inside(folder)
    subcommand, *args = options.operands
    if subcommand in _READING.split():
        _read(command, shell, subcommand, args)
    elif args[:1] not in (["--help"], ["-h"]):
        from .git_changes import change

        change(shell, options, subcommand, args)
    return None


def _read(command: Command, shell: Shell, subcommand: str, args: list[str]) -> None:
    shell.world.filtering = subcommand in ("diff", "grep", "ls-files", "check-ignore")
    shell.write(Options(args, "output= S= G= e= grep=").value("output"))
    if subcommand == "rev-parse" and args == ["--show-toplevel"]:
        from .git_repository import top_level

        command.prints = (top_level(shell) or UNKNOWN) + "\n"
    elif subcommand in ("diff", "grep", "ls-files"):
        asker = shell.fork()  # as it is now, should the output be needed later
        command.prints = lambda: _listing(asker, subcommand, args)


def _listing(shell: Shell, subcommand: str, args: list[str]) -> str:
    from .searches import git_listing

    return git_listing(shell, subcommand, args)
