"""A joined file holds every change of both sides, and nothing else."""

import copy
import json
import random
import tomllib
from collections import Counter
from itertools import combinations, count

import pytest
import tomli_w

from taskfence.git.process import Git
from taskfence.merging import joining, keys
from taskfence.merging.versions import NotJoined, Versions

SAVED_AS = {
    "clean": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no last newline": lambda text: text.removesuffix("\n"),
}
FORMATS = {
    "a.json": (lambda value: json.dumps(value, indent=2) + "\n", json.loads),
    "one-line.json": (json.dumps, json.loads),
    "a.toml": (tomli_w.dumps, tomllib.loads),
}
SEEDS = 60


@pytest.fixture
def join(tmp_path):
    def join(kind, path, *texts):
        versions = Versions(*(text.encode() for text in texts))
        return joining.join(Git(str(tmp_path)), kind, path, versions).decode()

    return join


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize(
    ("kind", "path", "template", "ours", "theirs"),
    [
        ("union", "NEWS", "{}- old\n", "- a\n  (thanks)\n", "- b\n  (thanks)\n"),
        ("union", "NEWS", "- old\n{}", "## Added\n- a\n", "## Fixed\n- a\n"),
        ("keys", "a.toml", "# top\n[b]\nc = 1\n{}", "[d]  # ana\n", "[e]  # bob\n"),
        ("keys", "a.toml", 'a = [\n  "-q",\n{}]\n', '  "-m",\n  2,\n', '  "-r",\n  2,\n'),
        ("keys", "a.json", '[\n{}  "-q"\n]\n', '  "-m",\n  2, // m\n', '  "-r",\n  2, // r\n'),
    ],
)
def test_additions_stay_whole_however_it_is_saved(join, how, kind, path, template, ours, theirs):
    def saved(added):
        return SAVED_AS[how](template.format(added))

    joined = join(kind, path, saved(ours), saved(""), saved(theirs))

    assert joined in (saved(ours + theirs), saved(theirs + ours))


@pytest.mark.parametrize("how", ["CRLF", "BOM", "no last newline"])
@pytest.mark.parametrize("kind", ["union", "keys", "run"])
def test_saving_it_another_way_is_a_change_too(join, kind, how):
    saved, base, edited = SAVED_AS[how], "a = 1\nb = 1\n", "a = 2\nb = 2\n"
    assert join(kind, "a.toml", edited, base, saved(base)) == saved(edited)
    assert join(kind, "a.toml", saved(base), base, edited) == saved(edited)


@pytest.mark.parametrize(
    ("ours", "base", "theirs", "expected"),
    [
        ("fixed", "typo", "typo new", "fixed new"),
        ("", "gone", "gone new", "new"),
        ("a", "", "b a", "b a"),
        ("a", "nothing-yet", "b", "a b"),
        ("", "typo", "fixed", None),
        ("A _more", "a _more", "B _more", None),
        ("A B", "a b", "a c", None),
    ],
)
def test_union_brings_no_line_back(join, ours, base, theirs, expected):
    lines = (each.split() for each in (ours, base, theirs))
    texts = ["".join(f"{word}\n" for word in each).replace("_", "  ") for each in lines]
    if expected:
        assert join("union", "NEWS", *texts).split() == expected.split()
    else:
        with pytest.raises(NotJoined):
            join("union", "NEWS", *texts)


@pytest.mark.parametrize("how", ["clean", "CRLF", "no last newline"])
@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("|### Fixed||- a", "|### Fixed||- b", "|### Fixed||- a|- b"),
        ("## F|- a|  (x)|", "## F|- b|  (x)|", "## F|- a|  (x)|- b|  (x)|"),
        ("|2.0|---||Soon||- a", "|2.0|---||Soon||- b", "|2.0|---||Soon||- a||Soon||- b"),
        ("|===|2.0|===||A.", "|===|2.0|===||B.", "|===|2.0|===||A.||B."),
        ("- x||## F|- a", "- y||## F|- b", "- x|- y||## F|- a|- b"),
        ("## F|- a||## G|- x", "## F|- b", "## F|- a|- b||## G|- x"),
        ("## 2||### F|- a", "## 2||### G|- b", "## 2||### F|- a||### G|- b"),
        ("## F|- a||## G|- x", "## F|- a||## G|- y", "## F|- a|- a||## G|- x|- y"),
        ("## F||- a||  one", "## F||- a||  two", "## F||- a||  one|- a||  two"),
        ("# 1|## Q|a?|## A|a", "# 1|## Q|b?|## A|b", "# 1|## Q|a?|## A|a|## Q|b?|## A|b"),
        ("## Q|a?|## A|a", "## Q|b?|## A|b", None),
        ("A.||## F|- a", "B.||## F|- b", None),
        # Sharing would put b under version 1, or split a block of code.
        ("## 2|### F|- a|## 1|- x", "## 2|### G|- b", None),
        ("```|# run|a|```", "```|# run|b|```", None),
    ],
)
def test_a_heading_that_both_add_comes_once(join, how, ours, theirs, expected):
    def saved(added):
        return SAVED_AS[how](f"- old|{added}|".replace("|", "\n"))

    joined = join("union", "NEWS.md", saved(ours), SAVED_AS[how]("- old\n"), saved(theirs))

    assert joined == saved(expected or f"{ours}|{theirs}")


