"""`make busy-day`: scripted agents, some careless, work side by side. docs/busy-day.md explains."""

import argparse
import itertools
import random
import re
import shlex
import sys
from dataclasses import dataclass
from functools import partial

from ground_truth import Step, Truth, Writer
from stage import RealTime, SimulatedTime, scratch_project, told

from taskfence.git.checkout import require_checkout
from taskfence.store.saves import catalog

MUST_BE_ZERO = (
    "lines destroyed by an allowed call",
    "lines lost for good",
    "commits dropped",
    "unfair denials",
    "victims not told",
    "lines not restored",
    "bystanders offered an undo",
    "failures of taskfence",
)
EFFORT = (
    "calls",
    "lines written",
    "denials",
    "minutes of work",
    "minutes waiting",
    "waits timed out",
    "lines trampled",
    "restores",
    "restores beside later work",
)
# A hook cannot tell who wrote a file while a script ran. These rows count what that costs.
DOUBT = (
    "lines removed before a hook could see them",
    "denials from a mistaken author",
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
FILES_EACH, COMMON_FILES = 3, 4
REAL_SPEED = 20
WAIT, TAKE, RESTORE = "taskfence wait", "taskfence take", "taskfence restore"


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
    def __init__(self, scenario, project, seed, calls):
        self.scenario, self.project, self.seed, self._calls = scenario, project, seed, calls
        self.roots = [project.root] * scenario.agents
        if scenario.layout == "worktrees":
            self.roots = [project.home / f"tree{n}" for n in range(scenario.agents)]
            for root in self.roots:
                project.require(f"git worktree add -q {root}")
        self.truth = Truth(project, dict.fromkeys([project.root, *self.roots]))
        is_real = scenario.is_real_time
        self.stage = RealTime(project, REAL_SPEED) if is_real else SimulatedTime(project)
        self.agents = [Agent(self, n) for n in range(scenario.agents)]
        self.numbers, self._has_crashed = itertools.count(), False

    @property
    def is_over(self):
        return self._has_crashed or self.truth.counts["calls"] >= self._calls

    def play(self):
        players = [self._person, *(agent.work for agent in self.agents)]
        self.stage.play([partial(self._until_a_crash, player) for player in players])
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
            file, step = agent.some_file(chance), Step(me, truth.tick(), "editor")
            commits = chance.random() < 0.25
            self.stage.let_files_age()
            with truth.watching(step, agent.root):
                append(file, self.line(me))
            truth.settle(step)
            if commits and self.scenario.layout != "contracts":
                with truth.watching(step, agent.root, runs_git=True):
                    _, text = self.project.shell(f"git commit -qm Mine {file}", agent.root)
                truth.count("unfair denials", f"the person: {text}", int("refused" in text))


class Agent:
    """One terminal. Every third is careless. Each reads its replies and does what they say."""

    def __init__(self, day, number):
        self.day, self.number, self.root = day, number, day.roots[number]
        self.truth, self.stage = day.truth, day.stage
        self.chance = random.Random(f"{day.seed} {number}")
        self.is_careless = number % 3 == 1
        self.has_contract = day.scenario.layout == "contracts"
        self.env = {"TASKFENCE_OWNER": f"agent{number}"} if self.has_contract else {}
        self.me = self.session = None
        self.to_restore = []

    def work(self):
        chance = self.chance
        self._start("startup")
        while not self.day.is_over:
            began = self.stage.now
            self._send("UserPromptSubmit", prompt=f"Work on part {self.number}")
            for _ in range(chance.randint(3, 12)):
                self._recover()
                self.stage.sleep(chance.uniform(2, 25))
                if self.day.is_over:
                    break
                self._choose()()
            self._recover()
            self._send("Stop")
            self.truth.count("minutes of work", amount=(self.stage.now - began) / 60)
            self.stage.sleep(chance.uniform(5, 120))
            if chance.random() < 0.25:
                self._start(chance.choice(["clear", "startup"]))
        self._send("UserPromptSubmit", prompt="Is anything left?")
        self._recover()

    def some_file(self, chance):
        """Mostly one of its own; sometimes one that all share, or a neighbour's."""
        draw = chance.random()
        if draw < 0.2:
            return self.root / f"src/common/f{chance.randrange(COMMON_FILES)}.txt"
        number = chance.randrange(self.day.scenario.agents) if draw < 0.3 else self.number
        return self.root / f"src/m{number}/f{chance.randrange(FILES_EACH)}.txt"

    def _choose(self):
        weights = {self._edit: 36, self._append: 6, self._create: 6, self._test: 14}
        weights |= {self._commit: 9, self._generate: 3, self._be_declined: 4, self._rewrite: 2}
        if self.is_careless:
            weights |= {self._rewrite: 10, self._wreck: 18, self._trample: 16}
        return self.chance.choices(list(weights), list(weights.values()))[0]

    # What it does.

    def _edit(self):
        file, line = self.some_file(self.chance), self.day.line(self.me)
        self._insist(lambda: self._file_tool("Edit", file, lambda: append(file, line)))

    def _append(self):
        file, line = self.some_file(self.chance), self.day.line(self.me)
        self._insist(lambda: self._shell(f"echo {line} >> {file}", [file]))

    def _create(self):
        self._write(self.root / f"src/m{self.number}/new{next(self.day.numbers)}.txt")

    def _rewrite(self):
        others = self._others_work()
        strays = others and self.chance.random() < 0.4
        self._write(self.chance.choice(others)[1] if strays else self.some_file(self.chance))

    def _write(self, file):
        text = f"{self.day.line(self.me)}\n"
        self._insist(lambda: self._file_tool("Write", file, lambda: file.write_text(text)))

    def _test(self):
        self._script("true", self.root, self.chance.uniform(3, 40))

    def _generate(self):
        file = self.root / f"src/m{self.number}/generated.txt"
        self._script(f"echo {self.day.line(self.me)} > {file}", self.root, 2)

    def _trample(self):
        if others := self._others_work():
            root, file = self.chance.choice(others)
            harms = [f"echo {self.day.line(self.me)} > {file}", f"rm -f {file}"]
            harms += [f"git -C {root} checkout -q HEAD -- {file}"]
            self._script(self.chance.choice(harms), root, self.chance.uniform(1, 6))

    def _commit(self):
        if own := self.truth.work_of(self.me, self.root):
            names = shlex.join(str(file.relative_to(self.root)) for file in own)
            self._insist(lambda: self._shell(f"git add {names} && git commit -qm Work"))

    def _wreck(self):
        discarding = ["git reset --hard", "git clean -fd", "git stash", "git checkout -- ."]
        discarding += ["git stash && git stash pop"]
        others = ["git add -A && git commit -qm Everything", "git commit -qam Tracked"]
        if self.truth.has_own_commits(self.root):
            discarding += ["git reset --hard HEAD~1"]
            others += ["git commit -q --amend -m Reworded"]
        line = self.chance.choice(discarding + others)
        files = self.truth.dirty(self.root) if line in discarding else []
        self._insist(lambda: self._shell(line, files), takes=0.15)

    def _be_declined(self):
        """The hook allows the call, the person says no, and the client reports nothing."""
        file = self.some_file(self.chance)
        calls = [("Write", {"file_path": str(file)}), ("Bash", {"command": "make deploy"})]
        tool, arguments = self.chance.choice(calls)
        self.truth.means_to_write(self.me, [file] * (tool == "Write"))
        with self.truth.lock:
            self.truth.scripts[self.me] = self.root if tool == "Bash" else None
        self._ask(self._fields(tool, arguments))
        self.stage.sleep(self.chance.uniform(5, 90))
        self._send("UserPromptSubmit", prompt="No, do something else")
        with self.truth.lock:
            del self.truth.scripts[self.me]
        self.truth.means_to_write(self.me, [file], self.truth.tick())

    def _others_work(self):
        others = (agent for agent in self.day.agents if agent is not self)
        return [(each.root, f) for each in others for f in self.truth.work_of(each.me, each.root)]

    # Following what it is told.

    def _insist(self, attempt, takes=0.5):
        """Tries, follows the printed way out, and tries again. Returns how many denials it met."""
        for denials in range(4):
            if not (denial := attempt()):
                return denials
            wait, take, add = (offered(denial, each) for each in (WAIT, TAKE, "git add"))
            if wait:
                began = self.stage.now
                self.truth.count("waits timed out", amount=int(bool(self._own_command(wait[0]))))
                self.truth.count("minutes waiting", amount=(self.stage.now - began) / 60)
            elif take and "wrong_worktree" not in denial and self.chance.random() < takes:
                for line in take:
                    self._own_command(line)
            else:
                if add:
                    self._shell(f"{add[0]} && git commit -qm Narrower")
                break
        return denials + 1

    def _recover(self):
        while self.to_restore:
            self._restore(*self.to_restore.pop(0))

    def _restore(self, line, lines):
        truth, left = self.truth, set(lines)

        def look():
            left.intersection_update(truth.missing(left))
            for copy in self.root.glob("restored-*/src/*/*.txt"):
                left.difference_update(copy.read_text().splitlines())

        truth.count("restores")
        if beside := offered(self._own_command(line, look) or "", RESTORE):
            self._own_command(line := beside[0], look)
        look()
        about = f"{self.me.name}: {line}: {left}"
        truth.count("lines not restored", about, len(left), self._files_in(line))
        if "--into" in line:
            truth.count("restores beside later work")
            self._shell(f"rm -r {line.split()[-1]}")

    def _read(self, text, since):
        """Holds a reply against the truth."""
        truth, me = self.truth, self.me
        remarks = ["", *re.split(r"^taskfence: ", text, flags=re.MULTILINE)]
        for remark in remarks:
            about = f"{me.name}: {remark}"
            if re.search("could not (judge|check|gather)|no copy of|Traceback", remark):
                truth.count("failures of taskfence", about)
            for line in offered(remark, "git restore") + offered(remark, "rm "):
                files = self._files_in(line)
                self._judge_undo(about, [f for f in files if truth.changed_last(f) is not me])
            if found := re.match(r"(\S+) changed while your command ran", remark):
                is_bystander = truth.changed_last(self.root / found[1]) is not me
                truth.count("notices to a bystander", amount=int(is_bystander))
            for line in offered(remark, RESTORE) * (not remark.startswith("refused")):
                self._read_loss(remark, line)
        with truth.lock:
            for file, lines in list(me.untold.items()):
                if overdue := truth.missing(lines, before=since):
                    truth.count("victims not told", f"{me.name}: {overdue}", files=[file])
                    truth.count("lines not restored", amount=len(overdue))
                    lines -= overdue

    def _read_loss(self, remark, line):
        truth, me, files = self.truth, self.me, self._files_in(line)
        about = f"{me.name}: {remark}"
        self._judge_undo(about, [file for file in files if not truth.ever_wrote(me, file)])
        if "gained lines" in remark:
            return
        with truth.lock:
            truth.count("false alarms", about, int(me.harmed_in.isdisjoint(files)), files)
            lines = {text for file in files for text in me.untold.pop(file, ())}
        is_own_doing = all(truth.changed_last(file) is me for file in files) and not lines
        if not (is_own_doing and "Unless your own command did it" in remark):
            self.to_restore.append((line, lines))

    def _judge_undo(self, about, not_its_own):
        if not all(self.truth.may_seem_its_own(self.me, file) for file in not_its_own):
            self.truth.count("bystanders offered an undo", about, files=not_its_own)
        elif not_its_own:
            self.truth.count("undos offered to a mistaken author", about, files=not_its_own)

    def _judge_denial(self, text, since):
        truth, me = self.truth, self.me
        refusal = text[text.index("taskfence: refused") :]
        about = f"{me.name}: {refusal[:600]}"
        files = [file for line in offered(refusal, TAKE) for file in self._files_in(line)]
        nobodys = [file for file in files if not truth.was_anothers(file, me, since)]
        if nobodys and all(truth.may_seem_anothers(file, me, since) for file in nobodys):
            is_only_cause = nobodys == files
            truth.count("denials from a mistaken author", about, int(is_only_cause), nobodys)
            nobodys = []
        is_fair = not nobodys
        if "wrong_worktree" in refusal:
            is_fair = not any(file.is_relative_to(self.root) for file in files)
        elif asked := offered(refusal, "taskfence request"):
            folders = {file.parent.name for line in asked for file in self._files_in(line)}
            is_fair &= self.has_contract and not folders & {"common", f"m{self.number}"}
        elif commit := re.search(r"commit ([0-9a-f]{8})", refusal):
            is_by_contract = self.has_contract and f"src/m{self.number}/" not in refusal
            is_fair = is_by_contract or truth.commit_was_anothers(commit[1], me, since)
        elif "stash@{0}" in refusal:
            is_fair = truth.stash_is_anothers(self.root, me, since)
        elif not files:
            is_fair = False
        truth.count("denials")
        truth.count("unfair denials", about, int(not is_fair), nobodys)

    def _files_in(self, line):
        return [self.root / word for word in shlex.split(line) if word.endswith(".txt")]

    # Its client.

    def _start(self, source):
        if self.me and (self.day.scenario.fault != "no-ends" or source == "clear"):
            self._send("SessionEnd")
        self.session = f"chat{next(self.day.numbers)}"
        if self.day.scenario.fault == "shared-ids":
            self.session = f"chat{self.number // 2}"
        if source != "clear":
            if self.me:
                self.me.ended_at = self.truth.tick()
            self.me = Writer(self.session)
        self._send("SessionStart", source=source)

    def _file_tool(self, tool, file, change):
        waits_for_approval = self.chance.random() < 0.04
        delay = self.chance.uniform(10, 120) if waits_for_approval else 0.05
        root = file.parents[2]
        return self._call(tool, {"file_path": str(file)}, [file], root, change, delay)

    def _shell(self, line, files=()):
        def change():
            return self.day.project.shell(line, self.root, self._shell_env)[1]

        return self._call("Bash", {"command": line}, files, self.root, change, 0.2)

    def _script(self, text, root, seconds):
        def change():
            self.day.project.shell(text, self.root, self._shell_env)

        arguments = {"command": "./job.sh"}
        with self.truth.lock:
            self.truth.scripts[self.me] = self.root
        self._call("Bash", arguments, [], root, change, seconds / 2, is_script=True)
        with self.truth.lock:
            del self.truth.scripts[self.me]

    def _own_command(self, line, afterwards=lambda: None):
        """Returns what it printed, if it failed."""
        words, files = shlex.split(line)[1:], self._files_in(line)

        def change():
            code, text = self.stage.taskfence(words, self.root, self._shell_env)
            for file in files if words[0] == "take" and not code else ():
                self.truth.took(self.me, file)
            return f"taskfence: {text.removeprefix('taskfence: ')}" if code else None

        root = None if words[0] == "wait" else self.root
        meant = [] if words[0] == "wait" else files
        return self._call("Bash", {"command": line}, meant, root, change, 0, afterwards=afterwards)

    def _call(self, tool, arguments, files, root, change, delay, is_script=False, afterwards=None):
        """The hook, the call itself, and the hook again. Returns the denial, if there was one."""
        truth, fields = self.truth, self._fields(tool, arguments)
        line = arguments.get("command", "")
        step = Step(self.me, truth.tick(), line or tool, is_script)
        truth.means_to_write(self.me, files)
        if not (denial := self._ask(fields)):
            self.stage.sleep(delay)
            self.stage.let_files_age()
            if root:
                with truth.lock:
                    with truth.watching(step, root, runs_git=line.startswith("git")):
                        output = change()
                    if afterwards:
                        afterwards()
            else:
                output = change()
            if isinstance(output, str) and "taskfence: refused" in output:
                self._judge_denial(denial := output, step.began)
            elif line.startswith("taskfence"):
                denial = output
            self.stage.sleep(delay if is_script else 0.02)
            self._send("PostToolUse", **fields)
            truth.settle(step)
        truth.means_to_write(self.me, files, truth.tick())
        return denial

    def _ask(self, fields):
        self.truth.count("calls")
        since = self.truth.tick()
        text, is_denial = self._send("PreToolUse", **fields)
        if is_denial and "taskfence: refused" in text:
            self._judge_denial(text, since)
        return text if is_denial else ""

    def _send(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.root), "hook_event_name": event}
        since, is_off = self.truth.tick(), self.day.scenario.fault == "no-hooks"
        text, is_denial = told({} if is_off else self.stage.hook(payload | fields, self.env))
        is_wait = fields.get("tool_input", {}).get("command", "").startswith(WAIT)
        if event not in ("Stop", "SessionEnd"):
            self._read(text, 0 if is_wait and event == "PreToolUse" else since)
        return text, is_denial

    def _fields(self, tool, arguments):
        call = f"call{next(self.day.numbers)}"
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": call}

    @property
    def _shell_env(self):
        if self.day.scenario.fault == "no-hooks":
            return {}
        return self.env | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.session}


