"""`taskfence uninstall`: the hooks go, and everybody's work stays."""

from collections.abc import Callable
from pathlib import Path

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.setup import AgentUninstalls, WouldLoseSaves, last_copies
from taskfence.core.text import BLANK, counted, paragraphs
from taskfence.errors import refused
from taskfence.git import merge_driver
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.guards import identity
from taskfence.install import clients, git_hooks, global_hooks, launcher, worktree
from taskfence.install.purging import Purge
from taskfence.messages.outcome import Outcome
from taskfence.store import installation, standing, user_files
from taskfence.store.state import way_back_on


@user_files.explaining_failures()
def uninstall(folder: str) -> Outcome:
    checkout = _for_a_person(folder)
    had_hooks = standing.standing_of(checkout) == standing.CONTRACTS
    warnings = _remove_guards(checkout)
    text = paragraphs(
        _removed(warnings) if had_hooks or warnings else "",
        _about_global_hooks(),
        f"{'Contracts, saves and worktrees' if had_hooks else 'Its saves'} are kept.",
    )
    again = Hint("To guard it again", way_back_on(checkout))
    return Outcome("uninstalled", text, {"warnings": warnings}, [again])


@user_files.explaining_failures()
def uninstall_global() -> Outcome:
    _require_a_person("--global")
    if not (installation.is_global() or global_hooks.installed()):
        text = "There was nothing to remove: `taskfence init --global` has not been run."
        return Outcome("uninstalled", text, {"warnings": []})
    warnings = global_hooks.uninstall()
    kept = "Each repository keeps its saves, and any hooks that `taskfence init` gave it."
    return Outcome("uninstalled", paragraphs(_removed(warnings), kept), {"warnings": warnings})


@user_files.explaining_failures()
def purge(folder: str, agrees: Callable[[str], bool]) -> Outcome:
    """`agrees` is asked, before anything changes, if a save is the last copy of some work."""
    checkout = _for_a_person(folder, "--purge")
    plan = Purge.of(clients.home_of(checkout))
    lost = plan.last_copies
    if lost and not agrees(last_copies(lost)):
        first = ("restore", f"{plan.checkout.root}/{lost[0].path}", "--from", lost[0].id)
        raise refused(
            WouldLoseSaves(lost),
            Hint("To read one", taskfence("saves", "--diff", lost[0].id)),
            Hint("To copy it to a folder", taskfence(*first, "--into", BLANK)),
        )
    warnings = _remove_guards(checkout)
    remarks = plan.carry_out()
    text = paragraphs(
        _removed(warnings),
        f"Removed this clone's local files and settings, with {counted(plan.saves, 'save')}.",
        last_copies(lost, "were") if lost else "",
        *remarks,
        "Worktrees and branches are kept.",
        _about_global_hooks(),
    )
    data = {"saves": plan.saves, "last_copies": [each.fields() for each in lost]}
    return Outcome("uninstalled", text, {"warnings": warnings, "purged": data})


def _for_a_person(folder: str, *flags: str) -> Checkout:
    checkout = require_checkout(folder)
    _require_a_person(*flags)
    user_files.require_writable(launcher.path(checkout))
    return checkout


def _require_a_person(*flags: str) -> None:
    if identity.in_agent_shell():
        by_hand = Hint("Ask the user to run this in a terminal", taskfence("uninstall", *flags))
        raise refused(AgentUninstalls(), by_hand)


def _remove_guards(checkout: Checkout) -> list[str]:
    """Returns warnings."""
    home = clients.home_of(checkout)
    user_files.write(
        Path(checkout.common_dir, installation.OFF), b"`taskfence init` removes this.\n"
    )
    for each in (home, *checkout.linked_worktrees()):
        worktree.unequip(each)
    warnings = clients.uninstall(home) + git_hooks.uninstall(checkout)
    launcher.uninstall(launcher.path(checkout))
    merge_driver.remove(checkout)
    return warnings


def _about_global_hooks() -> str:
    text = "Your global hooks now leave this repository alone; `uninstall --global` removes them."
    return text if installation.is_global() else ""


def _removed(warnings: list[str]) -> str:
    return paragraphs(
        "Removed taskfence's hooks, and put back what was there before.",
        *(f"Warning: {warning}" for warning in warnings),
    )
