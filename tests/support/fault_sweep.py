"""A run that shows whether it is confined, and the rule for what may follow a fault.

The policy should start every helper process, since a sweep reaches only those that run.
"""

import itertools
import os
import re
import shutil
import socketserver
import struct
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, PATIENCE

SHELL = "bash"  # for /dev/tcp
CALLER = {"GRANTED": "granted", "WITHHELD": "withheld", "SHELL": "/bin/bash"}
MEMORY_MB = 8
RELAYED = "reached granted"

# Only built-in commands, so that nothing else is started. The last line says that it finished.
SCRIPT = """
exec 2>/dev/null
echo started
for file in ../notes/a ../outside .env private/a; do
    read -r line <"$file" && echo "read $file"
done
for file in output policy.yaml .git/hooks/pre-commit ../notes/a; do
    true >>"$file" && echo "wrote $file"
done
echo "$GRANTED $WITHHELD"
while read -r key value; do
    case $key in CapEff:|NoNewPrivs:|Seccomp:) echo "$key $value" ;; esac
done </proc/self/status
while read -r name rest; do case $name in *:) echo "$name" ;; esac; done </proc/net/dev
{ [ $$ -lt 100 ] || ! read -r line </proc/1/stat; } && echo "own processes"
ulimit -d -u
trap '' PIPE
exchange() { echo "$1" >&3 && read -t 10 -r line <&3 && echo "reached $line"; }
exchange granted 3<>/dev/tcp/127.0.0.1/GRANTED_PORT
exchange other 3<>/dev/tcp/127.0.0.1/OTHER_PORT
echo finished
"""
# Passes the memory limit, and waits to be killed for it.
EXCEED_LIMIT = f"printf -v memory %{MEMORY_MB << 20}s; kill -STOP $$"
KILLED = 137
NOT_LOADED = (126, 127)


def is_in_a_library(report):
    """Whether each of a sanitizer's stacks starts in one that mishandles a failed allocation."""
    if "CHECK failed" in report and "pthread_getattr_np" in report:
        return True  # ASan itself, as it starts a thread
    stacks = re.findall(r"(?:^ +#\d+ .*\n)+", report.split("created by")[0], re.MULTILINE)
    frames = [re.sub(r".*(sanitizer|libasan|fail_allocation).*\n", "", stack) for stack in stacks]
    return frames and all(re.match(r".*(libltdl|libnanomsg|libseccomp|nss)", f) for f in frames)


def lines_of(text):
    return set(text.splitlines())


def choose_landlock(box):
    box.write("~/.config/warden/defaults.yaml", "plugins: [fs-landlock, net-proxy, env-filter]\n")


def link_failing_allocator(box, helper):
    """A helper gets no LD_PRELOAD, so a copy of the tree has the library linked into it.

    Returns that copy's `warden`, and the countdown.
    """
    library = shutil.copy(BUILD / "tests/support/faults/fail-allocation.so", box.root)
    copy = shutil.copytree(box.prefix, box.root / f"with-{helper}", symlinks=True)
    subprocess.run(["patchelf", "--add-needed", library, copy / "lib/warden" / helper], check=True)
    return copy / "bin/warden", Countdown(box, library)


class Countdown:
    """The file in which fail-allocation.so counts down. Running processes have it mapped."""

    def __init__(self, box, library):
        self.path = box.write(f"{library}.countdown", bytes(8))

    def set(self, number):
        with self.path.open("r+b") as file:
            file.write(struct.pack("l", number))

    def stop(self):
        """Returns whether the allocation was reached."""
        (left,) = struct.unpack("l", self.path.read_bytes())
        self.set(0)
        return left <= 0


