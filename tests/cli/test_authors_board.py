"""The board and the log of a project with no task: who did what."""

import re
import shlex

import pytest
from conversations import Conversation, later, script
from rich.cells import cell_len
from support import Repo
from terminals import on_a_terminal

API = "src/api/routes.py"
ROUTES = "ROUTES = []\n"


def work(entry):
    return entry["handle"], entry["paths"], entry["added"], entry["removed"]


def test_every_author_has_a_row_whose_counts_are_those_of_diff(plain, one, two):
    with later(-600):
        one.prompt("Add a cart"), one.replace(API, ROUTES, f"{ROUTES}cart\n")
        one.write("cart.py", "a\nb\n"), one.end()
    two.prompt("Add search"), two.prompt("<task-notification>Done now</task-notification>")
    two.run(f"sed -i 1isearch {API} && rm docs/guide.md")
    plain.write({"README.md": "# Store\nOpen\n", "notes.txt": "x\ny", "logo.png": b"\0\n"})
    board = plain.json("status")
    assert list(map(work, board["conversations"])) == [("claude-2", ["docs/guide.md", API], 1, 1)]
    assert list(map(work, board["finished"])) == [("claude-1", ["cart.py", API], 3, 0)]
    assert work(board["person"]) == ("person", ["README.md", "logo.png", "notes.txt"], 4, 1)
    assert board["finished"][0].keys() == board["conversations"][0].keys()
    everybody = [*board["finished"], *board["conversations"], board["person"]]
    assert list(map(work, everybody)) == list(map(work, plain.json("diff")["work"]))
    rows = [
        " ".join(line.split())
        for line in plain.tf("status", env={"COLUMNS": "140"}).out.split("\n")
    ]
    assert re.fullmatch(rf"claude-2 working \d+s Add search \+1 -1 {API}\* docs/guide.md", rows[3])
    assert rows[4] == f"claude-1 ended 10m Add a cart +3 -0 {API}* cart.py"
    assert rows[5] == "person +4 -1 README.md notes.txt logo.png"
    assert plain.tf("who", API, "README.md", "CHANGELOG.md").out.splitlines() == [
        f'{API}: uncommitted work of claude-1 "Add a cart" (ended), '
        'claude-2 "Add search" (working)',
        "README.md: uncommitted work of person",
        "CHANGELOG.md: no uncommitted work",
    ]
    plain.tf("commit", "--of", "claude-1", "-m", "Add a cart")
    board = plain.json("status")
    assert board["finished"] == [] and not board["conversations"][0]["files"][1]["shared"]


def test_an_unsure_change_is_marked_for_each_suspect_and_counted_for_none(plain, one, two):
    for each in (one, two):
        each.before("make", each.session)
    plain.write({"made.py": "x\n"})
    for each in (one, two):
        each.after("make", each.session)
    board = plain.json("status")
    assert [work(each)[1:] for each in board["conversations"]] == [(["made.py"], 0, 0)] * 2
    assert board["person"]["paths"] == [] and plain.tf("status").out.count("made.py?") == 2


def test_below_come_losses_and_unmerged_commits_and_one_line_of_refusals(plain, one, two):
    plain.git("worktree", "add", "-q", "../side"), plain.git("worktree", "add", "-q", "../broken")
    side = Repo(plain.path.parent / "side")
    side.commit({"side.txt": "x\n"}), Conversation(side, "far").write("far.txt")
    (plain.path / ".git/worktrees/broken/index").write_text("not an index")
    one.write("cart.py", "cart\n")
    assert not two.may_run("git clean -fd") and not two.may_run("rm cart.py")
    two.run(script("rm cart.py"))
    board = plain.tf("status").out
    assert re.search(r"^claude-1 .* \.\./side +\+1 -0 +far.txt$", board, re.M)
    assert "../side: 1 commit on side" in board and "Work in ../broken is not shown" in board
    assert len([line for line in board.splitlines() if "refus" in line]) == 1
    assert "2 refusals" in board and "1 loss" in board
    [loss] = plain.json("status")["losses"]
    assert (loss["paths"], loss["whose"], loss["by"]) == (["cart.py"], ["claude-2"], ["claude-3"])
    way_back = loss["hints"][0]["argv"]
    assert f"\n    {shlex.join(way_back)}\n" in board
    plain.tf(*way_back[1:])
    assert plain.read("cart.py") == "cart\n" and plain.json("status")["losses"] == []
    events = plain.json("log")["events"]
    assert [each["stands"] for each in events if each["action"] == "loss"] == [False]


