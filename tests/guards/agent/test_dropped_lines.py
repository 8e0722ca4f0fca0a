"""A caller hears of the lines that it drops unawares, and every way back keeps later work."""

import pytest
from conversations import (
    Conversation,
    hook,
    later,
    let_the_file_clock_tick,
    offered,
    script,
    standing,
)

from taskfence.guards import loss_finding

FILE, BACK = "src/settings.py", "taskfence restore --lost"
HEAD = "import os\n\nretries = 3\ntimeout = 10\n\n\ndef main():\n    return 0\n"
TUNED = HEAD.replace("10", "30")
OWN, LATER = "\n\ndef own():\n    return 1\n", "# Written later.\n"


@pytest.fixture(autouse=True)
def committed(plain):
    plain.commit({FILE: HEAD}, hooks=False)


def heredoc(text):
    return f"cat > {FILE} <<'END'\n{text}END"


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("", TUNED + OWN),
        (heredoc(HEAD + OWN), TUNED + OWN),
        (lambda: script(heredoc(HEAD + OWN)), TUNED + OWN),
        (lambda: script(f"{heredoc(HEAD + OWN)}\ngit commit -qam Own --no-verify"), TUNED + OWN),
        (f"git checkout -- {FILE}", TUNED),
    ],
    ids=["tool", "heredoc", "script", "committed at once", "discard"],
)
def test_the_persons_value_comes_back_beside_the_callers_change(plain, one, command, left):
    one.prompt()
    plain.write({FILE: TUNED})  # In the middle of the turn.
    command = command() if callable(command) else command
    told = one.run(command) if command else one.write(FILE, HEAD + OWN)
    assert "1 line of uncommitted work by your person" in told and 'Gone: "timeout = 30"' in told
    assert told.count("\n") == 2 and one.news() == ""
    [loss] = standing(plain)
    assert (loss.paths, loss.whose, loss.by, loss.lines) == ([FILE], ["person"], ["one"], 1)
    assert " ".join(*loss.way_back.commands) == offered(told, BACK)

    plain.write({FILE: LATER + plain.read(FILE)})
    assert "Put back 1 line" in one.follow(told, BACK).out
    assert plain.read(FILE) == LATER + left
    assert not standing(plain) and one.news() == ""


def tuned_in_a_file_that_hooks_know(repo, me):
    me.write(FILE, HEAD + LATER), me.run("git commit -qam Own"), me.prompt()
    repo.write({FILE: TUNED + LATER})


def tuned_in_a_checkout_that_no_prompt_has_listed(repo, me):
    repo.git("worktree", "add", side := repo.path.parent / "side")
    me.cwd = side
    (side / FILE).write_text(TUNED)


def tuned_and_then(*steps):
    def play(repo, me):
        repo.write({FILE: TUNED})
        told = me.prompt()
        for step in steps:
            told = step(me, told)

    return play


def discard(me, _told):
    return me.run(f"git checkout -- {FILE}")


def add_a_line(me, _told):
    return me.replace(FILE, "import os\n", "import os\nimport re\n")


def ours(*words):
    return lambda me, _told: me.tf(*words).out


def way_back(start):
    return lambda me, told: me.follow(told, start).out


HISTORIES = {
    "known": tuned_in_a_file_that_hooks_know,
    "unlisted": tuned_in_a_checkout_that_no_prompt_has_listed,
    "own commit": tuned_and_then(add_a_line, ours("commit", "-m", "Own")),
    "own undo": tuned_and_then(add_a_line, ours("undo")),
    "lines put back": tuned_and_then(discard, way_back(BACK)),
    "file restored": tuned_and_then(discard, ours("restore", FILE)),
    "undo undone": tuned_and_then(ours("undo", "--of", "person", "."), way_back("taskfence undo")),
}


