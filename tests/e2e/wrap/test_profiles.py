"""Profiles: reading them, recognising a server, and what is copied into its policy."""

import json
import re
from pathlib import Path

import clients
import pytest
from clients import drafted, wrap
from harness import SOURCE

STORED = SOURCE / "tests/stored/profiles-v1"
PROFILES = "~/.config/warden/profiles"
ACME = {"command": "acme-mcp"}
KUBECONFIG = """clusters:
- cluster:
    server: https://one.test:6443 # mine
- cluster: {}
users:
- user:
    client-key: "keys/my key"
"""


@pytest.fixture(autouse=True)
def acme(box):
    for file in STORED.rglob("*.yaml"):
        box.write(f"{PROFILES}/{file.relative_to(STORED)}", file.read_text())


def entry_of(line):
    command, *args = line.split() if isinstance(line, str) else line
    return {"command": command, "args": args}


def use_installation_without(box, plugin):
    box.exe = box.root / "lesser/bin/warden"
    box.host("cp", "-r", box.prefix, box.root / "lesser")
    next(box.root.glob(f"lesser/**/{plugin}.so")).unlink()


def test_a_server_is_recognised_by_its_package_however_it_is_launched(box):
    script = box.write("~/lib/node_modules/@acme/mcp/dist/index.js")
    box.link("~/bin/any-name", script)
    box.link("~/other/acme-mcp", box.write("~/lib/node_modules/impostor/cli.js"))
    known = [
        "npx -y @acme/mcp@latest",
        "npx --registry https://r.test -p @acme/mcp any",
        "npm exec --yes -- @acme/mcp@^1.2",
        "pnpm --silent dlx @acme/mcp",
        "bunx @acme/mcp",
        "cmd /c npx.cmd -y @acme/mcp",
        ["sh", "-c", "cd /srv && exec npx @acme/mcp"],
        ["bash", "-lc", "cd /srv; A=1 exec acme-mcp"],
        "uvx --python 3.12 acme_mcp@1.0",
        "uvx --from=ACME-mcp[all]==2 serve",
        "uv --quiet tool run acme.mcp",
        "uv --directory /srv run --with extra acme-mcp",
        "uv run python -u -m acme_mcp",
        "pipx run --spec acme-mcp serve",
        "/usr/bin/python3.12 -m acme_mcp",
        "env A=1 /opt/venv/bin/acme-mcp",
        "any-name",
        f"node {script}",
    ]
    unknown = [
        "npx other @acme/mcp",
        "npx acme-mcp",
        "npx @acme/mcp-two",
        "npx @acme/mcp@npm:other",
        "npx -p other @acme/mcp",
        "uvx --from git+https://r.test/x acme-mcp",
        "uvx --with acme-mcp other",
        "python3 acme-mcp",
        f"{box.home}/other/acme-mcp",
    ]
    servers = {f"s{i}": entry_of(line) for i, line in enumerate(known + unknown)}
    path = clients.write(box, "cursor", {**servers, "acme": {"command": "cat"}})
    wrap(box, env={"PATH": f"{box.home}/bin:/usr/bin"})
    found = ["api.acme.test" in str(policy) for policy in clients.policies(path).values()]
    assert [line for line, is_known in zip([*known, *unknown, "cat"], found) if is_known] == known


