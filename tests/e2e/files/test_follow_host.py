"""A granted path that the host replaces is the new one in the running sandbox."""

import os
import shutil
import socket
import threading

import pytest
from harness import PYTHON, wait_for

SERVER = """
import os, socket, sys
def read(path):
    return open(path).read()
def write(path):
    return open(path, "w").write("x") and "written"
def connect(path):
    client = socket.socket(socket.AF_UNIX)
    client.connect(path)
    return "connected"
for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except OSError as error:
        print(type(error).__name__, flush=True)
"""
MISSING = "FileNotFoundError"

pytestmark = pytest.mark.usefixtures("each_root")


class Running:
    """A sandbox that evaluates Python expressions."""

    def __init__(self, box, read=(), write=(), **options):
        policy = {"filesystem": {"read": list(read), "write": list(write)}}
        self.process = box.start(*box.run_line(policy, PYTHON, "-c", SERVER), **options)
        assert self("1") == "1"

    def __call__(self, expression):
        self.process.stdin.write(f"{expression}\n")
        self.process.stdin.flush()
        answer = self.process.stdout.readline()
        assert answer, self.process.stderr.read()
        return answer.strip()

    def until(self, expression, expected):
        wait_for(lambda: self(expression) == expected, f"{expression} to give {expected}")

    def mounts(self):
        return int(self("len(read('/proc/self/mountinfo').splitlines())"))

    def end(self):
        _, stderr = self.process.communicate()
        assert self.process.returncode == 0, stderr
        return stderr


def save(box, name, text):
    box.write(f"{name}.new", text).rename(box.path(name))


def put_directory(box, name, files):
    """Replaces a directory by a full one, and leaves the old one beside it."""
    for file, text in files.items():
        box.write(f"~/next/{file}", text)
    shutil.rmtree(box.path(f"{name}.old"), ignore_errors=True)
    box.path(name).rename(box.path(f"{name}.old"))
    box.path("~/next").rename(box.path(name))


@pytest.mark.parametrize("where", [".", "~/.config/tool", "/tmp"])
def test_a_file_and_a_folder_follow_the_host(each_box, where):
    box = each_box
    base = box.mkdir(f"{where}/{box.root.name}")
    config, out = box.write(base / "config.json", "one"), base / "out"
    run = Running(box, [str(config)], [str(out)])
    assert box.host("sed", "-i", "s/one/two/", config).returncode == 0
    run.until(f"read('{config}')", "two")
    assert run(f"write('{config}')") == "OSError"
    out.rmdir()
    run.until(f"write('{out}/a')", MISSING)
    box.mkdir(out)
    wait_for(lambda: run(f"write('{out}/b')") == "written" and (out / "b").exists())
    assert run.end() == ""
    shutil.rmtree(base)


def test_a_grant_comes_goes_and_changes_its_kind(box):
    run = Running(box, ["deep/er/data"])
    file = box.write("deep/er/data", "file")
    box.write("deep/er/other", "other")
    run.until("read('deep/er/data')", "file")
    assert run("os.listdir('deep/er')") == "['data']"
    file.unlink()
    run.until("os.listdir('deep/er')", "[]")
    box.write("deep/er/data/a", "inside")
    run.until("read('deep/er/data/a')", "inside")
    run.end()


def test_a_socket_follows_the_host(box):
    def listen():
        server = socket.socket(socket.AF_UNIX)
        server.bind(str(box.path("api.sock")))
        box.path("api.sock").chmod(0o777)
        server.listen(1000)
        return server

    with listen():
        run = Running(box, ["api.sock"])
        assert run("connect('api.sock')") == "connected"
    assert run("connect('api.sock')") == "ConnectionRefusedError"
    box.path("api.sock").unlink()
    with listen():
        run.until("connect('api.sock')", "connected")
    run.end()


def test_the_users_link_is_followed_to_its_new_target(box):
    for version in ["v1", "v2"]:
        box.write(f"{version}/a", version)
    box.link("current", "v1")
    run = Running(box, ["current"])
    box.link("next", "v2").rename(box.path("current"))
    run.until("read('current/a')", "v2")
    assert run("sorted(os.listdir('.'))") == "['current', 'v2']"
    box.link("next", "/proc").rename(box.path("current"))
    run.until("os.path.exists('v2')", "False")
    assert "is not granted now: the sandbox has a /proc of its own" in run.end()


def test_a_link_in_a_write_grant_is_not_followed(each_box):
    box = each_box
    diary = box.write("~/diary/page", "text")
    box.write("signal", "one")
    run = Running(box, ["work/data", "signal"], ["work"])
    assert run(f"os.symlink('{diary.parent}', 'work/data')") == "None"
    save(box, "signal", "two")
    run.until("read('signal')", "two")
    assert run("read('work/data/page')") == run(f"read('{diary}')") == MISSING
    assert "could have planted it" in run.end()
    run = Running(box, ["~/diary"], ["work"])
    assert run("read('work/data/page')") == "text"


