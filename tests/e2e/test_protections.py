"""What runs later outside the sandbox is read-only within a write grant."""

import json
import shutil
from pathlib import Path

import pytest
from covers import HOME, PROJECT, Inside, link, save, why

GIT = "git -c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always"


def git(box, script):
    result = box.host("sh", "-ec", script.replace("git ", f"{GIT} "))
    assert result.returncode == 0, result.stderr


def repository(box, name="."):
    box.write(f"{name}/file", "text")
    git(box, f"cd {box.path(name)}; git init -q; git add file; git commit -qm first")


def assert_read_only(inside, *names):
    assert {name: inside.write(name) for name in names} == dict.fromkeys(names, "EROFS")


def test_the_policy_and_hooks_are_read_only(each_box):
    repository(each_box)
    repository(each_box, "vendor/nested")
    each_box.write(".vscode/tasks.json", "{}")
    inside = Inside(each_box, PROJECT)
    assert_read_only(inside, "policy.yaml", ".git/hooks/pre-commit", ".git/config")
    assert_read_only(inside, "vendor/nested/.git/hooks/pre-commit", ".vscode/tasks.json")
    assert inside.read(".vscode/tasks.json") == "{}"
    assert {inside.write(name) for name in ("file", ".git/other", ".vscode/other")} == {"written"}
    for name in (".git", ".git/hooks", "vendor", "vendor/nested", ".vscode", "policy.yaml"):
        assert inside.rename(name, "elsewhere") == "EBUSY", name


def test_the_home_and_warden_are_read_only(box):
    box.write("dotfiles/bashrc")
    link(box, "~/.bashrc", "project/dotfiles/bashrc")
    box.write("~/.profile")
    box.write("~/.config/warden/server.yaml")
    box.exe = shutil.copytree(box.prefix, box.path("~/warden")) / "bin/warden"
    box.adopt(box.home)
    inside = Inside(box, {"filesystem": {"write": ["~", "~/.config/warden/server.yaml"]}})
    assert_read_only(inside, "~/.bashrc", "dotfiles/bashrc", "~/.profile", "~/.config/warden/new")
    assert_read_only(inside, "~/.config/warden/server.yaml", "~/warden/lib/warden/plugins/new.so")
    for name in ("~/.bashrc", "~/.config", "~/.local", "~/warden", box.exe, "dotfiles"):
        assert inside.rename(name, "~/elsewhere") == "EBUSY", name
    assert inside.write("~/notes") == "written"


def test_an_exact_write_grant_lifts_a_default_protection(box):
    repository(box)
    box.write(".husky/own/script")
    grants = [".", ".git/hooks", ".husky/own", "policy.yaml"]
    inside = Inside(box, {"filesystem": {"write": grants}})
    assert {inside.write(n) for n in (".git/hooks/pre-commit", ".husky/own/script")} == {"written"}
    assert_read_only(inside, ".git/config", ".husky/pre-commit", "policy.yaml")


def test_git_is_followed_to_where_it_keeps_things(box):
    repository(box)
    repository(box, "~/library")
    for name in ("tools/hooks/x", "scripts/lint", "global-hooks/x", "included-hooks/x"):
        box.write(name)
    box.write("shared.cfg", "[core]\nhooksPath = included-hooks\n")
    box.write("~/.gitconfig", "[core]\nhooksPath = ~/project/global-hooks\n")
    link(box, ".git/hooks/pre-push", "../../scripts/lint")
    git(box, "git submodule -q add ~/library libs/one; git worktree add -q tree")
    git(box, "git init -q --bare bare; git config core.hooksPath tools/hooks")
    git(box, "git config include.path ../shared.cfg")
    inside = Inside(box, PROJECT)
    assert_read_only(inside, "tools/hooks/x", "scripts/lint", "global-hooks/x", "shared.cfg")
    assert_read_only(inside, "included-hooks/x", "bare/hooks/update", "bare/config")
    assert_read_only(inside, "libs/one/.git", ".git/modules/libs/one/hooks/x", "tree/.git")
    assert_read_only(inside, ".git/modules/libs/one/config", ".git/worktrees/tree/commondir")
    assert inside.write("tools/other") == "written"
    assert not why(box, "write", "tools/hooks/x")


