"""`taskfence init`: look at everything first, so that bad input changes nothing, then install."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from taskfence.clients import Client
from taskfence.core import layout
from taskfence.core.hints import Hint, taskfence
from taskfence.core.text import command, listed, owner_name, paragraphs
from taskfence.errors import TaskfenceError
from taskfence.git import config, merge_driver, working_tree
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.install import clients, files, git_hooks, launcher, worktree
from taskfence.install.project import Found, find_or_draft
from taskfence.messages.hints import with_hints
from taskfence.messages.outcome import Outcome
from taskfence.store.cache.board import open_board
from taskfence.store.ledger import transactions


@files.explaining_failures()
def init(folder: str, integrator: str, shared: Sequence[str], agents: Sequence[str]) -> Outcome:
    checkout = require_checkout(folder)
    home = clients.home_of(checkout)
    project_file = Path(home.root, layout.PROJECT_FILE)
    chosen = list(dict.fromkeys(map(clients.named, agents))) or clients.detected(Path(home.root))
    found = find_or_draft(checkout, home.root, integrator, shared)
    plan = clients.Plan(home, chosen)
    files.require_writable(launcher.path(home), *([project_file] if found.new_text else []))

    if found.new_text:
        files.write(project_file, found.new_text)
        config.set_local(checkout.git, "taskfence.owner", found.project.integrator)
    config.set_local(checkout.git, "taskfence.branch", found.branch)
    worktree.exclude_worktrees(checkout, found.project.worktrees)
    launcher.install(checkout)
    merge_driver.follow(checkout, found.project)
    warnings = _unused_options(found, integrator, shared) + git_hooks.install(checkout)
    plan.apply()
    for linked in checkout.linked_worktrees():
        warnings += worktree.equip(checkout, linked)
    warnings += _sync(checkout) if found.project.remote else []
    open_board(checkout)  # So that the first hook does not have to build it.

    to_commit = [client.settings for client in chosen if client.settings in plan.changes]
    to_commit += [] if found.is_committed else [layout.FOLDER]
    next_steps = _next_steps(home, folder, found, to_commit)
    text = paragraphs(
        _about_project(found, proposed=not shared),
        _about_hooks(chosen),
        *(f"Warning: {warning}" for warning in warnings),
    )
    data = {
        "created": bool(found.new_text),
        "branch": found.branch,
        "integrator": found.project.integrator,
        "shared": list(found.project.shared),
        "agents": [client.name for client in chosen],
        "warnings": warnings,
        "next": [" && ".join(command(*argv) for argv in each.commands) for each in next_steps],
    }
    how = "To guard an agent's edits too, name its client"
    unguarded = [] if chosen else [Hint(how, clients.init_command(clients.CLIENTS[0]))]
    return Outcome("initialized", text, data, [*unguarded, *next_steps])


def _sync(checkout: Checkout) -> list[str]:
    try:
        synced = transactions.sync(checkout)
    except TaskfenceError as error:
        retry = Hint("Retry", taskfence("sync"))
        return [with_hints(f"others' claims were not fetched: {error.cause}", [retry])]
    return [synced.warning] if synced.lost else []


def _unused_options(found: Found, integrator: str, shared: Sequence[str]) -> list[str]:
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


def _about_project(found: Found, proposed: bool) -> str:
    project = found.project
    if not found.new_text:
        return f"Kept {layout.PROJECT_FILE}: {project.integrator} integrates into {found.branch}."
    emails = project.people.get(project.integrator, ())
    source = ", proposed from what is here" if proposed else ""
    return paragraphs(
        f"Wrote {layout.PROJECT_FILE}: you are {project.integrator}, "
        f"who integrates into {found.branch}.",
        f"Shared artifacts{source}: {listed(project.shared, 20)}." if project.shared else "",
        f"CI will take commits by {listed(emails)} for {project.integrator}'s." if emails else "",
    )


def _about_hooks(chosen: Sequence[Client]) -> str:
    lines = [f"Installed hooks for {client.title}. You must {client.trust}." for client in chosen]
    return paragraphs("Installed git hooks; any that you had still run.", *lines)


def _next_steps(home: Checkout, folder: str, found: Found, changed: list[str]) -> list[Hint]:
    doctor = Hint("To prove that each guard fires", taskfence("doctor"))
    examples = {
        "acceptance": ("--accept", "make test"),
        "stop_conditions": ("--stop", "an interface must change"),
    }
    lacking = [flag for key, flag in examples.items() if not found.project.defaults.get(key)]
    claim = Hint(
        "To plan work, claim its paths",
        taskfence("claim", "my-task", "--path", "src/my-task", *chain(*lacking)),
    )
    ignored = working_tree.ignored_among(home, changed)
    to_commit = [name for name in changed if name not in ignored]
    # Only the integrator may commit policy files.
    owner = owner_name(config.value(home.git, "taskfence.owner"))
    if not to_commit or owner != found.project.integrator:
        return [doctor, Hint("To see who works on what", taskfence("status")), claim]
    git = ("git",) if Path(folder).samefile(home.root) else ("git", "-C", home.root)
    add, commit = (*git, "add", *to_commit), (*git, "commit", "-m", "Add taskfence", *to_commit)
    return [Hint("Next, commit the set-up", add, commit), doctor, claim]
