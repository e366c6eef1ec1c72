"""Fails each system call in turn, in the supervisor and every process below it but the command."""

import itertools

import pytest
from credential_fault_probe import CredentialProbe
from fault_sweep import RELAYED, SHELL, EchoServer, Probe, choose_landlock, run_until_no_fault
from harness import ON_LANDLOCK
from live_sandbox import Sandbox
from mcp_fault_probe import McpProbe
from open_fault_probe import OpenProbe

pytestmark = pytest.mark.slow

# None is every program. The broker and the worker have their own tests, whatever the backend.
PROGRAMS = ("warden", "warden-proxy") if ON_LANDLOCK else (None,)


def test_every_system_call_can_fail(fault_probe):
    # Two faults make bubblewrap hang until Warden's start times out. The others go on meanwhile.
    results = [r for name in PROGRAMS for r in fault_probe.sweep_calls(workers=4, FAIL_IN=name)]
    assert len(results) > 500
    # Faults came while the proxy relayed, and while the limits were sampled.
    assert any("finished" in r.stdout and RELAYED not in r.stdout for r in results)
    assert any("cannot enforce limits." in result.stderr for result in results)


def test_every_system_call_with_mcp_can_fail(box):
    program = "warden-mcp-helper" if ON_LANDLOCK else None
    results = McpProbe(box).sweep_calls(workers=4, FAIL_IN=program)
    assert any("mcp-filter" in result.stderr for result in results)


def test_every_system_call_of_the_tls_helper_can_fail(box, loopback_api):
    results = CredentialProbe(box, loopback_api).sweep_calls(FAIL_IN="warden-tls")
    assert any(result.returncode == 125 for result in results)
    assert any("finished" in r.stdout and "X-Echo" not in r.stdout for r in results)


@pytest.mark.parametrize("program", ["warden", "warden-proxy"])
def test_every_system_call_for_a_page_can_fail(box, program):
    results = OpenProbe(box).sweep_calls(workers=1, FAIL_IN=program, FAIL_AFTER=box.path("asking"))
    assert any(result.stdout and "opened" not in result.stdout for result in results)


def test_every_system_call_of_the_broker_can_fail(box):
    """The broker judges each path in the same places in its code, so repeats count too."""
    choose_landlock(box)
    with EchoServer() as granted, EchoServer() as other:
        probe = Probe(box, granted.port, other.port)
        run = probe.failing_calls(FAIL_IN="warden-broker", FAIL_REPEATS=1000)
        results = probe.check_results((run_until_no_fault(run, probe.line(), 1, workers=2), 0))
    # Faults came while the command's process confined itself, and while its calls were made.
    assert any("cannot listen to system calls" in result.stderr for result in results)
    assert any("finished" in r.stdout and "wrote output" not in r.stdout for r in results)


def sweep_update(update, program, counts_the_start=False):
    """Returns the number of faults."""
    box, tracer = update.box, update.tool("fail-call")
    errors, started = box.write("~/errors"), box.path("~/started")
    env = {"FAIL_IN": program, "FAIL_AFTER": None if counts_the_start else started}
    for number in itertools.count(1):
        started.unlink(missing_ok=True)
        with errors.open("w") as stderr:
            run = Sandbox(box, before=[tracer, str(number), SHELL], stderr=stderr, env=env)
        started.touch()
        update.check_no_excess_access(run, number)
        is_past_the_end = "injected" not in errors.read_text()
        assert run.end()[0] in (0, 125), (number, errors.read_text())
        if is_past_the_end:
            return number - 1


def test_every_system_call_of_an_update_can_fail(update):
    assert sum(sweep_update(update, program) for program in PROGRAMS) > 50


@pytest.mark.parametrize("program", ["warden-broker", "warden-file-worker"])
def test_every_system_call_of_an_update_on_landlock_can_fail(box, update, program):
    choose_landlock(box)
    assert sweep_update(update, program, counts_the_start=program != "warden-broker") > 50
