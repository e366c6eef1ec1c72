"""What an `mcp` section costs, against the same policy without one."""

import json
import shutil
import time
from pathlib import Path

from bench_support import INITIALIZE, kilobytes
from timing import print_row, rounds_of

# isort: split
import real_clients
from harness import descendants, process_name
from mcp_client import NODE
from mcp_peers import ALLOW_ALL, as_line, request

BATCH = 100
# Turns each request into a response, fast enough for a million.
SERVER = ["sed", "-u", 's/"method".*/"result":{"content":[]}}/']


def sandboxes(box, read=(), **more):
    policy = {"filesystem": {"read": [str(path) for path in read]}, **more}
    policies = {"without": policy, "with": {**policy, "mcp": {**ALLOW_ALL, "pin": True}}}
    return {
        name: [box.exe, "run", "--policy", box.policy(policy, f"{name}.yaml"), "--"]
        for name, policy in policies.items()
    }


def call_times(box, small_rounds=5000, large_rounds=15):
    modules = real_clients.node_root() / "node_modules"
    box.link("node_modules", modules)
    script = shutil.copy(Path(__file__).with_name("mcp_stopwatch.mjs"), box.project)
    words = sandboxes(box, [box.project, modules])
    lines = {name: [*line, NODE, script, "serve"] for name, line in words.items()}

    def medians(size, rounds):
        job = json.dumps({"lines": lines, "size": size, "rounds": rounds_of(rounds)}, default=str)
        done = box.host(NODE, script, input=job, timeout=3600)
        assert done.returncode == 0, done.stderr
        found = json.loads(done.stdout)
        return found["without"], found["with"]

    before, after = medians(50, small_rounds)
    print_row("A small call", before, after, "ms", f"{after - before:+.3f} ms, of at most 0.15")
    before, after = medians(10_000_000, large_rounds)
    print_row("A result of 10 MB", before, after, "ms", f"{after / before:.2f}x, of at most 1.5")


def start_server(box, words):
    process = box.start(*words, *SERVER, text=False)
    exchange(process, [INITIALIZE.encode()])
    return process


def exchange(process, lines):
    process.stdin.write(b"".join(lines))
    process.stdin.flush()
    for _ in lines:
        assert b'"result"' in process.stdout.readline()


def make_calls(process, numbers):
    for first in numbers[::BATCH]:
        calls = (request(n, "tools/call", name="a") for n in range(first, first + BATCH))
        exchange(process, list(map(as_line, calls)))


def idle_megabytes(process, field):
    time.sleep(1)
    pids = [pid for pid in (process.pid, *descendants(process.pid)) if process_name(pid) != "sed"]
    return sum(kilobytes(pid, field) for pid in pids) / 1024


def idle_memory(box):
    sizes = []
    for words in sandboxes(box).values():
        process = start_server(box, words)
        make_calls(process, range(BATCH))
        sizes.append(idle_megabytes(process, "Pss"))
        process.communicate()
    print_row("PSS when idle", *sizes, "MB", f"{sizes[1] - sizes[0]:+.2f} MB, of at most 1")


def memory_growth(box, calls=1_000_000):
    # The shared log would slow a run that writes this much.
    sink = {"plugin": "audit-jsonl", "options": {"path": "~/calls.jsonl", "rotate_mb": 0}}
    process = start_server(box, sandboxes(box, audit={"sinks": [sink]})["with"])
    sizes = []
    for numbers in (range(calls // 10), range(calls // 10, calls)):
        make_calls(process, numbers)
        sizes.append(idle_megabytes(process, "Anonymous"))
    process.communicate()
    print_row(f"{calls // 10:,} and {calls:,} calls", *sizes, "MB", "of anonymous memory")


def mcp(box):
    print("Without and with the MCP filter")
    call_times(box)
    idle_memory(box)
    memory_growth(box)
