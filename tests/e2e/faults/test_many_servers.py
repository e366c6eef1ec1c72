"""150 servers of one user, each with `mcp` and a credential, within the kernel's default limits."""

import json
import os
import pwd
import resource

import pytest
from fault_sweep import SHELL
from harness import SANITIZED, Box, new_directory, wait_for
from mcp_peers import as_line, request, texts
from user_limits import limited

pytestmark = pytest.mark.slow

SERVERS = 15 if SANITIZED else 150
SECRET = "Fake0Token1For2Tests3Only4aBcDeFgHiJk"
# It answers each call with the API's status, and with whether it can read .env.
SERVER = r"""
echo up >&2
while read -r line; do
    exec 3<>/dev/tcp/127.0.0.1/PORT
    printf 'GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n' $TOKEN >&3
    read -r version status rest <&3
    read -r line 2>/dev/null <.env && status+=" read"
    echo '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"'$status'"}]}}'
done
"""


@pytest.fixture
def own_box(prefix):
    """Of a user whom no other test uses, since these servers take most of a user's inotify."""
    if os.getuid() != 0:
        pytest.skip("needs root")
    box = Box(new_directory(), prefix, pwd.getpwnam("bin"))
    yield box
    box.close()


def set_default_limits():
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 4096))


def answers(servers):
    for process in servers:
        process.stdin.write(as_line(request(1, "tools/call", name="ask")).decode())
        process.stdin.flush()
        yield texts(json.loads(process.stdout.readline()))[0]


@pytest.mark.parametrize("backend", ["fs-bwrap", "fs-landlock"])
def test_each_answers_with_its_credential_and_masks_a_new_secret(own_box, loopback_api, backend):
    box, api = own_box, loopback_api
    policy = {
        "plugins": [backend, "net-proxy", "env-filter"],
        "filesystem": {"write": ["."]},
        "network": {"allow": [api.host]},
        "credentials": {"TOKEN": {"hosts": [api.host]}},
        "mcp": {"tools": {"allow": ["*"]}, "pin": True},
    }
    command = [SHELL, "--norc", "-c", SERVER.replace("PORT", str(api.port))]
    through = limited(box, max_inotify_instances=128, max_fanotify_groups=128)
    line, options = [*through, *box.run_line(policy, *command)], {"env": {"TOKEN": SECRET}}
    servers = [box.start(*line, **options, preexec_fn=set_default_limits) for _ in range(SERVERS)]
    assert {process.stderr.readline() for process in servers} == {"up\n"}
    assert box.host(*through, box.exe, "ps", "--json").stdout.count("\n") == SERVERS

    box.write(".env", "text\n")
    if backend == "fs-bwrap":
        wait_for(lambda: len(box.records(action="mask")) == SERVERS, "the masks")
    assert set(answers(servers)) == {"200"}
    assert [seen.headers["Authorization"] for seen in api.take()] == [f"Bearer {SECRET}"] * SERVERS
    assert list(answers([box.start(*command, **options)])) == ["200 read"]

    for process in servers:
        process.communicate("")
    assert {process.returncode for process in servers} == {0}
    assert box.warden("logs", "--verify").returncode == 0
