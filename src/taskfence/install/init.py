"""`taskfence init`: look at everything first, so that bad input changes nothing, then install."""

from collections.abc import Sequence
from pathlib import Path

from taskfence.clients import Client
from taskfence.core import layout
from taskfence.core.text import command, listed, owner_name, paragraphs, step
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.install import clients, files, git_hooks, launcher, worktree
from taskfence.install.project import Found, find_or_draft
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
        checkout.git.run("config", "--local", "taskfence.owner", found.project.integrator)
    checkout.git.run("config", "--local", "taskfence.branch", found.branch)
    worktree.exclude_worktrees(checkout, found.project.worktrees)
    launcher.install(checkout)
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
        step("Next", *next_steps),
    )
    data = {
        "created": bool(found.new_text),
        "branch": found.branch,
        "integrator": found.project.integrator,
        "shared": list(found.project.shared),
        "agents": [client.name for client in chosen],
        "warnings": warnings,
        "next": next_steps,
    }
    return Outcome("initialized", text, data)


def _sync(checkout: Checkout) -> list[str]:
    try:
        synced = transactions.sync(checkout)
    except TaskfenceError as error:
        return [
            f"others' claims were not fetched: {error.cause}\n" + step("Retry", "taskfence sync")
        ]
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
    source = ", proposed from what is here" if proposed else ""
    return paragraphs(
        f"Wrote {layout.PROJECT_FILE}: you are {project.integrator}, "
        f"who integrates into {found.branch}.",
        f"Shared artifacts{source}: {listed(project.shared, 20)}." if project.shared else "",
    )


def _about_hooks(chosen: Sequence[Client]) -> str:
    lines = [f"Installed hooks for {client.title}. You must {client.trust}." for client in chosen]
    how = step("To guard an agent's edits too, name its client", "taskfence init --agent claude")
    return paragraphs("Installed git hooks; any that you had still run.", *(lines or [how]))


def _next_steps(home: Checkout, folder: str, found: Found, to_commit: list[str]) -> list[str]:
    claim = (
        "taskfence claim my-task --path src/my-task --accept 'make test'"
        " --stop 'an interface must change'"
    )
    # Only the integrator may commit policy files.
    owner = owner_name(home.git.run("config", "taskfence.owner", ok=(0, 1)).text)
    to_commit = [name for name in to_commit if not home.git.holds("check-ignore", "-q", name)]
    if not to_commit or owner != found.project.integrator:
        return ["taskfence doctor", "taskfence status", claim]
    git = ("git",) if Path(folder).samefile(home.root) else ("git", "-C", home.root)
    add = command(*git, "add", *to_commit)
    commit = command(*git, "commit", "-m", "Add taskfence", *to_commit)
    return [f"{add} && {commit}", "taskfence doctor", claim]
