"""With no contract, conversations keep off each other's uncommitted work."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from conversations import Conversation, is_denial, later, offered, script
from racing import Racer, git_wrapper
from support import Repo, claim_flags

from taskfence.guards.agent import turns

API, UI = "src/api/routes.py", "src/ui/app.js"
HELD, DESTROYS = "[held_by_other]", "[destroys_foreign_work]"
APPENDS = [f"echo x >> {API}", f"echo x | tee -a {API}"]
EDITS = [f"sed -i s/a/b/ {API}", "ruff format src"]
REPLACEMENTS = [f"echo x > {API}", f"rm {API}", f"mv {API} x", f"cp {UI} {API}", "rm -r src"]
DISCARDS = ["git reset --hard", f"git restore {API}", "git checkout .", "git stash"]
SWEEPS = ["git add -A", "git commit -am x"]


def denied(conversation, commands):
    return [command for command in commands if not conversation.may_run(command)]


def states(repo):
    return {each["id"]: each["state"] for each in repo.json("status")["conversations"]}


def test_the_table(plain, one, two):
    assert two.write("two.py") == two.run("git add two.py && git commit -qm x") == ""
    assert one.prompt("Fix the routes") == one.edit(API) == one.write("new.py") == ""
    everything = [*EDITS, *REPLACEMENTS, *DISCARDS, *SWEEPS, "git clean -fd"]
    assert denied(two, [*APPENDS, *everything]) == everything
    denial = two.write(API)
    assert HELD in denial and '"Fix the routes"' in denial
    assert denial.index("taskfence wait") < denial.index("taskfence take")
    assert DESTROYS in two.before("git reset --hard && git clean -fd")
    one.stop()
    assert denied(two, everything) == everything[len(EDITS) :]
    assert "taskfence wait" not in two.write(API)
    one.end()
    assert denied(two, everything) == ["git reset --hard", "git checkout .", "git clean -fd"]
    assert "refused" in {event["action"] for event in plain.json("log")["events"]}


def test_one_agent_and_those_that_follow_it_hear_nothing(plain, one, two):
    plain.write({UI: "the person's\n"})
    for each in (one, two):
        told = each.prompt() + each.write(API) + each.edit(UI) + each.run(script(f"date > {API}"))
        told += each.run("git stash -q && git stash pop -q") + each.run("git commit -qam x")
        told += each.run("git commit -q --amend -m y") + each.run("git reset -q --hard HEAD~1")
        told += each.run(f"git switch -qc {each.session}") + each.write(f"{each.session}.py")
        assert told + each.news() == ""
        each.end()


def test_after_the_hold_both_edit_and_are_told(plain, one, two):
    one.edit(API)
    with later(61):
        assert "also holds uncommitted work of claude-1" in two.edit(API)
        assert f"claude-2 has work in {API}" in one.news()
        assert one.news() == two.news() == ""
        assert HELD in one.edit(API)
        assert [each["id"] for each in plain.json("who", API)["paths"][0]["authors"]] == [
            "one",
            "two",
        ]
        assert not two.may_run("git commit -qam x")
        plain.git("commit", "-qam", "x")
        assert one.write(API) == one.write(API, "again") == ""


def test_authorship_ends_when_the_path_is_clean(plain, one, two):
    one.edit(API), one.edit(UI), one.edit("README.md")
    plain.git("commit", "-qam", "a person is never refused")
    plain.write({UI: "the person goes on\n"})
    assert "work by your person" in two.write(UI)
    assert two.write(API) == one.news() == ""
    assert one.write("x.log") == two.write("x.log") == ""


def test_wait_and_take(plain, one, two):
    one.edit(API, "one's\n")
    denial = two.write(API)
    assert two.follow(denial, "taskfence take", code=1).text.endswith(HELD + "\n")
    assert two.tf("wait", API, "--timeout", "0.1s", "--json", code=1).json["status"] == "timed_out"
    one.stop()
    two.follow(denial, "taskfence wait")
    assert two.run(f"taskfence take {API} && echo two > {API}") == ""
    told = one.prompt()
    assert f"took {API} over from you" in told and "overwrote or removed" in told
    assert HELD in one.write(API)
    two.tf("restore", API)
    assert plain.read(API).endswith("one's\n")


def test_a_wait_is_offered_for_what_it_helps_with(one, two):
    one.edit(API, "one's\n")
    in_vain = "Waiting will not let this pass"
    for denial in (two.write(API), two.before(f"rm {API}"), two.before(f"git mv {API} x")):
        assert in_vain in denial
    denial = two.replace(API, "one's", "two's")
    assert in_vain not in denial
    one.stop()
    assert f"work is still in {API}" in two.follow(denial, "taskfence wait").out
    assert f"work is still in {API}" in two.tf("wait", ".").out
    assert not is_denial(two.replace(API, "one's", "two's"))
    assert "still" not in two.tf("wait", UI).out


def test_two_that_wait_for_each_other_go_on(one, two):
    one.edit(API), two.edit(UI)
    assert one.before(f"taskfence wait {UI}") == ""
    assert not is_denial(two.edit(API))
    assert HELD in two.write(API)


def test_take_works_where_the_command_cannot_write(one, two):
    one.edit(API), one.stop()
    assert two.may_run(f"taskfence take {API}")
    assert two.write(API) == ""


def test_a_sweeping_commit_names_the_narrow_one(plain, one, two):
    one.edit(API), one.stop(), two.edit(UI)
    denial = two.before("git add -A && git commit -m x")
    assert offered(denial, "taskfence") == 'taskfence commit -m "..."' and "git add -" not in denial
    assert "taskfence commit --of claude-1" in denial
    assert HELD in two.sh(script("git commit -qam x"), code=1)[0].err
    two.tf("take", API)
    assert two.run("git commit -qam x") == ""
    assert f"committed your work in {API}" in one.prompt()


def test_of_many_first_writes_one_wins(plain):
    racers = [Racer(plain, f"racer-{number}") for number in range(8)]
    with ThreadPoolExecutor(len(racers)) as pool:
        denials = list(pool.map(lambda racer: racer.write_denial("new.py"), racers))
    assert denials.count("") == 1 and sum(HELD in each for each in denials) == 7


def test_a_declined_call_holds_nothing_once_its_conversation_goes_on(one, two):
    for go_on in (one.news, one.stop):
        assert one.write_denial(API) == ""
        assert HELD in two.write_denial(API)
        go_on()
        assert two.may_run(f"rm {API}")


def test_unanswered_calls_do_not_pile_up(plain, one, monkeypatch):
    monkeypatch.setattr(turns, "MOST_SIDE_BY_SIDE", 5)
    for n in range(12):
        assert one.before(f"touch file{n}", f"call{n}") == ""
    assert plain.rows("calls") == plain.rows("announcements") == 6
    plain.write({"file7": "it ran after all\n"})
    assert one.after("touch file7", "call7") == ""
    assert [each["path"] for each in plain.json("saves")["saves"] if each["author"]] == ["file7"]


def test_names_and_subagents(plain, one):
    ana, again = (Conversation(plain, session, owner="ana") for session in ("a1", "a2"))
    assert ana.write("ana.py") == again.write("ana.py") == ana.news() == ""
    left, right = (Conversation(plain, "one", subagent=name) for name in ("left", "right"))
    one.edit(API)
    assert left.write(API) == left.edit(UI) == ""
    assert HELD in right.edit(UI) and HELD in one.edit(UI)
    one.edit("README.md")
    denial = right.before("git restore README.md")
    assert DESTROYS in denial
    right.follow(denial, "taskfence take")
    assert "discarded 1 line" in right.run("git restore README.md")
    left.end()
    assert right.edit(UI) == "" and HELD in ana.write(API)
    right.end()
    assert one.run(f"git commit -qm x {API} {UI}") == ""


def test_states(plain, one, two):
    one.prompt(), two.start()
    assert states(plain) == {"one": "working", "two": "idle"}
    one.before("make")
    with later(400):
        assert states(plain)["one"] == "working"
    with later(700):
        assert states(plain)["one"] == "idle"
    with later(3 * 3600):
        assert states(plain) == {}
    one.after("make"), one.edit(API), one.end()
    assert states(plain) == {"two": "idle"}
    one.start("resume")
    assert HELD in two.write(API)
    assert f"(idle, with work in {API})" in two.start("compact")
    assert "claim" not in two.start("compact") and API in plain.tf("status").out


def test_a_conversation_ends_with_its_process(plain, two):
    (plain.path / API).write_text("its work\n")
    call = {"hook_event_name": "PreToolUse", "session_id": "gone", "cwd": str(plain.path)}
    payload = json.dumps(call | {"tool_name": "Edit", "tool_input": {"file_path": API}})
    hook = f"run(['taskfence', 'hook', 'claude'], input={payload!r}, text=True)"
    program = f"from subprocess import run; {hook}; print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=-1, stdout=-1) as client:
        client.stdout.readline()
        assert HELD in two.write(API)
        client.kill()
    assert HELD not in two.write(API)


def test_going_on_after_clear_or_an_end(plain, one, two):
    one.tf("claim", "api", *claim_flags("src/api"))
    one.edit(API), one.edit(UI)
    stranger = Conversation(plain, "stranger")
    stranger.start("clear")  # Sharing a process is not enough.
    assert "[owned_by_other]" in stranger.edit(API)
    one.end()
    heir = Conversation(plain, "heir")
    assert "Your task api" in heir.start("clear")
    assert heir.write(API) == heir.write(UI) == "" and HELD in two.write(UI)
    assert not plain.task("api")["stale"]
    heir.end()
    assert plain.task("api")["stale"]
    two.follow(two.edit(API), "taskfence claim")
    assert two.edit(API) == ""


def test_a_claim_over_anothers_work(plain, one, two):
    one.edit(API)
    assert f"{API}: uncommitted work of" in two.tf("claim", "api", *claim_flags("src/api")).out
    assert DESTROYS in two.before("git checkout -- src/api")
    assert "[owned_by_other]" in one.write("src/api/other.py")
    assert one.edit(API) == one.run(f"git commit -qm x {API}") == ""
    assert "[owned_by_other]" in one.edit(API)


def test_an_orchestrator_integrates_what_its_subagent_delivers(plain, one):
    worker = Conversation(plain, "one", subagent="worker")
    one.start(), worker.tf("claim", "api", *claim_flags("src/api"))
    worker.edit(API), worker.run("git commit -qam x"), worker.run("taskfence deliver api")
    worker.end()
    assert "Integrated" in one.follow(one.news(), "taskfence integrate").out


def test_a_stray_change_in_ones_own_worktree_may_be_undone(shop):
    tree = shop.start("api", by="ana")
    tree.write({"CHANGELOG.md": "stray\n", "src/ui/stray.js": ""})
    ana = Conversation(tree, "s")
    assert denied(ana, ["git restore CHANGELOG.md", "git stash -u", "rm src/ui/stray.js"]) == []
    assert denied(ana, [f"rm {UI}"]) == [f"rm {UI}"]
    assert "[wrong_worktree]" in ana.before(f"git -C {shop.path} switch -c other")


def test_clients_own_worktrees(plain, two):
    root = plain.path.parent / "theirs"
    plain.git("worktree", "add", "-q", root)
    inside = Conversation(Repo(root), "inside")
    inside.start()
    assert "[wrong_worktree]" in two.write(root / API)
    assert DESTROYS in two.before(f"git worktree remove {root}")
    denial = inside.write(plain.path / API)
    assert "[wrong_worktree]" in denial
    assert inside.write(plain.path / "x.log") == ""
    inside.follow(denial, "taskfence take")
    assert inside.write(plain.path / API) == ""
    two.follow(two.write(root / API), "taskfence take")
    assert two.write(root / API) == ""
    inside.end()
    assert two.may_run(f"git worktree remove --force {root}")


def test_work_in_a_submodule(plain, one, two):
    library = Repo.create(plain.path.parent / "library")
    plain.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library.path, "lib")
    plain.git("commit", "-qm", "Add the library")
    one.edit("lib/README.md")
    commands = ["git -C lib reset --hard", "rm -r lib", "echo > lib/README.md"]
    assert denied(two, commands) == commands
    two.run(script("git -C lib checkout -q ."))
    one.follow(one.news(), "taskfence restore")
    assert plain.read("lib/README.md").endswith("more\n")


def test_holds_can_be_turned_off_and_damage_locks_nobody_out(plain, one, two):
    one.edit(API)
    for file in (plain.path / ".git/taskfence").rglob("*"):
        if file.is_file():
            file.write_bytes(b"junk")
    assert "has been begun again" in two.write(API) and HELD in one.write(API)
    shutil.rmtree(plain.path / ".git/taskfence")
    assert HELD not in one.write(API, "one's\n")
    plain.set_contracts({"holds": False})
    assert HELD not in two.write(API)
    one.follow(one.news(), "taskfence restore")
    assert plain.read(API) == "one's\n"


def test_recording_an_author_makes_no_event_and_later_writes_start_no_git(plain, one, tmp_path):
    one.env = git_wrapper(tmp_path / "bin", f'echo "$@" >> {tmp_path}/calls; exec "$GIT" "$@"')
    one.edit(API)
    os.remove(tmp_path / "calls")  # The first write asks whether the path is ignored.
    assert one.edit(API) == one.write(API) == one.run(f"echo more >> {API}") == ""
    assert not os.path.exists(tmp_path / "calls")
    assert len(plain.json("saves", API)["saves"]) == 4
    assert [each["action"] for each in plain.json("log")["events"]] == ["turn"]


def test_a_file_that_is_ignored_no_longer_has_an_author(plain, one, two):
    plain.write({"docs/.gitignore": "draft\n"})
    one.write("build/kept"), one.write("docs/draft")
    plain.write({"docs/.gitignore": None}), plain.git("add", "-f", "build/kept")
    for path in ("build/kept", "docs/draft"):
        one.edit(path)
        assert "[held_by_other]" in two.write(path)


def test_a_stash_that_comes_back_onto_new_commits_is_its_poppers(plain, one, two):
    plain.commit({API: "1\n2\n3\n"}, hooks=False)
    one.edit(API), one.run("git stash -q")
    plain.commit({API: "0\n1\n2\n3\n"}, hooks=False)
    assert one.run("git stash pop -q") + one.news() == ""
    assert not two.may_run("git checkout .")
