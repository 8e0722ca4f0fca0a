import pytest
from delivering import TASKS


@pytest.fixture
def project(repo, replays):
    """Like `shop`, without git hooks: delivery must catch what they never saw."""
    return replays.run("project", repo, lambda: repo.set_contracts({}, **TASKS))
