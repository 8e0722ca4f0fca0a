import pytest
from cases import shell_oracle

from taskfence.git.working_tree import listed_by
from taskfence.shell import interpreter
from taskfence.shell.analysis import analyze


@pytest.fixture(autouse=True)
def crashes_fail_the_test(monkeypatch):
    monkeypatch.setattr(interpreter, "RAISE_CRASHES", True)


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """The oracle's repository. Analysis changes nothing, so all tests can share one."""
    scratch = tmp_path_factory.mktemp("shell")
    (scratch / "tmp").mkdir()
    return shell_oracle.build_fixture(scratch / "repo")


@pytest.fixture(scope="session")
def effects_of(root):
    def effects_of(command, cwd=root, **env):
        home = str(root.with_name("tmp"))
        command = command.replace("{root}", str(root))
        return analyze(command, str(cwd), {"HOME": home, "TMPDIR": home, **env}, listed_by)

    return effects_of


@pytest.fixture
def project(tmp_path):
    """Makes a checkout that holds the given files, for what the oracle's fixture lacks."""

    def project(*names):
        for name in (".git/HEAD", *names):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text("text\n")
        return tmp_path.resolve()

    return project
