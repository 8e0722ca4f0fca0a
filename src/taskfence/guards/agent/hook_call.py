"""One hook call: the conversation that makes it, and the repositories that it touches."""

from __future__ import annotations

import os
import time

from taskfence.clients import START, STOP
from taskfence.core.notices import Notice
from taskfence.guards import identity
from taskfence.guards.agent import turns
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.store.record import prunings
from taskfence.store.record.calls import Call
from taskfence.store.record.conversations import Conversations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.payloads import ToolCall
    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.denials import Denial
    from taskfence.shell.effects import Effects


class HookCall:
    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self.checkouts = GuardedCheckouts(is_for_a_tool_hook=True)
        # While this holds, a failure to judge must not pass in silence. Reading always passes.
        self.must_be_judged = False
        self.has_opened_a_call = False
        self.new_names: dict[str, str] = {}  # By repository: bindings to make if the call runs.
        self.notices: list[Notice] = []  # For this reply alone.
        self.offers_commands = False  # Its refusal does.
        # What the guards have found out about the call, for its record.
        self.swept: set[str] = set()  # The files that it would destroy without naming them.
        self.removed: set[str] = set()  # The folders that would go, with what git ignores there.
        self.spared: set[str] = set()  # The files in which it was seen to keep all others' lines.
        self.effects: Effects | None = None  # Of a shell call.
        self.committing: list[str] = []
        self.changes_files_in: list[str] = []
        self.to_list: GuardedCheckout | None = None  # One that the hook after it will list.
        self.moves_head = False
        self.waits = False
        self._followed: set[str] = set()
        self._actors: dict[tuple[str, str], Actor] = {}

    @property
    def home(self) -> GuardedCheckout | None:
        """Where the conversation stands."""
        return self.checkouts.around(self.call.cwd)

    def name(self, guarded: GuardedCheckout) -> str:
        """Cheaper than `actor`, which may have to ask git whose clone this is."""
        repository, home = guarded.checkout.common_dir, self.home
        if repository in self.new_names:
            return self.new_names[repository]
        if home and home.checkout.common_dir == repository:
            return identity.agent_name(home, self.call.conversation)
        return identity.given_name(guarded, self.call.conversation)

    def actor(self, guarded: GuardedCheckout) -> Actor:
        repository = guarded.checkout.common_dir
        key = (repository, self.new_names.get(repository, ""))
        if key not in self._actors:
            self._actors[key] = identity.agent_named(
                guarded, self.call.conversation, self.name(guarded)
            )
        return self._actors[key]

    def effects_of(self, command: str, folder: str) -> Effects:
        from taskfence.shell.analysis import analyze

        return analyze(command, folder, os.environ, self._ask_git)

    def denial(self, guarded: GuardedCheckout, violations: list[Violation]) -> Denial:
        return guarded.denial(self.actor(guarded), violations, self.call.cwd)

    def follow(self, guarded: GuardedCheckout | None) -> None:
        """Once for each repository, note this event in the conversation's record."""
        if guarded and self.call.conversation and guarded.checkout.common_dir not in self._followed:
            self._followed.add(guarded.checkout.common_dir)
            turns.follow(self, guarded)

    def opened(self, guarded: GuardedCheckout) -> Call:
        """The call, for this repository's record. The hook after it will be needed."""
        self.has_opened_a_call = True
        return Call(self.call.id, self.call.conversation, time.time(), bool(self.call.command))

    def check_in(self, writes: bool) -> None:
        """Make the conversation's bindings, and count the call as a heartbeat of its name."""
        self.checkouts.around(self.call.cwd)
        for guarded in self.checkouts.repositories:
            name, me = self.name(guarded), guarded.conversations.get(self.call.conversation)
            if self.call.conversation:
                self._bind(guarded, name, writes)
            if name and not (me and me.name == name):  # Else `follow` has done it.
                guarded.conversations.beat(name, self.call.conversation)

    def tidy_up(self) -> None:
        """Keep what this reply could not show for the next, and keep local files in bounds."""
        for guarded in self.checkouts.repositories:
            # A short write may still succeed where the call's did not.
            lasting = Conversations.of(guarded.checkout) if guarded.record.trouble else None
            while self.notices and self.call.conversation:
                (lasting or guarded.conversations).post(self.call.conversation, self.notices.pop(0))
            has_saved = guarded.clone.authors and guarded.saver.has_made_copies
            if (has_saved or self.call.event in (START, STOP)) and prunings.is_due(guarded.record):
                from taskfence.guards.pruning import prune

                prune(guarded)

    def _ask_git(self, folder: str, args: tuple[str, ...]) -> list[str] | None:
        from taskfence.git.working_tree import listed_by

        return listed_by(folder, args) if self.checkouts.around(folder) else None

    def _bind(self, guarded: GuardedCheckout, name: str, writes: bool) -> None:
        conversations, conversation = guarded.conversations, self.call.conversation
        if guarded.checkout.common_dir in self.new_names:
            conversations.bind(conversation, name)
            conversations.update(conversation, name=name)
        elif not (bound := conversations.binding(conversation)):
            # A name that comes from the worktree sticks, unless the conversation only looked in.
            by_worktree = name and not identity.given_name(guarded, conversation)
            if by_worktree and (bound is None or writes):
                conversations.bind(conversation, name)
            elif bound is None:
                conversations.bind(conversation, "")
