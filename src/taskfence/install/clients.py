"""Adding taskfence to the clients' settings, and remembering enough to undo that exactly."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from taskfence import clients
from taskfence.clients import Client
from taskfence.core.hints import taskfence
from taskfence.core.text import did_you_mean
from taskfence.errors import TaskfenceError
from taskfence.git import config, hook_files
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.install.settings import read_settings, restore
from taskfence.store import installation, user_files
from taskfence.system import storage

# By path from the root: a file's content before `init`, or None if `init` made the file or folder.
Originals = dict[str, str | None]

CLIENTS = tuple(clients.CLIENTS.values())


def named(name: str) -> Client:
    known = clients.CLIENTS
    if client := known.get(name.strip().lower()):
        return client
    raise TaskfenceError(
        f"there is no client {name}.{did_you_mean(name, known)}",
        f"Choose from {', '.join(known)}.",
    )


def detected(root: Path) -> list[Client]:
    """Those that this repository shows traces of, that this user has run, or that run this."""
    return [
        each
        for each in CLIENTS
        if any((root / trace).exists() for trace in each.traces)
        or has_been_run(each)
        or any(map(os.environ.get, each.variables))
    ]


def has_been_run(client: Client) -> bool:
    """By this user. A folder that holds only the hooks of `init --global` shows nothing."""
    ours = Path(client.user_file)
    is_hooked = installation.has_global_hooks(ours)
    return any(
        not (is_hooked and ours.is_relative_to(folder))
        or any(not ours.is_relative_to(each) for each in folder.iterdir())
        for trace in client.home_traces
        if (folder := Path.home() / trace).is_dir()
    )


def init_command(client: Client) -> tuple[str, ...]:
    return taskfence("init", "--agent", client.name)


def home_of(checkout: Checkout) -> Checkout:
    """The main checkout, where clients look even from a worktree; a bare repository has none."""
    main = checkout_at(checkout.main_root) if checkout.name else None
    return main if main and not config.is_bare(main.git) else checkout


class SettingsPlan:
    """Making a plan finds every fault, and changes nothing."""

    def __init__(self, home: Checkout, chosen: Iterable[Client], is_local: bool) -> None:
        """A local plan leaves out the clients that have no settings but tracked ones."""
        self._home, self._is_local = home, is_local
        names = {client: _files_of(client, home, is_local) for client in chosen}
        self.clients = [client for client in names if names[client]]
        self._settings = {
            name: read_settings(client, Path(home.root, name))
            for client in names
            for name in names[client]
        }
        wanted = {name: settings.with_ours() for name, settings in self._settings.items()}
        self.changes = {
            name: data for name, data in wanted.items() if data != self._settings[name].data
        }
        user_files.require_writable(*(self._settings[name].path for name in self.changes))

    def apply(self) -> None:
        originals = _originals(self._home)
        for name, data in self.changes.items():
            before = self._settings[name]
            came_with_ours = name not in originals and hook_files.is_tracked(self._home.git, name)
            if came_with_ours or not before.has_ours:
                originals[name] = None if before.data is None else before.data.decode()
            new_folders = (up for up in Path(name).parents if not (self._home.root / up).exists())
            originals |= dict.fromkeys(map(str, new_folders))
            _save_originals(self._home, originals)
            user_files.write(before.path, data)
        for name, settings in self._settings.items():
            if self._is_local or name == settings.client.local_settings:
                user_files.exclude(self._home, name)
        _list_settings(self._home, self.clients)


def _files_of(client: Client, home: Checkout, is_local: bool) -> tuple[str, ...]:
    if not is_local:
        return client.files
    name = deciding_file(client)
    path = Path(home.root, name)
    if path.is_symlink() or hook_files.is_tracked(home.git, name):
        is_current = (found := read_settings(client, path)).with_ours() == found.data
        return (name,) if is_current else ()
    return (name,)


def deciding_file(client: Client) -> str:
    """The one settings file that is enough to guard the client."""
    return client.local_settings or client.settings


def _list_settings(home: Checkout, chosen: Iterable[Client]) -> None:
    names = {*installation.listed_settings(home), *map(deciding_file, chosen)}
    listed = (each for each in CLIENTS if deciding_file(each) in names)
    if lines := "".join(f"{each.worktree_needs} {deciding_file(each)}\n" for each in listed):
        user_files.write(Path(home.common_dir, installation.SETTINGS_LIST), lines.encode())


def make_visible(home: Checkout) -> None:
    """Undo what a local plan did to keep the settings out of commits."""
    for client in CLIENTS:
        user_files.unexclude(home, client.settings)


def installed(home: Checkout) -> list[Client]:
    """The clients that `init` has guarded, even if their settings are broken or gone since."""
    changed = {*_originals(home), *installation.listed_settings(home)}
    return [
        client
        for client in CLIENTS
        if any(name in changed or mentions_us(Path(home.root, name)) for name in client.files)
    ]


def uninstall(home: Checkout) -> list[str]:
    """Returns warnings."""
    originals, warnings, unfinished = _originals(home), [], {}
    for client in CLIENTS:
        for name in client.files:
            path = Path(home.root, name)
            if not mentions_us(path):
                continue
            try:
                if name in originals or not hook_files.is_tracked(home.git, name):
                    restore(read_settings(client, path), originals.get(name))
            except TaskfenceError as error:
                warnings.append(str(error))
                unfinished[name] = originals.get(name)
                continue
            if mentions_us(path) and hook_files.is_tracked(home.git, name):
                warnings.append(f"{name} came with the repository. Its hooks stay, and do nothing.")
        if client.local_settings:
            user_files.unexclude(home, client.local_settings)
    make_visible(home)
    Path(home.common_dir, installation.SETTINGS_LIST).unlink(missing_ok=True)
    user_files.remove_if_empty(*(Path(home.root, name) for name in sorted(originals, reverse=True)))
    _save_originals(home, unfinished)
    return warnings


def mentions_us(path: Path) -> bool:
    return hook_files.LAUNCHER in os.fsdecode(storage.read(str(path)) or b"")


def _originals(home: Checkout) -> Originals:
    try:
        return dict(json.loads(user_files.read(_originals_file(home)) or b"{}"))
    except (TypeError, ValueError):
        return {}


def _save_originals(home: Checkout, originals: Originals) -> None:
    if originals:
        user_files.write(_originals_file(home), json.dumps(originals, indent=2).encode())
    else:
        _originals_file(home).unlink(missing_ok=True)


def _originals_file(home: Checkout) -> Path:
    return Path(home.common_dir, "taskfence-originals.json")
