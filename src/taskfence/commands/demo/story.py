"""What the demo shows: headings, and the steps under them."""

from taskfence.commands.demo.steps import (
    YOU,
    Agent,
    EditCall,
    Prompt,
    Quit,
    ShellCall,
    Step,
    Typed,
)

_ROUTES = "src/api/routes.py"

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n",
    "CHANGELOG.md": "# Changelog\n",
    "generate.sh": f"echo '# generated' > {_ROUTES}\n",
    "main.py": "print(0)\n",
    _ROUTES: 'route("/")\n',
    "src/ui/app.js": "const links = [];\n",
}

# Named as the handles that taskfence gives them.
_CLAUDE = Agent("claude-1", "claude")
_CODEX = Agent("codex-1", "codex")
_CARELESS = Agent("codex-2", "codex")

_WITH_NO_CONTRACT: dict[str, list[Step]] = {
    "Part 1, no contract. Run `taskfence init`, and open your agents (here they are scripted)": [
        Typed(YOU, "git init -q && git add . && git commit -qm 'Open the shop'"),
        Typed(YOU, "taskfence init --agent claude --agent codex > /dev/null"),
        Typed(YOU, "git add . && git commit -qm 'Add taskfence'"),
        Prompt(_CLAUDE, "Add a cart"),
        Prompt(_CODEX, "Add search"),
    ],
    "Two agents change one file, by edit tool and by shell. Neither waits": [
        EditCall(_CLAUDE, _ROUTES, 'route("/cart")', below='route("/")'),
        ShellCall(_CODEX, f"""echo 'route("/search")' >> {_ROUTES}"""),
        Prompt(_CLAUDE, "Add a debug page too"),
        EditCall(_CLAUDE, _ROUTES, 'route("/debug")', below='route("/cart")'),
    ],
    "Asked to, one undoes its last turn. Every other line stays": [
        Prompt(_CLAUDE, "Undo the debug page"),
        ShellCall(_CLAUDE, "taskfence undo --turn"),
        Typed(YOU, f"cat {_ROUTES}", 'route("/cart")\nroute("/search")'),
    ],
    "Each commits its own lines. Git alone would take both, so that is refused": [
        ShellCall(_CODEX, "git commit -am 'Add search'", "taskfence commit", is_refused=True),
        ShellCall(_CODEX, "taskfence commit -m 'Add search'", "Committed"),
        ShellCall(_CLAUDE, "taskfence commit -m 'Add a cart'", "Committed"),
        Typed(
            YOU,
            "git log -2 -p --format=%s | grep -E '^(Add|[-+]route)'",
            'Add a cart\n+route("/cart")\nAdd search\n+route("/search")\n',
        ),
    ],
    "No agent may throw another's work away": [
        Prompt(_CLAUDE, "Add a checkout"),
        EditCall(_CLAUDE, _ROUTES, 'route("/checkout")', below='route("/cart")'),
        Prompt(_CARELESS, "Regenerate the API"),
        ShellCall(_CARELESS, "git reset --hard", "[destroys_foreign_work]", is_refused=True),
    ],
    "No hook can foresee a script. So the author is told, and takes its work back": [
        ShellCall(_CARELESS, "sh generate.sh", "who has been told"),
        ShellCall(_CLAUDE, f"cat {_ROUTES}", "taskfence restore"),
        ShellCall(_CLAUDE, says="Put back"),
        ShellCall(_CLAUDE, f"cat {_ROUTES}", "/checkout"),
    ],
    "The board shows who is at work on what, and you may commit any agent's lines": [
        Typed(YOU, "taskfence status", _ROUTES),
        Typed(YOU, "taskfence commit --of claude-1 -m 'Add a checkout'", "Committed"),
        *map(Quit, (_CLAUDE, _CODEX, _CARELESS)),
    ],
}


def _task(owner: str, objective: str, path: str, more: str = "") -> str:
    return (
        (f'owner = "{owner}"\n' if owner else "")
        + f'objective = "{objective}"\nexclusive_paths = ["{path}"]\n'
        + f'acceptance = ["test -e {path}"]\n'
        + f'stop_conditions = ["the data model must change"]\n{more}'
    )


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
_RIVAL = "--path main.py --experiment answer --accept 'python main.py' --stop 'it is slow'"
_ANAS_AGENT = Agent("ana's claude", "claude", owner="ana")

