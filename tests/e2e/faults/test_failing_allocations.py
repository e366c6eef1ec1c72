"""Fails each allocation in turn, in the supervisor and in its helper processes.

The sanitized build also counts leaks.
"""

import subprocess

import pytest
from credential_fault_probe import CredentialProbe
from fault_sweep import RELAYED, EchoServer, Probe, choose_landlock
from harness import SANITIZED
from mcp_fault_probe import McpProbe
from open_fault_probe import OpenProbe

pytestmark = pytest.mark.slow


def test_every_allocation_of_the_supervisor_can_fail(fault_probe):
    results = fault_probe.sweep_supervisor_allocations()
    assert len(results) > 200
    assert any(RELAYED in result.stdout and result.returncode == 125 for result in results)


def test_no_helper_program_is_left_out(prefix):
    def imports_allocator(path):
        symbols = subprocess.check_output(["readelf", "--dyn-syms", "-W", path], text=True)
        return any(f"UND {name}@" in symbols for name in ("malloc", "calloc", "realloc"))

    programs = [path for path in (prefix / "lib/warden").iterdir() if path.is_file()]
    # warden-file-worker is in test_failing_updates.py. warden-probe is the command of `prove`.
    swept = {"proxy", "tls", "mcp-helper", "broker", "file-worker"}
    found = {path.name.removeprefix("warden-") for path in filter(imports_allocator, programs)}
    assert found - {"probe"} == swept


def test_every_allocation_of_the_proxy_can_fail(fault_probe):
    results = fault_probe.sweep_helper_allocations("warden-proxy")
    assert any(result.stdout and RELAYED not in result.stdout for result in results)


def test_every_allocation_of_the_broker_can_fail(box):
    choose_landlock(box)
    with EchoServer() as granted, EchoServer() as other:
        results = Probe(box, granted.port, other.port).sweep_helper_allocations("warden-broker")
    assert any("cannot read the rules" in result.stderr for result in results)
    assert any(result.stdout and RELAYED not in result.stdout for result in results)


def test_every_allocation_with_mcp_can_fail(box):
    probe = McpProbe(box)
    in_helper = probe.sweep_helper_allocations("warden-mcp-helper")
    # The sanitized build is slow, and has the rest of the supervisor in the first test.
    in_supervisor = probe.sweep_supervisor_allocations("mcp-filter" if SANITIZED else None)
    for results in (in_helper, in_supervisor):
        assert any(probe.has_started(r.stdout) and r.returncode == 125 for r in results)


def test_every_allocation_for_a_credential_can_fail(box, loopback_api):
    probe = CredentialProbe(box, loopback_api)
    results = probe.sweep_helper_allocations("warden-tls")
    assert any("finished" in r.stdout and "X-Echo" not in r.stdout for r in results)
    assert len(probe.sweep_supervisor_allocations("http-filter")) > 50


def test_every_allocation_for_a_page_can_fail(box):
    probe = OpenProbe(box)
    in_proxy = probe.sweep_helper_allocations("warden-proxy")
    for results in (in_proxy, probe.sweep_supervisor_allocations("net-proxy")):
        assert any(result.stdout and "opened" not in result.stdout for result in results)
