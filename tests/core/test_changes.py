"""Whose a change is, against the table as the manual states it."""

from hypothesis import given, settings
from hypothesis import strategies as st

from taskfence.core import acts, changes, notices
from taskfence.core.authorship import ENDED, IDLE, WORKING, Author
from taskfence.core.changes import account_for
from taskfence.core.sightings import Announced, Comparison, RunningCommand, Sighting

NAMES = ["a", "b", "c"]
WRITERS, BYSTANDERS = (acts.SCRIPT, acts.GIT), (acts.TESTS, acts.BACKGROUND)
LOSSES = (notices.LOST, notices.LOST_IN_CALL, notices.LOST_IN_TWO_CALLS, notices.OVERWRITTEN)


class Versions(Comparison):
    def __init__(self, outcome="rewritten", committed=False):
        self.is_as_promised = "after".__eq__
        self.is_missing = outcome == "removed"
        self.is_clean = lambda: outcome == "reverted"
        self.keeps_every_line = lambda: outcome in ("grown", "respaced")
        self.differs_only_in_spacing = lambda: outcome == "respaced"
        self.is_an_earlier_version = lambda: outcome == "rewound"
        self.was_committed = lambda: committed


outcomes = st.sampled_from(["rewritten", "removed", "reverted", "grown", "respaced"])
harms = st.sampled_from(["rewritten", "removed", "reverted"])
commands = st.lists(
    st.builds(
        RunningCommand,
        st.sampled_from(NAMES).map(Author),
        st.sampled_from(WRITERS + BYSTANDERS),
        names_it=st.booleans(),
    ),
    max_size=4,
)
authors = st.lists(
    st.builds(Author, st.sampled_from(NAMES), state=st.sampled_from([WORKING, IDLE, ENDED])),
    unique_by=lambda each: each.conversation,
)


def account(outcome="rewritten", committed=False, **facts):
    return account_for(Sighting("file", Versions(outcome, committed), save="id", **facts))


def ids(some):
    return {each.conversation for each in some if not each.is_stray}


def told(found, *kinds):
    return {to for to, notice in found.notices if notice.kind in kinds}


@settings(max_examples=300)
@given(commands, authors, outcomes)
def test_the_table(running, earlier, outcome):
    writing = [each for each in running if each.kind in WRITERS]
    naming = ids(each.by for each in writing or running if each.names_it)
    makers = naming if len(naming) == 1 else ids(each.by for each in writing or running)
    cause = changes.COMMAND if writing and len(makers) == 1 else changes.UNSURE
    found = account(outcome, commands=running, authors=earlier)
    assert (found.cause, ids(found.makers)) == (cause if running else changes.PERSON, makers)


@settings(max_examples=300)
@given(commands, authors, harms)
def test_an_author_is_told_of_each_loss_that_another_may_have_caused(running, earlier, harm):
    found = account(harm, commands=running, authors=earlier)
    for author in ids(earlier):
        if ids(found.makers) - {author}:
            assert author in told(found, *LOSSES)
        elif found.cause == changes.COMMAND or harm == "rewritten":
            assert author not in told(found, *LOSSES)
    assert all(notice.save for _, notice in found.notices if notice.kind in LOSSES)


@given(commands, authors, outcomes)
def test_committed_or_respaced_work_is_no_loss(running, earlier, outcome):
    assert not told(account(outcome, committed=True, commands=running, authors=earlier), *LOSSES)
    respaced = account("respaced", commands=running, authors=earlier)
    assert not respaced.notices and (not earlier or ids(respaced.authors) == ids(earlier))


@given(commands, outcomes)
def test_a_new_files_authors_are_its_makers(running, outcome):
    found = account(outcome, commands=running)
    assert ids(found.authors) == (set() if outcome == "reverted" else ids(found.makers))
    assert all(each.is_unsure == (found.cause == changes.UNSURE) for each in found.authors)
    assert not found.notices


@given(commands, harms)
def test_trampling_gives_no_hold(running, harm):
    assert ids(account(harm, commands=running, authors=[Author("z")]).authors) <= {"z"}


