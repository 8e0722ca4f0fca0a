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
