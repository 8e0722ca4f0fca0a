"""Moving this clone's ledger ref, by compare-and-swap only."""

import hashlib
import os

from taskfence.clients import CLIENTS
from taskfence.core.hints import Hint
from taskfence.errors import TaskfenceError
from taskfence.git import config, lock_files, objects, refs
from taskfence.git.checkout import Checkout
from taskfence.git.process import GitError
from taskfence.store.sources import LEDGER_REF
from taskfence.system import storage

_LOCK_FILES = (f"{LEDGER_REF}.lock", "reftable/tables.list.lock")


def read(checkout: Checkout) -> str:
    return objects.commit_id(checkout.git, LEDGER_REF)


def swap(checkout: Checkout, old: str, new: str) -> bool:
    """Whether the ref went from `old` to `new`. False means that somebody else moved it first."""
    for _attempt in range(3):
        try:
            refs.move(checkout.git, LEDGER_REF, old, new, "taskfence")
            return True
        except GitError as error:
            failure = error
        # A lost race and a held lock have the same exit code.
        if read(checkout) != old:
            return False
        require_unlocked(checkout)
    raise failure


def name_this_clone(checkout: Checkout) -> str:
    """Store an id in git's config. It is derived, so that first writers who race agree on it."""
    origin = (
        os.uname().nodename,
        checkout.common_dir,
        storage.signature(f"{checkout.common_dir}/description"),
    )
    clone = hashlib.sha256(repr(origin).encode()).hexdigest()[:12]
    for _attempt in range(20):
        lock_files.require_absent([f"{checkout.common_dir}/config.lock"])
        try:
            config.set_local(checkout.git, "taskfence.clone", clone)
            return clone
        except GitError as error:
            failure = error
    raise failure


def require_unlocked(checkout: Checkout) -> None:
    lock_files.require_absent([f"{checkout.common_dir}/{name}" for name in _LOCK_FILES])


def require_writable(checkout: Checkout) -> None:
    if not os.access(f"{checkout.common_dir}/objects", os.W_OK):
        client = next(each for each in CLIENTS.values() if each.git_dir_option)
        raise TaskfenceError(
            f"cannot write the ledger: {checkout.common_dir} is read-only here, as it is in "
            f"{client.title}'s default sandbox.",
            Hint(
                "Nothing was changed. The user can approve this one command outside the sandbox, "
                f"run it in a terminal, or start {client.title} with the git directory open",
                [client.name, client.git_dir_option, checkout.common_dir],
            ),
        )