@given(commands, st.sampled_from(["after", "other"]), st.booleans())
def test_an_announced_change_is_its_callers_unless_it_differs_beside_anothers_command(
    running, promise, has_returned
):
    write = Announced(Author("a"), acts.EDIT, promise, has_returned=has_returned)
    likeliest = [each for each in running if each.kind in WRITERS] or running
    is_its = promise == "after" or ids(each.by for each in likeliest) <= {"a"}
    found = account(commands=running, announced=[write])
    assert (found.cause == changes.ANNOUNCED) == is_its


@given(st.booleans(), st.booleans(), st.booleans())
def test_a_doubt_is_settled_for_all_suspects_at_once(is_stray, is_fellow_stray, is_announced):
    me, fellow = Author("a", is_stray=is_stray), Author("b", is_stray=is_fellow_stray)
    found = account(
        authors=[each.replace(is_unsure=True) for each in (me, fellow)],
        announced=[Announced(Author("a"), acts.EDIT)] * is_announced,
        commands=[RunningCommand(Author("a"))] * (not is_announced),
    )
    assert [(each.conversation, each.is_unsure) for each in found.authors] == [("a", False)]


def test_a_script_in_another_checkout_is_suspected_only_of_harm():
    far = [RunningCommand(Author("b"), is_near=False)]
    assert account(commands=far).cause == changes.PERSON
    assert told(account(commands=far, authors=[Author("a")]), *LOSSES) == {"a"}


def test_a_forbidden_write_is_blamed_unless_somebody_with_the_right_ran_too():
    stray, owner = RunningCommand(Author("a"), may_write=False), RunningCommand(Author("b"))
    found = account(commands=[stray], was_clean=True)
    assert (told(found, notices.FOREIGN_WRITE), found.stray_of) == (
        {"a"},
        "a",
    ) and not ids(found.authors)
    assert not account(commands=[stray], was_uncommitted=True).stray_of
    assert not account(commands=[stray, owner]).notices
    assert not account(commands=[stray.replace(kind=acts.BACKGROUND)]).notices


def test_a_file_that_goes_back_to_an_earlier_version_is_no_persons_edit():
    rewound, edited = (account(how, authors=[Author("a")]) for how in ("rewound", "rewritten"))
    assert (rewound.cause, told(rewound, notices.LOST)) == (changes.REWOUND, {"a"})
    assert (edited.cause, told(edited, *LOSSES)) == (changes.PERSON, set())


def test_a_lost_version_that_comes_back_has_its_authors_again():
    found = account(victims=[Author("a"), Author("b")])
    assert ids(found.authors) == {"a", "b"} and not found.notices


@given(commands, outcomes)
def test_an_abandoned_command_is_only_a_suspect(running, outcome):
    abandoned = [each.replace(is_abandoned=True) for each in running]
    cause = account(outcome, commands=abandoned).cause
    assert cause == (changes.UNSURE if running else changes.PERSON)


@given(st.sampled_from(["after", "other"]), st.booleans())
def test_an_abandoned_write_owns_only_what_it_promised(promise, is_shell):
    write = Announced(Author("a"), acts.REPLACE, promise, is_shell=is_shell, is_abandoned=True)
    otherwise = changes.UNSURE if is_shell else changes.PERSON
    found = account(announced=[write])
    assert found.cause == (changes.ANNOUNCED if promise == "after" else otherwise)


@given(authors, st.booleans())
def test_only_a_commit_that_was_made_here_accounts_for_lines_that_are_gone(earlier, is_made_here):
    versions = Versions("reverted")
    versions.was_committed_over, versions.was_committed_here = lambda: True, lambda: is_made_here
    found = account_for(Sighting("file", versions, earlier, save="id"))
    assert told(found, *LOSSES) == (set() if is_made_here else ids(earlier))


@given(commands, st.booleans())
def test_a_stopped_merge_is_nobodys_unless_a_command_may_have_wiped_work_first(running, was_clean):
    versions = Versions()
    versions.is_as_merged = lambda: True
    found = account_for(Sighting("file", versions, commands=running, was_clean=was_clean))
    assert (found.cause == changes.MERGED) == (was_clean or not running)