@pytest.mark.parametrize("edits_first", [False, True])
@pytest.mark.parametrize("history", HISTORIES)
def test_the_persons_value_is_missed_however_it_came_into_the_file(
    plain, one, history, edits_first
):
    one.prompt()
    HISTORIES[history](plain, one)
    if edits_first:
        one.replace(FILE, "return 0", "return 2")
    assert 'Gone: "timeout = 30"' in one.write(FILE, HEAD + LATER)


def test_to_restore_the_persons_lines_gives_no_hold_on_them(plain, one, two):
    HISTORIES["file restored"](plain, one)
    two.write("own.py")
    assert two.may_run(f"git add {FILE}") and two.replace(FILE, "30", "40") == ""


def test_committed_lines_that_are_put_back_stay_in_the_callers_commit(plain, one, two):
    two.prompt()
    one.write(FILE, TUNED + OWN), one.tf("commit", "-m", "Tune")
    two.follow(two.write(FILE, LATER), BACK)
    assert {"timeout = 30", "def own():", LATER.strip()} <= set(plain.read(FILE).splitlines())
    assert [each["id"] for each in plain.json("diff")["work"]] == ["two"]
    two.tf("commit", "-m", "Rewrite")
    assert plain.git("show", f"HEAD:{FILE}").out == plain.read(FILE)


def test_a_value_that_was_tuned_while_tests_ran_is_not_dropped_in_silence(plain, one):
    one.prompt(), one.before("pytest")
    let_the_file_clock_tick()
    plain.write({FILE: TUNED})
    one.after("pytest")
    told = one.write(FILE, HEAD + OWN)
    assert "by your person or a command" in told
    one.follow(told, BACK)
    assert plain.read(FILE) == TUNED + OWN


def test_lines_that_come_back_are_their_authors_again(plain, one, two):
    two.write(FILE, HEAD + OWN), two.end()
    plain.write({FILE: TUNED + OWN})
    one.prompt(), one.replace(FILE, "import os", "import sys")
    told = one.write(FILE, HEAD.replace("import os", "import sys"))
    assert "3 lines of uncommitted work by your person and claude-1" in told
    with later(24 * 60 * 60):
        assert not standing(plain)
    assert "Would put back 3" in plain.tf(*offered(told, BACK).split()[1:], "--dry-run").out
    plain.tf(*offered(told, BACK).split()[1:])
    work = {each["id"]: each["patch"] for each in plain.json("diff")["work"]}
    assert "+timeout = 30" in work["person"] and "+def own" in work["two"]
    assert "+import sys" in work["one"]
    assert "back already" in one.follow(told, BACK).out
    assert "restore" not in two.prompt()

    plain.write({FILE: HEAD})
    late = plain.tf(*offered(told, BACK).split()[1:]).out
    assert "have changed since" in late and plain.read(FILE) == HEAD
    plain.tf(*(words := offered(late, "taskfence restore").split())[1:])
    assert "timeout = 30" in plain.read(f"{words[-1]}/{FILE}")


def test_removed_files_come_back_with_one_command(plain, one):
    files = {FILE: TUNED, "src/new/logo.png": "\0png", "src/new/empty.py": ""}
    plain.write(files)
    (plain.path / FILE).chmod(0o600)
    one.prompt()
    told = one.run(f"rm {' '.join(files)}")
    assert (
        "is not in README.md"
        in plain.tf(*offered(told, BACK).split()[1:], "README.md", code=2).text
    )
    one.follow(told, BACK)
    assert {name: plain.read(name) for name in files} == files
    assert (plain.path / FILE).stat().st_mode & 0o777 == 0o600
    assert "there is no loss 999" in plain.tf("restore", "--lost", "999", code=2).text


@pytest.mark.parametrize(
    "no_time_for", [["_FOR_LINE_AUTHORS"], ["_FOR_LINE_AUTHORS", "_FOR_LINES"]]
)
def test_a_crowd_of_files_comes_back_exactly(plain, one, monkeypatch, no_time_for):
    for name in no_time_for:
        monkeypatch.setattr(loss_finding, name, 0)
    files = {FILE: TUNED, "large.txt": "a line\n" * 200_000} | {
        f"new/{n}": f"{n}\n" for n in range(60)
    }
    plain.write(files)
    one.prompt()
    one.follow(one.run(script("git checkout -q .; git clean -qfd")), BACK)
    assert {name: plain.read(name) for name in files} == files and not standing(plain)


