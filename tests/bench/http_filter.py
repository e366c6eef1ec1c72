"""What a credential and a request rule cost, at the start and on a TLS connection."""

import shutil
from pathlib import Path

from sandboxes import HOST, TOKEN
from timing import compare, median_seconds, print_row

# isort: split
import testnet


def without_http_filter(box):
    """The `warden` of a copy of the installation that has neither the plugin nor its helper."""
    ignore = shutil.ignore_patterns("http-filter.so", "warden-tls")
    return shutil.copytree(box.prefix, box.root / "lean", True, ignore) / "bin/warden"


def policies(box):
    plain = {"network": {"allow": [HOST]}}
    filtered = {
        "network": {"allow": [HOST], "requests": {HOST: ["GET /**"]}},
        "credentials": {"TOKEN": {"hosts": [HOST]}},
    }
    box.env["TOKEN"] = TOKEN
    return {
        name: [box.exe, "run", "--policy", box.policy(policy, f"{name}.yaml"), "--"]
        for name, policy in {"plain": plain, "filtered": filtered}.items()
    }


def start_times(box):
    run = policies(box)
    run["not installed"] = [without_http_filter(box), *run["plain"][1:]]
    seconds = median_seconds(box, {name: [*line, "/bin/true"] for name, line in run.items()}, 200)
    for title, before, after, most in (
        ("Start with a credential", "plain", "filtered", 10),
        ("Start with no such key", "not installed", "plain", 0),
    ):
        added = f"{(seconds[after] - seconds[before]) * 1000:+.1f} ms, of at most {most}"
        print_row(title, seconds[before] * 1000, seconds[after] * 1000, "ms", added)


def rates(box):
    run = policies(box)
    with testnet.enter() as net:
        net.names[HOST] = [testnet.PUBLIC]
        net.write("large", "x" * (1 << 30))
        net.write("small", "x")
        certificate, key = net.certificate(HOST)
        net.nginx(
            f"listen {testnet.PUBLIC}:443 ssl; root {net.directory}; keepalive_requests 100000;"
            f"ssl_certificate {certificate}; ssl_certificate_key {key};"
            f'if ($http_authorization != "Bearer {TOKEN}") {{ return 401; }}',
            443,
        )
        # In the sandbox curl parses the system's roots too.
        roots = Path("/etc/ssl/certs/ca-certificates.crt").read_text() + certificate.read_text()
        box.env["CURL_CA_BUNDLE"] = net.write("roots.pem", roots)
        get = ["sh", "-c", 'exec curl -sSf -H "Authorization: Bearer $TOKEN" "$0"']
        for title, path, amount in (
            (
                "Requests on a kept TLS connection, at least 0.5x",
                "small?[1-20000]",
                (20000, "a second"),
            ),
            ("Download 1 GiB over TLS, at least 0.4x", "large", (1024, "MiB/s")),
        ):
            command = [*get, f"https://{HOST}/{path}"]
            compare(box, title, command, {"warden": [*run["filtered"], *command]}, 7, amount)


def credentials(box):
    start_times(box)
    rates(box)
