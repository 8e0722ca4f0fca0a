"""A call that its person declines or interrupts has no hook after it, and owns nothing for sure."""

import pytest
from conversations import Conversation, is_denial, let_the_file_clock_tick

FILE, HEAD, MINE = "src/api/routes.py", "ROUTES = []\n", "mine = 1\n"


def decline(agent, call):
    edit = {"file_path": str(agent.cwd / FILE), "old_string": "[]", "new_string": "[1]"}
    assert (agent._tool(0, call, edit, "declined") if call == "Edit" else agent.before(call)) == ""


def by_hand(repo):
    let_the_file_clock_tick()
    repo.write({FILE: HEAD + MINE})


@pytest.mark.parametrize(
    "call", ["Edit", f"git checkout {FILE}", f"rm {FILE}", f"sed -i s/a/b/ {FILE}", "npm run build"]
)
@pytest.mark.parametrize("is_seen_first", [False, True])
def test_what_the_person_types_instead_is_not_the_agents(plain, one, two, call, is_seen_first):
    one.prompt(), one.write("own.txt"), decline(one, call), by_hand(plain)
    if is_seen_first:
        two.prompt(), plain.tf("status")
    one.prompt()
    assert is_denial(one.before("git reset --hard"))
    one.tf("undo", "--turn")
    assert plain.git("status", "-s").out == f" M {FILE}\n" and plain.read(FILE) == HEAD + MINE


@pytest.mark.parametrize("call", ["Edit", f"sed -i s/a/b/ {FILE}", "npm run build"])
@pytest.mark.parametrize("is_end_reported", [True, False])
def test_nor_is_it_once_the_client_is_closed(plain, one, call, is_end_reported):
    one.prompt(), one.write("own.txt"), decline(one, call), by_hand(plain)
    if is_end_reported:
        one.end()
    one.start("resume"), one.prompt(), one.tf("undo", ".")
    assert plain.git("status", "-s").out == f" M {FILE}\n" and plain.read(FILE) == HEAD + MINE


@pytest.mark.parametrize("call", ["Edit", "npm run build"])
def test_nor_is_it_after_a_compaction(plain, one, call):
    one.prompt(), one.write("own.txt"), decline(one, call), by_hand(plain), one.start("compact")
    one.prompt(), one.tf("undo", ".")
    assert plain.read(FILE) == HEAD + MINE


def test_a_declined_call_does_not_outlast_a_compaction(plain, one):
    one.prompt(), decline(one, "npm run build"), one.start("compact"), by_hand(plain)
    assert plain.json("status")["person"]["paths"] == [FILE]


def test_a_compaction_ends_no_turn(plain, one):
    one.prompt(), one.write("first.txt"), one.start("compact"), one.write("second.txt")
    one.tf("undo", "--turn")
    assert plain.git("status", "-s").out == ""


def test_a_patch_that_failed_claims_nothing(plain):
    codex = Conversation(plain, "three", client="codex")
    patch = f"*** Begin Patch\n*** Update File: {FILE}\n@@\n-no\n+yes\n*** End Patch\n"
    codex._tool(0, "apply_patch", {"command": patch}, "failed")
    by_hand(plain), codex.stop()
    assert f"+{MINE}" in plain.tf("diff", "--of=person").out


def test_an_interrupted_move_is_committed_whole(plain, one):
    one.prompt(), one.before(f"git mv {FILE} moved.py && make test")
    let_the_file_clock_tick(), plain.git("mv", FILE, "moved.py"), one.prompt()
    one.tf("commit", "-m", "Move")
    assert plain.git("status", "-s").out == ""


@pytest.mark.parametrize(
    ("call", "left"),
    [(f"rm {FILE} && make", None), ("./clean", None), (f"echo new > {FILE}; sleep 9", "new\n")],
)
def test_what_an_interrupted_call_destroyed_is_still_told(plain, one, call, left):
    by_hand(plain), one.prompt(), one.before(call)
    plain.write({FILE: left})
    assert 'Gone: "mine = 1"' in one.prompt()
