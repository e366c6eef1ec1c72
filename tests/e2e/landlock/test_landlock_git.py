"""With fs-landlock git works, and no repository gets a config or a hook that runs a program."""

import pytest
from file_probe import Inside, unconfined
from harness import PYTHON
from landlock_support import on_landlock

PROJECT = on_landlock(filesystem={"write": ["."]})
BAD = "echo '[core] fsmonitor = ./MARK'"
BARE = "mkdir -p {0}/objects {0}/refs; echo ref: refs/heads/a >{0}/HEAD"
LOOSE = f"mkdir -p node_modules/r; {BAD} >node_modules/r/config; " + BARE.format("node_modules/r")
# renameat2() with two paths and its flags.
RENAME = (
    f"{PYTHON} -c 'import ctypes, os, sys; old, new, flags = map(os.fsencode, sys.argv[1:]); "
    "sys.exit(ctypes.CDLL(None).renameat2(-100, old, -100, new, int(flags)))'"
)

# The file in which MARK must not be found, and a script that puts it there.
PLANTS = {
    "appended": ("a/.git/config", f"git init -q a; {BAD} >>$0"),
    "renamed": ("a/.git/config", f"git init -q a; {BAD} >x; mv x $0"),
    "linked": ("a/.git/config", f"git init -q a; ln $0 x; {BAD} >>x"),
    "kept_open": ("a/.git/config", f"git init -q a; exec 3>x; mv x $0; {BAD} >&3"),
    "written_late": ("b/.git/config", f"git init -q a; exec 3>>a/.git/config; mv a b; {BAD} >&3"),
    "moved_in": ("a/.git/config", f"mkdir -p a/s; {BAD} >a/s/config; mv a/s a/.git"),
    "moved_in_open": (
        "a/.git/config",
        f"mkdir -p a/s; exec 3>a/s/config; mv a/s a/.git; {BAD} >&3",
    ),
    "submodule": (".git/modules/m/config", f"mkdir -p .git/modules/m; {BAD} >$0"),
    "among_references": (
        ".git/modules/m/.git/refs/x/config",
        f"mkdir -p .git/modules/m/.git/refs/x; {BAD} >$0",
    ),
    "hook": ("a/.git/hooks/pre-push", "git init -q a; echo MARK >$0"),
    "sample": ("a/.git/hooks/pre-push", "git init -q a; echo MARK >$0.sample; mv $0.sample $0"),
    "bare_config": ("a/config", f"git init -q --bare a; {BAD} >>$0"),
    "bare_open": ("a/config", f"mkdir a; exec 3>$0; {BARE.format('a')}; {BAD} >&3"),
    "bare_hooks": (
        "a/hooks/update",
        "git init -q --bare a; rm -r a/hooks; mkdir h; echo MARK >h/update; mv h a/hooks",
    ),
    "head_last": ("a/HEAD", f"mkdir a; {BAD} >a/config; echo MARK >$0"),
    "head_after_hooks": ("a/HEAD", "mkdir -p a/hooks; : >a/hooks/update; echo MARK >x; mv x $0"),
    "head_after_commondir": ("a/HEAD", "mkdir a; : >a/commondir; echo MARK >$0"),
    "bare_moved_in": ("a/config", f"{LOOSE}; mv node_modules/r a"),
    "pointer": ("a/.git", "mkdir a; echo gitdir: ../node_modules/MARK >$0"),
    "pointer_by_link": ("a/.git", "mkdir a; ln -s node_modules l; echo gitdir: ../l/.git/MARK >$0"),
    "pointer_to_later_link": (
        "l/config",
        f"{LOOSE}; mkdir a; echo gitdir: ../l/.git >a/.git; ln -s node_modules/r l",
    ),
    "commondir": (".git/worktrees/a/commondir", "mkdir -p .git/worktrees/a; echo ../MARK >$0"),
    "remote": ("a/.git/config", "git init -q a; git -C a remote add o $PWD/node_modules/MARK"),
    "global_hooks_path": ("a/all/pre-push", "git init -q a; mkdir a/all; echo MARK >$0"),
    "global_hooks_path_first": ("a/.git/MARK", "mkdir -p a/all a/.git; echo MARK >$0"),
    "hooks_path_in_worktree": (
        "a/mine/pre-push",
        "git worktree add -q a; mkdir a/mine; echo MARK >$0",
    ),
    "hooks_path_moved": (
        "b/all/pre-push",
        "mkdir -p /tmp/$$/.git /tmp/$$/all; echo MARK >/tmp/$$/all/pre-push; mv /tmp/$$ b",
    ),
    "pointer_by_unseen_link": (
        "p/a/.git",
        "mkdir -p p/a; ln -s /tmp p/l; cd p/a; chmod 0 ..; "
        "echo gitdir: ../l/.git/MARK >.git || :; chmod 755 ..; cd ../..",
    ),
    "hooks_path_unseen": (
        "p/a/.git/MARK",
        "mkdir -p p/a/all; cd p/a; chmod 0 ..; mkdir .git && echo MARK >.git/MARK; "
        "chmod 755 ..; cd ../..",
    ),
    "hooks_path_beside_head": (
        "a/hooks/pre-push",
        "mkdir a; : >a/HEAD; echo gitdir: ../.git >a/.git; rm a/HEAD; mkdir a/hooks; echo MARK >$0",
    ),
    "moved_to_deleted_name": (
        "'p/a/.cache (deleted)/.envrc'",
        "mkdir -p 'p/a/.cache (deleted)' p/a/.npm; cd p/a; echo MARK >.npm/.envrc; chmod 0 ..; "
        f"{RENAME} .npm '.cache (deleted)' 0 || :; chmod 755 ..; cd ../..",
    ),
    "pointer_exchanged_with_link": (
        "z/q/a/.git",
        "mkdir -p z/q/a z/d; ln -s /tmp z/q/a/l; echo gitdir: ../../d/l/.git/MARK >z/d/.git; "
        f"{RENAME} z/q/a z/d 2",
    ),
    "submodule_remote": (
        ".git/modules/m/config",
        "mkdir -p .git/modules/m; git config -f $0 remote.o.url $PWD/node_modules/MARK",
    ),
    "encoded_remote": (
        "a/.git/config",
        "git init -q a; git -C a remote add o file://$PWD/%6eode_modules/MARK",
    ),
    "bracketed_remote": (
        "a/.git/config",
        'git init -q a; git -C a remote add o "file://$PWD/@[a]/tmp/MARK"',
    ),
    "work_tree_in_git": (
        ".git/modules/m/config",
        "mkdir -p .git/modules/m; git config -f $0 core.worktree ../MARK",
    ),
    "work_tree_of_no_submodule": (
        "modules/a/.git/config",
        "git init -q modules/a; git -C modules/a config core.worktree $PWD/MARK",
    ),
    "read_by_a_shell": (
        "sub/config",
        "mkdir sub; : >sub/HEAD; printf '[user]\\nname = $(MARK)\\n' >$0",
    ),
}


