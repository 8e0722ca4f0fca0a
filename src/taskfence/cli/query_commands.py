"""Commands that only look. Each imports what it needs, and only those that draw need rich."""

import os
import sys
from functools import partial

import click

from taskfence.cli.framework import REFUSED, Invocation, command, print_json
from taskfence.cli.parameters import task_option, text_option
from taskfence.errors import Refused
from taskfence.git.checkout import require_checkout
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.messages.outcome import Outcome


@command(
    "taskfence check src/api/routes.py\ntaskfence check --range origin/main...HEAD --format github",
    logs_refusals=False,
)
@click.argument("paths", nargs=-1, type=click.Path())
@text_option(
    "--range", "span", metavar="BASE...HEAD", help="Judge a branch, under BASE's contracts."
)
@task_option("--task", help="With --range: judge the branch as this task.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "github"]),
    default="text",
    help="github prints annotations.",
)
def check(call: Invocation, paths: tuple[str, ...], span: str, task: str, style: str) -> Outcome:
    """Judge the staged change, some paths, or a branch."""
    from taskfence.cli import plain_views
    from taskfence.commands import check

    if (paths and span) or (task and not span):
        raise click.UsageError("Give paths, or --range with an optional --task.")
    try:
        if span:
            # In CI the base may be the only commit here that has contracts.
            checkout = require_checkout(os.getcwd())
            caller = call.context.actor if GuardedCheckouts().of(checkout) else None
            return check.check_span(checkout, caller, span, task, call.as_name)
        return check.check_paths(call.context, paths) if paths else check.check_staged(call.context)
    except Refused as refusal:
        if style != "github" or call.as_json:
            raise
        click.echo(plain_views.github_annotations(refusal))
        raise click.exceptions.Exit(REFUSED) from None


@command("taskfence who src/api/routes.py\ntaskfence who --tree")
@click.argument("paths", nargs=-1, type=click.Path())
@click.option("--tree", is_flag=True, help="Draw an ownership map of the repository, or of PATHS.")
def who(call: Invocation, paths: tuple[str, ...], tree: bool) -> Outcome | None:
    """Show whose a path is, and who has uncommitted work in it."""
    from taskfence.cli import plain_views
    from taskfence.commands import who
    from taskfence.tasks.roster import authors_as_json

    if tree:
        root, found = who.ownership_map(call.context, paths)
        if not call.as_json:
            from taskfence.cli import drawn_views

            drawn_views.draw_map(root, partial(who.is_planned, call.context))
            return None
    elif paths:
        found = who.owners(call.context, paths)
    else:
        raise click.UsageError("Give paths, or --tree.")
    authors = who.authors(call.context, [path for path, _ in found] if tree else paths, tree)
    rows, lines = [], []
    for (path, whose), its_authors in zip(found, authors, strict=True):
        rows.append({"path": path, **whose.fields(), **authors_as_json(its_authors)})
        owner = whose if who.is_planned(call.context, whose) else None
        lines.append(plain_views.owner_line(path, owner, its_authors))
    return Outcome("ok", "\n".join(lines), {"paths": rows})


@command("taskfence status --watch")
@click.option("--all", "everything", is_flag=True, help="Leave nothing out, such as ended tasks.")
@click.option("--watch", is_flag=True, help="Keep the board on screen, until Ctrl-C.")
def status(call: Invocation, everything: bool, watch: bool) -> Outcome | None:
    """Show the board: who has which uncommitted work."""
    from taskfence.commands import status

    if call.as_json and watch:
        raise click.UsageError("--watch draws the board, so it does not go with --json.")
    if call.as_json:
        facts = status.board(call.context)
        return Outcome("ok", "", facts, status.next_steps(facts))
    from taskfence.cli import board_view

    show = board_view.watch_board if watch else board_view.draw_board
    show(lambda: status.board(call.context), everything)
    return None


@command("taskfence conflicts")
def conflicts(call: Invocation) -> None:
    """Show whose work would not merge. It changes nothing.

    It counts commits, uncommitted edits and new files, in every checkout.
    """
    from taskfence.commands import conflicts

    checkout = require_checkout(os.getcwd())
    branch, survey = conflicts.conflicts(checkout)
    if call.as_json:
        found = [each.as_json() for each in survey.conflicts]
        print_json({"status": "conflicts" if found else "ok", "conflicts": found, "hints": []})
    else:
        from taskfence.cli import drawn_views

        drawn_views.draw_conflicts(checkout.main_root, branch, survey)
    if survey.conflicts:
        raise click.exceptions.Exit(REFUSED)


@command("taskfence log -n 20")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=1),
    default=200,
    show_default=True,
    help="How many events.",
)
@click.option("--all", "everything", is_flag=True, help="All events.")
@task_option("--task", help="Only this task's events.")
def log(call: Invocation, limit: int, everything: bool, task: str) -> Outcome | None:
    """Tell the day: turns, commits, losses, undos and refusals.

    The numbers after a file are its changes, as `undo --change` takes them.
    """
    from taskfence.cli import plain_views
    from taskfence.commands import log

    events = log.events(call.context, None if everything else limit, task)
    if events and sys.stdout.isatty() and not call.as_json:
        from taskfence.cli import drawn_views

        drawn_views.draw_log(events)
        return None
    text = "\n".join(map(plain_views.log_line, events)) or "Nothing has happened yet."
    return Outcome("ok", text, {"events": events})


@command("taskfence brief")
def brief(call: Invocation) -> Outcome:
    """Show who you are, what is yours, and what comes next."""
    from taskfence.commands import brief

    return brief.brief(call.context.guarded, call.context.actor)