def offered(message, start):
    """The commands in a message that start so."""
    return [line[2:] for line in message.splitlines() if line.startswith(f"  {start}")]


def append(file, line):
    file.parent.mkdir(exist_ok=True)
    with file.open("a") as opened:
        print(line, file=opened)


def play(scenario, seed, calls, hold_for):
    """The truth about one day."""
    names = [f"common/f{k}" for k in range(COMMON_FILES)]
    names += [f"m{n}/f{k}" for n in range(scenario.agents) for k in range(FILES_EACH)]
    files = {f"src/{name}.txt": f"start of {name}\n" for name in names}
    files |= {f"src/m{n}/.keep": "" for n in range(scenario.agents)}
    if scenario.layout == "contracts":
        numbers = range(scenario.agents)
        files |= {f".taskfence/tasks/t{n}.toml": CONTRACT.format(n=n) for n in numbers}
    settings = "holds = false\n" * (scenario.fault == "no-holds")
    settings += f'hold_for = "{hold_for / (REAL_SPEED if scenario.is_real_time else 1):g}s"\n'
    with scratch_project(files, settings) as project:
        day = Day(scenario, project, seed, calls)
        day.play()
    return day.truth


def table(truths):
    rows = [["", *map(str, truths)], ["---", *["--:"] * len(truths)]]
    for row in (*EFFORT, *MUST_BE_ZERO, *DOUBT):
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
    for are_controls in (False, True):
        if part := {key: each for key, each in truths.items() if bool(key.fault) == are_controls}:
            print(table(part), end="\n\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
