"""win-appcontainer's access lists, as the fakes keep them."""

import shutil

import pytest
from machine import PASS, PINNED, PLAIN_LIST, READ, WRITE, wait_for, win

REPOSITORY = "filesystem: {write: [.], read: [docs], deny: [src/private, '**/*.pem']}"


def test_a_repository(machine):
    hidden = [".env", "api/.env.local", "src/private/plan.txt", "src/key.PEM", ".ssh/id_rsa"]
    read_only = ["policy.yaml", ".git/hooks/pre-push", ".git/config", "docs/guide.md"]
    read_only += [".git/modules/lib/hooks/pre-push"]
    writable = [".env.example", "src/main.c", ".git/index", "node_modules/x/.npmrc", "free/é.txt"]
    for name in [*hidden, *read_only, *writable, "../outside.txt"]:
        machine.put(name)
    run = machine.hold(REPOSITORY)
    for name in [*hidden, "src/private", ".ssh", "../outside.txt"]:
        assert machine.rights(name) == [], name
    for name in read_only:
        assert machine.rights(name) == [("", READ)], name
    for name in writable:
        assert machine.rights(name) == [("", WRITE)], name
    assert machine.rights(".git/hooks") == [("OICI", READ)]
    assert machine.rights("free") == [("OICI", WRITE)]
    for name in (".", ".git", "api", "src"):
        assert machine.rights(name) == [("", PINNED), ("OICIIO", WRITE)], name
    assert machine.rights("..") == [("", PASS)]
    assert machine.finish(run).returncode == 0
    assert not [call for call in machine.calls("SetSecurity") if "/.env " in call]
    machine.tidy("prune")
    assert {path.read_text() for path in machine.fakes.glob("acl-*")} == {PLAIN_LIST}
    assert not machine.leftovers()


def test_each_edit_is_in_the_journal_first(machine):
    machine.put("data/a.txt")
    machine.run("filesystem: {read: [data], write: [out]}")
    trees, entries = [], []
    for call in machine.calls("Journal", "SetSecurity"):
        name, rest = call.split(" ", 1)
        if name == "Journal":
            kind, path = rest.split(" ", 1)
            (trees if kind == "tree" else entries).append(path)
        else:
            path = rest.rsplit(" ", 1)[0]
            assert path in entries or any(f"{path}/".startswith(f"{tree}/") for tree in trees)
    assert win(machine.project / "out") in trees and (machine.project / "out").is_dir()


def test_other_entries_keep_their_order_and_flags(machine):
    notes = machine.put("notes.txt")
    before = "O:BAD:PAI(D;;FW;;;BG)(A;;FR;;;BU)(A;ID;FA;;;BA)"
    machine.list_of(notes).write_text(before)
    run = machine.hold("filesystem: {read: [notes.txt]}")
    assert machine.list_of(notes).read_text().startswith(before[:-14] + f"(A;;{READ:#x};;;S-1-15")
    machine.finish(run)
    machine.tidy("prune")
    assert machine.list_of(notes).read_text() == before


def test_naming_a_secret_reveals_it_unless_it_is_denied(machine):
    for name in (".env", ".ssh/known_hosts", ".ssh/id_rsa", ".netrc"):
        machine.put(name)
    run = machine.hold("filesystem: {read: [., .env, .ssh/known_hosts, .netrc], deny: [.netrc]}")
    assert machine.rights(".env") == machine.rights(".ssh/known_hosts") == [("", READ)]
    assert machine.rights(".ssh") == [("", PASS)]
    assert machine.rights(".ssh/id_rsa") == machine.rights(".netrc") == []
    machine.finish(run)


@pytest.mark.parametrize("name", [".env", ".ssh/id_rsa", "../elsewhere/plan.txt"])
def test_a_secret_that_every_container_can_read_refuses_the_run(machine, name):
    policy = "filesystem: {read: [.], deny: [../elsewhere]}"
    secret = machine.put(name)
    assert machine.run(policy).returncode == 0
    machine.list_of(secret).write_text("O:BAD:(A;;FA;;;BA)(A;;GR;;;S-1-15-2-1)")
    result = machine.run(policy)
    assert (result.returncode, result.stdout) == (125, b"")
    assert "cannot mask" in result.stderr and secret.name in result.stderr
    assert not machine.leftovers()


def test_a_secret_with_a_malformed_entry_refuses_the_run(machine):
    secret = machine.put(".env")
    assert machine.run("filesystem: {read: [.]}").returncode == 0
    result = machine.run("filesystem: {read: [.]}", FAKE_OVERLONG_SID=win(secret))
    assert (result.returncode, result.stdout) == (125, b"")
    assert f"cannot read the access list of {win(secret)}" in result.stderr


