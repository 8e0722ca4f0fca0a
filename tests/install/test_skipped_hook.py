"""After a call that only reads, or a quiet edit, the installed hook does not start Python."""

import json

import pytest
from conversations import Conversation, is_denial, let_the_file_clock_tick, script, told

from taskfence.guards.ended_edits import _AFTERMATH

SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
FILE, FIRST = "README.md", "# Shop\n"


class Installed:
    """A conversation whose shell calls go through the commands in its client's settings."""

    def __init__(self, repo, client):
        self.repo, self.cwd = repo, repo.path
        repo.tf("init", "--agent", client)
        self.hooks = json.loads(repo.read(SETTINGS[client]))["hooks"]
        launcher = repo.path / ".git/taskfence-launcher"
        launcher.write_text(launcher.read_text().replace("    # -E and", "echo python >&2 #"))

    def send(self, event, command="", call="1", tool="Bash", **arguments):
        """Whether Python started."""
        arguments = arguments or {"command": command}
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": call}
        payload = {"session_id": "me", "cwd": str(self.cwd), "hook_event_name": event}
        line = self.hooks[event][0]["hooks"][0]["command"]
        done = self.repo.run("sh", "-c", line, stdin=json.dumps(payload | call))
        self.told = done.out
        return done.err == "python\n"

    def edit(self, old, new, meanwhile=lambda: None, fails=False):
        """Whether Python started after it."""
        file = self.repo.path / FILE
        edit = {"tool": "Edit", "file_path": str(file), "old_string": old, "new_string": new}
        assert self.send("PreToolUse", call=new.split()[-1], **edit) and "deny" not in self.told
        let_the_file_clock_tick()
        meanwhile()
        if not fails:
            file.write_text(file.read_text().replace(old, new))
        return self.send("PostToolUse" + "Failure" * fails, call=new.split()[-1], **edit)

    def write(self, name, text, patch="", fails=False):
        """By `Write`, or else by this patch. Whether Python started after it."""
        call = {"tool": "Write", "file_path": name, "content": text}
        if patch:
            call = {"tool": "apply_patch", "command": f"*** Begin Patch\n{patch}*** End Patch\n"}
        call["call"] = text.split()[-1]
        assert self.send("PreToolUse", **call) and "deny" not in self.told
        let_the_file_clock_tick()
        if not fails:
            self.repo.write({name: text})
        return self.send("PostToolUse", **call)

    def own_lines(self):
        diff = self.repo.tf("diff", env=Conversation(self.repo, "me").shell_env).out
        return [row[1:] for row in diff.splitlines() if row[:1] == "+" and row[:3] != "+++"]

    def is_checked_after(self, command):
        assert self.send("PreToolUse", command)
        return self.send("PostToolUse", command)


@pytest.mark.parametrize("client", SETTINGS)
def test_only_a_call_that_may_write_is_followed(plain, client):
    me = Installed(plain, client)
    commands = ("ls", "make", "git status", "echo x > new.txt", "git commit -m x", "cat README.md")
    assert [each for each in commands if not me.is_checked_after(each)] == [
        "ls",
        "git status",
        "cat README.md",
    ]


def test_a_script_is_followed_whatever_ran_beside_it(plain):
    me = Installed(plain, "claude")
    me.send("PreToolUse", "make", "script")
    me.is_checked_after("ls")
    plain.write({"made.txt": "by make\n"})
    assert me.send("PostToolUse", "make", "script")
    assert [save["path"] for save in plain.json("saves", "made.txt")["saves"]] == ["made.txt"]
    assert not me.is_checked_after("ls")


@pytest.mark.parametrize(
    ("files", "does", "listings"),
    [(0, "true", 1), (3000, "true", 1), (3000, "git add .", 2)],
)
def test_the_launchers_listing_stands_unless_it_is_by_an_old_index(
    plain, monkeypatch, files, does, listings
):
    blob = plain.git("rev-parse", f"HEAD:{FILE}").out.strip()
    rows = "".join(f"100644 {blob}\tmany/{n:040}\n" for n in range(files))
    plain.run("git", "update-index", "--index-info", stdin=rows)
    plain.sh("git ls-files many | git update-index --skip-worktree --stdin")
    plain.sh("git -c core.hooksPath=/dev/null commit -q --allow-empty -m More")
    me, trace = Installed(plain, "claude"), plain.path.with_name("trace")
    me.send("PreToolUse", "make")
    plain.write({"made": "made\n"})
    plain.sh(does)
    monkeypatch.setenv("GIT_TRACE2", str(trace))
    assert me.send("PostToolUse", "make") and not me.told
    started = [row for row in trace.read_text().splitlines() if " --porcelain " in row]
    assert "preloadIndex=0" in started[0] and len(started) == listings
    assert me.own_lines() == ["made"]


