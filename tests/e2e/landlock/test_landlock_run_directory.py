"""A run of fs-landlock removes the directories that killed runs have left in /tmp."""

import os
import signal
import uuid
from pathlib import Path

from harness import children, process_name, wait_for
from landlock_support import attempt, on_landlock


def start(box, script=":"):
    """A run that waits, and its directory."""
    script = f"cd $TMPDIR; {script}; echo $TMPDIR; read x"
    process = box.start(*box.run_line(on_landlock(), "sh", "-ec", script))
    temporary = Path(process.stdout.readline().strip())
    assert temporary.name == "tmp"
    return process, temporary.parent


def broker_of(process):
    (broker,) = [pid for pid in children(process.pid) if process_name(pid) == "warden-broker"]
    return broker


def kill_with_broker(process):
    """The supervisor is stopped first, since either one would clean up after the other."""
    broker = broker_of(process)
    process.send_signal(signal.SIGSTOP)
    os.waitpid(process.pid, os.WUNTRACED)
    os.kill(broker, signal.SIGKILL)
    wait_for(lambda: process_name(broker) is None)
    process.kill()
    process.wait()


def test_the_next_run_removes_the_directory_of_a_killed_one(each_box):
    box = each_box
    kept = box.write("~/notes/a")
    _, live = start(box, ": >a")
    process, left = start(box, f"mkdir -p a/b; ln -s {kept.parent} a/link; chmod 0 a")
    kill_with_broker(process)
    assert box.run(on_landlock(filesystem={"write": ["~/notes"]}), "true").returncode == 0
    wait_for(lambda: not left.exists())
    assert (live / "tmp/a").exists() and kept.exists()


def test_the_next_run_removes_what_the_supervisor_could_not(box):
    """Only the broker removes a folder that cannot be read."""
    process, left = start(box, "mkdir -p a/b; chmod 0 a")
    os.kill(broker_of(process), signal.SIGKILL)
    assert process.wait() == 125
    assert box.run(on_landlock(), "true").returncode == 0
    wait_for(lambda: not left.exists())


def test_other_entries_of_such_a_name_stay(box):
    """A run that is just starting has no mark yet."""
    unmarked, link, marked = (Path(f"/tmp/warden-run-{uuid.uuid4().hex}") for _ in range(3))
    try:
        kept = [box.write(unmarked / "tmp/a"), box.write("~/notes/locked")]
        box.link(link, box.path("~/notes"))
        box.host("sh", "-c", f"mkdir {marked}; : >{marked}/locked")
        assert box.run(on_landlock(filesystem={"write": ["~/notes"]}), "true").returncode == 0
        wait_for(lambda: not marked.exists())
        assert link.is_symlink() and all(path.exists() for path in kept)
    finally:
        box.host("rm", "-rf", unmarked, link, marked)


def test_a_sandbox_cannot_take_the_name_of_a_runs_directory(box):
    """Warden would remove it while that sandbox changes what is in it."""
    names = {kind: f"/tmp/warden-{kind}-{uuid.uuid4().hex}" for kind in ("run", "test")}
    tries = {}
    for kind, name in names.items():
        tries[f"make_{kind}"] = f"os.mkdir('{name}'); os.rmdir('{name}')"
        tries[f"move_{kind}"] = (
            f"os.makedirs(d := '{names['test']}-a', exist_ok=True); os.rename(d, '{name}')"
        )
    expected = {"make_run": "EROFS", "move_run": "EROFS", "make_test": "ok", "move_test": "ok"}
    assert attempt(box, {}, tries) == expected
