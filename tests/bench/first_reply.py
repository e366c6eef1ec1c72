"""How long a real server takes to answer `initialize`, against the same server unconfined."""

import npm_registry
import peers
import sandboxes
from bench_support import INITIALIZE
from sandboxes import CREDENTIAL, LANDLOCK, PLAIN
from timing import compare

# isort: split
import clients
import mcp_client


def reply(box):
    server = mcp_client.server("filesystem", box.mkdir("out"))
    names = [PLAIN, CREDENTIAL, LANDLOCK, *peers.WITH_HOSTS]
    with sandboxes.closed_network(peers.WITH_HOSTS):
        lines = sandboxes.lines(box, server, names, read=[mcp_client.node_modules()])
        # A credential sets this variable, at which older versions of Node parse all their roots.
        variable = f"NODE_EXTRA_CA_CERTS={box.write('~/none.pem', '')}"
        lines["floor, with a CA file"] = ["env", variable, *server]
        compare(box, "The filesystem server's first reply", server, lines, 25, request=INITIALIZE)


def npx(box):
    """The round that warms up installs the server, in each side's own cache."""
    server = ["npx", "-y", npm_registry.SERVER, box.mkdir("out")]
    with npm_registry.serve(box) as trust:
        lines = {
            "warden, as wrapped": clients.line(sandboxes.wrapped_entry(box, server, env=trust))
        }
        compare(box, "Its first reply from a warm npx -y", server, lines, 15, request=INITIALIZE)
