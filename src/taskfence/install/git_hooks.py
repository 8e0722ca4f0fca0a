"""Putting shims where git runs them, with the user's own hooks running first, and undoing that.

In place: the shims go in the git directory's `hooks/`, and a hook that was there moves to a twin
folder.

Forwarding, when the user's hooks folder is not ours to write in: the shims go in a folder of our
own, and pass each call on. An included file overrides `core.hooksPath`, so the user's key stays as
it is, and a tool that sets it again undoes nothing.

Either way, git's configuration names a second set, which acts when a hook manager has displaced the
first. Where every git reads that, there is no first set: hook files are left to other tools.
"""

import fcntl
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from taskfence.core.text import listed
from taskfence.git import config, hook_files
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import FOLLOWING, FORWARDING, GATES, GUARDED, HOOKS_PATH, is_shim
from taskfence.install import shims
from taskfence.store import user_files
from taskfence.system import storage

_ALWAYS_FORWARDED = (
    *(*GUARDED, "pre-commit"),
    *("applypatch-msg", "post-applypatch", "pre-merge-commit", "commit-msg", "post-commit"),
    *("pre-rebase", "post-checkout", "post-merge", "post-rewrite", "pre-auto-gc"),
)
# These are rare, or slow git down, or change what it does merely by existing.
_FORWARDED_ON_DEMAND = (
    *("reference-transaction", "post-index-change", "push-to-checkout", "sendemail-validate"),
    *("pre-receive", "update", "proc-receive", "post-receive", "post-update"),
    *("p4-changelist", "p4-prepare-changelist", "p4-post-changelist", "p4-pre-submit"),
)
_LEFT_TO_OTHERS = [hook for hook in _ALWAYS_FORWARDED if hook not in (*GUARDED, *FOLLOWING)]
_CONFIG = f"{FORWARDING}.config"
_ABSOLUTE_CONFIG = f"{FORWARDING}.absolute.config"
_INCLUDE = f"[include]\n\tpath = {_CONFIG}\n".encode()
_GATES_CONFIG = f"{GATES}/config"


def install(checkout: Checkout) -> list[str]:
    """Returns warnings, as all that changes files here does."""
    hooks = Path(hook_files.default_folder(checkout))
    warnings = _install_gates(checkout)
    is_sharing = _twin(hooks).exists() or Path(hook_files.forwarding_folder(checkout)).exists()
    if not is_sharing and not hook_files.gits_without_configured_hooks():
        return warnings + _uninstall_in_place(checkout)
    # A relative path counts as elsewhere even if it names `.git/hooks`: linked worktrees lack it.
    is_default = Path(hook_files.users_setting(checkout)) == hooks
    # In a fresh clone, husky sets that path only when the packages are installed.
    if is_default and _is_ours_to_write(hooks) and not Path(checkout.root, ".husky").is_dir():
        return warnings + _uninstall_forwarding(checkout) + _install_in_place(checkout)
    warnings += _uninstall_in_place(checkout) + _install_forwarding(checkout)
    _remove_override(checkout)
    _write_override(checkout)
    return warnings