def test_a_binary_file_that_has_changed_again_is_offered_beside(plain, one):
    plain.write({"logo.png": "\0theirs", FILE: TUNED})
    one.prompt()
    told = one.run(f"rm logo.png {FILE}")
    one.write("logo.png", "\0later")
    assert "--into" in one.follow(told, BACK).out and plain.read(FILE) == TUNED
    one.follow(one.follow(told, BACK, code=1).text, "taskfence restore")
    [copy] = plain.path.glob("restored-*/logo.png")
    assert (copy.read_text(), plain.read("logo.png")) == ("\0theirs", "\0later")


def test_a_write_from_a_stale_read_drops_what_another_committed(plain, one, two):
    one.prompt()
    two.replace(FILE, "10", "30"), two.run(f"git commit -qm Tune {FILE}")
    told = one.run(heredoc(HEAD + OWN))
    assert f"1 line of {FILE} that claude-2" in told and 'Gone: "timeout = 30"' in told
    one.run(f"git commit -qm Own {FILE}")
    assert [each.whose for each in standing(plain)] == [["two"]]
    one.follow(told, BACK)
    assert plain.read(FILE) == TUNED + OWN
    assert [each["id"] for each in plain.json("diff")["work"]] == ["two"]


def test_work_that_was_overwritten_is_not_said_to_be_included(plain, one):
    plain.write({FILE: TUNED, "new.py": TUNED, "kept.py": TUNED})
    one.prompt(), one.write(FILE, OWN), one.write("new.py", "x\n"), one.replace("kept.py", "3", "4")
    assert "includes the work of person in kept.py, which" in one.tf("diff").text


def test_a_loss_stands_again_once_its_mending_is_undone(plain, one):
    plain.write({FILE: TUNED})
    one.prompt()
    told = one.write(FILE, HEAD + OWN)
    [loss] = standing(plain)
    one.follow(told, BACK), plain.tf("restore", FILE), one.edit(FILE, LATER)
    assert standing(plain) == [loss]
    one.follow(told, BACK), one.replace(FILE, "30", "45")
    assert not standing(plain)
    one.replace(FILE, "45", "30"), one.write(FILE, HEAD + OWN + LATER)
    assert [each.id > loss.id for each in standing(plain)] == [True]


def test_a_persons_own_restore_is_no_loss(plain, one, two):
    one.write(FILE, TUNED), one.write(FILE, TUNED + OWN), two.before("make")
    plain.tf("restore", FILE), plain.tf("restore", "README.md", code=1)
    assert two.after("make") == ""
    told, board = one.news(), plain.json("status")
    assert "your person restored" in told and not (board["losses"] or board["refusals"])
    assert f"person  restored {FILE}" in plain.tf("log").out
    one.follow(told, BACK)
    assert plain.read(FILE) == TUNED + OWN


def test_a_discard_of_its_own_lines_is_said_in_a_line(plain, one):
    one.replace(FILE, "10", "30"), one.edit(FILE, OWN)
    told = one.run(f"git checkout -- {FILE}")
    assert told.startswith("taskfence: that discarded 3 lines of your own") and not standing(plain)
    one.replace(FILE, "import os\n", f"{LATER}import os\n")
    one.follow(told, BACK)
    assert plain.read(FILE) == LATER + TUNED + OWN


