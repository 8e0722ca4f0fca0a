"""Python runs this first where `tasks/own_imports.py` has put it on `PYTHONPATH`.

An editable install names one checkout by its absolute path. This points it at the checkout in use.
It runs in the project's Python, which may be old, and does not have taskfence.
"""

import atexit
import os
import sys

_CLONE = os.environ.get("TASKFENCE_IMPORTS_CLONE", "")
_STARTED_IN = os.environ.get("TASKFENCE_IMPORTS_FROM", "")
_STRAYS = os.environ.get("TASKFENCE_IMPORTS_STRAYS", "")
_IS_A_TRIAL = bool(_STRAYS)
_ENVIRONMENTS = {os.path.realpath(prefix) for prefix in (sys.prefix, sys.base_prefix)}


def _is_a_checkout(folder: str) -> bool:
    """Asked of the disk, since an agent outlives any list of the clone's worktrees."""
    git_dir = os.path.join(folder, ".git")
    if os.path.isfile(git_dir):
        with open(git_dir, "rb") as pointer:
            git_dir = os.path.join(folder, os.fsdecode(pointer.read().strip()[len("gitdir: ") :]))
    elif not os.path.isdir(git_dir):
        return False
    git_dir = os.path.realpath(git_dir)
    return git_dir == _CLONE or os.path.dirname(git_dir) == _CLONE + "/worktrees"


def _checkout_of(path: str) -> str:
    """The nearest. An environment or another repository that lies in one is no part of it."""
    while path != _STARTED_IN and not _is_a_checkout(path):
        is_installed = path in _ENVIRONMENTS or path.endswith("/site-packages")
        if is_installed or path == "/" or os.path.isdir(path + "/.git"):
            return ""
        path = os.path.dirname(path)
    return path


def _twin(path: str, own: str) -> str:
    """Where `path` is in the checkout `own`, if it lies in another."""
    real = os.path.realpath(path) if os.path.isabs(path) else "/"
    root = _checkout_of(real)
    return own + real[len(root) :] if root not in ("", own) else path


def _has_code(path: str) -> bool:
    """An ignored folder is missing, a submodule empty. A finder names a module by its stem."""
    if os.path.isdir(path):
        return bool(os.listdir(path))
    return os.path.exists(path) or os.path.exists(path + ".py")


def _redirect(own: str) -> None:
    chosen = {os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep)}

    def moved(path: str) -> str:
        twin = _twin(path, own)
        return twin if twin != path and (_IS_A_TRIAL or _has_code(twin)) else path

    sys.path[:] = [path if path in chosen and not _IS_A_TRIAL else moved(path) for path in sys.path]
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):  # The finder that setuptools writes.
            mapping = getattr(module, "MAPPING", {})
            mapping.update({package: moved(path) for package, path in mapping.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)


def _checkout_in_use() -> str:
    """An agent may go on to another checkout, and run the tests there."""
    try:
        return _checkout_of(os.getcwd()) or _STARTED_IN
    except OSError:
        return _STARTED_IN


def _note_a_stray() -> None:
    """A module that was read from another checkout all the same."""
    files = (vars(m).get("__file__") for m in list(sys.modules.values()) if type(m) is type(sys))
    code = (file for file in files if isinstance(file, str) and file.endswith(".py"))
    for folder, file in {os.path.dirname(file): file for file in code}.items():
        is_own = file.startswith(_STARTED_IN + "/") or file == __file__
        if not is_own and _twin(folder, _STARTED_IN) != folder:
            if os.path.isdir(os.path.dirname(_STRAYS)):
                with open(_STRAYS, "ab") as notes:
                    notes.write(os.fsencode(file + "\n"))
            return


def _run_the_one_that_this_hides() -> None:
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
if __name__ == "sitecustomize":
    if _STARTED_IN:
        _redirect(_checkout_in_use())
    if _STRAYS:
        atexit.register(_note_a_stray)
    _run_the_one_that_this_hides()
