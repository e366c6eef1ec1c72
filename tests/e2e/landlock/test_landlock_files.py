"""fs-landlock keeps files outside the grants, and masked ones inside, from every call."""

import os
import uuid
from pathlib import Path

from file_probe import Inside
from landlock_support import attempt, failed, on_landlock, succeeded

WRITE = {"filesystem": {"write": ["."]}}
SETFLAGS = 0x40086602


def changes(folder):
    """Each attempt has files of its own, which prepare() makes."""
    calls = {
        "write": "open(F, 'a').write('x')",
        "open_truncating": "os.open(F, os.O_RDONLY | os.O_TRUNC)",
        "truncate": "os.truncate(F, 0)",
        "create": "open(F + '.new', 'x')",
        "unnamed": "os.open(os.path.dirname(F), os.O_TMPFILE | os.O_WRONLY)",
        "unlink": "os.unlink(F)",
        "rename": "os.rename(F, F + '.new')",
        "rename_out": "os.rename(F, 'moved')",
        "link": "os.link(F, F + '.new')",
        "link_out": "os.link(F, 'linked')",
        "symlink": "os.symlink('x', F + '.new')",
        "mkdir": "os.mkdir(F + '.new')",
        "mkfifo": "os.mkfifo(F + '.new')",
        "bind": "socket(AF_UNIX).bind(F + '.new')",
        "chmod": "os.chmod(F, 0o600)",
        "chown": "os.chown(F, os.getuid(), os.getgid())",
        "utime": "os.utime(F, (1, 1))",
        "setxattr": "os.setxattr(F, 'user.new', b'x')",
        "removexattr": "os.removexattr(F, 'user.old')",
        "fchmod": "os.fchmod(os.open(F, 0), 0o600)",
        "fchown": "os.fchown(os.open(F, 0), os.getuid(), os.getgid())",
        "futimens": "os.utime(os.open(F, 0), (1, 1))",
        "fsetxattr": "os.setxattr(os.open(F, 0), 'user.new', b'x')",
        "reopen": "open(f'/proc/self/fd/{os.open(F, os.O_PATH)}', 'w')",
        "chmod_by_link": "os.chmod(f'/proc/self/fd/{os.open(F, os.O_PATH)}', 0o600)",
        "through_symlink": "os.symlink(F, 'way'); open('way', 'w')",
    }
    return {name: f"F = '{folder}/{name}'; {code}" for name, code in calls.items()}


def prepare(box, folder):
    for name in changes(folder):
        os.setxattr(box.write(folder / name, "text"), "user.old", b"x")


def snapshot(folder):
    return {path: path.lstat().st_ctime_ns for path in [folder, *folder.iterdir()]}


def test_nothing_outside_a_write_grant_can_be_changed(each_box):
    box, folder = each_box, each_box.path("~/other")
    prepare(box, folder)
    before = snapshot(folder)
    for extra in ({}, {"read": [str(folder)]}):
        policy = {"filesystem": {"write": ["."], **extra}}
        assert not succeeded(attempt(box, policy, changes(folder)))
        assert snapshot(folder) == before
        box.path("way").unlink()
    policy = {"filesystem": {"write": [".", str(folder)]}}
    assert failed(attempt(box, policy, changes(folder))) == {"link_out": "EXDEV"}


def test_an_auto_executed_folder_cannot_be_changed(box):
    folder = box.path(".husky")
    prepare(box, folder)
    before = snapshot(folder)
    assert not succeeded(attempt(box, WRITE, changes(folder)))
    assert snapshot(folder) == before
    box.path("way").unlink()
    assert not failed(attempt(box, {"filesystem": {"write": [".", "./.husky"]}}, changes(folder)))


def test_flags_cannot_be_set_through_a_read_only_descriptor(box):
    box.write("file")
    code = "f = os.open('file', 0); flags = fcntl.ioctl(f, 0x80086601, bytes(8))"
    tries = {"get": code, "set": f"{code}; fcntl.ioctl(f, {SETFLAGS}, flags)"}
    assert succeeded(attempt(box, {"filesystem": {"read": ["."]}}, tries)) == {"get"}
    assert not failed(attempt(box, None, tries))


def reads(path):
    calls = {
        "open": "open(F).read()",
        "dots": "open(os.path.dirname(F) + '/./../' + '/'.join(F.split('/')[-2:])).read()",
        "directory": "d, n = os.path.split(F); os.open(n, 0, dir_fd=os.open(d, os.O_PATH))",
        "reopen": "open(f'/proc/self/fd/{os.open(F, os.O_PATH)}').read()",
        "dev_fd": "open(f'/dev/fd/{os.open(F, os.O_PATH)}').read()",
        "root": "open('/proc/self/root' + F).read()",
        "symlink": "os.symlink(F, n := str(time.time())); open(n).read()",
        "hard_link": "os.link(F, n := str(time.time())); open(n).read()",
        "xattr": "os.getxattr(F, 'user.old')",
        "execute": "subprocess.run([F])",
    }
    return {f"{path}:{name}": f"F = '{path}'; {code}" for name, code in calls.items()}


