"""Work by line. In these tests change 10 is author 1's, change 21 author 2's, and so on."""

import random
import re

import pytest

from taskfence.core.lines import APPLIED, FORMATTED, TYPED, alignment
from taskfence.core.lines.folding import at_stake, fold
from taskfence.core.lines.moving import move
from taskfence.core.lines.text import EXECUTABLE, Text
from taskfence.core.lines.undoing import undo
from taskfence.core.lines.weave import UNKNOWN, Count, Weave

A, B, C = ({*range(start, start + 10)} for start in (10, 20, 30))


def author_of(change):
    return change // 10


def file(content):
    return content if content is None or isinstance(content, Text) else Text(content.encode())


def play(head, *steps, manner=""):
    weave = Weave.begin(file(head))
    for change, after in steps:
        weave = fold(weave, change, file(after), author_of, manner)
        assert weave.text() == file(after)
    return weave


def part(weave, changes):
    text = weave.project(changes)
    return text and text.content.decode()


def function(name):
    return f"\n\ndef {name}(x):\n    check(x)\n\n    return x\n"


def braces(name):
    return f"int {name}() {{\n  return 0;\n}}\n\n"


def decorated(name):
    return f"@command\ndef {name}():\n    pass\n\n"


@pytest.mark.parametrize("block", [function, braces, decorated, "- {}\n".format])
@pytest.mark.parametrize("order", ["hab", "hba", "abh", "bah", "ahb", "habi", "hbai"])
def test_similar_blocks_side_by_side_stay_whole(block, order):
    def only(names):
        return "".join(block(name) for name in order if name in names)

    weave = play(only("hi"), (10, only("hia")), (20, only("hiab")))

    assert (part(weave, A), part(weave, B)) == (only("hia"), only("hib"))
    assert not weave.builds_on(B, author_of)
    for mine, theirs, left in ((A, B, "hib"), (B, A, "hia")):
        assert undo(weave, 30, mine, author_of).weave.text() == file(only(left))
        committed = move(weave, weave.project(mine), author_of)
        assert committed.changes() <= theirs and part(committed, theirs) == only("hiab")
    removed = fold(weave, 11, file(only("hib")), author_of)
    assert set(removed.work(author_of)) == {2} and part(removed, B) == only("hib")


def test_changing_anothers_line_builds_on_it_and_an_undo_keeps_that():
    weave = play("x = 1\ny = 1\n", (10, "x = 2\ny = 2\n"), (20, "x = 3\ny = 2\n"))

    assert [(s.change, s.line) for s in weave.builds_on(B, author_of)] == [(10, "x = 2")]
    assert not weave.builds_on(A, author_of) and part(weave, A) == "x = 2\ny = 2\n"
    undone = undo(weave, 30, A, author_of)
    assert undone.weave.text() == file("x = 3\ny = 1\n")
    assert [(s.by, s.line) for s in undone.kept] == [(20, "x = 2")]


def test_an_undo_that_is_undone_gives_the_lines_their_authors_back():
    weave = play("a\nb\n", (10, "a\nc\n"), (20, "top\na\nc\n"))
    undone = undo(weave, 30, A, author_of).weave
    later = fold(undone, 21, file("top\nmore\na\nb\n"), author_of)
    redone = undo(later, 31, {30}, author_of).weave

    assert set(undone.work(author_of)) == {2}
    assert redone.work(author_of) == {1: Count(1, 1), 2: Count(2, 0)}
    assert part(redone, A) == "a\nc\n"


@pytest.mark.parametrize("head", ["a\nb\n", "a\nb"])
def test_undoing_the_remaking_of_a_file_keeps_the_lines_that_were_put_back(head):
    weave = play(head, (10, None), (20, "mine\n"), (30, f"mine\n{head}"))

    assert undo(weave, 21, B, author_of).weave.text() == file(head)


def test_a_missing_final_newline_ties_nobody_to_anybody():
    weave = play("a", (10, "a\nb\n"), (20, "a\nb\nc\n"), (30, "A\nb\nc\n"))

    assert [part(weave, each) for each in (A, B, C)] == ["a\nb\n", "a\nc\n", "A"]
    assert not weave.builds_on(C, author_of)
    undone = undo(weave, 40, A, author_of).weave
    assert undone.text() == file("A\nc\n") and 1 not in undone.work(author_of)


