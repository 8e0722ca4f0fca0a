"""`make busy-day`: scripted agents, some careless, work side by side.

docs/reference/busy-day.md explains.
"""

import argparse
import itertools
import random
import sys
from dataclasses import dataclass
from functools import partial

from ground_truth import NOTICE, REWRITE, Step, Truth, Writer
from scripted_agent import COMMON_FILES, FILES_EACH, Agent
from stage import RealTime, SimulatedTime, scratch_project

from taskfence.git.checkout import require_checkout
from taskfence.store.saves import catalog

OF_OTHERS = ("lines of another's committed", "lines of another's undone")
MUST_BE_ZERO = (
    "lines destroyed by an allowed call",
    "lines lost for good",
    "commits dropped",
    *OF_OTHERS,
    "own lines left behind",
    "unfair denials",
    "victims not told",
    "lines not restored",
    "bystanders offered an undo",
    "failures of taskfence",
)
NOTICE_RATE = f"{NOTICE} per hundred calls"
EFFORT = (
    "calls",
    "lines written",
    "denials",
    NOTICE_RATE,
    "minutes of work",
    "minutes waiting",
    "waits timed out",
    "own commits",
    "undos",
    "entangled",
    "takes",
    "lines trampled",
    "restores",
    "restores beside later work",
)
# What the rules allow one conversation to do to another's lines.
ALLOWED = (
    "lines changed when their author had moved on",
    "lines destroyed after take",
    "lines committed after take",
    "lines committed for an idle author",
    "lines committed for the person or a finished author",
)
# A hook cannot tell who wrote a file while a script ran. These rows count what that costs.
DOUBT = (
    "lines removed before a hook could see them",
    "denials from a mistaken author",
    "lines committed by a mistaken author",
    "lines undone by a mistaken author",
    "undos offered to a mistaken author",
    "false alarms",
    "notices to a bystander",
)
CONTRACT = """\
owner = "agent{n}"
exclusive_paths = ["src/m{n}"]
acceptance = ["true"]
stop_conditions = ["stuck"]
"""
FIRST_LINES = 6
REAL_SPEED = 20


@dataclass(frozen=True)
class Scenario:
    """`fault` takes a part of the protection away, to show that the counters notice."""

    agents: int
    layout: str
    fault: str = ""
    is_real_time: bool = False

    def __str__(self):
        words = (self.agents, self.layout, self.fault, "real-time" * self.is_real_time)
        return " ".join(str(word) for word in words if word)


class Day:
    def __init__(self, scenario, project, seed, calls, hold_for):
        self.scenario, self.project, self.seed, self._calls = scenario, project, seed, calls
        self.roots = [project.root] * scenario.agents
        if scenario.layout == "worktrees":
            self.roots = [project.home / f"tree{n}" for n in range(scenario.agents)]
            for root in self.roots:
                project.require(f"git worktree add -q {root}")
        is_real = scenario.is_real_time
        self.stage = RealTime(project, REAL_SPEED) if is_real else SimulatedTime(project)
        checkouts = dict.fromkeys([project.root, *self.roots])
        self.truth = Truth(project, checkouts, lambda: self.stage.now, hold_for)
        self.agents = [Agent(self, n) for n in range(scenario.agents)]
        self.numbers, self._has_crashed = itertools.count(), False

    @property
    def is_over(self):
        return self._has_crashed or self.truth.counts["calls"] >= self._calls

    def play(self):
        players = [self._person, *(agent.work for agent in self.agents)]
        self.stage.play([partial(self._until_a_crash, player) for player in players])
        self.truth.count("minutes waiting", amount=self.stage.seconds_held_up / 60)
        counts = self.truth.counts
        self.truth.count(NOTICE_RATE, amount=100 * counts[NOTICE] / counts["calls"])
        checkout = require_checkout(str(self.project.root))
        saved = (catalog.content_of(checkout, save).decode() for save in catalog.read(checkout))
        self.truth.count_lost_for_good(saved)

    def line(self, writer):
        return f"line {next(self.numbers)} of {writer.name}"

    def _until_a_crash(self, player):
        try:
            player()
        except BaseException:
            self._has_crashed = True
            raise

    def _person(self):
        """Edits files that agents are working on, in an editor, and commits now and then."""
        me = Writer("the person", is_person=True)
        chance, truth = random.Random(self.seed), self.truth
        while not self.is_over:
            self.stage.sleep(chance.uniform(20, 120))
            agent = chance.choice(self.agents)
            file, step = agent.some_file(chance), Step(me, truth.tick(), "editor", REWRITE)
            commits = chance.random() < 0.25
            self.stage.let_files_age()
            with truth.watching(step, agent.root):
                append(file, self.line(me))
            truth.settle(step)
            if commits and self.scenario.layout != "contracts":
                with truth.watching(step, agent.root, runs_git=True):
                    _, text = self.project.shell(f"git commit -qm Mine {file}", agent.root)
                truth.count("unfair denials", f"the person: {text}", int("refused" in text))


