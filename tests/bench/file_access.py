"""Work on many files, against the same work unconfined."""

import json

import npm_registry
import sandboxes
from bench_support import make_tree
from sandboxes import LANDLOCK, PLAIN
from timing import compare

GREP = ["sh", "-c", "grep -r absent src; [ $? = 1 ]"]
NPM_FLAGS = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]


def grep(box):
    make_tree(box, "src", 2000)
    lines = sandboxes.lines(box, GREP, [PLAIN, LANDLOCK], read=[box.path("src")])
    compare(box, "grep -r over 20,000 files", GREP, lines, 11)


def npm_ci(box):
    """The round that warms up fills each side's own cache."""
    box.write("package.json", json.dumps({"dependencies": {npm_registry.SERVER: "*"}}))
    command = ["npm", "ci", *NPM_FLAGS]
    with npm_registry.serve(box) as trust:
        done = box.host("npm", "install", "--package-lock-only", *NPM_FLAGS)
        assert done.returncode == 0, done.stderr
        count = len(json.loads(box.path("package-lock.json").read_text())["packages"]) - 1
        env = {**trust, "npm_config_registry": npm_registry.URL}
        lines = sandboxes.lines(box, command, [PLAIN], write=".", env=env)
        compare(box, f"npm ci of {count} packages, from a warm cache", command, lines, 7)


def file_audit(box):
    make_tree(box, "src", 2000)
    lines = {}
    for level in ("off", "default", "all"):
        policy = {"filesystem": {"read": ["src"]}}
        if level != "default":
            policy["audit"] = {"files": level}
        path = box.policy(policy, f"{level}.yaml")
        lines[level] = [box.exe, "run", "--policy", path, "--", *GREP]
    title = "grep -r over 20,000 files, by audit.files (all: the default without /dev/fuse)"
    compare(box, title, GREP, lines, 15)
