"""Fails each system call in turn while the command asks for a page of `network.open`.

Two faults lose the request, and warden-open then waits half a minute.
"""

import pytest
from open_fault_probe import OpenProbe

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("program", ["warden", "warden-proxy"])
def test_every_system_call_for_a_page_can_fail(box, program):
    results = OpenProbe(box).sweep_calls(workers=1, FAIL_IN=program, FAIL_AFTER=box.path("asking"))
    assert any(result.stdout and "opened" not in result.stdout for result in results)