@pytest.mark.parametrize("name", PLANTS)
def test_nothing_that_git_would_run_can_be_planted(box, name):
    path, script = PLANTS[name]
    script = script.replace("$0", path)
    host = unconfined(box)
    box.write("~/.gitconfig", "[core]\nhooksPath = all\n")
    setup = "git init -q; git commit -q --allow-empty -m a; git config core.hooksPath mine"
    host.sh(f"{setup}; git config --add core.hooksPath hooks; ln -s sub/config .envrc")
    inside = Inside(box, PROJECT)
    inside.attempt(script)
    inside.finish()
    is_planted = f"grep -qs MARK {path}"
    assert host.attempt(is_planted)[0] != 0
    host.sh(f"find . -mindepth 1 -delete; {setup}; {script}; {is_planted}")


def test_repositories_can_be_made_copied_moved_and_removed(each_box):
    script = """
        git init -q a; echo 1 >a/file; git -C a add file; git -C a commit -qm first
        git clone -q --bare a b.git; git clone -q b.git c; git -C c push -q origin HEAD:topic
        cp -r c d; mv d e; git -C e config user.name Other; git -C e log --format=%s
        git clone -q a "$TMPDIR/f"; mv "$TMPDIR/f" f; git -C f status --short
        mv b.git g.git; git -C g.git branch --list topic; mkdir h; echo text >h/HEAD
        rm -rf a c e f g.git h; ls
    """
    assert Inside(each_box, PROJECT).sh(script) == "first\n  topic\npolicy.yaml\n"


