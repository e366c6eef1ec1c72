"""git works in a granted repository that tracks hidden files, and cannot plant a program."""

import functools
import subprocess

import pytest
from file_probe import IN_HIDDEN_FOLDER, PROJECT, Inside, unconfined
from harness import PYTHON
from mcp_client import cached, talk

HIDDEN = [".npmrc", ".mcp.json", "web/.env"]
GIT_SERVER = "mcp-server-git==2025.9.25"


def tracked_secrets(box, init="", then=""):
    """A fresh repository with a remote. Returns an unconfined shell in it."""
    for name in [*HIDDEN, "file", "web/app.js"]:
        box.write(name, f"text of {name}\n")
    box.write(".gitignore", "policy.yaml\n.env.barrier*\n")
    host = unconfined(box)
    host.sh(f"""
        git init -q -b main {init}; git add -A; git commit -qm first; git branch topic
        git clone -q --bare . ~/origin.git; git branch -qD topic
        git remote add origin ~/origin.git; git fetch -q; {then}
    """)
    return host


def state(host):
    """What Warden could have left behind."""
    return host.sh(
        "git fsck --no-dangling; git ls-files -vs; cat .git/config .git/info/*; ls .git/info"
    )


FORMATS = {
    "v2": ("", ""),
    "v3": ("", "git update-index --skip-worktree .gitignore"),
    "v4": ("", "git update-index --index-version 4"),
    "sha256": ("--object-format=sha256", ""),
    "sha256-v4": ("--object-format=sha256", "git update-index --index-version 4"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_hidden_file_is_unchanged_for_git(each_box, name):
    host = tracked_secrets(each_box, *FORMATS[name])
    each_box.write(".npmrc", "token=changed outside\n")
    before = state(host)
    inside = Inside(each_box, PROJECT)
    script = """
        git status --short; git diff; echo more >>file; git stash -q; git stash pop -q
        git diff --name-only; git add -A; git reset -q --hard; git checkout -q .
        git read-tree HEAD; git status --short; git add -A; git diff --cached
    """
    assert inside.attempt(script) == [0, "file\n", ""]
    assert {inside.read(name) for name in HIDDEN} == {"EACCES"}
    inside.finish()
    assert state(host) == before.replace("S 100644", "H 100644")  # read-tree drops that flag
    assert host.sh("git status --short") == " M .npmrc\n"
    assert each_box.path(".npmrc").read_text() == "token=changed outside\n"


@pytest.mark.parametrize("name", ["v2", "sha256-v4"])
def test_a_split_index(box, name):
    for number in range(300):
        box.write(f"-many/{number}", "text")
    age = "touch -d '1 minute ago' .npmrc .mcp.json web/.env; git status"
    host = tracked_secrets(box, FORMATS[name][0], f"{FORMATS[name][1] or ':'}; {age}")
    host.sh(
        "git config core.splitIndex true; git config splitIndex.maxPercentChange 100; git status"
    )
    inside = Inside(box, PROJECT)
    for script in (
        "git update-index --split-index",
        "echo longer text >web/.env; git rm -q -- -many/299; git commit -qam second",
        "for f in ./-many/1*; do echo >>$f; done; echo 1 >.netrc; git add .; git commit -qm third",
    ):
        host.sh(f"{script}; ls .git/sharedindex.*")
        work = "echo 1 >>file; git stash -q; git stash pop -q; git add -A; git status --short"
        assert inside.attempt(f"{work}; git commit -qm next") == [0, "M  file\n", ""]
    assert {inside.read(name) for name in HIDDEN} == {"EACCES"}
    assert host.sh("git fsck --no-dangling; git status --short") == ""


def test_a_read_grant_changes_nothing(box):
    tracked_secrets(box)
    index = box.path(".git/index").read_bytes()
    inside = Inside(box, {"filesystem": {"read": ["."]}})
    assert inside.attempt("git status --short; git diff") == [0, "", ""]
    assert inside.read(".npmrc") == "EACCES"
    assert box.path(".git/index").read_bytes() == index


def test_masks_follow_what_the_user_does(each_root, box):
    host = tracked_secrets(box)
    inside = Inside(box, PROJECT)
    for script in (
        "echo longer text >.npmrc; git commit -qam second",
        "echo new >.netrc; chmod +x .netrc; git add .netrc; git commit -qm third",
        "echo longer text >.netrc; git commit -qam fourth",
        "git config alias.st status; git checkout -q topic",
        "echo '[alias] co = checkout' >>.git/config; echo x >.pgpass",
    ):
        host.sh(script)
        assert inside.attempt("git status --short; git add -A; git diff HEAD") == [0, "", ""]
    assert inside.sh("git config alias.st; git config alias.co") == "status\ncheckout\n"
    assert inside.write(".git/config") == "EROFS"


def test_the_users_worktrees_and_submodules(box):
    more = "git worktree add -q tree topic; git submodule -q add ~/origin.git libs/one"
    host = tracked_secrets(box, then=f"echo tree >>.gitignore; {more}; git commit -qam more")
    box.write("tree/.npmrc", "changed outside")
    box.write("libs/one/.npmrc", "changed outside")
    inside = Inside(box, PROJECT)
    assert inside.attempt("git status --short; git submodule -q update") == [0, "", ""]
    for name in ("tree", "libs/one"):
        script = "echo 1 >file; git stash -q; git stash pop -q; git add -A; git status --short"
        assert inside.attempt(f"cd {name}; {script}; git branch -qt x origin/main") == [
            0,
            "M  file\n",
            "",
        ]
        assert inside.read(f"{name}/.npmrc") == "EACCES"
        assert host.sh(f"git -C {name} diff --name-only") == ".npmrc\n"


def test_a_hidden_folder_with_tracked_files(box):
    box.write("private/deep/a", "text")
    box.link("private/link", "deep/a")
    tracked_secrets(box)
    box.write("private/untracked", "text")
    inside = Inside(box, {"filesystem": {"write": ["."], "deny": ["private"]}})
    script = "echo 1 >file; git stash -qu; git stash pop -q; git add -A; git status --short"
    assert inside.attempt(script) == [0, "M  file\n", ""]
    assert [inside.read(f"private/{n}") for n in ("deep/a", "untracked")] == [
        "EACCES",
        IN_HIDDEN_FOLDER,
    ]


def test_branches_and_remotes_can_be_configured(each_box):
    host = tracked_secrets(each_box, then="git config core.editor vi")
    inside = Inside(each_box, PROJECT)
    inside.sh("""
        git checkout -q topic; git checkout -qb gone origin/main; git checkout -q topic
        git branch -qD gone; git remote add up https://example.com/a.git
        git remote add ssh git@example.com:a/b.git; git remote remove ssh
        git remote rename origin first; git config user.name Other
    """)
    expected = "core.editor=vi remote.first.url branch.topic.remote=first remote.up.url user.name"
    settings = host.sh("git config --local -l")
    assert [key for key in expected.split() if key not in settings] == []
    assert [word for word in ("gone", "ssh", "checkstat") if word in settings] == []
    assert inside.write(".git/config") == "EROFS"


REFUSED = [
    "git config core.fsmonitor ./x",
    "git config alias.x '!sh'",
    "git config core.hooksPath tools",
    "git config include.path ../x",
    "git config core.sshCommand ./x",
    "git config filter.x.clean ./x",
    "git config core.worktree ../.git/hooks",
    "git config remote.origin.uploadpack ./x",
    "git config --unset core.editor",
    "git config submodule.a.update '!sh'",
    "git config branch.main.remote ./e.git",
    "git remote add e ./e.git",
    "git remote add e ext::sh",
    "git remote add e ssh://-oProxyCommand=x/a",
    "printf '[core]\\nbare=false\\0\\n' >.git/config.lock; mv .git/config.lock .git/config",
]


def test_no_setting_that_runs_a_program_can_be_planted(each_box):
    host = tracked_secrets(each_box, then="git config core.editor vi")
    before = each_box.path(".git/config").read_text()
    inside = Inside(each_box, PROJECT)
    assert [script for script in REFUSED if inside.attempt(script)[0] == 0] == []
    inside.finish()
    assert each_box.path(".git/config").read_text() == before
    denials = each_box.records(resource=str(each_box.path(".git/config")), action="write")
    assert "core.fsmonitor" in denials[0]["reason"]
    for script in REFUSED:
        host.sh(f"rm -f .git/config.lock; {script}")
        each_box.write(".git/config", before)


def test_a_grant_of_the_config_allows_any_setting(box):
    host = tracked_secrets(box)
    inside = Inside(box, {"filesystem": {"write": [".", ".git/config"]}})
    assert inside.sh("git config alias.st status; git st --short") == ""
    assert host.sh("git config alias.st") == "status\n"


def test_a_checkout_that_cannot_change_a_protected_file_is_logged(box):
    box.write(".vscode/settings.json", "one")
    edit = "git checkout -qb two; echo two >.vscode/settings.json; git commit -qam two"
    tracked_secrets(box, then=f"{edit}; git checkout -q main")
    inside = Inside(box, PROJECT)
    inside.attempt("git checkout two")
    inside.finish()
    settings = box.path(".vscode/settings.json")
    assert settings.read_text() == "one"
    assert box.records(action="write", resource=str(settings), allowed=False)


def test_new_clones_worktrees_and_submodules(each_box):
    box = each_box
    host = tracked_secrets(box)
    inside = Inside(box, {"filesystem": {"write": ["."], "read": ["~/origin.git"]}})
    inside.sh("git worktree add -q tree topic; git clone -q . copy")
    inside.sh("git submodule -q add ~/origin.git libs/one")
    for name in ("tree", "copy", "libs/one"):
        script = f"cd {name}; echo 1 >file; git commit -qam next; git show --format= --name-only"
        assert inside.sh(f"{script}; git status --short; cat web/.env") == (
            "file\ntext of web/.env\n"
        )
        assert not box.path(f"{name}/.mcp.json").exists()
        assert inside.attempt(f"git -C {name} config core.fsmonitor ./x")[0] != 0
    inside.sh("git worktree remove tree; mv copy moved; rm -rf moved")
    inside.finish()
    assert host.sh("git -C libs/one ls-files -v .mcp.json") == "H .mcp.json\n"


@functools.cache
def git_server():
    def install(directory):
        pip = [directory / "bin/pip", "install", "-q", GIT_SERVER, "mcp<2"]
        for step in ([PYTHON, "-m", "venv", directory], pip):
            subprocess.run(step, stdin=subprocess.DEVNULL, check=True)

    return cached("git-server", GIT_SERVER.encode(), install) / "bin/mcp-server-git"


def test_a_days_work_with_the_git_server(box):
    host = tracked_secrets(box)
    box.write(".npmrc", "token=changed outside\n")
    box.write("file", "edited\n")
    calls = [
        ("git_status", {}),
        ("git_diff_unstaged", {}),
        ("git_create_branch", {"branch_name": "work"}),
        ("git_checkout", {"branch_name": "work"}),
        ("git_add", {"files": ["."]}),
        ("git_reset", {}),
        ("git_status", {}),
        ("git_add", {"files": ["."]}),
        ("git_diff_staged", {}),
        ("git_commit", {"message": "second"}),
        ("git_diff", {"target": "main"}),
        ("git_checkout", {"branch_name": "main"}),
        ("git_status", {}),
    ]
    calls = [(tool, {"repo_path": box.project, **arguments}) for tool, arguments in calls]
    results = talk(box, box.run_line(PROJECT, git_server()), calls).results
    assert [r for r in results if not r.ok or "npmrc" in r.text or "mcp.json" in r.text] == []
    assert "+edited" in results[1].text and "working tree clean" in results[-1].text
    assert host.sh("git diff --name-only main work; git status --short") == "file\n M .npmrc\n"
