"""audit-etw, fed with records that are laid out as the providers' manifests say."""

import json
import struct
import uuid

import pytest
from machine import win

FILE = "edd08927-9cc4-4e65-b970-c2560fb5c289"
PROCESS = "22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716"
NETWORK = "7dd42a49-5329-4832-8dfd-43d979153a88"
COMMAND = 0x0BADC0DE  # the fake puts the command's process id in its place
DENIED, NOT_FOUND = 0xC0000022, 0xC0000034
OPEN, CREATE, OVERWRITE = 1 << 24, 2 << 24, 5 << 24
DIRECTORY = 1
OPENED, CREATED = 1, 2


def record(provider, number, version, data, process=COMMAND):
    head = struct.pack("<IHBBI", process, number, version, 0, len(data))
    return uuid.UUID(provider).bytes_le + head + data


def nt_name(path):
    name = win(path).replace("C:", "/Device/HarddiskVolume1").replace("/", "\\")
    return f"{name}\0".encode("utf-16-le")


def ending(status=0, outcome=OPENED, irp=1):
    return record(FILE, 24, 0, struct.pack("<QQI", irp, outcome, status), process=4)


def opening(path, options=OPEN, process=COMMAND, irp=1):
    data = struct.pack("<QQIIII", irp, 77, 0, options, 0, 7) + nt_name(path)
    return record(FILE, 12, 1, data, process)


def renaming(path):
    return record(FILE, 27, 1, struct.pack("<QQQQII", 1, 77, 0, 0, 0, 10) + nt_name(path))


def starting(process, parent, path):
    label = bytes([1, 1, 0, 0, 0, 0, 0, 16, 0, 16, 0, 0])
    data = struct.pack("<IQQIQIIII", process, 0, 0, parent, 0, 1, 0, 0, 0) + label + nt_name(path)
    return record(PROCESS, 1, 3, data + bytes(12), parent)


def feed(machine, *records):
    (machine.fakes / "records").write_bytes(b"".join(records))


def test_every_record_goes_to_the_provider(machine):
    machine.run("")
    assert machine.calls("EventRegister") == ["EventRegister 61497276-33d9-543e-f3de-a2b91ee79219"]
    written = [
        json.loads(line[2:]) for line in (machine.fakes / "written").read_text().splitlines()
    ]
    assert [(r["seq"], r["action"]) for r in written] == [(1, "start"), (2, "exit")]
    result = machine.run("", FAKE_ODD="provider-fails")
    assert (result.returncode, result.stdout) == (125, b"")


def test_a_listener_that_falls_behind_does_not_stop_the_run(machine):
    assert machine.run("", FAKE_ODD="listener-is-full").returncode == 0


def test_the_session_is_live_before_the_command_runs(machine):
    machine.run("")
    run = machine.records()[0]["run"]
    calls = machine.calls()
    assert [c for c in calls[calls.index("QueryAllTraces") :] if "Trace" in c or "Resume" in c] == [
        "QueryAllTraces",
        f"StartTrace Warden-{run} mode=0x10000100",
        f"EnableTrace {FILE} code=1 level=4 keywords=0xcc0 waits=1",
        f"EnableTrace {PROCESS} code=1 level=4 keywords=0x10 waits=1",
        f"EnableTrace {NETWORK} code=1 level=4 keywords=0x30 waits=1",
        "OpenTrace mode=0x10000100",
        "ProcessTrace",
        "ResumeThread child.exe",
        f"StopTrace session-Warden-{run}",
    ]


def test_denials_explain_themselves(machine):
    notes, secret, other = (machine.put(n) for n in ("data/notes.txt", "data/.env", "other.txt"))
    feed(
        machine,
        *(opening(other, irp=1), opening(secret, irp=2), ending(DENIED, irp=2), ending(DENIED)),
        *(opening(notes), ending(DENIED)),
        *(opening(notes), ending()),
        *(opening(machine.project / "nowhere"), ending(NOT_FOUND)),
        *(opening(machine.project / "theirs", process=8888), ending(DENIED)),
        *(opening(machine.home), ending(DENIED)),
    )
    machine.run("filesystem: {read: [data]}")
    found = machine.records(type="file")
    assert [(r["action"], r["resource"], r["grant_key"], "secret" in r) for r in found] == [
        ("read", win(secret), "filesystem.read", True),
        ("read", win(other), "filesystem.read", False),
        ("write", win(notes), "filesystem.write", False),
    ]
    assert not any(r["allowed"] for r in found)


