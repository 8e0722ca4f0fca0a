import json

from hypothesis import given
from hypothesis import strategies as st

from taskfence.system import quick_json

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8
)


@given(VALUES)
def test_it_agrees_with_the_library(value):
    assert quick_json.dumps(value) == json.dumps(value)
    assert quick_json.loads(json.dumps(value, indent=1)) == value
