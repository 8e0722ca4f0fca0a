"""What the tests of the git gates and of contracts share."""

from support import Repo

OWN, FOREIGN, SHARED = "src/api/routes.py", "src/ui/app.js", "CHANGELOG.md"
PROJECT = ".taskfence/project.toml"
API, UI = ".taskfence/tasks/api.toml", ".taskfence/tasks/ui.toml"
API_DONE, UI_DONE = ".taskfence/done/api.toml", ".taskfence/done/ui.toml"
PEOPLE = {role: [f"{role}@example.org"] for role in ("ana", "bob", "lead")}


def refused(repo, *args, **options):
    """The reason for each path that `check` refuses."""
    answer = repo.json("check", *args, code=None, **options)
    assert answer["status"] != "error", answer["message"]
    return {each["path"]: each["reason"] for each in answer["violations"]}


def owner_of(repo, path):
    return repo.json("who", path)["paths"][0]["owner"]


def unguarded(repo, *args, **options):
    return repo.git("-c", "core.hooksPath=/dev/null", *args, **options)


def stage(repo, files):
    repo.write(files)
    repo.git("--literal-pathspecs", "add", "--", *files)


def land(repo, files, author="test"):
    """A commit that no hook has seen."""
    repo.commit(files, hooks=False, env={"GIT_AUTHOR_EMAIL": f"{author}@example.org"})


def branch(repo, name, files, start="main", author="test"):
    repo.git("switch", "-qc", name, start)
    land(repo, files, author)


def advance_main(repo, files):
    repo.git("switch", "-q", "main")
    land(repo, files)
    repo.git("switch", "-q", "-")


def printed(result, heading):
    """The commands that a message gives below `heading`, as one shell line."""
    lines = result.text.partition(heading)[2].split("\n")[1:]
    end = next(n for n, line in enumerate([*lines, ""]) if not line.startswith("  "))
    assert end, result.text
    return " && ".join(lines[:end])


def publish(repo):
    """A bare `origin` that holds main."""
    server = Repo.create(repo.path.parent / "server.git", "--bare", files=None)
    repo.git("remote", "add", "origin", server.path)
    unguarded(repo, "push", "-qu", "origin", "main")
    return server


def clone(server, name, *flags):
    path = server.path.parent / name
    server.git("clone", "-q", *flags, f"file://{server.path}", path)
    return Repo(path)
