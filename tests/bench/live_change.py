"""How long `allow` and `revoke` take to reach a running sandbox."""

import statistics
import time

from sandboxes import HOST
from timing import print_line, rounds_of


def allow(box):
    policy = box.policy({"filesystem": {"read": [str(box.mkdir("~/data"))]}})
    run = box.start(box.exe, "run", "--policy", policy, "--", "sh", "-c", "echo up; read line")
    assert run.stdout.readline() == "up\n"
    box.write("~/notes/.env", "TOKEN=x\n")
    print("A change to a running sandbox, until it is in force")
    for grant in (["--net", HOST], ["--read", "~/notes"]):
        seconds = {"version": [], "allow": [], "revoke": []}
        for verb in [*seconds] * rounds_of(40):
            flags = [] if verb == "version" else ["--policy", policy, *grant]
            began = time.perf_counter()
            done = box.warden(verb, *flags)
            seconds[verb].append(time.perf_counter() - began)
            assert not flags or "In force" in done.stdout, done.stderr
        floor = statistics.median(seconds.pop("version"))
        for verb, times in seconds.items():
            taken = statistics.median(times)
            print_line(f"{verb} {grant[0]}", f"{taken * 1000:9.1f} ms {taken / floor:7.2f}x")
    run.communicate("\n")
