import pytest
from delivering import TASKS


@pytest.fixture
def project(repo):
    """Like `shop`, without git hooks: delivery must catch what they never saw."""
    repo.set_contracts({}, **TASKS)
    return repo
