"""Making the clients' hooks work in a linked worktree, and leaving its `git status` clean."""

import hashlib
import os
from pathlib import Path

from taskfence.clients import Client
from taskfence.core.hints import Hint
from taskfence.git import hook_files
from taskfence.git.checkout import Checkout
from taskfence.install import clients, files
from taskfence.install.clients import CLIENTS
from taskfence.messages.hints import with_hints
from taskfence.system import storage

_IGNORE_FILE = ".gitignore"
_HEADER = (
    b"# Written by taskfence, so that the client's hooks work in this worktree.\n/.gitignore\n"
)


def exclude_worktrees(checkout: Checkout, folder: str) -> None:
    path = Path(checkout.main_root, folder)
    inside = os.path.relpath(path, checkout.main_root)
    if inside.split("/")[0] not in (".", ".."):
        files.exclude(checkout, f"{inside}/")


def equip(checkout: Checkout, worktree: Checkout) -> list[str]:
    """Returns warnings."""
    home, warnings = clients.home_of(checkout), []
    for client in clients.installed(home):
        source = Path(home.root, client.settings)
        try:
            if source.exists() and worktree.root != home.root:
                _supply(client, source, worktree)
            is_ready = is_equipped(client, worktree)
        except OSError:
            is_ready = False
        if not is_ready:
            warnings.append(lacks_hooks(client, home, worktree))
    return warnings


def unequip(worktree: Checkout) -> None:
    for client in CLIENTS:
        settings = Path(worktree.root, client.settings)
        if made := _equipment(worktree, client):
            for path in made:
                path.unlink()
            files.remove_if_empty(*settings.parents[: client.settings.count("/")])


def is_equipped(client: Client, worktree: Checkout) -> bool:
    settings = Path(worktree.root, client.settings)
    if client.worktree_needs == "folder":
        return settings.parent.is_dir()
    return client.worktree_needs == "nothing" or clients.mentions_us(settings)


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


def _supply(client: Client, source: Path, worktree: Checkout) -> None:
    settings = Path(worktree.root, client.settings)
    ignore_file = settings.with_name(_IGNORE_FILE)
    ours = _equipment(worktree, client)
    if not ours and is_equipped(client, worktree):
        return
    if any(os.path.lexists(path) and path not in ours for path in (settings, ignore_file)):
        return
    if client.worktree_needs == "folder":
        files.write(ignore_file, _HEADER)
    else:
        data = source.read_bytes()
        files.write(ignore_file, _ignoring(settings, data))
        files.write(settings, data)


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
