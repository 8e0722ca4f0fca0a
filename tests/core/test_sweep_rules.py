import pytest

from taskfence.core.actor import Actor
from taskfence.core.authorship import ENDED, Author
from taskfence.core.sweeps import Part, in_the_way
from taskfence.core.work import PERSON, Owner

ME, FINISHED = Author("me"), Author("other", state=ENDED)
PERSONS, UNSURE = Owner((PERSON,)), Owner((ME,), is_unsure=True)


@pytest.mark.parametrize(
    ("owner", "facts", "may_go"),
    [
        (Owner((ME,)), {}, True),
        (Owner((Author("me/helper", state=ENDED),)), {}, True),
        (Owner((FINISHED.replace(name="ana"),)), {}, True),
        (Owner((FINISHED,)), {}, False),
        (PERSONS, {}, False),
        (PERSONS, {"taken_at": 5}, True),
        (PERSONS, {"taken_at": 5, "changed_at": 1}, True),
        (PERSONS, {"taken_at": 5, "changed_at": 9}, False),
        (PERSONS, {"is_test_litter": True}, False),
        (UNSURE, {}, False),
        (UNSURE, {"is_test_litter": True}, True),
    ],
)
def test_whose_lines_a_sweep_may_take(owner, facts, may_go):
    part = Part("file", owner, **facts)
    assert in_the_way(Actor("ana").replace(conversation="me"), [part]) == [part] * (not may_go)
