"""Making the clients' hooks work in a linked worktree or on an old branch, unseen by git."""

import hashlib
import os
import sys
from pathlib import Path

from taskfence.clients import Client
from taskfence.core.hints import Hint, with_hints
from taskfence.core.notices import SETTINGS_LOST, Notice
from taskfence.errors import TaskfenceError
from taskfence.git import hook_files, objects
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.install import clients
from taskfence.install.clients import CLIENTS
from taskfence.messages.notices import as_warnings
from taskfence.store import lapses, user_files
from taskfence.store.cache.board import open_board
from taskfence.system import storage

_IGNORE_FILE = ".gitignore"
_HEADER = (
    b"# Written by taskfence, so that the client's hooks work in this worktree.\n/.gitignore\n"
)


def equip(checkout: Checkout, worktree: Checkout) -> list[str]:
    """Returns warnings."""
    home, warnings = clients.home_of(checkout), []
    for client in clients.installed(home):
        source = Path(home.root, client.settings)
        try:
            if source.exists() and worktree.root != home.root:
                _supply(client, source.read_bytes(), worktree, client.worktree_needs)
            is_ready = is_equipped(client, worktree)
        except OSError:
            is_ready = False
        if not is_ready:
            warnings.append(lacks_hooks(client, home, worktree))
    return warnings


def equip_old_branch(home: Checkout) -> None:
    """Give a main checkout whose branch is older than the settings an ignored copy of them.

    Git overwrites that on the way back. A copy of settings that were never committed would be in
    the way of the stash that has them.
    """
    lost = lapses.lost_settings(home)
    lacking = [client for client in CLIENTS if client.settings in lost]
    if lacking and (board := open_board(home)) and board.trunk:
        for client in lacking:
            name = f"{board.trunk}:{client.settings}"
            blob = objects.find_blobs(home.git, [name]).get(name)
            if blob and not hook_files.is_tracked(home.git, client.settings):
                _supply(client, objects.read_blobs(home.git, [blob.id])[blob.id], home, "file")


def after_a_switch(folder: str) -> int:
    """What the post-checkout hook runs, if a client's settings are missing."""
    try:
        checkout = require_checkout(folder)
        if not checkout.name:
            equip_old_branch(checkout)
            lost = (Notice(SETTINGS_LOST, name) for name in lapses.lost_settings(checkout))
            sys.stderr.write(as_warnings(lost))
        elif not os.path.exists(f"{checkout.git_dir}/locked"):  # If it is, `start` equips it.
            for warning in equip(checkout, checkout):
                print(f"taskfence: {warning}", file=sys.stderr)
    except (TaskfenceError, OSError) as error:
        print(f"taskfence: could not check the clients' settings: {error}", file=sys.stderr)
    return 0


def unequip(worktree: Checkout) -> None:
    for client in CLIENTS:
        settings = Path(worktree.root, client.settings)
        if made := _equipment(worktree, client):
            for path in made:
                path.unlink()
            user_files.remove_if_empty(*settings.parents[: client.settings.count("/")])


def is_equipped(client: Client, worktree: Checkout) -> bool:
    return _has(client.worktree_needs, Path(worktree.root, client.settings))


def _has(needs: str, settings: Path) -> bool:
    if needs == "folder":
        return settings.parent.is_dir()
    return needs == "nothing" or clients.mentions_us(settings)


def is_equipment(worktree: Checkout, path: str) -> bool:
    """Whether `path` is an unchanged file that `equip` made, or a folder of nothing else."""
    target = Path(worktree.root, path)
    near = (each for each in CLIENTS if target.is_relative_to(worktree.root / _top(each)))
    made = {file for client in near for file in _equipment(worktree, client)}
    if made and target.is_dir():
        return all(each in made or each.is_dir() for each in target.rglob("*"))
    return target in made


def lacks_hooks(client: Client, home: Checkout, worktree: Checkout) -> str:
    git = ("git", "-C", home.root)
    commit = Hint(
        "Commit its settings, then merge that commit there",
        (*git, "add", client.settings),
        (*git, "commit", "-m", "Add taskfence's hooks", client.settings),
    )
    return with_hints(f"{client.title} has no taskfence hooks in {worktree.root}.", [commit])


def _supply(client: Client, data: bytes, worktree: Checkout, needs: str) -> None:
    settings = Path(worktree.root, client.settings)
    ignore_file = settings.with_name(_IGNORE_FILE)
    ours = _equipment(worktree, client)
    if not ours and _has(needs, settings):
        return
    if any(os.path.lexists(path) and path not in ours for path in (settings, ignore_file)):
        return
    if needs == "folder":
        user_files.write(ignore_file, _HEADER)
    else:
        user_files.write(ignore_file, _ignoring(settings, data))
        user_files.write(settings, data)


def _equipment(worktree: Checkout, client: Client) -> list[Path]:
    settings = Path(worktree.root, client.settings)
    ignore_file = settings.with_name(_IGNORE_FILE)
    rules = storage.read(str(ignore_file)) or b""
    if not rules.startswith(_HEADER) or len(rules) not in (len(_HEADER), len(_ignoring(settings))):
        return []
    is_unchanged = rules == _ignoring(settings, storage.read(str(settings)) or b"")
    if is_unchanged and not hook_files.is_tracked(worktree.git, client.settings):
        return [settings, ignore_file]
    return [ignore_file]


def _ignoring(settings: Path, data: bytes = b"") -> bytes:
    """The checksum tells later whether somebody has edited the copy."""
    return _HEADER + f"# sha256 {hashlib.sha256(data).hexdigest()}\n/{settings.name}\n".encode()


def _top(client: Client) -> Path:
    return Path(client.settings.partition("/")[0])
