"""May this be written? Every door asks `Fence.verdict`, and brings it only facts."""

from __future__ import annotations

from taskfence.core import acts, authorship, layout
from taskfence.core.authorship import own_among
from taskfence.core.patterns.shapes import path_key
from taskfence.core.safeguards import harms_repository
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
    from typing import Protocol

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.core.board import Board, Holding

    class StoppedMerge(Protocol):
        """The paths that it left in conflict, all that it brought in, and those untouched since."""

        @property
        def conflicted(self) -> Collection[str]: ...
        @property
        def brought_in(self) -> Collection[str]: ...
        @property
        def untouched(self) -> Collection[str]: ...


POLICY_FILE = "policy_file"
WRONG_WORKTREE = "wrong_worktree"
SHARED_ARTIFACT = "shared_artifact"
OWNERSHIP_CONFLICT = "ownership_conflict"
OWNED_BY_OTHER = "owned_by_other"
OUTSIDE_CLAIM = "outside_claim"
SKILL_READ_ONLY = "skill_read_only"
CONTRACT_BROKEN = "contract_broken"
DESTROYS_FOREIGN_WORK = "destroys_foreign_work"
HELD_BY_OTHER = "held_by_other"
REASONS = (
    POLICY_FILE,
    WRONG_WORKTREE,
    SHARED_ARTIFACT,
    OWNERSHIP_CONFLICT,
    OWNED_BY_OTHER,
    OUTSIDE_CLAIM,
    SKILL_READ_ONLY,
)

# The `rule` of a policy file that not even an agent with the integrator's rights may destroy.
REPOSITORY, HOOK_SETTINGS = "repository", "hook settings"

_MOST_GROUPS = 4


class Violation(Value):
    """`owner` and `task` say whose the path or worktree is. `rule` is the pattern or skill.

    Where no contract is in the way, `author` is the conversation that is, and `rule` may be the
    worktree that the actor was started in. `others` are what else a refused removal would remove.
    """

    path: str
    reason: str
    owner: str = ""
    task: str = ""
    rule: str = ""
    author: Author | None = None
    must_wait: bool = False
    act: str = ""  # The one that `author` holds up.
    others: tuple[str, ...] = ()
    fellows: tuple[Author, ...] = ()  # Those beside `author` whose work is surely in the way.

    @property
    def is_for_people(self) -> bool:
        return self.reason == POLICY_FILE and self.rule in (REPOSITORY, HOOK_SETTINGS)

    @property
    def yields_to_take(self) -> bool:
        return self.author is not None or (self.reason == WRONG_WORKTREE and not self.task)

    def is_misplaced(self, actor: Actor) -> bool:
        """Whether the fault is only that the actor wrote outside their own worktree."""
        return self.reason == WRONG_WORKTREE and actor.owns(self.owner)

    def as_json(self) -> dict[str, str | None]:
        return {
            "path": self.path,
            "reason": self.reason,
            "owner": self.owner or None,
            "task": self.task or None,
        }


def grouped(violations: Iterable[Violation]) -> list[list[Violation]]:
    """Those with one cause, for as many causes as a refusal explains."""
    groups: dict[object, list[Violation]] = {}
    for each in violations:
        whose = (each.author.conversation, each.author.is_unsure) if each.author else each.owner
        cause = (each.reason, whose, each.task, each.rule, each.must_wait)
        groups.setdefault(cause, []).append(each)
    return list(groups.values())[:_MOST_GROUPS]


class Site:
    """Facts about the checkout that a write lands in; as they stand here, a plain and clean one.

    An answer may cost a git process, so each question is put only when the verdict depends on it.
    """

    worktree = ""  # Empty for the main checkout.

    def worktree_exists(self, name: str) -> bool:
        return True

    def ignored(self, paths: Collection[str]) -> Collection[str]:
        return ()

    def hook_settings(self, settings: Collection[str]) -> Collection[str]:
        """Those of the clients' settings that call the guard."""
        return settings

    def stopped_merge(self) -> StoppedMerge | None:
        return None

    def untracked(self, paths: Collection[str]) -> Collection[str]:
        return ()

    def authors(
        self, paths: Collection[str], verified: bool = False
    ) -> Mapping[str, Sequence[Author]]:
        """Unless `verified`, a path that is clean again may still list some."""
        return {}

    def residents(self) -> Sequence[Author]:
        """The conversations that work in this worktree."""
        return ()

    # About the actor's conversation.

    def is_own_stray(self, path: str) -> bool:
        """Whether its script changed the path without the right to, and nobody else has."""
        return False

    def taken_at(self, path: str) -> float:
        """When it last took the path, or a folder above it; 0 if never."""
        return 0

    def was_taken(self, path: str) -> bool:
        return self.taken_at(path) > 0

    def has_written(self) -> bool:
        """Whether it has changed any file in this checkout."""
        return True

    def stands_here(self) -> bool:
        return True

    def started_in(self) -> str:
        """The linked worktree that it was started in, if there is one."""
        return ""

    def is_its_subagents(self) -> bool:
        """Whether its client made this worktree for it as a subagent, or for one of its own."""
        return False


