"""Do the clients run the guard?"""

from collections.abc import Iterator
from pathlib import Path

from taskfence.clients import Client
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.install import clients, worktree
from taskfence.install.doctor_report import Check, init_command
from taskfence.install.rehearsal import Rehearsal
from taskfence.install.settings import Settings


def check_clients(checkout: Checkout, rehearsal: Rehearsal) -> Iterator[Check]:
    home = clients.home_of(checkout)
    installed = clients.installed(home)
    for client in installed:
        yield _check_hooks(client, home, checkout, rehearsal)
        for linked in checkout.linked_worktrees():
            if not worktree.is_equipped(client, linked):
                yield _unequipped(client, home, linked, is_current=linked.root == checkout.root)
        yield Check(f"{client.name} trust", "note", f"in {client.title}, {client.trust}.")
    for client in clients.detected(Path(home.root)):
        if client not in installed:
            detail = f"{client.title} seems to be used here, and its edits are not guarded."
            yield Check(client.name, "warning", detail, init_command(client.name))


def _check_hooks(client: Client, home: Checkout, here: Checkout, rehearsal: Rehearsal) -> Check:
    def problem(detail: str, fix: str = init_command(client.name)) -> Check:
        return Check(client.name, "problem", detail, fix)

    untracked: list[str] = []
    for name in client.files:
        try:
            settings = Settings.read(client, Path(home.root, name))
        except TaskfenceError as error:
            return problem(str(error), fix="")
        if switch := settings.off_switch:
            return problem(f"{switch} in {name} turns every hook off. Remove that key.", fix="")
        if events := settings.missing_events(client.guard_hooks):
            return problem(f"{name} lacks taskfence's current hook for {listed(events)}.")
        untracked += settings.missing_events(client.tracking_hooks)
    # By now the settings are known to hold this very command, and nothing else of theirs is run.
    if fault := rehearsal.probe_client(client, here.root):
        return problem(f"its hook {fault}")
    if untracked:
        detail = (
            "its hook refuses a foreign write, but is not told of "
            f"{listed(list(dict.fromkeys(untracked)), 9)}, so a conversation holds its files "
            "for longer than it needs to."
        )
        return Check(client.name, "warning", detail, init_command(client.name))
    return Check(client.name, "ok", "its hook refuses a foreign write, by file tool and by shell")


def _unequipped(client: Client, home: Checkout, linked: Checkout, is_current: bool) -> Check:
    if Path(linked.root, client.settings).exists():
        detail, fix = worktree.lacks_hooks(client, home, linked), ""
    else:
        detail, fix = f"it has no hooks in {linked.root}.", init_command(client.name)
    return Check(client.name, "problem" if is_current else "warning", detail, fix)
