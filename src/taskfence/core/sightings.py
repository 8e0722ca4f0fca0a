"""What `core.changes` is told about a file that has changed, and the account that it gives."""

from __future__ import annotations

from taskfence.core.acts import SCRIPT
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from taskfence.core.authorship import Author
    from taskfence.core.notices import Notice


class Announced(Value):
    """A write that a call was allowed to make to the file."""

    by: Author
    act: str
    promise: str = ""  # The digest of the text that it gave, or `ONLY_ADDS`, or nothing.
    is_unclaimed: bool = False
    is_shell: bool = False
    brings_back: bool = False  # Lines that may be anybody's, as a stash, a restore or an undo does.
    has_lapsed: bool = False  # Its conversation has gone on, so it was perhaps declined.
    has_returned: bool = False
    is_abandoned: bool = False  # Its turn ended with no word of it.
    call: str = ""


class RunningCommand(Value):
    """One that was running when the file changed."""

    by: Author
    kind: str = SCRIPT
    is_near: bool = True  # It ran in the file's checkout.
    names_it: bool = False
    may_write: bool = True  # As far as contracts go.
    is_unclaimed: bool = False
    is_abandoned: bool = False  # So it may never have run, and the change be the person's.
    call: str = ""


class Comparison:
    """Facts about the version before and the one after. Some cost a git process, so each is asked
    only when the account depends on it. As they stand here, a file was rewritten."""

    was_missing = is_missing = False

    def is_as_promised(self, promise: str) -> bool:
        return False

    def is_clean(self) -> bool:
        """Whether the version after is HEAD's."""
        return False

    def is_as_merged(self) -> bool:
        """Whether the version after is what a stopped merge has made, and not HEAD's."""
        return False

    def keeps_every_line(self) -> bool:
        return False

    def lines_lost(self) -> Mapping[str, Sequence[str]] | None:
        """By conversation, its lines that are changed or gone. None if that cannot be told."""
        return None

    def differs_only_in_spacing(self) -> bool:
        return False

    def is_an_earlier_version(self) -> bool:
        """Whether the file has had the version after before."""
        return False

    def was_committed(self) -> bool:
        """Whether some branch has the version before."""
        return False

    def was_committed_over(self) -> bool:
        """Whether HEAD has changed the file since the version before."""
        return False

    def was_committed_here(self) -> bool:
        """Whether a commit that changes the file was made in this clone since then."""
        return False


class Sighting(Value):
    """A file that is not as it was last seen."""

    path: str
    versions: Comparison
    authors: Sequence[Author] = ()  # Of the version before, ended ones too.
    save: str = ""  # That version's id, if it is saved.
    unsaved: str = ""  # If it is not, why.
    was_clean: bool = False
    was_uncommitted: bool = False  # With neither, git was never asked.
    was_lost: bool = False  # Its authors' lines had gone already.
    was_one_authors: bool = False
    announced: Sequence[Announced] = ()  # Newest first.
    commands: Sequence[RunningCommand] = ()
    victims: Sequence[Author] = ()  # Those who had lost the version that is now back.
    quitters: Sequence[Author] = ()  # Those who had discarded it themselves.
    persons_restore: str = ""  # The call of the person's `restore` that wrote it, if one did.

    @property
    def about_to_write(self) -> list[Author]:
        pending = (each for each in self.announced if not each.is_abandoned)
        return [each.by for each in pending if each.has_returned or not each.has_lapsed]


class Account(Value):
    cause: str
    makers: Sequence[Author] = ()  # Several if it is unsure, and none if it is the person's.
    call: str = ""
    act: str = ""  # As announced, or the kind of the commands that ran in its checkout.
    authors: Sequence[Author] = ()  # From now on. A maker among them wrote 0 seconds ago.
    displaced: Sequence[Author] = ()  # Those whose lines it took out.
    is_loss: bool = False  # Somebody else took them out.
    is_lost: bool = False  # The remaining authors' lines are not in the file.
    is_one_authors: bool = False
    replaces_work: bool = False  # Only a save has the version before now.
    stray_of: str = ""  # Whose script surely wrote it without the right to, over nothing.
    notices: Sequence[tuple[str, Notice]] = ()  # Each with the conversation to tell.
