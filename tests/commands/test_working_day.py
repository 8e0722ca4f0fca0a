"""Two worktrees serve one web application at once, and both tasks reach a protected trunk."""

import sys
from contextlib import ExitStack
from http.client import HTTPConnection

from delivering import protect, share, squash_on_host
from support import Repo
from task_support import running, worktree_paths

SERVER = """\
import http.server, os, pathlib, sqlite3

settings = dict(line.split("=") for line in open(".env").read().splitlines())
database = sqlite3.connect(f"{settings['DATA']}/shop_{os.environ['TASKFENCE_SLOT']}.db")


class Shop(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        database.execute("insert into visits values (1)")
        database.commit()
        [(visits,)] = database.execute("select count(*) from visits")
        pages = sorted(page.parent.name for page in pathlib.Path("src").glob("*/page.html"))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{' '.join(pages)} {visits}".encode())


server = http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Shop)
print("ready", flush=True)
server.serve_forever()
"""
DATABASE = '"$DATA/shop_$TASKFENCE_SLOT.db"'
CREATE = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('create table visits (one)')"
OWNERS = {"api": "ana", "ui": "bob"}


def visit(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("GET", "/")
    return connection.getresponse().read().decode()


def test_two_tasks_serve_side_by_side_and_land_by_squash(shop, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    files = {"server.py": SERVER, ".gitignore": ".env\n", ".worktreeinclude": ".env\n"}
    shop.commit(files, hooks=False)
    shop.write({".env": f"DATA={data}\n"})
    settings = {
        "ports": ["PORT"],
        "setup": [f'. ./.env && {sys.executable} -c "{CREATE}" {DATABASE}'],
        "teardown": [f". ./.env && rm {DATABASE}"],
    }
    origin = share(shop, settings)
    protect(origin)

    ports = {}
    with ExitStack() as servers:
        for task, owner in OWNERS.items():
            started = shop.json("start", task, by=owner)
            worktree, ports[task] = Repo(started["path"]), started["ports"]["PORT"]
            worktree.commit({f"src/{task}/page.html": task})
            worktree.git("push", "origin", started["branch"])
            server = servers.enter_context(running(shop, task, f"exec {sys.executable} server.py"))
            servers.callback(server.terminate)
        assert [visit(ports[task]) for task in ("api", "api", "ui")] == ["api 1", "api 2", "ui 1"]
    assert "protected" in worktree.git("push", "--no-verify", "origin", "HEAD:main", code=1).err

    for task in OWNERS:
        squash_on_host(origin, f"task/{task}")
    assert shop.json("sync")["closed"] == list(OWNERS)
    shop.tf("finish", *OWNERS)
    assert worktree_paths(shop) == list(data.iterdir()) == []
