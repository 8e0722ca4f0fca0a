"""Holding back commits to the integration branch, for an integration that they keep outrunning.

The hold is a lock, so it ends with the process that has it.
"""

from __future__ import annotations

import os
import sys
import time

from taskfence.git.checkout import checkout_at
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

_FILE = "trunk-hold"
_PATIENCE = 90.0  # Within the time that the clients give a command.


def holding(checkout: Checkout, branch: str) -> storage.Lock:
    storage.write(checkout.local(_FILE), os.fsencode(branch))
    return storage.Lock(checkout.local(_FILE))


def wait_for_turn() -> None:
    """For a commit hook. Raises `Refused` if the commit has to be made again."""
    checkout = checkout_at(os.getcwd())
    if not checkout or not os.path.exists(file := checkout.local(_FILE)) or not _is_held(file):
        return
    from taskfence.core.reasons.deliveries import IntegrationGoesFirst
    from taskfence.errors import refused
    from taskfence.git import objects, operations

    branch = storage.read_line(file)
    if objects.current_branch(checkout.git) != branch:
        return
    head, deadline = objects.commit_id(checkout.git, "HEAD"), time.monotonic() + _PATIENCE
    # `commit -a` and `commit PATH` keep the index locked, which the integration needs too.
    if not operations.index_in_hook().endswith(".lock"):
        print(f"taskfence: waiting for the integration into {branch} to end.", file=sys.stderr)
        while _is_held(file) and time.monotonic() < deadline:
            time.sleep(0.05)
    # Git chose this commit's parent before it ran the hook.
    if (is_running := _is_held(file)) or objects.commit_id(checkout.git, "HEAD") != head:
        raise refused(IntegrationGoesFirst(branch, is_running))


def _is_held(file: str) -> bool:
    with storage.Lock(file, shared=True, wait=False) as lock:
        return lock.busy
