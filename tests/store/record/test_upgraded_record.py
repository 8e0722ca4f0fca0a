"""What the release's own hooks kept in files holds in the record."""

import itertools
import json
import shutil
import sys

import pytest
from commands.test_saves_cut_short import was_killed_in
from conversations import Conversation, script
from install.installing import PROJECT, Site
from store.record.recording import API, BEGUN_AGAIN, HELD, UI, record_of
from support import Repo, claim_flags

SECRET = "hunter2xyzzy"
PROMPT = f"Fix the login, password {SECRET}"


class Released(Conversation):
    """Its hooks are the release's."""

    def send(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        argv = (sys.executable, "-m", "taskfence", "hook", "claude")
        return self.repo.run(*argv, stdin=json.dumps(payload | fields), env=self.env).out


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Until the test installs this version there, each new process runs the release."""
    archive, source = tmp_path / "release.tar", tmp_path / "release"
    if Repo(PROJECT).git("archive", "-o", archive, "55c116a", "src", "hooks", code=None).code:
        pytest.skip("this copy's history lacks the release")
    shutil.unpack_archive(archive, source)
    site = Site(tmp_path / "site").install(source)
    monkeypatch.setenv("PYTHONPATH", str(site.folder))
    return site


def files_that_quote_the_prompt(repo):
    files = filter(lambda path: path.is_file(), (repo.path / ".git").rglob("*"))
    return [path for path in files if SECRET.encode() in path.read_bytes()]


def test_all_that_was_known_holds(repo, released):
    released.json(repo, "init")
    repo.sh("git add . && git commit -qm 'Add taskfence'")
    one, two, three = (Released(repo, name) for name in ("one", "two", "three"))
    one.prompt(PROMPT), two.prompt(PROMPT)
    one.write(API, "one's\n"), one.write("lost.txt", "lost\n")
    assert HELD in two.write(API)
    two.run(script("rm lost.txt"))
    two.run("echo x > made.txt && git add made.txt && git commit -qm Made")
    made = repo.rev()
    three.run(f"taskfence claim docs {' '.join(claim_flags('docs'))}")
    released.json(repo, "claim", "lib", *claim_flags("lib"), by="ana.b")
    repo.commit({"lib/a": "forced"}, by="cy", env={"TASKFENCE_OVERRIDE": "urgent"})
    edit = {"tool_name": "Write", "tool_input": {"file_path": UI}, "tool_use_id": "edit"}
    assert three.send("PreToolUse", **edit) == ""
    running = script("echo x > generated.txt")
    assert two.before(running) == ""
    seen = {task["id"]: task["last_seen"] for task in released.json(repo, "status")["tasks"]}
    assert files_that_quote_the_prompt(repo)

    released.install()
    one, two, three = (Conversation(repo, name) for name in ("one", "two", "three"))
    assert {task: repo.task(task)["last_seen"] for task in seen} == pytest.approx(seen, abs=0.01)
    assert repo.rows("beats", "owner = 'ana.b'") == 1
    repo.sh(running), two.after(running)
    repo.write({UI: "three's\n"}), three.send("PostToolUse", **edit)
    assert repo.rows("calls") == 0
    one.follow(one.news(), "taskfence restore")
    assert repo.read("lost.txt") == "lost\n"
    for path in (API, "lost.txt", "generated.txt"):
        assert HELD in three.write(path), path
    [work] = repo.json("diff", "--of", "one")["work"]
    assert work["paths"] == [API]
    assert HELD in one.write(UI) and "Fix the login" in two.write(API)
    assert three.write("docs/new.md") == "" and "owned_by_other" in one.write("docs/other.md")
    assert repo.rows("memory", f"conversation = 'two' AND kind = 'made' AND item = '{made}'")
    assert repo.rows("memory", "kind = 'forced'") == 1 and "urgent" in repo.tf("log").out
    assert not files_that_quote_the_prompt(repo) and BEGUN_AGAIN not in repo.tf("status").out
    old = ("conversations*", "work", "beats", "calls", "looks", "*.jsonl", "forced", "finished*")
    assert not [path for name in old for path in record_of(repo).parent.glob(name)]


def test_a_kill_at_each_step_of_the_upgrade(repo, released, tmp_path):
    released.json(repo, "init")
    (one := Released(repo, "one")).prompt(PROMPT)
    one.write(API)
    released.install()
    local, two = record_of(repo).parent, Conversation(repo, "two")
    shutil.copytree(local, tmp_path / "local")
    for step in itertools.count(0, 3):
        shutil.rmtree(local)
        shutil.copytree(tmp_path / "local", local)
        was_killed = was_killed_in(lambda: two.before("ls"), step)
        assert HELD in (told := two.write(API)) and BEGUN_AGAIN not in told
        assert not files_that_quote_the_prompt(repo)
        if not was_killed:
            break
    assert step > 20