def test_line_endings_change_no_lines_author():
    weave = play("a\nb\n", (10, "a\nb\nc\n"), (20, "a\r\nb\r\nc\r\n"), (30, "A\r\nb\r\nc\r\n"))

    assert weave.work(author_of) == {1: Count(1, 0), 2: Count(0, 0), 3: Count(1, 1)}
    assert [part(weave, each) for each in (A, B, C)] == ["a\nb\nc\n", "a\r\nb\r\n", "A\nb\n"]


@pytest.mark.parametrize(
    ("after", "manner"),
    [
        ("h = 1\n    f(one, 'two')\n", ""),
        ("h = 1\nf(one,\n  'two')\n", ""),
        ("h = 1\n\n\nf(one, 'two')\n", ""),
        ('h = 1\nf(\n    one,\n    "two",\n)\n', FORMATTED),
        ('h = 1\nf(\n    one,\n    "two",\n)\n', ""),
        ('h = 1\nf(one, "two");\n', APPLIED),
    ],
)
def test_a_new_layout_leaves_an_added_line_its_authors(after, manner):
    before = play("h = 1\n", (10, "h = 1\nf(one, 'two')\n"))
    weave = fold(before, 20, file(after), author_of, manner)

    assert set(weave.work(author_of)) == {1} and part(weave, A) == after
    assert undo(weave, 30, A, author_of).weave.text() == file("h = 1\n")
    assert undo(weave, 30, {20}, author_of).weave.text() == before.text()


def test_a_formatter_is_known_by_its_result_beside_other_changes():
    weave = play("x = a\nh\ni\n", (10, "x = a\nh\nf(one, 'two')\ni\ng()\n"))
    weave = fold(weave, 20, file('x = (b +\nh\nf(\n  one,\n  "two",\n)\ni\ng()\n)\n'), author_of)

    assert part(weave, A) == 'x = a\nh\nf(\n  one,\n  "two",\n)\ni\ng()\n'
    assert part(weave, B) == "x = (b +\nh\ni\n)\n"


@pytest.mark.parametrize("manner", ["", FORMATTED])
def test_a_bracket_goes_with_what_it_closes(manner):
    weave = play("f(a, b)\n", (10, "f(a, b)\nmine\n"))
    weave = fold(weave, 20, file("f(\n  a,\n  b,\n)\nmine\n"), author_of, manner)

    assert (part(weave, A), part(weave, B)) == ("f(a, b)\nmine\n", "f(\n  a,\n  b,\n)\n")


@pytest.mark.parametrize(
    ("written", "mended"),
    [("a + b * c", "(a + b) * c"), ("rm '$d'", 'rm "$d"'), ("f", "f()"), ("t = 30,", "t = 30")],
)
def test_brackets_and_quotes_that_mean_something_are_work(written, mended):
    assert play("", (10, f"{written}\n"), (20, f"{mended}\n")).builds_on(B, author_of)


def test_lines_that_a_program_sorts_keep_their_authors():
    weave = play("b\nd\ne\n", (10, "b\nd\ne\na\n"), (30, "b\nd\ne\na\nc\n"))
    weave = fold(weave, 20, file("a\nb\nc\nd\ne\n"), author_of)

    assert (part(weave, A), part(weave, C)) == ("a\nb\nd\ne\n", "b\nc\nd\ne\n")
    assert set(weave.work(author_of)) == {1, 3}


@pytest.mark.parametrize(
    ("after", "manner"),
    [
        ("g\n 1\n 2\n 3\n 4\nf\n mine\n too\n", ""),
        ("f\ng\n 1\n 2\n 3\n 4\n too\n", ""),
        ("f\ng\n 1\n 2\n 3\n 4\nh\n mine\n too\n", ""),
        ("f\ng\n 1\n 2\n 3\n 4\n mine\n too\n", TYPED),
    ],
    ids=["with its block", "alike by chance", "into a new block", "by hand"],
)
def test_any_other_move_leaves_its_authors_work_as_it_was_written(after, manner):
    written = "f\n mine\n too\ng\n 1\n 2\n 3\n 4\n"
    weave = fold(play("f\ng\n 1\n 2\n 3\n 4\n", (10, written)), 20, file(after), author_of, manner)

    assert part(weave, A) == written and weave.builds_on(B, author_of)


def test_a_formatter_owns_what_it_does_to_heads_lines():
    before = play("import c\nh='1'\n", (10, "import c\nimport a\nh='1'\nk='2'\n"))
    after = 'import a\nimport c\nh = "1"\nk = "2"\n'
    weave = fold(before, 20, file(after), author_of, FORMATTED)

    assert sorted(part(weave, A).splitlines()) == ["h='1'", "import a", "import c", 'k = "2"']
    assert part(weave, B) == 'import c\nh = "1"\n'


