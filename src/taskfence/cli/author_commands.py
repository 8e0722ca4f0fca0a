"""Sharing a checkout with other conversations, and getting lost work back."""

import click

from taskfence.cli.framework import Invocation, command
from taskfence.cli.parameters import of_option, text_option
from taskfence.core.text import seconds_in
from taskfence.messages.outcome import Outcome


@command("taskfence wait src/app.py\ntaskfence wait --timeout 5m", logs_refusals=False)
@click.argument("paths", nargs=-1, type=click.Path())
@click.option(
    "--timeout",
    metavar="DURATION",
    type=seconds_in,
    default="90s",
    show_default=True,
    help="When to give up, with exit code 1.",
)
def wait(call: Invocation, paths: tuple[str, ...], timeout: float) -> Outcome:
    """Wait until PATHS may be edited, or for the next notice."""
    from taskfence.commands import wait

    if paths:
        return wait.for_paths(call.context, paths, timeout)
    return wait.for_notice(call.context, timeout)


@command("taskfence take src/app.py")
@click.argument("paths", nargs=-1, required=True, type=click.Path())
def take(call: Invocation, paths: tuple[str, ...]) -> Outcome:
    """Let yourself destroy another conversation's uncommitted work.

    For when your person asked for that. It is saved first, unless too large, and its author is
    told. To commit or undo your own lines you need only `commit` or `undo`.
    """
    from taskfence.commands import take

    return take.take(call.context, paths)


@command(
    "taskfence saves src/app.py\ntaskfence saves --of claude-2\ntaskfence saves --diff 3f9c1a07be"
)
@click.argument("paths", nargs=-1, type=click.Path())
@of_option
@text_option("--diff", "save_id", metavar="ID", help="Show what restoring this one would change.")
def saves(call: Invocation, paths: tuple[str, ...], of: tuple[str, ...], save_id: str) -> Outcome:
    """List the saved versions of uncommitted files."""
    from taskfence.commands import saves

    return saves.diff(call.context, save_id) if save_id else saves.saves(call.context, paths, of)


@command(
    "taskfence restore --lost 12\n"
    "taskfence restore src/app.py\n"
    "taskfence restore src/app.py --from 3f9c1a07be"
)
@click.argument("paths", nargs=-1, type=click.Path())
@click.option(
    "--lost",
    "loss_ids",
    metavar="ID",
    multiple=True,
    type=click.IntRange(1, 2**62),
    help="The lines of this loss, keeping all later work.",
)
@click.option("--from", "save_ids", metavar="ID", multiple=True, help="This version of its file.")
@text_option("--into", metavar="DIR", help="Write below DIR, as when the worktree is gone.")
@click.option("--dry-run", is_flag=True, help="Say what would be restored, and change nothing.")
def restore(
    call: Invocation,
    paths: tuple[str, ...],
    loss_ids: tuple[int, ...],
    save_ids: tuple[str, ...],
    into: str,
    dry_run: bool,
) -> Outcome:
    """Put back work that was overwritten or deleted.

    A file gets the newest saved version that differs from it. A folder gets back what it last lost,
    as in a reset; newer edits and deliberate removals stay. What is replaced is saved.
    """
    from taskfence.commands import put_back, restore

    if loss_ids and (save_ids or into):
        raise click.UsageError("--lost puts lines back in place, so it takes no --from or --into.")
    if loss_ids:
        return put_back.put_back(call.context, loss_ids, paths, dry_run)
    if not paths:
        raise click.UsageError("name a file or a folder, or a loss with --lost.")
    return restore.restore(call.context, paths, save_ids, into, dry_run)
