import pytest

from taskfence.core.records import no_records
from taskfence.store.ledger import record_types

NOTE = {"by": "ana", "text": "slow", "at": 1}


@pytest.mark.parametrize(
    ("record", "says"),
    [
        ([], "api is list, not dict"),
        ({"owner": None}, "api.owner is NoneType, not str"),
        ({"state": ["open"]}, "api.state is none of open, claimed"),
        ({"notes": [NOTE, NOTE | {"at": "noon"}]}, "api.notes.1.at is str, not float"),
        ({"worktrees": {"c1": {"name": "api"}}}, "api.worktrees.c1.path is missing"),
    ],
)
def test_a_fault_is_named_with_its_place(record, says):
    with pytest.raises(record_types.MalformedRecord) as fault:
        record_types.check("tasks", {"api": record})
    assert str(fault.value).startswith(says)


def test_a_later_releases_keys_and_words_pass_and_hide_no_fault():
    later = {"former": {"owner": "ana", "how": "retired", "when": 1}, "colour": None}
    with pytest.raises(record_types.MalformedRecord, match=r"^ui is int"):
        record_types.check("tasks", {"api": later, "ui": 1})


@pytest.mark.parametrize("section", no_records())
def test_every_section_has_a_check(section):
    with pytest.raises(record_types.MalformedRecord, match=r"^x is int, not dict"):
        record_types.check(section, {"x": 1})