@pytest.mark.parametrize(
    ("path", "base"),
    [
        *((path, "") for path in ("jobs.toml", "Dockerfile", "requirements.txt", "history.py")),
        ("README.md", "```sh\n"),
    ],
)
def test_a_comment_in_code_is_no_heading(join, path, base):
    ours, theirs = (f"# nightly\nrun {name}\n" for name in "ab")
    assert join("union", path, base + ours, base, base + theirs) == base + ours + theirs


@pytest.mark.parametrize("path", ["docs/log.rst", "CHANGELOG", "pkg/Changes.txt"])
def test_a_changelog_is_known_by_its_name_or_its_format(join, path):
    assert join("union", path, "2.0\n---\n- a\n", "", "2.0\n---\n- b\n") == "2.0\n---\n- a\n- b\n"


def test_what_git_merges_stands_unless_it_has_a_name_twice(join):
    def listed(*items):
        return json.dumps({"requires": items}, indent=1)

    def joined(first, last, *base):
        texts = listed(*first, *base), listed(*base), listed(*base, *last)
        return join("keys", "a.json", *texts)

    base = ("-p", "a", "-q", "-v")
    assert joined(["-p", "b"], ["-p", "c"], *base) == listed("-p", "b", *base, "-p", "c")
    assert joined(["x>=1"], ["x>=1"], *"abc").count("x>=1") == 1
    with pytest.raises(NotJoined, match=r"two values for requires\.x"):
        joined(["x>=1"], ["X==2"], *"abc")


def test_a_deleted_comment_stays_deleted(join):
    texts = ('# old\na = ["x"]\n', "# old\na = []\n", 'a = ["y"]\n')
    assert join("keys", "a.toml", *texts) == 'a = ["x", "y"]\n'


def three_way(ours, base, theirs):
    """Of facts that are counted: the base's, less what either took, and with what either gave."""
    return base - ((base - ours) | (base - theirs)) + (ours - base) + (theirs - base)


def has_run(items, run):
    return any(items[at : at + len(run)] == run for at in range(len(items)))


def assert_in_order(joined, ours, base, theirs):
    """For distinct items: two stand as on each side, unless the other side swapped them."""
    pairs = [set(combinations(each, 2)) for each in (ours, base, theirs)]
    for first, second in combinations(joined, 2):
        in_ours, in_base, in_theirs = ((second, first) in each for each in pairs)
        if in_base:
            assert (first, second) in pairs[0] | pairs[2]
        else:
            assert not in_ours and not in_theirs


class Author:
    """Makes documents in which every word is new, but for the "2" that options share."""

    def __init__(self, seed):
        self.dice, self._numbers, self.runs = random.Random(seed), count(), []

    def word(self):
        return f"{self.dice.choice('amz')}{next(self._numbers)}"

    def item(self, kind):
        word = self.word()
        return {
            "args": [f"--{word}", "2"],
            "files": [word, self.word()],
            "dependencies": [f"{word}>=1"],
            "named": [{"name": word, "a": self.word(), "b": self.word()}],
            "unnamed": [{"a": word}],
        }[kind]

    def document(self):
        kinds = ("args", "files", "dependencies", "named", "unnamed")
        lists = {kind: [each for _ in "abc" for each in self.item(kind)] for kind in kinds}
        return {"exports": {self.word(): self.word() for _ in "abc"}, "lists": lists}

    def changed(self, document, acts):
        document, dice = copy.deepcopy(document), self.dice
        for kind in dice.sample(["exports", *document["lists"]], 3):
            is_table, act = kind == "exports", dice.choice(acts)
            items = list(document[kind].items()) if is_table else document["lists"][kind]
            width = 2 if kind == "args" else 1
            at, to = (dice.randrange(3) * width for _ in "ab")
            new = [(self.word(), self.word())] if is_table else self.item(kind)
            if act == "add":
                at += width * dice.randrange(2)
                items[at:at] = new
                self.runs += [] if is_table else [(kind, new)]
            elif act == "edit":
                items[at] = self._edited(items[at])
            else:
                taken, items[at : at + width] = items[at : at + width], []
                items[to:to] = taken if act == "move" else []
            document.update({kind: dict(items)} if is_table else {})
        return document

    def _edited(self, item):
        if isinstance(item, dict):
            return item | {self.dice.choice(sorted(item.keys() - {"name"})): self.word()}
        if isinstance(item, tuple):
            return item[0], self.word()
        return f"{item}.{next(self._numbers)}"


