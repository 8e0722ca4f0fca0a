"""Copied as `sitecustomize.py` for every Python that runs in a scratch checkout.

An editable install names the real checkout by its absolute path. This points it at the scratch
one, and notes any module that was read from the real one all the same. It runs in the project's
Python, which may be old, and does not have taskfence.
"""

import atexit
import os
import sys


def _is_source(path: str, real: str) -> bool:
    """Not if it is part of an environment that lies in the checkout."""
    is_pythons = _is_inside(sys.base_prefix, real) and _is_inside(path, sys.base_prefix)
    return _is_inside(path, real) and not (is_pythons or "site-packages" in path[len(real) :])


def _is_inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder + "/")


def _redirect(real: str, scratch: str) -> None:
    def twin(path: str) -> str:
        found = os.path.realpath(path) if os.path.isabs(path) else path
        is_real = _is_source(found, real) and not found.startswith(scratch)
        return scratch + found[len(real) :] if is_real else path

    sys.path[:] = map(twin, sys.path)
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # The finder that setuptools writes.
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: twin(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(twin, paths)


def _note_strays(real: str, scratch: str, notes: str) -> None:
    for module in list(sys.modules.values()):
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        is_code = isinstance(file, str) and file.endswith(".py") and not file.startswith(scratch)
        if is_code and _is_source(str(file), real) and os.path.isdir(os.path.dirname(notes)):
            with open(notes, "ab") as opened:
                opened.write(os.fsencode(f"{file}\n"))
            return


def _run_the_one_that_this_hides(folder: str) -> None:
    sys.path[:] = [path for path in sys.path if path != folder]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


def _start() -> None:
    folder = os.path.dirname(__file__)
    real, scratch = (os.readlink(os.path.join(folder, name)) for name in ("real", "scratch"))
    _redirect(real, scratch)
    atexit.register(_note_strays, real, scratch, os.path.join(folder, "strays"))
    _run_the_one_that_this_hides(folder)


if __name__ == "sitecustomize":
    _start()
