"""The few facts about a repository that decide what a git command line means."""

from __future__ import annotations

import os

from ..disk import FILE, FOLDER, read_file
from ..effects import ENTER, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell


def top_level(shell: Shell) -> str:
    """The root of the checkout that the shell stands in, or ""."""
    return nearest(shell, shell.cwd, [".git"])


def nearest(shell: Shell, folder: str, names: list[str]) -> str:
    """The first folder from this one up to its checkout's root that holds one of `names`."""
    while folder.startswith("/") and folder != "/":
        if any(shell.disk.kind(f"{folder}/{name}") for name in names):
            return folder
        if shell.disk.kind(f"{folder}/.git"):
            break
        folder = os.path.dirname(folder)
    return ""


def checkout_of(shell: Shell, git_dir: str) -> str:
    """The root of the checkout that a git directory belongs to."""
    path = shell.path(git_dir)
    if (pointer := read_file(f"{path}/gitdir").strip()) != UNKNOWN:
        return os.path.dirname(os.path.normpath(os.path.join(path, pointer)))
    return os.path.dirname(path) if path.endswith("/.git") else path


def current_branch(shell: Shell, folder: str) -> str:
    from taskfence.git.checkout import checkout_at, head_of

    top = nearest(shell, folder, [".git"])
    for change in reversed(shell.world.effects.refs):
        if change.kind == ENTER and nearest(shell, change.cwd, [".git"]) == top:
            return UNKNOWN if change.branch == "-" else change.branch
    return head_of(checkout)[0] if top and (checkout := checkout_at(top)) else UNKNOWN


def is_path(shell: Shell, word: str) -> bool:
    """Whether git takes a word that could be either for a path rather than a revision."""
    if UNKNOWN in word or _is_ref(shell, word):
        return False
    return (
        word.startswith((":", ".")) or "*" in word or "?" in word or bool(tracked_kind(shell, word))
    )


def tracked_kind(shell: Shell, word: str) -> str:
    """What a path is in the working tree or, if it was deleted there, in the index."""
    path, top = shell.path(word, follow=False), top_level(shell)
    if (kind := shell.disk.kind(path)) or not top:
        return kind
    # Each path in the index follows two bytes that give its length (but not in the rare version 4).
    index, name = read_file(f"{_git_dir(top)}/index"), path.removeprefix(top + "/")
    for kind, ending in ((FILE, "\0"), (FOLDER, "/")):
        if any(before[-2:-1] == "\0" for before in index.split(name + ending)[:-1]):
            return kind
    return ""


def _is_ref(shell: Shell, word: str) -> bool:
    own = _git_dir(top_level(shell))
    common = os.path.join(own, read_file(f"{own}/commondir").strip().replace(UNKNOWN, "."))
    packed = read_file(f"{common}/packed-refs")
    refs = (f"refs/heads/{word}", f"refs/tags/{word}")
    return any(os.path.isfile(f"{common}/{ref}") or f" {ref}\n" in packed for ref in refs)


def _git_dir(top: str) -> str:
    pointer = read_file(f"{top}/.git")
    return os.path.join(top, pointer[7:].strip() if pointer.startswith("gitdir:") else ".git")
