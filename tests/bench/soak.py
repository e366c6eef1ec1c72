"""Keeps real servers busy on both backends. Warden's memory, descriptors and mounts must stay flat.

Usage: soak.py [SECONDS]
"""

import collections
import json
import os
import shutil
import sys
import time
from pathlib import Path

from bench_support import INITIALIZE, kilobytes, new_box

# isort: split
import mcp_client
import testnet
from harness import descendants, process_name
from mcp_peers import notification, request
from mock_api import MockApi

BACKENDS = ("fs-bwrap", "fs-landlock")
SAMPLES = 10
PAUSE_SECONDS = 0.5  # between rounds
ROUNDS_PER_CHANGE = 8
# A run remembers each distinct grant, and each distinct denial up to 16 MiB. So their names repeat.
NAMES = 5
VARIABLE, TOKEN = "GITHUB_PERSONAL_ACCESS_TOKEN", "ghp_Fake0Token1For2Tests3Only4aBcDeFgHiJk"
API, DATABASE = "api.github.com", "db.test"


class Server:
    """One of @modelcontextprotocol's, behind the MCP filter and with a credential."""

    def __init__(self, box, api, backend, name, *arguments, **policy):
        self.box, self.name, self.calls = box, f"{backend}-{name}", 0
        policy |= {
            "name": self.name,
            "plugins": [backend, "net-proxy", "env-filter"],
            "network": {"allow": [API, DATABASE]},
            "credentials": {VARIABLE: {"hosts": [API]}},
            "mcp": {"tools": {"allow": ["*"], "deny": ["move_file"]}, "pin": True},
        }
        self.policy = box.policy(policy, f"~/policies/{self.name}.yaml")
        line = [box.exe, "run", "--policy", self.policy, "--", *mcp_client.server(name, *arguments)]
        self.process = box.start(*line, env={**api.trust, VARIABLE: TOKEN}, stderr=None)
        self.ask(json.loads(INITIALIZE))
        self.send(notification("notifications/initialized"))
        assert self.has_tools()

    def send(self, message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def ask(self, message):
        self.send(message)
        while "id" not in (reply := json.loads(line := self.process.stdout.readline())):
            continue
        assert TOKEN not in line
        return reply

    def request(self, method, **params):
        self.calls += 1
        self.last_reply = self.ask(request(self.calls, method, **params))
        return self.last_reply.get("result")

    def has_tools(self):
        return bool(self.request("tools/list")["tools"])

    def call(self, tool, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        return result is not None and not result.get("isError")

    def change(self, verb, *grants):
        result = self.box.warden(verb, "--policy", self.policy, *grants)
        assert result.returncode == 0, result.stdout + result.stderr

    def usage(self):
        """The anonymous kB of each program but the server, their descriptors, and the mounts."""
        usage = collections.Counter()
        for pid in (self.process.pid, *descendants(self.process.pid)):
            if (name := process_name(pid)) == "node":
                usage["mounts"] = Path(f"/proc/{pid}/mountinfo").read_text().count("\n")
            else:
                usage[name] += kilobytes(pid, "Anonymous")
                usage["descriptors"] += len(os.listdir(f"/proc/{pid}/fd"))
        return usage


class Workload:
    """Three servers on one backend."""

    def __init__(self, box, api, backend, database_url):
        self.box, self.api = box, api
        self.project = box.mkdir(f"~/{backend}")
        grant = {"write": [str(self.project)]}
        self.files = Server(box, api, backend, "filesystem", self.project, "/", filesystem=grant)
        self.github = Server(box, api, backend, "github")
        self.database = Server(box, api, backend, "postgres", database_url)
        self.servers = [self.files, self.github, self.database]

    def reads(self, path):
        return self.files.call("read_text_file", path=str(path))

    def reaches_api(self, number):
        self.api.take()
        return self.github.call("get_issue", owner="acme", repo="birds", issue_number=number)

    def make_calls(self, number):
        note = str(self.project / f"note-{number % 100}")
        assert self.files.call("write_file", path=note, content="text") and self.reads(note)
        assert not self.files.call("write_file", path=f"/usr/{number % NAMES}", content="")
        assert not self.files.call("move_file", source=note, destination=f"{note}.moved")
        assert self.database.call("query", sql="select 1")
        assert self.reaches_api(number)
        assert [seen.headers["Authorization"] for seen in self.api.take()] == [f"Bearer {TOKEN}"]

    def change_files_on_the_host(self, number):
        self.box.write(self.project / "draft", "TOKEN=x").rename(self.project / ".env")
        self.box.write(self.project / f"build-{number}/app/.env", "TOKEN=x")
        if number:
            shutil.rmtree(self.project / f"build-{number - 1}")

    def change_folders(self, number):
        names = (f"read-{number % NAMES}", f"write-{number % NAMES}")
        notes = [self.box.write(f"~/granted/{name}/note", "text") for name in names]
        secret = self.box.write(notes[0].with_name(".env"), "TOKEN=x")
        folders = ["--read", notes[0].parent, "--write", notes[1].parent]
        self.files.change("allow", *folders)
        assert all(map(self.reads, notes)) and not self.reads(secret)
        self.files.change("revoke", *folders)
        assert not self.reads(notes[0]) and not self.reads(self.project / ".env")
        shutil.rmtree(self.box.path("~/granted"))

    def change_hosts(self, number):
        self.github.change("allow", "--net", f"host-{number % NAMES}.test")
        self.github.change("revoke", "--net", f"host-{number % NAMES}.test")
        self.github.change("revoke", "--once", "--net", API)
        assert not self.reaches_api(number)
        self.github.change("allow", "--once", "--net", API)

    def run_round(self, number):
        self.change_files_on_the_host(number)
        self.make_calls(number)
        if (number + 1) % ROUNDS_PER_CHANGE == 0:
            self.change_folders(number)
            self.change_hosts(number)
            assert all(server.has_tools() for server in self.servers)


def growth(early, late):
    """The figures of one server that have not stayed flat."""
    slack = {"mounts": 0, "descriptors": 2}
    limits = {key: early[key] + slack.get(key, early[key] // 10 + 32) for key in late}
    return {key: (early[key], late[key]) for key in late if late[key] > limits[key]}


def soak(box, net, seconds):
    api = MockApi(net, API)
    api.fallback = lambda request: request.reply({"title": request.headers["Authorization"]})
    net.names[DATABASE] = [testnet.PUBLIC]
    url = f"postgres://test@{DATABASE}:{net.postgres()}/postgres"
    workloads = [Workload(box, api, backend, url) for backend in BACKENDS]
    servers = [server for workload in workloads for server in workload.servers]
    samples, rounds = [], 0
    for _ in range(SAMPLES):
        end = time.monotonic() + seconds / SAMPLES
        # Each sample follows a change, which has closed the connection to the API.
        while time.monotonic() < end or rounds % ROUNDS_PER_CHANGE:
            for workload in workloads:
                try:
                    workload.run_round(rounds)
                except AssertionError:
                    print(
                        rounds, *(f"{s.name}: {s.last_reply}" for s in workload.servers), sep="\n"
                    )
                    raise
            rounds += 1
            time.sleep(PAUSE_SECONDS)
        samples.append({server.name: server.usage() for server in servers})
        print(f"{rounds} rounds, {sum(server.calls for server in servers)} calls")
        for name, usage in samples[-1].items():
            print(f"  {name}:", *(f"{key}={usage[key]}" for key in sorted(usage)), flush=True)
    grown = {name: growth(early, samples[-1][name]) for name, early in samples[1].items()}
    assert not any(grown.values()), grown
    assert box.warden("logs", "--verify").returncode == 0
    assert not any(TOKEN in log.read_text() for log in box.state.glob("audit*.jsonl*"))


mcp_client.node_root()
with new_box() as fresh_box, testnet.enter() as network:
    soak(fresh_box, network, int(sys.argv[1]) if sys.argv[1:] else 1800)
