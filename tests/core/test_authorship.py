"""The rules of authorship, against a model that states them as the manual does."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskfence.core import acts, authorship
from taskfence.core.actor import Actor
from taskfence.core.authorship import ENDED, IDLE, WORKING, Author
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.contracts import Project
from taskfence.core.ownership import Content, Fence, Site
from taskfence.core.records import no_records

HOLD_FOR = 60
HELD, DESTROYS, ELSEWHERE = "held_by_other", "destroys_foreign_work", "wrong_worktree"
# A subagent goes by its parent's name.
NAMES = {"a": "", "a/x": "", "a/y": "", "b": "", "c": "ana", "c/x": "ana", "c/y": "ana", "d": "ana"}
# By act: while the author is working and wrote it within `hold_for`, and otherwise.
TABLE = {
    acts.EDIT: (HELD, None),
    acts.TAKE: (HELD, None),
    acts.REPLACE: (HELD, HELD),
    acts.REMOVE: (HELD, HELD),
    acts.DISCARD: (DESTROYS, DESTROYS),
    acts.ABORT: (DESTROYS, DESTROYS),
    acts.STAGE: (HELD, HELD),
    acts.COMMIT: (HELD, HELD),
}


def author(conversation, **facts):
    return Author(conversation, NAMES[conversation], **facts)


conversations = st.sampled_from(sorted(NAMES))
any_act = st.sampled_from(sorted(TABLE))
one_author = st.builds(
    author,
    conversations,
    state=st.sampled_from([WORKING, IDLE, ENDED]),
    wrote_ago=st.sampled_from([0, HOLD_FOR - 1, HOLD_FOR, 3600]),
    is_waiting=st.booleans(),
)
some_authors = st.lists(one_author, max_size=3, unique_by=lambda each: each.conversation)


def board(**project):
    table = compile_board(Project("lead", **project), {}, no_records())
    return Board(table.get)


BOARD = board()


def verdict(me, act, authors=(), rules=BOARD, is_integrator=False, at_stake=None, **site_facts):
    site = Site()
    site.authors = lambda paths, verified=False: dict.fromkeys(paths, authors) if authors else {}
    vars(site).update(site_facts)
    actor = Actor(NAMES.get(me, "pat"), is_integrator, bool(me), me)
    content = Content()
    content.lines_at_stake = lambda _path, _among: at_stake
    return next(iter(Fence(rules, actor, site).verdict_on(act, ["file"], content)), None)


def reason(*args, **facts):
    violation = verdict(*args, **facts)
    return violation.reason if violation else None


def is_parent(parent, child):
    return child.startswith(f"{parent}/")


def are_one(first, second):
    return first == second or (first[0] != second[0] and NAMES[first] == NAMES[second] != "")


def is_fresh(each):
    return each.state == WORKING and each.wrote_ago < HOLD_FOR and not each.is_waiting


def modelled(me, act, authors):
    live = [each for each in authors if each.state != ENDED]
    own = [e for e in live if are_one(me, e.conversation) or is_parent(e.conversation, me)]
    for each in live:
        if is_parent(each.conversation, me) and act in (acts.DISCARD, acts.ABORT):
            return DESTROYS
        if each in own or (is_parent(me, each.conversation) and each.state != WORKING):
            continue
        if refusal := TABLE[act][not is_fresh(each)]:
            return refusal
    return None


@pytest.mark.parametrize("silent_for", [0, 299, 300, 7199, 7200])
def test_states(silent_for):
    for is_over, has_stopped, in_flight in itertools.product([False, True], repeat=3):
        facts = {"is_over": is_over, "has_stopped": has_stopped, "in_flight": in_flight}
        state = authorship.state_of(silent_for, stale_after=7200, **facts)
        is_in_turn = (silent_for < 300 or in_flight) and not has_stopped
        expected = ENDED if is_over or silent_for >= 7200 else WORKING if is_in_turn else IDLE
        assert state == expected, facts


def test_kinship():
    for mine, theirs in itertools.product(NAMES, repeat=2):
        expected = authorship.SELF if are_one(mine, theirs) else authorship.OTHER
        if is_parent(theirs, mine) or is_parent(mine, theirs):
            expected = authorship.PARENT if is_parent(theirs, mine) else authorship.SUBAGENT
        assert authorship.kinship(author(mine), author(theirs)) == expected, (mine, theirs)


@settings(max_examples=400)
@given(conversations, any_act, some_authors, st.booleans())
def test_the_table_applies_to_the_integrator_too(me, act, authors, is_integrator):
    assert reason(me, act, authors, is_integrator=is_integrator) == modelled(me, act, authors)


@settings(max_examples=200)
@given(conversations, any_act, some_authors)
def test_every_denial_has_a_way_out_and_prints_wait_only_where_take_is_refused(me, act, authors):
    if violation := verdict(me, act, authors):
        assert violation.yields_to_take
        assert violation.must_wait == bool(verdict(me, acts.TAKE, authors))
        later = [each.replace(wrote_ago=each.wrote_ago + HOLD_FOR) for each in authors]
        assert not verdict(me, acts.TAKE, later)
        assert not verdict(me, act, [author(me, wrote_ago=0)])


@given(any_act, some_authors)
def test_people_and_projects_without_holds_are_never_refused(act, authors):
    assert not verdict("", act, authors)
    assert not verdict("b", act, authors, board(holds=False))


@given(conversations, some_authors)
def test_an_author_may_always_put_back_what_its_authors_left(me, others):
    assert not verdict(me, acts.PUT_BACK, [author(me), *others])


def test_a_write_that_is_about_to_happen_holds_only_for_a_while_and_stops_no_commit():
    for act, (refusal, _) in TABLE.items():
        expected = None if act in (acts.STAGE, acts.COMMIT) else refusal
        assert reason("a", act, [author("b", intends=acts.REPLACE, wrote_ago=0)]) == expected
        assert not verdict("a", act, [author("b", intends=acts.REPLACE, wrote_ago=HOLD_FOR)])


@given(conversations, st.lists(one_author, max_size=3), st.booleans(), st.booleans())
def test_a_worktree_belongs_to_those_who_work_in_it(me, residents, stands_here, was_taken):
    found = reason(
        me,
        acts.EDIT,
        worktree="tree",
        residents=lambda: residents,
        stands_here=lambda: stands_here,
        was_taken=lambda _path: was_taken,
    )
    live = [each.conversation for each in residents if each.state != ENDED]
    lives_there = any(are_one(me, each) or is_parent(each, me) for each in live)
    is_kept_out = (
        not lives_there and modelled(me, acts.COMMIT, residents) and not (stands_here or was_taken)
    )
    assert found == (ELSEWHERE if is_kept_out else None)


@pytest.mark.parametrize("act", [acts.EDIT, acts.REPLACE, acts.REMOVE, acts.DISCARD])
def test_one_started_in_a_worktree_writes_the_main_checkout_only_after_take(act):
    facts = {"started_in": lambda: "/tree"}
    assert reason("a", act, **facts) == ELSEWHERE
    assert not verdict("a", acts.TAKE, **facts)
    assert not verdict("a", act, was_taken=lambda _path: True, **facts)


@settings(max_examples=200)
@given(conversations, any_act, some_authors, st.sets(conversations))
def test_only_those_whose_lines_are_at_stake_hold_a_file(me, act, authors, hit):
    concerned = [each for each in authors if each.conversation in hit]
    assert reason(me, act, authors, at_stake=dict.fromkeys(hit, ("x",))) == modelled(
        me, act, concerned
    )


@given(st.sampled_from(acts.RECORDING), st.sampled_from([WORKING, IDLE]), st.booleans())
def test_one_that_has_written_nothing_may_commit_an_idle_authors_work(act, state, has_written):
    found = verdict("a", act, [author("b", state=state)], has_written=lambda: has_written)
    assert bool(found) == (has_written or state == WORKING)


@given(any_act)
def test_take_lifts_the_refusals_for_what_was_written_before_it(act):
    for wrote_at, is_lifted in ((10, True), (30, False)):
        writer = author("b", wrote_ago=0, wrote_at=wrote_at)
        found = verdict("a", act, [writer], taken_at=lambda _path: 20)
        assert bool(found) != is_lifted


@given(any_act)
def test_a_stray_holds_its_lines_only_against_a_commit(act):
    assert bool(verdict("a", act, [author("b", wrote_ago=0, is_stray=True)])) == (
        act in acts.RECORDING
    )


def test_unsure_work_is_held_only_if_it_is_anothers_whoever_made_it():
    suspects = [author(each, is_unsure=True) for each in "ab"]
    assert verdict("d", acts.REMOVE, suspects) and not verdict("a", acts.REMOVE, suspects)


def test_an_edit_that_quotes_its_text_need_not_wait_for_another_edit():
    for intends, is_held in ((acts.EDIT, False), (acts.REPLACE, True), (acts.HIDE, True)):
        pending = [author("b", intends=intends, wrote_ago=0)]
        assert bool(verdict("a", acts.EDIT, pending, at_stake={})) == is_held


@pytest.mark.parametrize(
    ("writers", "act", "at_stake", "is_asked"),
    [
        ("ab", acts.EDIT, {}, False),
        ("ab", acts.EDIT, {"b": ["theirs"]}, True),
        ("ab", acts.EDIT, None, True),
        ("ab", acts.COMMIT, {}, True),
        ("b", acts.EDIT, {}, True),
    ],
)
def test_git_is_not_asked_when_an_author_edits_beside_anothers_lines(
    writers, act, at_stake, is_asked
):
    site, content, questions = Site(), Content(), []

    def authors(paths, verified=False):
        questions.append(verified)
        return dict.fromkeys(paths, tuple(author(each, wrote_ago=0) for each in writers))

    site.authors, content.lines_at_stake = authors, lambda _path, _among: at_stake
    refusals = Fence(BOARD, Actor("", False, True, "a"), site).verdict_on(act, ["file"], content)
    assert any(questions) == is_asked and bool(refusals) == (at_stake != {})
