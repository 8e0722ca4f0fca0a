"""Let several coding agents and people work in one git repository without overwriting each other.

`taskfence.open(path)` is the way in for programs. Hooks import this module on every call, so the
API loads only when it is used.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.api import Refused, Repository, TaskfenceError, Workspace, open

__version__ = "0.1.0"
__all__ = ["Refused", "Repository", "TaskfenceError", "Workspace", "open"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'taskfence' has no attribute {name!r}")
    import taskfence.api

    return getattr(taskfence.api, name)