def append(file, line):
    file.parent.mkdir(exist_ok=True)
    with file.open("a") as opened:
        print(line, file=opened)


def play(scenario, seed, calls, hold_for):
    """The truth about one day."""
    names = [f"common/f{k}" for k in range(COMMON_FILES)]
    names += [f"m{n}/f{k}" for n in range(scenario.agents) for k in range(FILES_EACH)]
    files = {
        f"src/{name}.txt": "".join(f"start {k} of {name}\n" for k in range(FIRST_LINES))
        for name in names
    }
    files |= {f"src/m{n}/.keep": "" for n in range(scenario.agents)}
    if scenario.layout == "contracts":
        numbers = range(scenario.agents)
        files |= {f".taskfence/tasks/t{n}.toml": CONTRACT.format(n=n) for n in numbers}
    settings = "holds = false\n" * (scenario.fault == "no-holds")
    settings += f'hold_for = "{hold_for / (REAL_SPEED if scenario.is_real_time else 1):g}s"\n'
    with scratch_project(files, settings) as project:
        day = Day(scenario, project, seed, calls, hold_for)
        day.play()
    return day.truth


def table(truths):
    rows = [["", *map(str, truths)], ["---", *["--:"] * len(truths)]]
    for row in (*EFFORT, *MUST_BE_ZERO, *ALLOWED, *DOUBT):
        rows.append([row.capitalize(), *(f"{each.counts[row]:,.0f}" for each in truths.values())])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add, layouts = parser.add_argument, ["checkout", "worktrees", "contracts"]
    faults = ["no-hooks", "no-holds", "no-ends", "shared-ids"]
    add("--agents", type=int, nargs="*", default=[8, 30])
    add("--layouts", nargs="*", choices=layouts, default=layouts)
    add("--calls", type=int, default=1000, help="of all agents together, in each scenario")
    add("--real-calls", type=int, default=300, help="in the run with concurrent processes")
    add("--faults", nargs="*", choices=faults, default=faults, help="the control runs")
    add("--hold-for", type=int, default=60, metavar="SECONDS")
    add("--seed", type=int, default=1)
    add("--explain", action="store_true", help="print the story behind each finding")
    options = parser.parse_args()

    sizes = {Scenario(n, lay): options.calls for lay in options.layouts for n in options.agents}
    sizes[Scenario(8, "checkout", is_real_time=True)] = options.real_calls
    sizes |= {Scenario(8, "checkout", fault): options.calls for fault in options.faults}
    truths = {
        scenario: play(scenario, options.seed, calls, options.hold_for)
        for scenario, calls in sizes.items()
        if calls
    }
    failed = False
    for scenario, truth in truths.items():
        has_harm = any(truth.counts[row] for row in MUST_BE_ZERO)
        failed |= has_harm != bool(scenario.fault)
        for finding in truth.findings:
            if options.explain or (finding.startswith(MUST_BE_ZERO) and not scenario.fault):
                print(f"[{scenario}] {finding}", file=sys.stderr)
    if set(options.faults) == set(faults):
        failed |= not all(any(each.counts[row] for each in truths.values()) for row in OF_OTHERS)
    for are_controls in (False, True):
        if part := {key: each for key, each in truths.items() if bool(key.fault) == are_controls}:
            print(table(part), end="\n\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
