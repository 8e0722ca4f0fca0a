"""The one installed file that holds this machine's paths. Every hook goes through it."""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from taskfence.git.checkout import Checkout
from taskfence.install import files, templates
from taskfence.system import bytecode

NAME = "taskfence-launcher"

_HOOK_PACKAGES = ("clients", "core", "git", "guards", "messages", "shell", "store", "system")


def path(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, NAME)


def install(checkout: Checkout) -> None:
    files.write(_bytecode_path(checkout), bytecode.pack(_hook_modules()))
    script = templates.render(
        "launcher",
        python=shlex.quote(sys.executable),
        packages=shlex.quote(str(templates.PACKAGE.parent)),
        bytecode=shlex.quote(str(_bytecode_path(checkout))),
    )
    files.write(path(checkout), os.fsencode(script), executable=True)


def uninstall(checkout: Checkout) -> None:
    for file in (path(checkout), _bytecode_path(checkout)):
        file.unlink(missing_ok=True)


def _bytecode_path(checkout: Checkout) -> Path:
    return path(checkout).with_suffix(".bytecode")


def _hook_modules() -> Iterator[tuple[str, str]]:
    for package in _HOOK_PACKAGES:
        for source in sorted((templates.PACKAGE / package).rglob("*.py")):
            parts = source.relative_to(templates.PACKAGE.parent).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__"), str(source)
