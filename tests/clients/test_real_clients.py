"""The clients themselves, offline, driven by a scripted mock model."""

import json
import shutil

import pytest
from conversations import Conversation
from harness import PREFIX, converse
from support import Repo, claim_flags

from taskfence import clients
from taskfence.clients.payloads import ToolCall
from taskfence.core.text import command

pytestmark = pytest.mark.clients

CLIENTS = ["claude", "codex", "gemini", "copilot", "opencode"]
WITH_SUBAGENTS = ["claude", "copilot", "opencode"]
THEIRS = "src/ui/app.js"


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def project(repo, client):
    """`bob` owns src/ui, and the tasks `api` and `docs` are open."""
    assert (PREFIX / "node_modules/.bin" / client).exists(), "run `make test-clients`"
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    repo.tf("init", "--agent", client)
    repo.set_contracts(ui={"owner": "bob"}, api={}, docs={"exclusive_paths": ["docs"]})
    return repo


def write(path):
    return {"write": str(path), "text": "written\n"}


def test_a_conversation_claims_then_writes_its_own_files_only(client, project):
    original = project.read(THEIRS)
    (project.path / "src/cart").mkdir()  # Not every file tool makes folders.
    _claim, _own, by_tool, by_shell, _commit = converse(
        client,
        project,
        command("taskfence", "claim", "cart", *claim_flags("src/cart")),
        write("src/cart/new.py"),
        write(THEIRS),
        "cd src/ui && rm app.js",
        "echo more > src/cart/more.py && git add src/cart && git commit -m Cart",
    )
    assert "owned_by_other" in by_tool
    assert "owned_by_other" in by_shell
    assert project.read(THEIRS) == original
    committed = project.git("show", "--name-only", "--format=").out.split()
    assert committed == ["src/cart/more.py", "src/cart/new.py"]
    assert project.task("cart")["owner"] not in ("", "lead")

    [to_a_stranger] = converse(client, project, write("src/cart/other.py"))
    assert "owned_by_other" in to_a_stranger


def test_the_model_is_briefed_refused_a_commit_and_told_of_a_scripts_write(
    client, project, tmp_path
):
    log, tip = tmp_path / "requests", project.rev()
    project.write({"src/ui/staged.js": "", "generate.sh": f"echo generated > {THEIRS}\nexit 3\n"})
    project.git("add", "src/ui")
    commit, _script = converse(
        client, project, "git commit -m Theirs", "sh generate.sh", options=[f"--log={log}"]
    )
    assert "owned_by_other" in commit
    assert project.rev() == tip
    requests = [line for line in log.read_text().splitlines() if json.loads(line).get("tools")]
    assert "taskfence claim" in requests[0]
    assert THEIRS not in requests[-2]
    assert THEIRS in requests[-1]


def test_each_event_of_a_turn_comes_from_one_process(client, project, tmp_path):
    log = tmp_path / "events"
    recorder = f"""printf '%s %s\\n' $PPID "$(cat)" >> {log}; exit 0"""
    project.write({".git/taskfence-launcher": recorder})
    converse(client, project, write("new.txt"))
    parents, payloads = zip(
        *(line.split(" ", 1) for line in log.read_text().splitlines()), strict=True
    )
    calls = [ToolCall(json.loads(payload), clients.CLIENTS[client]) for payload in payloads]
    assert [call.event for call in calls] == ["start", "prompt", "before", "after", "stop", "end"]
    assert calls[2].id == calls[3].id
    assert len(set(parents)) == len({call.conversation for call in calls}) == 1


def test_a_started_worktree_is_guarded_with_no_further_step(client, project):
    worktree = project.start("api", by="ana")
    _own, foreign, outside = converse(
        client, worktree, write("src/api/new.py"), write(THEIRS), "touch ../../src/api/x.py"
    )
    assert "owned_by_other" in foreign
    assert "wrong_worktree" in outside
    assert worktree.git("status", "--porcelain").out == "?? src/api/new.py\n"


@pytest.mark.parametrize("client", [each for each in CLIENTS if each != "gemini"])
def test_started_in_a_subfolder_it_is_guarded(client, project):
    [answer] = converse(client, Repo(project.path / "src"), write("ui/new.js"))
    assert "owned_by_other" in answer


