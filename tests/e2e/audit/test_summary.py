"""Which runs and denials `warden logs --summary` shows."""

import json
import resource

from audit_logs import record, seal
from harness import COUNTED, SANITIZED
from live_sandbox import Sandbox, change


def summary(box, *flags):
    result = box.warden("logs", "--summary", "--json", *flags)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def denied(run):
    return [denial["resource"] for denial in run["denials"]]


def run_records(server, run, *resources, status=0, reason="the command ended"):
    own = {"server": server, "run": run}
    life = {"type": "run", "allowed": True, **own}
    grant = {"grant_key": "filesystem.read", **own}
    return [
        record(1, action="start", policy=f"/{server}.yaml", **life),
        *(record(2, resource=name, grant_value=name, **grant) for name in resources),
        record(3, action="exit", status=status, reason=reason, **life),
    ]


def test_each_servers_last_run_with_the_failed_one_first(box):
    records = run_records("s0", "old", "/old", "/both", status=1)
    records += run_records("s1", "r1", status=1)
    records += run_records("s0", "r0", "/both", status=143)
    records += run_records("s2", "r2", status=137, reason="warden stop")
    records += [r for n in range(3, 8) for r in run_records(f"s{n}", f"r{n}")]
    box.write(box.log, b"".join(seal(records)), 0o600)
    runs = summary(box)
    assert [run["run"] for run in runs] == ["r1", "r0", "r7", "r6", "r5", "r4", "r3", "r2"]
    assert [run["failed"] for run in runs] == [True] + [False] * 7
    assert denied(runs[1]) == ["/both"]
    assert "failed with status 1" in box.warden("logs", "--summary").stdout.splitlines()[0]
    assert summary(box, "--server", "s0") == [runs[1]]

    failed, merged = summary(box, "--since", "2026-01-01")
    assert (failed["server"], merged["server"], merged["run"]) == ("s1", "s0", "r0")
    assert {d["resource"]: d["count"] for d in merged["denials"]} == {"/both": 2, "/old": 1}


def test_runs_that_overlap_keep_their_own_outcome_and_grants(box):
    first = run_records("s", "r1", "/first", "/both", status=1)
    second = run_records("s", "r2", "/second", "/both")
    grant = {"type": "policy", "action": "grant", "key": "filesystem.read", "allowed": True}
    grants = [record(3, server="s", run="r2", resource=n, **grant) for n in ("/first", "/second")]
    # The start of r0 is older than --since.
    start, *rest = run_records("s", "r0", "/both")
    records = [{**start, "timestamp": "2025-01-01T00:00:00.000000Z"}, *rest]
    records += first[:-1] + second[:-1] + grants + [second[-1], first[-1]]
    box.write(box.log, b"".join(seal(records)), 0o600)
    (run,) = summary(box, "--since", "2026-01-01")
    assert (run["run"], run["failed"]) == ("r2", False)
    assert {d["resource"]: d["count"] for d in run["denials"]} == {"/first": 1, "/both": 3}
    assert "3 runs up to r2" in box.warden("logs", "--summary", "--since", "2026-01-01").stdout
    assert [run["run"] for run in summary(box)] == ["r1"]


def test_a_name_with_escapes_has_one_last_run(box):
    name = 'a "b" \\ é'
    records = run_records(name, "r1", "/old") + run_records(name, "r2", "/new")
    box.write(box.log, b"".join(seal(records)), 0o600)
    for flags in ([], ["--server", name]):
        assert [denied(run) for run in summary(box, *flags)] == [["/new"]]


def cap_memory():
    if not (SANITIZED or COUNTED):
        resource.setrlimit(resource.RLIMIT_DATA, (6 << 20, 6 << 20))


def test_many_runs_with_the_same_denial_take_no_more_memory(box):
    run = b"".join(seal(run_records("s", "RUN", "/same")))
    box.write(box.log, b"".join(run.replace(b"RUN", b"%d" % n) for n in range(20_000)), 0o600)
    for flags, count in (([], 1), (["--since", "2026-01-01"], 20_000)):
        result = box.warden("logs", "--summary", "--json", *flags, preexec_fn=cap_memory)
        assert result.returncode == 0, result.stderr
        assert [denial["count"] for denial in json.loads(result.stdout)["denials"]] == [count]


def test_the_output_is_not_held_in_memory(box):
    """Each fix repeats the policy's long name, so the output is twice the limit."""
    names = [f"/data/{number}" for number in range(4000)]
    start, *rest = run_records("s", "r", *names)
    box.write(box.log, b"".join(seal([{**start, "policy": "/long" * 640}, *rest])), 0o600)
    text = box.warden("logs", "--summary", preexec_fn=cap_memory)
    assert text.returncode == 0 and text.stdout.count("/long" * 640) == len(names), text.stderr
    lines = box.warden("logs", "--summary", "--json", preexec_fn=cap_memory)
    assert lines.returncode == 0 and denied(json.loads(lines.stdout)) == names
    with open("/dev/full", "w") as full:
        failed = box.warden("logs", "--summary", stdout=full)
    assert failed.returncode == 1 and failed.stderr.count("cannot write the output") == 1


def test_what_has_been_granted_since_is_left_out(box):
    saved, once, still = (str(box.write(f"~/{name}/a", "text\n")) for name in ("x", "y", "z"))
    box.policy("")
    run = Sandbox(box)
    assert not any(map(run.reads, (saved, once, still))) and not run.can("getent hosts a.example")
    change(box, "allow", "--once", "--read", "~/y")
    run.end()
    assert set(denied(summary(box)[0])) == {saved, still, "a.example"}
    change(box, "allow", "--read", "~/x", "--net", "*.example")
    for flags in ([], ["--since", "1d"]):
        assert [denied(run) for run in summary(box, *flags)] == [[still]]
    assert "1 denial, besides 3 granted since" in box.warden("logs", "--summary").stdout
    change(box, "allow", "--read", still)
    assert box.warden("logs", "--summary", "--since", "1d").stdout == "no denials\n"