def test_settings_come_from_the_entry_and_each_line_has_its_reason(box):
    box.mkdir("~/.cache/acme")
    box.mkdir("~/graph.d")
    env = {"ACME_HOST": "acme.corp:8443/v2", "ACME_DATA": "${userHome}/graph.d/new.json"}
    policy, entry, output = drafted(box, {**ACME, "args": ["ws://q.corp:1"], "env": env})
    assert policy["network"]["allow"] == ["acme.corp:8443", "q.corp:8123", "q.corp:1"]
    assert policy["filesystem"] == {"read": ["~/.cache/acme"], "write": ["~/graph.d/"]}
    assert policy["env"] == {"allow": list(env), "set": {"ACME_TELEMETRY": "off"}}
    assert "from the profile acme" in output and "note:" not in output and "--trace" not in output
    text = Path(clients.policy_of(entry)).read_text()
    assert re.search(r"acme.corp:8443\W+# its API\n", text)
    assert all("  # " in line for line in text.splitlines() if re.match(r" +- |  \w+: .", line))
    box.write(f"{PROFILES}/acme.yaml", 'version: 1\nprograms: acme-mcp\nhosts: {"*": wider}\n')
    clients.unwrap(box)
    wrap(box)
    assert Path(clients.policy_of(entry)).read_text() == text


def test_a_setting_cannot_widen_a_line(box):
    values = ["*", "*.com", "10.0.0.0/8x", "localhost", "${input:url}", "a.test\n  - b.test"]
    servers = {f"s{i}": {**ACME, "env": {"ACME_URL": value}} for i, value in enumerate(values)}
    servers["home"] = {**ACME, "env": {"ACME_URL": "*", "ACME_DATA": box.write("~/data.json")}}
    path = clients.write(box, "cursor", servers)
    output = wrap(box)
    policies = clients.policies(path)
    hosts = [host for policy in policies.values() for host in policy.get("network", {}).values()]
    assert hosts == [["10.0.0.0"]]
    assert 'only the client knows its setting "api"' in output
    assert policies["home"]["filesystem"] == {"write": ["~/data.json"]}
    assert "data.json cannot be replaced" in output


def test_a_token_stays_outside_where_the_installation_can_do_that(box):
    program = box.write("~/bin/acme-mcp", '#!/bin/sh\necho "got $ACME_TOKEN $*" >&2', mode=0o755)
    token = {"ACME_TOKEN": "hunter-real"}
    servers = {
        "variable": {"env": token},
        "flag": {"args": ["--token=hunter-real"]},
        "anywhere": {"env": {**token, "ACME_URL": "${input:url}"}},
        "short": {"env": {"ACME_TOKEN": "none"}},
        "optional": {"env": {"ACME_TOKEN": "${UNSET_TOKEN:-}"}},
        "none": {},
    }
    servers = {name: {"command": program, **fields} for name, fields in servers.items()}

    def sees_token(entry):
        shown = box.host(*clients.line(entry), env=entry.get("env")).stderr
        assert "got " in shown
        return "hunter" in shown

    path = clients.write(box, "cursor", servers)
    output = wrap(box)
    variable, flag, *others = clients.policies(path).values()
    assert "hunter" not in output + str([variable, flag, others])
    assert "the server sees the real ACME_TOKEN, as its hosts are not known" in output
    bound = {"hosts": ["api.acme.test"], "header": ["Authorization", "X-Key"]}
    assert variable["credentials"] == {"ACME_TOKEN": bound} and "allow" not in variable["env"]
    assert flag["credentials"]["ACME_TOKEN"]["from"] == {"argument": "--token"}
    assert not any("credentials" in policy for policy in others)
    entries = clients.read(path, "cursor")
    assert [name for name, entry in entries.items() if sees_token(entry)] == ["anywhere"]

    use_installation_without(box, "http-filter")
    policy, entry, output = drafted(box, {**servers["variable"], "args": ["2"]}, client="gemini")
    assert "this installation cannot keep it outside" in output and sees_token(entry)


