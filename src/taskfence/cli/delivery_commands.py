"""Getting work back in, and going on from it."""

import click

from taskfence.cli.framework import Group, Invocation, command
from taskfence.cli.parameters import complete_task, task_argument, task_option, text_option
from taskfence.messages.outcome import Outcome


@command("taskfence deliver api --next docs --tool claude --note 'errors are typed now'")
@task_argument
@task_option("--next", "next_task", help="The task that goes on from this one.")
@text_option("--note", help="What the next reader should know.")
@text_option("--tool", metavar="NAME", help="The tool that did the work.")
@click.option("--draft", is_flag=True, help="Record the work so far, and run no check.")
def deliver(
    call: Invocation, task: str, next_task: str, note: str, tool: str, draft: bool
) -> Outcome:
    """Check a task's commits, and hand them in.

    Checks the whole branch against the contracts, runs acceptance on the committed tip, and
    records the handoff package.
    """
    from taskfence.commands import deliver

    return deliver.deliver(
        call.context, task, deliver.DeliveryOptions(next_task, note, tool, draft)
    )


@command("taskfence integrate api ui\ntaskfence integrate api --to integrate/api")
@click.argument("tasks", metavar="TASK...", nargs=-1, required=True, shell_complete=complete_task)
@click.option("--to", metavar="BRANCH", help="Put the result there, for a pull request.")
def integrate(call: Invocation, tasks: tuple[str, ...], to: str | None) -> Outcome:
    """Merge deliveries, validate, then move the branch.

    For the integrator only. If anything fails, nothing has changed.
    """
    from taskfence.commands import integrate

    return integrate.integrate(call.context, tasks, to)


@command("taskfence close api")
@task_argument
def close(call: Invocation, task: str) -> Outcome:
    """End a task that was merged some other way."""
    from taskfence.commands import close

    return close.close(call.context, task)


@command("taskfence validate")
def validate(call: Invocation) -> Outcome:
    """Run the project's checks on the integration tip."""
    from taskfence.commands import validate

    return validate.validate(call.context)


@command("taskfence tool probe codex")
@click.argument("name")
def probe(call: Invocation, name: str) -> Outcome:
    """Record a tool's version, and each capability's probe."""
    from taskfence.commands import tool

    return tool.probe(call.context, name)


tool = Group("tool", help="Record what a tool can do.", epilog=probe.epilog, commands=[probe])


@command("taskfence resume api --tool codex", logs_refusals=False)
@task_argument
@click.option("--tool", metavar="NAME", required=True, help="The tool that would go on.")
@task_option("--next", "next_task", help="The next task, if not the one that the delivery names.")
@click.option("--external", is_flag=True, help="The next step acts outside the repository.")
def resume(call: Invocation, task: str, tool: str, next_task: str, external: bool) -> Outcome:
    """Ask whether another tool may go on from a delivery."""
    from taskfence.commands import resume

    return resume.resume(call.context, task, tool, next_task, external)


@command("taskfence recover api --history summary.json", logs_refusals=False)
@task_argument
@click.option(
    "--history", type=click.Path(), help='A summary to test, such as {"api": "complete"}.'
)
def recover(call: Invocation, task: str, history: str | None) -> Outcome:
    """Ask whether the records allow work on a task."""
    from taskfence.commands import recover

    return recover.recover(call.context, task, history or "")
