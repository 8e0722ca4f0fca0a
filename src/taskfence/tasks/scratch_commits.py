"""Committing HEAD plus some files from a scratch checkout, while others go on editing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext

from taskfence.core.hints import Hint
from taskfence.core.reasons import Reason
from taskfence.core.reasons.writes import CommitRefused
from taskfence.core.text import BLANK, listed, paragraphs
from taskfence.core.value import Value
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.core.work import PERSON, handle_of, of_options
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.git import objects, working_tree
from taskfence.git.advancing import Changes, advance
from taskfence.git.checkout import head_of
from taskfence.git.process import clean_environment
from taskfence.git.scratch_checkout import Files, ScratchCheckout, scratch_checkout
from taskfence.git.scratch_commit import ProjectHooks
from taskfence.guards.git.work_commit import WorkCommit
from taskfence.merging import trunk_hold
from taskfence.store.record.conversations import MADE, WORKED_IN
from taskfence.system import confinement, storage
from taskfence.tasks.context import Context
from taskfence.tasks.whose_work import SelectedWork

_MOST_BUILDS = 20


class Committed(Value):
    """Hooks changed the files in `reformatted`."""

    id: str
    branch: str
    paths: list[str]
    reformatted: list[str]


class Committer:
    """`work` gives what to commit on the present HEAD. `of` are the authors as named."""

    def __init__(
        self,
        context: Context,
        work: Callable[[], SelectedWork],
        message: bytes,
        of: Sequence[str],
    ) -> None:
        self._context, self._checkout = context, context.repository
        self._work, self._message, self._options = work, message, of_options(of)
        self._hooks = ProjectHooks(self._checkout)
        self._reformatted: dict[str, None] = {}

    def commit(self) -> Committed:
        self._require_writable()
        with ExitStack() as turn:
            turn.enter_context(self._turn())
            for _ in range(_MOST_BUILDS):
                trunk_hold.wait_for_turn()
                self._require_no_operation()
                branch, base = head_of(self._checkout)
                with scratch_checkout(self._checkout, base, branch) as scratch:
                    with nullcontext() if self._hooks.need_files else scratch.filling_index():
                        work = self._work()
                    if head_of(self._checkout) != (branch, base):
                        continue
                    env = self._build(scratch, work.to_stage)
                    commit = self._run_git(scratch, work, env)
                    before = base or objects.empty_tree(scratch.git)
                    if not (changes := objects.changed_entries(scratch.git, before, commit)):
                        raise self._nothing_new()
                    if self._land(scratch, branch, commit, changes):
                        turn.close()
                        self._hooks.after_commit(scratch, env, changes)
                        return Committed(commit, branch, list(changes), list(self._reformatted))
        raise TaskfenceError(
            f"HEAD moved during each of {_MOST_BUILDS} attempts, so nothing was committed.",
            "Try again when fewer commits are being made.",
        )

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Of several at once, all but one would run their hooks in vain."""
        lock = f"{self._checkout.git_dir}/taskfence/commit.lock"
        with storage.Lock(lock, wait=False) as probe:
            if probe.busy and self._hooks.need_files:
                self._context.progress("waiting for another commit's hooks to end.")
        with storage.Lock(lock):
            yield

    def _build(self, scratch: ScratchCheckout, files: Files) -> dict[str, str]:
        """Returns the environment for git and the hooks."""
        scratch.share_large_files()
        if self._hooks.need_files:
            scratch.check_out()
        scratch.stage(files)
        env = clean_environment()
        if scratch.has_files:
            from taskfence.tasks import scratch_environment

            env = scratch_environment.prepare(scratch)
        # A hook may call taskfence, which finds no conversation in a scratch checkout.
        return env | {OWNER_VARIABLE: self._context.name}

    def _run_git(self, scratch: ScratchCheckout, work: SelectedWork, env: dict[str, str]) -> str:
        """What the hooks changed comes back even if they fail, since the next attempt needs it.
        For the same reason it is an author's whose work was asked for."""
        tree = scratch.staged_tree() if scratch.has_files else ""
        commit = self._hooks.commit(scratch, self._message, env)
        if tree:
            from taskfence.tasks.scratch_returns import bring_back

            asked = [each.conversation for each in work.authors if each != PERSON] or [""]
            caller = self._context.actor.conversation
            author = caller if caller in asked else asked[0]
            changed = bring_back(self._context, scratch, tree, work.to_stage, author)
            self._reformatted |= dict.fromkeys(changed)
        if not commit:
            raise self._hook_failed(work)
        return commit

    def _land(self, scratch: ScratchCheckout, branch: str, commit: str, changes: Changes) -> bool:
        guarded, actor = self._context.guarded, self._context.actor
        pending = WorkCommit(guarded, str(scratch.git_dir / "index"), changes)
        # As with `git commit`, the guard judges a submodule's work when the checkout records it.
        violations = pending.judge(actor) if self._checkout.root == guarded.checkout.root else []
        if head_of(self._checkout) != (branch, scratch.base):
            return False
        if violations:
            denial = guarded.denial(actor, violations, self._context.here)
            free = [self._context.as_typed(p) for p in pending.staged if p not in denial.paths]
            alone = self._context.own_argv("commit", *self._options, *free, "-m", BLANK)
            hint = Hint("To commit the other paths alone", alone) if free else None
            raise denial.refusal(CommitRefused(denial.verdict), hint)
        if actor.conversation:  # First, so that another's call never takes it for its own.
            guarded.conversations.remember(actor.conversation, MADE, [commit])
            guarded.conversations.remember(actor.conversation, WORKED_IN, [guarded.checkout.root])
        if actor.name:
            guarded.conversations.beat(actor.name, actor.conversation)
        return advance(self._checkout, branch, scratch.base, commit, changes)

    def _nothing_new(self) -> Refused:
        """Git's filters, or a hook, have evened out all that differed."""
        changed = list(self._reformatted)
        text = paragraphs(
            "HEAD already has all of that work.",
            f"A hook changed {listed(changed)}, here too." if changed else "",
        )
        return refused(Reason("nothing_to_commit", text))

    def _hook_failed(self, work: SelectedWork) -> Refused:
        """Lines that somebody else has replaced can be mended neither by a hook nor by hand."""
        changed = list(self._reformatted)
        everyone = (*map(handle_of, work.authors), *work.outdated)
        paths = map(self._context.as_typed, work.files)
        together = self._context.own_argv("commit", *of_options(everyone), *paths, "-m", BLANK)
        text = paragraphs(
            "a hook of the project's failed, so nothing was committed.",
            f"It changed {listed(changed)}, and your files now have those changes."
            if changed
            else "It saw HEAD plus this work alone.",
            *work.remarks(),
        )
        again = "Mend whatever else it reports" if changed else "Mend what it reports"
        return refused(
            Reason("hook_failed", text, details={"reformatted": changed}),
            Hint("If it reports those lines, to commit them as they are now", together)
            if work.outdated
            else None,
            remark=f"{again}, then run this command again.",
        )

    def _require_no_operation(self) -> None:
        if working_tree.is_merging(self._checkout):
            operation = working_tree.operation_in_progress(self._checkout)
            text = f"a {operation} is in progress here, so nothing was committed."
            raise refused(
                Reason("operation_in_progress", text),
                Hint("Whoever began it must end it first. To see it", ("git", "status")),
            )

    def _require_writable(self) -> None:
        if confinement.is_read_only(f"{self._checkout.git_dir}/index"):
            raise TaskfenceError(
                f"{self._checkout.git_dir} is read-only here, as it is in some clients' sandboxes.",
                "Ask to run this command outside the sandbox, as you would for git commit.",
            )
