import pytest
from delivering import CART, commit, delivered, integrate, refused_integration
from racing import git_wrapper
from support import Repo


@pytest.mark.parametrize("mode", ["--sparse-index", "--no-cone"])
def test_a_sparse_clone_validates_the_whole_tree(project, mode):
    project.set_contracts({"validate": ["! grep -r Guide docs"]})
    delivered(project)
    project.git("sparse-checkout", "set", mode, "src", ".taskfence")
    assert not (project.path / "docs").exists()

    assert "docs/guide.md:# Guide" in refused_integration(project, "api")["message"]

    project.set_contracts({"validate": ["grep -r Guide docs"]})
    integrate(project, "api")
    assert "docs/guide.md" in project.git("ls-tree", "-r", "main").out
    assert not (project.path / "docs").exists()


@pytest.mark.parametrize("old_size", [1, 5000], ids=["old files fit", "nothing fits"])
def test_a_disk_that_filled_during_the_fast_forward(project, tmp_path, old_size):
    names = [f"src/api/{name}.txt" for name in "abc"]
    commit(project, dict.fromkeys(names[:2], "old\n" * old_size))
    new = dict.fromkeys(names, "new\n" * 5000) | CART
    delivered(project, files=new)
    limited = "case \"$*\" in *--ff-only*|*checkout-index*) trap '' XFSZ; ulimit -f 8;; esac"
    full = git_wrapper(tmp_path / "bin", f'{limited}; exec "$GIT" "$@"')

    for _ in range(2):
        failure = integrate(project, "api", code=2, env=full)
        assert "Commit" not in failure["message"]

    assert integrate(project, "api")["commit"] == project.rev()
    assert {name: project.read(name) for name in new} == new
    assert project.git("status", "--porcelain").out == ""


def test_commits_that_outrun_the_validation_are_made_to_wait(shop, tmp_path):
    log = tmp_path / "log"
    Repo(tmp_path).write(
        {
            "busy": f"cd {shop.path}; echo x >> notes; git add notes\n"
            f"(git commit -qm Busy; echo exit $?) >> {log} 2>&1 &\n"
            f"until tail -1 {log} | grep -q 'exit\\|waiting'; do sleep 0.05; done\n"
        }
    )
    shop.set_contracts({"validate": [f"echo validating >> {log}; sh {tmp_path}/busy"]})
    delivered(shop)

    answer = integrate(shop, "api")

    assert answer["evidence"]["commit"] == shop.rev("main")
    shop.sh(f"until tail -1 {log} | grep -q exit; do sleep 0.05; done")
    assert log.read_text().count("validating") == 3
    assert log.read_text().endswith("commit again now that it has ended.\nexit 1\n")
    shop.git("commit", "-qm", "Again")
    assert shop.git("show", "main:notes").out == "x\n" * 3


def test_a_commit_that_lands_during_the_assembly(project, tmp_path):
    delivered(project)
    once = f"mkdir {tmp_path}/once 2>/dev/null"
    late = "echo 1 > README.md; git commit -qam Late; echo 2 > README.md"
    script = f'case "$*" in *merge-tree*) {once} && (cd {project.path}; {late});; esac'
    env = git_wrapper(tmp_path / "bin", f'{script}; exec "$GIT" "$@"')

    assert integrate(project, "api", env=env)["commit"] == project.rev()

    assert (project.git("show", "main:README.md").out, project.read("README.md")) == ("1\n", "2\n")


def test_git_is_not_asked_to_verify_our_own_commit(project):
    delivered(project)
    project.git("config", "merge.verifySignatures", "true")

    assert integrate(project, "api")["commit"] == project.rev()
