"""Git directories whose removal loses nothing."""

import os

from taskfence.git.hook_files import LAUNCHER
from taskfence.git.process import Git
from taskfence.system import storage


def checkout_of_module(git_dir: str) -> str:
    """The folder whose `.git` still points to a submodule's git directory, if there is one."""
    query = ("config", "--file", f"{git_dir}/config", "core.worktree")
    folder = Git(git_dir.partition("/.git/")[0]).run(*query, ok=(0, 1)).text
    folder = folder and os.path.normpath(os.path.join(git_dir, folder))
    return folder if folder and os.path.lexists(f"{folder}/.git") else ""


def is_all_pushed(git_dir: str) -> bool:
    """Whether a remote has its every commit. One with submodules of its own is not looked into."""
    if not os.path.isfile(f"{git_dir}/HEAD") or storage.names_in(f"{git_dir}/modules"):
        return False
    own = ("--ignore-missing", "HEAD", "--branches", "refs/stash", "--not", "--remotes", "--")
    place = (f"--git-dir={git_dir}", f"--work-tree={git_dir}")  # Its own work tree may be gone.
    return not Git(git_dir).run(*place, "rev-list", "--max-count=1", *own).text


def copied_at(git_dir: str, original: str) -> float:
    """When a git directory was copied from the other, or 0. A launcher names its first home."""
    launcher = f"{git_dir}/{LAUNCHER}"
    text, home = storage.read(launcher), os.fsencode(f"{original}/{LAUNCHER}")
    is_copy = git_dir != original and text and home in text
    return storage.changed_at(launcher) / 1e9 if is_copy else 0
