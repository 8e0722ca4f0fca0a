"""What `doctor` finds out about the hooks of `init --global`."""

from collections.abc import Iterator
from pathlib import Path

from taskfence.clients import CLIENTS, Client
from taskfence.core import layout
from taskfence.core.hints import taskfence
from taskfence.core.reasons.setup import Check
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout, checkouts_around
from taskfence.install import clients, global_hooks, switches
from taskfence.install.rehearsal import GlobalRehearsal
from taskfence.install.settings import read_settings
from taskfence.store import installation, lapses, standing
from taskfence.store.sources import Sources
from taskfence.store.state import supplies_a_project, way_back_on
from taskfence.system.paths import resolved

_INIT = taskfence("init", "--global")


def checkout_around(folder: str) -> Checkout | None:
    """The innermost, unless that is part of another, as a submodule is."""
    found = list(checkouts_around(resolved(folder)))
    apart = [each for each in found if standing.standing_of(each) != standing.LEFT_ALONE]
    return next(iter(apart or found), None)


def check_hooks(folder: Path) -> Iterator[Check]:
    """As they would run for a client that is started in `folder`."""
    places = global_hooks.installed()
    if fault := lapses.launcher_fault(installation.global_launcher()):
        yield Check(
            "global launcher", "problem", f"{installation.global_launcher()} {fault}.", _INIT
        )
    with GlobalRehearsal.in_a_scratch_home() as scratch:
        for client, path in places:
            yield _check_settings(client, path, scratch)
            if path == Path(client.user_file):  # Else it is another profile's.
                found = switches.check(client, folder, is_global=True)
                if client.user_trust or found.status != "note":
                    yield found
    for client in CLIENTS.values():
        has_others = client in dict(places)
        is_missed = (client, Path(client.user_file)) not in places
        if is_missed and (has_others or clients.has_been_run(client)):
            detail = f"{client.title} reads {client.user_file}, which has no hooks of taskfence's."
            yield Check(_label(client), "warning", detail, (*_INIT, "--agent", client.name))


def check_repository(checkout: Checkout) -> Iterator[Check]:
    """For one that never had `init`."""
    if installation.is_switched_off(checkout):
        detail = "it is not guarded, since `taskfence uninstall` was run here."
        yield Check("repository", "warning", detail, way_back_on(checkout))
    elif standing.standing_of(checkout) == standing.DEFAULTS:
        yield _check_defaults(checkout)
        if supplies_a_project(checkout):
            detail = (
                f"those in {layout.FOLDER} are not in force until `taskfence init` is run here."
            )
            yield Check("contracts", "note", detail)
    else:
        cause = standing.why_left_alone(checkout)
        yield Check("repository", "note", f"{checkout.root} is left alone: {cause}.")


def _check_defaults(checkout: Checkout) -> Check:
    try:
        Sources(checkout)
    except TaskfenceError as error:
        return Check("repository", "problem", f"it is not guarded, since {error}")
    return Check("repository", "ok", f"{checkout.root} runs on the defaults")


def _check_settings(client: Client, path: Path, scratch: GlobalRehearsal) -> Check:
    name, shown = _label(client), global_hooks.as_shown(path)
    try:
        events = read_settings(client, path, is_global=True).missing_events()
    except TaskfenceError as error:
        return Check(name, "problem", str(error))
    if events:
        detail = f"{shown} lacks taskfence's current hook for {listed(events)}."
        return Check(name, "problem", detail, _INIT)
    if fault := scratch.probe_client(client):
        return Check(name, "problem", f"its hook {fault}", _INIT)
    return Check(name, "ok", f"the hook in {shown} refuses a foreign write")


def _label(client: Client) -> str:
    return f"{client.name} (global)"
