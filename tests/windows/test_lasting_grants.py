"""The entries that stay between runs: they save work, and never give more than a first run has."""

import json
import os
import shutil
from collections import Counter
from pathlib import Path

import pytest
from machine import PASS, PINNED, PLAIN_LIST, READ, WRITE, wait_for, win

POLICY = "filesystem: {write: [out], read: [data, out/fixed.txt], deny: ['**/*.pem']}"
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def used(machine):
    """A machine on which POLICY has run once."""
    for name in ("data/a.txt", "data/sub/b.txt", "out/c.txt", "out/fixed.txt", "out/deep/.env"):
        machine.put(name)
    run(machine)
    return machine


def run(machine, policy=POLICY, **variables):
    """Returns the run's capability. The log of calls then holds this run's alone."""
    (machine.fakes / "calls").unlink(missing_ok=True)
    result = machine.run(policy, **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return machine.sids()[1]


def inherit(machine, name, mask):
    """Makes a file as Windows would, with the entry that its directory passes down."""
    path = machine.put(name)
    machine.list_of(path).write_text(f"{PLAIN_LIST}(A;ID;{mask:#x};;;{machine.sids()[1]})")
    return path


def move(machine, old, new):
    (machine.project / new).parent.mkdir(parents=True, exist_ok=True)
    (machine.project / old).rename(machine.project / new)


def test_a_later_start_edits_nothing_and_opens_no_unchanged_file(new_machine):
    counts = []
    for size in (1, 150):
        machine = new_machine()
        for name in ("out/fixed.txt", "out/deep/.env", *(f"data/{n}.txt" for n in range(size))):
            machine.put(name)
        first, package = run(machine), machine.sids()[0]
        assert len(machine.calls("SetSecurity")) > size
        assert run(machine) == first and machine.sids()[0] != package
        assert [call for call in machine.calls("SetSecurity") if ".files." not in call] == []
        assert machine.rights("data/0.txt", first) == [("", READ)]
        counts.append(len(machine.calls()))
    assert counts[0] == counts[1]


def test_a_later_start_makes_the_same_calls_however_many_packages_there_are(new_machine):
    policy = "filesystem: {write: [app], deny: ['app/*.log', 'app/logs/**']}"
    first, later = [], []
    for size in (1, 25):
        machine = new_machine()
        for number in range(size):
            machine.put(f"app/node_modules/{number}/lib/index.js")
            machine.put(f"app/.venv/Lib/site-packages/{number}/main.py")
        run(machine, policy, FAKE_ODD="log-opens")
        first.append(len(machine.calls("List")))
        (private,) = machine.local.glob("warden/servers/*/v1")
        for number in range(size):
            machine.put(private / f"npm-cache/_npx/{number}/package.json")
        run(machine, policy)
        (private / "npm-cache/scratch").touch()
        run(machine, policy, FAKE_ODD="log-opens")
        later.append(Counter(call.split()[0] for call in machine.calls()))
        assert machine.rights("app/node_modules/0/lib/index.js") == [("", WRITE)]
    assert first[1] > first[0] + 3 * 24
    assert later[0] == later[1] and later[0]["Open"] and later[0]["List"]


PACKAGES = "filesystem: {write: [out], read: [app], deny: [app/node_modules/a/lib/key]}"


@pytest.fixture
def installed(machine):
    """A machine on which the last start skipped app/node_modules."""
    for name in ("app/node_modules/a/lib/index.js", "app/node_modules/a/lib/old.js", "out/c.txt"):
        machine.put(name)
    run(machine, PACKAGES)
    run(machine, PACKAGES)
    assert not [call for call in machine.calls() if "/node_modules/a" in call]
    return machine


def test_a_folder_of_packages_is_walked_again_after_an_install(installed):
    installed.put("app/node_modules/b/index.js")
    installed.put("app/node_modules/a/lib/linked.js")
    move(installed, "app/node_modules/a/lib/old.js", "private/old.js")
    run(installed, PACKAGES)
    for name in ("b/index.js", "a/lib/linked.js"):
        assert installed.rights(f"app/node_modules/{name}") == [("", READ)], name
    assert installed.rights("private/old.js") == []


@pytest.mark.parametrize("name", [".npmrc", "a/lib/key"])
def test_a_secret_among_packages_is_masked_at_every_start(installed, name):
    for _ in range(2):
        secret = inherit(installed, f"app/node_modules/{name}", READ)
        run(installed, PACKAGES)
        assert installed.rights(secret) == []
    assert installed.rights("app/node_modules/a/lib/index.js") == [("", READ)]


@pytest.mark.parametrize(
    ("grants", "name"),
    [
        ("read: [app], deny: ['**/*.pem']", "key.pem"),
        ("read: [app], deny: ['app/*/a/lib/*.pem']", "key.pem"),
        ("read: [app/node_modules]", ".env"),
    ],
)
def test_packages_are_searched_where_a_mask_can_apply_inside(machine, grants, name):
    plain = machine.put("app/node_modules/a/lib/index.js")
    run(machine, f"filesystem: {{{grants}}}")
    secret = inherit(machine, f"app/node_modules/a/lib/{name}", READ)
    run(machine, f"filesystem: {{{grants}}}")
    assert (machine.rights(secret), machine.rights(plain)) == ([], [("", READ)])


@pytest.mark.parametrize("grant", ["app", "app/.git/modules"])
def test_a_submodule_below_a_dependency_name_is_protected(machine, grant):
    policy = f"filesystem: {{write: [{grant}]}}"
    module = "app/.git/modules/node_modules/x"
    plain = machine.put(f"{module}/index")
    capability = run(machine, policy)
    made = [inherit(machine, f"{module}/{name}", WRITE) for name in ("config", "hooks/pre-push")]
    assert run(machine, policy) == capability
    assert [machine.rights(path) for path in made] == [[("", READ)]] * 2
    assert machine.rights(plain) == [("", WRITE)]


def test_a_file_that_was_moved_into_a_package_gets_its_rights(installed):
    move(installed, "out/c.txt", "app/node_modules/a/lib/c.txt")
    assert installed.rights("app/node_modules/a/lib/c.txt") == [("", WRITE)]
    run(installed, PACKAGES)
    assert installed.rights("app/node_modules/a/lib/c.txt") == [("", READ)]


def test_prune_finds_a_file_that_left_a_skipped_package(installed):
    move(installed, "app/node_modules/a/lib/old.js", "private/old.js")
    run(installed, PACKAGES)
    assert installed.rights("private/old.js") == [("", READ)]
    installed.tidy("prune")
    assert not installed.leftovers()


def test_a_file_with_other_names_is_examined_at_each_start(used):
    (used.project / "other.txt").hardlink_to(used.project / "data/a.txt")
    run(used)
    run(used)
    examined = " ".join(used.calls("GetSecurity"))
    assert "/data/a.txt" in examined and "/data/sub/b.txt" not in examined


def test_secrets_that_were_made_between_runs_are_masked(used):
    capability = used.sids()[1]
    hidden = ["data/sub/.env", "out/node_modules/x/y/key.pem"]
    for name in [*hidden, "out/.git/hooks/pre-push", "out/plain.txt"]:
        inherit(used, name, WRITE)
    move(used, "data/a.txt", "data/.netrc")
    assert run(used) == capability
    for name in [*hidden, "data/.netrc"]:
        assert used.rights(name) == [], name
    assert used.rights("out/.git/hooks/pre-push") == [("", READ)]
    assert used.rights("out/plain.txt") == [("ID", WRITE)]


def test_files_get_the_rights_of_the_place_that_they_were_moved_to(used):
    used.put("elsewhere/new.txt")
    move(used, "elsewhere/new.txt", "data/new.txt")
    move(used, "out/c.txt", "data/c.txt")
    move(used, "data/a.txt", "private/a.txt")
    move(used, "data/sub", "private/sub")
    inherit(used, "private/sub/later.txt", READ)
    capability = used.sids()[1]
    assert run(used) == capability
    assert used.rights("data/new.txt") == used.rights("data/c.txt") == [("", READ)]
    for name in ("a.txt", "sub", "sub/b.txt", "sub/later.txt"):
        assert used.rights(f"private/{name}") == [], name


def test_a_file_from_a_run_that_was_killed_is_followed_too(used):
    process = used.hold(POLICY, FAKE_CRASH="TerminateJobObject:1")
    (index,) = (
        path
        for path in used.local.glob("warden/containers/*.grants")
        if used.sids()[1] in path.read_text()
    )
    made = used.put("out/made.txt")
    wait_for(lambda: f"{made.stat().st_ino:016x}" in Path(f"{index}.files").read_text())
    assert used.finish(process).returncode == 99
    capability = used.sids()[1]
    move(used, "out/made.txt", "private/made.txt")
    assert used.rights("private/made.txt") == [("", WRITE)]
    assert used.finish(used.hold(POLICY)).returncode == 0
    assert used.sids()[1] == capability and used.rights("private/made.txt") == []


def test_a_well_known_secret_that_no_run_has_seen_loses_its_entry(used):
    for name in ("../.aws/credentials", "../.netrc"):
        inherit(used, name, WRITE)
    run(used)
    assert used.rights("../.aws/credentials") == used.rights("../.netrc") == []


def test_a_policy_that_was_drafted_in_a_write_grant_loses_its_entry(used):
    capability = used.sids()[1]
    draft = inherit(used, "out/draft.yaml", WRITE)
    draft.replace(used.project / "policy.yaml")
    assert used.rights("policy.yaml") == [("ID", WRITE)]
    assert run(used) == capability and used.rights("policy.yaml") == []


def test_an_unseen_file_deep_among_wardens_own_loses_its_entry(used):
    capability = used.sids()[1]
    state = used.local / "warden"
    own = [used.home / "warden/team/web/a.yaml", state / "pins/a/b.json", state / "servers/a/b"]
    unsearched = [state / "servers/a/v1/b", state / "runtimes/a/b", used.home / "notes/a.txt"]
    for path in own + unsearched:
        inherit(used, path, WRITE)
    assert run(used) == capability
    assert [used.rights(path) for path in own] == [[]] * 3
    assert [used.rights(path) for path in unsearched] == [[("ID", WRITE)]] * 3


@pytest.mark.parametrize(
    ("trouble", "name"), [("FAKE_LOCKED", "team/a.yaml"), ("FAKE_UNLISTABLE", "team")]
)
def test_settings_that_cannot_be_examined_take_a_new_sid(used, trouble, name):
    old = used.sids()[1]
    used.put("../warden/team/a.yaml")
    assert run(used) == old
    path = inherit(used, "../warden/team/a.yaml", WRITE)
    new = run(used, **{trouble: win(used.home / "warden" / name)})
    assert new != old and used.rights(path, new) == []


@pytest.mark.parametrize(
    ("place", "odd"), [("private", "none"), ("private", "locked-id"), ("data", "none")]
)
def test_a_moved_file_that_cannot_be_opened_takes_a_new_sid(used, place, odd):
    old = used.sids()[1]
    locked = {"FAKE_LOCKED": win(used.project / place / "c.txt"), "FAKE_ODD": odd}
    assert run(used, **locked) == old
    move(used, "out/c.txt", f"{place}/c.txt")
    new = run(used, **locked)
    assert new != old and used.rights(f"{place}/c.txt", new) == []
    assert run(used, **locked) == new


@pytest.mark.parametrize("locked", ["a.txt", "c.txt"])
def test_prune_goes_on_past_a_moved_file_that_cannot_be_opened(used, locked):
    move(used, "data/a.txt", "private/a.txt")
    move(used, "out/c.txt", "private/c.txt")
    used.tidy("prune", FAKE_LOCKED=win(used.project / "private" / locked), FAKE_ODD="locked-id")
    assert [name for name in ("a.txt", "c.txt") if used.rights(f"private/{name}")] == [locked]


def test_a_list_that_another_program_changed_is_put_right(used):
    inherit(used, "data/a.txt", WRITE)
    used.list_of(used.project / "out/c.txt").write_text(PLAIN_LIST)
    run(used)
    assert (used.rights("data/a.txt"), used.rights("out/c.txt")) == ([("", READ)], [("", WRITE)])


def test_a_directory_can_be_renamed_again_once_its_secret_is_gone(used):
    assert used.rights("out/deep") == [("", PINNED), ("OICIIO", WRITE)]
    (used.project / "out/deep/.env").unlink()
    run(used)
    assert used.rights("out/deep") == [("OICI", WRITE)]


def test_a_policy_that_shrinks_gets_a_new_sid(used):
    old = used.sids()[1]
    assert run(used, "filesystem: {read: [out]}") != old
    assert used.rights("data/a.txt") == [] and used.rights("out/c.txt") == [("", READ)]
    assert not [path for path in used.fakes.glob("acl-*") if old in path.read_text()]


def test_runs_that_overlap_share_no_sid(machine):
    machine.put("notes.txt")
    policies = ["filesystem: {write: [notes.txt]}"] * 2 + ["filesystem: {read: [notes.txt]}"]
    runs = [(machine.hold(policy), machine.sids()[1]) for policy in policies]
    rights = [machine.rights("notes.txt", capability) for _, capability in runs]
    assert rights == [[("", PINNED)], [("", PINNED)], [("", READ)]]
    assert len({capability for _, capability in runs}) == 3
    assert [machine.finish(process).stderr for process, _ in runs] == [""] * 3
    assert machine.finish(machine.hold(policies[2])).returncode == 0
    assert machine.rights("notes.txt") == [("", READ)]


@pytest.mark.parametrize("trouble", ["no-file-ids", "foreign", "damaged-index", "no-index"])
def test_where_an_old_entry_may_remain_the_run_gets_a_new_sid(used, trouble):
    old = used.sids()[1]
    move(used, "data/a.txt", "private/a.txt")
    (index,) = used.local.glob("warden/containers/*.files")
    if trouble == "damaged-index":
        index.write_text(index.read_text().replace(" ", "?"))
    if trouble == "no-index":
        index.unlink()
    foreign = {"FAKE_FOREIGN": win(used.project / "private")} if trouble == "foreign" else {}
    new = run(used, FAKE_ODD=trouble, **foreign)
    assert new != old
    assert used.rights("private/a.txt", new) == []
    assert used.rights("data/sub/b.txt") == used.rights("data/sub/b.txt", new) == [("", READ)]


def test_a_crash_in_the_first_start_leaves_a_sid_that_is_never_used(machine):
    machine.put("data/a.txt")
    policy = "filesystem: {read: [data]}"
    assert machine.run(policy, FAKE_CRASH="SetSecurity:3").returncode == 99
    crashed = machine.calls("Journal")[2].split()[2]
    assert machine.rights("data/a.txt", crashed)
    assert run(machine, policy) != crashed
    assert not machine.rights("data/a.txt", crashed)


def test_past_64_sids_the_oldest_is_removed(used):
    (index,) = used.local.glob("warden/containers/*.files")
    os.utime(index, (1, 1))
    for number in range(63):
        for file in (STORED / "windows-grants-v1").iterdir():
            shutil.copy(file, index.parent / f"{number}-{file.name}")
    assert used.run(POLICY, used.child, "a").returncode == 0
    assert index.exists()
    assert used.run(POLICY, used.child, "b").returncode == 0
    assert not index.exists() and len(list(index.parent.glob("*.files"))) == 65


def test_a_run_without_a_policy_file_keeps_nothing(machine):
    machine.put("data/a.txt")
    line = machine.faked("run", "--read", "data", "--", machine.child, "exit", "0")
    assert machine.warden(*line).returncode == 0
    assert machine.calls("SetSecurity") and not machine.leftovers()


def test_prune_removes_every_entry(used):
    move(used, "data/sub", "private/sub")
    assert "entries of 1 sandbox " in used.tidy("prune")
    assert not used.leftovers()
    assert "entries" not in used.tidy("prune")


def test_prune_leaves_a_running_sandbox_to_remove_its_own(used):
    used.tidy("prune")
    process = used.hold(POLICY)
    assert "still running" in used.tidy("prune")
    assert used.rights("data/a.txt") == [("", READ)]
    assert used.finish(process).returncode == 0
    assert not used.leftovers()


def test_unwrap_removes_the_entries_of_that_server_alone(used):
    entry = {"command": used.child, "args": ["exit", "0"]}
    config = used.put("../Claude/claude_desktop_config.json")
    config.write_text(json.dumps({"mcpServers": {"notes": entry}}))
    assert used.warden("wrap", "--client", "claude-desktop", "--yes").returncode == 0
    other = used.sids()[1]
    command, *arguments = json.loads(config.read_text())["mcpServers"]["notes"]["args"]
    assert used.warden(*used.faked(command, *arguments)).returncode == 0
    own = used.sids()[1]
    assert used.rights(used.bundle / "tests/child.exe", own) == [("", READ)]
    assert "entries of 1 sandbox " in used.tidy("unwrap", "--client", "claude-desktop", "--yes")
    assert not [path for path in used.fakes.glob("acl-*") if own in path.read_text()]
    assert used.rights("data/a.txt", other) == [("", READ)]


@pytest.mark.parametrize("sample", ["windows-journal-v1", "windows-grants-v1"])
def test_stored_journals_are_undone(machine, sample):
    notes = machine.put("out/notes.txt")
    for file in (STORED / sample).iterdir():
        text = file.read_text().replace("C:/Users/me", win(machine.home))
        machine.put(f"../../local/warden/containers/{file.name}", text)
        if file.suffix != ".files":
            sid = text.splitlines()[1].split()[1]
    for path, mask in ((notes, WRITE), (machine.project, PASS)):
        machine.list_of(path).write_text(f"O:BAD:AI(A;;{mask:#x};;;{sid})(A;ID;FA;;;BA)")
    if "journal" in sample:
        assert machine.warden(*machine.faked("run", "--", machine.child)).returncode == 0
    else:
        machine.tidy("prune")
    assert machine.list_of(notes).read_text() == PLAIN_LIST and not machine.leftovers()


def packaged_state(machine):
    path = machine.local / "Packages/Claude_abc/LocalCache/Local/warden"
    path.mkdir(parents=True)
    return path


def test_a_private_folder_that_windows_redirects_is_granted_where_it_is(machine):
    real = packaged_state(machine) / "servers"
    setting = f"{win(machine.local)}/warden/servers|{win(real)}"
    result = machine.run("", machine.child, "environment", FAKE_REDIRECTION=setting)
    variables = dict(json.loads(line).split("=", 1) for line in result.stdout.splitlines())
    (folder,) = real.glob("*/v1")
    assert variables["APPDATA"] == win(folder).replace("/", "\\")
    assert machine.rights(folder / "npm") == [("OICI", WRITE)]


def test_logs_and_prune_look_in_a_packaged_clients_folder(used):
    packaged = packaged_state(used)
    (used.local / "warden/containers").rename(packaged / "containers")
    shutil.copy(used.local / "warden/audit.jsonl", packaged)
    assert "--log" in used.warden("logs").stderr
    (used.local / "warden/audit.jsonl").unlink()
    assert json.loads(used.warden("logs", "--json").stdout.splitlines()[0])["type"]
    used.tidy("prune")
    assert not used.leftovers()


def test_a_private_folder_that_became_a_junction_refuses_the_run(used):
    (folder,) = used.local.glob("warden/servers/*/v1")
    used.put("private/a.txt")
    result = used.run(POLICY, FAKE_JUNCTION=f"{win(folder)}|{win(used.project)}/private")
    assert (result.returncode, result.stdout) == (125, b"")
    assert "replaced by a link" in result.stderr and used.rights("private/a.txt") == []
