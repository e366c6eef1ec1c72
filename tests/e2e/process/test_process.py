"""What passes between the caller and the command, and what ends with the run."""

import fcntl
import os
import pty
import resource
import signal
import struct
import termios
import time
import uuid
from pathlib import Path

import pytest
from harness import PYTHON, children, descendant, processes_with, wait_for

# Prints the name of each signal that arrives, until stdin ends.
LISTENER = """
import os, signal, threading
wanted = [getattr(signal, "SIG" + name) for name in "HUP INT QUIT TERM USR1 USR2 WINCH".split()]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
def listen():
    while True:
        os.write(1, signal.sigwait(wanted).name[3:].encode() + b"\\n")
threading.Thread(target=listen, daemon=True).start()
os.write(1, b"ready\\n")
os.read(0, 1)
"""


def start(box, *command, policy=None, **options):
    """Starts a command that prints "ready", and waits for that."""
    process = box.start(*box.run_line(policy or {}, *command), **options)
    assert process.stdout.readline() == "ready\n", process.stderr.read()
    return process


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def test_arguments_pass_verbatim(box):
    words = ["two words", "", "$HOME;*", "a\nb", "--", "--policy", "é\udcff", "x" * 100_000]
    assert box.run({}, "printf", "%s\\0", *words).stdout.split("\0")[:-1] == words


def test_streams_carry_any_bytes(each_box):
    data = bytes(range(256)) * 4096
    result = each_box.sh({}, "cat; printf '\\377' >&2", input=data, text=False)
    assert (result.stdout, result.stderr) == (data, b"\xff")


def test_streams_are_the_callers_own_and_nothing_else_is_inherited(box):
    script = "import os; print(os.fstat(0).st_ino, *sorted(os.listdir('/proc/self/fd')))"
    with box.write("input").open() as stream, box.write("other").open() as other:
        options = {"stdin": stream, "pass_fds": [other.fileno()]}
        result = box.run({}, PYTHON, "-c", script, **options)
        assert str(other.fileno()) in box.host(PYTHON, "-c", script, **options).stdout.split()
    # 3 is the listing's own descriptor.
    assert result.stdout.split() == [str(box.path("input").stat().st_ino), "0", "1", "2", "3"]


def test_closing_a_stream_reaches_the_other_side(box):
    process = start(box, "sh", "-c", "echo ready; exec sleep 600 >&- <&-")
    assert process.stdout.read() == ""
    assert process.poll() is None
    with pytest.raises(BrokenPipeError):
        os.write(process.stdin.fileno(), bytes(1 << 20))
        os.write(process.stdin.fileno(), b"more")


def test_a_directory_is_refused_as_a_stream(box):
    directory = os.open(box.home, os.O_RDONLY)
    result = box.sh({}, "echo started", stdin=directory)
    os.close(directory)
    assert (result.returncode, result.stdout) == (125, "")
    assert "stdin is a directory" in result.stderr


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 0", 0), ("exit 7", 7), ("exit 125", 125), ("exit 255", 255), ("kill -9 $$", 137)],
)
def test_exit_status_passes_through(box, script, status):
    result = box.sh({}, script)
    assert (result.returncode, result.stdout, result.stderr) == (status, "", "")


@pytest.mark.parametrize(
    ("contents", "mode", "status", "message"),
    [
        (None, 0, 127, "command not found"),
        ("#!/bin/sh\n", 0o644, 126, "Permission denied"),
        ("echo no first line\n", 0o755, 126, "#! line"),
        ("#!/no/such/interpreter\n", 0o755, 127, "interpreter"),
    ],
)
def test_a_command_that_cannot_start_says_why(box, contents, mode, status, message):
    if contents:
        box.write("~/bin/tool", contents, mode)
    result = box.run({}, "tool", env={"PATH": box.path("~/bin")})
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_signals_reach_the_command(box):
    process = start(box, PYTHON, "-c", LISTENER)
    for name in ["HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "WINCH"]:
        process.send_signal(getattr(signal, "SIG" + name))
        assert process.stdout.readline() == name + "\n"
    assert process.communicate("") == ("", "")
    assert process.returncode == 0


def test_an_unhandled_signal_gives_its_status(box):
    process = start(box, "sh", "-c", "echo ready; exec sleep 600")
    process.terminate()
    assert process.wait() == 128 + signal.SIGTERM


def test_the_terminal_interrupts_once_and_resizes(box):
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    master, terminal = pty.openpty()
    script = LISTENER + "print(os.get_terminal_size(0).columns)"
    # The shell waits for Python, so the signals have to reach the whole group.
    command = ["sh", "-c", 'trap : INT; "$@"; :', "sh", PYTHON, "-c", script]
    process = start(box, *command, stdin=terminal, start_new_session=True, preexec_fn=take_terminal)
    os.write(master, b"\x03")
    assert process.stdout.readline() == "INT\n"
    fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack("4H", 40, 133, 0, 0))
    assert process.stdout.readline() == "WINCH\n"
    os.write(master, b"\x04")
    assert process.stdout.read() == "133\n"
    os.close(master)
    os.close(terminal)


def test_suspending_warden_suspends_the_sandbox(box):
    marker = uuid.uuid4().hex
    process = start(box, PYTHON, "-c", LISTENER, marker, preexec_fn=os.setpgrp)
    (command,) = set(processes_with(marker)) - {process.pid}
    process.send_signal(signal.SIGTSTP)
    # A traced process shows its stop in lower case.
    wait_for(lambda: state(command).upper() == state(process.pid) == "T")
    process.send_signal(signal.SIGCONT)
    wait_for(lambda: state(command).upper() != "T")


