"""Choosing where git's hooks go."""

from pathlib import Path

from taskfence.git.checkout import Checkout
from taskfence.install import hooks_forwarded, hooks_in_place


def install(checkout: Checkout) -> list[str]:
    """Returns warnings."""
    # A relative path counts as elsewhere even if it names `.git/hooks`: linked worktrees lack it.
    named = _users_setting(checkout)
    if named == hooks_in_place.folder(checkout) and hooks_in_place.is_possible(checkout):
        return hooks_forwarded.uninstall(checkout) + hooks_in_place.install(checkout)
    warnings = hooks_in_place.uninstall(checkout)
    return warnings + hooks_forwarded.install(checkout, users_folder(checkout))


def uninstall(checkout: Checkout) -> list[str]:
    for place in ("", "worktrees/*/"):  # What the shims leave beside each index.
        for marker in Path(checkout.common_dir).glob(f"{place}taskfence-judged.*"):
            marker.unlink()
    return hooks_forwarded.uninstall(checkout) + hooks_in_place.uninstall(checkout)


def active_folder(checkout: Checkout) -> Path:
    """Where git looks for this checkout's hooks."""
    return checkout.root / _settings(checkout)[-1]


def users_folder(checkout: Checkout) -> Path:
    """Where it would look without taskfence."""
    return checkout.root / _users_setting(checkout)


def _users_setting(checkout: Checkout) -> Path:
    return [path for path in _settings(checkout) if path.name != hooks_forwarded.NAME][-1]


def _settings(checkout: Checkout) -> list[Path]:
    """The default, then each `core.hooksPath` in a file. Gemini CLI's shell sets one in no file."""
    found = checkout.git.run(
        "config", "-z", "--show-scope", "--type=path", "--get-all", "core.hooksPath", ok=(0, 1)
    ).fields
    settings = zip(found[::2], found[1::2], strict=True)
    stored = (Path(path or "/") for scope, path in settings if scope != "command")
    return [hooks_in_place.folder(checkout), *stored]
