"""Faults and kills while `warden allow` and `warden revoke` change a running sandbox."""

import contextlib
import itertools
import os
import random
import signal
import time

import pytest
import yaml
from fault_sweep import Countdown, choose_landlock, link_failing_allocator
from harness import PATIENCE, descendants, process_name, wait_for
from live_sandbox import Sandbox, running
from testnet import proxy_process

pytestmark = pytest.mark.slow

# Most allocations of fs-landlock's helpers read the rules, all in the same way.
STRIDE = 11


def sweep_allocations(update, verb, countdown, start):
    """Sets the countdown just before each command, so that the start meets no fault."""
    box, run, outcomes = update.box, None, set()
    opposite = "revoke" if verb == "allow" else "allow"
    for number in itertools.count(1):
        run = run or start()
        assert box.host(*update.line(opposite, "--once")).returncode == 0
        countdown.set(number)
        result = box.host(*update.line(verb, "--once"))
        was_reached = countdown.stop()
        access = update.check_outcome(run, verb, result)
        outcomes.add("ended" if access is None else result.returncode)
        run = None if access is None else run
        if not was_reached:
            return outcomes


@pytest.mark.parametrize("verb", ["allow", "revoke"])
def test_every_allocation_of_the_supervisor_can_fail(box, update, verb):
    library = update.tool("fail-allocation.so")

    def start():
        return Sandbox(box, env={"LD_PRELOAD": library})

    assert sweep_allocations(update, verb, Countdown(box, library), start) == {0, 1, "ended"}


@pytest.mark.parametrize("verb", ["allow", "revoke"])
def test_every_allocation_of_the_proxy_can_fail(box, update, verb):
    box.exe, countdown = link_failing_allocator(box, "warden-proxy")
    assert sweep_allocations(update, verb, countdown, lambda: Sandbox(box)) == {0, "ended"}


@pytest.mark.parametrize("helper", ["warden-broker", "warden-file-worker"])
def test_every_allocation_of_a_landlock_helper_can_fail(box, update, helper):
    """These read new rules after the command has its answer, so the countdown goes on."""
    choose_landlock(box)
    box.exe, countdown = link_failing_allocator(box, helper)
    statuses = []
    for number in itertools.count(1, STRIDE):
        run = Sandbox(box)
        countdown.set(number)
        update.check_no_excess_access(run, number)
        was_reached = countdown.stop()
        status, errors = run.end()
        assert status in (0, 125), (number, errors)
        statuses.append(status)
        if not was_reached:
            break
    assert 125 in statuses and statuses[-1] == 0


@pytest.mark.parametrize("victim", ["command", "supervisor", "proxy"])
def test_a_kill_at_any_moment_leaves_all_or_nothing(box, update, victim):
    run = Sandbox(box)
    began = time.monotonic()
    assert box.host(*update.line("allow")).returncode == 0
    duration = time.monotonic() - began
    moments = random.Random(victim)
    for verb in ["revoke", "allow"] * 10:
        inside = descendants(run.process.pid)
        proxy = proxy_process(run.process.pid)
        command = box.start(*update.line(verb))
        time.sleep(moments.uniform(0, 1.2 * duration))
        pid = {"command": command.pid, "supervisor": run.process.pid, "proxy": proxy}[victim]
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        command.communicate(timeout=PATIENCE)
        saved = yaml.safe_load(update.policy.read_text())
        has_host = bool(saved.get("network", {}).get("allow"))
        assert has_host == bool(saved.get("filesystem", {}).get("read"))
        if victim == "command":
            assert len(running(box)) == 1  # it answers after any change that was sent
            assert update.access(run) in ((True, True), (False, False))
            assert box.host(*update.line(verb)).returncode == 0
            assert update.access(run) == (verb == "allow",) * 2
            continue
        assert run.process.wait(PATIENCE) in (125, -signal.SIGKILL)
        wait_for(lambda pids=inside: not any(map(process_name, pids)), "the sandbox to end")
        wait_for(lambda: running(box) == [], "the row to go")
        run = Sandbox(box)
        assert has_host == (verb == "allow") and update.access(run) == (has_host, has_host)
