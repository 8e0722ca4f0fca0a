"""The launcher: the one installed file that holds this machine's paths. Every hook leads to it."""

import json
import os
import shlex
import sys
from pathlib import Path

from taskfence.clients import CLIENTS, Client
from taskfence.clients.client import END, STOP, SUBAGENT_END
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import LAUNCHER
from taskfence.git.listing import BY_ANY_INDEX
from taskfence.install import hook_modules
from taskfence.store import hook_scripts, user_files
from taskfence.store.installation import GLOBAL_VARIABLE

CACHE_TAG = "CACHEDIR.TAG"

_PACKAGE = Path(hook_scripts.PACKAGE)
_GONE = (
    "taskfence: this repository is not guarded, since taskfence is no longer installed. "
    "Change no file until it is installed again and `taskfence init` has run here."
)
_GONE_GLOBALLY = (
    "taskfence: nothing is guarded or saved, since taskfence is no longer installed. The user can "
    "install it again, then run `taskfence init --global`, or `taskfence uninstall --global`."
)


def path(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, LAUNCHER)


def require_lasting_place(launcher: Path) -> None:
    """`uvx` and `pipx run` keep a program in a cache, which they empty at will.

    That will do only for a repository that is in a cache itself, as the demo's is.
    """
    found = _cache_around(Path(sys.prefix)) or _cache_around(_PACKAGE)
    if found and not _cache_around(launcher):
        raise TaskfenceError(
            f"this taskfence runs from the cache {found}, so its hooks would stop working when "
            "that is emptied.",
            "Nothing was changed. Install it with `uv tool install` or `pipx install`, then run "
            "`taskfence init`.",
        )


def install(launcher: Path, is_global: bool = False) -> None:
    user_files.write(_bytecode_path(launcher), hook_modules.packed())
    needs = [sys.executable, f"{_PACKAGE}/launch.py"]
    clients = CLIENTS.values()
    endings = (
        event
        for client in clients
        for event, kind in client.events.items()
        if kind in (STOP, END, SUBAGENT_END)
    )
    script = hook_scripts.render(
        "launcher",
        facts=json.dumps({"edition": hook_scripts.edition(), "needs": needs}),
        python=shlex.quote(sys.executable),
        packages=shlex.quote(str(_PACKAGE.parent)),
        bytecode=shlex.quote(str(_bytecode_path(launcher))),
        prelude=_search_for_a_repository() if is_global else "",
        listing=shlex.join(BY_ANY_INDEX),
        variable=GLOBAL_VARIABLE,
        writers=" | ".join(sorted({tool for client in clients for tool in client.file_tools})),
        endings=" | ".join(sorted(set(endings))),
        warnings="\n".join(_warning_that_it_is_gone(client, is_global) for client in clients),
    )
    user_files.write(launcher, os.fsencode(script), executable=True)


def uninstall(launcher: Path) -> None:
    for file in (launcher, _bytecode_path(launcher)):
        file.unlink(missing_ok=True)


def _search_for_a_repository() -> str:
    starts = (f"    {each.name}) tf_start={each.user_start_folder} ;;" for each in CLIENTS.values())
    before_output = (f'"{each.name} "' for each in CLIENTS.values() if each.hears_before_a_call)
    return hook_scripts.render(
        "find-repository",
        starts="\n".join(starts),
        before_output=" | ".join(before_output),
        variable=GLOBAL_VARIABLE,
    )


def _cache_around(place: Path) -> Path | None:
    """uv also tags each virtual environment, only so that backups leave it out."""
    tagged = (folder for folder in place.resolve().parents if (folder / CACHE_TAG).exists())
    return next((folder for folder in tagged if not (folder / "pyvenv.cfg").exists()), None)


def _warning_that_it_is_gone(client: Client, is_global: bool) -> str:
    """A branch of the launcher's `case`."""
    reply = hook_scripts.warning_reply(client, "%s", _GONE_GLOBALLY if is_global else _GONE)
    return f'    {client.name}) printf {shlex.quote(json.dumps(reply))} "$taskfence_event" ;;'


def _bytecode_path(launcher: Path) -> Path:
    return launcher.with_suffix(".bytecode")