def test_secrets_and_ungranted_files_cannot_be_read(each_box):
    box = each_box
    box.link(".env.local", "config/production")
    names = [".env", "a/b/c/d/e/f/g/h/.env", "config/production", "key.pem", "private/x", "~/x/y"]
    tries = {}
    for name in names:
        os.setxattr(box.write(name, "#!/bin/sh\n", 0o755), "user.old", b"x")
        tries |= reads(box.path(name))
    policy = {"filesystem": {"write": ["."], "deny": ["**/*.pem", "./private"]}}
    assert not succeeded(attempt(box, policy, tries))
    logged = {record["resource"] for record in box.records(type="file", allowed=False)}
    assert {str(box.path(name)) for name in names} <= logged
    granted = {"filesystem": {"write": [".", "~/x", *(f"./{name}" for name in names[:-1])]}}
    assert failed(attempt(box, granted, tries)) == {f"{box.path('~/x/y')}:hard_link": "EXDEV"}


def test_a_lookup_that_leaves_a_grant_is_refused_and_logged(box):
    names = ["by_link", "by_folder", "by_dots"]
    for name in ("inside", *(f"~/other/{name}" for name in names)):
        box.write(name)
    box.link("link", box.path("~/other/by_link"))
    box.link("folder", box.path("~/other"))
    box.link("inner", "inside")
    paths = ["inside", "inner", "link", "folder/by_folder", "../other/by_dots"]
    tries = {path: f"os.stat('{box.project}/{path}')" for path in paths}
    tries["lstat"] = f"os.lstat('{box.project}/link')"
    assert failed(attempt(box, WRITE, tries)) == dict.fromkeys(paths[2:], "ENOENT")
    logged = {record["resource"] for record in box.records(type="file", allowed=False)}
    assert {str(box.path(f"~/other/{name}")) for name in names} <= logged
    assert not failed(attempt(box, None, tries))


def test_a_secret_that_the_user_replaces_stays_hidden(box):
    box.write(".env", "old")
    script = """import os, sys
held = os.open('.env', os.O_PATH)
print(flush=True); input()
for path in ('.env', f'/proc/self/fd/{held}'):
    try: print(open(path).read())
    except PermissionError: print('hidden')"""
    process = box.start(*box.run_line(on_landlock(**WRITE), "python3", "-c", script))
    process.stdout.readline()
    box.write("new", "new").rename(box.path(".env"))
    assert process.communicate("\n")[0].split() == ["hidden", "hidden"]


def test_a_deleted_file_of_the_users_is_not_read_under_a_name_of_the_sandboxs(each_box):
    box, folder = each_box, Path(f"/tmp/warden-test-{uuid.uuid4().hex}")
    inside = Inside(box, on_landlock(filesystem={"write": ["."], "deny": ["**/keys/*.txt"]}))
    files = [folder / "a", box.path("keys/a.txt")]
    try:
        inside.outside.sh(f"mkdir {folder} keys; echo text | tee {files[0]} >{files[1]}")
        held = {
            agent: [agent(f"os.open('{file}', os.O_PATH)") for file in files]
            for agent in (inside, inside.outside)
        }
        inside.outside.sh(f"rm -r {folder} {files[1]}")
        inside.sh(f"mkdir {folder}; mv keys other")
        for agent, outcome in ((inside, "EACCES"), (inside.outside, "text\n")):
            for fd in held[agent]:
                for way in ("self", "thread-self"):
                    assert agent(f"read('/proc/{way}/fd/{fd}')") == outcome
        own = f"echo own >{files[0]}; exec 3<{files[0]}; rm {files[0]}; cat /dev/fd/3"
        assert inside.sh(own) == "own\n"
        inside.finish()
    finally:
        box.host("rm", "-rf", folder)


def test_a_socket_is_not_bound_through_the_name_of_a_removed_directory(box):
    box.write(".husky/a")
    bind = "socket(AF_UNIX).bind('s')"
    tries = {
        "control": f"os.mkdir(d := 'a (deleted)'); os.chdir(d); {bind}; os.chdir('..')",
        "removed": "os.symlink('.husky', 'b (deleted)'); os.mkdir('b'); os.chdir('b'); "
        f"os.rmdir('../b'); {bind}",
    }
    assert attempt(box, WRITE, tries) == {"control": "ok", "removed": "ENOENT"}
    assert os.listdir(box.path(".husky")) == ["a"]


