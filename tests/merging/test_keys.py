import json
import random
import tomllib

import pytest

from taskfence.git.process import Git
from taskfence.merging import joining, keys
from taskfence.merging.keys import json_file, values
from taskfence.merging.versions import NotJoined, Versions

PACKAGE = """\
{
\t"name": "shop",
\t"files": ["dist", "bin"],
\t"dependencies": {
\t\t"left": "^1.0.0",
\t\t"zed": "^2.0.0"
\t},
\t"scripts": {}
}
"""
PYPROJECT = """\
# The shop.
[project]
name = "shop"   # on the index
dependencies = [
    "click>=8",  # the command line
    "rich>=13",
]

[tool.uv.sources]
left = { path = "../left" }

[[tool.uv.index]]
name = "ours"
url = "https://example.org/simple"

[tool.ruff]
select = ["E"]
"""


def join(path, base, ours, theirs):
    """Each side is given as the replacements that make it."""
    texts = []
    for changes in (ours, {}, theirs):
        texts.append(edited(base, changes).encode())
    return keys.join(path, *texts).decode()


def edited(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new, 1)
    return text


def test_json_keeps_its_layout_and_its_sorted_order():
    ours = {'\t\t"zed"': '\t\t"react": "18",\n\t\t"zed"', '"bin"': '"bin", "lib"'}
    theirs = {'\t\t"zed"': '\t\t"ms": "2",\n\t\t"zed"', '"dist", ': ""}
    ours["{}"], theirs["{}"] = '{\n\t\t"test": "t"\n\t}', '{\n\t\t"build": "b"\n\t}'

    assert join("package.json", PACKAGE, ours, theirs) == edited(
        PACKAGE,
        {
            '\t\t"zed"': '\t\t"ms": "2",\n\t\t"react": "18",\n\t\t"zed"',
            '"dist", "bin"': '"bin", "lib"',
            "{}": '{\n\t\t"build": "b",\n\t\t"test": "t"\n\t}',
        },
    )


def test_json_keeps_both_sides_comments_and_its_line_endings():
    base = '\ufeff// top\r\n{\r\n  "z": 1.50, // one\r\n  "a": 2,\r\n}\r\n'
    ours = {"}": '  // why b\r\n  "b": "//", /* b */\r\n}'}
    theirs = {"}": '  "c": 3, // c\r\n}', "// one": "// uno"}

    assert join("tsconfig.json", base, ours, theirs) == edited(
        base, {"}": '  // why b\r\n  "b": "//", /* b */\r\n  "c": 3, // c\r\n}', "one": "uno"}
    )


def test_toml_keeps_its_layout_and_both_sides_comments():
    ours = {'    "rich': '    "httpx>=1",  # ana\n    "rich', '"E"': '"E", "F"'}
    theirs = {'    "rich': '    # for dates\n    "arrow",\n    "rich', ">=8": ">=8.2", "The": "A"}
    ours['left" }\n'] = 'left" }\none = { path = "../one" }  # 1\n'
    theirs['left" }\n'] = 'left" }\n# 2\ntwo = { path = "../two" }\n'
    ours["[tool.ruff]"] = "[tool.mypy]\nstrict = true\n\n[tool.ruff]"
    theirs['simple"\n'] = 'simple"\nexplicit = true\n'

    joined = join("pyproject.toml", PYPROJECT, ours, theirs)

    new_lines = {*edited(PYPROJECT, ours).splitlines(), *edited(PYPROJECT, theirs).splitlines()}
    replaced = {"# The shop.", '    "click>=8",  # the command line', 'select = ["E"]'}
    assert set(joined.splitlines()) == new_lines - replaced
    assert joined.index("[tool.mypy]") < joined.index("[tool.ruff]")
    assert tomllib.loads(joined)["tool"]["uv"]["index"][0]["explicit"] is True


