"""Whatever came before, each line keeps its author, no loss is silent, and the way back works."""

import itertools
import json
import random
import re
import shlex

import pytest
from conversations import Conversation, is_denial, let_the_file_clock_tick, script, told
from support import SWEEP

from taskfence.guards.ended_edits import _AFTERMATH

COMMITTED, NAMES = ("a.txt", "src/b.txt"), ("a.txt", "src/b.txt", "new.txt", "src/moved.txt")
BACK = re.compile(r"^  (taskfence restore --lost.*)$", re.MULTILINE)


class Launched(Conversation):
    """Its events go through the commands in its client's settings, which put off what they can."""

    def send(self, event, **fields):
        hooks = json.loads(self.repo.read(".claude/settings.json"))["hooks"]
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        line = hooks[event][0]["hooks"][0]["command"]
        reply = self.repo.run("sh", "-c", line, stdin=json.dumps(payload | fields)).out
        let_the_file_clock_tick(_AFTERMATH if event == "PostToolUse" else 0)
        return told(json.loads(reply or "{}"))


class Day:
    """Two agents take turns, and the person writes between calls. A line names its writer."""

    def __init__(self, repo, seed, kind):
        self.repo, self.chance, self.kind, self.story = repo, random.Random(seed), kind, []
        self.numbers = itertools.count()
        self.committed, self.forfeit = set(), set()  # Of lines.
        files = {name: f"{self.line('base')}\n{self.line('base')}\n" for name in COMMITTED}
        repo.commit(files, hooks=False)
        self.me, self.other = self.newcomer(), self.newcomer()

    def newcomer(self):
        agent = self.kind(self.repo, f"agent{next(self.numbers)}")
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
            *(self.commit_by_hand, self.stage_by_hand, self.move_by_hand, self.next_turn),
            *(self.edit, self.edit, self.append, self.sed, self.rewrite_keeping_all, self.move),
            *(self.test, self.build, self.stash, self.commit_own, self.commit_file, self.undo_own),
            *(self.undo_and_redo_the_persons, self.finish, self.pull_by_hand, self.commit_all),
            *(self.set_aside, self.set_aside, self.edit_a_copy),
        ]
        for _ in range(steps):
            if self.chance.random() < 0.2:
                self.me, self.other = self.other, self.me
            act, name = self.chance.choice(acts), self.chance.choice(NAMES)
            self.story.append(f"{self.me.session} {act.__name__} {name}")
            self.check(act, name)
        self.check_authors()

    def require(self, condition, *facts):
        assert condition, "\n".join([*self.story, "but:", *map(str, facts)])

    def check(self, act, name):
        before, existing, in_it = self.lines(), self.existing(), self.read(name).split()
        said, heard = act(name) or "", ""
        may_harm = act == self.drop or self.existing() - existing  # It may undo a removal.
        if may_harm or self.chance.random() < 0.3:  # Else the next act finds hooks' work undone.
            said, heard = f"{said}\n{self.me.news()}", self.other.news()
        newly_committed = set(re.findall(r"\w+", self.repo.git("log", "-p").out)) - self.committed
        self.committed |= newly_committed
        if act != self.commit_by_hand:
            self.require(not by(self.other, newly_committed), newly_committed)
        gone = before - self.lines() - self.forfeit - self.committed
        lost = gone - by(self.me, gone)
        is_alarm = BACK.search(heard) or "of uncommitted work by" in said
        self.require(
            (act == self.drop or not lost) and (may_harm or not is_alarm), lost, said, heard
        )
        if BACK.search(heard):  # A script that tramples gains no right to what it wrote.
            self.forfeit |= (self.lines() - before) | set(self.read(name).split()).difference(in_it)
        if lost:  # One way back serves all who lost lines together.
            self.require(BACK.search(heard if by(self.other, lost) else said + heard), lost, said)
        if lost and self.chance.random() < 0.7:
            for agent, message in ((self.other, heard), (self.me, said)):
                for way in BACK.findall(message):
                    self.run(way, agent)
            self.require(lost <= self.lines(), lost)
            self.me.news(), self.other.news()

    def check_authors(self):
        uncommitted, shown = self.lines() - self.committed, set()
        for work in self.repo.json("diff")["work"]:
            added = uncommitted.intersection(re.findall(r"^\+(\w+)", work["patch"], re.MULTILINE))
            writers = tuple(f"{each['id']}_" for each in (work, *work["included"]))
            self.require(all(each.startswith(writers) for each in added - shown), work)
            shown |= added
        self.require(shown == uncommitted, uncommitted - shown)

    def run(self, command, agent=None):
        agent, call = agent or self.me, f"call-{len(self.story)}"
        if is_denial(said := agent.before(command, call)):
            self.story.append(f"  {command}: refused")
            return said
        self.done = self.repo.sh(command, env=agent.shell_env, code=None)
        self.story.append(f"  {command}: {self.done.code}")
        return f"{said}\n{agent.after(command, call)}"

    def write(self, name, text):
        call = {"tool_name": "Write", "tool_use_id": f"call-{len(self.story)}"}
        call["tool_input"] = {"file_path": name, "content": text}
        if is_denial(said := self.me.send("PreToolUse", **call)):
            return said
        self.repo.write({name: text})
        return f"{said}\n{self.me.send('PostToolUse', **call)}"

    def type_by_hand(self, name):
        lines = self.read(name).splitlines(keepends=True)
        lines.insert(self.chance.randint(0, len(lines)), f"{self.line('person')}\n")
        self.repo.write({name: "".join(lines)})

    def commit_by_hand(self, name):
        self.repo.sh(f"git add {name} && git commit -qm Mine {name}", code=None)

    def stage_by_hand(self, name):
        self.repo.git("add", name, code=None)

    def pull_by_hand(self, _name):
        pull = f"echo {self.line('base')} >> README.md; git commit -qm Theirs README.md"
        self.repo.sh(f"git stash -u -m {len(self.story)}; {pull}; git stash pop", code=None)

    def move_by_hand(self, name):
        self.repo.sh(self.moving(name), code=None)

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
        return self.write(name, f"{self.read(name)}{self.line()}\n")

    def moving(self, name):
        if not (free := sorted(set(NAMES) - self.existing())):
            return "true"
        new_name = self.chance.choice(free)
        return f"mkdir -p src; {self.chance.choice(['mv', 'git mv'])} {name} {new_name}"

    def move(self, name):
        return self.run(self.moving(name))

    def test(self, _name):
        return self.me.before("pytest") + self.me.after("pytest")

    def build(self, name):
        return self.run(script(f"echo {self.line()} >> {name}"))

    def stash(self, _name):
        said = self.run(f"git stash -u -m {len(self.story)}")  # Or two may be one commit.
        is_stashed = not is_denial(said) and "Saved" in self.done.out
        return said + self.run("git stash pop") if is_stashed else said

    def set_aside(self, name):
        """In two calls, each of them plain or a script."""
        aside = self.repo.path.parent / "aside"
        away, back = self.chance.choice(
            [
                (f"mv {name} {aside}", f"mv {aside} {name}"),
                (f"mv {name} {name}.bak", f"mv {name}.bak {name}"),
                (f"cp {name} {aside} && echo > {name}", f"cp {aside} {name}"),
                (f"git diff {name} > {aside} && git checkout {name}", f"git apply {aside}"),
                (f"git stash -m {len(self.story)} | grep Saved", "git stash pop"),
            ]
        )
        self.story.append(f"  {away!r}")
        said = self.run(self.perhaps_in_a_script(away))
        if is_denial(said) or self.done.code:
            return said
        if is_denial(self.run(self.perhaps_in_a_script(back))):  # It was a script, and not its own.
            self.repo.sh(back)
        return self.me.news()

    def edit_a_copy(self, name):
        if name not in self.existing():
            return ""
        said = self.run(f"cp {name} copy.tmp") + self.run(f"echo {self.line()} >> copy.tmp")
        return said + self.run(f"mv copy.tmp {name}") + self.run("rm -f copy.tmp")

    def perhaps_in_a_script(self, command):
        return script(command) if self.chance.random() < 0.5 else command

    def commit_own(self, _name):
        return self.run("taskfence commit -m Own")

    def commit_file(self, name):
        return self.run(f"git add {name} && git commit -qm File {name}")

    def commit_all(self, _name):
        return self.run("git add -A && git commit -qm All")

    def undo_own(self, _name):
        return self.run(f"taskfence undo {self.chance.choice(['.', '--turn'])}")

    def undo_and_redo_the_persons(self, name):
        said = self.run(f"taskfence undo --of person {name}")
        redo = not is_denial(said) and re.search(r"taskfence undo --change \d+", self.done.text)
        return said + self.run(redo[0]) if redo else said

    def drop(self, name):
        lines = self.read(name).splitlines(keepends=True)
        text = "".join(each for each in lines if self.chance.random() < 0.6) + f"{self.line()}\n"
        commands = [f"printf %s {shlex.quote(text)} > {name}", f"rm -f {name}"]
        commands += [f"git checkout -q -- {name}", f"git rm -qf {name}", f"cp /dev/null {name}", ""]
        commands += ["git reset -q --hard", "git clean -qfd", "git stash -q && git stash drop"]
        commands += [f"mv -f {self.chance.choice(NAMES)} {name}"] * 2
        if not (command := self.chance.choice(commands)):
            return self.write(name, text)
        self.story.append(f"  {command!r}")
        return self.run(self.perhaps_in_a_script(command))


def by(agent, lines):
    return {each for each in lines if each.startswith(f"{agent.session}_")}


@pytest.mark.parametrize("seed", range(300 if SWEEP else 4))
def test_no_line_goes_in_silence_and_each_comes_back(plain, seed):
    Day(plain, seed, Conversation).play(30)


@pytest.mark.parametrize("seed", range(300, 340 if SWEEP else 301))
def test_the_same_through_the_installed_commands(plain, seed):
    plain.tf("init", "--agent", "claude")
    plain.sh("git add . && git -c core.hooksPath=/dev/null commit -qm Hooks --allow-empty")
    Day(plain, seed, Launched).play(30)
