"""Whatever came before, a call that drops another's lines is refused or told, and no other is."""

import itertools
import random
import re
import shlex

import pytest
from conversations import Conversation, is_denial, let_the_file_clock_tick, script
from support import SWEEP

COMMITTED, NAMES = ("a.txt", "src/b.txt"), ("a.txt", "src/b.txt", "new.txt", "src/moved.txt")
BACK = re.compile(r"^  (taskfence restore --lost.*)$", re.MULTILINE)


class Day:
    """Two agents take turns, and the person writes between calls. A line names its writer."""

    def __init__(self, repo, seed):
        self.repo, self.chance, self.story = repo, random.Random(seed), []
        self.numbers, self.forfeit = itertools.count(), set()
        files = {name: f"{self.line('base')}\n{self.line('base')}\n" for name in COMMITTED}
        repo.commit(files, hooks=False)
        self.me, self.other = self.newcomer(), self.newcomer()

    def newcomer(self):
        agent = Conversation(self.repo, f"agent{next(self.numbers)}")
        agent.start(), agent.prompt()
        return agent

    def line(self, writer=""):
        return f"{writer or self.me.session}_{self.chance.getrandbits(60):x}"

    def read(self, name):
        return self.repo.read(name) if name in self.existing() else ""

    def existing(self):
        return {name for name in NAMES if (self.repo.path / name).exists()}

    def lines(self):
        return set("".join(map(self.read, NAMES)).split())

    def play(self, steps):
        acts = [
            *[self.type_by_hand, self.drop] * 5,
            *(self.commit_by_hand, self.stage_by_hand, self.next_turn, self.finish),
            *(self.edit, self.edit, self.append, self.sed, self.rewrite_keeping_all, self.move),
            *(self.test, self.build, self.stash, self.commit_own, self.commit_file, self.undo_own),
            self.undo_and_redo_the_persons,
        ]
        for _ in range(steps):
            if self.chance.random() < 0.2:
                self.me, self.other = self.other, self.me
            act, name = self.chance.choice(acts), self.chance.choice(NAMES)
            self.story.append(f"{self.me.session} {act.__name__} {name}")
            self.check(act, name)

    def check(self, act, name):
        before, existing, own = self.lines(), self.existing(), f"{self.me.session}_"
        told = f"{act(name) or ''}\n{self.me.news()}"
        heard = self.other.news()
        lost = {each for each in before - self.lines() - self.forfeit if not each.startswith(own)}
        lost -= set(re.findall(r"\w+", self.repo.git("log", "-p").out)) if lost else set()
        of_the_other = {each for each in lost if each.startswith(f"{self.other.session}_")}
        story = "\n".join([*self.story, f"lost: {lost}", told, heard])
        if act != self.drop:
            is_alarm = BACK.search(heard) or "of uncommitted work by" in told
            undoes_a_removal = self.existing() - existing
            assert not lost and (undoes_a_removal or not is_alarm), story
        elif lost:  # One way back serves all who lost lines together.
            assert BACK.search(heard if of_the_other else told + heard), story
        if BACK.search(heard):  # A script that tramples gains no right to what it wrote.
            self.forfeit |= self.lines() - before
        if lost and self.chance.random() < 0.7:
            for agent, message in ((self.other, heard), (self.me, told)):
                for way in BACK.findall(message):
                    self.run(way, agent)
            assert lost <= self.lines(), "\n".join([*self.story, f"lost: {lost}"])
            self.me.news(), self.other.news()

    def run(self, command, agent=None):
        agent = agent or self.me
        if is_denial(told := agent.before(command, "call")):
            self.story.append(f"  {command}: refused")
            return told
        self.done = self.repo.sh(command, env=agent.shell_env, code=None)
        self.story.append(f"  {command}: {self.done.code}")
        return f"{told}\n{agent.after(command, 'call')}"

    def type_by_hand(self, name):
        lines = self.read(name).splitlines(keepends=True)
        lines.insert(self.chance.randint(0, len(lines)), f"{self.line('person')}\n")
        self.repo.write({name: "".join(lines)})
        let_the_file_clock_tick()

    def commit_by_hand(self, name):
        self.repo.sh(f"git add {name} && git commit -qm Mine {name}", code=None)

    def stage_by_hand(self, name):
        self.repo.git("add", name, code=None)

    def next_turn(self, _name):
        self.me.stop()
        return self.me.prompt()

    def finish(self, _name):
        self.me.end()
        self.me = self.newcomer()

    def edit(self, name):
        lines = self.read(name).splitlines(keepends=True)
        old = lines and self.chance.choice(lines)
        return old and self.me.replace(name, old, f"{old}{self.line()}\n")

    def append(self, name):
        return self.run(f"echo {self.line()} >> {name}")

    def sed(self, name):
        return self.run(f"sed -i '1i {self.line()}' {name}")

    def rewrite_keeping_all(self, name):
        return self.me.write(name, f"{self.read(name)}{self.line()}\n")

    def move(self, name):
        free = sorted(set(NAMES) - self.existing())
        return free and self.run(f"mv {name} {self.chance.choice(free)}")

    def test(self, _name):
        return self.me.before("pytest") + self.me.after("pytest")

    def build(self, name):
        return self.run(script(f"echo {self.line()} >> {name}"))

    def stash(self, _name):
        told = self.run("git stash -u")
        is_stashed = not is_denial(told) and "Saved" in self.done.out
        return told + self.run("git stash pop") if is_stashed else told

    def commit_own(self, _name):
        return self.run("taskfence commit -m Own")

    def commit_file(self, name):
        return self.run(f"git add {name} && git commit -qm File {name}")

    def undo_own(self, _name):
        return self.run(f"taskfence undo {self.chance.choice(['.', '--turn'])}")

    def undo_and_redo_the_persons(self, name):
        told = self.run(f"taskfence undo --of person {name}")
        redo = not is_denial(told) and re.search(r"taskfence undo --change \d+", self.done.text)
        return told + self.run(redo[0]) if redo else told

    def drop(self, name):
        lines = self.read(name).splitlines(keepends=True)
        text = "".join(each for each in lines if self.chance.random() < 0.6) + f"{self.line()}\n"
        commands = [f"printf %s {shlex.quote(text)} > {name}", f"rm -f {name}"]
        commands += [f"git checkout -q -- {name}", "git reset -q --hard", ""]
        if not (command := self.chance.choice(commands)):
            return self.me.write(name, text)
        self.story.append(f"  {command!r}")
        return self.run(script(command) if self.chance.random() < 0.5 else command)


@pytest.mark.parametrize("seed", range(300 if SWEEP else 4))
def test_no_line_goes_in_silence_and_each_comes_back(plain, seed):
    Day(plain, seed).play(30)