def test_a_listing_that_fails_in_the_launcher_is_made_again(plain):
    me = Installed(plain, "claude")
    me.send("PreToolUse", "make")
    plain.write({"made": "made\n"})
    [mark] = (plain.path / ".git/taskfence/marks").glob("*/me.*")
    mark.write_text(mark.read_text().replace("\n0\n", "\nno boolean\n"))
    assert me.send("PostToolUse", "make") and not me.told and me.own_lines() == ["made"]


def test_a_declined_call_costs_time_until_the_turn_ends(plain):
    me = Installed(plain, "claude")
    me.send("PreToolUse", "make", "declined")
    assert me.is_checked_after("ls")
    me.send("Stop")
    assert not me.is_checked_after("ls")


def test_without_its_marks_every_call_is_followed(plain):
    me = Installed(plain, "claude")
    plain.write({".git/taskfence/marks": "in the way"})
    assert me.is_checked_after("ls")


def test_quiet_edits_are_their_writers_and_are_guarded(plain, two):
    me = Installed(plain, "claude")
    assert not me.edit(FIRST, f"{FIRST}one\n") and not me.edit("one\n", "one\ntwo\n")
    assert "held_by_other" in two.write(FILE)
    assert me.own_lines() == ["one", "two"] and plain.rows("calls") == 0
    assert not me.is_checked_after("ls")


@pytest.mark.parametrize("harm", [f"git checkout -q {FILE}", f"rm {FILE}"])
def test_a_quiet_edit_that_is_wiped_before_any_look_is_saved_and_its_writer_told(plain, harm):
    me = Installed(plain, "claude")
    assert not me.edit(FIRST, f"{FIRST}one\n")
    let_the_file_clock_tick(_AFTERMATH)
    plain.sh(harm)
    me.send("PreToolUse", "ls")
    Conversation(plain, "me").follow(told(json.loads(me.told)), "taskfence")
    assert plain.read(FILE) == f"{FIRST}one\n"


@pytest.mark.parametrize("client", SETTINGS)
@pytest.mark.parametrize("is_new", [True, False])
def test_a_quiet_write_or_patch_that_is_wiped_before_any_look_comes_back(plain, client, is_new):
    me, patches = Installed(plain, client), client == "codex"
    assert not me.write("new.txt", text := "one\n", "*** Add File: new.txt\n+one\n" * patches)
    if not is_new:
        update = "*** Update File: new.txt\n@@\n-one\n+two\n"
        assert not me.write("new.txt", text := "two\n", update * patches)
    [mark] = plain.path.glob(".git/taskfence/marks/[0-9]*/*")
    assert mark.stat().st_mode & 0o077 == 0
    let_the_file_clock_tick(_AFTERMATH)
    plain.sh("rm new.txt")
    me.send("PreToolUse", "ls")
    Conversation(plain, "me").follow(told(json.loads(me.told)), "taskfence")
    assert plain.read("new.txt") == text and not mark.exists()


def test_no_mark_holds_the_text_of_a_file_that_may_be_a_secret(plain):
    me = Installed(plain, "claude")
    Conversation(plain, "me").run(f"cp {FILE} .env.bak; echo TOKEN=1 | sort >>.env.bak")
    edit = {"tool": "Edit", "file_path": ".env.bak", "old_string": "Shop", "new_string": "Env"}
    assert me.send("PreToolUse", **edit) and "deny" not in me.told
    [mark] = plain.path.glob(".git/taskfence/marks/[0-9]*/*")
    assert mark.read_text() == ""


