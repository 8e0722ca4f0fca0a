"""Committing and trying one author's work, in a checkout that holds others' too."""

import os
from typing import BinaryIO

import click

from taskfence.cli.framework import Invocation, command
from taskfence.cli.parameters import of_option
from taskfence.messages.outcome import Outcome


@command('taskfence commit -m "Add the cart"\ntaskfence commit --of claude-2 src -m Cart')
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("-m", "--message", "texts", metavar="TEXT", multiple=True, help="A paragraph of it.")
@click.option("-F", "--file", type=click.File("rb"), help="Read the message from a file, or -.")
@of_option
def commit(
    call: Invocation,
    paths: tuple[str, ...],
    texts: tuple[str, ...],
    file: BinaryIO | None,
    of: tuple[str, ...],
) -> Outcome:
    """Commit your own lines, and leave everybody else's.

    The project's hooks run on HEAD plus that work, in a scratch checkout. All else stays as it
    was, staged or not.
    """
    from taskfence.commands import commit

    if bool(texts) == bool(file):
        raise click.UsageError("Give the commit's message with either -m or -F.")
    message = file.read() if file else os.fsencode("\n\n".join(texts))
    return commit.commit(call.context, paths, of, message)


@command(
    "taskfence try -- pytest -q\ntaskfence try --none -- npm test",
    name="try",
    logs_refusals=False,
    context_settings={"allow_interspersed_args": False},
)
@click.argument("argv", metavar="-- CMD...", nargs=-1, required=True)
@click.option("--none", is_flag=True, help="On HEAD alone.")
@of_option
def trial(call: Invocation, argv: tuple[str, ...], none: bool, of: tuple[str, ...]) -> None:
    """Run a command on HEAD plus your own work alone.

    It runs in a scratch checkout, and its output and exit code are passed on.
    """
    from taskfence.commands import trial

    if none and of:
        raise click.UsageError("--none means nobody's work, so it cannot go with --of.")
    raise click.exceptions.Exit(trial.trial(call.context, argv, of, none))
