"""Fails each system call of fs-landlock's own programs in turn, whatever the default backend."""

import pytest
from fault_sweep import EchoServer, Probe, choose_landlock, run_until_no_fault

pytestmark = pytest.mark.slow

# The broker first looks at other runs' folders in /tmp. That shifts the numbers of these calls
# from run to run, so a sweep may miss any one of them.
CONFINING_STEPS = [
    "cannot enter the working directory",
    "cannot make a process group",
    "cannot listen to system calls",
    "cannot load a system call filter",
]


def test_every_system_call_of_the_broker_can_fail(box):
    """The broker judges each path in the same places in its code, so repeats count too."""
    choose_landlock(box)
    with EchoServer() as granted, EchoServer() as other:
        probe = Probe(box, granted.port, other.port)
        run = probe.failing_calls(FAIL_IN="warden-broker", FAIL_REPEATS=1000)
        results = probe.check_results((run_until_no_fault(run, probe.line(), 1, workers=2), 0))
    # Faults came while the command's process confined itself, and while its calls were made.
    assert any(step in result.stderr for step in CONFINING_STEPS for result in results)
    assert any("finished" in r.stdout and "wrote output" not in r.stdout for r in results)


def test_every_system_call_of_the_broker_in_an_update_can_fail(box, update):
    choose_landlock(box)
    assert update.sweep_calls("warden-broker") > 50


def test_every_system_call_of_the_worker_can_fail(box, update):
    """It has work only for a path that is granted during the run."""
    choose_landlock(box)
    assert update.sweep_calls("warden-file-worker", counts_the_start=True) > 50
