"""`warden prune` removes what belongs to servers that are gone, and nothing else."""

import hashlib
import shutil

import clients
from clients import unwrap, wrap
from harness import SOURCE


def prune(box, **options):
    return wrap(box, command="prune", **options)


def kept(box):
    return sorted(path.name for path in box.state.glob("servers/*/v1/cache/*"))


def keeper(name):
    return {"command": "sh", "args": ["-c", f"touch ~/.cache/{name}"]}


def start_all(box, path, client="cursor", **options):
    for entry in clients.read(path, client).values():
        assert box.host(*clients.line(entry), **options).returncode == 0


def test_a_deleted_policys_folders_go_after_a_yes(box):
    mine = box.write("~/mine/file")
    script = f"cd ~/.cache; mkdir -p gone/d; ln -s {mine.parent} gone/d/link; chmod 500 gone/d"
    assert box.sh({}, script).returncode == 0
    box.warden("run", "--policy", box.policy({}, "other.yaml"), *clients.line(keeper("other")))
    box.warden("run", *clients.line(keeper("flags")))
    assert "Nothing to remove" in prune(box)
    box.path("policy.yaml").unlink()
    for answer in ("n\n", ""):
        result = box.warden("prune", input=answer)
        assert result.returncode == 1 and f"{box.path('policy.yaml')} is gone" in result.stdout
    assert kept(box) == ["flags", "gone", "other"]
    assert box.warden("prune", input="y\n").returncode == 0
    assert kept(box) == ["flags", "other"] and mine.exists()


def test_a_drafts_folders_and_pins_go_only_with_its_entry(box):
    path = clients.write(box, "cursor", {name: keeper(name) for name in "ab"})
    project = clients.write(box, "claude-code", {"c": keeper("c")}, ".mcp.json")
    wrap(box)
    start_all(box, path)
    start_all(box, project, "claude-code")
    pins = {}
    for name in "ab":
        policy = box.path(f"~/.config/warden/cursor-{name}.yaml")
        folder = hashlib.sha256(bytes(policy)).hexdigest()[:32]
        pins[name] = box.write(box.state / f"pins/{folder}/sh.pins", "warden-pins 1\n")
    policy.rename(box.path("aside"))
    assert "Nothing to remove" in prune(box, cwd=box.home)
    box.path("aside").rename(policy)
    unwrap(box)
    assert "Nothing to remove" in prune(box, cwd=box.home)

    path.write_text("{")
    assert box.warden("prune", "--yes").returncode == 1 and kept(box) == ["a", "b", "c"]
    clients.write(box, "cursor", {"a": keeper("a")})
    project.unlink()
    assert prune(box).count("has no entry") == 2 and kept(box) == ["a"]
    assert pins["a"].exists() and not pins["b"].parent.exists() and policy.exists()


def test_what_belongs_to_a_drive_that_is_not_mounted_stays(box):
    drive, away = box.path("drive"), box.path("away")
    clients.write(box, "claude-code", {"entry": keeper("entry")}, "drive/project/.mcp.json")
    project = drive / "project"
    wrap(box, cwd=project)
    start_all(box, project / ".mcp.json", "claude-code", cwd=project)
    policy = box.policy({}, "drive/project/own.yaml")
    box.warden("run", "--policy", policy, *clients.line(keeper("policy")))
    box.write(box.state / "servers/usb/origin.v1", "/media/nobody/stick/policy.yaml\n")
    drive.rename(away)
    box.mkdir(drive)
    assert "may not be mounted: 3" in prune(box) and kept(box) == ["entry", "policy"]
    box.write("drive/other")
    assert "Removed 2 of 2" in prune(box) and kept(box) == []


def test_an_empty_mount_point_inside_a_mounted_drive_counts_too(box):
    for name in ("inner", "deleted"):
        box.write(box.state / f"servers/{name}/origin.v1", f"/mnt/drive/{name}/a/policy.yaml\n")
    mounts = ["--dev-bind", "/", "/", "--tmpfs", "/mnt", "--tmpfs", "/mnt/drive"]
    result = box.host("bwrap", *mounts, "--dir", "/mnt/drive/inner", box.exe, "prune", "--yes")
    assert result.returncode == 0 and "may not be mounted: 1" in result.stdout, result
    assert [path.name for path in box.state.glob("servers/*")] == ["inner"]


def test_the_folders_of_a_copy_of_a_draft_stay(box):
    clients.write(box, "cursor", {"a": keeper("a")})
    wrap(box)
    copy = box.policy(box.path("~/.config/warden/cursor-a.yaml").read_text(), "team.yaml")
    box.warden("run", "--policy", copy, *clients.line(keeper("copy")))
    assert "Nothing to remove" in prune(box) and kept(box) == ["copy"]


def test_a_running_servers_folders_stay(box):
    server = box.start(*box.run_line({}, "sh", "-c", "touch ~/.cache/a; echo; cat"))
    server.stdout.readline()
    box.path("policy.yaml").unlink()
    assert "Nothing to remove" in prune(box)
    server.communicate()
    assert "Removed 1 of 1" in prune(box) and kept(box) == []


def test_a_folder_whose_origin_is_not_recorded_stays(box):
    store = box.state / "servers"
    shutil.copytree(SOURCE / "tests/stored/servers", box.mkdir(box.state) / "servers")
    box.adopt(box.state)
    box.write(store / "cut-short/origin.v1", "/home/me/pol")
    box.write(store / "newer/origin.v2", "/gone.yaml\n")
    assert "origin is not recorded: 4" in prune(box)
    left = sorted(path.name for path in store.iterdir())
    assert left == ["cut-short", "newer", "script-v1", "shared"]
