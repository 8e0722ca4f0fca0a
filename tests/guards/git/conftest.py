import pytest


@pytest.fixture
def shop(shop):
    """Its contracts are parsed here, where pydantic is loaded already, and not in a hook."""
    shop.tf("check")
    return shop
