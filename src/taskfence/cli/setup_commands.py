"""Installing taskfence, and finding out about it. Slow imports wait until a command needs them."""

import os
import sys

import click

from taskfence.cli.framework import Invocation, command, print_json
from taskfence.cli.parameters import text_option
from taskfence.clients import CLIENTS
from taskfence.guards import GIT_HOOK_NAMES
from taskfence.messages.outcome import Outcome


@command("taskfence init --global\ntaskfence init --agent claude --agent codex")
@click.option(
    "--global", "is_global", is_flag=True, help="Guard every repository, from your own settings."
)
@text_option("--integrator", metavar="NAME", help="Who owns shared artifacts and contracts.")
@click.option(
    "--shared", metavar="PATH", multiple=True, help="A file that only the integrator writes."
)
@click.option(
    "--agent", "agents", type=click.Choice(list(CLIENTS)), multiple=True, help="Guard this client."
)
@click.option(
    "--local/--no-local", default=None, help="Leave nothing to commit; it lasts until --no-local."
)
def init(
    call: Invocation,
    is_global: bool,
    integrator: str,
    shared: tuple[str, ...],
    agents: tuple[str, ...],
    local: bool | None,
) -> Outcome:
    """Install the guards: in this repository, or for all with --global.

    Safe to repeat. Hooks and settings that are already there stay.
    """
    from taskfence.install.init import init, init_global

    if is_global and (integrator or shared or local is not None):
        raise click.UsageError("--global sets up no project, so it takes no option but --agent.")
    if is_global:
        return init_global(agents)
    return init(os.getcwd(), integrator or call.as_name, shared, agents, local)


@command("taskfence uninstall\ntaskfence uninstall --global")
@click.option("--global", "is_global", is_flag=True, help="Undo `init --global` instead.")
@click.option("--purge", is_flag=True, help="Also remove saves, logs and other local state.")
@click.option("--yes", is_flag=True, help="Purge even the last copy of some work, without asking.")
def uninstall(call: Invocation, is_global: bool, purge: bool, yes: bool) -> Outcome:
    """Remove the guards; contracts, ledger and worktrees stay."""
    from taskfence.install import uninstall

    if is_global and purge:
        raise click.UsageError(
            "Saves are each repository's own: run --purge there, without --global."
        )
    if is_global:
        return uninstall.uninstall_global()

    def agrees(losses: str) -> bool:
        can_ask = sys.stdin.isatty() and not call.as_json
        return yes or (can_ask and click.confirm(f"{losses}\nRemove them?", err=True))

    return uninstall.purge(os.getcwd(), agrees) if purge else uninstall.uninstall(os.getcwd())


@command("taskfence doctor")
def doctor(_call: Invocation) -> Outcome:
    """Prove that each installed guard really fires."""
    from taskfence.install.doctor import doctor

    return doctor(os.getcwd())


@command("taskfence demo --keep")
@click.option(
    "--keep", is_flag=True, help="Leave the scratch repository behind, to look around in."
)
def demo(call: Invocation, keep: bool) -> Outcome:
    """Watch a guided run in a scratch repository."""
    from taskfence.commands.demo import demo

    return demo(lambda line: click.echo(line, err=call.as_json), keep)


@command("taskfence schema task > .taskfence/task.schema.json")
@click.argument("kind", type=click.Choice(["project", "task", "skill"]), required=False)
def schema(call: Invocation, kind: str | None) -> Outcome | None:
    """Print a JSON Schema of the contract files, for editors.

    With no kind, one schema that fits all three.
    """
    from taskfence.store.contracts.models import json_schema

    if call.as_json:
        return Outcome("ok", "", {"schema": json_schema(kind)})
    print_json(json_schema(kind), indent=True)
    return None


@command('eval "$(taskfence completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(_call: Invocation, shell: str) -> None:
    """Print the script that completes commands and task ids."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script is not None
    program = click.get_current_context().find_root().command
    click.echo(script(program, {}, "taskfence", "_TASKFENCE_COMPLETE").source())


@command("taskfence assess isolation < request.json")
@click.argument("gate", type=click.Choice(["isolation", "skill", "recovery", "handoff"]))
def assess(call: Invocation, gate: str) -> None:
    """Ask a pure gate, with a JSON request on standard input."""
    from taskfence.commands.assess import assess

    verdict = assess(gate, sys.stdin.buffer.read())
    print_json(verdict | {"hints": []} if call.as_json else verdict)


@command("taskfence hook claude < payload.json")
@click.argument("name", type=click.Choice((*CLIENTS, *GIT_HOOK_NAMES)), metavar="CLIENT|GIT-HOOK")
def hook(_call: Invocation, name: str) -> None:
    """Answer a client's or git's hook; `init` wires this up."""
    # A real call is answered in `launch`, before any of this is imported.
    raise click.UsageError(
        f"`taskfence hook {name}` takes its input on standard input, and no options."
    )


hook.help = f"{hook.help}\n\nClients: {', '.join(CLIENTS)}. Git hooks: {', '.join(GIT_HOOK_NAMES)}."
