"""The one installed file that holds this machine's paths. Every hook goes through it."""

import os
import shlex
import sys
from pathlib import Path

from taskfence.repo.checkout import Checkout
from taskfence.workflows.install import files, templates

NAME = "taskfence-launcher"


def path(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, NAME)


def install(checkout: Checkout) -> None:
    script = templates.render(
        "launcher",
        python=shlex.quote(sys.executable),
        packages=shlex.quote(str(templates.PACKAGE.parent)),
    )
    files.write(path(checkout), os.fsencode(script), executable=True)