def test_the_log_tells_the_day_with_the_prompt_of_the_time(plain, one, two):
    one.prompt("Add a cart"), one.write("cart.py"), one.tf("commit", "-m", "The cart"), one.stop()
    one.prompt("Add a page"), one.write("page.py"), one.write("old.py"), one.stop()
    plain.tf("undo", "--of", "claude-1", "old.py")
    two.prompt("Clean up"), two.may_run("git clean -fd"), two.run(script("date > page.py"))
    two.tf("take", "docs", "src")
    lines = [line[21:] for line in plain.tf("log").out.splitlines() if "Test  commit" not in line]
    assert [re.sub(r"\(\d+\)", "(N)", line) for line in lines if "lost" not in line] == [
        'claude-1 "Add a cart"  changed cart.py (N)',
        f'claude-1 "Add a cart"  committed {plain.rev()[:8]} on main: "The cart"',
        'claude-1 "Add a page"  changed page.py (N), old.py (N)',
        "person  undid work in old.py (N)",
        'claude-2 "Clean up"  was refused: page.py, at tool (destroys_foreign_work)',
        'claude-2 "Clean up"  changed page.py (N)',
        'claude-2 "Clean up"  took docs, src',
    ]
    [loss] = [line for line in lines if "lost" in line]
    assert re.fullmatch(
        'claude-1 "Add a page"  lost 1 line in page.py to claude-2; loss . still stands', loss
    )
    one.follow(one.news(), "taskfence restore")
    assert 'claude-1 "Add a page"  restored page.py' in plain.tf("log").out
    plain.git("commit", "-q", "--allow-empty", "-m", "By hand")
    events = plain.json("log")["events"]
    assert [each["actor"] for each in events if each.get("subject") == "By hand"] == ["Test"]
    [undo] = [each for each in events if each["action"] == "undo"]
    plain.tf("undo", "--change", undo["changes"][0]["id"])
    assert plain.read("old.py") == "new\n"


def test_saves_of_one_author(plain, one):
    ana = Conversation(plain, "ana-1", owner="ana")
    plain.write({"notes.txt": "mine\n"}), one.prompt("Add a cart"), ana.prompt("Add search")
    (
        one.write("cart.py"),
        ana.write("search.py"),
        Conversation(plain, "one", subagent="x").write("x.py"),
    )
    Conversation(plain, "one", subagent="x").end()

    def saved(*who):
        found = plain.json("saves", *(f"--of={each}" for each in who))["saves"]
        return sorted(each["path"] for each in found)

    assert saved("claude-1") == ["cart.py", "x.py"]
    assert saved("claude-2", "person") == ["notes.txt", "search.py"]
    assert "Nothing of claude-2" in plain.tf("saves", "--of", "claude-2", "cart.py").out
    assert "Did you mean claude-" in plain.tf("saves", "--of", "claude-9", code=2).err


def test_a_crowd_fits_any_screen_and_text_stays_text(plain):
    folder = "packages/billing/src/main/java/com/example/" * 2
    for n in range(14):
        each = Conversation(plain, f"c{n}", owner="李\x1b[5m[red]" if n == 1 else None)
        each.prompt("修复登录页面的错误" * 5)
        if n < 3:
            each.write(f"{folder}文档\x1b]0;x\x07{n}.md")
        each.stop()
    for width in (50, 80, 140):
        board = plain.tf("status", env={"COLUMNS": str(width)}).out
        assert max(map(cell_len, board.splitlines())) <= width and " \n" not in board
        assert "\x1b" not in board and "文档\\x1b]0;x\\x072.md" in board
        assert set(re.findall(r"claude-(\d+)", board)) == {str(n + 1) for n in range(14)}
    assert board.count("idle ") == 3 and plain.tf("status", "--all").out.count("idle ") == 14
    log = on_a_terminal(plain, "log", COLUMNS="80", NO_COLOR="1")
    assert max(map(cell_len, log.splitlines())) <= 80 and "\x1b" not in log and "2.md(" in log


@pytest.mark.parametrize("verb", ["claim", "start"])
def test_an_unknown_task_comes_with_the_way_to_make_it(plain, verb):
    for hint in plain.json(verb, "cart", code=2)["hints"]:
        plain.tf(*("src/cart" if word == "..." else word for word in hint["argv"][1:]))
    task = plain.task("cart")
    assert (task["paths"], bool(task["worktree"])) == (["src/cart"], verb == "start")


def test_work_in_another_checkout_is_pointed_to(plain):
    plain.git("worktree", "add", "-q", "../side")
    side = Repo(plain.path.with_name("side"))
    assert Conversation(side, "one").write("new.py") == ""
    assert "changed ../side/new.py" in plain.tf("log").out
    for command in ("diff", "undo", "commit -m x", "try true"):
        verb, *rest = command.split()
        assert f"cd {side.path}\n" in plain.tf(verb, "--of=claude-1", *rest, code=None).err, verb
    side.git("add", "."), side.git("commit", "-qm", "New")
    assert plain.tf("diff", "--of=claude-1").text == ""
