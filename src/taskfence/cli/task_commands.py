"""Taking tasks, and working on them."""

from typing import BinaryIO

import click

from taskfence.cli.framework import Invocation, command
from taskfence.cli.parameters import task_argument, task_option, tasks_argument, text_option
from taskfence.messages.outcome import Outcome


@command(
    "taskfence claim api\n"
    "taskfence claim login --path src/auth\n"
    "taskfence claim login --path src/auth --accept 'pytest -q' --stop 'the schema must change'"
)
@task_argument
@click.option(
    "--path", "paths", metavar="PATTERN", multiple=True, help="What only this task may write."
)
@click.option(
    "--accept", metavar="CMD", multiple=True, help="A check that must pass, or 'manual: TEXT'."
)
@click.option("--stop", metavar="TEXT", multiple=True, help="When to stop and ask.")
@text_option(
    "--experiment", metavar="NAME", help="Rivals in one experiment may claim the same paths."
)
@click.option("--take-over", is_flag=True, help="Take a stale claim, with its worktree.")
def claim(
    call: Invocation,
    task: str,
    paths: tuple[str, ...],
    accept: tuple[str, ...],
    stop: tuple[str, ...],
    experiment: str,
    take_over: bool,
) -> Outcome:
    """Take an open task, or make one from flags."""
    from taskfence.commands import claim
    from taskfence.tasks.claims import Flags

    return claim.claim(call.context, task, Flags(paths, accept, stop, experiment, take_over))


@command("taskfence release api ui\ntaskfence release login --path tests/auth")
@tasks_argument
@click.option(
    "--path",
    "paths",
    metavar="PATTERN",
    multiple=True,
    help="Give up only this path.",
)
def release(call: Invocation, tasks: tuple[str, ...], paths: tuple[str, ...]) -> Outcome:
    """Give a task up; its branch and worktree stay."""
    from taskfence.commands import release

    if paths:
        return call.for_each(tasks, lambda context, task: release.narrow(context, task, paths))
    return call.for_each(tasks, release.release)


@command("taskfence handover api --to bob --note 'the tests are next'")
@task_argument
@click.option("--to", metavar="NAME", required=True, help="A name or an agent's handle.")
@text_option("--note", help="What the next owner should know.")
def handover(call: Invocation, task: str, to: str, note: str) -> Outcome:
    """Offer a task to somebody else.

    It moves when they claim it.
    """
    from taskfence.commands import handover

    return handover.handover(call.context, task, to, note)


@command("taskfence request CHANGELOG.md --why 'note the new endpoint' --patch entry.diff")
@click.argument("path", type=click.Path())
@text_option("--why", help="The change that you need.")
@click.option(
    "--patch",
    type=click.File("rb"),
    help="A unified diff to apply at integration; - reads it from input.",
)
@task_option("--task", help="The task that asks, if you hold several.")
@click.option(
    "--withdraw", is_flag=True, help="Take a request back, or close one that you answered."
)
@click.option("--show", is_flag=True, help="Print the open requests for PATH, with their patches.")
def request(
    call: Invocation,
    path: str,
    why: str,
    patch: BinaryIO | None,
    task: str,
    withdraw: bool,
    show: bool,
) -> Outcome:
    """Ask a path's owner, or the integrator, for a change."""
    from taskfence.commands import request

    if show:
        return request.show(call.context, path, task)
    if withdraw:
        return request.withdraw(call.context, path, task)
    content = patch.read(request.MAX_PATCH_BYTES + 1) if patch else None
    return request.request(call.context, path, why, content, task)


@command("taskfence lend package-lock.json --to api\ntaskfence lend package-lock.json --end")
@click.argument("path", type=click.Path())
@task_option("--to", help="The task that alone may write it, until that task ends.")
@click.option("--end", is_flag=True, help="Take it back.")
def lend(call: Invocation, path: str, to: str, end: bool) -> Outcome:
    """Make one task a shared artifact's only writer."""
    from taskfence.commands import lend

    if bool(to) == end:
        raise click.UsageError("Give either --to TASK or --end.")
    return lend.lend(call.context, path, to)


@command("taskfence grant claude-2 lead")
@click.argument("conversation")
@click.argument("name")
def grant(call: Invocation, conversation: str, name: str) -> Outcome:
    """Tell taskfence who a running conversation is.

    Only a person may. CONVERSATION is a handle, or the id that a denial prints.
    """
    from taskfence.commands import grant

    return grant.grant(call.context, conversation, name)


@command("taskfence start api\ntaskfence start api ui db")
@tasks_argument
@text_option(
    "--from", "revision", metavar="REV", help="Start here. Another task's branch stacks it on that."
)
def start(call: Invocation, tasks: tuple[str, ...], revision: str) -> Outcome:
    """Give a task its own branch and worktree.

    Claims it if need be. Run by the integrator on an open task or another's, it only prepares them.
    """
    from taskfence.commands import start

    return call.for_each(tasks, lambda context, task: start.start(context, task, revision))


@command("taskfence run api -- claude")
@task_argument
@click.argument("argv", metavar="-- CMD...", nargs=-1, required=True)
@click.option("--confine", is_flag=True, help="Make every other checkout read-only for it.")
def run(call: Invocation, task: str, argv: tuple[str, ...], confine: bool) -> None:
    """Run a command in a task's worktree, as its owner."""
    from taskfence.commands import run

    run.run(call.context, task, argv, confine)


@command('eval "$(taskfence env)"')
def env(call: Invocation) -> Outcome:
    """Print this checkout's ports, slot and task, as exports."""
    from taskfence.commands import env

    return env.env(call.context)


@command("taskfence finish api", logs_refusals=False)
@tasks_argument
def finish(call: Invocation, tasks: tuple[str, ...]) -> Outcome:
    """Remove a task's worktree, unless that would lose work.

    There is no force. The branch stays.
    """
    from taskfence.commands import finish

    return call.for_each(tasks, finish.finish)


@command("taskfence escalate api --why 'the schema must change'")
@task_argument
@click.option("--why", required=True, help="The stop condition that was met.")
def escalate(call: Invocation, task: str, why: str) -> Outcome:
    """Stop, and ask the decision owner."""
    from taskfence.commands import escalate

    return escalate.escalate(call.context, task, why)


@command("taskfence decide api --note 'add a column; keep the old one'")
@task_argument
@click.option("--note", required=True, help="The answer.")
def decide(call: Invocation, task: str, note: str) -> Outcome:
    """Answer an escalation."""
    from taskfence.commands import decide

    return decide.decide(call.context, task, note)


@command("taskfence sync")
@click.option(
    "--restore", is_flag=True, help="Put back a remote ledger that was deleted or rewound."
)
def sync(call: Invocation, restore: bool) -> Outcome:
    """Fetch the ledger from the project's remote."""
    from taskfence.commands import sync

    return sync.sync(call.context, restore)