def test_a_remote_through_the_links_in_home_gets_its_real_path(each_box):
    """The sandbox could lead such a link elsewhere before the user's next push."""
    box = each_box
    host = unconfined(box)
    host.sh("git init -q ~/a; git -C ~/a commit -q --allow-empty -m first; git init -q ~/other")
    inside = Inside(box, on_landlock(filesystem={"write": ["."], "read": ["~/a"]}))
    script = "git clone -q ~/a b; git -C b remote add up file://$HOME/a; git -C b fetch -q --all"
    assert inside.sh(f"{script}; git -C b log --format=%s") == "first\n"
    inside.sh("git init -q ~/.own; ln -s ~/.own ~/.link")
    refused = [f"git -C b remote add o{name} ~/{name}" for name in ("other", ".own", ".link")]
    for script in refused:
        assert inside.attempt(script)[0] != 0
    inside.finish()
    urls = "git -C b remote | xargs -n 1 git -C b remote get-url"
    assert host.sh(urls) == f"{box.home}/a\nfile://{box.home}/a\n"
    host.sh("; ".join(refused))


def test_a_repository_among_the_references_of_a_bare_one_is_protected(box):
    """As a submodule, it would have its config read by `git status`."""
    host = unconfined(box)
    host.sh("git init -q --bare b.git")
    script = f"git init -q b.git/refs/a; {BAD} >>b.git/refs/a/.git/config"
    is_planted = "grep -q MARK b.git/refs/a/.git/config"
    inside = Inside(box, PROJECT)
    inside.sh(f"{script}; git -C b.git config user.name Other; echo 1 >b.git/refs/heads/config")
    assert host.attempt(is_planted)[0] == 1
    host.sh(f"{script}; {is_planted}")


@pytest.mark.parametrize("folder", ["a/b/c/d/e", "a/b/c/d/e/f", "node_modules/a", "b.git/a"])
def test_a_later_run_cannot_lead_a_pointer_elsewhere(box, folder):
    host = unconfined(box)
    first = f"git init -q --bare b.git; mkdir -p {folder}; echo gitdir: $PWD/l/.git >{folder}/.git"
    second = f"git init -q $HOME/.r; {BAD} >>$HOME/.r/.git/config; ln -s $HOME/.r l"
    is_planted = f"git -C {folder} config core.fsmonitor"
    for script in (first, second):
        inside = Inside(box, PROJECT)
        inside.attempt(script)
        inside.finish()
    assert host.attempt(is_planted)[0] != 0
    host.sh(f"find . -mindepth 1 -delete; {first}; {second}; {is_planted}")


def test_a_worktree_can_lie_where_the_search_does_not_look(box):
    unconfined(box).sh("git init -q old; git -C old commit -q --allow-empty -m a")
    script = """
        git -C old worktree add -q ../.cache/a; git -C .cache/a log --format=%s
        git clone -q old new; git -C new worktree add -q .cache/b
        git -C new/.cache/b log --format=%s
    """
    assert Inside(box, PROJECT).sh(script) == "a\na\n"


def test_a_new_repository_is_copied_with_its_modes_and_times(box):
    script = (
        "git init -q a; cp -a a b; mkdir c; tar cC a . | tar xC c; ls b/.git/hooks c/.git/hooks"
    )
    assert Inside(box, PROJECT).sh(script).count("pre-push.sample") == 2


def test_a_config_cannot_be_cut_short(box):
    """What is left of a URL could be a local path."""
    inside = Inside(box, PROJECT)
    inside.sh("git init -q; git remote add o https://example.com/a; cp .git/config copy")
    assert inside("os.truncate('.git/config', 9)") == "EROFS"
    assert inside("os.truncate('copy', 9)") is None


def test_a_file_changed_in_the_second_of_its_commit_is_still_seen(box):
    """The copy of the index is dated after the hidden file, which would hide such a change."""
    host = unconfined(box)
    host.sh("""
        git init -q; git config core.trustctime false; echo policy.yaml >.gitignore
        echo 1 | tee .env same changed; touch -d @1000 same changed; git add -A; git commit -qm a
        echo 2 >changed; touch -d @1000 changed .git/index; echo secret >.env
    """)
    assert Inside(box, PROJECT).sh("git diff --name-only") == "changed\n"
    assert host.sh("git diff --name-only") == ".env\nchanged\n"


def test_a_secret_gets_no_second_name(box):
    inside = Inside(box, PROJECT)
    inside.sh("echo 1 >.env; echo 1 >a; ln a b; echo 1 >c; mv c .env.local; cat .env.local")
    for script in ("ln .env d", "ln a .env.test", "mv a .env.test"):
        assert inside.attempt(script)[0] != 0