@pytest.mark.parametrize("client", WITH_SUBAGENTS)
def test_a_subagent_writes_and_commits_its_parents_paths(client, project):
    commit = {"shell": "git add src/api && git commit -m Api"}
    helper = {"subagent": [write("src/api/child.py"), write("src/ui/child.js"), commit]}
    converse(client, project, "taskfence claim api", write("src/api/parent.py"), helper)
    committed = project.git("show", "--name-only", "--format=").out.split()
    assert committed == ["src/api/child.py", "src/api/parent.py"]
    assert not (project.path / "src/ui/child.js").exists()


@pytest.mark.parametrize("client", WITH_SUBAGENTS)
def test_subagents_each_claim_a_prepared_worktree(client, project):
    folders = {"api": "src/api", "docs": "docs"}
    roots = {task: project.start(task, by="lead").path for task in folders}

    def subagent(task, other):
        calls = [
            {"shell": f"taskfence claim {task}"},
            write(roots[task] / folders[task] / "own.txt"),
            write(roots[other] / folders[other] / "foreign.txt"),
            write(project.path / folders[task] / "misplaced.txt"),
            {"shell": f"cd {roots[task]} && git add {folders[task]} && git commit -m Work"},
        ]
        return {"subagent": calls}

    converse(client, project, subagent("api", "docs"), subagent("docs", "api"))
    assert len({project.task(task)["owner"] for task in folders} - {"", "lead"}) == 2
    for task, folder in folders.items():
        assert project.git("diff", "--name-only", f"main..task/{task}").out == f"{folder}/own.txt\n"
    assert not [*project.path.rglob("foreign.txt"), *project.path.rglob("misplaced.txt")]


def last_request(log):
    return [line for line in log.read_text().splitlines() if json.loads(line).get("tools")][-1]


def test_an_mcp_tool_is_judged_where_it_is_plain_and_watched_where_not(client, project, tmp_path):
    log, theirs = tmp_path / "requests", str(project.path / THEIRS)
    read, written, _generated = converse(
        client,
        project,
        {"mcp": "read_file", "input": {"path": theirs}},
        {"mcp": "write_file", "input": {"path": theirs, "text": "by name"}},
        {"mcp": "generate", "input": {"spec": "src/ui/made.js", "text": "unseen"}},
        options=[f"--log={log}"],
    )
    assert "done" in read and "taskfence" not in read
    assert "owned_by_other" in written
    assert project.read(THEIRS) != "by name"
    assert "rm -- src/ui/made.js" in last_request(log)


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
@pytest.mark.parametrize("client", ["claude"])
def test_powershell_is_judged_and_watched(client, project, tmp_path):
    log = tmp_path / "requests"
    scripts = (f"Set-Content {THEIRS} plain", "$made = 'src/ui/made.js'; Set-Content $made x")
    plain, _computed = converse(
        client,
        project,
        *({"tool": "PowerShell", "input": {"command": script}} for script in scripts),
        options=[f"--log={log}", "--env=CLAUDE_CODE_USE_POWERSHELL_TOOL=1"],
    )
    assert "owned_by_other" in plain
    assert "rm -- src/ui/made.js" in last_request(log)


@pytest.mark.parametrize("client", ["opencode"])
def test_it_is_held_off_listed_and_told_of_a_request(client, project):
    assert Conversation(project, "other").write("draft.txt", "theirs\n") == ""
    as_a_person = 'env -i PATH="$PATH" HOME="$HOME" taskfence'
    project.write(
        {"ask.sh": f"{as_a_person} request src/api/routes.py --why Please --as bob >/dev/null"}
    )
    missing = {"filePath": "README.md", "oldString": "not in it", "newString": ""}
    held, _failed, _claim, asked, status = converse(
        client,
        project,
        write("draft.txt"),
        {"tool": "edit", "input": missing},
        "taskfence claim api && echo mine > mine.txt",
        "sh ask.sh",
        "taskfence status --json",
    )
    assert "held_by_other" in held
    assert project.read("draft.txt") == "theirs\n"
    assert asked.count("Please") == 1
    [listed] = (each for each in json.loads(status)["conversations"] if each["client"] == client)
    assert (listed["state"], listed["paths"]) == ("working", ["mine.txt"])
    assert [each["client"] for each in project.json("status")["conversations"]] == ["claude"]


