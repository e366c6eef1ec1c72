"""Probes what a real sandbox can do to files, for the tests of secrets and protections."""

import json
import os
import signal
from contextlib import contextmanager
from pathlib import Path

from harness import PYTHON, wait_for

PROJECT = {"filesystem": {"write": ["."]}}
HOME = {"filesystem": {"write": ["~"]}}

# Evaluates one expression for each line, and answers with its value or the name of its errno.
AGENT = """
import errno, json, os, socket, sys
def read(path):
    with open(path) as file: return file.read()
def write(path):
    with open(path, "a"): return "written"
def listen(path):
    server = socket.socket(socket.AF_UNIX); server.bind(path); server.listen(); kept.append(server)
def connect(path):
    with socket.socket(socket.AF_UNIX) as client: client.connect(path); return "connected"
kept = []
for line in sys.stdin:
    try: answer = eval(line)
    except OSError as error: answer = errno.errorcode[error.errno]
    print(json.dumps(answer), flush=True)
"""


class Inside:
    """A running sandbox that does as it is told."""

    def __init__(self, box, policy, **options):
        self.box = box
        self.process = box.start(*box.run_line(policy, PYTHON, "-ISc", AGENT), **options)
        self.barriers = 0
        assert self("1") == 1

    def __call__(self, expression):
        self.process.stdin.write(expression + "\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)

    def call(self, function, *names):
        return self(f"{function}(*{[str(self.box.path(name)) for name in names]})")

    def read(self, name):
        return self.call("read", name)

    def write(self, name):
        return self.call("write", name)

    def rename(self, old, new):
        return self.call("os.rename", old, new)

    def settle(self):
        """Returns once the guard has dealt with all that has happened: events come in order."""
        self.barriers += 1
        barrier = self.box.write(f".env.barrier{self.barriers}")
        wait_for(lambda: self.box.records(action="mask", resource=str(barrier)), "the guard")

    def finish(self):
        """Ends the run, and returns its stderr."""
        _, errors = self.process.communicate("")
        assert self.process.returncode == 0, errors
        return errors


@contextmanager
def paused(inside):
    """Keeps the supervisor from seeing anything until all of it has happened."""
    inside.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: "(stopped)" in Path(f"/proc/{inside.process.pid}/status").read_text())
    yield
    inside.process.send_signal(signal.SIGCONT)


def save(box, name, contents):
    """Replaces a file as editors do."""
    box.write(f"{name}-draft".replace(".env", "env"), contents).rename(box.path(name))


def link(box, name, target):
    path = box.path(name)
    box.mkdir(path.parent)
    path.symlink_to(target)
    os.lchown(path, box.user.pw_uid, box.user.pw_gid)


def why(box, flag, name):
    """Whether `warden why` allows the access under the project's policy."""
    result = box.warden("why", "--policy", "policy.yaml", f"--{flag}", box.path(name))
    assert result.stdout.startswith(("allowed", "denied")), result.stderr
    return result.returncode == 0
