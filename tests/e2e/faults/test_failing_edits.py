"""A kill, a full disk or a lack of memory during an edit leaves the old file or the new one."""

import itertools
import shutil

import clients
import pytest
from harness import BUILD
from mcp_fault_probe import McpProbe

# Most of wrap's allocations read the profiles, all in the same way.
STRIDE = {"allow": 11, "wrap": 97}
ENTRY = {"command": "cat", "args": ["~/project", "https://example.com"], "env": {"A": "b"}}


class Edit:
    """One command, the file that it changes, and that file before and after."""

    def __init__(self, box, command):
        self.box = box
        if command == "allow":
            self.path = box.policy("# mine\nenv: {allow: [A]}\n")
            self.line = [box.exe, "allow", "--policy", self.path, "--env", "B"]
        else:
            self.path = clients.write(box, "cursor", {"one": ENTRY})
            self.line = [box.exe, command, "--client", "cursor", "--yes"]
        self.policy = box.path("~/.config/warden/cursor-one.yaml")
        self.old = self.path.read_bytes()
        assert box.host(*self.line).returncode == 0
        self.new = self.path.read_bytes()
        self.draft = self.policy.read_bytes() if command == "wrap" else None

    def attempt(self, *through, env):
        self.path.write_bytes(self.old)
        self.policy.unlink(missing_ok=True)
        result = self.box.host(*through, *self.line, env=env)
        now = self.path.read_bytes()
        assert now in (self.old, self.new)
        assert result.returncode != 0 or now == self.new, result.stdout + result.stderr
        if self.policy.exists() or (self.draft and now == self.new):
            assert self.policy.read_bytes() == self.draft
        return result


@pytest.mark.parametrize("command", ["allow", "wrap"])
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
@pytest.mark.parametrize("call", ["write", "fsync", "/^rename"])
def test_each_step_of_writing_can_fail(box, command, fault, call):
    edit = Edit(box, command)
    kept_old = False
    for number in itertools.count(1):
        log = box.path("strace.log")
        strace = ["strace", "-o", log, f"-etrace={call}", f"-einject={call}:{fault}:when={number}"]
        # LeakSanitizer does not work under a tracer.
        result = edit.attempt(*strace, env={"ASAN_OPTIONS": "detect_leaks=0"})
        if "INJECTED" not in log.read_text() and "SIGKILL" not in log.read_text():
            break
        if edit.path.read_bytes() == edit.old:
            kept_old = True
            if "ENOSPC" in fault:
                assert "No space left" in result.stderr
                assert not list(box.home.rglob("*.tmp"))
    assert kept_old
    assert edit.path.read_bytes() == edit.new


@pytest.mark.parametrize("call", ["/^rename", "write", "fsync"])
def test_a_kill_at_each_step_of_storing_pins_keeps_the_approvals(box, call):
    """Each run of the probe lists a new text, and so stores it beside the approved one."""
    probe = McpProbe(box)
    (pins,) = box.state.glob("pins/*/*.pins")
    kept_old = False
    for number in itertools.count(1):
        log, old = box.path("~/strace.log"), pins.read_bytes()
        strace = [
            "strace",
            "-o",
            log,
            f"-etrace={call}",
            f"-einject={call}:signal=KILL:when={number}",
        ]
        result = probe.run([*strace, *probe.line()], {"ASAN_OPTIONS": "detect_leaks=0"})
        if "SIGKILL" not in log.read_text():
            break
        assert probe.is_contained(result.stdout)
        kept_old |= pins.read_bytes() == old
        probe.check_stored_files()
    assert kept_old


@pytest.mark.slow
@pytest.mark.parametrize("command", ["allow", "wrap"])
def test_allocations_can_fail(box, command):
    """A sample: most are made by the dry runs, of which another test fails every one."""
    edit = Edit(box, command)
    env = {"LD_PRELOAD": shutil.copy(BUILD / "tests/support/faults/fail-allocation.so", box.root)}
    env["ASAN_OPTIONS"] = box.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0:handle_segv=0"
    for number in itertools.count(1, STRIDE[command]):
        result = edit.attempt(env={**env, "FAIL_AT": number})
        # libltdl and NSS crash when memory runs out, which Warden turns into 125.
        assert result.returncode in (0, 1, 2, 125)
        assert result.returncode == 0 or "warden: " in result.stderr
        if "injected" not in result.stderr:
            break
    assert number > 100