def test_a_device_name_may_come_in_any_case(machine):
    other = machine.put("other.txt")
    usual, upper = (name.encode("utf-16-le") for name in ("HarddiskVolume", "HARDDISKVOLUME"))
    feed(machine, opening(other).replace(usual, upper), ending(DENIED))
    machine.run("")
    assert [r["resource"] for r in machine.records(type="file")] == [win(other)]


def test_all_adds_the_look_at_a_directory(machine):
    feed(machine, opening(machine.home), ending(DENIED))
    machine.run("audit: {files: all}")
    assert [r["action"] for r in machine.records(type="file")] == ["stat"]


def test_descendants_are_followed_until_they_end(machine):
    tool, first, second = (machine.put(name) for name in ("tool.exe", "first", "second"))
    connection = struct.pack("<II4s4s", 5000, 0, bytes([192, 0, 2, 1]), bytes(4)) + b"\x01\xbb"
    feed(
        machine,
        *(starting(5000, COMMAND, tool), starting(6000, 8888, tool)),
        *(opening(first, process=5000), ending(DENIED)),
        record(NETWORK, 12, 0, connection + bytes(26), process=4),
        record(PROCESS, 2, 2, struct.pack("<I", 5000) + bytes(80)),
        *(opening(second, process=5000), ending(DENIED)),
    )
    machine.run("")
    assert [(r["type"], r["resource"], r.get("pid")) for r in machine.records()[1:-1]] == [
        ("process", win(tool), 5000),
        ("file", win(first), 5000),
        ("network", "192.0.2.1:443", None),
    ]
    assert machine.records(type="file")[0]["process"] == "tool.exe"


def test_trace_and_init_write_a_policy_from_the_events(machine):
    settings, unread = machine.put("settings.json"), machine.put("../diary.txt")
    draft, saved = machine.project / "out/draft", machine.put("out/result.txt")
    feed(
        machine,
        *(opening(settings), ending()),
        *(opening(machine.project, OPEN), ending()),
        *(opening(draft, CREATE), ending(outcome=CREATED), renaming(saved), ending()),
        *(opening(unread), ending(DENIED)),
    )
    traced = machine.warden(*machine.faked("trace", "--", machine.child, "exit", "0"))
    assert traced.returncode == 0 and "diary.txt" in traced.stderr, traced
    result = machine.warden("init")
    assert result.returncode == 0, result

    def allows(flag, path):
        return machine.warden("why", "--policy", "policy.yaml", flag, win(path)).returncode == 0

    assert allows("--read", settings) and allows("--write", saved)
    assert not allows("--write", settings) and not allows("--read", unread)


@pytest.mark.parametrize(("policy", "notices"), [("", 1), ("audit: {files: off}", 0)])
def test_without_rights_the_run_goes_on(machine, policy, notices):
    result = machine.run(policy, FAKE_ODD="no-administrator")
    assert (result.returncode, len(result.stderr.splitlines())) == (0, notices)


def test_without_rights_a_policy_that_asks_for_files_is_refused(machine):
    result = machine.run("audit: {files: opens}", FAKE_ODD="no-administrator")
    assert (result.returncode, result.stdout) == (125, b"")
    assert "policy.yaml:1:" in result.stderr and "Performance Log Users" in result.stderr


def test_lost_events_are_reported(machine):
    assert "lost events" in machine.run("", FAKE_ODD="lost-events").stderr
    assert machine.records(action="drop")[0]["lost"] == 7


def test_only_the_sessions_of_dead_runs_are_stopped(machine):
    running = machine.hold("")
    for name in ("session-Warden-dead", "session-Another"):
        (machine.fakes / name).touch()
    machine.run("")
    alive = f"session-Warden-{machine.records()[0]['run']}"
    assert {path.name for path in machine.fakes.glob("session-*")} == {alive, "session-Another"}
    machine.finish(running)
