"""`taskfence skill ...`"""

import click

from taskfence.cli.framework import Group, Invocation, command
from taskfence.messages.outcome import Outcome


def _pairs(
    _context: click.Context, _parameter: click.Parameter, values: tuple[str, ...]
) -> dict[str, str]:
    if odd := [value for value in values if value.find("=") < 1]:
        raise click.BadParameter(f"{odd[0]!r} is not KEY=VALUE.")
    return dict(value.partition("=")[::2] for value in values)


@command("taskfence skill list", name="list")
def list_skills(call: Invocation) -> Outcome:
    """Show the project's skills."""
    from taskfence.commands import skill

    return skill.list_skills(call.context)


@command(
    "taskfence skill select review --kind code-review --scope one-package \\\n"
    "  --effect read-only --input target=src/api"
)
@click.argument("skill_id", metavar="ID")
@click.option("--kind", required=True, help="The kind of job.")
@click.option("--scope", required=True, help="How much it covers.")
@click.option(
    "--effect", required=True, help="With read-only, you write nothing until `skill done`."
)
@click.option(
    "--input", "inputs", metavar="KEY=VALUE", multiple=True, callback=_pairs, help="An input."
)
def select(
    call: Invocation, skill_id: str, kind: str, scope: str, effect: str, inputs: dict[str, str]
) -> Outcome:
    """Select a skill, if its contract fits the job."""
    from taskfence.commands import skill
    from taskfence.core.gates.skills import Job

    return skill.select(call.context, skill_id, Job(kind, scope, effect, inputs))


@command("taskfence skill approve review --for ana")
@click.argument("skill_id", metavar="ID")
@click.option("--for", "name", metavar="NAME", required=True, help="Who may go beyond its effects.")
def approve(call: Invocation, skill_id: str, name: str) -> Outcome:
    """As the integrator, allow an effect outside the contract."""
    from taskfence.commands import skill

    return skill.approve(call.context, skill_id, name)


@command("taskfence skill done")
def done(call: Invocation) -> Outcome:
    """End your selection, and its approval."""
    from taskfence.commands import skill

    return skill.done(call.context)


skill = Group(
    "skill",
    help="List, select and approve skills.",
    epilog=select.epilog,
    commands=[list_skills, select, approve, done],
)
