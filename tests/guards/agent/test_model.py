"""A seeded random walk through the real hook, beside a model of what the manual promises."""

import itertools
import random
import time
from collections import Counter

import pytest
from conversations import Conversation, is_denial
from support import SWEEP

PATHS = ["README.md", "docs/guide.md"]
HOLD_FOR, IDLE_AFTER, LONGEST_CALL, STALE_AFTER = 60, 300, 600, 7200
HELD, DESTROYS = "[held_by_other]", "[destroys_foreign_work]"
STEPS = 150


class Chat:
    """What the model knows of a conversation. Its successor after a clear is the same chat."""

    def __init__(self, real, name="", parent=None):
        self.real, self.name, self.parent = real, name, parent
        self.seen, self.unanswered = -STALE_AFTER, -LONGEST_CALL
        self.has_stopped = self.has_ended = self.is_waiting = False
        self.about_to_write, self.has_written = None, False
        self.may_hear, self.must_hear, self.has_lost = False, set(), False

    def is_apart_from(self, other):
        """Neither one author, nor a parent and its subagent."""
        is_family = self is other or self.parent is other or other.parent is self
        return not is_family and not (self.name and self.name == other.name)


class Walk:
    def __init__(self, repo, seed):
        self.repo, self.chance, self.now = repo, random.Random(seed), 0
        self.numbers, self.story, self.outcomes = itertools.count(), [], Counter()
        self.chats = [
            Chat(Conversation(repo, f"chat{next(self.numbers)}", owner=name), name)
            for name in ("", "", "ana", "ana")
        ]
        self.authors = {path: {} for path in PATHS}  # When each last wrote it.
        self.dirty = set()
        self.taken = {path: {} for path in PATHS}  # When each last took it.

    def step(self):
        weights = {self.edit: 22, self.replace: 10, self.discard: 8, self.commit: 8, self.take: 7}
        weights |= {self.wait: 4, self.go_on_waiting: 2, self.be_declined: 5, self.pass_time: 12}
        weights |= {self.prompt: 4, self.stop: 6, self.end: 3, self.clear: 3, self.delegate: 4}
        [action] = self.chance.choices(list(weights), list(weights.values()))
        chat, path = self.chance.choice(self.chats), self.chance.choice(PATHS)
        who = f"{chat.real.session}/{chat.real.subagent}"
        self.story.append(f"{self.now}: {who} {action.__name__} {path}")
        self.now += 0.001
        action(chat, path)

    # The model.

    def state(self, chat):
        silent_for = self.now - chat.seen
        if chat.has_ended or silent_for >= STALE_AFTER:
            return "ended"
        is_busy = silent_for < IDLE_AFTER or self.now - chat.unanswered < LONGEST_CALL
        return "working" if is_busy and not chat.has_stopped else "idle"

    def live_authors(self, path):
        return {c: at for c, at in self.authors[path].items() if self.state(c) != "ended"}

    def refusal(self, me, act, path):
        authors = self.live_authors(path)
        claims = [(chat, at, False) for chat, at in authors.items()]
        claims += [(c, c.unanswered, True) for c in self.chats if c.about_to_write == path]
        family = [each for each in (me, me.parent) if each]
        taken_at = max(self.taken[path].get(each, -1) for each in family)
        for other, at, is_only_meant in claims:
            is_working = self.state(other) == "working"
            is_fresh = is_working and self.now - at < HOLD_FOR and not other.is_waiting
            is_apart = (
                me.is_apart_from(other)
                or (other.parent is me and is_working)
                or (me.parent is other and act == "discard")
            )
            if is_only_meant:
                is_held = is_fresh and act != "commit"
            elif act == "commit":
                is_held = is_working or any(each.has_written for each in family)
            else:
                is_held = is_fresh or act not in ("edit", "take")
            if is_apart and is_held and at > taken_at:
                return DESTROYS if act == "discard" else HELD
        return None

    def heard_from(self, chat, is_call=True):
        for each in filter(None, (chat, chat.parent)):
            each.seen, each.has_ended = self.now, False
        chat.has_stopped, chat.is_waiting, chat.about_to_write = False, False, None
        if not is_call:
            chat.unanswered = -LONGEST_CALL

    def wrote(self, me, path, replaces):
        earlier = self.authors[path]
        if replaces:
            self.displace(me, path)
        for other in filter(me.is_apart_from, self.live_authors(path)):
            me.may_hear = other.may_hear = True
            if me not in earlier:
                me.must_hear.add("also holds uncommitted work")
                other.must_hear.add(" too now.")
        self.authors[path] = self.authors[path] | {me: self.now}
        me.has_written = True
        self.dirty.add(path)

    def displace(self, me, path):
        for other in filter(me.is_apart_from, self.authors[path]):
            other.may_hear = other.has_lost = True
            other.must_hear.add("overwrote or removed")
        self.authors[path] = {}

    def cleaned(self, me, act, path):
        if act == "discard":
            self.displace(me, path)
        for other in filter(me.is_apart_from, self.live_authors(path)):
            other.may_hear = True
            other.must_hear.add("committed your work")
        self.authors[path] = {}
        self.dirty.discard(path)

    def finished(self, subagent):
        self.chats.remove(subagent)
        parent = subagent.parent
        parent.may_hear |= subagent.may_hear
        parent.has_lost |= subagent.has_lost
        parent.has_written |= subagent.has_written
        for taken in self.taken.values():
            if subagent in taken:
                taken[parent] = taken.pop(subagent)
        for authors in self.authors.values():
            if subagent in authors:
                authors[parent] = max(authors.pop(subagent), authors.get(parent, 0))

    # Comparing.

    def expect(self, holds, told):
        assert holds, "\n".join([*self.story[-25:], told])

    def judged(self, chat, act, path, told):
        """Whether the call was allowed."""
        expected = self.refusal(chat, act, path)
        self.outcomes[act, bool(expected)] += 1
        self.expect(expected in told if expected else not is_denial(told), f"{expected}: {told}")
        return not expected

    def read(self, chat, told):
        notices = told.partition("taskfence: refused")[0]
        self.expect(chat.may_hear or not notices, told)
        self.expect(all(words in told for words in chat.must_hear), f"{chat.must_hear}: {told}")
        self.expect(chat.has_lost or "taskfence restore" not in told, told)
        chat.may_hear, chat.must_hear, chat.has_lost = False, set(), False

    # The steps.

    def edit(self, chat, path):
        self._write(chat, "edit", path, chat.real.edit)

    def replace(self, chat, path):
        self._write(chat, "replace", path, chat.real.write)

    def discard(self, chat, path):
        self._git(chat, "discard", path, f"checkout -q -- {path}")

    def commit(self, chat, path):
        self._git(chat, "commit", path, f"commit -qm Work {path}")

    def take(self, chat, path):
        self.heard_from(chat)
        told, result = self._taskfence(chat, "take", path)
        if self.judged(chat, "take", path, f"taskfence: {result.text}"):
            for other, at in self.live_authors(path).items():
                if chat.is_apart_from(other) and at > self.taken[path].get(chat, -1):
                    other.may_hear = True
                    other.must_hear.add("over from you")
            self.taken[path][chat] = self.now
        self.read(chat, told)

    def wait(self, chat, path):
        self.heard_from(chat)
        told, result = self._taskfence(chat, "wait", path, "--timeout=0.001s")
        self.expect(result.code == bool(self.refusal(chat, "edit", path)), result.text)
        self.read(chat, told)

    def go_on_waiting(self, chat, _path):
        self.heard_from(chat)
        self.expect(not chat.real.before("taskfence wait", f"wait{next(self.numbers)}"), "")
        chat.is_waiting, chat.unanswered = True, self.now

    def be_declined(self, chat, path):
        self.heard_from(chat)
        call = {"tool_name": "Write", "tool_input": {"file_path": str(self.repo.path / path)}}
        told = chat.real.send("PreToolUse", tool_use_id=f"declined{next(self.numbers)}", **call)
        if self.judged(chat, "replace", path, told):
            chat.about_to_write, chat.unanswered = path, self.now
        self.read(chat, told)

    def pass_time(self, _chat, _path):
        self.now += self.chance.choices([7, 65, 310, 610, 7300], [6, 8, 3, 2, 1])[0]
        for chat in [each for each in self.chats if each.parent and self.state(each) == "ended"]:
            self.finished(chat)

    def prompt(self, chat, _path):
        if not chat.parent:
            self.heard_from(chat, is_call=False)
            # News of a newcomer is about no file, so the model does not follow it.
            lines = chat.real.prompt().splitlines()
            self.read(chat, "\n".join(each for each in lines if " began " not in each).strip())

    def stop(self, chat, _path):
        if not chat.parent:
            self.heard_from(chat, is_call=False)
            chat.real.stop()
            chat.has_stopped = True

    def end(self, chat, path):
        for subagent in [each for each in self.chats if each.parent is chat]:
            self.end(subagent, path)
        chat.real.end()
        if chat.parent:
            self.finished(chat)
        else:
            self.heard_from(chat, is_call=False)
            chat.has_ended = True

    def clear(self, chat, path):
        if not chat.parent:
            self.prompt(chat, path), self.end(chat, path)
            chat.real = Conversation(self.repo, f"chat{next(self.numbers)}", owner=chat.name)
            chat.real.start("clear")
            chat.has_ended, chat.has_stopped = False, True

    def delegate(self, _chat, path):
        parent = self.chats[0]
        real = Conversation(self.repo, parent.real.session, subagent=f"sub{next(self.numbers)}")
        self.prompt(parent, path)
        self.chats.append(subagent := Chat(real, parent=parent))
        self.edit(subagent, path)

    def _write(self, chat, act, path, tool):
        self.heard_from(chat)
        kept = self.repo.git("show", f"HEAD:{path}").out if act == "replace" else ""
        told = tool(path, f"{kept}line {next(self.numbers)}\n")
        if self.judged(chat, act, path, told):
            self.wrote(chat, path, act == "replace")
        self.read(chat, told)

    def _git(self, chat, act, path, arguments):
        if path not in self.dirty:
            return
        self.heard_from(chat)
        told = chat.real.before(f"git {arguments}")
        if self.judged(chat, act, path, told):
            # Git's own hooks would run on the real clock.
            self.repo.git("-c", "core.hooksPath=/dev/null", *arguments.split())
            told += chat.real.after(f"git {arguments}")
            self.cleaned(chat, act, path)
        self.read(chat, told)

    def _taskfence(self, chat, *words):
        line = " ".join(["taskfence", *words])
        told = chat.real.before(line)
        result = self.repo.tf(*words, env=chat.real.shell_env, code=None)
        return told + chat.real.after(line), result


@pytest.mark.parametrize("seed", range(2 if SWEEP else 1))
def test_the_hook_agrees_with_the_model(plain, seed, monkeypatch):
    walk, start, moments = Walk(plain, seed), time.time(), itertools.count()
    monkeypatch.setattr(time, "time", lambda: start + walk.now + next(moments) / 1e6)
    for _ in range(STEPS):
        walk.step()
    allowed = {act for act, was_refused in walk.outcomes if not was_refused}
    assert len(allowed) >= 4 and len(walk.outcomes) - len(allowed) >= 4, walk.outcomes
