"""Being watched changes nothing: no EINTR, and signals, job control and errno as unconfined."""

import contextlib
import os
import re
import subprocess

import pytest
from harness import PYTHON
from outer_seccomp import refusing

# WARDEN_TEST_ROUNDS=100 is the long run.
ROUNDS = int(os.environ.get("WARDEN_TEST_ROUNDS", "2"))
LEVELS = [None, "off", "opens", "all"]

SHELL = 'for d in pk/*; do for f in $d/*.txt; do cat "$f" & done; done; wait'

# Handlers in %SIG have no SA_RESTART. Those of POSIX::sigaction would run at once, and crash Perl.
PERL = r"""
use POSIX; use Time::HiRes 'ualarm';
my ($signals, $wrong) = (0, 0);
$SIG{CHLD} = sub { $signals++ };
$SIG{ALRM} = sub { $signals++; ualarm(500) };
ualarm(500);
for my $i (1 .. 300) {
    POSIX::_exit(0) if $i % 10 == 0 && !fork;
    open(my $in, "<", "pk/1/a.txt") or $wrong++;
    open(my $out, ">", "out/$i") or $wrong++;
    mkdir("out/d") && rename("out/$i", "out/d/f") or $wrong++;
    unlink("out/d/f") && rmdir("out/d") or $wrong++;
    $wrong++ if stat("../notes/a.txt") || $! != ENOENT;
}
$SIG{ALRM} = "IGNORE";
print $signals ? "$wrong\n" : "no signal\n";
"""

# The C library's calls, since Python itself repeats most after EINTR.
PYTHON_CODE = """
import ctypes, errno, os, signal
libc = ctypes.CDLL(None, use_errno=True)
signals, wrong = [], 0
for number in signal.SIGCHLD, signal.SIGALRM:
    signal.signal(number, lambda *_: signals.append(1))
signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
for i in range(300):
    if i % 30 == 0 and not os.fork():
        os._exit(0)
    wrong += libc.close(libc.open(b"pk/1/a.txt", 0)) != 0
    wrong += libc.mkdir(b"out/d", 0o700) != 0
    wrong += libc.close(libc.creat(b"out/d/f", 0o600)) != 0
    wrong += libc.unlink(b"out/d/f") + libc.rmdir(b"out/d") != 0
    wrong += (libc.open(b"../notes/a.txt", 0), ctypes.get_errno()) != (-1, errno.ENOENT)
signal.setitimer(signal.ITIMER_REAL, 0)
print(wrong if signals else "no signal")
"""


def policy_for(level):
    policy = {"filesystem": {"read": ["./pk"], "write": ["./out"]}}
    return {**policy, "audit": {"files": level}} if level else policy


@contextlib.contextmanager
def load():
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as process:
        try:
            yield
        finally:
            process.kill()


def make_inputs(box):
    box.write("~/notes/a.txt")
    for number in range(100):
        box.write(f"pk/{number}/a.txt", f"{number}\n")


def run_inputs(box, policy):
    assert sorted(map(int, box.sh(policy, SHELL).stdout.split())) == list(range(100))
    for command in ["perl", "-e", PERL], [PYTHON, "-I", "-c", PYTHON_CODE]:
        result = box.run(policy, *command)
        assert result.stdout == "0\n", result.stderr


@pytest.mark.slow
def test_signals_never_fail_a_call(box, each_root):
    make_inputs(box)
    with load():
        for _ in range(ROUNDS):
            run_inputs(box, policy_for(None))
    assert box.records(type="file", resource=str(box.path("~/notes/a.txt")))


@pytest.mark.slow
@pytest.mark.parametrize("level", LEVELS[1:])
def test_nor_at_any_other_level(box, level):
    make_inputs(box)
    run_inputs(box, policy_for(level))


@pytest.mark.slow
def test_nor_in_a_trace(box):
    make_inputs(box)
    result = box.warden("trace", "--", "sh", "-c", SHELL)
    assert sorted(map(int, result.stdout.split())) == list(range(100))


