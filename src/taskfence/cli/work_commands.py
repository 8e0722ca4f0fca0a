"""Showing and undoing one author's work, in a checkout that holds others' too."""

import click

from taskfence.cli.framework import Invocation, command, progress
from taskfence.cli.parameters import of_option
from taskfence.messages.outcome import Outcome


@command("taskfence diff\ntaskfence diff --of claude-2 --stat")
@click.argument("paths", nargs=-1, type=click.Path())
@of_option
@click.option("--turn", is_flag=True, help="Only the latest turn that changed a file.")
@click.option("--stat", is_flag=True, help="Only the files, with their numbers of lines.")
def diff(
    call: Invocation, paths: tuple[str, ...], of: tuple[str, ...], turn: bool, stat: bool
) -> Outcome | None:
    """Show your own uncommitted lines, as a patch.

    A person gets everybody's, author by author.
    """
    from taskfence.cli import patch_view
    from taskfence.commands.diff import Diff

    found = Diff(call.context, of, paths, turn)
    if call.as_json:
        return Outcome("ok", "", found.as_json())
    patch_view.show(call.context.checkout.git, found.patches(), stat)
    for line in (line for remark in found.remarks() for line in remark.split("\n")):
        progress(line)
    return None


@command("taskfence undo --turn\ntaskfence undo --of claude-2 src")
@click.argument("paths", nargs=-1, type=click.Path())
@of_option
@click.option("--turn", is_flag=True, help="Only the latest turn that changed a file.")
@click.option(
    "--change", metavar="ID", type=click.IntRange(1, 1 << 62), help="One recorded change."
)
@click.option("--dry-run", is_flag=True, help="Say what would be undone, and change nothing.")
def undo(
    call: Invocation,
    paths: tuple[str, ...],
    of: tuple[str, ...],
    turn: bool,
    change: int | None,
    dry_run: bool,
) -> Outcome:
    """Take your own lines out, and keep everybody else's.

    Later edits stay too. What is replaced is saved, and the undo can be undone.
    """
    from taskfence.commands import undo

    if change is not None and (turn or of):
        raise click.UsageError("--change names one change, so it cannot go with --turn or --of.")
    return undo.undo(call.context, of, paths, turn, change, dry_run)
