"""Which saves are pruned."""

import random

import pytest

from taskfence.core.retention import PrunableSave, Standing, to_drop

IN_GIT, DRAFT, ON_DISK, LOST = Standing


def save(name, standing, size=10, kept_from=50):
    return PrunableSave(name, name, size, name.rpartition("/")[0], kept_from, standing)


@pytest.mark.parametrize("seed", range(3))
def test_the_bound_holds_and_lost_work_is_the_last_to_go(seed):
    rng = random.Random(seed)
    for _ in range(300):
        sizes, bound = [rng.randint(0, 40) for _ in range(12)], rng.randint(0, 250)
        saves = [
            PrunableSave(
                str(n), str(copy), sizes[copy], rng.choice("ab"), rng.randint(0, 99), standing
            )
            for n, standing in enumerate(rng.choices(list(Standing), k=15))
            for copy in [rng.randrange(12)]
        ]
        dropped = to_drop(saves, 20, bound)
        kept = [each for each in saves if each.id not in dropped]
        in_time = [each for each in saves if each.kept_from >= 20 or each.standing == ON_DISK]
        assert set(kept) <= set(in_time) and bytes_of(kept) <= bound
        assert kept == in_time or bytes_of(in_time) > bound
        lost = [each for each in in_time if each.standing == LOST]
        if not set(lost) <= set(kept):
            assert bytes_of(lost) > bound
            assert {each.copy for each in kept} <= {each.copy for each in lost}


def bytes_of(saves):
    return sum({each.copy: each.size for each in saves}.values())


def test_when_lost_work_alone_is_too_much_the_bulk_goes_however_new():
    data = [save(f"data/{n}", LOST, size=5, kept_from=90) for n in range(30)]
    dropped = to_drop([save("src/old.py", LOST, size=20), *data], 0, 100)
    assert len(dropped) == 14 and "src/old.py" not in dropped


def test_neither_drafts_nor_files_on_disk_crowd_the_other_out():
    drafts = [save(f"src/{n}", DRAFT, kept_from=n) for n in range(10)]
    assert to_drop([save("src/now", ON_DISK), save("a", IN_GIT), *drafts], 0, 100) == {"a", "src/0"}
    data = [save(f"data/{n}", ON_DISK) for n in range(20)]
    dropped = to_drop([save("src/now", ON_DISK), *drafts[:5], *data], 0, 100)
    assert {name.partition("/")[0] for name in dropped} == {"data"}
