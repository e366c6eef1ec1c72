"""Times command lines with stopwatch.py, and prints the rows."""

import json
import math
import shutil
from pathlib import Path

import peers

# isort: split
from harness import PYTHON

SLOW_PEER_EVERY = 5
most_rounds = math.inf


def rounds_of(usual):
    return min(usual, most_rounds)


def median_seconds(box, lines, rounds, request="", pause=0.05):
    """The median seconds of each command line or, for a peer that has failed, the reason."""
    stopwatch = shutil.copy(Path(__file__).with_name("stopwatch.py"), box.root)
    job = {"lines": lines, "rounds": rounds_of(rounds), "request": request, "pause": pause}
    job["every"] = dict.fromkeys(peers.SLOW, SLOW_PEER_EVERY)
    done = box.host(PYTHON, stopwatch, input=json.dumps(job, default=str), timeout=3600)
    assert done.returncode == 0, done.stderr
    seconds = json.loads(done.stdout)
    for name, taken in seconds.items():
        assert name in peers.PEERS or isinstance(taken, float), f"{lines[name]}: {taken}"
    return seconds


def print_line(name, text):
    print(f"  {name:26}{text}", flush=True)


def print_row(title, before, after, unit, verdict):
    print(f"  {title:32}{before:9.3f} to {after:9.3f} {unit}   {verdict}", flush=True)


def compare(box, title, floor, lines, rounds, amount=None, **options):
    """Prints times as multiples of the floor's or, given the amount of work, rates as shares."""
    seconds = median_seconds(box, {"floor": floor, **lines}, rounds, **options)
    print(title)
    for name, taken in seconds.items():
        if isinstance(taken, str):
            print_line(name, f"failed: {taken}")
            continue
        figure = f"{amount[0] / taken:9.0f} {amount[1]}" if amount else f"{taken * 1000:9.1f} ms"
        ratio = seconds["floor"] / taken if amount else taken / seconds["floor"]
        print_line(name, f"{figure} {ratio:7.2f}x")