def test_a_worktree_works(box):
    repository(box, "~/main")
    git(box, f"cd ~/main; git worktree add -q {box.project}")
    assert box.sh(PROJECT, "cat file").stdout == "text"
    script = f"echo more >>file && {GIT} commit -qam second && ! touch ~/main/.git/hooks/x"
    result = box.sh({"filesystem": {"write": [".", "~/main/.git"]}}, script)
    assert result.returncode == 0, result.stderr


def test_hooks_of_a_repository_above_the_grant(box):
    repository(box)
    box.write("tools/hooks/x")
    git(box, "git config core.hooksPath tools/hooks")
    inside = Inside(box, {"filesystem": {"write": ["tools"]}})
    assert (inside.write("tools/hooks/x"), inside.write("tools/y")) == ("EROFS", "written")


def test_protection_survives_a_save(box):
    repository(box)
    box.write("settings/fixed")
    box.write("later/x")
    policy = {"filesystem": {"write": ["."], "read": ["settings/fixed"]}}
    inside = Inside(box, policy)
    save(box, "policy.yaml", json.dumps(policy))
    save(box, "settings/fixed", "new")
    git(box, "git config core.hooksPath later")
    inside.settle()
    assert_read_only(inside, "policy.yaml", ".git/config", "settings/fixed", "later/x")
    assert inside.rename("settings", "elsewhere") == "EBUSY"
    assert "created" not in inside.finish()


def test_ordinary_git_work_goes_on(each_box):
    repository(each_box)
    each_box.write("api/.env")
    each_box.write(".gitignore", ".env\npolicy.yaml\n")
    script = """
        git checkout -qb topic; echo 1 >api/app.js; git add -A; git commit -qm second
        git mv api/app.js app.js; git commit -qam third; git checkout -q -; git merge -q topic
        git gc -q; git status --short
        git init -q new; cd new; git config user.name Other; git commit -q --allow-empty -m first
        git log --format=%s
    """
    result = each_box.sh(PROJECT, "set -e" + script.replace("git ", f"{GIT} "))
    assert (result.returncode, result.stdout) == (0, "first\n"), result.stderr
    assert each_box.records(action="create", resource=str(each_box.path("new/.git/config")))


def test_npm_installs_beside_a_hidden_npmrc(box):
    box.write(".npmrc", "//registry.example.com/:_authToken=x\n")
    box.write("package.json", "{}")
    box.write("part/package.json", '{"name": "part", "version": "1.0.0"}')
    npm = Path(shutil.which("npm"))
    script = "npm pack ./part && npm install --offline --no-audit ./part-1.0.0.tgz"
    policy = {"filesystem": {"write": ["."], "read": [str(npm.resolve().parents[1])]}}
    result = box.sh(policy, script, env={"PATH": f"{npm.parent}:/usr/bin:/bin"})
    assert result.returncode == 0, result.stderr
    assert box.path("node_modules/part/package.json").exists()


def test_a_new_file_that_runs_later_is_reported(box):
    repository(box)
    names = [".mcp.json", ".vscode/tasks.json", ".git/commondir", "~/.zshrc", "~/.config/warden"]
    script = "mkdir -p .vscode ~/.config/warden; touch plain " + " ".join(names[:-1])
    result = box.sh(HOME, script)
    created = [record["resource"] for record in box.records(action="create")]
    assert sorted(created) == sorted(str(box.path(name)) for name in names)
    assert all(f"{path} was created" in result.stderr for path in created)


@pytest.mark.parametrize("name, mode", [(".git", 0o000), (".git", 0o300), (".git/config", 0o200)])
def test_what_an_earlier_run_shut_refuses_the_next(box, name, mode):
    repository(box)
    assert box.sh(PROJECT, "echo ran").stdout == "ran\n"
    box.path(name).chmod(mode)
    result = box.sh(PROJECT, "echo ran")
    assert (result.returncode, result.stdout) == (125, "")
    assert f"cannot look into {box.path(name)} " in result.stderr


def test_a_bare_repository_is_known_without_its_head(box):
    git(box, "git init -q --bare bare; mv bare/HEAD bare/aside")
    assert_read_only(Inside(box, PROJECT), "bare/hooks/update", "bare/config")
