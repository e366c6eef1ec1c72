"""A sandbox that stays running, with a shell in it that tests ask one thing after another."""

import itertools
import json
import shutil
import socketserver

from fault_sweep import EchoServer, is_in_a_library
from harness import BUILD, PATIENCE

SHELL = ["bash", "--norc", "-c", 'trap "" PIPE; while read -r l; do eval "$l"; echo "<$?>"; done']


class LineServer(EchoServer):
    """Repeats every line, for as long as the connection lasts."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                self.wfile.write(line)

    @property
    def host(self):
        return f"localhost:{self.port}"


class Sandbox:
    def __init__(self, box, policy="policy.yaml", *flags, before=(), **options):
        flags = ["--policy", policy, *flags] if policy else flags
        self.process = box.start(*before, box.exe, "run", *flags, "--", *SHELL, **options)
        self.is_up = self.ask("true") is not None

    def ask(self, script):
        """The script's output and status; None if the sandbox has ended."""
        try:
            self.process.stdin.write(f"{{ {script}; }} 2>/dev/null </dev/null\n")
            self.process.stdin.flush()
        except BrokenPipeError:
            return None
        output = ""
        for line in self.process.stdout:
            if line.endswith(">\n") and "<" in line:
                rest, _, status = line[:-2].rpartition("<")
                return output + rest, int(status)
            output += line
        return None

    def can(self, script):
        answer = self.ask(script)
        return answer is not None and answer[1] == 0

    def reads(self, path):
        return self.can(f"read -r line <'{path}'")

    def writes(self, path):
        return self.can(f"echo text >>'{path}'")

    def connect(self, server, fd):
        return self.can(f"exec {fd}<>/dev/tcp/127.0.0.1/{server.port}")

    def echoes(self, fd):
        return self.can(f"echo ping >&{fd} && read -r line <&{fd}")

    def reaches(self, server):
        exchange = "echo ping >&9 && read -r line <&9"
        return self.can(f"{{ {exchange}; }} 9<>/dev/tcp/127.0.0.1/{server.port}")

    def end(self):
        """The exit status and stderr."""
        _, errors = self.process.communicate()
        return self.process.returncode, errors


def running(box, **options):
    """The rows of `warden ps`."""
    result = box.warden("ps", "--json", **options)
    assert (result.returncode, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def change(box, command, *flags, policy="policy.yaml", status=0):
    """Runs `warden allow` or `warden revoke`."""
    result = box.warden(command, *(["--policy", policy] if policy else []), *flags)
    assert result.returncode == status, result.stdout + result.stderr
    return result


class UpdateProbe:
    """One host and one folder with a secret in it, granted and revoked together."""

    def __init__(self, box, server):
        self.box, self.server = box, server
        self.note = box.write("~/notes/a", "text\n")
        self.secret = box.write("~/notes/.env", "text\n")
        self.policy = box.policy("name: notes\n")

    def line(self, verb, *flags):
        grants = ["--net", self.server.host, "--read", self.note.parent]
        return [self.box.exe, verb, "--policy", self.policy, *grants, *flags]

    def tool(self, name):
        return shutil.copy(BUILD / "tests/support/faults" / name, self.box.root)

    def access(self, run):
        """Whether the run has the host and the folder; None if it has ended."""
        assert not run.reads(self.secret)
        access = run.reaches(self.server), run.reads(self.note)
        return access if run.can("true") else None

    def check_no_excess_access(self, run, label):
        """Allows and revokes. A fault may hit the call that looks, so only too much is wrong."""
        for verb in ("allow", "revoke"):
            result = self.box.host(*self.line(verb, "--once"))
            access = self.access(run) or (False, False)
            is_granted = (verb == "allow") == (result.returncode == 0)
            is_granted |= "did not confirm" in result.stderr or "being stopped" in result.stderr
            assert is_granted or not any(access), (label, verb, result.stdout, result.stderr)

    def sweep_calls(self, program, counts_the_start=False):
        """Fails each call of that program in turn, or of all for None. Returns how many."""
        box, tracer = self.box, self.tool("fail-call")
        errors, started = box.write("~/errors"), box.path("~/started")
        env = {"FAIL_IN": program, "FAIL_AFTER": None if counts_the_start else started}
        for number in itertools.count(1):
            started.unlink(missing_ok=True)
            with errors.open("w") as stderr:
                run = Sandbox(box, before=[tracer, str(number), SHELL[0]], stderr=stderr, env=env)
            started.touch()
            self.check_no_excess_access(run, number)
            is_past_the_end = "injected" not in errors.read_text()
            assert run.end()[0] in (0, 125), (number, errors.read_text())
            if is_past_the_end:
                return number - 1

    def check_outcome(self, run, verb, result):
        """Success means in force. Otherwise nothing has changed, or the run has been stopped."""
        # The answer to the command can come a moment before the sandbox is killed.
        if "being stopped" in result.stderr:
            run.process.wait(PATIENCE)
        access = self.access(run)
        if access is None:
            status, errors = run.end()
            is_excused = "Sanitizer" in errors and is_in_a_library(errors)
            assert is_excused or (status == 125 and "Sanitizer" not in errors), errors
        elif "did not confirm" in result.stderr:
            assert access in ((True, True), (False, False))
        else:
            is_granted = (verb == "allow") == (result.returncode == 0)
            assert access == (is_granted, is_granted), result.stdout + result.stderr
        return access
