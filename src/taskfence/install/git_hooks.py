"""Putting shims where git runs them, with the user's own hooks running first, and undoing that.

In place: the shims go in the git directory's `hooks/`, and a hook that was there moves to a twin
folder.

Forwarding, when the user's hooks folder is not ours to write in: the shims go in a folder of our
own, and pass each call on. An included file overrides `core.hooksPath`, so the user's key stays as
it is, and a tool that sets it again undoes nothing.
"""

import hashlib
import os
import re
from pathlib import Path

from taskfence.git import config, hook_files
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import FORWARDING, HOOKS_PATH, is_shim
from taskfence.install import files, launcher
from taskfence.system import storage

GUARDED = ("pre-commit", "prepare-commit-msg", "pre-applypatch", "pre-push")
# These only bring the merge driver up to date sooner, so no hook of the user's is moved for them.
_FOLLOWING = ("post-commit", "post-merge", "pre-rebase")

_ALWAYS_FORWARDED = (
    *GUARDED,
    *("applypatch-msg", "post-applypatch", "pre-merge-commit", "commit-msg", "post-commit"),
    *("pre-rebase", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc"),
)
# These are rare, or slow git down, or change what it does merely by existing.
_FORWARDED_ON_DEMAND = (
    *("reference-transaction", "post-index-change", "push-to-checkout", "sendemail-validate"),
    *("pre-receive", "update", "proc-receive", "post-receive", "post-update"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)
# Of the shims that earlier releases wrote, without the line that names the hook.
_RELEASED_SHIMS = ("553d5443f021dadf05d2bca187f356eac4f5a430d30d64a0f054a6f8d1654e02",)
_CONFIG = f"{FORWARDING}.config"
_ABSOLUTE_CONFIG = f"{FORWARDING}.absolute.config"
_INCLUDE = f"[include]\n\tpath = {_CONFIG}\n".encode()


def install(checkout: Checkout) -> list[str]:
    """Returns warnings, as all that changes files here does."""
    hooks = Path(hook_files.default_folder(checkout))
    # A relative path counts as elsewhere even if it names `.git/hooks`: linked worktrees lack it.
    if Path(hook_files.users_setting(checkout)) == hooks and _is_ours_to_write(hooks):
        return _uninstall_forwarding(checkout) + _install_in_place(hooks)
    return _uninstall_in_place(hooks) + _install_forwarding(checkout)


def uninstall(checkout: Checkout) -> list[str]:
    for place in ("", "worktrees/*/"):  # What the shims leave beside each index.
        for marker in Path(checkout.common_dir).glob(f"{place}taskfence-judg*"):
            marker.unlink()
    hooks = Path(hook_files.default_folder(checkout))
    return _uninstall_forwarding(checkout) + _uninstall_in_place(hooks)


def to_forward(checkout: Checkout) -> list[str]:
    users = Path(checkout.root, hook_files.users_setting(checkout))
    in_use = (hook for hook in _FORWARDED_ON_DEMAND if (users / hook).is_file())
    return [*_ALWAYS_FORWARDED, *in_use]


def _is_ours_to_write(hooks: Path) -> bool:
    """Not if the folder is a link to another place, or if other hooks link to one of ours."""
    taken = {hooks / hook for hook in GUARDED}
    links = (path for path in hooks.glob("*") if path.is_symlink() and path not in taken)
    return not hooks.is_symlink() and not any(hooks / link.readlink() in taken for link in links)


def _install_in_place(hooks: Path) -> list[str]:
    warnings = []
    for hook in GUARDED:
        path, moved = Path(hook_files.slot(str(hooks), hook)), _twin(hooks) / hook
        if os.path.lexists(path) and not is_shim(path):
            if os.path.lexists(moved):
                saved = files.set_aside(moved, hooks)
                warnings.append(f"{path} replaced an earlier hook, which is kept as {saved.name}.")
            moved.parent.mkdir(exist_ok=True)
            path.rename(moved)
        warnings += _write_shim(path, hook)
    for hook in _FOLLOWING:
        path = Path(hook_files.slot(str(hooks), hook))
        if is_shim(path) or not os.path.lexists(path):
            warnings += _write_shim(path, hook)
    return warnings


def _uninstall_in_place(hooks: Path) -> list[str]:
    twin, warnings, homes = _twin(hooks), [], {}
    for hook in (*GUARDED, *_FOLLOWING):
        homes[hook] = Path(hook_files.slot(str(hooks), hook))
        for path in filter(is_shim, (hooks / hook, hooks / f"{hook}.legacy")):
            warnings += _remove_shim(path, hook)
    for name in storage.names_in(str(twin)):
        moved, home = twin / name, homes.get(name, hooks / name)
        if moved.is_symlink() and moved.readlink() == Path("../hooks", name):
            moved.unlink()
        elif os.path.lexists(home):
            saved = files.set_aside(moved, hooks)
            warnings.append(f"{home} is new, so the one from before is kept as {saved.name}.")
        else:
            hooks.mkdir(exist_ok=True)
            moved.rename(home)
    files.remove_if_empty(twin)
    return warnings


def _twin(hooks: Path) -> Path:
    """As deep as `hooks/`, so that relative links and `$(dirname "$0")/..` lead where they did."""
    return hooks.with_name("hooks.before-taskfence")


def _install_forwarding(checkout: Checkout) -> list[str]:
    warnings = []
    for hook in to_forward(checkout):
        warnings += _write_shim(Path(hook_files.forwarding_folder(checkout), hook), hook)
    _remove_override(checkout)
    _write_override(checkout)
    return warnings


def _uninstall_forwarding(checkout: Checkout) -> list[str]:
    _remove_override(checkout)
    folder, warnings = Path(hook_files.forwarding_folder(checkout)), []
    for hook in _ALWAYS_FORWARDED + _FORWARDED_ON_DEMAND:
        if is_shim(folder / hook):
            warnings += _remove_shim(folder / hook, hook)
    files.remove_if_empty(folder)
    return warnings


def _write_override(checkout: Checkout) -> None:
    """Linked worktrees need an absolute path. It yields to a relative one if the repository is
    moved or copied, which would otherwise lose all its hooks, the user's too, without a word."""
    absolute = hook_files.forwarding_folder(checkout)
    relative = os.path.join(".", os.path.relpath(absolute, checkout.main_root))
    here = re.sub(r"[\\*?\[]", r"\\\g<0>", checkout.common_dir)
    for file, key, value in (
        (_ABSOLUTE_CONFIG, HOOKS_PATH, absolute),
        (_CONFIG, HOOKS_PATH, relative),
        (_CONFIG, f"includeIf.gitdir:{here}.path", _ABSOLUTE_CONFIG),
        (_CONFIG, f"includeIf.gitdir:{here}/.path", _ABSOLUTE_CONFIG),
    ):
        config.set_in_file(checkout.git, f"{checkout.common_dir}/{file}", key, value)
    # The last value wins, and git itself would add this to an earlier [include] section.
    local = Path(checkout.common_dir, "config")
    files.write(local, local.read_bytes().removesuffix(b"\n") + b"\n" + _INCLUDE)


def _remove_override(checkout: Checkout) -> None:
    config.unset_local(checkout.git, "include.path", _CONFIG)
    for file in (_CONFIG, _ABSOLUTE_CONFIG):
        Path(checkout.common_dir, file).unlink(missing_ok=True)


def _shim(hook: str) -> bytes:
    if hook in _FOLLOWING:
        return launcher.shim(hook, GUARDED + _FOLLOWING, follows_rules=True)
    return launcher.shim(hook, GUARDED)


def _write_shim(path: Path, hook: str) -> list[str]:
    warnings = _save_edits(path, hook)
    files.write(path, _shim(hook), executable=True)
    return warnings


def _remove_shim(path: Path, hook: str) -> list[str]:
    warnings = _save_edits(path, hook)
    path.unlink(missing_ok=True)
    return warnings


def _save_edits(path: Path, hook: str) -> list[str]:
    script = files.read(path)
    nameless = (script or b"").replace(f"hook={hook}\n".encode(), b"")
    is_released = hashlib.sha256(nameless).hexdigest() in _RELEASED_SHIMS
    if not path.is_symlink() and (script in (None, _shim(hook)) or is_released):
        return []
    saved = files.set_aside(path, path.parent)
    return [f"{path} was not as this taskfence writes it, so it is kept as {saved.name}."]
