"""How a command starts in a checkout. `run`, the Python API, setup and checks all come here."""

import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

from taskfence.clients import CLIENTS
from taskfence.core.board import Board
from taskfence.core.variables import OVERRIDE_VARIABLE, OWNER_VARIABLE
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.git.process import clean_environment
from taskfence.messages.outcome import Progress
from taskfence.shell.starting import Start
from taskfence.store import slots
from taskfence.store.state import State
from taskfence.system import confinement, storage
from taskfence.tasks import own_imports
from taskfence.tasks.task_worktrees import worktrees_folder


@dataclass(frozen=True)
class Runner:
    """Start `[*wrapper, *argv]` in `folder`, with `env`."""

    folder: str
    env: dict[str, str]
    wrapper: list[str] = field(default_factory=list)


def unconfined(checkout: Checkout, board: Board, task: str = "") -> Runner:
    env = clean_environment() | slots.variables(checkout, board, task)
    env.pop(OVERRIDE_VARIABLE, None)  # An override is for one commit.
    nearby = chain(*map(own_imports.environments_in, {checkout.root, checkout.main_root}))
    # Only then, since any PYTHONPATH overrides a default in a Makefile or an env file.
    if own_imports.install_names_another_checkout(checkout, checkout.root, env, nearby):
        env = own_imports.added_to(env, checkout.common_dir, checkout.root)
    return Runner(checkout.root, env | {"PWD": checkout.root})


def for_checks(state: State, worktree: Checkout, progress: Progress, task: str = "") -> Runner:
    """For the project's own commands."""
    return _as_configured(state, worktree, unconfined(worktree, state.board, task), progress)


def for_owner(
    state: State, worktree: Checkout, owner: str, progress: Progress, must_confine: bool = False
) -> Runner:
    """For a command, often an agent, that acts as `owner`."""
    runner = unconfined(worktree, state.board)
    runner.env[OWNER_VARIABLE] = owner
    # A client's daemon gives every conversation the owner, ports and mounts of the first one.
    for client in CLIENTS.values():
        runner.env.update(client.standalone_variables | runner.env)
    if must_confine or state.project.confine:
        for folder in _client_folders(worktree.main_root):
            # Made now, since a confined client cannot. It fails if that client is not set up here.
            with suppress(OSError):
                os.mkdir(folder)
    if must_confine:
        return _confined(state, worktree, runner)
    if state.project.confine and owner == state.project.integrator:
        progress(f"not confined: {owner} is the integrator, who writes the main checkout.")
        return runner
    return _as_configured(state, worktree, runner, progress)


def start_of(words: Sequence[str], folder: str) -> Start:
    if not (start := Start(words, folder)).programs:
        raise TaskfenceError(
            "cannot run that: it names no program.", "Put one after `--` and any variables."
        )
    return start


def _as_configured(state: State, worktree: Checkout, runner: Runner, progress: Progress) -> Runner:
    try:
        return _confined(state, worktree, runner) if state.project.confine else runner
    except confinement.CannotConfine as failure:
        for line in f"warning: running unconfined, since {failure}".splitlines():
            progress(line)
        return runner


def _confined(state: State, own: Checkout, runner: Runner) -> Runner:
    main, linked = own.main_root, {each.root: each for each in own.linked_worktrees()}
    read_only = {root for root, each in linked.items() if not each.is_scratch}
    if main != own.common_dir:
        read_only.add(main)
    folder = worktrees_folder(state)
    names = storage.names_in(folder)
    if names and all(f"{folder}/{name}" in linked for name in names):
        read_only.add(folder)  # This covers the worktrees that are made later.
    # Scratch worktrees are made in the temporary folder, wherever that is.
    needed = map(os.path.realpath, (tempfile.gettempdir(), *_client_folders(main)))
    writable = [own.root, own.common_dir, *filter(os.path.isdir, needed)]
    wrapper = confinement.wrapper(own.root, read_only - {own.root}, writable)
    return replace(runner, wrapper=wrapper)


def _client_folders(main: str) -> list[str]:
    """Where the clients make their subagents' worktrees."""
    return [f"{main}/{each.own_worktrees}" for each in CLIENTS.values() if each.own_worktrees]