PROCESSES = """
import ctypes, os, select, signal, subprocess, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)

child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
for number, option in (signal.SIGSTOP, os.WUNTRACED), (signal.SIGCONT, os.WCONTINUED):
    child.send_signal(number)
    print(hex(os.waitpid(child.pid, option)[1]))
child.terminate()
print(child.wait(), [subprocess.call(["sh", "-c", end]) for end in ("exit 7", "kill -KILL $$",
    "kill -TRAP $$", "kill -SYS $$", "trap 'exit 3' USR1; kill -USR1 $$")])

# An ignored signal must not end a wait.
reader, writer = os.pipe()
poller = select.epoll()
poller.register(reader, select.EPOLLIN)
def wait_until_asleep():
    while open(f"/proc/{os.getppid()}/stat").read().split()[2] != "S":
        time.sleep(0.01)
if not os.fork():
    for number in signal.SIGCHLD, signal.SIGWINCH, signal.SIGPIPE:
        wait_until_asleep()
        os.kill(os.getppid(), number)
    wait_until_asleep()
    os._exit(os.write(writer, b"x"))
ready = libc.epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, -1)
print(ready if os.uname().machine == "x86_64" else "elsewhere, EINTR is a known limit")

for attempt in (lambda: os.mkdir("out"), lambda: os.rmdir("out/none"), lambda: os.mkdir("out/a/b"),
                lambda: open("out", "w"), lambda: os.listdir("/etc/passwd")):
    try: attempt()
    except OSError as error: print(error.errno)

sys.stdout.flush()
threading.Thread(target=os.execv, args=("/bin/sh", ["sh", "-c", "echo >out/f; exit 9"])).start()
signal.pause()
"""


def test_processes_behave_as_unconfined(box, each_root):
    box.mkdir("out")
    command = [PYTHON, "-I", "-c", PROCESSES]
    outside = box.host(*command)
    inside = box.run({"filesystem": {"write": ["."]}}, *command)
    assert (inside.returncode, inside.stdout) == (9, outside.stdout), inside.stderr


def test_doctor_says_whether_there_is_fuse(box, each_root):
    result = box.warden("doctor")
    assert result.returncode == 0
    assert re.search(r"(\w+) +FUSE", result.stdout)[1] == ("ok" if each_root else "limited")
    assert ("/dev/fuse" in result.stdout) != each_root
    root = box.run({}, "stat", "-f", "-c", "%T", "/").stdout
    assert root.startswith("fuse" if each_root else "tmpfs")


def test_the_fuse_root_shows_what_the_tmpfs_would(each_box):
    box = each_box
    box.write("data/a.txt")
    script = """find / -xdev -printf '%p %y %l\\n' | sort; stat -c '%a %u' / ~ /etc/passwd
                cat /etc/passwd /etc/services; touch /new ~/new /etc/passwd; mkdir /new"""
    policy = {"filesystem": {"read": ["./data"]}}
    fuse = box.sh(policy, script, stderr=subprocess.STDOUT).stdout
    tmpfs = box.sh({**policy, "audit": {"files": "all"}}, script, stderr=subprocess.STDOUT).stdout
    assert fuse == tmpfs and "/etc/passwd f" in fuse


def test_the_sandbox_ends_while_its_lookups_wait(box):
    box.write("~/notes/a.txt")
    script = "for i in 1 2 3 4; do while :; do test -e ~/notes/a.txt; done & done; echo up; read x"
    for end in "exit", "kill":
        process = box.start(*box.run_line({}, "sh", "-c", script), stderr=subprocess.DEVNULL)
        assert process.stdout.readline() == "up\n"
        process.kill() if end == "kill" else process.stdin.close()
        assert process.stdout.read() == ""
        assert process.wait() == (-9 if end == "kill" else 1)


@pytest.mark.parametrize("access", ["read", "write"])
def test_a_denial_is_logged_where_process_vm_readv_is_refused(box, access):
    path = box.write("~/data/a.txt")
    line = box.run_line({"filesystem": {access: ["~/data"]}}, "rm", "-f", path)
    result = box.host(*refusing("process_vm_readv"), *line)
    assert path.exists() == (access == "read"), result.stderr
    denied = [r["resource"] for r in box.records(type="file", action="write", allowed=False)]
    assert denied == ([str(path)] if access == "read" else [])