def test_undoing_a_layout_swaps_the_lines_whose_work_is_spared():
    laid_out = file("if x:\n  h\n  f()\n")
    weave = play("h\n", (10, "h\nf()\n"), (20, laid_out))
    once = undo(weave, 21, {20}, author_of, spared={10}).weave
    again = fold(once, 22, laid_out, author_of, FORMATTED, since_last_seen={21})
    twice = undo(again, 23, {22}, author_of, spared={10}).weave

    assert once.text() == twice.text() == file("h\nf()\n")


@pytest.mark.parametrize(("undone", "left"), [(A, "f(0)\n"), (B, "f( 1 )\n"), (C, "f( 1)\n")])
def test_of_a_line_that_was_laid_out_twice_only_the_first_layout_stays(undone, left):
    weave = play("f(0)\n", (10, "f(1)\n"), (20, "f( 1)\n"), (30, "f( 1 )\n"))

    assert undo(weave, 40, undone, author_of).weave.text() == file(left)


@pytest.mark.parametrize("edited", ["f(\n  a,\n  c,\n)\n", "f(\n  b,\n)\n", "f(\n  a,\n)\n"])
def test_a_layout_that_was_edited_stays_whole(edited):
    weave = fold(play("", (10, "f(a, b)\n")), 20, file("f(\n  a,\n  b,\n)\n"), author_of, FORMATTED)
    weave = fold(weave, 11, file(edited), author_of)

    assert undo(weave, 21, {20}, author_of).weave.text() == file(edited)


@pytest.mark.parametrize("undone", [{20}, {30}, {20, 30}])
@pytest.mark.parametrize("committed", ["h\nf(1)\ng(2)\n", "h\nf(1)\n"])
def test_a_committed_layout_is_undone_no_more(committed, undone):
    layouts = ["h\nf( 1 )\ng( 2 )\n", "h\nf(1 )\ng(2 )\n", "h\nf(1)\ng(2)\n"]
    weave = move(play("h\n", *zip((10, 20, 30), layouts, strict=True)), file(committed), author_of)

    assert undo(weave, 40, undone, author_of).weave.text() == weave.text()
    assert undo(weave, 40, A, author_of).weave.text() == file(committed)


def test_a_layout_that_came_after_the_committed_one_can_be_undone():
    weave = play("h\n", (10, "h\nf( 1 )\n"), (20, "h\nf(1 )\n"), (30, "h\nf(1)\n"))
    weave = move(weave, file("h\nf(1 )\n"), author_of)

    assert undo(weave, 40, {20, 30}, author_of).weave.text() == file("h\nf(1 )\n")


def test_work_follows_a_stash_over_a_pull():
    weave = play("a\nb\nc\n", (10, "a\nB\nc\n"), (20, "a\nB\nc\nd\n"), (30, "a\nb\nc\n"))
    assert not weave.work(author_of)
    pulled = file("new\na\nb\nc\n")
    weave = move(fold(weave, 31, pulled, author_of), pulled, author_of)
    weave = fold(weave, 32, file("new\na\nB\nc\nd\n"), author_of)

    assert weave.work(author_of) == {1: Count(1, 1), 2: Count(1, 0)}


def test_work_follows_a_stash_that_was_seen_together_with_the_pull():
    pulled = file("new\na\nb\nc\n")
    weave = move(play("a\nb\nc\n", (10, "a\nb\nc\nd\n"), (30, pulled)), pulled, author_of)
    weave = fold(weave, 31, file("new\nb\nc\nd\n"), author_of)

    assert weave.work(author_of) == {1: Count(1, 0), 3: Count(0, 1)}


def test_a_new_block_is_not_mistaken_for_one_that_was_dropped():
    head = function("h")
    weave = play(head, (10, "import os\n" + head + function("a")), (11, head))
    weave = fold(weave, 20, file("import os\n" + head), author_of, TYPED)
    weave = fold(weave, 21, file("import os\n" + head + function("b")), author_of)

    assert set(weave.work(author_of)) == {2}