def test_a_new_folder_is_masked_and_protected_before_it_is_visible(each_box):
    box = each_box
    files = {".env": "secret", "fixed/a": "", ".git/config": "", ".git/HEAD": ""}
    box.write("work/fixed/a")
    run = Running(box, ["work/fixed"], ["work"])
    put_directory(box, "work", {**files, "mark": "new"})
    while run("read('work/mark')") != "new":
        assert run("read('work/.env')") != "secret"
    assert run("read('work/.env')") != "secret"
    assert [run(f"write('work/{name}')") for name in ("fixed/a", ".git/config")] == ["OSError"] * 2
    assert run("os.rename('work/.git', 'work/moved')") != "None"
    assert run("write('work/other')") == "written"
    run.end()
    run = Running(box, write=["work", "work/.env", "work/.git/config"])
    assert (run("read('work/.env')"), run("write('work/.git/config')")) == ("secret", "written")


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "open for writing"])
def test_a_process_in_the_old_folder_keeps_its_masks(each_box, busy):
    box = each_box
    for name in [".env", "plain", ".git/config", ".git/HEAD"]:
        box.write(f"work/{name}", "text")
    run = Running(box, write=["work"], cwd=box.path("work"))
    if busy:
        run("(log := open('log', 'w'))")
    put_directory(box, "work", {"mark": "new"})
    run.until(f"read('{box.path('work/mark')}')", "new")
    assert (run("read('plain')"), run("read('.env')") != "text") == ("text", True)
    run("os.unlink('.git/config')")
    run("write('.git/config')")
    assert [file.read_text() for file in box.path("work.old/.git").iterdir()] == ["text"] * 2
    names = run("os.listdir('..')")
    assert "retired" not in names and "staging" not in names
    run.end()


def test_a_folder_that_moves_inside_another_grant_keeps_its_masks(box):
    box.write("top/out/.env", "secret")
    run = Running(box, ["top"], ["top/out"])
    put_directory(box, "top/out", {"mark": "new"})
    run.until("write('top/out/a')", "written")
    assert run("read('top/out.old/.env')") != "secret"
    assert run("write('top/out.old/a')") == "OSError"
    run.end()


def test_a_grant_that_leaves_a_path_inside_another_leaves_it_masked(each_box):
    box = each_box
    box.write("top/a/.env", "secret")
    box.mkdir("top/b")
    box.link("current", "top/a")
    run = Running(box, ["top"], ["current"])
    run("(log := open('top/a/log', 'w'))")
    box.link("next", "top/b").rename(box.path("current"))
    run.until("write('top/b/new')", "written")
    assert run("write('top/a/new')") == "OSError"
    assert run("read('top/a/.env')") != "secret"
    run.end()


def test_a_new_grant_around_the_working_directory_leaves_it_in_place(box):
    box.write("top/beside", "text")
    box.write("top/.env", "secret")
    box.link("current", box.mkdir("other"))
    run = Running(box, ["current"], ["top/inner"], cwd=box.mkdir("top/inner"))
    box.link("next", "top").rename(box.path("current"))
    run.until("read('../beside')", "text")
    assert (run("write('new')"), run("write('../new')")) == ("written", "OSError")
    assert run("read('../.env')") != "secret"
    box.write("top/inner/.env", "secret")
    wait_for(lambda: run("read('.env')") != "secret")
    run.end()


def test_a_reader_never_sees_a_replaced_file_empty(box):
    box.write("config", "0")
    run = Running(box, ["config"])
    writer = threading.Thread(target=lambda: [save(box, "config", str(i)) for i in range(301)])
    writer.start()
    seen = set()
    while "300" not in seen:
        seen.add(run("read('config') if all(read('config') for _ in range(50)) else 'empty'"))
    writer.join()
    # An older kernel cannot mount beneath a mount, which is a known limit.
    has_gap = tuple(map(int, os.uname().release.split(".")[:2])) < (6, 5)
    assert ("empty" not in seen or has_gap) and MISSING not in seen
    run.end()


def test_churn_leaves_mounts_and_descriptors_flat(root_box):
    box = root_box
    box.write("config", "start")
    box.write("work/.env")
    run = Running(box, ["config"], ["work"])

    def churn(rounds):
        for i in rounds:
            put_directory(box, "work", {".env": "", ".git/config": "", "mark": str(i)})
            save(box, "config", str(i))
            run.until("read('work/mark') + read('config')", f"{i}{i}")
        return run.mounts(), len(os.listdir(f"/proc/{run.process.pid}/fd"))

    mounts, descriptors = churn(range(2))
    later_mounts, later_descriptors = churn(range(2, 40))
    # One update may still be under way.
    assert later_mounts < mounts + 12 and later_descriptors < descriptors + 12
    run.end()


@pytest.mark.parametrize("target, name", [("~/.ssh", "key"), ("~", "notes")])
def test_a_grant_does_not_come_to_lead_to_secrets_or_the_home(box, target, name):
    box.write(f"{target}/{name}", "private")
    box.write(f"other/{name}", "other")
    docs = box.write(f"docs/{name}", "docs").parent
    run = Running(box, read=["docs"])
    docs.rename(box.path("old"))
    docs.symlink_to("other")
    run.until(f"read('{docs}/{name}')", "other")
    box.path("link").symlink_to(box.path(target))
    box.path("link").rename(docs)
    run.until(f"read('{box.path('other')}/{name}')", MISSING)
    assert box.warden("ps").returncode == 0  # the run answers once the update is complete
    assert run(f"read('{box.path(target)}/{name}')") == MISSING
    assert "is not granted now" in run.end()


def test_another_users_link_in_a_shared_directory_is_not_followed(root_box):
    box = root_box
    notes = box.write("~/notes/a", "text").parent
    link = box.mkdir("shared") / "link"
    link.parent.chmod(0o1777)
    link.symlink_to(notes)
    policy = {"filesystem": {"read": [str(link)]}}
    assert box.run(policy, "cat", notes / "a").stdout == "text"
    os.lchown(link, 1, -1)
    result = box.run(policy, "cat", notes / "a")
    assert (result.stdout, result.returncode) == ("", 125) and "another user" in result.stderr
