"""The variables with which Python imports the checkout that it runs in, whichever checkout of the
clone an editable install names. `python_site/sitecustomize.py` does the work."""

import os
import subprocess
from collections.abc import Mapping

from taskfence import system

_SITE = os.path.join(system.__path__[0], "python_site")


def added_to(env: Mapping[str, str], clone: str, root: str, strays: str = "") -> dict[str, str]:
    """`clone` is the common git directory. The file `strays` gets the names of modules that were
    read from another checkout all the same. What an outer taskfence set is replaced."""
    inherited = env["PYTHONPATH"].split(os.pathsep) if env.get("PYTHONPATH") else []
    return {
        **env,
        "PYTHONPATH": os.pathsep.join(dict.fromkeys([_SITE, *inherited])),
        "TASKFENCE_IMPORTS_CLONE": clone,
        "TASKFENCE_IMPORTS_FROM": root,
        "TASKFENCE_IMPORTS_STRAYS": strays,
    }


def are_needed(python: str, env: Mapping[str, str]) -> bool:
    """Whether this Python would read another checkout if `PYTHONPATH` were dropped from `env`."""
    argv = [python, "-E", os.path.join(_SITE, "sitecustomize.py")]
    try:
        probe = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except OSError:
        return False
    return b"redirected" in probe.stdout
