"""`.worktreeinclude`: ignored files, such as `.env`, of which each worktree gets a copy."""

import hashlib
import os
import shutil

from taskfence.core.layout import is_inside
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.git.working_tree import ignored_among
from taskfence.git.worktree_contents import untracked_matching
from taskfence.system import storage

LIST_FILE = ".worktreeinclude"

_BEING_COPIED = ""


def copy_into(worktree: Checkout, here: Checkout) -> list[str]:
    """Copies them once, and over no file. Returns their paths."""
    if not (home := _source(worktree, here)):
        return []
    with storage.Lock(f"{_record_file(worktree)}.lock"):
        record = _record(worktree)
        if record is None:
            record = dict.fromkeys(_wanted(worktree, home), _BEING_COPIED)
            # Written first, so that a copy which a kill cut short is made again.
            storage.publish(_record_file(worktree), storage.seal(record))
        pending = [path for path, digest in record.items() if digest == _BEING_COPIED]
        for path in pending:
            _copy(home, worktree, path)
            record[path] = _digest(f"{worktree.root}/{path}")
        storage.publish(_record_file(worktree), storage.seal(record))
    return pending


def copied_into(worktree: Checkout) -> list[str]:
    return list(_record(worktree) or ())


def spare_copies(worktree: Checkout, here: Checkout) -> set[str]:
    """The included files that can go with the worktree, because their originals remain.

    Those are our unchanged copies, and a client's copies that equal their originals.
    """
    known, main = _record(worktree) or {}, checkout_at(here.main_root)
    homes = [main] if main else [each for each in here.linked_worktrees() if not each.is_scratch]
    unchanged = {
        path
        for path in known
        if known[path] == _digest(f"{worktree.root}/{path}")
        and any(_outlives(f"{home.root}/{path}", worktree, path) for home in homes)
    }
    if not (home := _source(worktree, here)):
        return unchanged
    listed = untracked_matching(worktree.git, f"{home.root}/{LIST_FILE}")
    return unchanged | {
        path
        for path in set(listed) - unchanged
        if _digest(f"{worktree.root}/{path}") == _digest(f"{home.root}/{path}")
        and _outlives(f"{home.root}/{path}", worktree, path)
    }


def _outlives(original: str, worktree: Checkout, path: str) -> bool:
    """Whether the original survives the copy: it is not emptied, nor a link into the worktree."""
    copy = f"{worktree.root}/{path}"
    if is_inside(os.path.realpath(original), worktree.root):
        return False
    if os.path.islink(copy):
        return os.path.lexists(original)
    is_file = os.path.isfile(original) and os.path.isfile(copy)
    return is_file and (os.path.getsize(original) > 0 or os.path.getsize(copy) == 0)


def _source(worktree: Checkout, here: Checkout) -> Checkout | None:
    """Where to copy from: the main checkout, or `here` in a bare repository, if it has a list."""
    home = checkout_at(here.main_root) or here
    is_listing = home.root != worktree.root and os.path.isfile(f"{home.root}/{LIST_FILE}")
    return home if is_listing else None


def _wanted(worktree: Checkout, home: Checkout) -> list[str]:
    def has_room(path: str) -> bool:
        folder = os.path.dirname(f"{worktree.root}/{path}")
        return os.path.realpath(folder) == folder and not os.path.lexists(f"{worktree.root}/{path}")

    listed = ignored_among(home, untracked_matching(home.git, f"{home.root}/{LIST_FILE}"))
    # A secret that the worktree's branch does not ignore would soon be committed.
    return sorted(ignored_among(worktree, list(filter(has_room, listed))))


def _copy(home: Checkout, worktree: Checkout, path: str) -> None:
    source, target = f"{home.root}/{path}", f"{worktree.root}/{path}"
    try:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        storage.remove(target)
        if os.path.islink(source):
            os.symlink(_link_text(home, source), target)
        elif os.path.exists(source):
            os.close(os.open(target, os.O_CREAT, 0o600))  # Private until it has its mode.
            shutil.copy2(source, target)
    except OSError as error:
        raise TaskfenceError(
            f"cannot copy {path} into {worktree.root}: {error.strerror}.",
            f"Mend that, or take the file out of {LIST_FILE}, then try again.",
        ) from None


def _link_text(home: Checkout, link: str) -> str:
    """A relative link that leaves the checkout would lead elsewhere from a worktree."""
    text = os.readlink(link)
    target = os.path.normpath(os.path.join(os.path.dirname(link), text))
    return text if is_inside(target, home.root) else target


def _digest(file: str) -> str:
    if os.path.islink(file):
        return f"link to {os.readlink(file)}"
    if not os.path.isfile(file):
        return "no file"
    with open(file, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _record(worktree: Checkout) -> dict[str, str] | None:
    record: dict[str, str] | None = storage.unseal(storage.read(_record_file(worktree)))
    return record


def _record_file(worktree: Checkout) -> str:
    return f"{worktree.git_dir}/taskfence/included"
