"""Where contracts live, and which files set the rules."""

from __future__ import annotations

FOLDER = ".taskfence"
PROJECT_FILE = f"{FOLDER}/project.toml"
TASKS_FOLDER = f"{FOLDER}/tasks"
DONE_FOLDER = f"{FOLDER}/done"
SKILLS_FOLDER = f"{FOLDER}/skills"

POLICY_PATHS = (FOLDER, ".git", ".pre-commit-config.yaml")  # The clients add their settings.


def task_file(task: str) -> str:
    return f"{TASKS_FOLDER}/{task}.toml"


def done_file(task: str) -> str:
    return f"{DONE_FOLDER}/{task}.toml"


def contract_id(path: str, folder: str) -> str:
    """The id of the contract at `path` if it lies directly in `folder`, else nothing."""
    parent, _, name = path.rpartition("/")
    is_contract = parent == folder and name.lower().endswith(".toml") and name[0] != "."
    return name[: -len(".toml")] if is_contract else ""


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")
