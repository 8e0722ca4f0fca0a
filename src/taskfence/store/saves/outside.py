"""Where the saves of ignored files are: in the user's state folder, outside the repository.

Such files hold secrets, and a git directory gets copied into images and archives. A clone lists
its folders, and each folder names its clone. So they are found after a move, and from a shell with
another `XDG_STATE_HOME`, while a copy of the clone leaves them to the original.
"""

from __future__ import annotations

import os

from taskfence.core.layout import is_inside
from taskfence.core.value import Value
from taskfence.store.saves.copies import PRIVATE, NotSaved, Saves, name_of
from taskfence.system import quick_json, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

_BELOW_STATE = "/taskfence/saves"


class OwningClone(Value):
    """`list_file` is where its clone lists the folder, and `keep_for` that clone's `keep_saves`."""

    list_file: str
    keep_for: float


class OutsideSaves(Saves):
    holds_ignored = True

    @property
    def owner(self) -> OwningClone | None:
        try:
            fields = quick_json.loads(storage.read_line(f"{self.folder}/owner"))
            return OwningClone(str(fields["list_file"]), float(fields["keep_for"]))
        except (KeyError, TypeError, ValueError):
            return None

    def belong_to(self, checkout: Checkout, keep_for: float) -> None:
        if (owner := OwningClone(_list_file(checkout), keep_for)) != self.owner:
            storage.replace(f"{self.folder}/owner", quick_json.dumps(owner.fields()).encode())


def of(checkout: Checkout) -> list[OutsideSaves]:
    """This clone's, as far as they can be read from here."""
    return [each for each in _listed_by(checkout) if os.access(each.folder, os.R_OK | os.X_OK)]


def out_of_reach(checkout: Checkout) -> str:
    """What to add when a save is not found, if some cannot be read from here."""
    readable = {each.folder for each in of(checkout)}
    missing = [each.folder for each in _listed_by(checkout) if each.folder not in readable]
    if not missing or any(is_inside(folder, _top()) for folder in readable):
        return ""
    return (
        f"Copies of ignored files were kept in {missing[-1]}, which cannot be read from here. "
        "They have expired, or a sandbox or container hides that folder: then run this outside it."
    )


def of_every_clone(checkout: Checkout) -> list[OutsideSaves]:
    return [OutsideSaves(checkout, f"{_top()}/{name}") for name in storage.names_in(_top())]


def for_writing(checkout: Checkout, keep_for: float) -> OutsideSaves:
    """Raises `NotSaved`."""
    top, home = _top(), os.path.expanduser("~")
    advice = "(XDG_STATE_HOME can name another folder)"
    if is_inside(top, home) and not os.path.isdir(home):
        raise NotSaved(f"the home folder {home} does not exist {advice}")
    if any(is_inside(os.path.realpath(top), each) for each in (checkout.root, checkout.common_dir)):
        raise NotSaved(f"the state folder {top} lies inside the repository {advice}")
    try:
        store = next((each for each in of(checkout) if is_inside(each.folder, top)), None)
        store = store or _begin(checkout, top)
        store.belong_to(checkout, keep_for)
    except OSError as error:
        where = error.filename or top
        remedy = f" {advice}" if not is_inside(where, checkout.common_dir) else ""
        raise NotSaved(f"cannot write {where}: {error.strerror}{remedy}") from None
    return store


def keep_weave(checkout: Checkout, path: str, weave: str) -> str:
    """Returns its digest. It lies among the copies, to expire as one that the log does not name."""
    for store in of(checkout)[:1]:
        storage.write(_weave_file(store, path), weave.encode(), mode=PRIVATE)
    return name_of(weave.encode())


def weave_of(checkout: Checkout, path: str, digest: str) -> str:
    """Nothing if it has expired, could not be written, or is another Unix user's."""
    found = (storage.read(_weave_file(store, path)) or b"" for store in of(checkout))
    return next((weave.decode() for weave in found if name_of(weave) == digest), "")


def _weave_file(store: OutsideSaves, path: str) -> str:
    return f"{store.folder}/copies/lines-{name_of(os.fsencode(path))}"


def _begin(checkout: Checkout, top: str) -> OutsideSaves:
    store = OutsideSaves(checkout, f"{top}/{os.urandom(8).hex()}")
    for folder in (os.path.dirname(top), top, store.folder):
        os.makedirs(folder, 0o700, exist_ok=True)
    storage.put(f"{os.path.dirname(top)}/.gitignore", b"*\n")  # A home may be a repository.
    Saves(checkout).require_private_folder()
    storage.put(_list_file(checkout), os.fsencode(f"\n{store.folder}\n"), os.O_APPEND)
    return store


def _listed_by(checkout: Checkout) -> list[OutsideSaves]:
    """Less those of the clone that this one was copied from, for as long as that one is there."""
    own_list = _list_file(checkout)

    def is_ours(store: OutsideSaves) -> bool:
        other = owner.list_file if (owner := store.owner) else own_list
        return store.folder not in _folders_in(other) or os.path.samefile(other, own_list)

    return list(filter(is_ours, (OutsideSaves(checkout, each) for each in _folders_in(own_list))))


def _folders_in(list_file: str) -> list[str]:
    """These get pruned and purged, so a damaged line must not name any other folder."""
    lines = map(os.path.normpath, storage.read_line(list_file).split("\n"))
    return [
        line for line in lines if line[0] == "/" and os.path.dirname(line).endswith(_BELOW_STATE)
    ]


def _list_file(checkout: Checkout) -> str:
    return Saves(checkout).list_of_outside


def _top() -> str:
    state = os.environ.get("XDG_STATE_HOME", "")
    state = state if os.path.isabs(state) else os.path.expanduser("~/.local/state")
    return os.path.abspath(state + _BELOW_STATE)
