"""`taskfence doctor`: prove that each guard fires, and say how to mend what does not."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from taskfence.clients import Client
from taskfence.core import layout
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.setup import Check, GuardsNotWorking, report
from taskfence.core.text import counted, listed, paragraphs
from taskfence.errors import TaskfenceError, refused
from taskfence.git import config, hook_files
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import GUARDED
from taskfence.git.process import Git
from taskfence.install import (
    clients,
    git_hooks,
    global_checks,
    global_hooks,
    launcher,
    sharing,
    switches,
    worktree,
)
from taskfence.install.project import branch_named_by
from taskfence.install.rehearsal import Rehearsal
from taskfence.install.settings import read_settings
from taskfence.messages.outcome import Outcome
from taskfence.store import drift, installation, lapses, standing, user_files
from taskfence.store.cache.board import open_board
from taskfence.store.ledger import ledger_ref
from taskfence.store.record import health
from taskfence.store.record.conversations import Conversations
from taskfence.store.shallow_patterns import matches_only_at_depth, shallow_patterns
from taskfence.store.sources import LOCAL_KEY
from taskfence.store.spare_contracts import SPARE_IN_FORCE
from taskfence.store.state import State
from taskfence.system import confinement

_OLDEST_GIT = (2, 38)  # The first that can merge without a checkout.
_INIT = taskfence("init")


@user_files.explaining_failures()
def doctor(folder: str) -> Outcome:
    is_global = installation.is_global() or bool(global_hooks.installed())
    checkout = global_checks.checkout_around(folder)
    checks = [_check_git(folder)]
    if checkout and is_global and not _is_set_up(checkout):
        checks += [*global_checks.check_repository(checkout), *_check_record(checkout)]
    elif checkout and standing.standing_of(checkout) == standing.DEFAULTS:
        detail = "no agent is guarded here, since the hooks of `init --global` are gone."
        checks.append(Check("repository", "problem", detail, (*_INIT, "--global")))
    elif checkout:
        checks += _check_clone(checkout)
    elif not is_global:
        raise TaskfenceError(
            f"there is nothing to check: {folder} is not in a git repository.",
            Hint("Change to your project's folder, or guard them all", (*_INIT, "--global")),
        )
    if is_global:
        checks += global_checks.check_hooks(Path(checkout.root if checkout else folder))
    if any(check.status == "problem" for check in checks):
        raise refused(GuardsNotWorking(tuple(checks)), *_fixes(checks))
    if is_global or (checkout and clients.installed(clients.home_of(checkout))):
        text = paragraphs(report(checks), "Every installed guard fires.")
    else:
        text = paragraphs(report(checks), "Commits and pushes are guarded, but no agent is.")
    return Outcome("ok", text, {"checks": [check.as_json() for check in checks]}, _fixes(checks))


def _is_set_up(checkout: Checkout) -> bool:
    follows_contracts = standing.standing_of(checkout) == standing.CONTRACTS
    return follows_contracts and not installation.is_switched_off(checkout)


def _check_clone(checkout: Checkout) -> list[Check]:
    checks = [*_check_project(checkout), *_check_ledger(checkout)]
    checks += [*_check_sharing(checkout), *_check_record(checkout)]
    with Rehearsal.in_a_scratch_home() as scratch:
        return [*checks, *_check_git_hooks(checkout, scratch), *_check_clients(checkout, scratch)]


def _fixes(checks: Iterable[Check]) -> list[Hint]:
    mended: dict[tuple[str, ...], list[str]] = {}
    for check in checks:
        if check.fix and check.name not in mended.setdefault(check.fix, []):
            mended[check.fix].append(check.name)
    return [Hint(f"To mend {listed(names)}", fix) for fix, names in mended.items()]


def _check_git(folder: str) -> Check:
    version = config.version(Git(folder))
    if config.is_at_least(version, _OLDEST_GIT):
        return Check("git", "ok", version)
    oldest = ".".join(map(str, _OLDEST_GIT))
    return Check("git", "problem", f"{version} cannot judge merges. Install {oldest} or later.")


def _check_project(checkout: Checkout) -> Iterator[Check]:
    try:
        state = State(checkout)
        open_board(checkout)  # A hook that ran out of time while building it sends people here.
    except TaskfenceError as error:
        yield Check("contracts", "problem", str(error))
        return
    for problem in state.contracts.problems.values():
        yield Check("contracts", "problem", problem)
    branch = state.sources.branch
    if state.tasks and not state.contracts.problems:
        yield Check("contracts", "ok", f"{counted(len(state.tasks), 'task')}, for branch {branch}")
    elif not state.contracts.problems:
        yield Check("contracts", "ok", f"{layout.PROJECT_FILE} is in force")
    if state.sources.is_spare:
        yield Check("contracts", "warning", SPARE_IN_FORCE, _INIT)
    if state.sources.contracts_tree and user_files.is_excluded(checkout, f"{layout.FOLDER}/"):
        detail = (
            f"the project is committed now, but git still ignores new files in {layout.FOLDER}."
        )
        yield Check("contracts", "warning", detail, _INIT)
    for edit in drift.edits_not_in_force(state):
        yield Check("contracts", "warning", f"{edit} is not in force until {branch} has it.")
    for found in shallow_patterns(state):
        yield Check("contracts", "warning", matches_only_at_depth(found))
    if (named := branch_named_by(state)) and named != branch:
        detail = f"{layout.PROJECT_FILE} names {named}, but this clone follows {branch}."
        yield Check("branch", "warning", detail, _INIT)
    yield _check_confinement(checkout, state.project.confine)


def _check_confinement(checkout: Checkout, is_wanted: bool) -> Check:
    try:
        confinement.wrapper(checkout.root, [checkout.root], [checkout.common_dir])
    except confinement.CannotConfine as failure:
        effect = "Commands run unconfined" if is_wanted else "`run --confine` would fail"
        return Check("confinement", "warning" if is_wanted else "note", f"{effect}: {failure}")
    how = "on" if is_wanted else "available, by `run --confine` or `confine = true`"
    return Check("confinement", "ok", how)


def _check_ledger(checkout: Checkout) -> Iterator[Check]:
    try:
        ledger_ref.require_unlocked(checkout)
    except TaskfenceError as error:
        yield Check("ledger", "problem", str(error))


def _check_sharing(checkout: Checkout) -> Iterator[Check]:
    if paths := sharing.not_writable(checkout):
        detail = (
            f"you cannot write {listed(paths, 3)}, so your agents' work is not recorded. "
            "If this repository is shared, whoever owns them runs `taskfence init`."
        )
        yield Check("local files", "problem", detail)
    elif paths := sharing.not_shared(checkout):
        detail = f"this repository is shared, but others cannot write {listed(paths, 3)}."
        yield Check("local files", "warning", detail, _INIT)


def _check_record(checkout: Checkout) -> Iterator[Check]:
    try:
        cache = open_board(checkout)
    except TaskfenceError:  # The check of the contracts says why.
        return
    if not cache or installation.is_switched_off(checkout):
        return
    conversations = Conversations.of(checkout, cache.board.stale_after)
    try:
        health.examine(conversations.record)
    except TaskfenceError as error:
        yield Check("record", "problem", str(error))
    else:
        yield from (Check("record", "warning", lapse) for lapse in health.lapses(conversations))


def _check_git_hooks(checkout: Checkout, scratch: Rehearsal) -> Iterator[Check]:
    if fault := lapses.launcher_fault(str(launcher.path(checkout))):
        yield Check("launcher", "problem", f"{launcher.path(checkout)} {fault}.", _INIT)
    folder = hook_files.active_folder(checkout)
    is_forwarding = folder == hook_files.forwarding_folder(checkout)
    configured = [hook for hook in GUARDED if hook_files.runs_from_config(checkout, hook)]
    if not (is_forwarding or configured) and folder != hook_files.default_folder(checkout):
        yield _hooks_elsewhere(checkout, folder)
        return
    displaced = []
    for hook in GUARDED:
        shim = Path(hook_files.slot(folder, hook))
        if hook in configured and _shim_fault(shim):
            shim = Path(hook_files.gate(checkout, hook))
            displaced.append(hook)
        if fault := _shim_fault(shim) or scratch.probe_git_hook(shim, hook):
            yield Check(f"git {hook}", "problem", fault, _INIT)
        else:
            yield Check(f"git {hook}", "ok", "refuses a foreign write")
    if displaced and (older := hook_files.gits_without_configured_hooks()):
        detail = f"{listed(older)} is too old to run {listed(displaced)} from git's configuration."
        yield Check("git hooks", "warning", detail, _INIT)
    for hook in git_hooks.to_forward(checkout) if is_forwarding else ():
        if hook not in GUARDED and not Path(folder, hook).exists():
            yield Check(f"git {hook}", "warning", "your hook is not run.", _INIT)


def _hooks_elsewhere(checkout: Checkout, folder: str) -> Check:
    key = hook_files.HOOKS_PATH
    # A worktree's own setting outranks the one that `init` makes.
    is_own = config.is_worktrees_own(checkout.git, key)
    fix = ("git", "config", "--worktree", "--unset", key) if is_own else _INIT
    detail = f"{key} makes git look in {folder}, where taskfence is not."
    return Check("git hooks", "problem", detail, fix)


def _shim_fault(shim: Path) -> str:
    if not hook_files.is_shim(shim):
        return f"taskfence's hook is not at {shim}."
    return "" if os.access(shim, os.X_OK) else f"{shim} is not executable, so git skips it."


def _check_clients(checkout: Checkout, scratch: Rehearsal) -> Iterator[Check]:
    home = clients.home_of(checkout)
    installed, everywhere = clients.installed(home), dict(global_hooks.installed())
    for client in installed:
        yield _check_client(client, home, checkout, scratch)
        for linked in checkout.linked_worktrees():
            if not worktree.is_equipped(client, linked):
                yield _unequipped(client, home, linked, is_current=linked.root == checkout.root)
        check_switches = switches.check_beside_global if client in everywhere else switches.check
        yield check_switches(client, Path(home.root))
    detected = clients.detected(Path(home.root))
    guarded = {*installed, *everywhere}
    if not guarded and not detected:
        names = listed([client.name for client in clients.CLIENTS], len(clients.CLIENTS))
        detail = f"none is guarded, so agents can overwrite each other's work. Name yours: {names}."
        yield Check("clients", "warning", detail, clients.init_command(clients.CLIENTS[0]))
    for client in detected:
        if client not in guarded:
            detail = f"{client.title} seems to be used here, and its edits are not guarded."
            yield Check(client.name, "warning", detail, clients.init_command(client))


def _check_client(client: Client, home: Checkout, here: Checkout, scratch: Rehearsal) -> Check:
    init = clients.init_command(client)
    is_local = config.is_true(home.git, LOCAL_KEY)
    for name in [clients.deciding_file(client)] if is_local else client.files:
        try:
            settings = read_settings(client, Path(home.root, name))
        except TaskfenceError as error:
            return Check(client.name, "problem", str(error))
        if events := settings.missing_events():
            detail = f"{name} lacks taskfence's current hook for {listed(events)}."
            return Check(client.name, "problem", detail, init)
    # By now the settings are known to hold this very command, and nothing else of theirs is run.
    if fault := scratch.probe_client(client, here.root):
        return Check(client.name, "problem", f"its hook {fault}", init)
    return Check(client.name, "ok", "its hook refuses a foreign write, by file tool and by shell")


def _unequipped(client: Client, home: Checkout, linked: Checkout, is_current: bool) -> Check:
    status = "problem" if is_current else "warning"
    if Path(linked.root, client.settings).exists():
        return Check(client.name, status, worktree.lacks_hooks(client, home, linked))
    detail = f"it has no hooks in {linked.root}."
    return Check(client.name, status, detail, clients.init_command(client))
