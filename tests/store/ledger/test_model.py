"""Random claims, releases, handovers and take-overs, on real git, against a simple model."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from support import SWEEP, Repo

from taskfence.core.actor import named
from taskfence.core.ownership import Fence
from taskfence.guards.checkouts import GuardedCheckouts

FILES = {
    "all": {"src/a/x.py", "src/a/x.css", "src/b/x.py"},
    "a": {"src/a/x.py", "src/a/x.css"},
    "python": {"src/a/x.py", "src/b/x.py"},
    "css": {"src/a/x.css"},
}
PATTERNS = {"all": "src", "a": "src/a", "python": "src/**/*.py", "css": "src/*/*.css"}
NAMES = ["ana", "bob", "lead"]
tasks, names = st.sampled_from(sorted(FILES)), st.sampled_from(NAMES)


class Board(RuleBasedStateMachine):
    def __init__(self, folder):
        super().__init__()
        contracts = {task: {"exclusive_paths": [text]} for task, text in PATTERNS.items()}
        self.repo = Repo.create(Path(tempfile.mkdtemp(dir=folder), "repo")).make_project(
            **contracts
        )
        self.owner, self.offer = {}, {}

    def expect(self, allowed, *args, by):
        self.repo.tf(*args, by=by, code=0 if allowed else 1)
        return allowed

    @rule(task=tasks, name=names, take_over=st.booleans())
    def claim(self, task, name, take_over):
        entitled = self.owner.get(task, name) == name or self.offer.get(task) == name
        clash = any(
            FILES[other] & FILES[task]
            for other, owner in self.owner.items()
            if other != task and owner != name
        )
        allowed = (entitled or (take_over and name == "lead")) and not clash
        if self.expect(allowed, "claim", task, *["--take-over"] * take_over, by=name):
            if self.owner.get(task) != name:
                self.offer.pop(task, None)
            self.owner[task] = name

    @rule(task=tasks, name=names)
    def release(self, task, name):
        if self.expect(name in ("lead", self.owner.get(task, name)), "release", task, by=name):
            self.owner.pop(task, None)
            self.offer.pop(task, None)

    @rule(data=st.data(), name=names, heir=names)
    def hand_over(self, data, name, heir):
        task = data.draw(st.sampled_from(sorted(self.owner or FILES)))
        allowed = task in self.owner and name in ("lead", self.owner[task])
        if self.expect(allowed, "handover", task, "--to", heir, by=name):
            self.offer[task] = heir

    @invariant()
    def no_path_has_two_owners(self):
        board = GuardedCheckouts().require(str(self.repo.path)).board
        for path in FILES["all"]:
            owners = {owner for task, owner in self.owner.items() if path in FILES[task]}
            writers = {name for name in NAMES if not Fence(board, named(board, name)).judge(path)}
            assert len(owners) <= 1
            assert writers == (owners or set(NAMES))


def test_the_ledger_follows_the_model(tmp_path):
    walks = settings(max_examples=20 if SWEEP else 5, stateful_step_count=30)
    run_state_machine_as_test(lambda: Board(tmp_path), settings=walks)
