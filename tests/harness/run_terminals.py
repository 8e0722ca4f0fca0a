#!/usr/bin/env python3
"""Open interactive Codex in several terminals of one user, offline, against the mock model.

    run_terminals.py --clients DIR --cwd REPO --terminal 'codex' '[{"shell": "pwd"}]'

Each terminal is a shell line that starts Codex, and the calls that its model then makes, as for
run_client.py. The next one opens when those are done, and all stay open, so they share Codex's
daemon as a person's would. Prints a JSON list of each one's results.

Needs tmux, beside what run_client.py needs.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run_client import (
    approvals,
    bare_environment,
    configure,
    isolate,
    parser_for,
    prompt_for,
    start_model,
)

NO_QUESTIONS = """
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
notice.model_migrations."gpt-5.5" = "gpt-6-sol"
"""


def run(options: argparse.Namespace, home: Path) -> int:
    by_prompt: dict[str, list[str]] = {}
    url = start_model("codex", options.cwd, None, by_prompt)
    env = configure("codex", home, options.cwd, url, {})[-1] | bare_environment(str(home))
    env["PATH"] = f"{options.clients}/node_modules/.bin:{env['PATH']}"
    subprocess.run(options.before, shell=True, cwd=home, env=env, stdout=sys.stderr, check=True)
    settings = home / ".codex/config.toml"
    settings.write_text(
        NO_QUESTIONS + settings.read_text() + approvals(options.clients, options.cwd, env)
    )

    def tmux(*words: str) -> None:
        command = ["tmux", "-S", str(home / "tmux"), *words]
        subprocess.run(command, cwd=options.cwd, env=env, stdout=sys.stderr, check=True)

    results = []
    for number, (line, given) in enumerate(options.terminal):
        calls = [call | {"terminal": number} for call in json.loads(given)]
        prompt, deadline = prompt_for(calls), time.monotonic() + options.timeout
        tmux("new-session", "-d", "-s", f"t{number}", f"{line} {shlex.quote(prompt)}; sleep 999")
        while len(by_prompt.get(prompt, ())) < len(calls):
            if time.monotonic() > deadline:
                tmux("capture-pane", "-p", "-t", f"t{number}")
                return 1
            time.sleep(0.2)
        results.append(by_prompt[prompt])
        if options.show:
            time.sleep(3)  # It draws after the model has answered.
            tmux("capture-pane", "-p", "-J", "-S", "-", "-t", f"t{number}")
    print(json.dumps(results, indent=2))
    return 0


def main() -> int:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("--terminal", action="append", nargs=2, required=True, metavar=("LINE", "CALLS"))
    add("--before", default="", metavar="LINE", help="a shell line to run first, in that HOME")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for each terminal")
    add("--show", action="store_true", help="print each terminal's screen to standard error")
    options = parser.parse_args()
    isolate("--pid", "--mount-proc", "--kill-child")  # The daemon and tmux end with this program.
    # Codex does not install its daemon below the temporary folder.
    with tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True) as home:
        return run(options, Path(home))


if __name__ == "__main__":
    sys.exit(main())
