"""Which file Gemini CLI writes. It corrects a tool's path only after the hook has seen it."""

from __future__ import annotations

import os

_FOLDERS_IT_SEARCHES = 50
# It skips folders by `.geminiignore` too, which is not read here, and so may get further than we.
_MOST_FOLDERS = 500


def corrected(cwd: str, name: str, may_search: bool) -> list[str]:
    """One path, unless a search finds several files that it could take."""
    name = _without_at_sign(cwd, name)
    path = _decoded(os.path.normpath(os.path.join(cwd, name)))
    if not may_search:
        return [path]
    # Such a path is decoded a second time, once it is known to exist.
    found = [path] if os.path.exists(path) else _files_ending_with(cwd, name)
    return [_decoded(each) for each in found] or [path]


def _without_at_sign(cwd: str, name: str) -> str:
    """A prompt mentions a file as `@path`, and models copy that."""
    bare = name[1:].lstrip("/\\")
    if not name.startswith("@") or not bare or os.path.exists(os.path.join(cwd, name)):
        return name
    first_part = name.replace("\\", "/").partition("/")[0]
    is_real = first_part != "@" and os.path.exists(os.path.join(cwd, first_part))
    return name if is_real else bare


def _decoded(path: str) -> str:
    """As JavaScript's `decodeURIComponent`: one bad escape leaves them all as they are."""
    if "%" not in path:
        return path
    import re
    from urllib.parse import unquote

    if re.search("%(?![0-9a-fA-F]{2})|%00", path):
        return path
    try:
        return os.path.normpath(unquote(path, errors="strict"))
    except UnicodeError:
        return path


def _files_ending_with(cwd: str, ending: str) -> list[str]:
    """Breadth first, past what git ignores."""
    wanted, folders, searched = os.path.basename(ending), [cwd], 0
    found: list[str] = []
    while folders and searched < (_FOLDERS_IT_SEARCHES if found else _MOST_FOLDERS):
        room = _FOLDERS_IT_SEARCHES - searched % _FOLDERS_IT_SEARCHES
        batch, folders = folders[:room], folders[room:]
        searched += len(batch)
        paths = _not_ignored(cwd, [path for each in batch for path in _entries(each, wanted)])
        found += [path for path in paths if path.endswith(ending) and os.path.isfile(path)]
        folders += filter(os.path.isdir, paths)
    return found


def _entries(folder: str, file_name: str) -> list[str]:
    """Its folders and its file of that name, without links."""
    try:
        with os.scandir(folder) as listing:
            return sorted(
                entry.path
                for entry in listing
                if not entry.is_symlink()
                and (entry.name != ".git" if entry.is_dir() else entry.name == file_name)
            )
    except OSError:
        return []


def _not_ignored(cwd: str, paths: list[str]) -> list[str]:
    from taskfence.git.checkout import checkouts_around
    from taskfence.git.working_tree import ignored_among

    checkout = next(checkouts_around(cwd), None)
    if checkout is None:
        return paths
    names = {checkout.relative(path): path for path in paths}
    ignored = ignored_among(checkout, names)
    return [path for name, path in names.items() if name not in ignored]
