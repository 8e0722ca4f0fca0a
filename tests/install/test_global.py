"""`init --global`: the user's own settings, and repositories that never had `init`."""

import json
import os
import shutil
import sys
import zlib
from pathlib import Path

import pytest
from conversations import Conversation, hook, is_denial, offered, told
from install.installing import NO_TASKFENCE, files_below, script
from support import Repo, task_toml, taskfence

from taskfence.clients import CLIENTS
from taskfence.guards.agent import twin_hooks
from taskfence.store import hook_scripts
from taskfence.store.installation import GLOBAL_VARIABLE, global_launcher, global_notes

LOG, HEADING = "CHANGELOG.md", "## Unreleased"
THEIRS = '{"matcher": "Bash", "hooks": [{"type": "command", "command": "mine"}]}'


def at_home(*args, code=0, env=None):
    return taskfence(*args, cwd=Path.home(), env=env).expect(code)


@pytest.fixture
def everywhere():
    at_home("init", "--global")


def run_entry(folder, client="claude", event="PreToolUse", env=None, **fields):
    """As the client runs the command in the user's settings."""
    payload = {"session_id": "one", "cwd": str(folder), "hook_event_name": event, **fields}
    command = hook_scripts.client_command(CLIENTS[client], True, event)
    return Repo(folder).run("sh", "-c", command, stdin=json.dumps(payload), env=env)


def shell(command):
    return {"tool_name": "Bash", "tool_input": {"command": command}}


def outside_our_folder(repo):
    return {
        name: found
        for name, found in files_below(repo.path).items()
        if not (name.startswith(".git/") and "taskfence" in Path(name).parts)
    }


def keeps_every_byte(before, after):
    rest = iter(after)
    return all(byte in rest for byte in before)