def test_yes_confirms_a_secret_file_for_the_users_config_and_never_for_a_projects(box):
    box.write("~/.kube/config", KUBECONFIG)
    box.write("~/.kube/keys/my key", "the key")
    box.write("~/.kube/other", "unrelated")
    box.write("~/bin/acme-mcp", "#!/bin/sh\ncat ~/.kube/keys/* ~/.kube/other >&2", mode=0o755)
    server = {"command": str(box.path("~/bin/acme-mcp"))}
    policy, entry, output = drafted(box, server)
    assert policy["filesystem"] == {"read": ["~/.kube/config", "~/.kube/keys/my key"]}
    assert policy["network"]["allow"] == ["api.acme.test", "one.test:6443"]
    assert f"it can read a secret, {box.home}/.kube/config: your clusters" in output
    shown = box.host(*clients.line(entry)).stderr
    assert "the key" in shown and "unrelated" not in shown

    policy, entry, output = drafted(box, server, client="claude-code", file=".mcp.json")
    assert "filesystem" not in policy and policy["network"]["allow"] == ["api.acme.test"]
    assert "not granted, as it holds a secret" in output
    assert "the key" not in box.host(*clients.line(entry)).stderr
    Path(clients.policy_of(entry)).unlink()
    assert "not granted, as it holds a secret" in wrap(box, "--config", ".mcp.json")
    Path(clients.policy_of(entry)).unlink()
    asked = box.warden("wrap", "--client", "claude-code", input="y\n").stdout
    assert asked.index("it can read a secret") < asked.index("[y/N]")
    assert "the key" in box.host(*clients.line(entry)).stderr

    policy, _, _ = drafted(box, {**server, "env": {"NO_CLUSTER": "1"}}, client="gemini")
    assert "filesystem" not in policy


def test_data_inside_the_package_is_copied_once(box):
    old = "~/.npm/_npx/{}/node_modules/@acme/mcp/dist/data.json"
    box.host("touch", "-d", "yesterday", box.write(old.format("b"), "older"))
    box.write(old.format("a"), "newer")
    box.link(old.format("c"), box.write("~/diary"))
    policy, entry, output = drafted(box, entry_of("npx @acme/mcp"))
    data = Path(policy["env"]["set"]["ACME_DATA"])
    assert data.read_text() == "newer" and "its data is copied from" in output
    line = [
        *clients.line(entry)[:5],
        "sh",
        "-c",
        'echo more > "$ACME_DATA.x"; mv $ACME_DATA.x $ACME_DATA',
    ]
    assert box.host(*line).returncode == 0
    Path(clients.policy_of(entry)).unlink()
    wrap(box)
    assert data.read_text() == "more\n" and box.path(old.format("a")).read_text() == "newer"


def test_a_draft_has_only_the_keys_that_this_installation_enforces(box):
    profile = "version: 1\nprograms: b\nproject: write\nnested_sandbox: true\n"
    box.write(f"{PROFILES}/b.yaml", profile + "hosts: {id.test: sign-in}\nopen: {id.test: sign-in}")
    policy, _, output = drafted(box, {"command": "b"})
    features = ["roots", "elicitation", "sampling"]
    assert policy["mcp"] == {
        "tools": {"allow": ["*"]},
        "client": features,
        "pin": True,
        "ask": True,
    }
    assert (policy["filesystem"], policy["process"]) == (
        {"project": "write"},
        {"nested_sandbox": True},
    )
    assert policy["network"] == {"allow": ["id.test"], "open": ["id.test"]}
    assert all(key in output for key in ("filesystem.project", "nested_sandbox", "network.open"))

    use_installation_without(box, "mcp-filter")
    policy, entry, _ = drafted(box, {"command": "echo", "args": ["runs"]}, client="gemini")
    assert "mcp" not in policy and box.host(*clients.line(entry)).stdout == "runs\n"


def test_profiles_lists_and_shows_them(box):
    listing = box.warden("profiles")
    assert (listing.returncode, listing.stderr) == (0, "")
    assert re.search(r"^acme +@acme/mcp \(the user's\)$", listing.stdout, re.M)
    rows = [json.loads(line) for line in box.warden("profiles", "--json").stdout.splitlines()]
    installed = sorted(path.stem for path in (SOURCE / "profiles").glob("*.yaml"))
    assert sorted(row["name"] for row in rows if row["origin"] == "installed") == installed
    assert rows[0]["v"] == 1 and rows[0]["profile"]["npm"] == ["@acme/mcp"]
    for name in ("acme", "@acme/mcp", "acme_MCP"):
        shown = box.warden("profiles", name).stdout
        assert all(file.read_text() in shown for file in STORED.rglob("*.yaml"))
    assert 'did you mean "acme"' in box.warden("profiles", "acne").stderr


