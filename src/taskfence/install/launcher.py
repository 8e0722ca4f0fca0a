"""The scripts of `hooks/`: the launcher, and the shims and client commands that lead to it.

The launcher is the one installed file that holds this machine's paths.
"""

import __future__

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import taskfence
from taskfence.clients import Client
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import LAUNCHER
from taskfence.install import files
from taskfence.system import bytecode

_PACKAGE = Path(taskfence.__file__).parent
_ABOVE_THE_GUARDS = ("__main__", "api", "cli", "commands", "install", "tasks")


def path(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, LAUNCHER)


def install(checkout: Checkout) -> None:
    files.write(_bytecode_path(checkout), _packed_bytecode())
    script = _render(
        "launcher",
        python=shlex.quote(sys.executable),
        packages=shlex.quote(str(_PACKAGE.parent)),
        bytecode=shlex.quote(str(_bytecode_path(checkout))),
    )
    files.write(path(checkout), os.fsencode(script), executable=True)


def uninstall(checkout: Checkout) -> None:
    for file in (path(checkout), _bytecode_path(checkout)):
        file.unlink(missing_ok=True)


def shim(hook: str, guarded: Iterable[str], sequel: str = "") -> bytes:
    """`sequel` names a script that runs before the launcher, and may make that needless."""
    names, follow = shlex.quote(" ".join(guarded)), sequel and _render(sequel)
    return _render("git-hook", hook=hook, guarded=names, follow=follow).encode()


def client_command(client: Client, may_be_skipped: bool = False) -> str:
    command = plain_command(client, " after" if may_be_skipped else "")
    # Cursor appends a here-document, which would go to the last statement alone.
    return f"{{ {command}; }}" if client.lends_its_hooks else command


@cache
def plain_command(client: Client, moment: str = "") -> str:
    """With no `moment`, it is what the first release installed, which still serves."""
    script = _render("client-command", client=client.name, moment=moment, start=client.start_folder)
    lines = (line.strip() for line in script.splitlines())
    joined = " ".join(line for line in lines if not line.startswith("#"))
    return f"exec sh -c {shlex.quote(joined)}" if client.uses_any_shell else joined


def _render(name: str, **values: str) -> str:
    """A script, with its `@PLACEHOLDERS@` filled in."""
    shipped = _PACKAGE / "hooks"
    folder = shipped if shipped.is_dir() else _PACKAGE.parents[1] / "hooks"  # An editable install.
    text = (folder / name).read_text(encoding="utf-8")
    return re.sub(r"@([A-Z]+)@", lambda found: values[found[1].lower()], text)


def _bytecode_path(checkout: Checkout) -> Path:
    return path(checkout).with_suffix(".bytecode")


@cache
def _packed_bytecode() -> bytes:
    return bytecode.pack(_hook_modules())


def _hook_modules() -> Iterator[tuple[str, str]]:
    yield "__future__", __future__.__file__  # The one library module that a hook reads from disk.
    for source in sorted(map(str, _PACKAGE.rglob("*.py"))):
        parts = source.removeprefix(f"{_PACKAGE.parent}/").removesuffix(".py").split("/")
        if parts[1] not in _ABOVE_THE_GUARDS:
            yield ".".join(parts).removesuffix(".__init__"), source
