"""Two different real clients at once in one checkout, after nothing but `init`."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conversations import offered
from harness import PREFIX, run_client

from taskfence.store.saves import copies

pytestmark = pytest.mark.clients

CLIENTS = ["claude", "codex", "gemini"]
PAIRS = list(zip(CLIENTS, CLIENTS[1:] + CLIENTS[:1], strict=True))
NOTES = "notes.txt"


@pytest.fixture
def project(repo):
    assert (PREFIX / "node_modules/.bin").exists(), "run `make test-clients`"
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    repo.tf("init", *(f"--agent={client}" for client in CLIENTS))
    repo.write({"generate.sh": f"echo generated > {NOTES}\n"})
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add taskfence")
    (repo.path / "build").mkdir()  # Ignored, so the clients can signal to each other there.
    return repo


def converse(client, repo, **steps):
    """All that the model reads between each step and the next. A string is a shell command."""
    calls = [(name, call) for name, step in steps.items() for call in calls_for(client, step)]
    log = Path.home() / f"requests-{os.urandom(4).hex()}"
    options = [f"--clients={PREFIX}", f"--cwd={repo.path}", "--timeout=110", f"--log={log}"]
    # Others are shown the first words of a prompt, and the mock model would take them for its own.
    options.append("--input=Please work on the notes, and keep to the steps that follow. {prompt}")
    if client == "codex":  # Its default sandbox, in which `.git` is read-only.
        options.append("--flag=--dangerously-bypass-hook-trust")
    options += [f"--call={json.dumps(call)}" for _, call in calls]
    repo.run(sys.executable, run_client.__file__, client, *options)
    read = dict.fromkeys(steps, "")
    last = [each for each in map(json.loads, log.read_text().splitlines()) if each.get("tools")][-1]
    history = last.get("messages") or last.get("input") or last["contents"]
    for count, item in enumerate(history, 1):
        reached = len(run_client.results_in(client, history[:count]))
        if client == "codex":  # A hook's words come between the call and its result.
            reached = sum(each.get("type", "").endswith("_call") for each in history[:count])
        if reached:
            read[calls[reached - 1][0]] += "\n".join(texts_in(item)) + "\n"
    return read


def calls_for(client, step):
    if not isinstance(step, str):
        return [step]
    if client != "codex":
        return [{"shell": step}]
    # It leaves a command running after at most 30 seconds, and goes on.
    call = {"tool": "exec_command", "input": {"cmd": step, "login": False, "yield_time_ms": 30000}}
    return [call] * (3 if step.startswith("until") else 1)


def texts_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for each in value for text in texts_in(each)]
    return value.split("</hook_context>") if isinstance(value, str) else []  # Gemini CLI's tag.


def write(text):
    return {"write": NOTES, "text": text}


def until(signal):
    return f"until [ -e build/{signal} ]; do sleep 0.2; done"


def restore_of(text):
    """The model is scripted beforehand, so the command that it will be shown is worked out here."""
    (file := Path.home() / "version").write_text(text)
    version, _ = copies.read_version(str(file))
    return f"taskfence restore {NOTES} --from {copies.save_id('', NOTES, version)}"


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_two_at_once(project, first, second):
    restore = restore_of("second\n")
    probe = "touch .git/probe; " * (second == "codex")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            converse,
            first,
            project,
            ready=until("ready"),
            write=write("first\n"),
            edit="echo more >> README.md",
            signal="touch build/written",
            denied=until("denied"),
            notice="taskfence wait",  # It holds nothing against edits while it waits.
            taken=until("taken"),
            script="sh generate.sh",
            again="touch build/trampled",
            stay=until("restored"),
        )
        two = converse(
            second,
            project,
            signal="touch build/ready",
            written=until("written"),
            overwrite=write("second\n"),
            reset="git reset --hard",
            clean="git clean -fd",
            intact=f"cp {NOTES} build/intact; {probe}touch build/denied",
            wait=f"taskfence wait {NOTES}",
            take=f"taskfence take {NOTES}",
            write=write("second\n"),
            again="touch build/taken",
            trampled=until("trampled"),
            look=f"cp {NOTES} build/generated",
            restore=restore,
            done="touch build/restored",
        )
        one = running.result()

    assert "held_by_other" in two["overwrite"]
    assert offered(two["overwrite"], "taskfence wait") == f"taskfence wait {NOTES}"
    assert offered(two["overwrite"], "taskfence take") == f"taskfence take {NOTES}"
    assert "destroys_foreign_work" in two["reset"]
    assert "destroys_foreign_work" in two["clean"]
    assert project.read("README.md") == "# Shop\nmore\n"
    assert project.read("build/intact") == "first\n"
    assert ("Read-only file system" in two["intact"]) == bool(probe)

    assert f"You may edit {NOTES} now" in two["wait"]
    assert f"You have taken {NOTES}" in two["take"]
    assert "taskfence:" not in two["write"]
    assert f"took {NOTES} over from you" in one["notice"]

    assert project.read("build/generated") == "generated\n"
    assert f"{NOTES} changed while your command ran" in one["script"]
    assert "taskfence restore" not in "".join(one.values())
    assert offered(two["again"] + two["trampled"] + two["look"], "taskfence restore") == restore
    assert project.read(NOTES) == "second\n", two["restore"]
    assert "taskfence:" not in two["restore"] + two["done"]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_one_that_follows_another_is_never_denied_and_hears_nothing(project, first, second):
    read = converse(first, project, write=write("first\n"), edit="echo more >> README.md")
    assert project.read(NOTES) == "first\n"
    read |= converse(
        second,
        project,
        overwrite=f"echo second > {NOTES}",
        remove="rm README.md",
        script="sh generate.sh",
        clean="cp notes.txt build/last && git clean -fd",
    )
    assert "taskfence:" not in "".join(read.values())
    assert project.read("build/last") == "generated\n"
    assert project.git("status", "--porcelain").out == " D README.md\n"
