import pytest

from taskfence.core.mentions import mentions

PATH = "/home/my shop/src/api/routes.py"


@pytest.mark.parametrize(
    ("output", "spellings"),
    [
        (f'File "{PATH}", line 3', [PATH]),
        (
            "src/api/routes.py:3: error\nFAILED api/routes.py::x",
            ["src/api/routes.py", "api/routes.py"],
        ),
        ("at f (../api/routes.py:3) in ./routes.py.", ["api/routes.py", "routes.py"]),
        ("\x1b[1m\x1b[31msrc/api/routes.py\x1b[0m:3", ["src/api/routes.py"]),
        ("test_routes.py routes.pyc routes.py.bak ui/routes.py /elsewhere/src/api/routes.py", []),
        ("", []),
    ],
)
def test_the_spellings_of_a_path(output, spellings):
    assert list(mentions(output, PATH)) == spellings
