"""How long /bin/true takes in each sandbox, against the smallest bubblewrap."""

import peers
import sandboxes
from bench_support import make_tree
from sandboxes import LANDLOCK, MCP, PLAIN
from timing import compare

FLOOR = "bwrap --unshare-all --ro-bind /usr /usr".split()
for name in ("bin", "lib", "lib64"):
    FLOOR += ["--symlink", f"usr/{name}", f"/{name}"]


def run_true(box, title, rounds, **grants):
    with sandboxes.closed_network(peers.PEERS):
        lines = sandboxes.lines(box, ["/bin/true"], [PLAIN, MCP, LANDLOCK, *peers.PEERS], **grants)
        compare(box, title, [*FLOOR, "/bin/true"], lines, rounds)


def start(box):
    run_true(box, "Run /bin/true, two paths and a host granted", 100)


def node_modules(box):
    # With their parents these make 1,500. The search enters a node_modules that is itself a grant.
    make_tree(box, "~/server/node_modules", 1350)
    title = "Run /bin/true, a node_modules of 1,500 folders granted too"
    run_true(box, title, 40, read=[box.path("~/server/node_modules")])


def repository(box):
    make_tree(box, "src", 2000)
    make_tree(box, "node_modules", 8000)
    box.write(".env", "TOKEN=x\n")
    assert box.host("git", "init").returncode == 0
    run_true(box, "Run /bin/true in a repository of 100,000 files", 30, write=".")