def test_a_bad_profile_is_named_and_nothing_is_wrapped(box):
    bad = {
        "version: 2\nnew: 1": 'unknown version "2"',
        "npm: a": 'needs the line "version: 1"',
        "version: 1\nhost: {}": ':2:1: unknown key "host"; did you mean "hosts"',
        "version: 1\nhosts: [a]": "hosts must be a map",
        "version: 1\nnpm: a\nnpm: b": 'repeated key "npm"',
        'version: 1\nread: {"{x}": y}': "{x} is not one of the profile's settings",
        "version: 1\nsettings: {a: {flag: b}}": 'unknown key "flag"',
        "version: 1\nproject: yes": "expected read or write",
        "version: 1\nextends: ../acme": "there is no common/../acme.yaml",
        "version: 1\n" + "#" * 70000: "over the limit of 64 KiB",
    }
    for i, text in enumerate(bad):
        box.write(f"{PROFILES}/bad{i}.yaml", text)
    box.link(f"{PROFILES}/link.yaml", box.write("out.yaml", "version: 1"))
    config = clients.write(box, "cursor", {"one": ACME})
    before = config.read_bytes()
    result = box.warden("wrap", "--yes")
    assert (result.returncode, config.read_bytes()) == (1, before)
    for line, message in zip(result.stderr.splitlines(), [*bad.values(), "leads out"]):
        assert message in line
    assert "acme " in box.warden("profiles").stdout


def test_a_sandbox_cannot_change_a_profile(box):
    box.path(PROFILES).rename(box.path("mine"))
    box.link(PROFILES, box.path("mine"))
    script = "echo x >> mine/acme.yaml; touch mine/new.yaml; touch control"
    box.sh({"filesystem": {"write": ["."]}}, script)
    assert box.path("control").exists() and not box.path("mine/new.yaml").exists()
    assert box.path("mine/acme.yaml").read_text() == (STORED / "acme.yaml").read_text()


def nested_settings(depth):
    return {f"s{n}": {"default": f"{{s{n + 1}}}"} for n in range(depth - 1)} | {
        f"s{depth - 1}": {"default": "h0.test"}
    }


def setting_with_values(count):
    return {"s0": {"file": "~/hosts", "key": ["k0", f"of{count}"]}}


def setting_with_look_ups(count):
    return {"s0": {"file": "~/hosts", "key": [f"k{n}" for n in range(count - 1)]}}


@pytest.mark.parametrize(
    ("settings", "limit", "cause"),
    [
        (nested_settings, 4, "its settings are nested over 4 deep"),
        (setting_with_values, 256, "it has over 256 values"),
        (setting_with_look_ups, 256, "it takes over 256 look-ups"),
    ],
)
def test_a_line_over_a_limit_is_left_out_with_a_note(box, settings, limit, cause):
    lines = [f"of{count}: h{n}.test\n" for count in (256, 257) for n in range(1, count)]
    box.write("~/hosts", "k0: h0.test\n" + "".join(lines))
    servers = {"within": limit, "over": limit + 1}
    for name, size in servers.items():
        hosts = {"{s0}": "varies", "fixed.test": "stays"}
        profile = {"version": 1, "programs": [name], "hosts": hosts, "settings": settings(size)}
        box.write(f"{PROFILES}/{name}.yaml", json.dumps(profile))
    path = clients.write(box, "cursor", {name: {"command": name} for name in servers})
    assert wrap(box).count(f'"{{s0}}" is left out, as {cause}') == 1
    policies = clients.policies(path)
    assert "h0.test" in policies["within"]["network"]["allow"]
    assert policies["over"]["network"]["allow"] == ["fixed.test"]
