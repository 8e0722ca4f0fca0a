"""The variables with which Python imports the checkout that it runs in, whichever checkout of the
clone an editable install names. `system/python_site/sitecustomize.py` does the work."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from glob import glob

from taskfence import system
from taskfence.core.layout import is_inside
from taskfence.git.checkout import Checkout
from taskfence.system import storage

_SITE = os.path.join(system.__path__[0], "python_site")
_INSTALL_FILES = ("lib/*/*-packages/*.pth", "lib/*/*-packages/__editable__*.py")
_ABSOLUTE_PATH = re.compile(r"""^/[^\0\n]*|(?<=')/[^\0']*|(?<=")/[^\0"]*""", re.MULTILINE)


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


def environments_in(root: str) -> list[str]:
    marks = glob("*/pyvenv.cfg", root_dir=root, include_hidden=True)
    return [os.path.join(root, os.path.dirname(mark)) for mark in marks]


def install_names_another_checkout(
    clone: Checkout, own: str, env: Mapping[str, str], environments: Iterable[str]
) -> bool:
    """Whether one of these `environments`, or one that `env` makes active, leads out of `own`."""
    roots = {own, clone.main_root, *(each.root for each in clone.linked_worktrees())}
    active = [env.get("VIRTUAL_ENV"), env.get("CONDA_PREFIX"), os.path.expanduser("~/.local")]
    for above in map(os.path.dirname, os.get_exec_path(env)):
        active += [above, *glob(f"{above}/versions/*")]  # Those behind pyenv's shims.
    for prefix in {os.path.realpath(each) for each in (*active, *environments) if each}:
        for path in _installed_paths(prefix):
            around = (folder for folder in (*roots, prefix) if is_inside(path, folder))
            if max(around, key=len, default=own) in roots - {own}:
                return True
    return False


def _installed_paths(prefix: str) -> Iterator[str]:
    for name in (name for files in _INSTALL_FILES for name in glob(files, root_dir=prefix)):
        text = os.fsdecode(storage.read(f"{prefix}/{name}") or b"")
        yield from map(os.path.realpath, _ABSOLUTE_PATH.findall(text))
