"""Steps that the delivery tests share."""

import difflib
import os
import shutil
from pathlib import Path

import forking
from support import FILES, Repo

LEDGER = "refs/taskfence/ledger"
CART = {"src/api/cart.py": "CART = []\n"}
VIEW = {"src/ui/view.js": "view();\n"}
TASKS = {"api": {"owner": "ana"}, "ui": {"owner": "bob"}}


def commit(repo, files):
    """A commit that no hook has seen."""
    repo.commit(files, hooks=False)
    return repo.rev()


def worked_on(repo, task="api", by="ana", files=CART):
    tree = repo.start(task, by)
    commit(tree, files)
    return tree


def delivered(repo, task="api", by="ana", files=CART, flags=()):
    tree = worked_on(repo, task, by, files)
    tree.tf("deliver", task, *flags, by=by)
    return tree


def on_branch(repo, branch, files):
    """Commits to a new branch of this checkout, which stays on it."""
    repo.git("switch", "-qc", branch, "main")
    return commit(repo, files)


def integrate(repo, *tasks, **options):
    return repo.json("integrate", *tasks, by="lead", **options)


def refused_integration(repo, *tasks, **options):
    """The refusal, once it is shown to have changed nothing but whom the ledger sends back."""
    before, ledger = (
        everything(repo),
        repo.git("for-each-ref", "--format=%(objectname)", LEDGER).out,
    )
    answer = integrate(repo, *tasks, code=1, **options)
    refs, *rest = everything(repo)
    if ledger and (now := repo.rev(LEDGER)) != (ledger := ledger.strip()):
        assert repo.git("log", "--format=%s", f"{ledger}..{now}").out.startswith("send_back")
        assert repo.rev(f"{now}^") == ledger
        refs = refs.replace(now, ledger)
    assert (refs, *rest) == before
    return answer


def everything(repo):
    """Every ref, and each worktree's HEAD, index and files."""
    listing = repo.git("worktree", "list", "--porcelain").out
    trees = [Repo(row[9:]) for row in listing.splitlines() if row.startswith("worktree ")]
    files = {
        path: path.read_bytes()
        for tree in trees
        for path in tree.path.rglob("*")
        if path.is_file() and ".git" not in path.parts
    }
    indexes = [tree.git("ls-files", "--stage").out for tree in trees]
    return repo.git("for-each-ref").out, listing, indexes, files


def verdict(answer):
    return answer["status"], *answer["reasons"]


def printed_commands(message):
    lines = message.splitlines()
    return [line.strip() for line in lines if line.startswith("  ") and line[2] != "|"]


def follow(repo, message, by, cwd="", env=None):
    """Runs the commands that a message prints."""
    commands = printed_commands(message)
    assert commands, message
    for line in commands:
        if line.startswith("taskfence "):
            words = repo.sh(f"printf '%s\\0' {line}").out.split("\0")[1:-1]
            repo.tf(*words, by=by, cwd=cwd, env=env)
        else:
            repo.sh(line, by=by, cwd=cwd, env=env)


def run_hints(repo, hints, by, **options):
    """Runs the `hints` of a command's JSON. Returns the last one's result."""
    assert hints
    for program, *words in (hint["argv"] for hint in hints):
        if words[-2:] == ["--patch", "..."]:
            words[-1] = Path.home() / "change.patch"
            words[-1].write_text(repo.git("diff", "-R", "HEAD~", "HEAD", "--", words[1]).out)
        if program == "taskfence":
            result = repo.tf(*words, by=by, **options)
        else:
            result = repo.run(program, *words, by=by, **options)
    return result


def diff(path, old, new):
    lines = (text.splitlines(keepends=True) for text in (old, new))
    return "".join(difflib.unified_diff(*lines, f"a/{path}", f"b/{path}"))


def entry_patch(line):
    old = FILES["CHANGELOG.md"]
    return diff("CHANGELOG.md", old, old.replace("Unreleased\n", f"Unreleased\n{line}\n"))


def request_patch(repo, by, patch, path="CHANGELOG.md", **options):
    return repo.tf("request", path, "--why=a note", "--patch=-", by=by, stdin=patch, **options)


def squash(repo, branch):
    repo.git("merge", "--squash", branch)
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", f"Squash {branch}")


def share(repo, settings=None):
    """Gives the project a bare remote that holds its ledger, and returns that."""
    origin = Repo.create(repo.path.parent / "origin.git", "--bare", files=None)
    repo.set_contracts({"remote": "origin"} | (settings or {}))
    repo.git("remote", "add", "origin", origin.path)
    repo.git("push", "-qu", "--no-verify", "origin", "main")
    return origin


def clone(origin, name):
    origin.git("clone", "-q", origin.path, origin.path.parent / name)
    return Repo(origin.path.parent / name)


def protect(origin, ref="refs/heads/main"):
    """From now on the remote refuses every push to the ref."""
    hook = origin.path / "hooks/pre-receive"
    hook.write_text(f"#!/bin/sh\ngrep -q ' {ref}$' || exit 0\necho '{ref} is protected'\nexit 1\n")
    hook.chmod(0o755)


def squash_on_host(origin, branch, delete=True):
    """What a host's "squash and merge" does in the bare repository."""
    tree = origin.git("merge-tree", "--write-tree", "main", branch).out.strip()
    squashed = origin.git("commit-tree", "-p", "main", "-m", f"Squash {branch}", tree).out.strip()
    origin.git("update-ref", "refs/heads/main", squashed)
    if delete:
        origin.git("branch", "-D", branch)


KILLING_GIT = """\
#!/bin/sh
echo "$*" >> "$CALLS"
[ "$(wc -l < "$CALLS")" -eq "$KILL_AT" ] || exec "$REAL_GIT" "$@"
[ "$KILL_WHEN" = before ] || "$REAL_GIT" "$@"
kill -KILL "-$OWN_GROUP"
"""


def run_until_killed(repo, *args, by, at=0, when="after"):
    """Runs taskfence in a process group of its own, which dies at the git call numbered `at`.

    Returns the exit code and the calls that were made.
    """
    folder = repo.path.parent / "killing"
    Repo(folder).write({"git": KILLING_GIT, "calls": ""})
    (folder / "git").chmod(0o755)
    env = os.environ | {
        "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}",
        "TMPDIR": str(folder),
        "REAL_GIT": shutil.which("git"),
        "CALLS": str(folder / "calls"),
        "KILL_AT": str(at),
        "KILL_WHEN": when,
        "TASKFENCE_OWNER": by,
    }
    done = forking.run(args, repo.path, env)
    return done.returncode, (folder / "calls").read_text().splitlines()