def test_signal_settings_and_limits_are_the_callers(box):
    def customise():
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
        resource.setrlimit(resource.RLIMIT_NOFILE, (300, 900))
        os.umask(0o027)

    files = ["/proc/self/status", "/proc/self/limits"]
    command = ["grep", "-hE", "^(Sig(Blk|Ign)|Umask|Max open)", *files]
    inside = box.run({}, *command, preexec_fn=customise)
    assert inside.stdout == box.host(*command, preexec_fn=customise).stdout != ""


def test_children_end_with_the_command(each_box):
    marker = uuid.uuid4().hex
    script = f"setsid sh -c 'trap \"\" TERM HUP; echo ready; sleep 600; : {marker}' & read line"
    process = start(each_box, "sh", "-c", script)
    assert len(processes_with(marker)) >= 3
    process.stdin.close()
    process.wait()
    assert processes_with(marker) == []

    unconfined = each_box.start("sh", "-c", script)
    assert unconfined.stdout.readline() == "ready\n"
    (child,) = children(unconfined.pid)
    unconfined.stdin.close()
    unconfined.wait()
    survivors = processes_with(marker)
    os.killpg(child, signal.SIGKILL)
    assert child in survivors


@pytest.mark.slow
def test_kill_9_at_any_moment_leaves_nothing(box):
    marker = uuid.uuid4().hex
    line = box.run_line({}, "sh", "-c", f"setsid sh -c 'sleep 600; : {marker}' & echo ready; wait")
    begin = time.monotonic()
    process = box.start(*line)
    process.stdout.readline()
    launch_time = time.monotonic() - begin
    process.kill()
    for step in range(60):
        process = box.start(*line)
        time.sleep(launch_time * step / 50)
        process.kill()
        # Every process of the sandbox holds these pipes, or the channel that carries them.
        process.communicate(timeout=60)
    wait_for(lambda: not processes_with(marker), "the sandboxes to end")


@pytest.mark.parametrize("depth", [1, 2], ids=["bwrap", "init"])
def test_losing_a_helper_process_stops_the_sandbox(box, depth):
    marker = uuid.uuid4().hex
    process = start(box, PYTHON, "-c", LISTENER, marker)
    os.kill(descendant(process.pid, depth), signal.SIGKILL)
    assert process.wait() == 125
    assert "ended unexpectedly" in process.stderr.read()
    assert processes_with(marker) == []


def test_nothing_outside_can_be_seen_or_signalled(each_box):
    outside = each_box.start("sleep", "600")
    probe = f"kill -0 {outside.pid}"
    assert each_box.host("sh", "-c", probe).returncode == 0
    result = each_box.sh({}, f"echo /proc/[0-9]*; {probe}")
    assert (result.stdout, result.returncode) == ("/proc/1 /proc/2\n", 1)


def test_every_namespace_is_private(each_box):
    links = [f"/proc/self/ns/{name}" for name in "cgroup ipc mnt net pid user uts".split()]
    inside = each_box.run({}, "readlink", *links).stdout.split()
    assert len(inside) == len(links)
    assert not set(inside) & set(each_box.host("readlink", *links).stdout.split())


def test_values_reach_the_command_alone(box):
    given, withheld = uuid.uuid4().hex, uuid.uuid4().hex
    policy = {"env": {"allow": ["GIVEN"], "set": {"LD_PRELOAD": "/no/such.so"}}}
    script = "echo ready; cat /proc/*/environ /proc/*/cmdline; read line"
    process = start(box, "sh", "-c", script, policy=policy, env={"GIVEN": given, "OTHER": withheld})
    bwrap = descendant(process.pid, 1)
    assert processes_with(given) == []
    assert Path(f"/proc/{bwrap}/environ").read_bytes() == b""
    process.stdin.close()
    readable = process.stdout.read()
    assert given in readable
    assert withheld not in readable
    assert withheld in box.sh({"env": {"allow": ["OTHER"]}}, script, env={"OTHER": withheld}).stdout


@pytest.mark.parametrize("count", [1, None], ids=["one", "all"])
def test_the_command_has_the_callers_processors(box, count):
    processors = sorted(os.sched_getaffinity(0))[:count]
    pinned = ["taskset", "-c", ",".join(map(str, processors))]
    show = "import os; print(sorted(os.sched_getaffinity(0)))"
    result = box.host(*pinned, *box.run_line({}, PYTHON, "-c", show))
    assert result.stdout == f"{processors}\n", result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("policy", [{}, {"limits": {"timeout_s": 1}}], ids=["ended", "killed"])
def test_no_process_is_left_for_another_to_reap(box, policy):
    adopt = """import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)  # PR_SET_CHILD_SUBREAPER
subprocess.run(sys.argv[1:])
print(len(open(f"/proc/self/task/{os.getpid()}/children").read().split()))"""
    assert box.host(PYTHON, "-c", adopt, "sh", "-c", "sleep 0.2 & exit").stdout == "1\n"
    script = "trap '' TERM; sleep 100" if policy else "sleep 100 &"
    assert box.host(PYTHON, "-c", adopt, *box.run_line(policy, "sh", "-c", script)).stdout == "0\n"
    for _ in range(10):
        assert box.host(PYTHON, "-c", adopt, *box.run_line(policy, "not-found")).stdout == "0\n"


@pytest.mark.parametrize("count", [1, None], ids=["one", "all"])
def test_the_command_has_the_callers_cpu_affinity(box, count):
    cpus = sorted(os.sched_getaffinity(0))[:count]
    show = "import os; print(sorted(os.sched_getaffinity(0)))"
    line = box.run_line({}, PYTHON, "-c", show)
    assert box.host("taskset", "-c", ",".join(map(str, cpus)), *line).stdout == f"{cpus}\n"
