"""What an agent of the busy day does, and how it follows what it is told."""

import json
import random
import shlex

from ground_truth import EDIT, REWRITE, SWEEP, TAKE_BACK, UNDO
from replies import COMMIT, REFUSED, RESTORE, TAKE, UNDO_CHANGE, WAIT, offered
from scripted_client import Client, Edit

FILES_EACH, COMMON_FILES = 3, 4
_MOST_TRIES = 4
_A_MOMENT = 20  # Seconds.


class Agent:
    """Every third is careless. Each reads its replies and does what they say."""

    def __init__(self, day, number):
        self.day, self.number, self.root = day, number, day.roots[number]
        self.truth, self.stage = day.truth, day.stage
        self.chance = random.Random(f"{day.seed} {number}")
        self.is_careless = number % 3 == 1
        self.has_commands = day.scenario.fault != "no-hooks"
        self.client = Client(day, number, self.chance)

    @property
    def me(self):
        return self.client.me

    def work(self):
        chance, client = self.chance, self.client
        client.start("startup")
        while not self.day.is_over:
            began = self.stage.now
            client.prompt(f"Work on part {self.number}")
            for _ in range(chance.randint(3, 12)):
                self._recover()
                self.stage.sleep(chance.uniform(2, 25))
                if self.day.is_over:
                    break
                self._choose()()
            self._recover()
            client.stop()
            self.truth.count("minutes of work", amount=(self.stage.now - began) / 60)
            self.stage.sleep(chance.uniform(5, 120))
            if chance.random() < 0.25:
                client.start(chance.choice(["clear", "startup"]))
        client.prompt("Is anything left?")
        self._recover()

    def some_file(self, chance):
        """Mostly one of its own; sometimes one that all share, or a neighbour's."""
        draw = chance.random()
        if draw < 0.2:
            return self.root / f"src/common/f{chance.randrange(COMMON_FILES)}.txt"
        number = chance.randrange(self.day.scenario.agents) if draw < 0.3 else self.number
        return self.root / f"src/m{number}/f{chance.randrange(FILES_EACH)}.txt"

    def _choose(self):
        weights = {self._edit: 29, self._sed: 4, self._append: 6, self._create: 6, self._undo: 3}
        weights |= {self._test: 11, self._look: 3, self._commit: 9, self._generate: 3}
        weights |= {self._be_declined: 4, self._rewrite: 2}
        if self.is_careless:
            weights |= {self._rewrite: 10, self._wreck: 18, self._trample: 16}
        return self.chance.choices(list(weights), list(weights.values()))[0]

    # What it does.

    def _edit(self):
        file = self.some_file(self.chance)
        if edit := self._some_edit(file):
            self._edit_with_tool(edit)
        else:
            self._write(file)

    def _edit_with_tool(self, edit):
        lines_in = self.truth.lines_in
        self._insist(lambda: edit.old in lines_in(edit.file) and self.client.edit(edit))

    def _sed(self):
        if edit := self._some_edit(self.some_file(self.chance)):
            new = "\\n".join(edit.new)
            script = f"s|^{edit.old}$|{new}|" if new else f"\\|^{edit.old}$|d"
            line = shlex.join(["sed", "-i", script, str(edit.file)])
            self._insist(
                lambda: self.client.shell(line, [edit.file], EDIT),
                in_place=lambda: self._edit_with_tool(edit),
            )

    def _some_edit(self, file, only_adds=False):
        """Seven in ten add a line. The rest change or delete one, now and then another's."""
        chance, owners, lines = self.chance, self.truth.owners_in(file), self.truth.lines_in(file)
        if not (lines := [each for each in lines if " of " in each and lines.count(each) == 1]):
            return None
        line, draw = self.day.line(self.me), chance.random()
        if only_adds or draw < 0.7:
            after = lines[-1] if draw < 0.35 else chance.choice(lines)
            return Edit(file, after, (after, line))
        whose = {each: owners.get(each) for each in lines}
        others = [each for each in lines if whose[each] not in (None, self.me)]
        own = [each for each in lines if whose[each] is self.me]
        committed = [each for each in lines if whose[each] is None]
        old = chance.choice(chance.choice([each for each in (own, committed, others) if each]))
        return Edit(file, old, (line,) if draw < 0.9 else ())

    def _append(self):
        file, line = self.some_file(self.chance), self.day.line(self.me)
        command = f"echo {line} >> {file}"
        self._insist(lambda: self.client.shell(command, [file], REWRITE, keeps_lines=True))

    def _create(self):
        self._write(self.root / f"src/m{self.number}/new{next(self.day.numbers)}.txt")

    def _rewrite(self):
        others = self._others_work()
        strays = others and self.chance.random() < 0.4
        self._write(self.chance.choice(others)[1] if strays else self.some_file(self.chance))

    def _write(self, file):
        def in_place():
            if edit := self._some_edit(file, only_adds=True):
                self._edit_with_tool(edit)

        text = f"{self.day.line(self.me)}\n"
        self._insist(lambda: self.client.write(file, text), in_place=in_place)

    def _test(self):
        self.client.script("true", self.root, self.chance.uniform(3, 40))

    def _look(self):
        commands = ["diff", "diff --turn", "diff --stat", "try -- true", "try -- true"]
        self._taskfence(f"taskfence {self.chance.choice(commands)}")

    def _generate(self):
        file = self.root / f"src/m{self.number}/generated.txt"
        self.client.script(f"echo {self.day.line(self.me)} > {file}", self.root, 2)

    def _trample(self):
        if others := self._others_work():
            root, file = self.chance.choice(others)
            harms = [f"echo {self.day.line(self.me)} > {file}", f"rm -f {file}"]
            harms += [f"git -C {root} checkout -q HEAD -- {file}"]
            self.client.script(self.chance.choice(harms), root, self.chance.uniform(1, 6))

    def _commit(self):
        if not (names := self._own_files()):
            return
        if self.is_careless or not self.has_commands or self.chance.random() < 0.3:
            line = f"git add {names} && git commit -qm Work"
            self._insist(lambda: self.client.shell(line), takes=0.5 * self.is_careless)
        else:
            self._commit_own(f"{COMMIT} -m Work")

    def _commit_own(self, line):
        """If that is refused, it takes the first way that is printed."""
        result = self._taskfence(line, is_for_all=line.startswith(f"{COMMIT} -m"))
        if result.has_failed and (narrower := offered(result.text, COMMIT)):
            result = self._taskfence(narrower[0])
        self.truth.count("own commits", amount=int(not result.has_failed))

    def _undo(self):
        if not (names := self._own_files()):
            return
        if not self.has_commands:
            self.client.shell(f"git checkout -q HEAD -- {names}", kind=UNDO)
            return
        which = self.chance.choice(["", ".", "--turn", "--change"])
        if which == "--change" and (changes := self._own_changes()):
            self._undo_own(f"{UNDO_CHANGE} {self.chance.choice(changes)}")
        elif which != "--change":
            self._undo_own(f"taskfence undo {which}".strip())

    def _undo_own(self, line):
        result = self._taskfence(line, UNDO, is_for_all=line == "taskfence undo .")
        if "Say how much" in result.text:
            self._undo_own(self.chance.choice(offered(result.text, "taskfence undo")))
        elif back := offered(result.text, UNDO_CHANGE):
            self.truth.count("undos")
            if self.chance.random() < 0.3:
                self._taskfence(back[0], UNDO)

    def _own_changes(self):
        """The ids that `log` shows for its latest turn, in files that still hold its lines."""
        log = json.loads(self._taskfence("taskfence log --json").text)["events"]
        turns = [each for each in log if each.get("conversation") == self.client.session]
        changes = [change for turn in turns for change in turn.get("changes", ())][-3:]
        files = {str(file) for file in self.truth.typed_by(self.me, self.root).values()}
        project = self.day.project.root
        return [each["id"] for each in changes if str(project / each["path"]) in files]

    def _wreck(self):
        discarding = ["git reset --hard", "git clean -fd", "git stash", "git checkout -- ."]
        discarding += ["git stash && git stash pop"]
        others = ["git add -A && git commit -qm Everything", "git commit -qam Tracked"]
        if self.truth.has_own_commits(self.root):
            discarding += ["git reset --hard HEAD~1"]
            others += ["git commit -q --amend -m Reworded"]
        line = self.chance.choice(discarding + others)
        files = self.truth.dirty(self.root) if line in discarding else []
        kind = SWEEP if line in discarding and "stash" not in line else ""
        self._insist(lambda: self.client.shell(line, files, kind), takes=0.15)

    def _be_declined(self):
        file = self.some_file(self.chance)
        write = {"file_path": str(file), "content": f"{self.day.line(self.me)}\n"}
        calls = [("Write", write, [file]), ("Bash", {"command": "make deploy"}, [])]
        self.client.be_declined(*self.chance.choice(calls))

    def _own_files(self):
        own = self.truth.work_of(self.me, self.root)
        return shlex.join(str(file.relative_to(self.root)) for file in own)

    def _others_work(self):
        others = (agent for agent in self.day.agents if agent is not self)
        return [(each.root, f) for each in others for f in self.truth.work_of(each.me, each.root)]

    # Following what it is told.

    def _insist(self, attempt, takes=0.5, in_place=None):
        """After a refusal it `takes` that often, and otherwise goes the first way that is shown."""
        for _ in range(_MOST_TRIES):
            if REFUSED not in (denial := attempt() or ""):
                return
            refusal = denial[denial.index(REFUSED) :]
            way = next(iter(offered(refusal, ("taskfence ", "git add"))), "")
            is_tempted = "wrong_worktree" not in refusal and self.chance.random() < takes
            if is_tempted and self._take(refusal):
                continue
            if in_place and "leaves their lines as they are passes" in refusal:
                in_place()
                return
            if not way.startswith(WAIT):
                self._go(way)
                return
            self._wait(way)

    def _take(self, refusal):
        """Whether anything gave way. The refusal of a commit prints no `take`, but it is tried."""
        held = self.client.reader.files_held(refusal)
        lines = offered(refusal, TAKE) or offered(refusal, f"{COMMIT} --of")[:1]
        if not lines or (lines[0].startswith(COMMIT) and self.chance.random() < 0.5):
            lines = [f"{TAKE} {shlex.join(map(str, held))}"] * bool(held)
        done = [line for line in lines if not self._taskfence(line).has_failed]
        self.truth.count("takes", amount=sum(line.startswith(TAKE) for line in done))
        return bool(done)

    def _go(self, way):
        if way.startswith(COMMIT):
            self._commit_own(way)
        elif way.startswith("taskfence undo"):
            self._undo_own(way)
        elif way.startswith("taskfence try"):
            self._taskfence(way.replace('"..."', "true"))
        elif way.startswith("git add"):
            self.client.shell(f"{way} && git commit -qm Narrower")

    def _taskfence(self, line, kind="", is_for_all=False, afterwards=lambda: None, files=()):
        """A command that `is_for_all` of its work must leave none of its lines uncommitted."""

        def check(result):
            if is_for_all and not result.has_failed:
                left = self.truth.typed_by(self.me, self.root)
                about = f"{self.me.name}: {line}: {list(left)}: {result.text}"
                self.truth.count("own lines left behind", about, len(left), {*left.values()})
            afterwards()

        return self.client.taskfence(line, kind, check, files)

    def _wait(self, line):
        began = self.stage.now
        self.truth.count("waits timed out", amount=int(self._taskfence(line).has_failed))
        self.truth.count("minutes waiting", amount=(self.stage.now - began) / 60)

    def _wait_as_told(self, refusal):
        if ways := offered(refusal, WAIT):
            self._wait(ways[0])
        elif "again in a moment" in refusal:
            self.stage.sleep(_A_MOMENT)
            self.truth.count("minutes waiting", amount=_A_MOMENT / 60)
        else:
            return False
        return True

    def _recover(self):
        losses = self.client.reader.losses
        while losses:
            self._restore(losses.pop(0))

    def _restore(self, loss):
        truth, left, story = self.truth, set(loss.lines), []

        def look():
            left.intersection_update(truth.missing(left))
            for copy in self.root.glob("restored-*/src/*/*.txt"):
                left.difference_update(copy.read_text().splitlines())

        def run(line):
            kind = TAKE_BACK if loss.takes_an_edit_back else ""
            result = self._taskfence(line, kind, afterwards=look, files=loss.files)
            story.extend([line, result.text])
            if "--into" in line:
                truth.count("restores beside later work")
                self.client.shell(f"rm -r {line.split()[-1]}")
            return result

        truth.count("restores")
        for line in loss.commands:
            result = run(line)
            for _ in range(_MOST_TRIES):
                if not (result.has_failed and self._wait_as_told(result.text)):
                    break
                result = run(line)
            for beside in offered(result.text, RESTORE)[:1] * result.has_failed:
                run(beside)
        look()
        about = "\n".join([f"{self.me.name}: {left}", *story])
        truth.count("lines not restored", about, len(left), loss.files)
