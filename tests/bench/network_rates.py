"""A download and new connections from http_client.c, against the same client unconfined."""

import subprocess
from pathlib import Path

import peers
import sandboxes
from sandboxes import HOST, LANDLOCK, PLAIN
from timing import compare

# isort: split
import testnet


def build_client(box):
    client = box.mkdir("~/data") / "http_client"
    source = Path(__file__).with_name("http_client.c")
    subprocess.run(["cc", "-O2", "-o", client, source], check=True)
    return client


def network(box):
    client = build_client(box)
    with sandboxes.closed_network(peers.WITH_HOSTS) as net:
        net.nginx(f"listen {testnet.PUBLIC}:80; root {net.directory}; sendfile on;", 80)
        for title, size, count, rounds, amount in (
            ("Download 1 GiB", 1 << 30, 1, 9, (1024, "MiB/s")),
            ("New connections", 1, 5000, 5, (5000, "a second")),
        ):
            net.write("file", "x" * size)
            direct = [client, HOST, "/file", str(size), str(count)]
            lines = sandboxes.lines(box, direct, [PLAIN, LANDLOCK])
            # The peers have no transparent path.
            lines.update(sandboxes.lines(box, [*direct, "--proxy"], peers.WITH_HOSTS))
            compare(box, title, direct, lines, rounds, amount)
