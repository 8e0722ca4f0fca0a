"""A copy of the index, to see what a `git add` that has yet to run would stage."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.git.process import nul_joined
from taskfence.system import storage


@contextmanager
def index_after_adding(checkout: Checkout, paths: Collection[str]) -> Iterator[str]:
    """Gives its file."""
    copy = checkout.local(f"index-{os.getpid()}")
    try:
        if not storage.write(copy, storage.read(f"{checkout.git_dir}/index") or b""):
            remedy = "Make its folder writable, then try again."
            raise TaskfenceError(f"cannot write {copy}.", remedy)
        git = checkout.git.with_env(GIT_INDEX_FILE=copy)
        git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(paths))
        yield copy
    finally:
        storage.remove(copy)
