"""One command in each sandbox that a row compares. Warden's policy starts from `wrap`'s draft."""

import contextlib
import itertools
from pathlib import Path

import peers
import yaml

# isort: split
import clients
import testnet

HOST = "files.test"
TOKEN = "ghp_0123456789abcdefghijABCDEFGHIJ012345"
PLAIN, LANDLOCK = "warden", "warden, fs-landlock"
MCP, CREDENTIAL = "warden, mcp", "warden, mcp, credential"
numbers = itertools.count()


@contextlib.contextmanager
def closed_network(peer_names=()):
    """Installs these peers, then enters a network with HOST in it and no way out for them."""
    peers.installed(peer_names)
    with testnet.enter() as net:
        net.hosts.write_text(f"127.0.0.1 localhost\n{testnet.PUBLIC} {HOST}\n")
        yield net


def wrapped_entry(box, command, **entry):
    """What `warden wrap --yes` makes of a client's entry for this command."""
    name = f"server{next(numbers)}"
    entry.update(command=command[0], args=command[1:])
    config = clients.write(box, "cursor", {name: entry})
    clients.wrap(box)
    return clients.read(config, "cursor")[name]


def add(policy, section, key, values):
    present = policy.setdefault(section, {}).setdefault(key, [])
    present += [str(value) for value in values]


def variants(draft):
    plain = {key: value for key, value in draft.items() if key != "mcp"}
    assert plain != draft, "the draft has no mcp section"
    return {
        PLAIN: plain,
        MCP: draft,
        CREDENTIAL: {**draft, "credentials": {"TOKEN": {"hosts": [HOST]}}},
        LANDLOCK: {**plain, "plugins": ["fs-landlock", "net-proxy", "env-filter"]},
    }


def lines(box, command, names, read=(), write="out", env=None):
    """The command's line for each named variant of Warden's policy, and for each named peer.

    All may read ~/data and `read`, write `write`, and reach HOST. Warden passes `env` on.
    """
    read, write = [box.mkdir("~/data"), *read], box.mkdir(write)
    box.env.update(env or {}, TOKEN=TOKEN)
    drafted = Path(clients.policy_of(wrapped_entry(box, command, env=env or {})))
    text = drafted.read_text()
    # A start reads the comment that names the program.
    comments = "".join(line for line in text.splitlines(keepends=True) if line.startswith("#"))
    draft = yaml.safe_load(text)
    add(draft, "filesystem", "read", read)
    add(draft, "filesystem", "write", [write])
    add(draft, "network", "allow", [HOST])
    found = {}
    for name, policy in variants(draft).items():
        if name in names:
            path = drafted.with_name(f"policy{next(numbers)}.yaml")
            box.write(path, comments + yaml.dump(policy))
            found[name] = [box.exe, "run", "--policy", path, "--", *command]
    return {**found, **peers.lines(box, command, read, write, HOST, names)}