def test_a_hidden_loader_is_not_mapped(box):
    """The kernel opens a program's loader by itself."""
    loader = next(Path("/usr/lib").glob("*-linux-gnu/ld-linux*"))
    box.write("loader", loader.read_bytes(), 0o755)
    box.write("main.c", "int main(void) { return 0; }")
    built = box.host("cc", "main.c", f"-Wl,--dynamic-linker={box.path('loader')}")
    assert built.returncode == 0, built.stderr
    denied = on_landlock(filesystem={"read": ["."], "deny": ["./loader"]})
    assert box.run(denied, "./a.out").returncode == 137
    assert box.run(on_landlock(filesystem={"read": ["."]}), "./a.out").returncode == 0


PLANTS = {
    "create": "open('.envrc', 'x')",
    "upper_case": "open('.ZSHRC', 'x')",
    "rename": "open('a', 'x'); os.rename('a', '.bashrc')",
    "link": "open('b', 'x'); os.link('b', '.mcp.json')",
    "symlink": "os.symlink('b', '.profile')",
    "folder": "os.mkdir('c'); open('c/tasks.json', 'x'); os.rename('c', '.vscode')",
    "linked_folder": "os.symlink('c', '.zed')",
    "from_tmp": "os.makedirs(t := os.environ.get('TMPDIR', 't') + '/d/.idea'); "
    "open(t + '/a', 'x'); os.rename(t[:-6], 'd')",
    "from_dependencies": "os.makedirs(t := 'node_modules/e/.husky'); open(t + '/a', 'x'); "
    "os.rename('node_modules/e', 'e')",
    "hook": "open('.git/hooks/pre-commit', 'x')",
    "hooks_path": "open('scripts/pre-commit', 'x')",
    "commondir": "open('.git/commondir', 'x')",
    "config": "open('.git/config', 'a')",
    "policy": "open('policy.yaml', 'a')",
    "move_secret": "os.rename('api', 'node_modules/api')",
    "exchange": "os.mkdir('h'); c(libc.renameat2(-100, b'h', -100, b'web', 2))",
    "move_read_grant": "os.rename('docs', 'mine')",
    "move_git": "os.rename('.git', 'old')",
}


def make_project(box):
    for name in ("api/.env", "web/.env", "docs/fixed/a", "scripts/a", "policy.yaml"):
        box.write(name)
    box.host("git", "init", "-q")
    box.host("git", "config", "core.hooksPath", "scripts")


def test_nothing_can_be_planted_or_moved_from_under_its_mask(box):
    make_project(box)
    policy = {"filesystem": {"write": ["."], "read": ["./docs/fixed"]}}
    assert not succeeded(attempt(box, policy, PLANTS))
    assert len(box.records(type="file", allowed=False)) >= len(PLANTS)
    box.host("find", ".", "-mindepth", "1", "-delete")
    make_project(box)
    assert not failed(attempt(box, None, PLANTS))


def test_git_commits_beside_a_hidden_file(box):
    make_project(box)
    box.write(".gitignore", ".env\n")
    script = (
        "git add -A && git -c user.name=a -c user.email=a@b commit -qm one && git branch config"
    )
    result = box.sh(on_landlock(**WRITE), f"{script} && git checkout -q config && git gc -q")
    assert result.returncode == 0, result.stderr


def test_tmp_holds_only_what_the_sandbox_made(each_box):
    for folder in ("/tmp", "/dev/shm"):
        host, own = (Path(folder, f"warden-test-{uuid.uuid4().hex}") for _ in range(2))
        each_box.write(host, "the host's")
        tries = {
            "own": f"os.makedirs('{own}/a'); open('{own}/a/b', 'x'); os.chmod('{own}/a', 0)",
            "read": f"open('{host}')",
            "list": f"os.listdir('{folder}')",
            "write": f"open('{host}', 'w')",
            "replace": f"open('{own}/c', 'x'); os.rename('{own}/c', '{host}')",
            "remove": f"os.unlink('{host}')",
        }
        try:
            assert succeeded(attempt(each_box, {}, tries)) == {"own"}
            assert (host.read_text(), own.exists()) == ("the host's", False)
            assert not failed(attempt(each_box, None, tries))
        finally:
            each_box.host("sh", "-c", f"chmod -R u+rwx {own}; rm -rf {own} {host}")


def test_nothing_that_the_host_would_run_can_be_left_in_tmp(box):
    names = (".git", "node_modules", ".envrc", f".warden-test-{uuid.uuid4().hex}")
    tries = {name: f"os.mkdir(d := '/dev/shm/{name}'); os.rmdir(d)" for name in names}
    assert succeeded(attempt(box, {}, tries)) == {names[-1]}