def reinstate(checkout: Checkout, folder: str) -> None:
    """Put shims back in front of the hooks that replaced them. Each git guard does this."""
    is_forwarding = folder == hook_files.forwarding_folder(checkout)
    try:
        with open(f"{checkout.common_dir}/{hook_files.LAUNCHER}", "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Two at once could move a shim over the new hook.
            warnings = (_install_forwarding if is_forwarding else _install_in_place)(checkout)
    except OSError as error:
        warnings = [f"could not put its git hooks back: {error}"]
    for warning in warnings:
        print(f"taskfence: {warning}", file=sys.stderr)


def uninstall(checkout: Checkout) -> list[str]:
    for place in ("", "worktrees/*/"):  # What the shims leave beside each index.
        for marker in Path(checkout.common_dir).glob(f"{place}taskfence-judg*"):
            marker.unlink()
    warnings = _uninstall_gates(checkout) + _uninstall_in_place(checkout)
    return warnings + _uninstall_forwarding(checkout)


def to_forward(checkout: Checkout) -> list[str]:
    users = _users_folder(checkout)
    in_use = (hook for hook in _FORWARDED_ON_DEMAND if (users / hook).is_file())
    return [*_ALWAYS_FORWARDED, *in_use]


def _is_ours_to_write(hooks: Path) -> bool:
    """Not if the folder is a link to another place, or if other hooks link to one of ours."""
    taken = {hooks / hook for hook in GUARDED}
    links = (path for path in hooks.glob("*") if path.is_symlink() and path not in taken)
    return not hooks.is_symlink() and not any(hooks / link.readlink() in taken for link in links)


def _install_gates(checkout: Checkout) -> list[str]:
    hooks, warnings = (*GUARDED, *FOLLOWING), []
    for hook in hooks:
        gate = Path(hook_files.gate(checkout, hook))
        warnings += shims.write(checkout, gate, shims.text(hook))
    user_files.write(
        Path(checkout.common_dir, _GATES_CONFIG), hook_files.configuration(hooks).encode()
    )
    config.unset_local(checkout.git, "include.path", _GATES_CONFIG)
    config.add_local(checkout.git, "include.path", _GATES_CONFIG)
    return warnings


def _uninstall_gates(checkout: Checkout) -> list[str]:
    config.unset_local(checkout.git, "include.path", _GATES_CONFIG)
    Path(checkout.common_dir, _GATES_CONFIG).unlink(missing_ok=True)
    folder, warnings = Path(checkout.common_dir, GATES), []
    for hook in _ALWAYS_FORWARDED:
        warnings += _remove_shims(checkout, folder, hook, heir=folder / hook)
    user_files.remove_if_empty(folder)
    return warnings


def _install_in_place(checkout: Checkout) -> list[str]:
    hooks = Path(hook_files.default_folder(checkout))
    warnings = [warning for hook in _LEFT_TO_OTHERS for warning in _give_back(checkout, hook)]
    for hook in GUARDED:
        moved = _twin(hooks) / hook
        warnings += _clear_slot(hooks, hook, moved) + _fill_slot(checkout, hooks, hook, [moved])
    for hook in FOLLOWING:
        warnings += _fill_slot(checkout, hooks, hook, [])
    return warnings


def _clear_slot(folder: Path, hook: str, moved: Path) -> list[str]:
    """Another's hook goes to `moved`, where the shim runs it."""
    path, warnings = Path(hook_files.slot(str(folder), hook)), []
    if is_shim(path):
        return []
    earlier = storage.read(str(moved))
    if shims.is_lfs_script(earlier):  # LFS took the shim for this, and has replaced or removed it.
        moved.unlink()
    if os.path.lexists(path):
        if os.path.lexists(moved) and earlier != storage.read(str(path)):
            saved = user_files.set_aside(moved, folder)
            warnings.append(f"{path} replaced an earlier hook, which is kept as {saved.name}.")
        storage.make_folder(str(moved.parent))
        path.replace(moved)
    return warnings


def _fill_slot(checkout: Checkout, folder: Path, hook: str, behind: Iterable[Path]) -> list[str]:
    """Unless another's hook is there. `behind` has the hooks that the shim will run."""
    path, warnings = Path(hook_files.slot(str(folder), hook)), []
    if is_shim(renamed := folder / f"{hook}.old"):  # By lefthook, which never runs it.
        warnings += shims.remove(checkout, renamed, heir=renamed)
    if os.path.lexists(path) and not is_shim(path):
        return warnings
    hidden = next(filter(None, (storage.read(str(each)) for each in behind)), b"")
    shim = shims.text(hook, hidden if path.name == hook else None)
    return warnings + shims.write(checkout, path, shim)


def _uninstall_in_place(checkout: Checkout) -> list[str]:
    twin = _twin(Path(hook_files.default_folder(checkout)))
    names = dict.fromkeys([*_ALWAYS_FORWARDED, *storage.names_in(str(twin))])
    warnings = [warning for name in names for warning in _give_back(checkout, name)]
    user_files.remove_if_empty(twin)
    return warnings


def _give_back(checkout: Checkout, name: str) -> list[str]:
    """Remove the shim of this name, and put back what was moved for it."""
    hooks = Path(hook_files.default_folder(checkout))
    moved, home = _twin(hooks) / name, Path(hook_files.slot(str(hooks), name))
    if moved.is_symlink() and moved.readlink() == Path("../hooks", name):  # Only a neighbour.
        moved.unlink()
    warnings = _remove_shims(checkout, hooks, name, heir=moved if moved.exists() else home)
    if os.path.lexists(moved) and os.path.lexists(home):
        saved = user_files.set_aside(moved, hooks)
        warnings.append(f"{home} is new, so the one from before is kept as {saved.name}.")
    elif os.path.lexists(moved):
        hooks.mkdir(exist_ok=True)
        moved.rename(home)
    return warnings


def _twin(hooks: Path) -> Path:
    """As deep as `hooks/`, so that relative links and `$(dirname "$0")/..` lead where they did."""
    return hooks.with_name("hooks.before-taskfence")


def _install_forwarding(checkout: Checkout) -> list[str]:
    folder, users = Path(hook_files.forwarding_folder(checkout)), _users_folder(checkout)
    warnings = []
    for hook in to_forward(checkout):
        moved = folder / f"{hook}.before-taskfence"
        warnings += _clear_slot(folder, hook, moved)
        warnings += _fill_slot(checkout, folder, hook, [moved, users / hook])
    return warnings


def _uninstall_forwarding(checkout: Checkout) -> list[str]:
    """What other tools put in our folder goes where they would have put it, if that is free."""
    _remove_override(checkout)
    folder, users = Path(hook_files.forwarding_folder(checkout)), _users_folder(checkout)
    warnings = []
    for hook in _ALWAYS_FORWARDED + _FORWARDED_ON_DEMAND:
        warnings += _remove_shims(checkout, folder, hook, heir=users / hook)
        for theirs in (folder / hook, folder / f"{hook}.before-taskfence"):
            if theirs.is_file() and user_files.read(users / hook) in (None, theirs.read_bytes()):
                user_files.write(users / hook, theirs.read_bytes(), executable=True)
                theirs.unlink()
    user_files.remove_if_empty(folder)
    if others := sorted(storage.names_in(str(folder))):
        warnings.append(f"git no longer runs what is left in {folder}: {listed(others)}.")
    return warnings


def _users_folder(checkout: Checkout) -> Path:
    return Path(checkout.root, hook_files.users_setting(checkout))


def _remove_shims(checkout: Checkout, folder: Path, hook: str, heir: Path) -> list[str]:
    """Under each name that a hook manager may have given it."""
    places = (folder / f"{hook}{suffix}" for suffix in ("", ".legacy", ".old"))
    found = [path for path in places if is_shim(path)]
    return [warning for path in found for warning in shims.remove(checkout, path, heir)]


def _write_override(checkout: Checkout) -> None:
    """Point `core.hooksPath` at the forwarding folder.

    Linked worktrees need an absolute path. In a moved or copied repository that path would be
    wrong and no hook would run, so it applies only here, and a relative one anywhere else.
    """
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
    user_files.write(local, local.read_bytes().removesuffix(b"\n") + b"\n" + _INCLUDE)


def _remove_override(checkout: Checkout) -> None:
    config.unset_local(checkout.git, "include.path", _CONFIG)
    for file in (_CONFIG, _ABSOLUTE_CONFIG):
        Path(checkout.common_dir, file).unlink(missing_ok=True)