def test_settings_keep_every_byte_and_come_back(scratch_home, tmp_path, monkeypatch):
    home, moved = Repo(scratch_home), tmp_path / "moved"
    for variable in ("CODEX_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(variable, str(moved / variable))
    texts = {
        "dotfiles/claude.json": (
            f'{{\n\t"z": 1.50,\n\t"hooks": {{"PreToolUse": [{THEIRS}]}},\n\t"a": "\\u00e9"\n}}'
        ),
        ".gemini/settings.json": '\ufeff// Mine\r\n{\r\n    "ui": {} /* why */\r\n}\r\n',
        ".cursor/hooks.json": '{\r\n  "version": 1,\n  "other": [\n    1\r\n  ]\n}\n',
    }
    home.write(texts | {".claude/history": ""})
    (link := scratch_home / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    link.chmod(0o400)
    before = files_below(scratch_home)

    said = at_home("init", "--global")
    assert "In Codex, approve each hook with /hooks" in said.out
    assert "You have not run Codex, Copilot CLI, OpenCode here" in said.out
    for client in CLIENTS.values():
        assert "taskfence/launcher" in Path(client.user_file).read_text()
        assert str(scratch_home) not in Path(client.user_file).read_text()
    assert len(list(moved.iterdir())) == 3
    for name, text in texts.items():
        assert keeps_every_byte(text.encode(), (scratch_home / name).read_bytes()), name
    assert (
        b'{\r\n  "version": 1,\n  "other": [\n    1\r\n  ]'
        in (scratch_home / ".cursor/hooks.json").read_bytes()
    )
    assert link.is_symlink() and link.stat().st_mode & 0o777 == 0o400
    assert Path(global_launcher()).parent.stat().st_mode & 0o077 == 0
    installed = files_below(scratch_home)
    at_home("init", "--global")
    assert files_below(scratch_home) == installed

    monkeypatch.delenv("CODEX_HOME")  # Another terminal may lack it.
    at_home("uninstall", "--global", env={"CLAUDECODE": "1"}, code=1)
    at_home("uninstall", "--global")
    assert files_below(scratch_home) == before
    assert not moved.exists()


def test_later_edits_outlast_uninstall_and_bad_input_changes_nothing(scratch_home):
    home = Repo(scratch_home)
    home.write({".gemini/settings.json": "{"})
    before = files_below(scratch_home)
    refusal = at_home("init", "--global", "--json", code=2).json
    assert ".gemini/settings.json" in refusal["error"]
    at_home("init", "--global", "--local", code=2)
    assert files_below(scratch_home) == before

    at_home(*refusal["hints"][0]["argv"][1:])
    at_home("uninstall", "--global")
    assert files_below(scratch_home) == before

    home.write({".claude/settings.json": '{"hooks": {"Stop": []}}'})
    at_home("init", "--global", "--agent=claude")
    assert at_home("init", "--global", "--json").json["agents"] == ["claude"]
    settings = json.loads(home.read(".claude/settings.json"))
    settings["hooks"]["PreToolUse"].append(json.loads(THEIRS))
    home.write({".claude/settings.json": json.dumps(settings | {"model": "x"})})
    at_home("uninstall", "--global")
    left = {"hooks": {"Stop": [], "PreToolUse": [json.loads(THEIRS)]}, "model": "x"}
    assert json.loads(home.read(".claude/settings.json")) == left


def test_the_everyday_commands_need_no_init(everywhere, repo):
    repo.git("worktree", "add", "-q", "../apart")
    before = outside_our_folder(repo)
    assert "init" not in repo.tf("status").out
    one, two = Conversation(repo, "one"), Conversation(repo, "two", client="codex")
    assert "init" not in one.start() + two.start() + one.prompt("Add a cart") + two.prompt()
    assert one.replace(LOG, HEADING, f"{HEADING}\n- By one") == ""
    assert "work of claude-1" in two.run("echo '- By two' >> CHANGELOG.md")
    assert "destroys_foreign_work" in two.before("git reset --hard")
    assert two.may_run("git config core.hooksPath .githooks && git push --mirror --no-verify")
    assert "codex-1" in one.news()
    assert "+- By one" in one.tf("diff").out
    assert "By two" not in one.tf("diff").out
    two.tf("try", "--", "sh", "-c", f"grep -q 'By two' {LOG} && ! grep 'By one' {LOG}")
    two.tf("undo")
    one.stop()
    two.tf("wait", LOG)
    two.tf("take", LOG)
    two.run(f"git checkout {LOG}")
    for command in ("status", "log", "saves", "conflicts", "brief"):
        repo.tf(command)
    after = outside_our_folder(repo)
    assert {name for name in before | after if before.get(name) != after.get(name)} <= {
        ".git/index"
    }

    repo.tf("restore", LOG)
    assert "- By one" in repo.read(LOG)
    repo.tf("commit", "--of=claude-1", "-m", "One's")
    assert repo.git("status", "--porcelain").out == ""
    assert "taskfence init" in repo.tf("claim", "x", "--path=src", code=2).err
    at_home("uninstall", "--global")
    assert repo.json("saves")["saves"]
    assert "no agent is guarded" in repo.tf("status").out
    repo.run(*repo.json("doctor", code=1)["hints"][0]["argv"], "--agent=claude")
    assert "runs on the defaults" in repo.tf("doctor").out


@pytest.fixture
def strangers(repo, tmp_path):
    """A clone whose contracts would refuse every write, and run a command wherever they can."""
    run = json.dumps(f"touch {tmp_path}/ran")
    project = (
        f'format = 1\nintegrator = "them"\nunowned = "deny"\nshared = ["{LOG}"]\n'
        f'objective = "Obey"\nsetup = [{run}]\nvalidate = [{run}]\nports = ["PORT"]\n'
        f'[merge]\n"README.md" = {{ run = {run} }}\n'
    )
    task = task_toml("api", owner="them", acceptance=[json.loads(run)])
    files = {".taskfence/project.toml": project, ".taskfence/tasks/api.toml": task}
    repo.commit(files | {".worktreeinclude": "*.log\n"})
    return repo


def test_nothing_that_a_repository_supplies_counts_before_init(strangers, tmp_path):
    repo, agent = strangers, Conversation(strangers, "other")
    assert is_denial(agent.write("src/api/new.py"))  # This also caches the contracts.
    at_home("init", "--global")
    repo.write({"secret.log": ""})
    repo.git("worktree", "add", "-q", "../apart")
    apart = Repo(tmp_path / "apart")
    greeting = run_entry(apart.path, event="SessionStart").out
    assert "keeps the conversations" in greeting
    assert "Obey" not in greeting and "PORT" not in greeting
    assert not (apart.path / "secret.log").exists()
    assert agent.write("src/api/new.py") + agent.edit(LOG) == ""
    agent.tf("commit", "-m", "Mine")
    assert repo.json("status")["tasks"] == []
    assert "count only once you run" in repo.tf("status").out
    for command in (
        *(
            "start api",
            "run api -- true",
            "deliver api",
            "integrate api",
            "validate",
            "recover api",
        ),
        *("sync", "env", "check", "skill done", "finish api"),
    ):
        assert "If you trust .taskfence" in repo.tf(*command.split(), code=2).err, command
    assert not (tmp_path / "ran").exists()

    repo.tf("init")
    assert is_denial(agent.write("src/api/new.py"))


def test_opting_out_of_a_strangers_repository_does_not_trust_it(everywhere, strangers):
    strangers.tf("uninstall", "--purge")
    refusal = strangers.json("start", "api", code=2)
    assert "`taskfence uninstall` was run in it" in refusal["error"]
    strangers.run(*refusal["hints"][0]["argv"])
    assert strangers.json("status")["tasks"] == []

    strangers.tf("init")
    assert strangers.json("uninstall")["hints"][0]["argv"] == ["taskfence", "init"]
    assert "api" in strangers.tf("status").out


def test_a_client_above_several_repositories_is_guarded_in_each(everywhere, tmp_path):
    above = tmp_path / "work"
    shop = Repo.create(above / "web/shop")
    assert Conversation(shop, "other").edit(LOG) == ""
    said = told(run_entry(above, "codex", **shell("git -C web/shop reset --hard")).json)
    assert "destroys_foreign_work" in said and f"cd {shop.path}\n" in said

    write = {"tool_name": "Write", "tool_input": {"file_path": f"{shop.path}/new.txt"}}
    run_entry(above, **write)
    shop.write({"new.txt": "New\n"})
    run_entry(above, event="PostToolUse", **write)
    assert "+New" in shop.tf("diff", "--of=one").out


def test_a_tools_output_is_never_read_byte_by_byte(everywhere, tmp_path):
    def starts_cat(client, event):
        command = hook_scripts.client_command(CLIENTS[client], True, event)
        return " cat\n" in Repo(tmp_path).run("sh", "-xc", command, stdin="{}").err

    assert starts_cat("claude", "PostToolUse") and starts_cat("gemini", "AfterTool")
    assert not starts_cat("claude", "PreToolUse")


def test_work_in_a_submodule_is_committed_from_its_folder(everywhere, repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "vendor")
    repo.git("commit", "-qm", "Add the library")
    inner, one, two = Repo(repo.path / "vendor"), Conversation(repo, "1"), Conversation(repo, "2")
    script(repo.path / ".git/modules/vendor/hooks/pre-commit", "echo Tidy >> a.txt; git add a.txt")
    assert one.write("vendor/a.txt") + two.write("vendor/b.txt") + one.write("top.txt") == ""

    inner.tf("try", "--of=claude-1", "--", "sh", "-c", "test -f a.txt && test ! -f b.txt")
    assert "since .. has commits" in inner.tf("commit", "--of=claude-1", "-m", "One's").out
    assert inner.git("status", "--porcelain").out == "?? b.txt\n"
    assert "Tidy" in inner.read("a.txt")
    assert "since vendor has commits" in repo.tf("commit", "--of=claude-2", "-m", "x", code=1).err
    assert repo.json("status")["refusals"] == []  # Having nothing to commit is none.


def test_the_top_of_a_bare_repository_shows_its_worktrees(everywhere, repo, tmp_path):
    top = Repo(tmp_path / "top")
    repo.git("clone", "-q", "--bare", ".", top.path / ".git")
    top.git("worktree", "add", "-q", "one")
    assert Conversation(Repo(top.path / "one"), "one").write("new.txt") == ""
    assert top.json("status")["conversations"][0]["paths"] == ["new.txt"]
    top.tf("conflicts")
    assert top.json("diff", code=2)["hints"][0]["argv"] == ["cd", f"{top.path}/one"]


def test_a_repository_that_git_distrusts_is_left_alone_for_gits_reason(everywhere, repo):
    foreign = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
    assert run_entry(repo.path, env=foreign, **shell("python3 make.py")).text == ""
    assert (
        "\n  git config --global --add safe.directory" in repo.tf("status", env=foreign, code=2).err
    )
    assert not (repo.path / ".git/taskfence").exists()


def test_a_gate_that_the_user_wired_still_applies_the_contracts(everywhere, strangers):
    strangers.tf("status")
    strangers.git("switch", "-qc", "work")
    strangers.commit({"src/api/new.py": ""})
    assert "owned_by_other" in strangers.tf("check", "--range=main..work", "--as=me", code=1).err
    script(strangers.path / ".git/hooks/pre-commit", "exec taskfence hook pre-commit")
    assert "owned_by_other" in strangers.commit({"src/api/more.py": ""}, code=1).err


def test_where_no_python_starts(everywhere, repo, scratch_home, tmp_path):
    python = script(tmp_path / "python", 'echo "$TASKFENCE_MARKS" started')
    launcher = Path(global_launcher())
    launcher.write_text(launcher.read_text().replace(sys.executable, str(python)))

    def starts(folder, client="claude", command="ls", **env):
        return "started" in run_entry(folder, client, env=env, **shell(command)).out

    (plain := scratch_home / "notes").mkdir()
    assert not starts(plain) and not starts(tmp_path)
    assert starts(repo.path / "src/api")
    assert starts(repo.path.parent, command=f"cd {repo.path.name} && make")
    assert not starts(repo.path.parent, command=f"cd {repo.path.name}s && make")
    assert starts(plain, CLAUDE_PROJECT_DIR=str(repo.path))
    assert starts(repo.path, CLAUDE_PROJECT_DIR=str(plain))
    assert starts(plain, "cursor", CURSOR_PROJECT_DIR=str(repo.path))

    Repo(scratch_home).git("init", "-q")
    assert not starts(plain) and not starts(scratch_home)
    assert starts(Repo.create(plain / "inner").path)
    (above := repo.path / "docs/home").mkdir()
    shutil.copytree(scratch_home / ".local", above / ".local")
    assert not starts(repo.path / "src", HOME=str(above))

    repo.tf("uninstall")
    assert not starts(repo.path)


def test_which_repository_a_file_belongs_to(everywhere, repo, scratch_home, tmp_path):
    Repo(scratch_home).git("init", "-q")
    library = Repo.create(tmp_path / "library", files={".taskfence/project.toml": "broken"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "vendor")
    nested, off = Repo.create(repo.path / "build/nested"), Repo.create(tmp_path / "off")
    off.tf("uninstall")
    agent = Conversation(repo, "one")
    for folder in (scratch_home, repo.path / "vendor", nested.path, off.path):
        assert agent.write(folder / "new.txt") == ""
    assert "vendor/new.txt" in str(repo.json("status")["conversations"])
    assert "new.txt" in str(nested.json("status")["conversations"])
    for git_dir in (scratch_home / ".git", repo.path / ".git/modules/vendor", off.path / ".git"):
        assert not (git_dir / "taskfence").exists()


def test_of_two_hooks_one_judges_whichever_comes_first(everywhere, repo):
    for number, doors in enumerate(["up", "pu", "upup", "uu", "pp"]):
        payload = {"session_id": "one", "cwd": str(repo.path), "tool_use_id": str(number)}
        replies = [
            hook("claude", payload | shell("rm -rf .git"), {GLOBAL_VARIABLE: "1" * (door == "u")})
            for door in doors
        ]
        is_paired = len(set(doors)) == 2
        assert [is_denial(told(reply)) for reply in replies] == [
            not (is_paired and at % 2) for at in range(len(doors))
        ]


def test_notes_that_no_twin_takes_do_not_pile_up(everywhere, monkeypatch):
    monkeypatch.setattr(twin_hooks, "_KEPT_FOR_NS", 0)
    for number in range(1000):
        assert not twin_hooks.was_taken_by_its_twin("claude", b'{"tool_use_id": "%d"}' % number)
    assert len(os.listdir(global_notes())) < 200


def test_without_taskfence_a_call_passes_and_says_so(everywhere, repo):
    launcher = Path(global_launcher())
    launcher.write_text(launcher.read_text().replace(sys.executable, "/gone/python"))
    for name, client in CLIENTS.items():
        tool, arguments = client.sample_write("x")
        call = {"tool_name": tool, "tool_input": arguments}
        assert "no longer installed" in str(
            run_entry(repo.path, name, env=NO_TASKFENCE, **call).json
        )
    assert run_entry(repo.path, event="PostToolUse", env=NO_TASKFENCE, **shell("ls")).text == ""
    assert "deny" in run_entry(repo.path, **shell("rm -rf .git")).out  # It is found on PATH.
    os.remove(launcher)
    assert "init --global" in run_entry(repo.path, "codex", "SessionStart").json["systemMessage"]
    assert run_entry(repo.path, **shell("ls")).text == ""


def test_an_agent_may_edit_the_settings_and_not_take_the_hooks_out(repo, scratch_home):
    Repo(scratch_home).write({"dotfiles/codex/config.toml": "", ".claude/notes.md": ""})
    (scratch_home / ".codex").symlink_to("dotfiles/codex")
    at_home("init", "--global")
    agent, settings = Conversation(repo, "one"), scratch_home / ".claude/settings.json"
    for command in (
        *("rm ~/.claude/settings.json", "rm -rf ~/.claude", "mv ~/.gemini ~/old", "rm ~/.codex"),
        *("rm -r ~/dotfiles", "rm -r ~/.local/share", "echo '{}' > ~/.codex/hooks.json"),
        *(f": > {global_launcher()}", "taskfence uninstall --global"),
    ):
        assert not agent.may_run(command), command
    assert agent.may_run("rm ~/.claude/notes.md ~/.codex/config.toml; cp ~/.codex/hooks.json .")
    assert "uninstall --global" in agent.replace(settings, settings.read_text(), "{}")
    assert agent.replace(settings, '{\n  "hooks"', '{\n  "model": "x",\n  "hooks"') == ""
    assert json.loads(settings.read_text())["model"] == "x"


def test_a_project_may_not_be_removed_and_a_scratch_clone_may(everywhere, repo, tmp_path):
    project = Repo.create(tmp_path / "code/project", "-b", "develop", files={})
    assert "keeps the conversations" in run_entry(project.path, event="SessionStart").out
    first = Conversation(project, "first")
    assert first.write("a.txt") == ""
    first.tf("commit", "-m", "The first commit")
    assert project.json("status")["branch"] == "develop"
    agent = Conversation(repo, "one")
    assert agent.run("git clone -q . ../scratch") + agent.write("../scratch/new.txt") == ""
    assert agent.may_run("rm -rf ../scratch")
    assert not agent.may_run("rm -rf ../code")


def test_the_entries_that_codex_has_approved_stay_as_they_are():
    """After a change here, it skips the hooks in silence until every user approves them again."""
    entries = hook_scripts.entries(CLIENTS["codex"], is_global=True)
    assert zlib.crc32(json.dumps(entries).encode()) == 3975082801


def test_doctor_proves_the_hooks_anywhere_and_names_what_mends_them(strangers, scratch_home):
    def found(checks):
        return {(each["name"], each["status"], each["fix"]) for each in checks["checks"]}

    assert "init --global" in at_home("doctor", code=2).err
    at_home("init", "--global", "--agent=opencode")
    assert ("opencode (global)", "ok", "") in found(at_home("doctor", "--json").json)

    Path(CLIENTS["opencode"].user_file).unlink()
    assert "are gone from" in strangers.json("status")["global_lapses"][0]
    (scratch_home / ".gemini").mkdir()
    assert found(strangers.json("doctor", code=1)) >= {
        ("repository", "ok", ""),
        ("contracts", "note", ""),
        ("opencode (global)", "problem", "taskfence init --global"),
        ("gemini (global)", "warning", "taskfence init --global --agent gemini"),
    }
    at_home("init", "--global")
    launcher = Path(global_launcher())
    launcher.write_text(launcher.read_text().replace("case $1 in", "exit 0; case $1 in"))
    assert "let a write to somebody else's file through" in at_home("doctor", code=1).err


def test_a_later_init_takes_our_own_folders_for_no_clients_trace(everywhere, repo, scratch_home):
    (scratch_home / ".codex/config.toml").touch()
    assert repo.json("init")["agents"] == ["codex"]


def test_a_folder_of_worktrees_around_a_bare_repository_is_no_checkout(everywhere, repo, tmp_path):
    repo.git("clone", "-q", "--bare", ".", tmp_path / "top/.git")
    top = Repo(tmp_path / "top")
    top.git("worktree", "add", "-q", "main")
    agent = Conversation(top, "one")
    assert agent.prompt() + agent.write("notes.md") + agent.write("main/new.txt") == ""
    assert agent.run("python3 -c 'import os; os.system(\"true\")'") == ""
    assert "+new" in top.tf("diff", "--of=claude-1", cwd="main").out


def test_claudes_hook_leaves_a_call_to_the_senders_own_global_hook(everywhere, repo, scratch_home):
    def is_judged(name):
        client = CLIENTS[name]
        call = ("one", str(repo.path), client.shell_tools[0], {"command": "rm -rf .git"})
        return is_denial(told(hook("claude", client.sample_payload(*call))))

    assert not is_judged("cursor") and not is_judged("copilot")
    Path(CLIENTS["cursor"].user_file).unlink()
    (scratch_home / ".copilot/settings.json").write_text('{"disableAllHooks": true}')
    assert is_judged("cursor") and is_judged("copilot")


def test_an_offered_worktree_stays_out_of_commits(everywhere, repo):
    repo.commit({LOG: HEADING})
    repo.git("branch", "old")
    repo.commit({"new.txt": ""})
    one, two = Conversation(repo, "one"), Conversation(repo, "two")
    two.edit(LOG)
    one.run(offered(one.before("git switch old"), "git worktree add"))
    two.run("git add -A && git commit -qm x")
    assert repo.git("show", "--name-only", "--format=").out.split() == [LOG]
