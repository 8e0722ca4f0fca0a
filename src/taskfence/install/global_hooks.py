"""The hooks in a user's own settings of each client, and what it takes to undo them exactly."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from taskfence.clients import CLIENTS, Client
from taskfence.core.hints import Hint, taskfence
from taskfence.errors import TaskfenceError
from taskfence.install import launcher
from taskfence.install.settings import Plugin, Settings, read_settings, restore
from taskfence.store import installation, user_files

Place = tuple[Client, Path]  # A user may have several profiles of a client, each in its folder.


@dataclass
class _Receipt:
    """By path: whose settings they are, and their text before, or None if there was no file."""

    clients: dict[str, str] = field(default_factory=dict)
    originals: dict[str, str | None] = field(default_factory=dict)
    new_folders: list[str] = field(default_factory=list)

    @classmethod
    def read(cls) -> "_Receipt":
        try:
            return cls(**json.loads(user_files.read(Path(installation.global_receipt())) or b"{}"))
        except (TypeError, ValueError):  # Then `uninstall` takes out only taskfence's entries.
            return cls()

    def save(self) -> None:
        user_files.write(Path(installation.global_receipt()), json.dumps(asdict(self)).encode())

    def note_folders_above(self, path: Path) -> None:
        self.new_folders += [str(each) for each in path.resolve().parents if not each.exists()]


def installed() -> list[Place]:
    """Those that `init --global` has guarded, even if their hooks are gone since."""
    noted = _Receipt.read().clients.items()
    hooked = [each for each in CLIENTS.values() if installation.has_global_hooks(each.user_file)]
    places = [(CLIENTS[name], Path(path)) for path, name in noted if name in CLIENTS]
    return list(dict.fromkeys([*places, *((each, Path(each.user_file)) for each in hooked)]))


def install(places: Sequence[Place]) -> None:
    """Finds every fault before it changes anything."""
    script = Path(installation.global_launcher())
    launcher.require_lasting_place(script)
    user_files.require_writable(script)
    found = dict(_planned(place, among=places) for place in places)
    changes = {each: data for each, data in found.items() if data != each.data}

    receipt = _Receipt.read()
    receipt.note_folders_above(script.parent)
    for each in found:
        receipt.clients[str(each.path)] = each.client.name
        receipt.note_folders_above(each.path)
        if not each.has_ours:
            receipt.originals[str(each.path)] = None if each.data is None else each.data.decode()
    script.parent.mkdir(parents=True, exist_ok=True)
    script.parent.chmod(0o700)  # The originals may hold keys.
    receipt.save()
    launcher.install(script, is_global=True)
    for each, data in changes.items():
        user_files.write(each.path, data)


def _planned(place: Place, among: Sequence[Place]) -> tuple[Settings | Plugin, bytes]:
    """The settings, and what they should hold. One client's file need not hold up the others."""
    try:
        with user_files.explaining_failures():
            settings = read_settings(*place, is_global=True)
        if (wanted := settings.with_ours()) != settings.data:
            user_files.require_writable(settings.path)
    except TaskfenceError as error:
        others = dict.fromkeys(f"--agent={each.name}" for each, _ in among if each != place[0])
        if not others:
            raise
        without = Hint(f"Or, to leave {place[0].title} out", taskfence("init", "--global", *others))
        raise TaskfenceError(error.cause, error.hint, without) from None
    return settings, wanted


def uninstall() -> list[str]:
    """Returns warnings. What it could not restore is kept for the next run."""
    receipt, warnings = _Receipt.read(), []
    for client, path in installed():
        try:
            if installation.has_global_hooks(path):
                user_files.require_writable(path)
                now = read_settings(client, path, is_global=True)
                restore(now, receipt.originals.get(str(path)))
        except TaskfenceError as error:
            warnings.append(str(error))
        else:
            receipt.clients.pop(str(path), None)
            receipt.originals.pop(str(path), None)
    script = Path(installation.global_launcher())
    launcher.uninstall(script)
    shutil.rmtree(installation.global_notes(), ignore_errors=True)
    if warnings:
        receipt.save()
    else:
        Path(installation.global_receipt()).unlink(missing_ok=True)
    user_files.remove_if_empty(script.parent, *map(Path, sorted(receipt.new_folders, reverse=True)))
    return warnings


def as_shown(path: Path) -> str:
    home = Path.home()
    return f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path)
