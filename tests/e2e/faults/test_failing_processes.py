"""Kills each of Warden's processes at random moments, and runs it with too few descriptors."""

import contextlib
import os
import random
import resource
import signal
import time

import pytest
from credential_fault_probe import CredentialProbe
from fault_sweep import CALLER, EXCEED_LIMIT, KILLED, SHELL
from harness import PATIENCE, QUICK, descendants, process_name, processes_with, wait_for
from live_sandbox import running
from mcp_fault_probe import McpProbe
from mcp_peers import ALLOW_ALL, as_line, request
from open_fault_probe import OpenProbe

KILLS = 5 if QUICK else 40
# Leaves a child behind, and waits.
KEEP_RUNNING = "(kill -STOP $BASHPID) & read line"


def processes_of(supervisor):
    """All but the command's, by (name, how many before it have that name)."""
    found, names = {}, []
    for pid in (supervisor, *descendants(supervisor)):
        if (name := process_name(pid)) not in (None, SHELL):
            found[name, names.count(name)] = pid
            names.append(name)
    return found


def start(box, probe):
    process = box.start(*probe.line(KEEP_RUNNING, f"{box.root.name}-command"), env=probe.env)
    process.stdin.write(probe.input)
    process.stdin.flush()
    return process


def kill_and_check(box, probe, victim, delay):
    process = start(box, probe)
    time.sleep(delay)
    while victim not in (processes := processes_of(process.pid)):
        assert process.poll() is None, process.stderr.read()
    output, errors = kill(box, process, processes, victim)
    assert probe.is_contained(output) and not probe.shows_secret(errors)


def kill(box, process, processes, victim):
    """Checks that the whole run ends, and returns its output and its errors."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(processes[victim], signal.SIGKILL)
    process.wait(PATIENCE)
    wait_for(lambda: not any(map(process_name, processes.values())), f"the others after {victim}")
    for marker in (f"{box.root.name}-command", str(box.prefix)):
        wait_for(lambda marker=marker: not processes_with(marker), f"the sandbox after {victim}")
    output, errors = process.communicate(timeout=PATIENCE)
    is_supervisor = processes[victim] == process.pid
    assert process.returncode == (-signal.SIGKILL if is_supervisor else 125), (victim, errors)
    return output, errors


def kill_at_random(box, probe, kills):
    began = time.monotonic()
    process = start(box, probe)
    assert any(probe.last_output in line for line in process.stdout)
    duration = time.monotonic() - began
    victims = [key for key in processes_of(process.pid) if key[0] not in probe.other_programs]
    process.communicate("\n")
    assert len(victims) >= 3

    moments = random.Random(0)
    for victim in victims:
        for _ in range(kills):
            kill_and_check(box, probe, victim, moments.uniform(0, 1.2 * duration))
    probe.check_stored_files()
    return probe.run(probe.line(), {}).stdout


def test_a_kill_at_any_moment_leaves_nothing_running(box, fault_probe):
    assert kill_at_random(box, fault_probe, KILLS) == fault_probe.confined


def test_a_kill_with_mcp_lets_nothing_past_the_filter(box):
    probe = McpProbe(box)
    assert probe.is_whole(kill_at_random(box, probe, KILLS // 4))


def test_a_kill_with_a_credential_never_shows_it(box, loopback_api):
    probe = CredentialProbe(box, loopback_api)
    assert kill_at_random(box, probe, KILLS // 5) == probe.confined


def test_a_kill_with_pages_opens_no_other(box):
    probe = OpenProbe(box)
    assert kill_at_random(box, probe, KILLS // 5) == probe.confined


def start_every_helper(box, policy, note):
    """A granted file that the broker could not open at its start brings the worker's child."""
    pong = """echo '{"jsonrpc":"2.0","id":1,"result":{}}'"""
    script = f"read line; read line <{note} && {pong}; {KEEP_RUNNING}"
    line = [
        box.exe,
        "run",
        "--policy",
        policy,
        "--",
        SHELL,
        "-c",
        script,
        f"{box.root.name}-command",
    ]
    process = box.start(*line, env=CALLER)
    wait_for(lambda: running(box), "the run")
    assert box.warden("allow", "--once", "--policy", policy, "--read", note).returncode == 0
    process.stdin.write(as_line(request(1, "ping")).decode())
    process.stdin.flush()
    assert "result" in process.stdout.readline()
    return process


def test_a_kill_of_any_process_during_a_change_leaves_a_whole_policy(box, update):
    rules = {"network": {"allow": ["api.test"]}, "mcp": ALLOW_ALL}
    policy = box.policy({**rules, "credentials": {"WITHHELD": {"hosts": ["api.test"]}}})
    note, texts = box.write("~/other/note", "text\n"), {}
    process = start_every_helper(box, policy, note)
    for verb in ("allow", "revoke"):
        began = time.monotonic()
        assert box.host(*update.line(verb)).returncode == 0
        duration, texts[verb] = time.monotonic() - began, policy.read_text()
    victims = processes_of(process.pid)
    process.communicate("")
    assert {"warden-proxy", "warden-tls", "warden-mcp-help"} < {name for name, _ in victims}

    moments = random.Random(0)
    for victim in list(victims) * (KILLS // 5):
        verb, opposite = moments.sample(list(texts), 2)
        policy.write_text(texts[opposite])
        process = start_every_helper(box, policy, note)
        processes = processes_of(process.pid)
        command = box.start(*update.line(verb))
        time.sleep(moments.uniform(0, 1.2 * duration))
        shown = [*kill(box, process, processes, victim), *command.communicate(timeout=PATIENCE)]
        assert CALLER["WITHHELD"] not in "".join(shown) + box.log.read_text()
        assert policy.read_text() == texts[verb] and running(box) == []
    assert box.warden("logs", "--verify").returncode == 0


@pytest.mark.slow
def test_every_descriptor_limit_ends_confined_or_refused(box, fault_probe):
    statuses = set()
    for limit in range(5, 100):

        def set_limit(limit=limit):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

        result = box.host(*fault_probe.line(EXCEED_LIMIT), env=CALLER, preexec_fn=set_limit)
        assert fault_probe.fault_in(result, KILLED) is None, limit
        statuses.add(result.returncode)
    assert statuses == {KILLED, 125}
    assert result.stdout == fault_probe.confined