@pytest.mark.parametrize(
    ("ours", "base", "theirs", "expected"),
    [
        (["a>=2", "b"], ["a>=1", "b"], ["a>=1", "b", "c"], ["a>=2", "b", "c"]),
        (["z", "a", "m"], ["z", "a"], ["z", "y", "a", "n"], ["z", "y", "a", "m", "n"]),
        (["b@1", "a@1", "x@1"], ["b@1", "a@1"], ["a@1", "b@1"], ["a@1", "b@1", "x@1"]),
        (["-q", "--max", "2"], ["-q"], ["-q", "--re", "2"], ["-q", "--max", "2", "--re", "2"]),
        (["--a", "x"], [], ["--b", "x"], ["--a", "x", "--b", "x"]),
        (["-p", 2, "-h", "a"], ["-p", 1, "-h", "a"], ["-p", 1, "-h", "b"], ["-p", 2, "-h", "b"]),
        (["a", "c"], [], ["b"], ["a", "c", "b"]),
        (["a", "b"], [], ["b"], ["a", "b"]),
        (["a>=1", "c>=1"], [], ["b>=1"], ["a>=1", "b>=1", "c>=1"]),
        (["b>=1"], ["a>=1", "b>=1"], ["a>=1", "ab>=1", "b>=1"], ["ab>=1", "b>=1"]),
        (["a<3; x", "a>3; y"], ["a<2; x", "a>3; y"], ["a<2; x", "a>4; y"], ["a<3; x", "a>4; y"]),
        ({"requires": ["a", "s"]}, {}, {"requires": ["b", "s"]}, {"requires": ["a", "b", "s"]}),
        ({"bin": [{"a": 1}]}, {}, {"bin": [{"b": 1}]}, {"bin": [{"a": 1}, {"b": 1}]}),
        ({"b": 1, "a": 1}, {"a": 1, "b": 1}, {"a": 2, "b": 1}, {"b": 1, "a": 2}),
        ([1], [], [True], [1, True]),
        (["https://a", "node:fs"], [], ["https://b"], ["https://a", "node:fs", "https://b"]),
        (
            [{"name": "n", "a": 1}],
            [{"name": "n"}],
            [{"name": "n", "b": 2}],
            [{"name": "n", "a": 1, "b": 2}],
        ),
    ],
)
def test_additions_are_joined_whole(ours, base, theirs, expected):
    assert json.dumps(values.join(ours, base, theirs)) == json.dumps(expected)


@pytest.mark.parametrize(
    ("ours", "base", "theirs"),
    [
        (["requests>=2"], [], ["Requests==1.0"]),
        (["a<2; python_version<'3.12'"], [], ["a==2"]),
        (["a<2; python_version<'3.12'"], [], ["a==2; os_name=='nt'"]),
        (["my__lib>=2"], [], ["my-lib==1"]),
        (["my_lib>=2"], ["my-lib>=1"], ["my-lib[fast]>=1"]),
        ([], ["a>=1"], ["a>=2"]),
        (["@types/node@20"], [], ["@types/node@22"]),
        (["org.x:y:1.0"], [], ["org.x:y:2.0"]),
        ([{"if": 1}], [{"if": 0}], [{"if": 2}]),
        (["-p", "a", "-p", "b"], ["-p", "a"], ["-p", "a", "-p", "c"]),
        (["--port", "4000"], ["--port", "3000"], ["--port", "5000"]),
        (["--port", "4000"], [], ["--port", "5000"]),
        (["--port=4000"], [], ["--port=5000"]),
        (["--port", "4000"], [], ["--port"]),
        (["--socket", "3000"], ["--port", "3000"], ["--port", "5000"]),
        ([], ["--only", "a"], ["--only", "a", "b"]),
        (["httpx>=1"], ["requests>=2"], ["aiohttp>=3"]),
        ([], ["a>=1"], ["a>=1; os_name=='nt'"]),
        ([], [{"if": 0}], [{"if": 1}]),
        ([], [{"name": "n", "a": 0}], [{"name": "n", "a": 1}]),
        (["x"], ["x", ["a", 0]], ["x", ["a", 1]]),
        (["b", "c"], ["a", "b", "c"], ["b", "c", "a"]),
        (["a", "m", "s"], ["m"], ["s", "m"]),
        ({"run": ["node", "a.js"]}, {}, {"run": ["python", "b.py"]}),
        (dict.fromkeys("bac"), dict.fromkeys("abc"), dict.fromkeys("acb")),
        tuple({"exports": dict.fromkeys(order)} for order in ("ba", "ab", "axb")),
        ({"a": 1}, {}, {"a": True}),
        ({}, {"a": {"b": 1}}, {"a": {"b": 1, "c": 2}}),
        ({"a": [1]}, {}, {"a": {"b": 1}}),
    ],
)
def test_two_values_for_one_thing_are_never_a_guess(ours, base, theirs):
    for first, second in ((ours, theirs), (theirs, ours)):
        with pytest.raises(values.TwoValues):
            values.join(first, base, second)


