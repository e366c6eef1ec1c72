"""Warden finds the user's account and group, however long the lines before them are."""

import shutil

import pytest

CROWDS = pytest.mark.parametrize("others", [1, 5000])


def with_accounts(box, others, members=""):
    """The start of a command line under which the user has an account and a group named `me`."""
    user, crowd = box.user, ",".join(f"user{number}" for number in range(others))
    own = f"me:x:{user.pw_uid}:{user.pw_gid}::{box.home}:/bin/sh"
    passwd = box.write("~/passwd", f"other:x:4242:4242:{crowd}:/:/bin/sh\n{own}\n")
    group = box.write("~/group", f"staff:x:4242:{crowd}\nme:x:{user.pw_gid}:{members}\n")
    files = ["--ro-bind", passwd, "/etc/passwd", "--ro-bind", group, "/etc/group"]
    return ["bwrap", "--dev-bind", "/", "/", *files]


@CROWDS
def test_a_plugin_that_only_the_users_own_group_can_write_is_trusted(box, others):
    prefix = shutil.copytree(box.prefix, box.root / "copy")
    box.adopt(prefix)
    next(prefix.rglob("env-filter.so")).chmod(0o664)
    check = [prefix / "bin/warden", "check", "--policy", box.policy({}), "--", "true"]
    alone = box.host(*with_accounts(box, others), *check)
    assert alone.returncode == 0, alone.stderr
    shared = box.host(*with_accounts(box, others, "other"), *check)
    assert shared.returncode != 0 and "other users can write" in shared.stderr


@CROWDS
def test_without_the_variable_the_home_is_the_accounts(box, others):
    result = box.host(*with_accounts(box, others), box.exe, "logs", env={"HOME": None})
    assert result.returncode == 0 and str(box.log) in result.stderr, result.stderr
