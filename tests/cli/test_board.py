import shutil
import signal
import subprocess

from support import claim_flags
from terminals import on_a_terminal

NASTY = "[bold red]x[/] \x1b]0;title\x07 :smile:"


def test_the_board_shows_it_all_in_80_columns_and_text_stays_text(shop):
    long_id = "a-task-with-quite-a-long-name-indeed"
    shop.tf("claim", long_id, *claim_flags("some/deep/folder/" * 4 + "[red]"), by="[blink]cy")
    shop.start("api", "ana").write({"src/api/new.py": ""})
    shop.tf("request", "CHANGELOG.md", "--why", NASTY, by="bob")
    shop.commit({"docs/x": "", "src/api/x": ""}, by="bob", code=1)
    shop.write({".taskfence/tasks/ui.toml": ""})
    board = shop.tf("status").out
    assert max(map(len, board.splitlines())) <= 80
    words = " ".join(board.split())
    for fact in (
        "[blink]cy",
        "dirty",
        "bob asks lead for CHANGELOG.md",
        "[bold red]x[/] \\x1b]0;title\\x07 :smile:",
        "1 refusal in 24h",
        "not in force",
    ):
        assert fact in words
    assert "\x1b" not in board + shop.tf("log").out + shop.tf("brief").out


def test_on_a_narrow_screen_names_and_commands_stay_whole(shop):
    shutil.rmtree(shop.start("api", "ana").path)
    shop.start("ui", "bob")
    board = shop.tf("status", env={"COLUMNS": "36"}).out
    assert max(map(len, board.splitlines())) <= 36
    assert {"claimed", "src/api", ".worktrees/ui", "missing", "ana"} <= set(board.split())
    assert "\n  taskfence start api\n" in shop.tf("status", env={"COLUMNS": "16"}).out
    assert [hint["argv"] for hint in shop.json("status")["hints"]] == [
        ["taskfence", "start", "api"]
    ]


def test_a_long_board_is_cut_says_so_and_keeps_your_own(shop):
    shop.set_contracts(**{f"t{n:03}": {} for n in range(110)})
    board = shop.tf("status", by="bob").out
    assert "and 12 more tasks" in board
    assert "src/ui" in board
    assert "t109" not in board
    assert "t109" in shop.tf("status", "--all").out


def test_on_a_terminal_prose_wraps_and_commands_stay_whole(shop):
    lines = on_a_terminal(shop, "brief", COLUMNS="30").splitlines()
    assert max(len(line) for line in lines if not line.startswith(" ")) <= 30
    assert lines[-1].startswith("  taskfence claim ")
    assert len(lines[-1]) > 30


def test_colour_is_for_terminals_that_want_it(shop):
    assert "\x1b[" in on_a_terminal(shop, "status")
    assert "\x1b" not in on_a_terminal(shop, "status", NO_COLOR="1")


def test_watch_shows_a_change_and_ends_cleanly(shop):
    with subprocess.Popen(
        ["taskfence", "status", "--watch"], cwd=shop.path, stdout=subprocess.PIPE, text=True
    ) as watch:
        try:
            assert watch.stdout.readline().startswith("main")
            shop.tf("claim", "docs", *claim_flags("docs"), by="cy")
            assert any(
                line.startswith("docs") for line, _ in zip(watch.stdout, range(500), strict=False)
            )
        finally:
            watch.send_signal(signal.SIGTERM)
            watch.communicate()
    assert watch.returncode == 0


def test_who_names_owner_and_rule(shop):
    shop.tf("claim", "guide", *claim_flags("docs/**"), by="cy")
    answer = shop.json(
        "who",
        "api/routes.py",
        "../CHANGELOG.md",
        "../README.md",
        "../docs",
        "../.taskfence/x",
        cwd="src",
    )
    assert [(row["path"], row["owner"], row["task"], row["rule"]) for row in answer["paths"]] == [
        ("src/api/routes.py", "ana", "api", "claimed"),
        ("CHANGELOG.md", "lead", None, "shared_artifact"),
        ("README.md", None, None, "unowned"),
        ("docs", "cy", "guide", "claimed"),
        (".taskfence/x", "lead", None, "policy_file"),
    ]


def test_the_map_opens_only_folders_with_mixed_owners(shop):
    tree = shop.tf("who", "--tree").out
    assert "api/  ana (task api" in tree
    assert "CHANGELOG.md  lead (shared artifact)" in tree
    assert "routes.py" not in tree


def test_the_log_has_events_refusals_and_overrides_in_order(shop):
    shop.tf("claim", "api", by="ana")
    shop.commit({"src/ui/x": ""}, by="ana", code=1)
    shop.git("commit", "-m", "x", by="ana", env={"TASKFENCE_OVERRIDE": "hotfix"})
    shop.tf("release", "api", by="ana")
    events = shop.json("log")["events"]
    assert [event["action"] for event in events] == ["claim", "refused", "override", "release"]
    assert "hotfix" in shop.tf("log").out
    assert [
        event["action"] for event in shop.json("log", "--task", "api", "-n", "1")["events"]
    ] == ["release"]