@pytest.mark.parametrize(
    ("theirs", "cause"),
    [
        ({'"^2.0.0"': '"^2.0.0",\n"a": "2"'}, "two values for dependencies.a"),
        ({'"shop",': '"shop"'}, "does not parse"),
        ({'"shop",': '"shop", "name": "x",'}, "A key is set twice"),
        ({"{}": "[" * 5000 + "]" * 5000}, "does not parse"),
    ],
)
def test_a_conflict_says_why(theirs, cause):
    with pytest.raises(NotJoined, match=cause):
        join("package.json", PACKAGE, {'"left"': '"a": "1",\n"left"'}, theirs)


def test_a_comment_is_never_dropped_for_the_other_sides():
    with pytest.raises(NotJoined, match="comments"):
        join("Pipfile", PYPROJECT, {"on the index": "ana's"}, {"on the index": "bob's"})


def test_tomls_other_values():
    base = 'list = ["m"]\nat = 1979-05-27T07:32:00Z\nlimit = nan\n'
    ours, theirs = {'"m"': '"m", "a"'}, {'"m"': '"m", "b"', "-27": "-28"}
    assert join("a.toml", base, ours, theirs) == edited(base, theirs | {'"m"': '"m", "a", "b"'})


def test_a_file_that_both_sides_add():
    assert set(keys.join("a.toml", b"a=1\n", b"", b"b=2\n").split()) == {b"a=1", b"b=2"}
    assert keys.join(".eslintrc", b'{"a": 1}', b"", b'{"b": 2}') == b'{"a": 1, "b": 2}'


def additions(dice, side, line):
    """For each of a few sections, the new lines to put before one of its own."""
    return {
        (section, dice.randrange(4)): line(section, f"{dice.choice('amz')}{side}{section}", side)
        for section in dice.sample(range(3), dice.randint(1, 3))
    }


def sections(added, line):
    for section in range(3):
        rows = []
        for position, name in enumerate(["k", "c", "t", ""]):
            rows += [each[section, position] for each in added if (section, position) in each]
            rows += [line(section, name, "")] if name else []
        yield rows


def toml_line(section, name, side):
    text = [f'  "{name}>=1",', f"{name} = {{ v = 1 }}", f"[t.{name}]\nv = 1"][section]
    return text + (f"  # {name}" if side else "")


def toml_text(*added):
    items, pairs, tables = map("\n".join, sections(added, toml_line))
    return f"[p]\nlist = [\n{items}\n]\n\n[q]\n{pairs}\n\n{tables}\n"


def json_line(section, name, side):
    text = [f'    "{name}"', f'    "{name}": [1,2]', f'    "{name}": {{\n      "v": 1\n    }}']
    return (f"    // {name}\n" if side else "") + text[section]


def json_text(*added):
    items, pairs, tables = map(",\n".join, sections(added, json_line))
    return (
        f'{{\n  "p": [\n{items}\n  ],\n  "q": {{\n{pairs}\n  }},\n  "t": {{\n{tables}\n  }}\n}}\n'
    )


@pytest.mark.parametrize(
    ("path", "text", "line"), [("a.toml", toml_text, toml_line), ("a.json", json_text, json_line)]
)
def test_seeded_additions_keep_every_line_of_both_sides(path, text, line):
    for seed in range(60):
        dice = random.Random(seed)
        ours, theirs = additions(dice, "o", line), additions(dice, "t", line)

        joined = keys.join(path, *(each.encode() for each in (text(ours), text(), text(theirs))))

        expected = text(ours, theirs)
        assert sorted(joined.decode().split()) == sorted(expected.split()), seed
        if path == "a.json":
            assert json_file.load(joined.decode()) == json_file.load(expected)
            assert joined.decode() == expected, seed


@pytest.mark.parametrize(
    ("top", "ours", "theirs", "end"),
    [
        ("dependencies = [", '"foo>=1",', '"foo==2",', "]"),
        ("dependencies = [", "\"foo>=3; os_name=='nt'\",", '"foo==2",', "]"),
        ("[tool.poetry.dependencies]", 'Foo = "1"', 'foo = "2"', ""),
    ],
)
def test_a_package_that_git_would_take_twice_is_a_conflict(repo, top, ours, theirs, end):
    sides = ((ours, ""), ("", ""), ("", theirs))
    texts = (f"{top}\n{first}\n# a\n# b\n# c\n{last}\n{end}\n".encode() for first, last in sides)

    with pytest.raises(NotJoined, match=r"two values for .*dependencies\.foo"):
        joining.join(Git(str(repo.path)), "keys", "pyproject.toml", Versions(*texts))
