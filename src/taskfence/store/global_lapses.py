"""What `status` says of the hooks of `init --global`. Each sentence names its own remedy."""

from taskfence.core import layout
from taskfence.core.text import listed
from taskfence.store import installation, lapses
from taskfence.store.state import State, supplies_a_project

_MEND = "Run `taskfence init --global`."


def global_lapses(state: State) -> list[str]:
    if installation.is_switched_off(state.checkout):
        return []
    found = []
    if installation.is_global():
        if fault := lapses.launcher_fault(installation.global_launcher()):
            found.append(f"The global hooks' launcher {fault}. {_MEND}")
        settings = installation.global_settings()
        if lost := [file for file in settings if not installation.has_global_hooks(file)]:
            found.append(f"The global hooks are gone from {listed(lost)}. {_MEND}")
    elif state.sources.runs_on_defaults:
        found.append(f"The global hooks are not installed, so no agent is guarded. {_MEND}")
    if state.sources.runs_on_defaults and supplies_a_project(state.checkout):
        found.append(f"The contracts in {layout.FOLDER} count only once you run `taskfence init`.")
    return found
