"""Putting shims where git runs them, with the user's own hooks running first, and undoing that.

In place: the shims go in the git directory's `hooks/`, and a hook that was there moves to a twin
folder.

Forwarding, when the user's hooks folder is not ours to write in: the shims go in a folder of our
own, and pass each call on. An included file overrides `core.hooksPath`, so the user's key stays as
it is, and a tool that sets it again undoes nothing.

Either way, git's configuration names a second set, which acts when a hook manager has displaced the
first. Where every git reads that, no file or key of the user's is touched at all.
"""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from taskfence.core.text import listed
from taskfence.git import config, hook_files
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import FORWARDING, GATES, GUARDED, HOOKS_PATH, is_shim
from taskfence.install import files, launcher
from taskfence.system import storage

# These refuse nothing, so no hook of the user's is moved for them. Each has its script in `hooks/`.
_FOLLOWING = {
    **dict.fromkeys(("post-commit", "post-merge", "pre-rebase"), "follow-rules"),
    "post-checkout": "keep-settings",
}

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
_GATES_CONFIG = f"{GATES}/config"
# Lefthook takes a hook with its name in it for its own. Any other it renames, and fails if it has
# renamed one before.
_LEFTHOOK = b"LEFTHOOK"
_FOR_LEFTHOOK = b"# This runs the script of LEFTHOOK, which may replace it.\n"


def install(checkout: Checkout) -> list[str]:
    """Returns warnings, as all that changes files here does."""
    hooks = Path(hook_files.default_folder(checkout))
    is_sharing = _twin(hooks).exists() or Path(hook_files.forwarding_folder(checkout)).exists()
    if not is_sharing and not hook_files.gits_without_configured_hooks():
        return _install_gates(checkout, [*GUARDED, *_FOLLOWING]) + _install_where_free(checkout)
    warnings = _install_gates(checkout, GUARDED)
    # A relative path counts as elsewhere even if it names `.git/hooks`: linked worktrees lack it.
    is_default = Path(hook_files.users_setting(checkout)) == hooks
    # In a fresh clone, husky sets that path only when the packages are installed.
    if is_default and _is_ours_to_write(hooks) and not Path(checkout.root, ".husky").is_dir():
        return warnings + _uninstall_forwarding(checkout) + _install_in_place(hooks)
    return warnings + _uninstall_in_place(hooks) + _install_forwarding(checkout)


def uninstall(checkout: Checkout) -> list[str]:
    for place in ("", "worktrees/*/"):  # What the shims leave beside each index.
        for marker in Path(checkout.common_dir).glob(f"{place}taskfence-judg*"):
            marker.unlink()
    hooks = Path(hook_files.default_folder(checkout))
    return _uninstall_gates(checkout) + _uninstall_forwarding(checkout) + _uninstall_in_place(hooks)


def to_forward(checkout: Checkout) -> list[str]:
    users = Path(checkout.root, hook_files.users_setting(checkout))
    in_use = (hook for hook in _FORWARDED_ON_DEMAND if (users / hook).is_file())
    return [*_ALWAYS_FORWARDED, *in_use]


def _is_ours_to_write(hooks: Path) -> bool:
    """Not if the folder is a link to another place, or if other hooks link to one of ours."""
    taken = {hooks / hook for hook in GUARDED}
    links = (path for path in hooks.glob("*") if path.is_symlink() and path not in taken)
    return not hooks.is_symlink() and not any(hooks / link.readlink() in taken for link in links)


def _install_gates(checkout: Checkout, hooks: Sequence[str]) -> list[str]:
    warnings = _uninstall_gates(checkout)
    for hook in hooks:
        warnings += _write_shim(Path(hook_files.gate(checkout, hook)), hook)
    files.write(Path(checkout.common_dir, _GATES_CONFIG), hook_files.configuration(hooks).encode())
    config.add_local(checkout.git, "include.path", _GATES_CONFIG)
    return warnings


def _uninstall_gates(checkout: Checkout) -> list[str]:
    config.unset_local(checkout.git, "include.path", _GATES_CONFIG)
    Path(checkout.common_dir, _GATES_CONFIG).unlink(missing_ok=True)
    return _remove_shims(Path(checkout.common_dir, GATES), [*GUARDED, *_FOLLOWING])


def _install_where_free(checkout: Checkout) -> list[str]:
    """For the older git that an editor may have built in."""
    hooks = Path(hook_files.default_folder(checkout))
    return _fill_free_slots(hooks, [*GUARDED, *_FOLLOWING]) if _is_ours_to_write(hooks) else []


