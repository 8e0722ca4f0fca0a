"""Marks on the calls that need the hook after them, which the launcher reads without Python.

It names one folder for each client process, and skips that hook only if the folder is there and
empty. So a mark that is left over, or a folder that is lost, costs time and nothing else.

A script's mark has an empty line, then a checkout, an index, and whether git may use threads. If
that is the only mark, the launcher has git list the checkout while Python starts.

A quiet edit's mark has a line for the call and one for its file, and then the file's new text. If
that is the only mark, the launcher starts no Python either, and leaves an `End` for the next
process that opens the record.
"""

from __future__ import annotations

import os

from taskfence.core.value import Value
from taskfence.system import processes, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

FOLDER = "marks"
_ENDS = "ended"  # Beside the processes' folders. Each name there is PROCESS.MARK.
_VARIABLE = "TASKFENCE_MARKS"
_LISTING_VARIABLE = "TASKFENCE_LISTING"


class End(Value):
    at: int  # In nanoseconds, by the clock that stamps files.
    file: str
    mark: str

    def text(self) -> bytes:
        """What the edit said that its file would hold, unless the mark is damaged."""
        return (storage.read(self.mark) or b"").split(b"\n", 2)[-1]

    def forget(self) -> None:
        storage.remove(self.mark)
        storage.remove(self.file)


def before(conversation: str, call_id: str, needs_after: bool) -> None:
    if not (folder := os.environ.get(_VARIABLE)):
        return
    if not os.path.isdir(folder) and processes.caller().pid != os.getppid():
        return  # A shell between the client and its hooks is another process each time.
    try:
        storage.make_folder(folder)
        if needs_after:
            storage.put(f"{folder}/{name_of(conversation, call_id)}", b"", mode=0o600)
    except OSError:
        storage.remove_folder(folder)


def are_kept_in(checkout: Checkout) -> bool:
    """Whether this hook's client process has its folder in that repository."""
    folder = os.environ.get(_VARIABLE, "")
    above = storage.inode_of(os.path.dirname(folder))
    return os.path.isdir(folder) and above == storage.inode_of(checkout.local(FOLDER))


def quiet(conversation: str, call_id: str, id_in_payload: str, path: str, text: bytes) -> None:
    folder = os.environ[_VARIABLE]
    if storage.file_name(id_in_payload) == id_in_payload and "\n" not in path:
        storage.make_folder(f"{os.path.dirname(folder)}/{_ENDS}")
        lines = os.fsencode(f"{id_in_payload}\n{path}\n")
        # The mark is empty. Truncating it again would make ext4 send it to the disk.
        storage.put(f"{folder}/{name_of(conversation, call_id)}", lines + text, os.O_APPEND, 0o600)


def script(conversation: str, call_id: str, root: str, index: str, threads: bool) -> None:
    if "\n" not in root + index:
        mark = f"{os.environ[_VARIABLE]}/{name_of(conversation, call_id)}"
        storage.put(mark, os.fsencode(f"\n{root}\n{index}\n{threads:d}\n"), os.O_APPEND, 0o600)


def listing() -> bytes:
    """All that the launcher's git prints, if it has started one. It can be read once."""
    if not (descriptor := os.environ.pop(_LISTING_VARIABLE, "")):
        return b""
    with open(int(descriptor), "rb") as pipe:
        return pipe.read()


def ends(checkout: Checkout) -> dict[str, End]:
    """By the names of their marks."""
    top, found = checkout.local(FOLDER), {}
    for name in storage.names_in(f"{top}/{_ENDS}"):
        file, (process, _, mark) = f"{top}/{_ENDS}/{name}", name.partition(".")
        found[mark] = End(storage.changed_at(file), file, f"{top}/{process}/{mark}")
    return found


def name_of(conversation: str, call_id: str) -> str:
    return f"{_prefix(conversation)}{storage.file_name(call_id)}"


def after(conversation: str, call_id: str) -> None:
    if folder := os.environ.get(_VARIABLE):
        storage.remove(f"{folder}/{name_of(conversation, call_id)}")


def between_turns(conversation: str) -> None:
    """A call that its person declined has no hook after it. An `End` still needs its mark."""
    folder = os.environ.get(_VARIABLE, "")
    top, process = os.path.split(folder)
    for name in storage.names_in(folder):
        has_ended = os.path.exists(f"{top}/{_ENDS}/{process}.{name}")
        if name.startswith(_prefix(conversation)) and not has_ended:
            storage.remove(f"{folder}/{name}")


def _prefix(conversation: str) -> str:
    return f"{storage.file_name(conversation)}."
