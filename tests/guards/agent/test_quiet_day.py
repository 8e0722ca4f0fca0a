"""An agent alone that edits, tests, formats and commits hears nothing and is refused nothing,
whatever its person has lying uncommitted. Every new notice and refusal must pass this."""

import itertools
import os
import random
import shlex

import pytest
from conversations import Conversation, is_denial

SEEDS = range(40 if os.environ.get("TASKFENCE_SWEEP") else 2)
COMMITTED = [f"src/{name}.py" for name in ("cart", "price", "stock", "tax", "user")]
MAKEFILE = "test:\n\t@sh check.sh\nformat:\n\t@ruff format -q src\n"
CHECK = "mkdir -p build; date > build/log; echo > report.xml; grep -n FAILS src/*.py && exit 1; :\n"


@pytest.fixture
def project(plain, replays):
    files = {path: "".join(f"base_{n} = {n}\n" for n in range(8)) for path in COMMITTED}
    files |= {"Makefile": MAKEFILE, "check.sh": CHECK, ".gitignore": "build/\n.env\n.ruff_cache/\n"}
    replays.run("quiet day", plain, lambda: plain.commit(files, hooks=False) and plain)
    return plain


class Day:
    """Each act returns all that the model is told."""

    def __init__(self, repo, seed):
        self.repo, self.random = repo, random.Random(seed)
        self.agent = Conversation(repo, "alone")
        self.files, self.own = list(COMMITTED), []
        self.numbers = itertools.count()

    def leave_work_lying(self):
        """The person's lines are not formatted, so that a formatter changes them."""
        modified, staged, both, *_ = self.random.sample(COMMITTED, len(COMMITTED))
        for path in (staged, both, "src/staged.py"):
            self._add_by_hand(path)
        self.repo.git("add", "src")
        for path in (modified, both, "src/draft.py"):
            self._add_by_hand(path)
        self.repo.write({"notes.txt": "ideas\n", ".env": "KEY=1\n", "docs/guide.md": None})
        self.files += ["src/staged.py", "src/draft.py"]

    def acts(self):
        """Each act once, and the commits late, so that the person's work lies there for long."""
        editing = [
            *(self.edit, self.edit, self.patch, self.sed, self.append, self.rewrite, self.heredoc),
            *(self.rewrite_keeping_all, self.remove, self.move, self.fail_a_test, self.run_tests),
            *(self.format, self.format_by_make, self.look, self.next_turn, self.stash),
            self.configure,
        ]
        committing = [self.commit_own, self.commit_named, self.commit_all]
        late = [*self.random.sample(editing, 6), *committing]
        return [self.create, *self._shuffled(editing), *self._shuffled(late), self.next_turn]

    def create(self):
        self.own.append(path := f"src/new_{next(self.numbers)}.py")
        self.files.append(path)
        return self._write(path, self._line() + self._line())

    def edit(self):
        path, line = self._some_line()
        return self.agent.replace(path, line, self.random.choice(["", line]) + self._line())

    def patch(self):
        path, line = self._some_line()
        old = self.repo.read(path)
        new = self._line()
        text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{line}+{new}*** End Patch\n"
        return self._tool("apply_patch", {"command": text}, path, old.replace(line, new))

    def sed(self):
        path, line = self._some_line()
        name = line.partition("=")[0].strip()
        return self._run(f"sed -i 's/^{name}\\b/renamed_{next(self.numbers)}/' {path}")

    def append(self):
        path = self.random.choice(self.files)
        return self._run(f"printf %s {shlex.quote(self._line())} >> {path}")

    def rewrite(self):
        return self._write(self.random.choice(self.own), self._line())

    def heredoc(self):
        return self._run(f"cat > {self.random.choice(self.own)} <<'END'\n{self._line()}END")

    def rewrite_keeping_all(self):
        path = self.random.choice(self.files)
        return self._write(path, self.repo.read(path) + self._line())

    def remove(self):
        return self._write("scratch.py", self._line()) + self._run("rm scratch.py")

    def move(self):
        told = self.create()
        old, new = self.own.pop(), f"src/moved_{next(self.numbers)}.py"
        self.own.append(new)
        self.files[-1] = new
        return told + self._run(f"mv {old} {new}")

    def fail_a_test(self):
        path, line = self._some_line()
        broken = f"{line}FAILS = 1\n"
        told = self.agent.replace(path, line, broken) + self._run("make test", code=2)
        return told + self.agent.replace(path, broken, line)

    def run_tests(self):
        return self._run("make test")

    def format(self):
        return self._run("ruff format -q src")

    def format_by_make(self):
        return self._run("make format")

    def stash(self):
        told = self._write(COMMITTED[0], self.repo.read(COMMITTED[0]) + self._line())
        return told + "".join(map(self._run, ("git stash", "git status", "git stash pop --index")))

    def configure(self):
        return self._run("echo PORT=1 >> .env") + self.format_by_make() + self.run_tests()

    def look(self):
        return self._run("git status --short && git diff && cat src/*.py")

    def next_turn(self):
        self.agent.stop()
        return self.agent.prompt()

    def commit_own(self):
        return self.append() + self._run("taskfence commit -m Work")

    def commit_named(self):
        path = self.random.choice(self.own)
        return self._write(path, self._line()) + self._run(f"git add {path} && git commit -m Work")

    def commit_all(self):
        return self.create() + self._run("git add -A && git commit -m Work")

    def _line(self):
        return f"agent_{next(self.numbers)}  = 'text'\n"

    def _some_line(self):
        path = self.random.choice(self.files)
        return path, self.random.choice(self.repo.read(path).splitlines(keepends=True))

    def _shuffled(self, acts):
        return self.random.sample(acts, len(acts))

    def _add_by_hand(self, path):
        lines = self.repo.read(path).splitlines(True) if (self.repo.path / path).exists() else []
        at = self.random.randint(0, len(lines))
        lines[at : at + self.random.randint(0, 1)] = [f"person_{next(self.numbers)}=[ 'a',1 ]\n"]
        self.repo.write({path: "".join(lines)})

    def _write(self, path, text):
        return self._tool("Write", {"file_path": path, "content": text}, path, text)

    def _tool(self, tool, arguments, path, text):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": self._call_id()}
        if is_denial(told := self.agent.send("PreToolUse", **call)):
            return told
        self.repo.write({path: text})
        return told + self.agent.send("PostToolUse", **call)

    def _run(self, command, code=0):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        call["tool_use_id"] = self._call_id()
        if is_denial(told := self.agent.send("PreToolUse", **call)):
            return told
        done = self.repo.sh(command, env=self.agent.shell_env, code=code)
        told += done.err if "taskfence:" in done.err else ""
        if code:
            error = f"Exit code {code}\n{done.text}"
            return told + self.agent.send("PostToolUseFailure", **call, error=error)
        return told + self.agent.send("PostToolUse", **call, tool_response={"stdout": done.out})

    def _call_id(self):
        return f"quiet-{next(self.numbers)}"


@pytest.mark.parametrize("seed", SEEDS)
def test_an_agent_alone_hears_nothing(project, seed):
    day, first = Day(project, seed), project.rev()
    day.leave_work_lying()
    day.agent.start()
    assert day.agent.prompt("Work on the shop") == ""
    for number, act in enumerate(day.acts()):
        assert act() == "", f"act {number}, {act.__name__}"
    assert project.git("rev-list", "--count", f"{first}..").out == "3\n"
