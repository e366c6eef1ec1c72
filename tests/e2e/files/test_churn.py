"""Memory, mounts and inotify watches stay bounded.

The full sizes: WARDEN_CHURN_ROUNDS=10000, WARDEN_LARGE_GRANT=111000 (folders), WARDEN_SERVERS=150.
"""

import os
import re
import shutil
from pathlib import Path

import pytest
from file_probe import PROJECT, Inside
from harness import PYTHON, SANITIZED, wait_for
from user_limits import limited

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("WARDEN_CHURN_ROUNDS", "300"))
DIRECTORIES = int(os.environ.get("WARDEN_LARGE_GRANT", "0"))


def test_host_churn_leaves_memory_and_mounts_flat(box):
    inside = Inside(box, PROJECT)
    inside.outside.sh("git init -q --template= ~/model; cd ~/model; echo 1 >.npmrc; git add .")

    # A call that never returns must not keep Warden from forgetting.
    inside.sh("mkfifo /tmp/pipe; (: >/tmp/pipe) >/dev/null 2>&1 &")

    def churn(numbers):
        for number in numbers:
            shutil.copytree(box.path("~/model"), box.path(f"repository{number}"))
            box.write("dist/app/.env")
            # A call that makes a name waits for the masks of all that came before it.
            assert inside.write("barrier") == "written"
            # Not a read: the log remembers up to 16 MiB of distinct denials, to fold repeats.
            assert inside(f"os.stat('repository{number}/.npmrc').st_mode & 0o777") == 0
            assert inside.call("read", "dist/app/.env") == "EACCES"
            shutil.rmtree(box.path(f"repository{number}"))
            shutil.rmtree(box.path("dist"))
        inside.write("barrier")
        status = Path(f"/proc/{inside.process.pid}/status").read_text()
        mounts = inside("len(open('/proc/self/mountinfo').readlines())")
        return mounts, int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    mounts, memory = churn(range(100))
    later_mounts, later_memory = churn(range(100, ROUNDS))
    print(f"mounts {mounts} -> {later_mounts}, memory {memory} -> {later_memory} KiB")
    assert later_mounts == mounts
    assert SANITIZED or later_memory - memory < 256
    inside.finish()


def test_two_servers_share_the_watches_of_a_large_grant(box):
    # By default, a user namespace of the test's own has too few watches for two whole trees.
    folders = [f"{n % 10}/{n // 10 % 30}/{n}" for n in range(DIRECTORIES or 5000)]
    for folder in folders:
        box.path(folder).mkdir(parents=True)
        for name in range(9 if DIRECTORIES else 0):
            os.mknod(box.path(f"{folder}/{name}"))
    box.adopt(box.project)
    through = [] if DIRECTORIES else limited(box, max_inotify_watches=9000)
    servers = [Inside(box, PROJECT, through=through) for _ in range(2)]
    secrets = [box.write(f"{folder}/.env", "text") for folder in folders[:: len(folders) // 97]]
    for inside in servers:
        wait_for(lambda i=inside: {i.call("read", name) for name in secrets} == {"EACCES"})
        inside.sh(f"for d in {' '.join(folders[:100])}; do ln -s x $d/.envrc; done")
        assert [f for f in folders[:100] if box.path(f"{f}/.envrc").is_symlink()] == []
    assert servers[0].outside.call("read", secrets[-1]) == "text"


def test_fanotify_takes_over_and_doctor_shows_the_headroom(box):
    through = limited(box, max_inotify_instances=1, max_fanotify_groups=1)
    Inside(box, PROJECT, through=through)
    result = box.host(*through, box.exe, "doctor")
    assert "0 of 1 instances free, and 1 of fanotify" in result.stdout
    inside = Inside(box, PROJECT, through=through)
    assert inside.sh("echo 1 >.env; echo 2 >>.env; cat .env; ln -s .env .envrc") == "1\n2\n"
    assert not box.path(".envrc").is_symlink()
    inside.outside.sh("echo key >>.env; mkdir a; echo 1 >a/.env; rm -r a; mkdir a; echo 1 >a/.env")
    inside.wait_for_masks()
    assert {inside.read(".env"), inside.read("a/.env")} == {"EACCES"}
    result = box.host(*through, box.exe, "doctor")
    assert "fs.inotify.max_user_instances" in result.stdout
    result = box.host(*through, *box.run_line(PROJECT, "true"))
    assert result.returncode == 125 and "fs.inotify.max_user_instances" in result.stderr


def test_150_servers_run_within_the_default_limits(box):
    count = int(os.environ.get("WARDEN_SERVERS", "6"))
    share = count * 128 // 150
    through = limited(box, max_inotify_instances=share, max_fanotify_groups=share)
    line = [*through, *box.run_line(PROJECT, "sh", "-c", "echo up; read x; cat .env")]
    servers = [box.start(*line) for _ in range(count)]
    assert {process.stdout.readline() for process in servers} == {"up\n"}
    box.write(".env", "text")
    wait_for(lambda: len(box.records(action="mask")) == count)
    assert all("Permission denied" in process.communicate("\n")[1] for process in servers)


RANDOM_CHANGES = """
import os, random, shutil, sys
chance = random.Random(sys.argv[1])
names = "a b a/b .env a/.env .envrc .vscode .vscode/tasks.json .husky .husky/x .ssh .git".split()
names += [f".git/{name}" for name in "config index hooks HEAD info commondir modules".split()]
def write(name, _):
    with open(name, "w") as file: file.write("[user]\\nname = a\\n")
def symlink(name, _):
    os.symlink(os.path.abspath(chance.choice(["a", "b"])), name)
changes = [write, symlink, os.rename, os.link, lambda name, _: os.mkdir(name),
           lambda name, _: os.unlink(name), lambda name, _: shutil.rmtree(name)]
for _ in range(int(sys.argv[2])):
    try: chance.choice(changes)(chance.choice(names), chance.choice(names))
    except OSError: pass
"""


def test_random_changes_on_both_sides_never_stop_the_run(box):
    inside = Inside(box, PROJECT)
    command = [PYTHON, "-IS", box.write("changes.py", RANDOM_CHANGES)]
    host = box.start(*command, "host", str(ROUNDS * 100))
    inside.sh(f"{' '.join(map(str, command))} sandbox {ROUNDS * 5}")
    assert host.communicate() == ("", "")
    box.write("last/.env", "text")
    assert inside.write("barrier") == "written" and inside.read("last/.env") == "EACCES"
    inside.finish()


def test_a_link_that_leads_to_itself_takes_no_memory(box):
    inside = Inside(box, PROJECT)
    box.link(".git/info", "info/info")
    box.link(".env", ".env/" + "x" * 50)
    box.link(".envrc", ".envrc/x")
    for _ in range(100):
        box.link(".netrc", "elsewhere").unlink()
        box.link(".netrc", "elsewhere")
        assert inside.write("barrier") == "written"
        box.path(".netrc").unlink()
    inside.finish()
