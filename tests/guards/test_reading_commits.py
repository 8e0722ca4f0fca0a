"""Many committed files at once, as a checkout would have them."""

import os

import pytest

from taskfence.git import objects
from taskfence.git.process import Git, GitError
from taskfence.git.texts import Texts


def test_each_is_as_git_checks_it_out(repo):
    names = ["a.txt", "a b.txt", " lead.txt", "trail.txt ", "new\nline.txt", "cr.txt\r", "é.txt"]
    files = {name: f"{at}\n\n" for at, name in enumerate(names)}
    files |= {"empty": "", "bare.txt": "no end", "binary": "\0\n", "long.twice": "ab\n"}
    repo.git("config", "filter.twice.smudge", "sed p")
    repo.write(files | {".gitattributes": "*.txt* text eol=crlf\n*.twice filter=twice\n"})
    repo.sh("ln -s a.txt link.twice; git add -A; git commit -qm Files; rm -- *.txt* *.twice")
    repo.git("checkout", ".")
    texts, head = Texts(Git(str(repo.path))), repo.rev()

    texts.fetch([(head, name) for name in (*files, "link.twice")], head)

    found = {name: texts.at(head, name, head).content for name in files}
    assert found == {name: (repo.path / name).read_bytes() for name in files}
    assert (found[" lead.txt"], found["long.twice"]) == (b"2\r\n\r\n", b"ab\nab\n")
    assert texts.at(head, "link.twice", head).content == b"a.txt"


def test_a_missing_object_is_an_error(repo):
    git = Git(str(repo.path))
    there = objects.write_blob(git, b"there\n")
    with pytest.raises(GitError, match="missing"):
        objects.read_filtered(git, [(there, "a"), (os.urandom(len(there) // 2).hex(), "b")])
