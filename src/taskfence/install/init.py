"""`taskfence init`: look at everything first, so that bad input changes nothing, then install."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from taskfence.clients import Client
from taskfence.core import layout
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.text import command, listed, owner_name, paragraphs
from taskfence.errors import TaskfenceError
from taskfence.git import config, merge_driver, working_tree
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.install import clients, git_hooks, global_hooks, launcher, sharing, worktree
from taskfence.install.clients import CLIENTS
from taskfence.install.project import FoundProject, find_or_draft
from taskfence.messages.outcome import Outcome
from taskfence.store import installation, standing, transactions, user_files
from taskfence.store.cache.upkeep import rebuild
from taskfence.store.sources import LOCAL_KEY

_PROTECTED = (
    "Agents now keep off each other's uncommitted work, and `taskfence restore` brings back what "
    "they overwrite."
)


@user_files.explaining_failures()
def init(
    folder: str,
    integrator: str,
    shared: Sequence[str],
    agents: Sequence[str],
    local: bool | None = None,
) -> Outcome:
    """Without `local`, the clone stays as local as it was: every repair is another `init`."""
    everywhere = Hint("Or, to guard every repository", taskfence("init", "--global"))
    checkout = require_checkout(folder, everywhere)
    launcher.require_lasting_place(launcher.path(checkout))
    home = clients.home_of(checkout)
    was_local = config.is_true(checkout.git, LOCAL_KEY)
    is_local = was_local if local is None else local
    chosen = list(dict.fromkeys(map(clients.named, agents))) or _usual_clients(home)
    found = find_or_draft(checkout, home.root, integrator, shared)
    clients.SettingsPlan(home, chosen, is_local)  # Only to fail early: it is made again below.
    contracts = {layout.PROJECT_FILE: found.new_text} if found.new_text else found.vanished
    user_files.require_writable(launcher.path(home), *(Path(home.root, name) for name in contracts))

    has_ignored = _install_project(home, found, contracts, was_local, is_local)
    launcher.install(launcher.path(checkout))
    merge_driver.follow(checkout, found.project)
    warnings = _unused_options(found, integrator, shared) + git_hooks.install(checkout)
    worktree.equip_old_branch(home)
    plan = clients.SettingsPlan(home, chosen, is_local)
    plan.apply()
    warnings += [_not_local(client) for client in chosen if client not in plan.clients]
    for linked in checkout.linked_worktrees():
        warnings += worktree.equip(checkout, linked)
    warnings += _sync(checkout) if found.project.remote else []
    _switch_on(checkout)

    to_commit = [each.settings for each in chosen if each.settings in plan.changes]
    if not found.is_committed or local is False:
        to_commit = _left_to_commit(home, found)
    next_steps = _next_steps(home, folder, found, [] if is_local else to_commit)
    is_guarded = bool(clients.installed(home)) or installation.is_global()
    text = paragraphs(
        _about_project(found, is_planned=bool(integrator or shared or found.has_tasks)),
        "Added the worktrees' folder to .gitignore." if has_ignored else "",
        _about_hooks(plan.clients),
        "This set-up is yours alone: there is nothing to commit." if is_local else "",
        *(f"Warning: {warning}" for warning in warnings),
        _PROTECTED if is_guarded else "No agent is guarded yet, only commits and pushes.",
    )
    data = {
        "created": bool(found.new_text),
        "branch": found.branch,
        "integrator": found.project.integrator,
        "shared": list(found.project.shared),
        "agents": [client.name for client in plan.clients],
        "local": is_local,
        "warnings": warnings,
        "next": [" && ".join(command(*argv) for argv in each.commands) for each in next_steps],
    }
    choice = Hint("First run the line of each that you use", *map(clients.init_command, CLIENTS))
    return Outcome("initialized", text, data, next_steps if is_guarded else [choice, *next_steps])


@user_files.explaining_failures()
def init_global(agents: Sequence[str]) -> Outcome:
    """By default for every client, so that one which is installed later is guarded too."""
    before = global_hooks.installed()
    named = [(each, Path(each.user_file)) for each in map(clients.named, agents)]
    usual = dict.fromkeys(client for client, _ in before) or CLIENTS
    chosen = list(dict.fromkeys(named or [*before, *((c, Path(c.user_file)) for c in usual)]))
    guarded = list(dict.fromkeys(client for client, _ in chosen))
    unseen = [client for client in guarded if not (named or clients.has_been_run(client))]
    global_hooks.install(chosen)
    steps = [f"In {each.title}, {each.user_trust}." for each in guarded if each.user_trust]
    text = paragraphs(
        "Installed hooks in your own settings:",
        *(f"  {client.title:<13}{global_hooks.as_shown(path)}" for client, path in chosen),
        f"You have not run {listed([each.title for each in unseen], len(unseen))} here: those "
        "hooks wait until you do. To have fewer, run `taskfence uninstall --global`, then this "
        "again with --agent for each client that you use."
        if unseen and not before
        else "",
        "In every git repository, agents now keep off each other's uncommitted work, and you can "
        "see, commit and undo each one's. There is nothing to commit.",
        "Restart conversations that are running.",
        *steps,
        "The other clients need no step of trust." if 0 < len(steps) < len(guarded) else "",
    )
    next_steps = [
        Hint("To prove that each guard fires", taskfence("doctor")),
        Hint("Then open your agents in any repository. To watch them there", taskfence("status")),
    ]
    data = {
        "global": True,
        "agents": [client.name for client in guarded],
        "settings": [str(path) for _, path in chosen],
        "trust": steps,
        "warnings": [],
        "next": [command(*each.commands[0]) for each in next_steps],
    }
    return Outcome("initialized", text, data, next_steps)


def _usual_clients(home: Checkout) -> list[Client]:
    """Also those installed before: a `git clean` may have taken every trace of them."""
    wanted = {*clients.detected(Path(home.root)), *clients.installed(home)}
    return [client for client in CLIENTS if client in wanted]


def _install_project(
    home: Checkout,
    found: FoundProject,
    contracts: Mapping[str, bytes],
    was_local: bool,
    is_local: bool,
) -> bool:
    """Says whether `.gitignore` changed."""
    for name, content in contracts.items():
        if not os.path.lexists(path := Path(home.root, name)):
            user_files.write(path, content)
    if found.new_text:
        config.set_local(home.git, "taskfence.owner", found.project.integrator)
    config.set_local(home.git, "taskfence.branch", found.branch)
    user_files.exclude_worktrees(home, found.project.worktrees)
    if is_local:
        config.set_local(home.git, LOCAL_KEY, "true")
    elif was_local:
        config.unset_local(home.git, LOCAL_KEY, "true")
        clients.make_visible(home)
    is_hidden = is_local and not found.is_committed
    (user_files.exclude if is_hidden else user_files.unexclude)(home, f"{layout.FOLDER}/")
    is_new = bool(contracts or was_local) and not (is_local or found.is_committed)
    return is_new and user_files.ignore_worktrees(home, found.project.worktrees)


def _left_to_commit(home: Checkout, found: FoundProject) -> list[str]:
    """All of the set-up that is uncommitted, also from an earlier run."""
    names = [*(client.settings for client in clients.installed(home)), ".gitignore"]
    dirty = working_tree.dirty_paths(home.git, names)
    return [name for name in names if name in dirty] + [layout.FOLDER] * (not found.is_committed)


def _switch_on(checkout: Checkout) -> None:
    Path(checkout.common_dir, installation.OFF).unlink(missing_ok=True)
    standing.keep(checkout, standing.CONTRACTS)  # It outlasts the launcher.
    sharing.share_own_files(checkout)
    # The first hook need not build the board, and uncommitted contracts get their spare copy.
    rebuild(checkout)


def _not_local(client: Client) -> str:
    return (
        f"{client.title} is not guarded: its hooks would change {client.settings}, which is not "
        "this clone's alone. `taskfence init --no-local` adds them, for you to commit."
    )


def _sync(checkout: Checkout) -> list[str]:
    try:
        synced = transactions.sync(checkout)
    except TaskfenceError as error:
        retry = Hint("Retry", taskfence("sync"))
        return [with_hints(f"others' claims were not fetched: {error.cause}", [retry])]
    return [synced.warning] if synced.lost else []


def _unused_options(found: FoundProject, integrator: str, shared: Sequence[str]) -> list[str]:
    project = found.project
    differs = {
        "--integrator": integrator and owner_name(integrator) != project.integrator,
        "--shared": not set(shared) <= set(project.shared),
    }
    return [
        f"{option} was not used, since the project exists. Edit {layout.PROJECT_FILE} instead."
        for option, is_different in differs.items()
        if is_different and not found.new_text
    ]


def _about_project(found: FoundProject, is_planned: bool) -> str:
    """Who integrates matters only to somebody who plans."""
    project = found.project
    verb = "Wrote" if found.new_text else "Put back" if found.vanished else "Kept"
    who = f"you are {project.integrator}, who" if found.new_text else project.integrator
    role = f": {who} integrates into {found.branch}" if is_planned else ""
    if not found.new_text:
        return f"{verb} {layout.PROJECT_FILE}{role}."
    emails = project.people.get(project.integrator, ()) if is_planned else ()
    return paragraphs(
        f"{verb} {layout.PROJECT_FILE}{role}.",
        f"Shared artifacts: {listed(project.shared, 20)}." if project.shared else "",
        f"Each new worktree will run: {listed(project.setup, 20)}." if project.setup else "",
        f"CI will take commits by {listed(emails)} for {project.integrator}'s." if emails else "",
    )


def _about_hooks(chosen: Sequence[Client]) -> str:
    lines = [f"Installed hooks for {client.title}. You must {client.trust}." for client in chosen]
    return paragraphs("Installed git hooks; any that you had still run.", *lines)


def _next_steps(home: Checkout, folder: str, found: FoundProject, changed: list[str]) -> list[Hint]:
    doctor = Hint("To prove that each guard fires", taskfence("doctor"))
    work = Hint("Then open your agents, as many as you like. To watch them", taskfence("status"))
    ignored = working_tree.ignored_among(home, changed)
    to_commit = [name for name in changed if name not in ignored]
    # Only the integrator may commit policy files.
    owner = owner_name(config.value(home.git, "taskfence.owner"))
    if not to_commit or owner != found.project.integrator:
        return [doctor, work]
    git = ("git",) if Path(folder).samefile(home.root) else ("git", "-C", home.root)
    add, commit = (*git, "add", *to_commit), (*git, "commit", "-m", "Add taskfence", *to_commit)
    return [Hint("Next, commit the set-up", add, commit), doctor, work]