def test_a_clients_rewind_is_told_to_the_author_hours_later(plain, one, two):
    one.replace(FILE, "10", "30"), one.edit(FILE, OWN), one.stop()
    plain.write({FILE: TUNED})
    two.replace(FILE, "import os\n", f"{LATER}import os\n")
    with later(5 * 60 * 60):
        told = one.prompt()
        assert "undo or rewind" in told and [each.by for each in standing(plain)] == [[]]
        one.follow(told, BACK)
    assert plain.read(FILE) == LATER + TUNED + OWN
    assert "person" not in {each["id"] for each in plain.json("diff")["work"]}


def test_a_second_loss_in_a_file_is_told_too(plain, one, two):
    one.write(FILE, TUNED + OWN), one.stop()
    two.run(script("sed -i s/30/20/ src/*.py"))
    first = one.prompt()
    two.run(script(heredoc(HEAD.replace("10", "20"))))
    second = one.news()
    one.follow(first, BACK), one.follow(second, BACK)
    assert plain.read(FILE) == TUNED + OWN


def test_a_loss_that_was_mended_by_hand_is_never_told(plain, one, two):
    one.write(FILE, TUNED), one.stop()
    two.run(script(heredoc(HEAD + OWN)))
    two.replace(FILE, "10", "30"), two.replace(FILE, "30", "45")
    assert "changed while" not in one.prompt() and not standing(plain)


@pytest.mark.parametrize(
    ("client", "stop", "is_at_once"), [("claude", "Stop", True), ("gemini", "AfterAgent", False)]
)
def test_the_person_sees_a_loss_once_where_the_client_can_show_it(plain, client, stop, is_at_once):
    def shown(event, session="one", **fields):
        payload = {"session_id": session, "cwd": str(plain.path), "hook_event_name": event}
        return hook(client, payload | fields).get("systemMessage", "")

    before, after = ("PreToolUse", "PostToolUse") if is_at_once else ("BeforeTool", "AfterTool")
    call = {"tool_name": "Write" if is_at_once else "write_file", "tool_input": {"file_path": FILE}}
    plain.write({FILE: TUNED})
    assert shown(stop, "bystander") == shown(before, **call) == ""
    plain.write({FILE: HEAD})
    seen = [shown(after, **call), shown(stop)]
    assert seen.pop(is_at_once) == shown(stop) == shown(stop, "bystander") == ""
    assert seen[0].startswith(f"taskfence: you lost 1 line in {FILE} to {client}-2")
    plain.sh(seen[0].partition("To put that back: ")[2])
    assert plain.read(FILE) == TUNED


def test_an_agent_alone_hears_nothing_of_its_ordinary_work(plain):
    sloppy = "from a import c, b\nx=f('one',2)\n"
    plain.write({FILE: TUNED, "draft.py": sloppy, "data.db": "\0one", "uv.lock": "a 1\n"})
    me = Conversation(plain, "alone")
    tidy = 'from a import b, c\\n\\nx = f(\\n    "one",\\n    2,\\n)\\n'
    heard = [
        me.prompt(),
        me.write(FILE, TUNED + OWN),
        me.replace(FILE, "30", "40"),
        me.run(
            script(f"printf '{tidy}' > draft.py; printf '\\0two' > data.db; echo a 2 > uv.lock")
        ),
        me.run("mv draft.py moved.py"),
        me.run("git stash -q"),
        me.run("git stash pop -q"),
        me.write("README.md", "mine\n"),
        me.run("git commit -qm Mine README.md"),
        me.write("README.md", "mine again\n"),
    ]
    plain.git("commit", "-qm", "The person commits its work", "README.md")
    heard += [me.write("README.md", "and again\n"), me.write("docs/guide.md", "anew\n")]
    assert heard == [""] * len(heard) and not standing(plain)


def test_a_folder_in_one_files_place_keeps_no_other_from_coming_back(plain, one, two):
    one.run("echo first >a && echo second >b")
    two.run(script("rm a b && mkdir a && echo theirs >a/file"))

    said = one.follow(one.news(), "taskfence restore").out

    assert (plain.read("a/file"), plain.read("b")) == ("theirs\n", "second\n")
    assert "Left alone" in said and "--into" in said
