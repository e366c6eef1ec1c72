"""Times command lines in turn, round after round, and prints the median of each as JSON.

It runs as the benchmark's user, so that starting a command costs one vfork and nothing else.
With a `request`, the clock stops at the first line of the reply; else when the command has ended.
"""

import json
import os
import statistics
import sys
import time


def once(line, request):
    to_command, from_command = os.pipe(), os.pipe()
    streams = [(os.POSIX_SPAWN_OPEN, fd, "/dev/null", os.O_RDWR, 0) for fd in range(3)]
    if request:
        streams[:2] = [
            (os.POSIX_SPAWN_DUP2, to_command[0], 0),
            (os.POSIX_SPAWN_DUP2, from_command[1], 1),
        ]
        os.write(to_command[1], request.encode())
    began = time.perf_counter()
    pid = os.posix_spawnp(line[0], line, os.environ, file_actions=streams)
    os.close(from_command[1])
    reply = os.read(from_command[0], 65536) if request else b""
    replied = time.perf_counter()
    os.close(to_command[1])
    _, status = os.waitpid(pid, 0)
    ended = time.perf_counter()
    os.close(to_command[0])
    os.close(from_command[0])
    assert status == 0 and (not request or b'"result"' in reply), (line, status, reply)
    return (replied if request else ended) - began


job = json.load(sys.stdin)
samples = {name: [] for name in job["lines"]}
names = list(samples)
for turn in range(job["rounds"] + 1):
    # Each command follows each other as often, since one's clean-up can slow the next.
    for name in names[turn % len(names) :] + names[: turn % len(names)]:
        time.sleep(job["pause"])
        samples[name].append(once(job["lines"][name], job["request"]))
medians = {name: statistics.median(runs[1:]) for name, runs in samples.items()}
print(json.dumps(medians))
