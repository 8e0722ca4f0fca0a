"""Git's configuration."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.process import Git


def value(git: Git, key: str) -> str:
    return git.run("config", key, ok=(0, 1)).text


def is_true(git: Git, key: str) -> bool:
    return git.run("config", "--type=bool", key, ok=(0, 1)).text == "true"


def set_local(git: Git, key: str, text: str) -> None:
    git.run("config", "--local", key, text)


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
