import pytest
from conversations import Conversation


@pytest.fixture
def ana(shop):
    return Conversation(shop, "ana-1", owner="ana")


@pytest.fixture
def bob(shop):
    return Conversation(shop, "bob-1", owner="bob")


@pytest.fixture
def lead(shop):
    return Conversation(shop, "lead-1", owner="lead")
