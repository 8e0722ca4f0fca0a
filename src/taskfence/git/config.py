"""Git's configuration."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.process import Git


def value(git: Git, key: str) -> str:
    return git.run("config", key, ok=(0, 1)).text


def is_true(git: Git, key: str) -> bool:
    return git.run("config", "--type=bool", key, ok=(0, 1)).text == "true"


def set_local(git: Git, key: str, text: str) -> None:
    git.run("config", "--local", key, text)


def add_local(git: Git, key: str, text: str) -> None:
    git.run("config", "--local", "--add", key, text)


def remove_local_section(git: Git, section: str) -> None:
    if git.settings(rf"^{section}\.[^.]*$", local=True):
        git.run("config", "--local", "--remove-section", section)


def unset_local(git: Git, key: str, text: str) -> None:
    """Remove one value of a key that may have several."""
    absent = 5
    git.run("config", "--local", "--fixed-value", "--unset-all", key, text, ok=(0, absent))


def set_in_file(git: Git, file: str, key: str, text: str) -> None:
    git.run("config", "--file", file, key, text)


def stored_paths(git: Git, key: str) -> list[str]:
    """Each value that a file gives a path, the one in force last."""
    query = ("config", "-z", "--show-scope", "--type=path", "--get-all")
    found = git.run(*query, key, ok=(0, 1)).fields
    return [path for scope, path in zip(found[::2], found[1::2], strict=True) if scope != "command"]


def is_worktrees_own(git: Git, key: str) -> bool:
    return git.run("config", "--show-scope", key, ok=(0, 1)).text.startswith("worktree")


def is_bare(git: Git) -> bool:
    return git.run("rev-parse", "--is-bare-repository").text == "true"


def version(git: Git) -> str:
    return git.run("version").text.removeprefix("git ")


def versions_on_path() -> dict[str, str]:
    """The version of each git on PATH, since an editor and a shell may run different ones."""
    import shutil
    import subprocess

    found = filter(None, (shutil.which("git", path=folder) for folder in os.get_exec_path()))
    asked = {
        program: subprocess.run([program, "version"], capture_output=True, errors="replace")
        for program in dict.fromkeys(map(os.path.realpath, found))
    }
    return {program: done.stdout.strip().removeprefix("git ") for program, done in asked.items()}


def is_at_least(version: str, oldest: tuple[int, int]) -> bool:
    import re

    return tuple(map(int, re.findall(r"\d+", version)[:2])) >= oldest