def test_part_of_a_change_is_committed_and_then_reset():
    weave = play("a\nb\nc\n", (10, "one\na\nc\ntwo\n"), (20, "one\na\nc\ntwo\nthree\n"))
    committed = move(weave, file("one\na\nc\n"), author_of)

    assert committed.work(author_of) == {1: Count(1, 0), 2: Count(1, 0)}
    assert move(committed, file("a\nb\nc\n"), author_of).work(author_of) == weave.work(author_of)
    assert UNKNOWN in move(committed, file("one\nc\n"), author_of).changes()


def test_files_that_are_made_deleted_binary_or_executable():
    made = play(None, (10, "a\n"), (20, "a\nb\n"))
    assert (part(made, ()), part(made, B)) == (None, "b\n")
    assert undo(made, 30, A | B, author_of).weave.text() is None
    assert set(undo(made, 30, A, author_of).weave.work(author_of)) == {2}

    assert part(play("a\nb\n", (10, "a\n"), (20, None)), B) is None
    runnable = play("a\n", (10, Text(b"a\n", EXECUTABLE)), (20, Text(b"b\n", EXECUTABLE)))
    assert (runnable.project(A), runnable.project(B)) == (Text(b"a\n", EXECUTABLE), file("b\n"))

    binary = play("\0a\nb\n", (10, "\0A\nb\n"), (20, "\0A\nB\n"))
    assert binary.builds_on(A, author_of) and binary.builds_on(B, author_of)


def test_a_proposed_text_names_the_lines_at_stake():
    weave = play("a\nold\nz\n", (10, "a\nz\nnew\n"), (20, "mine\na\nz\nnew\n"))

    def stakes(proposed):
        return [
            (s.change, s.line, s.is_removal) for s in at_stake(weave, file(proposed), 2, author_of)
        ]

    assert stakes("A\nz\n  new\nmore\n") == []
    assert stakes("mine\na\nz\nnewer\n") == [(10, "new", False)]
    assert stakes("mine\na\nold\nz\n") == [(10, "old", True), (10, "new", False)]


def test_spent_lines_do_not_pile_up():
    weave = Weave.begin(file("a\n"))
    for change in range(1, 200):
        weave = fold(weave, change, file(f"a\nversion {change}\n"), bool).trimmed(bool, 20, 5)

    assert len(weave.lines) < 25 and weave.horizon > 170
    assert undo(weave, 200, {199}, bool).weave.text() == file("a\nversion 198\n")


@pytest.mark.parametrize("kinds", [2, 5, 400])
def test_hunks_turn_one_text_into_the_other(kinds):
    dice = random.Random(kinds)
    for length in [*range(30), 600]:
        old, new = ([b"%d" % dice.randrange(kinds) for _ in range(length + n)] for n in (0, 2))
        made = list(old)
        for hunk in reversed(alignment.hunks(old, new)):
            made[hunk.old.start : hunk.old.stop] = new[hunk.new.start : hunk.new.stop]
        assert made == new


@pytest.mark.parametrize("seed", range(60))
def test_each_part_is_what_its_author_did(seed):
    """A plain list of unique lines, each with its adder and remover, says what to expect."""
    dice, names = random.Random(seed), (f"line{n}" for n in range(10_000))
    model = [{"text": next(names), "by": 0, "gone": 0} for _ in range(12)]
    authors = {}

    def lines(*chosen):
        shown = (m for m in model if m["by"] in (0, *chosen) and m["gone"] not in chosen)
        return [each["text"] for each in shown]

    def text(*chosen):
        return file("".join(f"{each}\n" for each in lines(*chosen)))

    weave = Weave.begin(text())
    for change in range(1, 40):
        who = authors[change] = dice.randint(1, 3)
        own = {each for each in authors if authors[each] == who}
        is_tied = any(m["gone"] and m["by"] and who in (m["by"], m["gone"]) for m in model)
        if (roll := dice.random()) < 0.1 and not is_tied:
            weave = move(weave, weave.project(own), authors.get)
            model = [m | {"by": m["by"] * (m["by"] != who)} for m in model if m["gone"] != who]
        elif roll < 0.2 and not is_tied:
            weave = undo(weave, change, own & weave.changes(), authors.get).weave
            model = [m | {"gone": m["gone"] * (m["gone"] != who)} for m in model if m["by"] != who]
        else:
            at = dice.randrange(len(model))
            for each in model[at : at + dice.randint(0, 2)]:
                each["gone"] = each["gone"] or who
            model[at:at] = [{"text": next(names), "by": who, "gone": 0} for _ in range(change % 3)]
            model = [m for m in model if not m["by"] == m["gone"] == who]
            if text(1, 2, 3) == text():
                model = [m | {"gone": 0} for m in model if not m["by"]]
            weave = fold(weave, change, text(1, 2, 3), authors.get, TYPED)
        weave = Weave.load(weave.dump())
        assert weave.project(set(authors)) == weave.text()
        for each in (1, 2, 3):
            theirs = {change for change in authors if authors[change] == each}
            assert sorted(part(weave, theirs).split()) == sorted(lines(each))
            builds = any(m["gone"] == each and m["by"] for m in model)
            assert bool(weave.builds_on(theirs, authors.get)) == builds
        # The order of one's new lines and another's removed ones is free, so take the weave's.
        order = {line.text.decode(): at for at, line in enumerate(weave.lines)}
        model.sort(key=lambda each: order[each["text"]])


