"""What the demo shows: headings, and the commands under them."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Step:
    """`files` are written first. The command must exit with `exit_code`, and print `says`."""

    who: str
    command: str
    says: str = ""
    exit_code: int = 0
    files: Mapping[str, str] = field(default_factory=dict)


def _task(owner: str, objective: str, path: str, more: str = "") -> str:
    return (
        (f'owner = "{owner}"\n' if owner else "")
        + f'objective = "{objective}"\nexclusive_paths = ["{path}"]\n'
        + (
            f'acceptance = ["test -e {path}"]\nstop_conditions = ["the data model must '
            f'change"]\n{more}'
        )
    )


FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n",
    "CHANGELOG.md": "# Changelog\n",
    "main.py": "print(0)\n",
    "src/api/routes.py": "ROUTES = []\n",
    "src/ui/app.js": "const links = [];\n",
}

_CONTRACTS = {
    ".taskfence/project.toml": """\
format = 1
branch = "main"
integrator = "lead"
shared = ["CHANGELOG.md"]
validate = ["python -m compileall -q src main.py"]
objective = "Ship the shop"
forbidden = ["publish a release"]
context = ["README.md"]
""",
    ".taskfence/tasks/api.toml": _task("ana", "Add the cart's routes", "src/api"),
    ".taskfence/tasks/ui.toml": _task("bob", "Link to the cart", "src/ui"),
    ".taskfence/tasks/docs.toml": _task("", "Document the cart", "docs", 'depends_on = ["api"]\n'),
}

_ENTRY = "--- a/CHANGELOG.md\n+++ b/CHANGELOG.md\n@@ -1 +1,2 @@\n # Changelog\n+- Add the cart\n"
_TOOL_CALL = (
    '{"hook_event_name": "PreToolUse", "session_id": "demo", "tool_name": "Bash",\n'
    ' "tool_input": {"command": "cd src/ui && rm app.js"}}\n'
)
_RIVAL = "--path main.py --experiment answer --accept 'python main.py' --stop 'it is slow'"

STORY: list[str | Step] = [
    "A repository with two owners, ana and bob, and an integrator, lead",
    Step("lead", "git init -q && git add . && git commit -qm 'Open the shop'"),
    Step("lead", "taskfence init --integrator lead > /dev/null", files=_CONTRACTS),
    Step(
        "lead",
        "git add . && git commit -qm 'Share out the work' && taskfence status",
        "bob",
    ),
    "A commit in one's own paths is accepted",
    Step(
        "ana", "echo '# Routes' >> src/api/routes.py && git commit -am 'Label the routes'", "1 file"
    ),
    "Another owner's path is refused, with --no-verify too",
    Step(
        "ana",
        "echo '// mine' >> src/ui/app.js && git commit --no-verify -am 'Edit the UI'",
        "owner bob",
        1,
    ),
    "A shared artifact is refused, and routed to the integrator",
    Step(
        "ana",
        "git restore src && echo '- Cart' >> CHANGELOG.md && git commit -am 'Add a note'",
        "ask lead",
        1,
    ),
    Step("ana", "git restore CHANGELOG.md"),
    "An agent is stopped sooner: at the tool call, before anything is overwritten",
    Step(
        "ana",
        "cat ../call.json && taskfence hook claude < ../call.json",
        '"deny"',
        files={"../call.json": _TOOL_CALL},
    ),
    "Two rivals try the same file, each in its own worktree",
    Step("lead", "echo 'print(99)' > main.py"),
    Step(
        "ada",
        f"taskfence claim alpha {_RIVAL} > /dev/null && taskfence start alpha",
        "did not come along",
    ),
    Step("ben", f"taskfence claim beta {_RIVAL} > /dev/null && taskfence start beta > /dev/null"),
    Step("lead", "cat .worktrees/alpha/main.py .worktrees/beta/main.py", "print(0)\nprint(0)"),
    Step("ada", "taskfence run alpha -- sh -c 'echo \"print(6 * 7)\" > main.py'"),
    Step("ben", "taskfence run beta -- sh -c 'echo \"print(40 + 3)\" > main.py'"),
    Step(
        "lead",
        "(taskfence run alpha -- python main.py & taskfence run beta -- python main.py; "
        "wait) | sort",
        "42\n43",
    ),
    Step("lead", "cat main.py", "print(99)"),
    Step("ada", "taskfence finish alpha", "kept", 1),
    Step("ben", "taskfence finish beta", "kept", 1),
    "Two tasks go on in parallel, and one requests a line in the changelog",
    Step(
        "ana",
        "taskfence start api > /dev/null && cd .worktrees/api && echo 'CART = []' > "
        "src/api/cart.py && git add src && git commit -qm 'Add the cart'",
    ),
    Step(
        "bob",
        "taskfence start ui > /dev/null && cd .worktrees/ui && echo '// cart' >> src/ui/app.js "
        "&& git commit -qam 'Link to the cart'",
    ),
    Step(
        "ana",
        "taskfence request CHANGELOG.md --why 'note the cart' --patch ../entry.diff",
        "Asked lead",
        files={"../entry.diff": _ENTRY},
    ),
    Step(
        "ana", "taskfence deliver api --next docs --tool git --note 'the cart is a list'", "passed"
    ),
    Step("bob", "taskfence deliver ui", "passed"),
    Step("lead", "taskfence status", "delivered"),
    "The integrator merges both, applies the patch and validates; only then does main move",
    Step("lead", "taskfence integrate api ui", "Validation passed"),
    Step("lead", "cat CHANGELOG.md main.py", "- Add the cart\nprint(99)"),
    Step("lead", "taskfence finish api", "Removed"),
    "A second tool goes on from evidence (git and python stand in for two coding agents)",
    Step("lead", "taskfence resume api --tool python", "needs_context", 1),
    Step("lead", "taskfence tool probe git && taskfence tool probe python"),
    Step("lead", "taskfence resume api --tool python", "ready_to_resume"),
]
