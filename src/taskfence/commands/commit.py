"""`commit`: HEAD plus some authors' work, and nobody else's."""

from collections.abc import Sequence

from taskfence.core import notices, work
from taskfence.core.hints import Hint
from taskfence.core.notices import Notice
from taskfence.core.reasons import Reason
from taskfence.core.reasons.work import ties_in_words
from taskfence.core.text import BLANK, listed, paragraphs
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git.suggestions import Suggestions
from taskfence.git.working_tree import tracked_in_any_case
from taskfence.guards.spellings import renamed_by_case
from taskfence.messages.outcome import Outcome
from taskfence.tasks import whose_work
from taskfence.tasks.context import Context
from taskfence.tasks.scratch_commits import Committed, Committer
from taskfence.tasks.whose_work import SelectedWork

_SHORT_ID = 12


def commit(context: Context, paths: Sequence[str], of: Sequence[str], message: bytes) -> Outcome:
    if not message.strip():
        raise TaskfenceError("the commit's message is blank.", "Say what the work does, with -m.")
    whose_work.point_to_other_checkouts(context, of)
    request = _Request(context, paths, of)
    made = Committer(context, request.select, message, of).commit()
    request.note_head(made)
    request.tell_authors(made)
    text = paragraphs(
        f"Committed {listed(made.paths)} as {made.id[:_SHORT_ID]}, "
        f"on {made.branch or 'a detached HEAD'}.",
        *request.remarks(),
        f"A hook changed {listed(made.reformatted)}, here too." if made.reformatted else "",
    )
    return Outcome("committed", text, {"commit": made.id, "paths": made.paths})


class _Request:
    def __init__(self, context: Context, paths: Sequence[str], of: Sequence[str]) -> None:
        self._context, self._paths, self._of = context, paths, of
        self._selection = SelectedWork([])

    def select(self) -> SelectedWork:
        """On the present HEAD."""
        scope = self._context.scope(self._of, self._paths)
        scope.require_authors("commit")
        scope.require_right_to_commit()
        self._selection = whose_work.select(scope)
        if self._selection.entangled:
            raise self._entangled()
        if not self._selection.files:
            whose = listed([work.handle_of(each) for each in self._selection.authors])
            where = f" in {listed(self._paths)}" if self._paths else ""
            text = paragraphs(
                f"there is no work of {whose} to commit{where}.",
                *self.remarks(),
                whose_work.others_in_words(self._context, self._selection.authors),
            )
            raise refused(Reason("nothing_to_commit", text))
        self._require_one_spelling()
        return self._selection

    def remarks(self) -> list[str]:
        return self._selection.remarks() + self._selection.remarks_on_the_rest(self._context.here)

    def note_head(self, made: Committed) -> None:
        """Records shared files as seen on this commit, or a discard of the rest passes for it."""
        guarded, root = self._context.guarded, self._context.repository.root
        with guarded.record:
            for file in filter(None, (guarded.files.get(f"{root}/{path}") for path in made.paths)):
                if not file.is_one_authors:
                    guarded.record.put(file.replace(head=made.id))

    def tell_authors(self, made: Committed) -> None:
        guarded, caller = self._context.guarded, self._context.actor.conversation
        who = guarded.conversations.author(caller).label if caller else "Your person"
        with guarded.record:
            for path in (self._selection.folder + each for each in made.paths):
                file = f"{guarded.checkout.root}/{path}"
                notice = Notice(notices.COMMITTED, file, who, made.id[:_SHORT_ID])
                for author in self._selection.contributors.get(path, ()):
                    if author.conversation != caller and author != work.PERSON:
                        guarded.conversations.post(author.conversation, notice)

    def _require_one_spelling(self) -> None:
        """Else the commit would hold a file under both its names."""
        checkout, selection = self._context.guarded.checkout, self._selection
        names = [selection.folder + path for path in selection.files]
        if renamed := renamed_by_case(checkout, names):
            suggest = Suggestions(checkout, self._context.here)
            now = tracked_in_any_case(checkout.git, renamed)
            by_git = suggest.add(now or renamed), suggest.git("commit", "-m", BLANK)
            raise TaskfenceError(
                f"{listed(renamed)} was renamed by letter case alone, and this file system takes "
                "both names for one, so nothing was committed.",
                Hint("To commit that with git, with whatever else is staged", *by_git),
            )

    def _entangled(self) -> Refused:
        context, selection = self._context, self._selection
        text = "this work builds on lines that others have not committed, so nothing was committed."
        reason = Reason(
            "entangled",
            f"{text}\n{ties_in_words(selection.entangled)}",
            details={"entangled": [tie.as_json() for tie in selection.entangled]},
        )
        sure = [path for path in selection.free if path not in selection.left_out]
        free = self._again(self._of, list(map(context.as_typed, sure)))
        others = [author for tie in selection.entangled for author in tie.owner.authors]
        everyone = dict.fromkeys(map(work.handle_of, (*selection.authors, *others)))
        tied = [context.as_typed(path) for path in selection.files if path not in selection.free]
        may_join = all(work.may_commit(context.actor, author) for author in others)
        return refused(
            reason,
            Hint("To commit the paths that are free", free) if sure else None,
            Hint(
                "To commit the rest with their work in those files", self._again([*everyone], tied)
            )
            if may_join and tied
            else None,
            remark="" if may_join else "Commit the rest once they have committed, or are idle.",
        )

    def _again(self, of: Sequence[str], paths: Sequence[str]) -> tuple[str, ...]:
        return self._context.own_argv("commit", *work.of_options(of), *paths, "-m", BLANK)
