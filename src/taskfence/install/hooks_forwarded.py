"""Shims in a folder of our own, for when the user's hooks folder is not ours to write in.

An included file overrides `core.hooksPath`, so the user's key stays as it is and a tool that sets
it again undoes nothing. Each shim passes its call on to the folder that the key names.
"""

import os
import re
from pathlib import Path

from taskfence.git.checkout import Checkout
from taskfence.install import files, shims
from taskfence.system import storage

NAME = "taskfence-hooks"

_CONFIG = f"{NAME}.config"
_ABSOLUTE_CONFIG = f"{NAME}.absolute.config"
_INCLUDE = f"[include]\n\tpath = {_CONFIG}\n".encode()
_ALWAYS = (
    *shims.GUARDED,
    *("applypatch-msg", "post-applypatch", "pre-merge-commit", "commit-msg", "post-commit"),
    *("pre-rebase", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc"),
)
# These are rare, or slow git down, or change what it does merely by existing.
_ON_DEMAND = (
    *("reference-transaction", "post-index-change", "push-to-checkout", "sendemail-validate"),
    *("pre-receive", "update", "proc-receive", "post-receive", "post-update"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)


def folder(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, NAME)


def hooks_for(users_folder: Path) -> list[str]:
    return [*_ALWAYS, *(hook for hook in _ON_DEMAND if (users_folder / hook).is_file())]


def install(checkout: Checkout, users_folder: Path) -> list[str]:
    warnings = []
    for hook in hooks_for(users_folder):
        warnings += shims.write(folder(checkout) / hook, hook)
    _write_override(checkout)
    # The last value wins, and `git config --add` would join an earlier [include] section.
    _drop_include(checkout)
    config = Path(checkout.common_dir, "config")
    files.write(config, config.read_bytes().removesuffix(b"\n") + b"\n" + _INCLUDE)
    return warnings


def uninstall(checkout: Checkout) -> list[str]:
    _drop_include(checkout)
    _remove_override(checkout)
    warnings = []
    for hook in storage.names_in(str(folder(checkout))):
        if hook in _ALWAYS + _ON_DEMAND and shims.is_shim(path := folder(checkout) / hook):
            warnings += shims.remove(path, hook)
    files.remove_if_empty(folder(checkout))
    return warnings


def _write_override(checkout: Checkout) -> None:
    """Linked worktrees need an absolute path. It yields to a relative one if the repository is
    moved or copied, which would otherwise lose all its hooks, the user's too, without a word."""
    _remove_override(checkout)
    here = re.sub(r"[\\*?\[]", r"\\\g<0>", checkout.common_dir)
    relative = os.path.join(".", os.path.relpath(folder(checkout), checkout.main_root))
    for file, key, value in (
        (_ABSOLUTE_CONFIG, "core.hooksPath", str(folder(checkout))),
        (_CONFIG, "core.hooksPath", relative),
        (_CONFIG, f"includeIf.gitdir:{here}.path", _ABSOLUTE_CONFIG),
        (_CONFIG, f"includeIf.gitdir:{here}/.path", _ABSOLUTE_CONFIG),
    ):
        checkout.git.run("config", "--file", f"{checkout.common_dir}/{file}", key, value)


def _remove_override(checkout: Checkout) -> None:
    for file in (_CONFIG, _ABSOLUTE_CONFIG):
        Path(checkout.common_dir, file).unlink(missing_ok=True)


def _drop_include(checkout: Checkout) -> None:
    absent = 5
    checkout.git.run(
        "config", "--local", "--fixed-value", "--unset-all", "include.path", _CONFIG, ok=(0, absent)
    )
