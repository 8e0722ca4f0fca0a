"""An agent may change the user's own settings of a client, and not take the global hooks out."""

from __future__ import annotations

import os

from taskfence.core import acts
from taskfence.core.layout import is_inside
from taskfence.guards import new_text
from taskfence.guards.writes import real_path
from taskfence.store import installation
from taskfence.store.installation import GLOBAL_LAUNCHER
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.errors import Refused
    from taskfence.guards.agent.hook_call import HookCall

_SIGN = GLOBAL_LAUNCHER.encode()


def guard_user_settings(hook: HookCall, writes: Mapping[str, str]) -> None:
    """`writes` has the act on each file or folder that the call names. Raises `Refused`."""
    suspects = {
        path: act
        for path, act in writes.items()
        if act == acts.REMOVE or path.endswith((".json", ".js", GLOBAL_LAUNCHER))
    }
    if not suspects:
        return
    noted, launcher = installation.global_settings(), installation.global_launcher()
    for file in (*filter(installation.has_global_hooks, noted), launcher):
        target, places = resolved(file), _places_of(file)
        for path, act in suspects.items():
            if act == acts.REMOVE and any(is_inside(each, path.rstrip("/")) for each in places):
                raise _refusal(file, is_removed=True)
        if target in suspects and (file == launcher or _drops_the_hooks(hook, target)):
            raise _refusal(file, is_removed=False)


def _places_of(file: str) -> list[str]:
    """Where it really is, and each link on the way there, as a manager of dotfiles makes them."""
    places = [resolved(file)]
    while file != os.path.dirname(file):
        places += [real_path("/", file)] if os.path.islink(file) else []
        file = os.path.dirname(file)
    return places


def _drops_the_hooks(hook: HookCall, path: str) -> bool:
    """As far as the call says what the file will hold."""
    before = storage.read(path) or b""
    if hook.effects is None:
        after = new_text.of_tool(hook.call, path, lambda: before)
    else:
        texts = [w.text for w in hook.effects.writes if w.path == path and not w.only_adds]
        after = new_text.encoded(texts[-1]) if texts and texts[-1] is not None else None
    return after is not None and after.count(_SIGN) < before.count(_SIGN)


def _refusal(file: str, is_removed: bool) -> Refused:
    from taskfence.core.reasons.setup import WouldUnhookEverywhere
    from taskfence.errors import refused

    return refused(WouldUnhookEverywhere(file, is_removed))
