"""What Claude Code does for a scripted agent: the hook, the call itself, and the hook again."""

import math
import shlex
from dataclasses import dataclass
from pathlib import Path

from ground_truth import EDIT, NOTICE, OWN_COMMIT, REWRITE, SCRIPT, Step, Writer
from replies import REFUSED, WAIT, Reader
from stage import told


class ToolFailed(Exception):
    """The text that an edit quotes is no longer there."""


@dataclass(frozen=True)
class Edit:
    """One line of a file, and the lines that take its place."""

    file: Path
    old: str
    new: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    """Of a taskfence command. A hook's denial counts as its output."""

    has_failed: bool
    text: str


class Client:
    """One terminal. Each call returns its denial, if there was one."""

    def __init__(self, day, number, chance):
        self._day, self._number, self._chance = day, number, chance
        self._truth, self._stage, self._root = day.truth, day.stage, day.roots[number]
        has_contract = day.scenario.layout == "contracts"
        self._env = {"TASKFENCE_OWNER": f"agent{number}"} if has_contract else {}
        self.reader = Reader(day.truth, self._root, number, has_contract)
        self.me = self.session = None

    def start(self, source):
        fault = self._day.scenario.fault
        if self.me and (fault != "no-ends" or source == "clear"):
            self._send("SessionEnd")
        self.session = f"chat{next(self._day.numbers)}"
        if fault == "shared-ids":
            self.session = f"chat{self._number // 2}"
        if source != "clear":
            if self.me:
                self.me.ended_at = self._truth.tick()
            self.me = self.reader.me = Writer(self.session)
        self._send("SessionStart", source=source)

    def prompt(self, text):
        self._send("UserPromptSubmit", prompt=text)
        self.me.idle_until = min(self.me.idle_until, self._truth.tick())

    def stop(self):
        self.me.idle_until = math.inf
        self._send("Stop")

    def edit(self, edit):
        file, old, new = edit.file, f"{edit.old}\n", "".join(f"{line}\n" for line in edit.new)

        def change():
            if self._truth.lines_in(file).count(edit.old) != 1:
                raise ToolFailed
            file.write_text(file.read_text().replace(old, new))

        def keeps_lines():
            owner = self._truth.owners_in(file).get(edit.old, self.me)
            is_there = self._truth.lines_in(file).count(edit.old) == 1
            return is_there and (edit.old in edit.new or owner is self.me)

        arguments = {"old_string": old, "new_string": new}
        return self._file_tool("Edit", file, arguments, EDIT, change, keeps_lines)

    def write(self, file, text):
        return self._file_tool(
            "Write", file, {"content": text}, REWRITE, lambda: file.write_text(text)
        )

    def shell(self, line, files=(), kind="", keeps_lines=False):
        def change():
            return self._day.project.shell(line, self._root, self._shell_env)[1]

        call = _Call("Bash", {"command": line}, files, self._root, kind, delay=0.2)
        return self._run(call, change, lambda: keeps_lines)

    def script(self, text, root, seconds):
        def change():
            self._day.project.shell(text, self._root, self._shell_env)

        with self._truth.lock:
            self._truth.scripts[self.me] = self._root
        self._run(_Call("Bash", {"command": "./job.sh"}, [], root, SCRIPT, seconds / 2), change)
        with self._truth.lock:
            del self._truth.scripts[self.me]

    def taskfence(self, line, kind="", afterwards=lambda _result: None, files=()):
        """`afterwards` sees the files as the command left them. It writes `files` unnamed."""
        words, files = shlex.split(line)[1:], [*self.reader.files_in(line), *files]
        results, waits = [], words[0] == "wait"

        def change():
            code, text = self._stage.taskfence(words, self._root, self._shell_env)
            for path in words[1:] if words[0] == "take" and not code else ():
                self._truth.took(self.me, (self._root / path).resolve())
            self.reader.look_for_failure(text)
            if not code:
                results.append(Result(False, text))
                return None
            self.reader.judge_ties(line, text)
            results.append(Result(True, f"taskfence: {text.removeprefix('taskfence: ')}"))
            return results[0].text

        kind = OWN_COMMIT if words[0] == "commit" else kind
        root, meant = (None, []) if waits else (self._root, files)
        self.me.waits_until = math.inf if waits else self.me.waits_until
        call = _Call("Bash", {"command": line}, meant, root, kind, delay=0)
        denial = self._run(call, change, afterwards=lambda: afterwards(results[0]))
        self.me.waits_until = min(self.me.waits_until, self._truth.tick())
        return results[0] if results else Result(True, denial)

    def be_declined(self, tool, arguments, files):
        """The hook allows the call, the person says no, and the client reports nothing."""
        truth = self._truth
        truth.means_to_write(self.me, files)
        with truth.lock:
            truth.scripts[self.me] = self._root if tool == "Bash" else None
        self._ask(self._fields(tool, arguments))
        self._stage.sleep(self._chance.uniform(5, 90))
        self.prompt("No, do something else")
        with truth.lock:
            del truth.scripts[self.me]
        truth.means_to_write(self.me, files, truth.tick())

    def _file_tool(self, tool, file, arguments, kind, change, keeps_lines=lambda: False):
        waits_for_approval = self._chance.random() < 0.04
        delay = self._chance.uniform(10, 120) if waits_for_approval else 0.05
        arguments = {"file_path": str(file), **arguments}

        def in_its_folder():
            file.parent.mkdir(exist_ok=True)
            change()

        call = _Call(tool, arguments, [file], file.parents[2], kind, delay)
        return self._run(call, in_its_folder, keeps_lines)

    def _run(self, call, change, keeps_lines=lambda: False, afterwards=lambda: None):
        truth, fields = self._truth, self._fields(call.tool, call.arguments)
        step = Step(self.me, truth.tick(), call.arguments.get("command", call.tool), call.kind)
        truth.means_to_write(self.me, call.files)
        if not (denial := self._ask(fields, keeps_lines)):
            step.holders = {file: truth.at_work_on(file, step.began) for file in call.files}
            self._stage.sleep(call.delay)
            self._stage.let_files_age()
            try:
                output, event = self._watch(step, call.root, change, afterwards), "PostToolUse"
            except ToolFailed:
                output, event = None, "PostToolUseFailure"
            if output and REFUSED in output:
                self.reader.judge_denial(denial := output, step.began)
            self._stage.sleep(call.delay if step.is_script else 0.02)
            self._send(event, **fields)
            truth.settle(step)
        truth.means_to_write(self.me, call.files, truth.tick())
        return denial

    def _watch(self, step, root, change, afterwards):
        if not root:
            return change()
        runs_git = step.what.startswith("git") or step.kind == OWN_COMMIT
        with self._truth.lock:
            with self._truth.watching(step, root, runs_git):
                output = change()
            afterwards()
        return output

    def _ask(self, fields, keeps_lines=lambda: False):
        self._truth.count("calls")
        since = self._truth.tick()
        text, is_denial = self._send("PreToolUse", **fields)
        if is_denial and REFUSED in text:
            self.reader.judge_denial(text, since, keeps_lines())
        return text if is_denial else ""

    def _send(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self._root), "hook_event_name": event}
        since, is_off = self._truth.tick(), self._day.scenario.fault == "no-hooks"
        text, is_denial = told({} if is_off else self._stage.hook(payload | fields, self._env))
        if event != "SessionStart":  # That reply is the brief.
            self._truth.count(NOTICE, amount=len(text.partition(REFUSED)[0]))
        is_wait = fields.get("tool_input", {}).get("command", "").startswith(WAIT)
        if event not in ("Stop", "SessionEnd"):
            self.reader.read(text, 0 if is_wait and event == "PreToolUse" else since)
        return text, is_denial

    def _fields(self, tool, arguments):
        call = f"call{next(self._day.numbers)}"
        return {"tool_name": tool, "tool_input": arguments, "tool_use_id": call}

    @property
    def _shell_env(self):
        if self._day.scenario.fault == "no-hooks":
            return {}
        return self._env | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.session}


@dataclass(frozen=True)
class _Call:
    """It means to write `files`, changes the checkout `root`, and starts after `delay`."""

    tool: str
    arguments: dict[str, str]
    files: list[Path]
    root: Path | None
    kind: str
    delay: float