@pytest.mark.parametrize("security", ["O:BA", "O:BAD:(A;;FA;;;BA)(A;;FA;;;S-1-15-2-1)"])
def test_a_read_grant_that_every_container_can_change_refuses_the_run(machine, security):
    machine.list_of(machine.put("data/notes.txt").parent).write_text(security)
    result = machine.run("filesystem: {read: [data]}")
    assert (result.returncode, result.stdout) == (125, b"")
    assert "data read-only" in result.stderr and not machine.leftovers()
    assert machine.run("filesystem: {write: [data]}").returncode == 0


def test_a_hard_link_does_not_reveal_a_secret(machine):
    (machine.project / "zzz.txt").hardlink_to(machine.put(".env"))
    run = machine.hold("filesystem: {read: [.]}")
    assert machine.rights(".env") == []
    machine.finish(run)


def test_a_secret_is_masked_again_after_an_editor_saves_it(machine):
    machine.put(".env")
    run = machine.hold(REPOSITORY)
    draft = machine.put("draft")
    wait_for(lambda: machine.rights("draft") == [("", WRITE)])
    draft.replace(machine.project / ".env")
    wait_for(lambda: machine.records(action="mask", resource=win(machine.project / ".env")))
    assert machine.rights(".env") == []
    assert machine.finish(run).returncode == 0


def test_a_new_file_that_runs_later_is_reported(machine):
    run = machine.hold(REPOSITORY)
    envrc = machine.put(".envrc")
    wait_for(lambda: machine.records(action="create", resource=win(envrc)))
    wait_for(lambda: machine.rights(".envrc") == [("", WRITE)])
    assert ".envrc appeared" in machine.finish(run).stderr


def test_a_grant_of_the_home_leaves_app_data_out(machine):
    for name in ("AppData/Local/Programs/app/app.exe", "AppData/Roaming/notes/a.txt", "a.txt"):
        machine.put(f"../{name}")
    program = machine.put("../AppData/Local/Programs/tool/tool.exe")
    shutil.copy(machine.bundle / "tests/child.exe", program)
    policy = "filesystem: {read: ['~', ~/AppData/Roaming/notes]}"
    assert machine.run(policy, win(program), "exit", "0").returncode == 0
    for name in ("../a.txt", "../AppData/Roaming/notes/a.txt", program):
        assert machine.rights(name) == [("", READ)], name
    assert machine.rights("../AppData") == [("", PASS)]
    machine.tidy("prune")
    assert not machine.leftovers()
    assert not [call for call in machine.calls() if "/Programs/app/" in call]


def junction(machine, link, target):
    (machine.project / link).mkdir(parents=True)
    machine.put(f"{target}/file.txt")
    return {"FAKE_JUNCTION": f"{win(machine.project / link)}|{win(machine.project / target)}"}


def test_the_users_own_junction_works(machine):
    run = machine.hold("filesystem: {read: [data]}", **junction(machine, "data", "real"))
    assert machine.rights("real/file.txt") == [("", READ)]
    machine.finish(run)


def test_a_junction_in_a_grant_is_not_followed(machine):
    run = machine.hold("filesystem: {write: [out]}", **junction(machine, "out/link", "private"))
    assert machine.rights("out/link") == [("", WRITE)]
    assert machine.rights("private") == machine.rights("private/file.txt") == []
    machine.finish(run)


def test_the_target_of_a_hidden_junction_is_hidden(machine):
    run = machine.hold("filesystem: {read: [.]}", **junction(machine, ".ssh", "keys"))
    assert machine.rights("keys/file.txt") == []
    assert machine.rights("policy.yaml") == [("", READ)]
    machine.finish(run)


def test_a_junction_that_the_sandbox_could_plant_cannot_move_a_grant(machine):
    planted = junction(machine, "out/cache", "private")
    result = machine.run("filesystem: {write: [out], read: [out/cache]}", **planted)
    assert (result.returncode, result.stdout) == (125, b"")
    assert "where the command may write" in result.stderr


@pytest.mark.parametrize("grant", ["data", "data/file.txt"])
def test_a_junction_that_appears_after_the_plan_cannot_move_a_grant(machine, grant):
    swapped = junction(machine, "data", "private")
    machine.put("data/file.txt")
    result = machine.run(f"filesystem: {{read: [{grant}]}}", FAKE_ODD="late-junction", **swapped)
    assert (result.returncode, result.stdout) == (125, b"")
    assert not [call for call in machine.calls("SetSecurity") if "/private" in call]