def facts(document):
    """What it says, and for each table and list the order of what it holds."""
    said = Counter(document["exports"].items())
    orders = {"exports": list(document["exports"])}
    for kind, items in document["lists"].items():
        items = [each for each in items if each != "2"]
        names = (each["name"] if kind == "named" else str(each) for each in items)
        orders[kind] = [name.partition(">=")[0] for name in names]
        if kind == "named":
            said.update((each["name"], *pair) for each in items for pair in each.items())
        else:
            said.update(map(str, items))
    return said, orders


@pytest.mark.parametrize("path", FORMATS)
@pytest.mark.parametrize("acts", [["add"], ["add", "edit", "delete", "move"]], ids=["add", "any"])
def test_keys_holds_every_change_and_nothing_else(path, acts):
    write, read = FORMATS[path]
    conflicts = 0
    for seed in range(SEEDS):
        author = Author(seed)
        base = author.document()
        sides = author.changed(base, acts), base, author.changed(base, acts)
        try:
            joined = read(keys.join(path, *(write(side).encode() for side in sides)).decode())
        except NotJoined:
            assert acts != ["add"], seed
            conflicts += 1
            continue
        said, orders = facts(joined)
        sides_said, sides_orders = zip(*map(facts, sides), strict=True)
        assert said == three_way(*sides_said), seed
        assert set(joined["lists"]["args"][1::2]) <= {"2"}, seed
        assert len(joined["lists"]["args"]) == 2 * len(orders["args"]), seed
        assert all(has_run(joined["lists"][kind], run) for kind, run in author.runs), seed
        for kind, order in orders.items():
            # A new dependency may stand anywhere among others that were reordered.
            is_free = kind == "dependencies" and "move" in acts
            placed = [each for each in order if not is_free or each in sides_orders[1][kind]]
            assert_in_order(placed, *(each[kind] for each in sides_orders))
    assert conflicts <= SEEDS * 2 // 3


@pytest.mark.parametrize("acts", [["add"], ["add", "edit", "delete"]], ids=["add", "any"])
def test_union_holds_every_change_and_nothing_else(join, acts):
    conflicts = 0
    for seed in range(SEEDS * 2):
        author = Author(seed)
        dice = author.dice
        head = dice.choice([[], ["Fixed:"], ["## Fixed"]])
        tail = dice.choice([[], [""], ["  (thanks)", ""]])
        base = [[*head, author.word(), *tail] for _ in range(dice.randrange(1, 5))]
        ours, theirs, new = list(base), list(base), []
        for side in (ours, theirs):
            for at in sorted(dice.sample(range(len(base) + 1), 2), reverse=True):
                entry = [*head, author.word(), *tail]
                act = dice.choice(acts) if at < len(base) else "add"
                side[at : at + (act != "add")] = [] if act == "delete" else [entry]
                new += [entry] if act == "add" else []
        sides = [[line for entry in each for line in entry] for each in (ours, base, theirs)]
        try:
            text = join("union", "NEWS", *("".join(f"{x}\n" for x in each) for each in sides))
        except NotJoined:
            conflicts += 1
            continue
        joined, *words = (
            [line for line in each if line not in ["", *head, *tail]]
            for each in (text.splitlines(), *sides)
        )
        assert Counter(joined) == three_way(*map(Counter, words)), seed
        assert_in_order([each for each in joined if acts == ["add"] or each in words[1]], *words)
        shares = head == ["## Fixed"]
        if all(entry in ours + theirs for entry in base):  # Else two may take one line's place.
            assert all(has_run(text.splitlines(), entry[shares:]) for entry in new), seed
        if acts == ["add"] and not shares:
            assert text.splitlines() == [x for word in joined for x in (*head, word, *tail)], seed
    assert conflicts <= (0 if acts == ["add"] else SEEDS)
