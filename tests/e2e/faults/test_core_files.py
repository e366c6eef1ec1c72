"""With core files switched on, no crash of a process in a run writes a credential to one."""

import os
import re
import resource
import signal
from pathlib import Path

import pytest
from harness import PATIENCE, descendants, process_name, wait_for

PATTERN = Path("/proc/sys/kernel/core_pattern").read_text().strip()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.getuid() != 0, reason="needs root"),
    pytest.mark.skipif(not re.fullmatch(r"[^/|@]+", PATTERN), reason="cores go to a collector"),
]

SECRET = "Fake0Token1For2Tests3Only4aBcDeFgHiJk"
# Each writes a core file by default. Warden handles some of them.
SIGNALS = ["SEGV", "ABRT", "BUS", "FPE", "ILL", "SYS", "TRAP", "XCPU", "XFSZ", "QUIT"]
POLICY = {
    "network": {"allow": ["api.test"]},
    "credentials": {"TOKEN": {"hosts": ["api.test"]}},
    "mcp": {"tools": {"allow": ["*"]}},
}
WAITING = ["sh", "-c", "echo up >&2; read line"]


def allow_core_files():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)


def start(box, *command):
    """Helpers work in `/`, so this runs below a root directory that can take their core files."""
    line = ["bwrap", "--bind", box.mkdir("~/root"), "/"]
    for name in ("bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "sys", "tmp", "usr", "var"):
        line += ["--dev-bind-try", f"/{name}", f"/{name}"]
    line += [
        "setpriv",
        f"--reuid={box.user.pw_uid}",
        f"--regid={box.user.pw_gid}",
        "--clear-groups",
    ]
    options = {"env": {"TOKEN": SECRET}, "preexec_fn": allow_core_files, "user": 0, "group": 0}
    return box.start(*line, *command, **options)


def processes_below(process):
    """The supervisor, and then the others by name."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    first = int(wait_for(children.read_text, "the process"))
    return [first, *sorted(descendants(first), key=lambda pid: process_name(pid) or "")]


def crash(process, pid, name):
    os.kill(pid, signal.Signals[f"SIG{name}"])
    return "".join(process.communicate("", timeout=PATIENCE))


def files_with_secret(box):
    files = [path for path in box.home.rglob("*") if path.is_file() and not path.is_symlink()]
    return [path for path in files if SECRET.encode() in path.read_bytes()]


@pytest.fixture
def core_box(box):
    """Checks that a crash in either working directory does leave the value in a file."""
    for directory, place in (("/", "~/root"), (".", ".")):
        process = start(box, "env", "-C", directory, *WAITING)
        assert process.stderr.readline() == "up\n"
        crash(process, processes_below(process)[0], "SEGV")
        (core,) = files_with_secret(box)
        assert core.parent == box.path(place)
        core.unlink()
    return box


def start_run(box):
    process = start(box, *box.run_line(POLICY, *WAITING))
    assert process.stderr.readline() == "up\n"
    return process, processes_below(process)


def test_a_crash_of_the_supervisor(core_box):
    for name in SIGNALS:
        process, pids = start_run(core_box)
        assert SECRET not in crash(process, pids[0], name)
        assert files_with_secret(core_box) == [], name


def test_a_crash_of_each_process_below_it(core_box):
    process, pids = start_run(core_box)
    names = list(map(process_name, pids))
    process.communicate("")
    assert "warden-tls" in names
    for position in range(1, len(names)):
        process, pids = start_run(core_box)
        assert list(map(process_name, pids)) == names
        os.kill(pids[position], signal.SIGSEGV)
        if names[position] == "warden-tls":
            assert process.wait(PATIENCE) == 125
        assert SECRET not in "".join(process.communicate("", timeout=PATIENCE))
        assert files_with_secret(core_box) == [], names[position]


def test_a_crash_of_the_supervisor_before_the_command_starts(core_box):
    """It is still dumpable while it waits for the source of a second credential."""
    late = {"hosts": ["api.test"], "from": {"command": ["/bin/sleep", "60"]}}
    policy = {**POLICY, "credentials": {**POLICY["credentials"], "LATE": late}}
    process = start(core_box, *core_box.run_line(policy, *WAITING))

    def source():
        return [pid for pid in processes_below(process) if process_name(pid) == "sleep"]

    (sleeper,) = wait_for(source, "the source")
    os.kill(processes_below(process)[0], signal.SIGXCPU)
    process.wait(PATIENCE)
    if process_name(sleeper) == "sleep":
        os.kill(sleeper, signal.SIGKILL)
    assert process.returncode == 128 + signal.SIGXCPU
    assert files_with_secret(core_box) == []