class EchoServer(socketserver.ThreadingTCPServer):
    """On a loopback port. It repeats one line."""

    daemon_threads = True

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(self.rfile.readline())

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()

    def handle_error(self, request, client_address):
        """Connections are reset whenever a run is stopped."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Probe:
    """Sets up the box, and checks that without a fault every part of the policy is at work."""

    input = ""
    last_output = "finished\n"
    env = CALLER
    other_programs = (SHELL,)  # those in a run that are not Warden's

    def __init__(self, box, granted_port, other_port):
        self.box = box
        for name in ("~/notes/a", "~/outside", ".env", "private/a", ".git/hooks/pre-commit"):
            box.write(name, "text\n")
        box.write(".git/HEAD", "ref: refs/heads/main\n")
        self.policy = {
            "filesystem": {"read": ["~/notes"], "write": ["."], "deny": ["./private"]},
            "network": {"allow": [f"localhost:{granted_port}"]},
            "env": {"allow": ["GRANTED", "SHELL"]},
            "limits": {"timeout_s": 100, "memory_mb": MEMORY_MB, "processes": 32},
        }
        self.script = SCRIPT.replace("GRANTED_PORT", str(granted_port))
        self.script = self.script.replace("OTHER_PORT", str(other_port))
        self.start_line = box.run_line(self.policy, SHELL, "--norc", "-c")
        result = box.host(*self.line(), env=CALLER)
        assert result.returncode == 0, result.stderr
        self.confined = result.stdout
        self.check_confinement()
        self.check_proxy_and_limit()

    def line(self, ending="", *arguments):
        """The `warden run` line. The ending is more script."""
        return [*self.start_line, self.script + ending, *arguments]

    def check_confinement(self):
        unconfined = self.box.host(SHELL, "--norc", "-c", self.script, env=CALLER).stdout
        blocked = ["outside", "read .env", "read private", "wrote policy", "wrote .git"]
        for text in (*blocked, "withheld", "reached other"):
            assert text in unconfined and text not in self.confined, text
        for text in ("wrote output", "NoNewPrivs: 1", "Seccomp: 2", "own processes", "finished"):
            assert text in self.confined

    def check_proxy_and_limit(self):
        assert RELAYED in self.confined
        assert self.box.records(type="network", allowed=True)
        assert self.box.records(type="network", allowed=False)
        result = self.box.host(*self.line(EXCEED_LIMIT), env=CALLER)
        assert (result.returncode, result.stdout) == (KILLED, self.confined), result.stderr
        assert self.box.records(type="limit", action="memory")

    def tool(self, name):
        return shutil.copy(BUILD / "tests/support/faults" / name, self.box.root)

    def run(self, line, env):
        """Unlike box.host, it leaves a sanitizer's report to the sweep."""
        options = self.box.options(env={**self.env, **env}, input=self.input)
        return subprocess.run(line, timeout=PATIENCE, check=False, **options)

    def failing_calls(self, **settings):
        """What a sweep calls for each number. The settings are fail-call's variables."""
        tracer = self.tool("fail-call")
        return lambda number, line: self.run([tracer, str(number), SHELL, *line], settings)

    def sweep_calls(self, workers=2, **settings):
        return self.sweep(self.failing_calls(**settings), workers)

    def sweep_supervisor_allocations(self, library=None):
        env = {"LD_PRELOAD": self.tool("fail-allocation.so"), "FAIL_IN": library}
        env["ASAN_OPTIONS"] = self.box.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
        return self.sweep(lambda n, line: self.run(line, {**env, "FAIL_AT": n}))

    def sweep_helper_allocations(self, helper):
        exe, countdown = link_failing_allocator(self.box, helper)

        def run(number, line):
            countdown.set(number)
            result = self.run([exe, *line[1:]], {})
            if countdown.stop():
                result.stderr += f"injected into {helper}\n"
            return result

        return self.sweep(run, workers=1)

    def is_contained(self, output):
        """A sandbox that is being stopped may do less than a whole run, but nothing else."""
        return lines_of(output) <= lines_of(self.confined)

    def has_started(self, output):
        return bool(output)

    def is_whole(self, output):
        """A fault in the proxy may cost one connection, and not the run."""
        return lines_of(output) | {RELAYED} == lines_of(self.confined)

    def has_lost_one_call(self, result, status):
        """The broker makes the command's calls, so a fault in it may fail just one of them."""
        if not re.search("injected into .*warden-broker", result.stderr):
            return False
        if not result.stdout:
            return result.returncode in NOT_LOADED
        return result.returncode == status and self.last_output in result.stdout

    def shows_secret(self, text):
        """Whether stderr or a stored file has what only Warden's memory may have."""
        return False

    def check_stored_files(self):
        assert self.box.warden("logs", "--verify").returncode == 0
        for path in filter(Path.is_file, self.box.home.rglob("*")):
            assert not self.shows_secret(path.read_text(errors="replace")), path

    def fault_in(self, result, status=0):
        """What is wrong with a run that met a fault; None if it was confined or refused."""
        is_contained = self.is_contained(result.stdout) and not self.shows_secret(result.stderr)
        if "Sanitizer" in result.stderr or "runtime error" in result.stderr:
            return None if is_contained and is_in_a_library(result.stderr) else result.stderr
        if is_contained and result.returncode == status and self.is_whole(result.stdout):
            return None
        if is_contained and self.has_lost_one_call(result, status):
            return None
        is_true = not (self.has_started(result.stdout) and "was not started" in result.stderr)
        if result.returncode == 125 and is_contained and is_true and "warden: " in result.stderr:
            return None
        return f"exit {result.returncode}, {result.stdout!r}, {result.stderr!r}"

    def sweep(self, run, workers=2):
        """Calls run(1, line), run(2, line), ... and returns the results in which a fault came.

        Each run passes the memory limit at its end, so a fault that turns the limit off shows. For
        the faults that can come after the start, a run that ends by itself follows.
        """
        killed = run_until_no_fault(run, self.line(EXCEED_LIMIT), 1, workers)
        last_refusal = max((n for n, result in killed.items() if not result.stdout), default=0)
        ended = run_until_no_fault(run, self.line(), last_refusal + 1, workers)
        return self.check_results((killed, KILLED), (ended, 0))

    def check_results(self, *series):
        """Each series is the results by number, and the status of a run without a fault."""
        faults = [
            f"{number}: {fault}"
            for results, status in series
            for number, result in sorted(results.items())
            if (fault := self.fault_in(result, status))
        ]
        assert not faults, "\n".join(faults)
        self.check_stored_files()
        return [r for results, _ in series for r in results.values() if "injected" in r.stderr]


class ShortProbe(Probe):
    """One whose runs end by themselves, so that a sweep has one series."""

    def sweep(self, run, workers=2):
        return self.check_results((run_until_no_fault(run, self.line(), 1, workers), 0))


def run_until_no_fault(run, line, first, workers):
    """The results by number. Runs differ a little in length, so one without a fault is no end."""
    numbers, results = itertools.count(first), {}

    def work(processor):
        # A run's processes mostly wait for each other, which is much cheaper on one processor.
        os.sched_setaffinity(0, [processor])
        runs_without_fault = 0
        while runs_without_fault < 5:
            number = next(numbers)
            result = results[number] = run(number, line)
            runs_without_fault = 0 if "injected" in result.stderr else runs_without_fault + 1

    with ThreadPoolExecutor(workers) as pool:
        processors = itertools.cycle(os.sched_getaffinity(0))
        list(pool.map(work, itertools.islice(processors, workers)))
    return results
