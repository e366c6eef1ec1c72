"""How time and memory grow with ten times the work."""

import re
import subprocess
from pathlib import Path

from sandboxes import HOST
from timing import median_seconds

# isort: split
import testnet
from audit_logs import record, seal


def with_rules(box, count):
    names = [f"n{number}" for number in range(count)]
    policy = {
        "filesystem": {"read": [str(box.mkdir(f"dirs/{name}")) for name in names[::10]]},
        "network": {"allow": [f"{name}.test" for name in names]},
        "env": {"allow": names},
    }
    return [box.exe, "run", "--policy", box.policy(policy, f"{count}.yaml"), "--", "/bin/true"]


def with_events(box, count):
    script = f"i=0; while [ $i -lt {count} ]; do true >/usr/$i; i=$((i + 1)); done"
    return [box.exe, "run", "--", "sh", "-c", script]


def with_connections(box, count):
    curl = ["curl", "-sSf", "--noproxy", "*", "-H", "Connection: close"]
    return [box.exe, "run", "--net", HOST, "--", *curl, f"http://{HOST}/?[1-{count}]"]


def with_log(box, megabytes):
    box.run({}, "/bin/true")
    records = box.log.read_bytes()[: 1 << 20].rpartition(b"\n")[0] + b"\n"
    log = box.write(f"{megabytes}.jsonl", records * ((megabytes << 20) // len(records)))
    return [box.exe, "logs", "--log", log]


def with_denials(box, runs, each, since):
    """A log of one server whose runs repeat the same denials. Only its last run is recent."""
    start = record(1, type="run", action="start", allowed=True, policy="/absent.yaml")
    grant = {"grant_key": "filesystem.read"}
    denials = [record(n, grant_value=f"/data/{n}", **grant) for n in range(2, each + 2)]
    end = record(each + 2, type="run", action="exit", allowed=True, status=0)
    run = b"".join(seal([start, *denials, end]))
    copies = [run.replace(b'"aaaa"', b'"%016x"' % number) for number in range(runs)]
    copies[-1] = copies[-1].replace(b"2026-01-31", b"2026-03-31")
    log = box.write(f"{runs}x{each}.jsonl", b"".join(copies))
    return [box.exe, "logs", "--log", log, *(["--since", since] if since else [])]


def peak_megabytes(box, line):
    """Of the supervisor, at the last sample before it ends."""
    process = box.start(*line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    status, peak = Path(f"/proc/{process.pid}/status"), None
    while found := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
        peak = int(found[1]) / 1024
    assert process.wait() == 0
    return peak


def compare_sizes(box, title, usual, large):
    time_1, time_10 = median_seconds(box, {"1": usual, "10": large}, 5).values()
    peak_1, peak_10 = peak_megabytes(box, usual), peak_megabytes(box, large)
    times = f"{time_1 * 1000:7.1f} to {time_10 * 1000:7.1f} ms {time_10 / time_1:5.1f}x"
    peaks = f"{peak_1:5.1f} to {peak_10:5.1f} MB {peak_10 / peak_1:4.1f}x"
    print(f"  {title:42}{times}   {peaks}", flush=True)


def scale(box):
    print("Ten times the work")
    compare_sizes(box, "210 and 2,100 rules", with_rules(box, 100), with_rules(box, 1000))
    compare_sizes(box, "2,000 and 20,000 denials", with_events(box, 2000), with_events(box, 20000))
    small, large = with_log(box, 10), with_log(box, 100)
    compare_sizes(box, "logs, 10 and 100 MiB", small, large)
    tails = ([*with_log(box, size), "--tail", "50"] for size in (1, 1024))
    compare_sizes(box, "logs --tail 50, 1 MiB and 1 GiB", *tails)
    recent = (with_denials(box, runs, 100, "2026-03-01") for runs in (1000, 10000))
    compare_sizes(box, "logs --since, 1 of 1,000 and 10,000 runs", *recent)
    for title, sizes, since in (
        ("--summary, 1,000 and 10,000 runs", [(1000, 20), (10000, 20)], None),
        ("the same with --since, all repeats", [(1000, 20), (10000, 20)], "2026-01-01"),
        ("--summary, 23,400 and 234,000 denials", [(1, 23400), (1, 234000)], None),
    ):
        lines = ([*with_denials(box, *size, since), "--summary"] for size in sizes)
        compare_sizes(box, title, *lines)
    with testnet.enter() as net:
        net.hosts.write_text(f"{testnet.PUBLIC} {HOST}\n")
        net.nginx(f"listen {testnet.PUBLIC}:80; return 200;", 80)
        counts = (with_connections(box, count) for count in (1000, 10000))
        compare_sizes(box, "1,000 and 10,000 connections", *counts)
