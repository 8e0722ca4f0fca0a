"""Two people run one web shop side by side, and merge by pull request (make test-day)."""

import http.client
import json
import subprocess
from contextlib import contextmanager

import pytest
from delivering import protect, squash_on_host
from support import Repo

pytestmark = pytest.mark.day

SERVER = """\
import importlib, json, os, pathlib, sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer

settings = dict(line.split("=") for line in pathlib.Path(".env").read_text().split())
database = sqlite3.connect(f"{settings['DATA']}/shop_{os.environ['TASKFENCE_SLOT']}.db")


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        page = importlib.import_module(f"pages.{self.path.strip('/')}.page")
        with database:
            database.execute("insert into visits values (?)", [self.path])
        visits = [path for (path,) in database.execute("select path from visits")]
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"title": page.TITLE, "visits": visits}).encode())


server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Shop)
print(server.server_port, flush=True)
server.serve_forever()
"""
MIGRATE = """\
import sqlite3, sys
sqlite3.connect(sys.argv[1]).execute("create table if not exists visits (path)")
"""
FILES = {
    ".gitignore": ".env\n__pycache__/\n",
    ".worktreeinclude": ".env\n",
    "server.py": SERVER,
    "migrate.py": MIGRATE,
    "pages/cart/page.py": "TITLE = 'Soon'\n",
    "pages/search/page.py": "TITLE = 'Soon'\n",
}
SETTINGS = """\
remote = "origin"
ports = ["PORT"]
setup = ['. ./.env && python migrate.py "$DATA/shop_$TASKFENCE_SLOT.db"']
teardown = ['. ./.env && rm "$DATA/shop_$TASKFENCE_SLOT.db"']
"""
OWNERS = {"cart": "ana", "search": "bo"}


@contextmanager
def serving(shop, task):
    """The port of the task's own server, once that listens."""
    argv = ["taskfence", "run", task, "--as", OWNERS[task], "--", "python", "server.py"]
    with subprocess.Popen(argv, cwd=shop.path, stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.terminate()


def get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=20)
    connection.request("GET", path)
    return json.load(connection.getresponse())


def passes_ci(origin, branch):
    ci = Repo(origin.path.parent / "ci" / branch)
    origin.git("clone", "-q", "--no-local", origin.path, ci.path)
    ci.git("switch", "-q", "--detach", f"origin/{branch}")
    ci.git("config", "user.email", "ci@example.org")
    ci.tf("sync")
    check = ("check", "--range=origin/main...HEAD")
    return ci.tf(*check, env={"GITHUB_HEAD_REF": branch}, code=None).code == 0


def test_two_tasks_serve_at_once_and_reach_a_protected_trunk(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    origin = Repo.create(tmp_path / "origin.git", "--bare", files=None)
    shop = Repo.create(tmp_path / "shop", files=FILES)
    shop.write({".env": f"DATA={data}\n"})
    shop.git("remote", "add", "origin", origin.path)
    shop.tf("init")
    project = ".taskfence/project.toml"
    shop.commit({project: SETTINGS + shop.read(project), ".gitignore": shop.read(".gitignore")})
    shop.git("push", "-qu", "origin", "main")
    protect(origin)

    trees = {}
    for task, owner in OWNERS.items():
        shop.tf("claim", task, f"--path=pages/{task}", by=owner)
        trees[task] = shop.start(task, owner)
        trees[task].write({f"pages/{task}/page.py": f"TITLE = '{task.title()}'\n"})

    with serving(shop, "cart") as cart, serving(shop, "search") as search:
        assert cart != search
        assert get(cart, "/cart") == {"title": "Cart", "visits": ["/cart"]}
        assert get(search, "/search") == {"title": "Search", "visits": ["/search"]}
        assert get(cart, "/search") == {"title": "Soon", "visits": ["/cart", "/search"]}
    assert len(list(data.iterdir())) == 2

    trees["search"].git("branch", "-m", "feat/J-12")
    for task, branch in (("cart", "task/cart"), ("search", "feat/J-12")):
        author = {"GIT_AUTHOR_EMAIL": f"{OWNERS[task]}@example.org"}
        trees[task].git("commit", "-qam", f"Add the {task} page", env=author)
        assert "is protected" in trees[task].git("push", "origin", "HEAD:main", code=1).err
        trees[task].git("push", "-q", "origin", "HEAD")
        assert passes_ci(origin, branch)
    for branch in ("task/cart", "feat/J-12"):
        squash_on_host(origin, branch)

    teammate = Repo(tmp_path / "teammate")
    origin.git("clone", "-q", "--no-local", origin.path, teammate.path)
    assert teammate.read("pages/cart/page.py") == "TITLE = 'Cart'\n"
    teammate.tf("claim", "coupons", "--path=pages/cart", by="cy")
    assert shop.json("sync", by="bo")["closed"] == ["search"]
    shop.tf("finish", "cart", "search")

    assert [shop.task(task)["state"] for task in OWNERS] == ["integrated", "integrated"]
    assert list(data.iterdir()) == []