def test_a_quiet_edit_outlasts_a_turn_that_ends_outside_its_repository(plain):
    me = Installed(plain, "claude")
    me.cwd = plain.path.parent
    assert not me.edit(FIRST, f"{FIRST}one\n")
    me.send("Stop")
    let_the_file_clock_tick(_AFTERMATH)
    plain.sh(f"git checkout -q {FILE}")
    me.cwd = plain.path
    me.send("PreToolUse", "ls")
    Conversation(plain, "me").follow(told(json.loads(me.told)), "taskfence")
    assert plain.read(FILE) == f"{FIRST}one\n"


def test_a_whole_file_write_is_followed_if_it_may_drop_what_is_not_its_own(plain):
    me = Installed(plain, "claude")
    assert me.write("new.txt", "failed\n", fails=True)
    assert not me.write("new.txt", "one\n") and not me.write("new.txt", "two\n")
    me.is_checked_after("ls")
    plain.sh("echo person >> new.txt")
    assert me.write("new.txt", "three\n") and "new.txt" in me.told
    assert not me.write("other.txt", "four\n")
    plain.commit({FILE: f"{FIRST}committed\n"}, hooks=False)
    assert me.write("other.txt", "five\n")


def test_what_a_person_adds_after_a_quiet_edit_is_the_persons(plain):
    me = Installed(plain, "claude")
    assert not me.edit(FIRST, f"{FIRST}one\n")
    let_the_file_clock_tick(_AFTERMATH)
    plain.sh(f"echo person >> {FILE}")
    assert me.own_lines() == ["one"]


def test_what_a_formatter_does_before_the_end_is_the_writers(plain):
    me = Installed(plain, "claude")
    assert not me.edit(FIRST, f"{FIRST}one\n", lambda: plain.sh(f"echo formatted >> {FILE}"))
    assert me.own_lines() == ["one", "formatted"]


def test_a_read_beside_a_quiet_edit_does_not_end_it(plain):
    me = Installed(plain, "claude")
    me.send("PreToolUse", "ls", "read")

    def meanwhile():
        plain.write({FILE: FIRST})
        assert not me.send("PostToolUse", "ls", "read")
        assert not list(plain.path.glob(".git/taskfence/marks/ended/*"))

    assert not me.edit(FIRST, f"{FIRST}one\n", meanwhile)


def test_an_edit_is_followed_whenever_there_may_be_something_to_say(plain, two):
    me = Installed(plain, "claude")
    assert me.edit(FIRST, f"{FIRST}failed\n", fails=True)
    assert me.edit(FIRST, f"{FIRST}beside\n", meanwhile=two.news)
    two.before(command := script("true"))
    assert me.edit(FIRST, f"{FIRST}during\n")
    two.after(command)
    assert not me.edit(FIRST, f"{FIRST}alone\n")


def test_in_a_shared_file_only_an_authors_edit_that_keeps_the_others_lines_is_quiet(plain, two):
    me = Installed(plain, "claude")
    two.replace(FILE, FIRST, f"{FIRST}theirs\nmore\n")
    assert me.edit(FIRST, f"{FIRST}joining\n") and "also holds" in me.told
    assert not me.edit(FIRST, f"{FIRST}again\n")
    assert not is_denial(two.replace(FILE, "more\n", "more\nlast\n"))
    assert me.own_lines() == ["again", "joining"]
    two.stop()
    assert me.edit("theirs\n", "reworked\n") and FILE in two.prompt()


def test_an_edit_that_will_not_merge_is_warned_of_at_once(plain):
    me = Installed(plain, "claude")
    plain.sh(f"git worktree add -q ../other && echo theirs >> ../other/{FILE}")
    assert me.edit(FIRST, f"{FIRST}mine\n") and "/other" in me.told


def test_a_hook_that_codex_has_approved_is_left_as_it_is(plain):
    plain.tf("init", "--agent", "codex")
    settings = json.loads(plain.read(SETTINGS["codex"]))
    settings["hooks"]["PostToolUse"].insert(1, {"hooks": [{"type": "command", "command": "mine"}]})
    del settings["hooks"]["Stop"]
    plain.write({SETTINGS["codex"]: json.dumps(settings)})
    plain.tf("init")
    hooks = json.loads(plain.read(SETTINGS["codex"]))["hooks"]
    assert "Stop" in hooks and hooks["PostToolUse"] == settings["hooks"]["PostToolUse"]
