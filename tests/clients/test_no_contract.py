"""Two different real clients at once in one checkout, after nothing but `init`."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from conversations import offered
from harness import PREFIX
from harness.in_step import converse, until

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


def write(text):
    return {"write": NOTES, "text": text}


# The model is scripted beforehand, so it looks up the number that it is shown.
LATEST = "taskfence status | grep -o -- '--lost [0-9]*' | cut -c8- | sort -n | tail -1"
BACK = "taskfence restore --lost"


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_two_at_once(project, first, second):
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
            look=f"cp {NOTES} build/generated; {LATEST} > build/latest",
            restore=f"{BACK} $(cat build/latest)",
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
    assert BACK in "".join(one.values())  # A loss is told after `take` too.
    restore = f"{BACK} {project.read('build/latest').strip()}"

    assert project.read("build/generated") == "generated\n"
    assert f"{NOTES} changed while your command ran" in one["script"]
    assert restore not in "".join(one.values())
    assert offered(two["again"] + two["trampled"] + two["look"], "taskfence restore") == restore
    assert project.read(NOTES) == "second\n", two["restore"]
    assert "taskfence:" not in two["restore"] + two["done"]


@pytest.mark.parametrize(("first", "second"), PAIRS)
def test_one_that_follows_another_is_never_denied_and_hears_only_of_what_it_drops(
    project, first, second
):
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
    for step in ("overwrite", "remove"):
        assert f"dropped 1 line of uncommitted work by {first}-1" in read.pop(step)
    assert "refused" not in "".join(read.values()) and "taskfence:" not in read["script"]
    assert project.read("build/last") == "generated\n"
    assert project.git("status", "--porcelain").out == " D README.md\n"
