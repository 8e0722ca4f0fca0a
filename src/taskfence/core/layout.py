"""Where contracts live, and which files set the rules."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

FOLDER = ".taskfence"
PROJECT_FILE = f"{FOLDER}/project.toml"
TASKS_FOLDER = f"{FOLDER}/tasks"
DONE_FOLDER = f"{FOLDER}/done"
SKILLS_FOLDER = f"{FOLDER}/skills"
DRAFT_PREFIX = ".taskfence-restore-"  # Of a file that is about to replace a user's.

POLICY_PATHS = (FOLDER, ".git", ".pre-commit-config.yaml")  # The clients add their settings.
# How the names in a git directory start that hold history, settings, hooks or a stopped operation.
_GITS_OWN = (
    *("auto_merge", "bisect_", "commondir", "config", "gitdir", "hooks", "index", "info", "lfs"),
    *("locked", "logs", "merge_", "modules", "objects", "packed-refs", "rebase-", "refs"),
    *("reftable", "sequencer", "shallow", "sharedindex", "taskfence"),
)
_SECRET_ENDINGS = (".env", ".envrc", ".pem", ".key", ".tfvars")


def task_file(task: str) -> str:
    return f"{TASKS_FOLDER}/{task}.toml"


def done_file(task: str) -> str:
    return f"{DONE_FOLDER}/{task}.toml"


def contract_id(path: str, folder: str) -> str:
    """The id of the contract at `path` if it lies directly in `folder`, else nothing."""
    parent, _, name = path.rpartition("/")
    is_contract = parent == folder and name.lower().endswith(".toml") and name[0] != "."
    return name[: -len(".toml")] if is_contract else ""


def is_tool_state(path: str) -> bool:
    """Whether it is in the git directory, and belongs neither to git nor to taskfence."""
    top, *names = path.lower().split("/")
    names = names[2:] if names[:1] == ["worktrees"] else names
    if top != ".git" or not names:
        return False
    return not (names[0].startswith(_GITS_OWN) or names[0].endswith(("head", ".lock")))


def is_draft(path: str) -> bool:
    return DRAFT_PREFIX in path and path.rpartition("/")[2].startswith(DRAFT_PREFIX)


def is_secret(path: str) -> bool:
    """By its name alone."""
    name = path.lower().rpartition("/")[2]
    return name.startswith(".env.") or name.endswith(_SECRET_ENDINGS)


def is_lock_file(path: str) -> bool:
    """A package manager's."""
    return path.endswith((".lock", "-lock.json", "-lock.yaml", "/go.sum"))


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def place(main_root: str, path: str) -> str:
    """From the main checkout, if it lies in that or beside it."""
    above = main_root.rpartition("/")[0]
    if path.startswith(f"{main_root}/"):
        return path.removeprefix(f"{main_root}/")
    return f"..{path.removeprefix(above)}" if above and path.startswith(f"{above}/") else path


def lies_in(path: str, folders: Container[str]) -> bool:
    """`is_inside` any of them, however many they are."""
    while path and path not in folders:
        path = path.rpartition("/")[0]
    return bool(path)


def least_crowded_first(paths: list[str]) -> list[str]:
    """Paths of small folders first, so that a limit drops only those of a folder of thousands."""
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        by_folder.setdefault(path.rpartition("/")[0], []).append(path)
    above = {folder: _folders_down_to(folder) for folder in by_folder}
    sizes: dict[str, int] = {}
    for folder, inside in by_folder.items():
        for each in above[folder]:
            sizes[each] = sizes.get(each, 0) + len(inside)
    folders = sorted(by_folder, key=lambda folder: [sizes[each] for each in above[folder]])
    return [path for folder in folders for path in by_folder[folder]]


def _folders_down_to(folder: str) -> list[str]:
    names = folder.split("/")
    return ["/".join(names[:depth]) for depth in range(1, len(names) + 1)]
