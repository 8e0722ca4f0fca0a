"""Marks on the calls that need the hook after them, which the launcher reads without Python.

It names one folder for each client process, and skips that hook only if the folder is there and
empty. So a mark that is left over, or a folder that is lost, costs time and nothing else.
"""

from __future__ import annotations

import os

from taskfence.system import processes, storage

FOLDER = "marks"
_VARIABLE = "TASKFENCE_MARKS"


def before(conversation: str, call_id: str, needs_after: bool) -> None:
    if not (folder := os.environ.get(_VARIABLE)):
        return
    if not os.path.isdir(folder) and processes.caller().pid != os.getppid():
        return  # A shell between the client and its hooks is another process each time.
    try:
        storage.make_folder(folder)
        if needs_after:
            storage.put(f"{folder}/{_prefix(conversation)}{storage.file_name(call_id)}", b"")
    except OSError:
        storage.remove_folder(folder)


def after(conversation: str, call_id: str) -> None:
    if folder := os.environ.get(_VARIABLE):
        storage.remove(f"{folder}/{_prefix(conversation)}{storage.file_name(call_id)}")


def between_turns(conversation: str) -> None:
    """A call that its person declined has no hook after it."""
    folder = os.environ.get(_VARIABLE, "")
    for name in storage.names_in(folder):
        if name.startswith(_prefix(conversation)):
            storage.remove(f"{folder}/{name}")


def _prefix(conversation: str) -> str:
    return f"{storage.file_name(conversation)}."
