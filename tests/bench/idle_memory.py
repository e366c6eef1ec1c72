"""The memory of all the processes that keep an idle shell in each sandbox."""

import contextlib
import time
from pathlib import Path

import peers
import sandboxes
from bench_support import INITIALIZE, kilobytes
from sandboxes import CREDENTIAL, LANDLOCK, PLAIN
from timing import print_line

# The MCP filter passes only messages, so the shell shows that it is up by answering one.
SHELL = """read line; echo '{"jsonrpc":"2.0","id":0,"result":{}}'; read line; exit 0"""


def process_tree(pid):
    """Unlike harness.descendants, this counts Warden's forks too."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [pid, *(found for child in children for found in process_tree(child))]


def idle_size(box, name, line):
    process = box.start(*line)
    with contextlib.suppress(BrokenPipeError):
        process.stdin.write(INITIALIZE)
        process.stdin.flush()
    if '"result"' not in process.stdout.readline():
        reason = " ".join(process.communicate()[1].split())
        assert name in peers.PEERS, reason
        return f"failed: {reason}"
    time.sleep(1)
    sizes = [kilobytes(pid, "Pss") for pid in process_tree(process.pid)]
    process.communicate()
    return f"{sum(sizes) / 1024:9.1f} MB in {len(sizes)} processes"


def memory(box):
    shell = ["sh", box.write("~/data/idle.sh", SHELL)]
    with sandboxes.closed_network(peers.PEERS):
        lines = sandboxes.lines(box, shell, [PLAIN, CREDENTIAL, LANDLOCK, *peers.PEERS])
        print("PSS of all processes around an idle shell")
        for name, line in lines.items():
            print_line(name, idle_size(box, name, line))
