"""A registry in the closed network, with the packages of the tests' own servers."""

import contextlib
import json
import sys

import sandboxes

# isort: split
import mcp_client
import testnet
from harness import SOURCE

sys.path.append(str(SOURCE / "tests/servers"))

import mirror  # noqa: E402

SERVER = "@modelcontextprotocol/server-filesystem"
URL = f"https://{mirror.HOST}/"


def write_files(directory):
    """Packed beforehand, so that the registry's own work is no part of a figure."""
    packed = mirror.NpmMirror(mcp_client.node_modules() / ".bin")
    for name, versions in packed.packages.items():
        (directory / name / "-").mkdir(parents=True)
        (directory / name / "index.json").write_text(json.dumps(packed.index(name)))
        for version in versions:
            (directory / name / f"-/{version}.tgz").write_bytes(packed.archive(name, version))


@contextlib.contextmanager
def serve(box):
    """Makes it the registry of the box's user. Yields the variables that npm needs to trust it."""
    files = mcp_client.cached("npm-registry", mcp_client.node_root().name.encode(), write_files)
    with sandboxes.closed_network() as net:
        net.names[mirror.HOST] = [testnet.PUBLIC]
        certificate, key = net.certificate(mirror.HOST)
        net.nginx(
            f"listen {testnet.PUBLIC}:443 ssl; root {files}; try_files $uri $uri/index.json =404;"
            f"ssl_certificate {certificate}; ssl_certificate_key {key};",
            443,
        )
        box.write("~/.npmrc", f"registry={URL}\nfetch-retries=0\n")
        # Warden makes the file of the first readable. The second overrides a system-wide cafile.
        trust = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "npm_config_cafile"), str(certificate))
        box.env.update(trust)
        yield trust