class Content:
    """Facts about what the paths will hold. A door that cannot know gives this class as it is."""

    def as_on_trunk(self, paths: Collection[str]) -> Collection[str]:
        """Those that end up as the integration branch has them, and so overwrite nothing there."""
        return ()

    def only_moves_contract(self, task: str) -> bool:
        return True

    def lines_at_stake(self, path: str, among: Sequence[str]) -> Mapping[str, Sequence[str]] | None:
        """By conversation, the lines that the write changes or drops, or that the commit takes.

        None if that cannot be told, so that all of them are at stake.
        """
        return None


class Fence:
    """The rules as they apply to one actor at one site. A range of commits has no site."""

    def __init__(self, board: Board, actor: Actor, site: Site | None = None) -> None:
        self._board = board
        self._actor = actor
        self._site = site
        self._host = board.worktree_holder(site.worktree) if site else None
        self._read_only_skill = board.read_only_skill(actor.name) if site else ""
        self._homes = self._tasks_barring_site(board.confining_tasks(actor.name)) if site else []

    def verdict(self, writes: Mapping[str, str], content: Content | None = None) -> list[Violation]:
        """Why the actor may not do these `acts` to these paths. Empty means that it may."""
        if reserved := self.for_people(writes):
            return reserved
        content = content or Content()
        found = {path: violation for path in writes if (violation := self.judge(path))}
        exemptions: tuple[Callable[[], Iterable[str]], ...] = (
            lambda: self._ended_contracts(found, writes, content),
            lambda: self._ignored(found, writes),
            lambda: self._settled(found, writes),
            lambda: self._restored(found, content),
            lambda: self._own_work(found, writes),
            lambda: self._strays_at_home(found, writes),
        )
        for exemption in exemptions:
            for path in list(exemption()) if found else ():
                found.pop(path, None)
        fair = {path: act for path, act in writes.items() if path not in found}
        return [*found.values(), *self.held(fair, content)]

    def verdict_on(
        self, act: str, paths: Iterable[str], content: Content | None = None
    ) -> list[Violation]:
        return self.verdict(dict.fromkeys(paths, act), content)

    def for_people(self, writes: Mapping[str, str]) -> list[Violation]:
        """The part of the verdict that no right and no exemption lifts for an agent."""
        if self._site is None or not self._actor.is_agent:
            return []
        if vital := [path for path, act in writes.items() if harms_repository(path, act)]:
            return [Violation(path, POLICY_FILE, rule=REPOSITORY) for path in vital]
        removed = [path for path, act in writes.items() if act == acts.REMOVE]
        settings = list(filter(self._is_client_setting, filter(self._board.is_policy, removed)))
        hooked = self._site.hook_settings(settings) if settings else ()
        others = tuple(path for path in removed if path not in hooked)
        return [Violation(path, POLICY_FILE, rule=HOOK_SETTINGS, others=others) for path in hooked]

    def _is_client_setting(self, policy_file: str) -> bool:
        key = path_key(policy_file, self._board.fold_case)
        return not any(layout.is_inside(key, top) for top in layout.POLICY_PATHS)

    def judge(self, path: str) -> Violation | None:
        """What the contracts say, before any exemption. The first rule that applies decides."""
        board = self._board
        key = path_key(path, board.fold_case)
        if board.is_policy(path):
            return None if layout.is_tool_state(path) else self._judge_policy(path, key)
        if trespass := self.trespass(path):
            return trespass
        if board.problems:
            return Violation(path, CONTRACT_BROKEN)
        if self._read_only_skill:
            return Violation(path, SKILL_READ_ONLY, rule=self._read_only_skill)
        claims = board.claims_on(path)
        if self._homes:
            claimants = [holding.task for holding, _ in claims]
            home = next((own for own in self._homes if own.task in claimants), self._homes[0])
            return Violation(path, WRONG_WORKTREE, home.owner, home.task)
        if board.merge_rule(path) and self._works_apart():
            return None
        if pattern := board.shared_pattern(path):
            return self._judge_shared(path, pattern)
        if claims:
            return self._judge_claimed(path, claims)
        if board.unowned_is_denied and not self._actor.is_integrator:
            return Violation(path, OUTSIDE_CLAIM)
        return None

    def verdict_on_commit(self, maker: Author | None, paths: Sequence[str]) -> list[Violation]:
        """Why a commit or a stash is another's. `maker` is its conversation, if that is live."""
        if maker is None or not self._board.holds:
            return self.verdict_on(acts.DISCARD, paths)
        if not authorship.is_stranger(self._actor, maker):
            return []
        return [
            Violation(path, DESTROYS_FOREIGN_WORK, maker.name, author=maker)
            for path in paths or ["."]
        ]

    def verdict_on_removing_worktree(self) -> Violation | None:
        """Why the site is another's as a whole, even if all its work is committed."""
        return self.trespass() or self._keeper()

    def verdict_on_moving_head(self) -> Violation | None:
        """A new HEAD rewrites the site's files, so it is refused wherever they are another's."""
        return self.verdict_on_removing_worktree() or self._stays_in()

    def left_to_the_watch(
        self, found: Collection[str], folder: str, stands_here: bool
    ) -> list[str]:
        """Others' files that a formatter may come across in `folder`, and is not refused for.

        That holds in the actor's own worktree, where a formatter mostly leaves them as they are.
        A folder that is wholly another's is not come across by chance.
        """
        if not (self._site and self._site.worktree) or self.trespass():
            return []
        foreign = list(filter(self.judge, found)) if self._host or stands_here else []
        return foreign if not folder or len(foreign) < len(found) else []

    def is_free(self, path: str) -> bool:
        """Whether the actor may write the path, and not on the strength of a claim or a loan."""
        return not (self.judge(path) or self._board.claims_on(path) or self._board.borrower(path))

    def held(self, writes: Mapping[str, str], content: Content | None = None) -> list[Violation]:
        """The part of the verdict that needs no contract. It applies to conversations alone."""
        site, actor, hold_for = self._site, self._actor, self._board.hold_for
        if site is None or not (writes and actor.conversation and self._board.holds):
            return []
        if elsewhere := self._in_others_checkout(site, writes):
            return elsewhere

        def holder(path: str, authors: Sequence[Author]) -> Author | None:
            act = writes[path]
            has_written = act not in acts.RECORDING or site.has_written()
            if not authorship.holder(act, actor, authors, hold_for, has_written):
                return None
            taken_at = site.taken_at(path)
            since_then = [each for each in authors if each.wrote_at >= taken_at]
            return authorship.holder(act, actor, since_then, hold_for, has_written)

        # Git and the lines are consulted only for the paths where a holder is suspected.
        suspected = [
            path
            for path, found in site.authors(writes).items()
            if holder(path, found) and not self._edits_beside(path, writes[path], found, content)
        ]
        violations = []
        for path, authors in site.authors(suspected, verified=True).items() if suspected else ():
            concerned = self._at_stake(path, writes[path], authors, content)
            if author := holder(path, concerned):
                rest = (each for each in concerned if each.conversation != author.conversation)
                fellows = tuple(e for e in rest if not e.is_unsure and holder(path, [e]))
                violations.append(self._held_by(author, fellows, path, writes[path]))
        return violations

    def _held_by(
        self, author: Author, fellows: tuple[Author, ...], path: str, act: str
    ) -> Violation:
        reason = DESTROYS_FOREIGN_WORK if act in (*acts.DISCARDING, acts.HIDE) else HELD_BY_OTHER
        waits = authorship.must_wait(self._actor, author, self._board.hold_for)
        return Violation(
            path, reason, author.name, author=author, must_wait=waits, act=act, fellows=fellows
        )

    def warnings(self, writes: Mapping[str, str], content: Content) -> dict[str, Author]:
        """A person is never refused others' lines, and hears of those whose author is working."""
        site, found = self._site, {}
        if site is None or self._actor.is_agent or not (suspected := site.authors(writes)):
            return {}
        for path, authors in site.authors(suspected, verified=True).items():
            for each in self._at_stake(path, writes[path], authors, content):
                if each.state == authorship.WORKING and not (each.is_pending or each.is_unsure):
                    found[path] = each
        return found

    def _edits_beside(
        self, path: str, act: str, authors: Sequence[Author], content: Content | None
    ) -> bool:
        """Whether one of its authors edits on and concerns no other, whatever git would say.

        A newcomer is told who else has work in the file, so for that git must be asked anyway.
        """
        if act != acts.EDIT or not authorship.own_among(self._actor, authors):
            return False
        concerned = self._at_stake(path, act, authors, content)
        return not any(authorship.is_apart(act, self._actor, each) for each in concerned)

    def _at_stake(
        self, path: str, act: str, authors: Sequence[Author], content: Content | None
    ) -> list[Author]:
        """The authors whom the act concerns. Two edits that quote their old text need no turns."""
        writers = [each for each in authors if not each.is_pending]
        others = [each for each in writers if authorship.is_apart(act, self._actor, each)]
        lines = (
            content.lines_at_stake(path, [each.conversation for each in others])
            if content
            else None
        )
        if lines is None:
            return list(authors)
        return [
            *(each for each in writers if each not in others),
            *(
                each.replace(lines=lines[each.conversation])
                for each in others
                if each.conversation in lines
            ),
            *(each for each in authors if each.is_pending and not act == each.intends == acts.EDIT),
        ]

    def _keeper(self, path: str = ".") -> Violation | None:
        """Why a conversation that stands elsewhere must keep out of this worktree with no task."""
        site, actor = self._site, self._actor
        if site is None or not (site.worktree and actor.conversation and self._board.holds):
            return None
        if self._host or site.stands_here() or site.was_taken(path):
            return None
        author = authorship.keeper(actor, site.residents())
        return Violation(path, WRONG_WORKTREE, author.name, author=author) if author else None

    def _stays_in(self) -> Violation | None:
        """Why the actor may not move this checkout's HEAD: its own worktree is elsewhere.

        A delivered task counts too, or its owner could merge what the integrator has not passed.
        """
        if self._site is None or self._site.worktree or not self._board.holds:
            return None
        homes = self._homes or self._tasks_barring_site(self._board.holdings_of(self._actor.name))
        return Violation(".", WRONG_WORKTREE, homes[0].owner, homes[0].task) if homes else None

    def _in_others_checkout(self, site: Site, writes: Mapping[str, str]) -> list[Violation]:
        paths = [path for path, act in writes.items() if act != acts.TAKE]
        if site.worktree:
            found = list(filter(None, map(self._keeper, paths)))
        else:
            home = site.started_in()
            found = [
                Violation(path, WRONG_WORKTREE, rule=home)
                for path in (paths if home else ())
                if writes[path] not in acts.RECORDING
                and not (layout.is_inside(path, ".git") or site.was_taken(path))
            ]
        ignored = site.ignored([violation.path for violation in found]) if found else ()
        return [violation for violation in found if violation.path not in ignored]

    def trespass(self, path: str = ".") -> Violation | None:
        """Why the actor may change nothing at all at this site."""
        if self._host and not self._actor.owns(self._host.owner):
            return Violation(path, WRONG_WORKTREE, self._host.owner, self._host.task)
        return None

    def _ended_contracts(
        self, found: Mapping[str, Violation], writes: Mapping[str, str], content: Content
    ) -> Iterable[str]:
        """A task may move its own contract to `done/`, which ends its claim."""
        for path in [path for path, violation in found.items() if violation.reason == POLICY_FILE]:
            holding = self._board.holding(layout.contract_id(path, layout.TASKS_FOLDER))
            if not holding or not self._actor.owns(holding.owner) or self._read_only_skill:
                continue
            done = layout.done_file(holding.task)
            is_moved = done in writes and writes[path] not in (acts.EDIT, acts.REPLACE)
            if is_moved and content.only_moves_contract(holding.task):
                yield from (path, done)

    def _ignored(self, found: Mapping[str, Violation], writes: Mapping[str, str]) -> Iterable[str]:
        """An ignored file is anyone's, until somebody would make git track it."""
        if self._site is None or self.trespass():
            return ()
        files = [path for path in found if writes[path] not in acts.RECORDING]
        return self._site.ignored([path for path in files if not self._board.is_policy(path)])

    def _settled(self, found: Mapping[str, Violation], writes: Mapping[str, str]) -> Iterable[str]:
        """Whoever merges must edit the conflicts, or give up. The commit that ends it is judged."""
        if self._site is None or all(writes[path] == acts.COMMIT for path in found):
            return
        if not (merge := self._site.stopped_merge()):
            return
        # In a checkout that others share, a stopped merge may be somebody else's.
        is_merger = self._actor.owns(self._host.owner) if self._host else self._actor.is_integrator
        for path, violation in found.items():
            if writes[path] in acts.DISCARDING:
                is_excused = (is_merger and path in merge.brought_in) or (
                    writes[path] == acts.ABORT
                    and (path in merge.conflicted or path in merge.untouched)
                )
            else:
                may_edit = is_merger and violation.reason in (OWNED_BY_OTHER, SHARED_ARTIFACT)
                is_excused = path in merge.conflicted and (may_edit or writes[path] == acts.STAGE)
            if is_excused:
                yield path

    def _restored(self, found: Mapping[str, Violation], content: Content) -> Iterable[str]:
        """Putting a path back as the integration branch has it harms nobody."""
        return () if self.trespass() or self._read_only_skill else content.as_on_trunk(found)

    def _own_work(self, found: Mapping[str, Violation], writes: Mapping[str, str]) -> Iterable[str]:
        """A conversation may undo what it alone wrote, and finish what it began before a claim."""
        site, actor = self._site, self._actor
        if site is None or not actor.conversation:
            return
        own = [p for p, found_there in site.authors(found).items() if own_among(actor, found_there)]
        undone = [path for path in found if site.is_own_stray(path)]
        for path, authors in site.authors(own, verified=True).items():
            mine = own_among(actor, authors)
            is_claimed = found[path].reason in (OWNED_BY_OTHER, SHARED_ARTIFACT, OUTSIDE_CLAIM)
            if is_claimed and any(author.wrote_before_claim for author in mine):
                yield path
            elif any(author.wrote_alone for author in mine):
                undone.append(path)
        yield from self._undoing(site, undone, writes)

    def _strays_at_home(
        self, found: Mapping[str, Violation], writes: Mapping[str, str]
    ) -> Iterable[str]:
        """In one's own worktree any change may be undone. `held` protects other conversations'."""
        site, host = self._site, self._host
        if site is None or not site.worktree or self._read_only_skill:
            return ()
        is_home = self._actor.owns(host.owner) if host else site.stands_here()
        files = [path for path in found if not layout.is_inside(path, ".git")]
        return self._undoing(site, files, writes) if is_home else ()

    def _undoing(self, site: Site, paths: Sequence[str], writes: Mapping[str, str]) -> list[str]:
        """Those whose write only takes uncommitted changes back."""
        removed = site.untracked([path for path in paths if writes[path] == acts.REMOVE])
        return [path for path in paths if writes[path] in acts.DISCARDING or path in removed]

    def _tasks_barring_site(self, tasks: list[Holding]) -> list[Holding]:
        """These tasks of the actor's, if their worktrees keep it out of this site."""
        site = self._site
        if site is None or self._host or self._actor.is_integrator:
            return []
        if not tasks or site.is_its_subagents():
            return []
        are_housed = all(task.worktree and site.worktree_exists(task.worktree) for task in tasks)
        return tasks if are_housed else []

    def _works_apart(self) -> bool:
        """Whether this is a task's work, on a branch that a merge will join to the others."""
        is_apart = self._site is None or bool(self._site.worktree)
        return is_apart and bool(self._host or self._board.tasks_of(self._actor.name))

    def _judge_policy(self, path: str, key: str) -> Violation | None:
        board = self._board
        if board.problems:
            if not layout.is_inside(key, layout.FOLDER):
                return Violation(path, CONTRACT_BROKEN)
            # Whoever meets a broken file may mend it: the integrator's name may be what is lost.
            if path in board.problems or not board.integrator:
                return None
        if self._read_only_skill:
            return Violation(path, SKILL_READ_ONLY, rule=self._read_only_skill)
        return None if self._actor.is_integrator else Violation(path, POLICY_FILE, board.integrator)

    def _judge_shared(self, path: str, pattern: str) -> Violation | None:
        if borrower := self._board.borrower(path):
            if self._actor.owns(borrower.owner):
                return None
            return Violation(path, SHARED_ARTIFACT, borrower.owner, borrower.task, pattern)
        if self._actor.is_integrator:
            return None
        return Violation(path, SHARED_ARTIFACT, self._board.integrator, rule=pattern)

    def _judge_claimed(self, path: str, claims: list[tuple[Holding, str]]) -> Violation | None:
        own = [claim for claim in claims if self._actor.owns(claim[0].owner)]
        others = [claim for claim in claims if claim not in own]
        groups = {holding.experiment for holding, _ in claims}
        one_experiment = len(groups) == 1 and "" not in groups
        if len({holding.owner for holding, _ in claims}) > 1 and not one_experiment:
            reason, (holding, pattern) = OWNERSHIP_CONFLICT, others[0]
        elif not own:
            reason, (holding, pattern) = OWNED_BY_OTHER, others[0]
        elif any(self._may_work_here(holding) for holding, _ in own):
            return None
        else:
            reason, (holding, pattern) = WRONG_WORKTREE, own[0]
        return Violation(path, reason, holding.owner, holding.task, pattern)

    def _may_work_here(self, holding: Holding) -> bool:
        """Rivals share paths, so each may write them only in its own worktree."""
        if self._site is None or not holding.experiment:
            return True
        return self._host is not None and self._host.task == holding.task
