"""Times command lines in turn, round after round, and prints the median of each as JSON.

It runs as the benchmark's user, so that starting a command costs one vfork and nothing else.
With a `request`, the clock stops at the first line of the reply; else when the command has ended.
A line that fails is not run again, and has the reason in place of its median.
"""

import json
import os
import signal
import statistics
import sys
import time

PATIENCE = 300  # seconds before a command counts as hung


def once(line, request):
    """The seconds that it took, or a text that says how it failed."""
    to_command, from_command = os.pipe(), os.pipe()
    errors = os.memfd_create("stderr")
    streams = [(os.POSIX_SPAWN_OPEN, fd, "/dev/null", os.O_RDWR, 0) for fd in range(2)]
    if request:
        streams = [
            (os.POSIX_SPAWN_DUP2, to_command[0], 0),
            (os.POSIX_SPAWN_DUP2, from_command[1], 1),
        ]
        os.write(to_command[1], request.encode())
    streams.append((os.POSIX_SPAWN_DUP2, errors, 2))
    signal.signal(signal.SIGALRM, lambda *_: os.kill(pid, signal.SIGKILL))
    signal.alarm(PATIENCE)
    began = time.perf_counter()
    pid = os.posix_spawnp(line[0], line, os.environ, file_actions=streams)
    os.close(from_command[1])
    reply = os.read(from_command[0], 65536) if request else b""
    replied = time.perf_counter()
    os.close(to_command[1])
    _, status = os.waitpid(pid, 0)
    ended = time.perf_counter()
    signal.alarm(0)
    said = os.pread(errors, 1000, 0)
    for fd in (to_command[0], from_command[0], errors):
        os.close(fd)
    if status != 0 or (request and b'"result"' not in reply):
        words = (said + reply[:1000]).decode(errors="replace").split()
        return " ".join([f"status {os.waitstatus_to_exitcode(status)};", *words])
    return (replied if request else ended) - began


job = json.load(sys.stdin)
samples = {name: [] for name in job["lines"]}
failures = {}
names = list(samples)
for turn in range(job["rounds"] + 1):
    # The order rotates, since one command's clean-up can slow the next. Turn 0 warms up.
    for name in names[turn % len(names) :] + names[: turn % len(names)]:
        if name in failures or (turn > 0 and (turn - 1) % job["every"].get(name, 1) != 0):
            continue
        time.sleep(job["pause"])
        samples[name].append(once(job["lines"][name], job["request"]))
        if isinstance(samples[name][-1], str):
            failures[name] = samples[name][-1]
medians = {name: failures.get(name) or statistics.median(samples[name][1:]) for name in names}
print(json.dumps(medians))
