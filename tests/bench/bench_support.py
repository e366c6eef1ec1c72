"""What the benchmarks and the soak share: an installed Warden, files, and a process's memory."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

from fuse_device import give_everyone_fuse  # noqa: E402
from harness import BUILD, Box, new_directory, unprivileged_user  # noqa: E402

give_everyone_fuse()

INITIALIZE = (
    '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-03-26",'
    '"capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}\n'
)


@contextlib.contextmanager
def new_box():
    root = new_directory()
    install = ["cmake", "--install", BUILD, "--prefix", root / "prefix"]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    box = Box(root, root / "prefix", unprivileged_user())
    try:
        yield box
    finally:
        box.close()


def make_tree(box, top, directories):
    """That many directories of ten small files, three levels below `top`."""
    for number in range(directories):
        directory = box.path(f"{top}/{number // 100}/{number // 10 % 10}/{number % 10}")
        directory.mkdir(parents=True)
        for file in range(10):
            (directory / f"{file}.js").write_text("export {};\n")
    box.adopt(box.path(top))
    os.sync()


def kilobytes(pid, field):
    lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))
