"""A package from `pip install -e` can be imported, and the project around it stays out."""

import pytest
from harness import PYTHON

FINDER = """import sys, importlib.machinery as m, os
MAPPING: dict[str, str] = {{'tool': '{0}/tool', 'single': '{0}/single'}}
class Finder:
    def find_spec(name, *_):
        if name in MAPPING:
            return m.PathFinder.find_spec(name, [os.path.dirname(MAPPING[name])])
sys.meta_path.append(Finder)
"""
PROBE = """import os, sys, tool, single
print(*(os.access(p, os.R_OK) and os.path.isfile(p) for p in sys.argv[1:]))"""


def install(box, style):
    assert box.host(PYTHON, "-m", "venv", "--without-pip", ".venv").returncode == 0
    (packages,) = box.project.glob(".venv/lib/python3*/site-packages")
    source = box.path("~/code/src" if style == "src" else "~/code")
    box.write(source / "tool/__init__.py")
    box.write(source / "single.py")
    if style == "finder":
        box.write(packages / "__editable___tool_1_finder.py", FINDER.format(source))
        box.write(packages / "__editable__.tool-1.pth", "import __editable___tool_1_finder")
    else:
        box.write(
            packages / "_tool.pth", f"{source}\n{box.home}\n" if style == "src" else str(source)
        )
    return [
        box.write(source / "tool/data.json"),
        box.write(source / "tool/.env"),
        box.write("~/code/notes"),
    ]


@pytest.mark.parametrize("style", ["flat", "src", "finder"])
def test_the_package_is_visible_without_its_secrets(box, style):
    files = install(box, style)
    result = box.run({}, ".venv/bin/python", "-c", PROBE, *files)
    assert result.stdout == "True False False\n", result.stderr
    policy = {"filesystem": {"read": list(map(str, files))}}
    assert box.run(policy, ".venv/bin/python", "-c", PROBE, *files).stdout == "True True True\n"


@pytest.mark.parametrize("style", ["flat", "finder"])
def test_a_pointer_that_the_sandbox_could_write_exposes_nothing(box, style):
    install(box, style)
    result = box.run({"filesystem": {"write": ["."]}}, ".venv/bin/python", "-c", PROBE)
    assert "No module named 'tool'" in result.stderr
    assert "could have planted it" in result.stderr
    policy = {"filesystem": {"write": ["."], "read": ["~/code"]}}
    result = box.run(policy, ".venv/bin/python", "-c", PROBE)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("line", "files", "most", "notice"),
    [
        ("#\n", 1, 128 << 10, "0.pth is over the limit of 256 KiB"),
        ("/missing\n", 1, 1023, "over the limit of 1024 files or 1024 paths"),
        ("", 1023, 0, "over the limit of 1024 files or 1024 paths"),
    ],
)
def test_what_is_over_a_limit_is_said(box, line, files, most, notice):
    install(box, "flat")
    (packages,) = box.project.glob(".venv/lib/python3*/site-packages")
    for number in range(files):
        box.write(packages / f"{number}.pth", line * most)
    result = box.run({}, ".venv/bin/python", "-c", PROBE)
    assert (result.returncode, result.stderr) == (0, "")
    box.write(packages / ("0.pth" if line else "00.pth"), line * (most + 1))
    assert notice in box.run({}, ".venv/bin/python", "-c", PROBE).stderr