@pytest.mark.parametrize("client", ["copilot"])
@pytest.mark.parametrize("has_its_own", [False, True])
def test_with_claudes_settings_copilot_hears_everything_once(
    client, project, has_its_own, tmp_path
):
    log = tmp_path / "requests"
    project.tf("init", "--agent", "claude")
    if not has_its_own:
        (project.path / clients.CLIENTS[client].settings).unlink()
    project.write({"generate.sh": "echo generated > src/ui/made.js"})
    by_mcp = {"mcp": "write_file", "input": {"path": THEIRS, "text": "x"}}
    *denials, _script = converse(
        client, project, write(THEIRS), by_mcp, "sh generate.sh", options=[f"--log={log}"]
    )
    assert [each.count("[owned_by_other]") for each in denials] == [1, 1]
    assert len([each for each in project.json("log")["events"] if "refused" in str(each)]) == 2
    assert last_request(log).count("rm -- src/ui/made.js") == 1
    assert last_request(log).count("taskfence guards this repository") == 1


@pytest.mark.parametrize("client", ["codex"])
def test_in_codexs_sandbox_reading_works_and_a_claim_explains_the_options(client, project):
    status, who, claim, foreign = converse(
        client,
        project,
        "taskfence status",
        f"taskfence who {THEIRS}",
        "taskfence claim api",
        write(THEIRS),
        options=["--flag=--dangerously-bypass-hook-trust"],  # In place of a person's /hooks.
    )
    assert "bob" in status
    assert "bob" in who
    assert "--add-dir" in claim
    assert "owned_by_other" in foreign
    assert project.task("api")["state"] == "open"


def test_a_start_up_file_that_prints_does_not_undo_a_denial(client, project, tmp_path):
    (home := tmp_path / "noisy").mkdir()
    for name in (".bashrc", ".profile"):
        (home / name).write_text("echo Welcome\n")
    original, noisy = project.read(THEIRS), [f"--home={home}", f"--env=BASH_ENV={home}/.bashrc"]
    [answer] = converse(client, project, f"rm {THEIRS}", options=noisy)
    assert "owned_by_other" in answer
    assert project.read(THEIRS) == original


@pytest.mark.parametrize("client", ["gemini"])
def test_a_path_that_the_client_corrects_is_judged_as_corrected(client, project):
    original = project.read(THEIRS)
    edit = {"instruction": "x", "old_string": original.strip(), "new_string": "changed"}
    answers = converse(
        client,
        project,
        {"tool": "replace", "input": edit | {"file_path": "app.js"}},
        {"tool": "write_file", "input": {"file_path": f"@{THEIRS}", "content": "x"}},
        {"tool": "write_file", "input": {"file_path": "src/u%69/app.js", "content": "x"}},
    )
    assert all("owned_by_other" in answer for answer in answers)
    assert project.read(THEIRS) == original


@pytest.mark.parametrize("client", ["claude"])
@pytest.mark.parametrize("is_shared", [True, False])
def test_leaving_a_worktree_discards_only_ones_own_work(client, project, is_shared):
    folder = project.path / ".claude/worktrees/w"
    calls = [{"tool": "EnterWorktree", "input": {"name": "w"}}, write(folder / "mine.txt")]
    if is_shared:
        project.git("worktree", "add", "-q", "-b", "worktree-w", str(folder))
        assert Conversation(Repo(folder), "other").write("draft.txt") == ""
    leave = {"tool": "ExitWorktree", "input": {"action": "remove", "discard_changes": True}}
    flags = ["--flag=--permission-mode=acceptEdits", "--flag=--allowedTools=ExitWorktree"]
    *_, answer = converse(client, project, *calls, leave, options=flags)
    assert ("taskfence: refused" in answer) == folder.exists() == is_shared, answer


@pytest.mark.parametrize("client", ["codex"])
def test_a_patchs_names_are_read_as_the_client_reads_them(client, project):
    (project.path / "src/ui/deep").mkdir()
    (project.path / "link").symlink_to("src/ui/deep")
    (project.path / "src/out").symlink_to("../docs")
    names = ("link/../free.txt", " src/ui/spaced.txt", "src/out/../ui/theirs.txt")
    *_, denial = converse(client, project, *map(write, names))
    assert project.read("free.txt") == project.read(" src/ui/spaced.txt") == "written\n"
    assert "owned_by_other" in denial
