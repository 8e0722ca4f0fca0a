"""Interactive Codex, which runs every terminal's conversation in one daemon if it is let."""

import json
import sys
from pathlib import Path

import pytest
from confining import needs_namespaces
from harness import PREFIX, run_client

pytestmark = pytest.mark.clients

TERMINALS = Path(run_client.__file__).with_name("run_terminals.py")
PROBE = """
grep -qa -e --listen /proc/$PPID/cmdline && echo daemon || echo alone
echo "$TASKFENCE_OWNER:$PORT"
"""


@needs_namespaces
@pytest.mark.parametrize("daemon_first", [False, True])
def test_each_terminal_has_its_own_owner_ports_and_confinement(repo, daemon_first):
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    repo.tf("init", "--integrator", "lead", "--agent", "codex")
    repo.set_contracts({"ports": ["PORT"]}, api={"owner": "ana"}, ui={"owner": "bob"})
    api, ui = repo.start("api", by="ana"), repo.start("ui", by="bob")
    api_port, ui_port = (each.json("env")["env"]["PORT"] for each in (api, ui))
    probe = f"{PROBE}test -w {repo.path} && echo free || echo confined"
    calls = json.dumps([{"shell": probe}, {"write": "src/ui/new.js", "text": "x"}])
    plain = [("codex", "daemon : free", False)]
    as_owners = [
        ("taskfence run api -- codex", f"alone ana:{api_port} free", False),
        (
            """taskfence run ui --confine -- env A=1 sh -c 'codex "$0"'""",
            f"alone bob:{ui_port} confined",
            True,
        ),
    ]
    terminals = plain + as_owners if daemon_first else as_owners + plain
    options = [word for line, *_ in terminals for word in ("--terminal", line, calls)]
    where = (f"--clients={PREFIX}", f"--cwd={repo.path}")
    results = repo.run(sys.executable, str(TERMINALS), *where, *options).json
    for (line, expected, may_write), (probed, written) in zip(terminals, results, strict=True):
        assert probed.split()[-3:] == expected.split(), line
        assert ("owned_by_other" not in written) == may_write, line
    assert (ui.path / "src/ui/new.js").exists()


def test_a_name_that_the_daemon_was_started_with_names_nobody(repo):
    repo.tf("init", "--integrator", "lead", "--agent", "codex")
    repo.set_contracts(api={"owner": "ana"})
    # Below another program, as in a sandbox, a command cannot see who runs it.
    check = "xargs taskfence check <<< src/api/new.py"
    calls = json.dumps([{"write": "src/api/new.py", "text": "x"}, {"shell": check}])
    lines = ("TASKFENCE_OWNER=ana codex", "codex", "TASKFENCE_OWNER=ana codex --no-daemon")
    options = [word for line in lines for word in ("--terminal", line, calls)]
    where = (f"--clients={PREFIX}", f"--cwd={repo.path}")
    results = repo.run(sys.executable, str(TERMINALS), *where, *options).json
    refusals = [["owned_by_other" in answer for answer in answers] for answers in results]
    assert refusals == [[True, True], [True, True], [False, False]], results
