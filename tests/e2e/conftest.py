"""Fixtures for the end-to-end tests, which run an installed tree."""

import os
import pwd
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, Box, unprivileged_user

os.umask(0o022)


def new_directory():
    # Not under /tmp: the sandbox has a writable /tmp of its own, unlike a real home's parents.
    path = Path(tempfile.mkdtemp(prefix="warden-", dir="/var/tmp"))
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def prefix():
    """Warden, installed and then moved."""
    root = new_directory()
    install = ["cmake", "--install", BUILD, "--prefix", root / "first"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    yield (root / "first").rename(root / "moved")
    shutil.rmtree(root)


def open_box(prefix, as_root):
    if as_root and os.getuid() != 0:
        pytest.skip("needs root")
    world = Box(new_directory(), prefix, pwd.getpwuid(0) if as_root else unprivileged_user())
    yield world
    world.close()


@pytest.fixture
def box(prefix):
    """The world of an unprivileged user."""
    yield from open_box(prefix, as_root=False)


@pytest.fixture
def root_box(prefix):
    yield from open_box(prefix, as_root=True)


@pytest.fixture(params=["user", "root"])
def each_box(prefix, request):
    """Runs the test once unprivileged and once as root."""
    yield from open_box(prefix, as_root=request.param == "root")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"a skipped test fails in CI: {report.longrepr}"