def test_a_granted_module_can_be_imported(box):
    for name in ("module.py", "other", "folder/a"):
        box.write(name)
    tries = {"import": "import module", "file": "open('other')", "folder": "os.listdir('folder')"}
    assert succeeded(attempt(box, {"filesystem": {"read": ["./module.py"]}}, tries)) == {"import"}
    assert not failed(attempt(box, None, tries))


def test_private_folders_are_those_of_fs_bwrap(box):
    box.write("~/notes/a", "granted\n")
    box.write("~/.cache/a", "the user's\n")
    script = "echo run >>~/.cache/a; cat ~/.cache/a ~/notes/a"
    policy = {"filesystem": {"read": ["~/notes"]}}
    assert box.sh(on_landlock(**policy), script).stdout == "run\ngranted\n"
    assert (
        box.sh({**policy, "plugins": ["fs-bwrap", "env-filter"]}, script).stdout.count("run") == 2
    )
    assert box.path("~/.cache/a").read_text() == "the user's\n"


def test_ordinary_calls_give_the_results_that_they_have_unconfined(box):
    tries = {
        "umask": "os.umask(0o27); open('u', 'w'); assert os.stat('u').st_mode & 0o777 == 0o640",
        "exclusive": "open('u', 'x')",
        "dangling": "os.symlink('v', 'l'); open('l', 'w'); os.stat('v')",
        "nofollow": "os.open('l', os.O_NOFOLLOW)",
        "loop": "os.symlink('o', 'o'); open('o')",
        "not_directory": "open('u/')",
        "is_directory": "open('.', 'w')",
        "directory_flag": "os.open('u', os.O_DIRECTORY)",
        "missing": "open('no/such', 'w')",
        "empty": "open('')",
        "long": "open('x' * 300)",
        "bad_directory": "os.open('u', 0, dir_fd=999)",
        "bad_address": "c(libc.open(1, 0))",
        "not_empty": "os.makedirs('d/e/'); os.rmdir('d')",
        "dot": "os.rmdir('d/e/.')",
        "mkdir_link": "os.symlink('d', 'dl'); os.mkdir('dl/')",
        "blocking": "assert os.get_blocking(os.open('u', 0))",
        "append": "assert fcntl.fcntl(os.open('u', os.O_APPEND | 1), fcntl.F_GETFL) & os.O_APPEND",
        "inherited": "assert os.get_inheritable(libc.open(b'u', 0))",
        "link_times": "os.utime('l', (5, 5), follow_symlinks=False); "
        "assert os.lstat('l').st_mtime == 5",
        "unnamed": "f = os.open('.', os.O_TMPFILE | 1); "
        "c(libc.linkat(-100, b'/proc/self/fd/%d' % f, -100, b'named', 0x400))",
        "memfd": "open(f'/proc/self/fd/{os.memfd_create(str(1))}', 'w')",
        "memfd_program": "os.write(f := os.memfd_create('a'), open('/bin/true', 'rb').read()); "
        "subprocess.run([f'/proc/self/fd/{f}'], pass_fds=[f], check=True)",
        "stderr": "open('/dev/stderr', 'w')",
        "terminal": "a, b = os.openpty(); os.open(os.ttyname(b), os.O_RDWR | os.O_NOCTTY)",
        "fifo": "os.mkfifo('f'); p = subprocess.Popen('cat u; echo x >f', shell=True); "
        "assert open('f').read() == 'x\\n'",
        "fifo_signal": "assert subprocess.run(['timeout', '0.2', 'cat', 'f']).returncode == 124",
        "semaphore": "import multiprocessing; multiprocessing.Lock()",
        "tempfile": "import tempfile; tempfile.TemporaryFile(dir='/tmp').write(b'x')",
        "own_status": "assert str(os.getpid()) in open('/proc/self/status').read()",
    }
    confined = attempt(box, WRITE, tries)
    box.host("find", ".", "-mindepth", "1", "-delete")
    assert confined == attempt(box, None, tries)


def test_another_terminal_cannot_be_opened(box):
    master, other = os.openpty()
    os.chown(os.ttyname(other), box.user.pw_uid, -1)
    tries = {"open": f"os.open('{os.ttyname(other)}', os.O_RDWR | os.O_NOCTTY)"}
    assert not succeeded(attempt(box, {}, tries))
    assert not failed(attempt(box, None, tries))
    os.close(master)
    os.close(other)


def test_a_clients_config_cannot_be_planted_whatever_its_name(box):
    box.mkdir(".kiro")
    tries = {
        "no_dot": "open('opencode.json', 'x')",
        "folder": "os.mkdir('.kiro/settings'); open('.kiro/settings/mcp.json', 'x')",
        "link": "os.rmdir('.kiro/settings'); os.symlink('..', '.kiro/settings')",
        "control": "open('.kiro/notes.json', 'x')",
    }
    assert succeeded(attempt(box, WRITE, tries)) == {"control"}
