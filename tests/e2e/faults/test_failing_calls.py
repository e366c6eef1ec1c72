"""Fails each system call in turn, in the supervisor and every process below it but the command."""

import pytest
from credential_fault_probe import CredentialProbe
from fault_sweep import RELAYED
from harness import ON_LANDLOCK
from mcp_fault_probe import McpProbe

pytestmark = pytest.mark.slow

# None is every program. The broker and the worker are in test_failing_calls_on_landlock.py.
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


def test_every_system_call_of_an_update_can_fail(update):
    assert sum(map(update.sweep_calls, PROGRAMS)) > 50
