"""The calls that init decides by itself give the usual results, and no denial goes unlogged."""

import os

import pytest
from fuse_folder import fuse_folder
from harness import PYTHON

# The lookup comes first, since init decides only about names that the kernel has cached.
PRELUDE = """
import errno, os, sys
def attempt(call, path, *arguments):
    os.path.exists(path)
    try:
        call(path, *arguments)
    except OSError as error:
        return errno.errorcode[error.errno]
    return "ok"
"""

RESULTS = """
import tempfile
names = "empty empty/ empty/. empty/.. full file file/ link link/ link/a broken broken/ new new/a"
for call, *arguments in [os.mkdir], [os.rmdir], [os.unlink], [os.chmod, 0o700], [os.utime]:
    for name in names.split():
        os.chdir(tempfile.mkdtemp(dir=sys.argv[1]))
        os.mkdir("empty"), os.makedirs("full/a"), open("file", "x").close()
        os.symlink("full", "link"), os.symlink("nothing", "broken")
        result = attempt(call, f"{os.getcwd()}/{name}", *arguments)
        print(call.__name__, name, result, *sorted(os.listdir()))
"""

CHANGES = """
for path in sys.argv[1:]:
    print(attempt(os.chmod, path + "1", 0o600), attempt(os.unlink, path + "2"))
"""

CHROOT = """
import ctypes
project = os.getcwd()
os.makedirs("root" + project)
assert ctypes.CDLL(None).unshare(0x10000000) == 0  # CLONE_NEWUSER
outside = attempt(os.mkdir, project + "/root")
os.chroot("root")
print(outside, attempt(os.mkdir, project + "/root"), attempt(os.mkdir, project + "/root"))
"""

REMOVED_DIRECTORY = """
os.makedirs("gone (deleted)/a"), os.mkdir("gone"), os.chdir("gone"), os.rmdir("../gone")
print(attempt(os.mkdir, "a"))
"""

WRITE = {"filesystem": {"write": ["."]}}


def python(script, *arguments):
    return [PYTHON, "-I", "-c", PRELUDE + script, *arguments]


def test_the_results_are_those_of_an_unconfined_program(box, each_root):
    command = python(RESULTS, box.mkdir("out"))
    outside, inside = box.host(*command), box.run(WRITE, *command)
    assert "mkdir empty EEXIST" in outside.stdout and "mkdir new ok" in outside.stdout
    assert inside.stdout == outside.stdout, inside.stderr


@pytest.mark.parametrize("granted", [False, True])
def test_a_refused_change_of_a_cached_name_is_logged(box, each_root, granted):
    stems = [str(box.path(name)) for name in ("~/data/a", "hidden")]
    files = [str(box.write(stem + digit)) for stem in stems for digit in "12"]
    refusing = {"write": ["."], "read": ["~/data"], "deny": files[2:]}
    policy = {"filesystem": {"write": [".", "~/data"]} if granted else refusing}
    result = box.run(policy, *python(CHANGES, *stems))
    assert [word == "ok" for word in result.stdout.split()] == [granted] * 4, result.stderr
    denied = {r["resource"] for r in box.records(type="file", action="write", allowed=False)}
    assert denied == (set() if granted else set(files))


def test_mkdir_after_chroot_is_judged_in_the_new_root(box, each_root):
    result = box.run({**WRITE, "process": {"nested_sandbox": True}}, *python(CHROOT))
    assert result.stdout.split() == ["EEXIST", "ok", "EEXIST"], result.stderr


def test_mkdir_in_a_removed_directory_fails_as_unconfined(box):
    assert box.run(WRITE, *python(REMOVED_DIRECTORY)).stdout == "ENOENT\n"


@pytest.mark.skipif(os.getuid() != 0 or not os.path.exists("/dev/fuse"), reason="needs root")
def test_init_makes_no_request_to_a_mount_that_could_hang(box):
    """While init waits, it forwards no signal and does not see that Warden has gone."""
    point = box.mkdir("~/remote")
    script = "os.statvfs(sys.argv[1]); print(attempt(os.mkdir, sys.argv[1]))"
    with fuse_folder(point) as callers:
        result = box.run({"filesystem": {"write": ["~/remote"]}}, *python(script, point / "folder"))
    assert result.stdout == "EEXIST\n", result.stderr
    assert any(name.startswith("python") for name in callers)
    assert "warden-init" not in callers
