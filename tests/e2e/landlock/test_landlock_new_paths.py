"""fs-landlock follows paths that are granted, made or replaced after its domain was entered."""

import os
import signal
import uuid
from pathlib import Path

from file_probe import Inside, save
from harness import children, process_name
from landlock_support import attempt, failed, on_landlock
from live_sandbox import Sandbox, change


def test_a_granted_path_that_is_replaced_or_made_later(each_box):
    box = each_box
    names = ["~/settings.json", "~/dist/a", "~/later/a"]
    for name in [*names[:2], "~/other"]:
        box.write(name, "old")
    grants = {"read": ["~/settings.json", "~/later"], "write": ["~/dist"]}
    inside = Inside(box, on_landlock(filesystem=grants))
    for text in ("first", "second"):
        box.host("rm", "-rf", box.path("~/dist"), box.path("~/later"))
        for name in names:
            box.mkdir(box.path(name).parent)
            save(box, name, text)
        assert {inside.read(box.path(name)) for name in names} == {text}
        assert inside.write(box.path("~/dist/b")) == "written"
    assert inside.read(box.path("~/other")) == "ENOENT"
    assert inside.write(box.path("~/later/a")) == "EROFS"


def test_every_kind_of_change_works_in_a_new_grant(each_box):
    box, folder = each_box, each_box.mkdir("~/new")
    box.policy(on_landlock())
    run = Sandbox(box)
    bind = "import socket; socket.socket(socket.AF_UNIX).bind('s')"
    script = f"""(cd {folder} && umask 027 && mkdir a && echo 1 >a/f && ln a/f g && ln -s g l &&
        mkfifo p && mv a b && rm g && python3 -c "{bind}" && git init -q r)"""
    script = " ".join(script.split())
    assert not run.can(script)
    change(box, "allow", "--write", folder)
    assert run.can(script)
    assert sorted(os.listdir(folder)) == ["b", "l", "p", "r", "s"]
    assert (folder / "b/f").stat().st_mode & 0o777 == 0o640


def test_no_hard_link_outlasts_a_grant(box):
    """A name in a private folder or another grant would still lead to the file afterwards."""
    ways = {
        "link": "os.link(F, TO)",
        "rename": "os.link(F, F + '2'); os.rename(F + '2', TO)",
        "exchange": "os.link(F, F + '2'); open(TO, 'x'); "
        "c(libc.renameat2(-100, TO.encode(), -100, F.encode() + b'2', 2))",
        "folder": "os.mkdir(F + '2'); os.link(F, F + '2/a'); os.rename(F + '2', TO)",
        "deleted": "f = os.open(F, 0); os.link(F, F + '2'); os.unlink(F); os.rename(F + '2', TO); "
        "c(libc.linkat(-100, b'/proc/self/fd/%d' % f, -100, F.encode(), 0x400))",
    }
    policy = {"filesystem": {"write": [".", "./inner", "~/other"]}}

    def outcomes(policy, prefix, folder):
        tries = {
            name: f"open(F := '{prefix}-{name}', 'x'); "
            f"TO = os.path.expanduser('{folder}/to-') + F; {code}"
            for name, code in ways.items()
        }
        return attempt(box, policy, tries)

    box.mkdir("~/.cache")
    for prefix, folder in (("a", "~/.cache"), ("b", "~/other")):
        assert outcomes(policy, prefix, folder) == dict.fromkeys(ways, "EXDEV")
        assert not failed(outcomes(None, f"host-{prefix}", folder))
    assert failed(outcomes(policy, "c", "inner")) == {"deleted": "EXDEV"}


def run_with_granted_loader(box):
    """A sandbox in which ./a.out is loaded by ~/tools/loader, through the link ./loader."""
    system = next(Path("/usr/lib").glob("*-linux-gnu/ld-linux*"))
    loader = box.write("~/tools/loader", system.read_bytes(), 0o755)
    box.write("main.c", "int main(void) { return 0; }")
    built = box.host("cc", "main.c", f"-Wl,--dynamic-linker={box.link('loader', loader)}")
    assert built.returncode == 0, built.stderr
    box.policy(on_landlock(filesystem={"read": [".", str(loader.parent)]}))
    return Sandbox(box)


def test_a_revoked_loader_is_not_mapped(box):
    """The command's Landlock domain still has it, and the kernel opens it by itself."""
    run = run_with_granted_loader(box)
    change(box, "allow", "--read", box.mkdir("~/new"))
    assert run.can("./a.out")
    change(box, "revoke", "--read", box.path("~/tools"))
    assert run.ask("./a.out")[1] == 137


def test_a_loader_whose_folder_has_left_the_grants_is_not_mapped(box):
    """The Landlock rule moves with the folder."""
    run = run_with_granted_loader(box)
    assert run.can("./a.out")
    box.path("~/tools").rename(box.path("~/private"))
    box.path("loader").unlink()
    box.link("loader", box.path("~/private/loader"))
    assert box.host("./a.out").returncode == 0
    assert run.ask("./a.out")[1] == 137


def test_the_sandbox_ends_with_its_worker(box):
    own = Path(f"/tmp/warden-test-{uuid.uuid4().hex}")
    process = box.start(*box.run_line(on_landlock(), "sh", "-c", f": >{own}; echo; read x"))
    process.stdout.readline()
    assert own.exists()
    (worker,) = [pid for pid in children(process.pid) if process_name(pid) == "warden-file-wor"]
    os.kill(worker, signal.SIGKILL)
    assert process.wait() == 125 and "warden-file-worker" in process.stderr.read()
    assert not own.exists()
