"""Real clients that run at once, and keep in step through files in an ignored `build` folder."""

import json
import os
import sys
from pathlib import Path

from harness import PREFIX, run_client


def converse(client, repo, *more_options, **steps):
    """All that the model reads between each step and the next. A string is a shell command."""
    calls = [(name, call) for name, step in steps.items() for call in calls_for(client, step)]
    log = Path.home() / f"requests-{os.urandom(4).hex()}"
    options = [f"--clients={PREFIX}", f"--cwd={repo.path}", "--timeout=110", f"--log={log}"]
    # Others are shown the first words of a prompt, and the mock model would take them for its own.
    options.append("--input=Please work on the notes, and keep to the steps that follow. {prompt}")
    if client == "codex" and not more_options:  # Its default sandbox: `.git` is read-only.
        options.append("--flag=--dangerously-bypass-hook-trust")
    options += more_options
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


def until(signal):
    return f"until [ -e build/{signal} ]; do sleep 0.2; done"