@pytest.mark.parametrize("seed", range(150))
def test_the_parts_add_up_whatever_happens(seed):
    dice, authors = random.Random(seed), {UNKNOWN: 0}
    pool = [b"\n", b"}\n", b"  }\n", b"return x\n", b"a b\n", b"a\n", b"b\r\n", b"end", b"\r"]

    def edited(text):
        lines = text.content.splitlines(keepends=True) if text else []
        at = dice.randint(0, len(lines))
        lines[at : at + dice.randint(0, 2)] = dice.choices(pool, k=dice.randint(0, 3))
        return dice.choices(
            [Text(b"".join(lines)), Text(b"".join(lines), EXECUTABLE), None, Text(b"\0%d" % at)],
            [30, 2, 1, 1],
        )[0]

    head = edited(Text(b"".join(dice.choices(pool, k=8))))
    weave, versions = Weave.begin(head), [head]
    for change in range(1, 30):
        who = authors[change] = dice.randint(1, 3)
        own, before = {each for each in authors if authors[each] == who} - {change}, weave.text()
        if (roll := dice.random()) < 0.15:
            head = dice.choice([weave.project(own), edited(head), dice.choice(versions)])
            weave = move(weave, head, authors.get)
            assert weave.text() == before
        elif roll < 0.3:
            weave = undo(weave, change, own & weave.changes(), authors.get).weave
        else:
            after = dice.choice(versions) if roll < 0.4 else edited(before)
            weave = fold(weave, change, after, authors.get, dice.choice(["", TYPED, FORMATTED]))
            assert weave.text() == after
        versions.append(weave.text())
        assert weave.project(()) == head and weave.project(set(authors)) == weave.text()


@pytest.mark.parametrize("seed", range(150))
def test_no_undo_doubles_or_loses_a_line_however_it_was_laid_out_and_committed(seed):
    dice, authors, undos = random.Random(seed), {UNKNOWN: 0}, set()
    adder, remover = dict.fromkeys("wxyz", 0), {}

    def names(text):
        return re.findall(r"\w+", text.content.decode())

    weave = Weave.begin(file("w()\nx()\ny()\nz()\n"))
    for change in range(1, 25):
        who, roll = dice.randint(1, 3), dice.random()
        own = {each for each in authors if authors[each] == who} - undos
        authors[change] = who
        before, committed = names(weave.text()), set(names(weave.project(())))
        lines = weave.text().content.decode().splitlines(keepends=True)
        if roll < 0.1:
            is_tied = weave.builds_on(own, authors.get)
            weave = move(weave, weave.text() if is_tied else weave.project(own), authors.get)
        elif roll < 0.35:
            work = own & weave.changes()
            undone = dice.choice([work, {max(own, default=change)}])
            result = undo(weave, change, undone, authors.get, spared=weave.changes() - work)
            weave, after = result.weave, set(names(result.weave.text()))
            undos.add(change)
            assert all(adder[each] == who and each not in committed for each in {*before} - after)
            assert all(remover[each] == who for each in after - {*before})
            if undone == work and not result.kept:
                assert all(remover[each] != who for each in committed - after)
        elif roll < 0.6:
            for at, name in enumerate(before):
                if adder[name] != who and name not in committed:
                    lines[at] = lines[at].replace("(", "( ")
            weave = fold(weave, change, file("".join(lines)), authors.get, FORMATTED)
        else:
            place = slice(at := dice.randrange(len(lines)), at + dice.randint(0, 1))
            adder[f"n{change}"], lines[place] = who, [f"n{change}()\n"]
            remover |= dict.fromkeys(before[place], who)
            weave = fold(weave, change, file("".join(lines)), authors.get, TYPED)
        assert len(found := names(weave.text())) == len(set(found))
