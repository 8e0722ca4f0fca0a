"""A file that may hold secrets has line authors like any other, and none of its text in `.git`."""

import zlib
from binascii import a2b_base64
from pathlib import Path

from conversations import script

from taskfence.guards.checkouts import GuardedCheckouts

FILE = ".env.example"


def weaves_in_the_record(repo):
    record = GuardedCheckouts().require(str(repo.path)).record
    stored = record.column("SELECT weave FROM lines WHERE weave NOT LIKE '@%'")
    return b"".join(zlib.decompress(a2b_base64(each)) for each in stored)


def test_unsure_lines_that_were_taken_stay_taken(plain, one, two):
    idle = script("true")
    assert two.before(idle, "beside") == ""
    one.run(script(f"echo PORT=1 >{FILE}"))
    two.after(idle, "beside")
    assert "+PORT=1" not in plain.tf("diff", "--of=one").out

    one.tf("take", FILE)

    assert "+PORT=1" in plain.tf("diff", "--of=one").out
    assert b"PORT" not in weaves_in_the_record(plain)


def test_a_secret_that_was_taken_out_before_staging_stays_out_of_the_record(plain, one):
    plain.write({".git/info/exclude": ".env\n", ".env": "TOKEN=s3cr3t\nPORT=1\n"})
    one.run(f"cp .env {FILE}")
    one.run(script(f"sed s/s3cr3t// .env >{FILE} && git add {FILE}"))
    for port in "23":
        one.replace(FILE, "PORT=", f"PORT={port}")
        assert f"+PORT={port}" in one.tf("diff").out
        assert b"s3cr3t" not in weaves_in_the_record(plain)

    [weave] = Path.home().glob(".local/state/taskfence/saves/*/copies/lines-*")
    weave.write_text("damaged")
    assert "+PORT=321" in one.tf("diff").out
