"""Which ignored files are saved, and whose loss is told."""

import pytest

from taskfence.core import ignored


@pytest.mark.parametrize(
    ("name", "is_own", "is_older", "expected"),
    [
        ("data/dev.db", False, True, True),
        ("data/dev.db", False, False, False),
        ("data/dev.db", True, True, False),
        (".env", False, False, True),
        ("api/.env.local", False, False, True),
        (".env", True, True, False),
        ("dist/app.js", False, True, False),
        ("src/shop.egg-info/PKG-INFO", False, True, False),
        ("server.LOG", False, True, False),
        ("build/signing.key", False, True, True),
    ],
)
def test_what_is_precious(name, is_own, is_older, expected):
    assert ignored.is_precious(name, is_own, is_older) == expected


def test_a_crowd_does_not_take_its_neighbours_along():
    objects = [f"/r/{n}.o" for n in range(ignored.CROWD)]
    others = ["/r/.env", "/r/dev.db", "/r/lib/one.o"]
    assert ignored.without_crowds(objects + others) == others
    assert ignored.without_crowds(objects[1:]) == objects[1:]


def test_lines_may_move_but_not_go():
    assert ignored.keeps_what_it_had(b"A=1\n\nB=2", b"B = 2\r\nC=3\r\nA=1\r\n")
    assert not ignored.keeps_what_it_had(b"A=1\nB=2\n", b"A=1\nB=\n")
