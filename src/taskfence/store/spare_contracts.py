"""A copy of contracts that are not committed, which one `git clean` or `git stash` would remove."""

import os
from collections.abc import Mapping

from taskfence.core import layout
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import LAUNCHER
from taskfence.store.sources import SPARE
from taskfence.store.state import State
from taskfence.system import storage

SPARE_IN_FORCE = f"{layout.PROJECT_FILE} is missing, so this clone's last copy of it is in force."


def follow(state: State) -> None:
    """Brings the copy up to date with the contracts in force."""
    if state.sources.contracts_tree:
        _retire(state.checkout)
    elif not state.sources.is_spare and not state.contracts.problems:
        _keep(state.checkout, {path: each.data or b"" for path, each in state.files.items()})


def _keep(checkout: Checkout, contracts: Mapping[str, bytes]) -> None:
    """Where `init` has run. `contracts` are by their paths from the root."""
    if not os.path.exists(f"{checkout.common_dir}/{LAUNCHER}"):
        return
    root, kept = checkout.local(SPARE), read(checkout)
    for path in kept.keys() - contracts.keys():
        storage.remove(f"{root}/{path}")
    for path, content in contracts.items():
        if kept.get(path) != content:
            storage.publish(f"{root}/{path}", content)


def _retire(checkout: Checkout) -> None:
    """Once a project is committed, taking it out again ends it. The copy is only put aside, since
    a pull overwrites an ignored project file without a word."""
    file = f"{checkout.local(SPARE)}/{layout.PROJECT_FILE}"
    if (content := storage.read(file)) and storage.publish(f"{file}.retired", content):
        storage.remove(file)


def read(checkout: Checkout) -> dict[str, bytes]:
    root = checkout.local(SPARE)
    folders = (layout.TASKS_FOLDER, layout.DONE_FOLDER, layout.SKILLS_FOLDER)
    paths = [f"{each}/{name}" for each in folders for name in storage.names_in(f"{root}/{each}")]
    found = {path: storage.read(f"{root}/{path}") for path in (*paths, layout.PROJECT_FILE)}
    return {path: content for path, content in found.items() if content is not None}