_WITH_CONTRACTS: dict[str, list[Step]] = {
    "Part 2, for those who plan. Contracts give paths to ana and bob; you integrate, as lead": [
        Typed(YOU, "cat .taskfence/tasks/api.toml", files=_CONTRACTS),
        Typed(YOU, "git add . && git commit -qm 'Share out the work'"),
    ],
    "A commit in one's own paths is accepted": [
        Typed("ana", f"echo '# Routes' >> {_ROUTES} && git commit -am 'Label them'", "1 file"),
    ],
    "Another owner's path is refused, with --no-verify too": [
        Typed(
            "ana",
            "echo '// mine' >> src/ui/app.js && git commit --no-verify -am 'Edit the UI'",
            "owner bob",
            1,
        ),
    ],
    "A shared artifact is refused, and routed to the integrator": [
        Typed(
            "ana",
            "git restore src && echo '- Cart' >> CHANGELOG.md && git commit -am 'Add a note'",
            "ask lead",
            1,
        ),
        Typed("ana", "git restore CHANGELOG.md"),
    ],
    "An agent is stopped sooner: at the tool call, before anything is overwritten": [
        Prompt(_ANAS_AGENT, "Tidy up"),
        ShellCall(_ANAS_AGENT, "cd src/ui && rm app.js", "[owned_by_other]", is_refused=True),
        Quit(_ANAS_AGENT),
    ],
    "Two rivals try the same file, each in its own worktree": [
        Typed(YOU, "echo 'print(99)' > main.py"),
        Typed(
            "ada",
            f"taskfence claim alpha {_RIVAL} > /dev/null && taskfence start alpha",
            "did not come along",
        ),
        Typed(
            "ben", f"taskfence claim beta {_RIVAL} > /dev/null && taskfence start beta > /dev/null"
        ),
        Typed(YOU, "cat .worktrees/alpha/main.py .worktrees/beta/main.py", "print(0)\nprint(0)"),
        Typed("ada", "taskfence run alpha -- sh -c 'echo \"print(6 * 7)\" > main.py'"),
        Typed("ben", "taskfence run beta -- sh -c 'echo \"print(40 + 3)\" > main.py'"),
        Typed(
            YOU,
            "taskfence run alpha -- python main.py > ../alpha.out & "
            "taskfence run beta -- python main.py > ../beta.out; wait; "
            "cat ../alpha.out ../beta.out",
            "42\n43",
        ),
        Typed(YOU, "cat main.py", "print(99)"),
        Typed(YOU, "taskfence finish alpha beta", "kept", 1),
    ],
    "Two tasks go on in parallel, and one requests a line in the changelog": [
        Typed(YOU, "taskfence start api ui > /dev/null"),
        Typed(
            "ana",
            "cd .worktrees/api && echo 'CART = []' > src/api/cart.py && git add src && "
            "git commit -qm 'Add the cart'",
        ),
        Typed(
            "bob",
            "cd .worktrees/ui && echo '// cart' >> src/ui/app.js && "
            "git commit -qam 'Link to the cart'",
        ),
        Typed(
            "ana",
            "taskfence request CHANGELOG.md --why 'note the cart' --patch ../entry.diff",
            "Asked lead",
            files={"../entry.diff": _ENTRY},
        ),
        Typed(
            "ana",
            "taskfence deliver api --next docs --tool git --note 'the cart is a list'",
            "passed",
        ),
        Typed("bob", "taskfence deliver ui", "passed"),
        Typed(YOU, "taskfence status", "delivered"),
    ],
    "The integrator merges both, applies the patch and validates; only then does main move": [
        Typed(YOU, "taskfence integrate api ui", "Validation passed"),
        Typed(YOU, "cat CHANGELOG.md main.py", "- Add the cart\nprint(99)"),
        Typed(YOU, "taskfence finish api", "Removed"),
    ],
    "A second tool goes on from evidence (git and python stand in for two coding agents)": [
        Typed(YOU, "taskfence resume api --tool python", "needs_context", 1),
        Typed(YOU, "taskfence tool probe git && taskfence tool probe python"),
        Typed(YOU, "taskfence resume api --tool python", "ready_to_resume"),
    ],
}

STORY = _WITH_NO_CONTRACT | _WITH_CONTRACTS
ENDING = "Part 1 is all that most people need: `taskfence init --global`, then open your agents."
