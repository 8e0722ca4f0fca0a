"""An overwrite that the shell reader does not predict is told, and can be put back."""

import pytest

FILE = "src/ui/app.js"


@pytest.mark.parametrize(
    "command",
    [
        f"if [ -f {FILE} ]; then echo lost > {FILE}; fi",
        f'f={FILE}.bak; echo lost > "${{f%.bak}}"',
        f'echo {FILE} | while read -r f; do rm "$f"; done',
        "grep -rl precious src | xargs sed -i.log /precious/d",
        f'awk \'BEGIN {{ print "lost" > "{FILE}" }}\'',
        f"git archive HEAD {FILE} | tar xf -",
    ],
)
def test_its_author_gets_it_back(command, plain, one, two):
    one.edit(FILE, "precious\n")
    work = plain.read(FILE)
    assert FILE in two.run(command)
    assert "precious" not in plain.sh(f"cat {FILE}", code=None).out
    one.follow(one.news(), "taskfence restore")
    assert plain.read(FILE) == work
