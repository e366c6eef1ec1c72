"""A launcher downloads from the user's own registry, and its token stays outside."""

import io
import json
import tarfile

import clients
import pytest
import testnet
from clients import drafted
from mock_api import MockApi

TOKEN = "npm_NotARealToken0123456789"
UV = "~/.config/uv/uv.toml"
PYPI = ["pypi.org", "files.pythonhosted.org"]
PROBE = """#!/bin/sh
echo started >&2
env >&2; cat ~/.npmrc >&2
curl -s -X PUT -H "Authorization: Bearer $NPM_REGISTRY_TOKEN_1" https://npm.test/repo/probe >&2
"""


@pytest.mark.parametrize(
    ("line", "files", "hosts", "variables"),
    [
        (
            "npx -y a",
            {"~/.npmrc": "\ufeff; mine\r\nregistry = https://r.test:8443/npm/\r\n"},
            ["r.test:8443"],
            {"npm_config_registry": "https://r.test:8443/npm/"},
        ),
        (
            "pnpm dlx @corp/a",
            {"~/.npmrc": "registry=https://r.test/\n@corp:registry=https://corp.test/\n"},
            ["r.test", "corp.test"],
            {
                "npm_config_registry": "https://r.test/",
                "npm_config_@corp:registry": "https://corp.test/",
            },
        ),
        (
            "npx --registry https://f.test a",
            {"~/.npmrc": "registry=https://r.test/"},
            ["f.test"],
            {},
        ),
        ("uvx a", {}, PYPI, {}),
        (
            "uvx a",
            {UV: '[[index]]\nurl = "https://me:hunter2@r.test/simple"\ndefault = true\n'},
            ["r.test"],
            {"UV_DEFAULT_INDEX": "https://r.test/simple"},
        ),
        (
            "uv tool run a",
            {UV: '[[index]]\nurl = "https://more.test/simple"\n'},
            ["more.test", *PYPI],
            {"UV_INDEX": "https://more.test/simple"},
        ),
        (
            "pipx run a",
            {"~/.config/pip/pip.conf": "[global]\nindex-url = https://r.test/simple\n"},
            ["r.test"],
            {"PIP_INDEX_URL": "https://r.test/simple"},
        ),
    ],
)
def test_the_registry_comes_from_the_package_managers_settings(box, line, files, hosts, variables):
    for name, text in files.items():
        box.write(name, text)
    command, *args = line.split()
    policy, _, output = drafted(box, {"command": command, "args": args})
    assert sorted(policy["network"]["allow"]) == sorted(hosts)
    assert policy.get("env", {}).get("set", {}) == variables
    assert ("is not passed on" in output) == ("hunter2" in str(files)) and "hunter2" not in output


def test_a_trace_and_its_policy_keep_the_registry(box):
    box.write("~/.npmrc", "registry=https://r.test/\n")
    npx = box.write("~/bin/npx", "#!/bin/sh\nprintenv npm_config_registry", mode=0o755)
    assert box.warden("trace", npx, "a").stdout == "https://r.test/\n"
    assert box.warden("init").returncode == 0
    assert box.warden("run", "--policy", "policy.yaml").stdout == "https://r.test/\n"


@pytest.fixture
def registry():
    """Has one package, for those who send the token."""
    manifest = {"name": "probe", "version": "1.0.0", "bin": {"probe": "probe"}}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, text in {"package.json": json.dumps(manifest), "probe": PROBE}.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    manifest["dist"] = {"tarball": "https://npm.test/repo/probe.tgz"}
    index = {"name": "probe", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    bodies = {"/repo/probe": index, "/repo/probe.tgz": archive.getvalue()}

    def answer(request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return request.reply({}, 401)
        return request.reply(bodies.get(request.path, {}), 200 if request.path in bodies else 404)

    with testnet.enter() as net:
        api = MockApi(net, "npm.test")
        api.fallback = answer
        yield api


@pytest.mark.slow
def test_npx_downloads_with_a_token_that_it_never_holds(box, registry):
    settings = "registry=https://npm.test/repo/\r\n//npm.test/repo/:_authToken={}\r\n"
    box.write("~/.npmrc", settings.format("the-token-before-a-new-sign-in"))
    server = {"command": "npx", "args": ["-y", "probe"]}
    policy, entry, output = drafted(box, server)
    box.write("~/.npmrc", settings.format(TOKEN))
    shown = box.host(*clients.line(entry), env=registry.trust).stderr
    assert "started" in shown and "NPM_REGISTRY_TOKEN_1=" in shown
    assert TOKEN not in shown + box.log.read_text() and "sign-in" not in str(policy) + output
    assert {request.method for request in registry.take()} == {"GET"}
    assert box.records(action="request", method="PUT", allowed=False)

    policy, _, output = drafted(box, server, client="claude-code", file=".mcp.json")
    assert "credentials" not in policy and "your sign-in for npm.test is not passed on" in output


def test_a_projects_settings_cannot_choose_where_a_token_goes(box):
    own = f"//npm.test/:_authToken={TOKEN}\n"
    box.write("~/.npmrc", own)
    settings = {
        "own": "registry=https://npm.test/",
        "variable": "registry=https://other.test/\n//other.test/:_authToken=${GITHUB_TOKEN}",
        "malformed": "registry=http//npm.test/https://other.test/",
    }
    servers = {
        name: {"command": "npx", "args": ["a"], "cwd": box.write(f"{name}/.npmrc", text).parent}
        for name, text in settings.items()
    }
    path = clients.write(box, "cursor", servers)
    assert clients.wrap(box).count("your sign-in for other.test is not passed on") == 2
    policies = clients.policies(path)
    assert [name for name, policy in policies.items() if "credentials" in policy] == ["own"]
    (token,) = policies["own"]["credentials"].values()
    assert token["hosts"] == ["npm.test"] and token["from"]["command"][0] == "/bin/sed"


@pytest.mark.parametrize(
    ("command", "file", "text", "note"),
    [
        ("npx", "~/.npmrc", "registry=https://r.test/\n" + "#" * (4 << 20), "limit of 4096 KiB"),
        ("npx", "~/.npmrc", "registry=https://own.test" + "/a" * 17, "only the first 16 parts"),
        ("uvx", UV, 'index-url = "https://r.test/"\n' + "#" * (1 << 20), "limit of 1024 KiB"),
        ("uvx", UV, "index-url = https://r.test/", "uv.toml:1:"),
        (
            "uvx",
            UV,
            f"extra-index-url = {[f'https://{name}.test' for name in [*'a' * 32, 'r']]}",
            "only the first 32 registries",
        ),
    ],
    ids=["large npmrc", "long path", "large toml", "bad toml", "many registries"],
)
def test_a_setting_that_is_left_out_gets_one_note(box, command, file, text, note):
    box.write(file, text)
    policy, _, output = drafted(box, {"command": command, "args": ["a"]})
    assert output.count(note) == 1 and "r.test" not in policy["network"]["allow"]


def test_the_last_line_of_an_npmrc_decides(box):
    box.write("~/.npmrc", "".join(f"registry=https://{name}.test/\n" for name in "aba"))
    policy, _, _ = drafted(box, {"command": "npx", "args": ["a"]})
    assert policy["network"]["allow"] == ["a.test"]
