"""Warden beside the floor and its peers. docs/design/performance.md describes each measure."""

import argparse

import peers
import timing
from bench_support import new_box
from file_access import file_audit, grep, npm_ci
from first_reply import npx, reply
from growth import scale
from http_filter import credentials
from idle_memory import memory
from live_change import allow
from mcp_filter import mcp
from network_rates import network
from start_time import node_modules, repository, start

TABLE = [start, node_modules, repository, reply, npx, grep, npm_ci, memory, network]
ALL = [*TABLE, credentials, file_audit, mcp, allow, scale]
MEASURES = {"table": TABLE, **{measure.__name__: [measure] for measure in ALL}}

parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
parser.add_argument(
    "measures",
    nargs="*",
    metavar="MEASURE",
    help=f"{', '.join(MEASURES)}; table is those from start to network, and the default is all",
)
parser.add_argument("--rounds", type=int, metavar="N", help="time at most N rounds of each row")
parser.add_argument(
    "--peers",
    default=",".join(peers.PEERS),
    metavar="LIST",
    help="the peers to measure, or none; the default is %(default)s",
)
options = parser.parse_args()

peers.chosen = [] if options.peers == "none" else options.peers.split(",")
for names, known in ((options.measures, MEASURES), (peers.chosen, peers.PEERS)):
    if unknown := [name for name in names if name not in known]:
        parser.error(f"unknown name {unknown[0]!r}; choose from {', '.join(known)}")
if options.rounds is not None:
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    timing.most_rounds = options.rounds

for measure in [m for name in options.measures for m in MEASURES[name]] or ALL:
    with new_box() as box:
        measure(box)
