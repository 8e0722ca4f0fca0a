"""Moving this clone's ledger ref, by compare-and-swap only."""

import os

from taskfence.clients import CLIENTS
from taskfence.core.hints import Hint
from taskfence.errors import TaskfenceError
from taskfence.git import config, lock_files, objects, refs
from taskfence.git.checkout import Checkout
from taskfence.git.process import GitError
from taskfence.store.sources import LEDGER_REF
from taskfence.system import storage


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
    import hashlib

    origin = (
        os.uname().nodename,
        checkout.common_dir,
        storage.signature(f"{checkout.common_dir}/description"),
    )
    clone = hashlib.sha256(repr(origin).encode()).hexdigest()[:12]
    for _attempt in range(20):
        lock_files.require_config_unlocked(checkout)
        try:
            config.set_local(checkout.git, "taskfence.clone", clone)
            return clone
        except GitError as error:
            failure = error
    raise failure


def require_unlocked(checkout: Checkout) -> None:
    lock_files.require_ref_movable(checkout, LEDGER_REF)


def require_writable(checkout: Checkout) -> None:
    if os.access(f"{checkout.common_dir}/objects", os.W_OK):
        return
    cause = f"cannot write the ledger: {checkout.common_dir} is read-only here"
    for client in CLIENTS.values():
        if client.git_dir_option and any(map(os.environ.get, client.variables)):
            # It protects a worktree's own git directory even inside one that it has opened.
            folders = dict.fromkeys((checkout.common_dir, checkout.git_dir))
            options = [word for folder in folders for word in (client.git_dir_option, folder)]
            raise TaskfenceError(
                f"{cause}, as it is in {client.title}'s default sandbox.",
                Hint(
                    "Nothing was changed. The user can approve this one command outside the "
                    f"sandbox, run it in a terminal, or start {client.title} with the git "
                    "directory open",
                    [client.name, *options],
                ),
            )
    raise TaskfenceError(
        f"{cause}.",
        "Nothing was changed. Run it outside any sandbox, as a user who may write it.",
    )
