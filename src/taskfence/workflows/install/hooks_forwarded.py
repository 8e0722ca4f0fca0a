"""Shims in a folder of our own, for when the user's hooks folder is not ours to write in.

An included file overrides `core.hooksPath`, so the user's key stays as it is and a tool that sets
it again undoes nothing. Each shim passes its call on to the folder that the key names.
"""

from pathlib import Path

from taskfence.repo import storage
from taskfence.repo.checkout import Checkout
from taskfence.workflows.install import files, shims

NAME = "taskfence-hooks"

_CONFIG = f"{NAME}.config"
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
    included = f"{checkout.common_dir}/{_CONFIG}"
    checkout.git.run("config", "--file", included, "core.hooksPath", str(folder(checkout)))
    # The last value wins, and `git config --add` would join an earlier [include] section.
    _drop_include(checkout)
    config = Path(checkout.common_dir, "config")
    files.write(config, config.read_bytes().removesuffix(b"\n") + b"\n" + _INCLUDE)
    return warnings


def uninstall(checkout: Checkout) -> list[str]:
    _drop_include(checkout)
    Path(checkout.common_dir, _CONFIG).unlink(missing_ok=True)
    warnings = []
    for hook in storage.names_in(str(folder(checkout))):
        if hook in _ALWAYS + _ON_DEMAND and shims.is_shim(path := folder(checkout) / hook):
            warnings += shims.remove(path, hook)
    files.remove_if_empty(folder(checkout))
    return warnings


def _drop_include(checkout: Checkout) -> None:
    absent = 5
    checkout.git.run(
        "config", "--local", "--fixed-value", "--unset-all", "include.path", _CONFIG, ok=(0, absent)
    )