def _install_in_place(hooks: Path) -> list[str]:
    warnings = []
    for hook in GUARDED:
        warnings += _take_slot(hooks, hook, _twin(hooks) / hook)
    return warnings + _fill_free_slots(hooks, _FOLLOWING)


def _take_slot(folder: Path, hook: str, moved: Path) -> list[str]:
    """What stands there goes to `moved`, where the shim runs it."""
    path, warnings = Path(hook_files.slot(str(folder), hook)), _remove_renamed(folder, hook)
    if os.path.lexists(path) and not is_shim(path):
        if os.path.lexists(moved) and storage.read(str(moved)) != storage.read(str(path)):
            saved = files.set_aside(moved, folder)
            warnings.append(f"{path} replaced an earlier hook, which is kept as {saved.name}.")
        storage.make_folder(str(moved.parent))
        path.replace(moved)
    runs_lefthook = _LEFTHOOK in (storage.read(str(moved)) or b"")
    return warnings + _write_shim(path, hook, _FOR_LEFTHOOK * runs_lefthook)


def _fill_free_slots(folder: Path, hooks: Iterable[str]) -> list[str]:
    warnings = []
    for hook in hooks:
        path = Path(hook_files.slot(str(folder), hook))
        warnings += _remove_renamed(folder, hook)
        if is_shim(path) or not os.path.lexists(path):
            warnings += _write_shim(path, hook)
    return warnings


def _remove_renamed(folder: Path, hook: str) -> list[str]:
    """Lefthook renames a shim, and never runs it."""
    return _remove_shim(old, hook) if is_shim(old := folder / f"{hook}.old") else []


def _uninstall_in_place(hooks: Path) -> list[str]:
    twin, warnings, homes = _twin(hooks), [], {}
    for hook in (*GUARDED, *_FOLLOWING):
        homes[hook] = Path(hook_files.slot(str(hooks), hook))
        for path in filter(is_shim, _places(hooks, hook)):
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
    folder, warnings = Path(hook_files.forwarding_folder(checkout)), []
    for hook in to_forward(checkout):
        warnings += _take_slot(folder, hook, folder / f"{hook}.before-taskfence")
    _remove_override(checkout)
    _write_override(checkout)
    return warnings


def _uninstall_forwarding(checkout: Checkout) -> list[str]:
    _remove_override(checkout)
    folder = Path(hook_files.forwarding_folder(checkout))
    warnings = _remove_shims(folder, _ALWAYS_FORWARDED + _FORWARDED_ON_DEMAND)
    if others := sorted(storage.names_in(str(folder))):
        warnings.append(f"git no longer runs what is left in {folder}: {listed(others)}.")
    return warnings


def _remove_shims(folder: Path, hooks: Iterable[str]) -> list[str]:
    """From a folder of our own, which goes too."""
    warnings = []
    for hook in hooks:
        for path in filter(is_shim, _places(folder, hook)):
            warnings += _remove_shim(path, hook)
    files.remove_if_empty(folder)
    return warnings


def _places(folder: Path, hook: str) -> list[Path]:
    """Where a shim may be, since hook managers rename it."""
    return [folder / f"{hook}{suffix}" for suffix in ("", ".legacy", ".old")]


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
        return launcher.shim(hook, (*GUARDED, *_FOLLOWING), _FOLLOWING[hook])
    return launcher.shim(hook, GUARDED)


def _write_shim(path: Path, hook: str, comment: bytes = b"") -> list[str]:
    warnings = _save_edits(path, hook)
    files.write(path, _shim(hook) + comment, executable=True)
    return warnings


def _remove_shim(path: Path, hook: str) -> list[str]:
    warnings = _save_edits(path, hook)
    path.unlink(missing_ok=True)
    return warnings


def _save_edits(path: Path, hook: str) -> list[str]:
    script, ours = files.read(path), _shim(hook)
    nameless = (script or b"").replace(f"hook={hook}\n".encode(), b"")
    is_released = hashlib.sha256(nameless).hexdigest() in _RELEASED_SHIMS
    if not path.is_symlink() and (script in (None, ours, ours + _FOR_LEFTHOOK) or is_released):
        return []
    saved = files.set_aside(path, path.parent)
    return [f"{path} was not as this taskfence writes it, so it is kept as {saved.name}."]
