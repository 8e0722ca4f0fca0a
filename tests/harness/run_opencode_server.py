#!/usr/bin/env python3
"""Drive OpenCode through the server that its own terminal uses, offline, against the mock model.

    run_opencode_server.py --clients DIR --cwd REPO '[{"shell": "pwd"}]' undo '[{"shell": "ls"}]'

Each step is the calls of one turn, as for run_client.py, or `undo`, which takes the last turn back
as the person's /undo does. Prints JSON: `read`, all that the model was sent in its last request,
and `toasts`, what the terminal was asked to show.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from run_client import (
    bare_environment,
    configure,
    isolate,
    parser_for,
    program_of,
    prompt_for,
    start_model,
)

PORT = 4096  # Nothing else listens in this network namespace.
OPENER = build_opener(ProxyHandler({}))


def ask(path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = Request(f"http://127.0.0.1:{PORT}{path}", data, {"Content-Type": "application/json"})
    return OPENER.open(request, timeout=200)


def collect_toasts(events: Any, toasts: list[str]) -> None:
    for line in events:
        if (
            line.startswith(b"data: ")
            and (event := json.loads(line[6:]))["type"] == "tui.toast.show"
        ):
            toasts.append(event["properties"]["message"])


def run(options: argparse.Namespace, home: Path) -> None:
    log, toasts = home / "requests", list[str]()
    url = start_model("opencode", options.cwd, log, {})
    env = configure("opencode", home, options.cwd, url, {})[-1] | bare_environment(str(home))
    command = [program_of("opencode", options.clients), "serve", f"--port={PORT}"]
    server = subprocess.Popen(command, cwd=options.cwd, env=env, stdout=subprocess.PIPE)
    next(line for line in server.stdout if b"listening" in line)
    threading.Thread(target=collect_toasts, args=(ask("/event"), toasts), daemon=True).start()
    session, last_prompt = f"/session/{json.load(ask('/session', {}))['id']}", ""
    for step in options.steps:
        if step == "undo":
            ask(f"{session}/revert", {"messageID": last_prompt}).read()
            continue
        parts = [{"type": "text", "text": prompt_for(json.loads(step))}]
        last_prompt = json.load(ask(f"{session}/message", {"parts": parts}))["info"]["parentID"]
        time.sleep(3)  # Nothing waits for the plugin to report that the turn is over.
    last = [each for each in map(json.loads, log.read_text().splitlines()) if each.get("tools")][-1]
    print(json.dumps({"read": last["messages"], "toasts": toasts}))


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("steps", nargs="+")
    options = parser.parse_args()
    isolate("--pid", "--mount-proc", "--kill-child")  # The server ends with this program.
    with tempfile.TemporaryDirectory(prefix="client-home-", ignore_cleanup_errors=True) as home:
        run(options, Path(home))


if __name__ == "__main__":
    sys.exit(main())
