"""Where a credential comes from, and that its value stays outside."""

import base64
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
import testnet
import yaml
from credential_search import places_of
from harness import SANITIZED, children, process_name, wait_for
from live_sandbox import Sandbox
from mock_api import LoopbackApi

pytestmark = pytest.mark.skipif(os.getuid() != 0, reason="needs root")

REAL = "ghp_Fake0Token1For2Tests3Only4aBcDeFgHiJk"
# Nothing about it, or about the flag, looks like a credential.
PLAIN = "quite-ordinary-words-here"
USE = 'curl -sS -H "Authorization: Bearer $TOKEN" "$URL"'


@pytest.fixture
def api(loopback_api):
    return loopback_api


def policy(api, source=None, **more):
    credential = {"hosts": [api.host], **({"from": source} if source else {})}
    return {
        "network": {"allow": [api.host]},
        "credentials": {"TOKEN": credential},
        "env": {"allow": ["*"], "set": {"URL": f"http://{api.host}/"}},
        "filesystem": {"write": ["."]},
        **more,
    }


def arrived(api):
    return [seen.headers["Authorization"].removeprefix("Bearer ") for seen in api.take()]


def stored(box):
    """All that Warden has written."""
    return b"".join(path.read_bytes() for path in box.state.rglob("*") if path.is_file()).decode()


SOURCES = {
    "itself": (None, {"TOKEN": PLAIN}),
    "env": ({"env": "OTHER"}, {"OTHER": PLAIN}),
    "file": ({"file": "./value"}, {}),
    "command": ({"command": ["cat", "../value"]}, {}),
    "argument": ({"argument": "--who"}, {}),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_value_arrives_and_is_nowhere_in_the_sandbox(each_box, api, kind):
    box, (source, env) = each_box, SOURCES[kind]
    rules = policy(api, source)
    box.write("~/value" if kind == "command" else "value", PLAIN * (kind in ("file", "command")))
    script = f'{USE}; echo "$TOKEN" >~/.cache/kept; echo " $TOKEN $COPY $*"; read -r line'
    line = box.run_line(rules, "sh", "-c", script, "sh", "--who", PLAIN)
    run = box.start(*line, env={**env, "COPY": f"a:{PLAIN}@b"})
    reply, fake, *rest = run.stdout.readline().split()
    assert (reply, arrived(api)) == ("ok", [PLAIN])
    assert rest == [f"a:{fake}@b", "--who", fake]
    everywhere = {"arguments", "environment", "files", "memory"}
    assert places_of(run.pid, fake, PLAIN) == [everywhere, set()]
    assert PLAIN not in "".join(run.communicate("\n")) + stored(box)


def test_the_search_finds_a_value_that_is_passed_on(box):
    box.policy({"env": {"allow": ["TOKEN"]}})
    run = Sandbox(box, env={"TOKEN": REAL})
    assert run.can('echo "me:$TOKEN" | base64 >"${TMPDIR:-/tmp}/kept"')
    assert places_of(run.process.pid, REAL) == [{"environment", "files", "memory"}]


SHAPES = {
    REAL: r"ghp_[0-9a-zA-Z]+",
    "github_pat_11FAKE0aB_0123456789abcdefXYZ": r"github_pat_[0-9a-zA-Z]{9}_[0-9a-zA-Z]+",
    "sk_test_51Fake0123456789abcdefXYZ": r"sk_test_[0-9a-zA-Z]+",
    "xoxb-1234-5678-Fake0123456789xyz": r"xoxb-\w{4}-\w{4}-\w+",
    "AIzaFake0123456789abcdefXYZ": r"AIza[0-9a-zA-Z]+",
    "0123456789abcdef0123456789abcdef": r"[0-9a-f]+",
    "01234567-89AB-CDEF-0123-456789ABCDEF": r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}",
    "eyJhbGciOiJub25lIn0.eyJhIjoxfQ.Fake0Signature9xyz": r"eyJhbGciOiJub25lIn0\.eyJhIjoxfQ\.\w+",
}


def test_a_placeholder_has_the_prefix_length_and_alphabet(box, api):
    pair = base64.b64encode(f"me@a.test:{PLAIN}".encode()).decode()
    values = {f"V{i}": value for i, value in enumerate([*SHAPES, pair])}
    rules = policy(api, credentials={name: {"hosts": api.host} for name in values})
    decode = f'curl -sSu "$(echo $V{len(SHAPES)} | base64 -d)" $URL >/dev/null'
    first, second = (
        box.sh(rules, f"printenv {' '.join(values)}; {decode}", env=values) for _ in "12"
    )
    assert first.stdout == second.stdout
    *fakes, encoded = first.stdout.split()
    for fake, (real, shape) in zip(fakes, SHAPES.items(), strict=True):
        assert re.fullmatch(shape, fake) and len(fake) == len(real) and fake[-12:] != real[-12:]
    decoded = base64.b64decode(encoded).decode()
    assert decoded.startswith("me@a.test:") and PLAIN not in decoded
    assert arrived(api) == [f"Basic {pair}"] * 2


@pytest.mark.parametrize(
    ("text", "encoding", "value"),
    [
        ("\ufeff{}\r\n", "utf-8", REAL),
        ("  {} \n\n", "utf-8", REAL),
        pytest.param("{}\n", "utf-8", REAL.ljust(16384, "x"), id="longest"),
    ],
)
def test_a_file_as_an_editor_saves_it(box, api, text, encoding, value):
    box.write("~/token", text.format(value).encode(encoding))
    assert box.sh(policy(api, {"file": "~/token"}), USE).stdout == "ok"
    assert arrived(api) == [value]


def test_a_command_gives_its_first_line_and_leaves_the_streams_alone(box, api):
    source = {"command": ["sh", "-c", "cat; echo unlocked >&2; printf '%s\\r\\nnotes\\n' $VALUE"]}
    done = box.sh(policy(api, source), f"cat; {USE}", input="mine ", env={"VALUE": REAL})
    assert (done.stdout, done.stderr, arrived(api)) == ("mine ok", "unlocked\n", [REAL])


FAILURES = [
    ({"env": "UNSET"}, "from env UNSET: it is not set"),
    ({"env": "EMPTY"}, "from env EMPTY: it is empty"),
    ({"env": "SHORT"}, "from 8 to 16384 characters"),
    ({"argument": "--key"}, "no such argument"),
    ({"file": "./missing"}, "No such file"),
    ({"file": "./lines"}, "not one line"),
    ({"file": "./accents"}, "not one line of ASCII"),
    ({"file": "./wide"}, "as UTF-16 does; save it as UTF-8"),
    ({"file": "./long"}, "from 8 to 16384 characters"),
    ({"file": "/dev/zero"}, "/dev/zero is over the limit of 64 KiB"),
    ({"command": ["no-such-program"]}, "no such program"),
    ({"command": ["true"]}, "it is empty"),
    ({"command": ["yes"]}, "over 64 KiB"),
    ({"command": ["sh", "-c", "cat lines; exit 3"]}, "exited with 3"),
]


def test_a_missing_or_unusable_value_refuses_the_run(box, api):
    box.write("lines", f"{REAL}\n{REAL}\n")
    box.write("accents", f"{REAL}é")
    box.write("wide", f"{REAL}\r\n".encode("utf-16"))
    box.write("long", "x" * 16385)
    for source, cause in FAILURES:
        done = box.sh(policy(api, source), "echo started", env={"EMPTY": "", "SHORT": "abc"})
        assert (done.returncode, done.stdout) == (125, ""), source
        assert "the credential TOKEN" in done.stderr and cause in done.stderr
        assert REAL not in done.stderr + stored(box)


MISTAKES = [
    ({}, "hosts"),
    ({"hosts": []}, "at least one host"),
    ({"hosts": ["b.test"]}, "b.test must be in network.allow too"),
    ({"hosts": ["*"]}, "expected a host or *.domain"),
    ({"hosts": "a.test", "heder": "X"}, 'did you mean "header"'),
    ({"hosts": "a.test", "header": "Host"}, "not a header that can carry"),
    ({"hosts": "a.test", "header": "A: b"}, "not a header that can carry"),
    ({"hosts": "a.test", "query": []}, "expected a name"),
    ({"hosts": "a.test", "from": {"env": "A", "file": "b"}}, "exactly one of"),
    ({"hosts": "a.test", "from": {"command": "gh auth token"}}, "each word by itself"),
    ({"hosts": "a.test", "sign": "aws-sigv4", "query": "k"}, "never sent"),
    ({"hosts": "a.test", "sign": "other"}, "aws-sigv4"),
]


def test_mistakes_in_the_policy_are_named(box):
    network = {"allow": ["a.test:443"]}
    cases = [({"network": network, "credentials": {"T": bad}}, cause) for bad, cause in MISTAKES]
    good = {"network": network, "credentials": {"T": {"hosts": "a.test"}}}
    cases += [({**good, "env": {"set": {"T": "x"}}}, "T is in env.set too")]
    for entry, cause in {"/a": "a method in capitals", "GET /a?b": "leave out the query"}.items():
        cases += [({"network": {**network, "requests": {"a.test": [entry]}}}, cause)]
    for rules, cause in cases:
        done = box.warden("check", "--policy", box.policy(rules))
        assert done.returncode == 1 and cause in done.stderr, (rules, done.stderr)
        assert re.match(r"warden: \S*policy.yaml:\d+", done.stderr)
    assert box.warden("check", "--policy", box.policy(good)).returncode == 0


def test_check_and_why_show_the_source_and_do_not_use_it(box, api):
    path = box.policy(policy(api, {"command": ["touch", "ran"]}))
    for words in (["check"], ["why", "--env", "TOKEN"]):
        done = box.warden(*words, "--policy", path, env={"TOKEN": REAL})
        (row,) = (line for line in done.stdout.splitlines() if "placeholder" in line)
        assert f"from command touch ran, goes to {api.host}, in the header Authorization" in row
        assert done.returncode == 0 and not re.search("(pass|withhold) +TOKEN", done.stdout)
    assert not box.path("ran").exists()


def test_no_message_record_or_trace_has_an_argument_that_is_a_credential(box, api):
    rules = policy(api, {"argument": "--who"})
    command = ["--", "sh", "-c", 'cat "/$1"', "sh", f"--who={PLAIN}"]
    broken = [{**rules, "network": {"allow": [api.host, "a b"]}}, {**rules, "limits": {"x": 1}}]
    shown = ""
    for each in (rules, *broken):
        for verb in ("check", "run", "trace"):
            done = box.warden(verb, "--policy", box.policy(each), *command)
            shown += done.stdout + done.stderr
    assert "--who=***" in shown and "--who=***" in stored(box)
    assert PLAIN not in shown + stored(box)


def test_a_source_and_a_policy_that_hold_the_value_are_hidden(box, api):
    box.write("value", REAL)
    read = "cat value policy.yaml"
    assert box.sh({"filesystem": {"write": ["."]}}, read).stdout.startswith(REAL + "filesystem")
    done = box.sh(policy(api, {"file": "./value"}), f"{read}; echo x >value; mv value moved")
    assert "credentials" in done.stdout and REAL not in done.stdout
    assert box.path("value").read_text() == REAL

    rules = policy(
        api, {"argument": "--key"}, command=["sh", "-c", "cat policy.yaml", "--key", REAL]
    )
    for encoding in ("utf-8", "utf-16", "utf-16-be"):
        done = box.warden("run", "--policy", box.policy(yaml.dump(rules).encode(encoding)))
        assert (done.returncode, done.stdout) == (1, "") and REAL not in done.stderr


def test_an_included_file_that_holds_the_value_is_hidden(box, api):
    box.policy({"env": {"set": {"COPY": REAL}}}, "inner.yaml")
    box.link("link.yaml", "inner.yaml")
    box.policy({"include": ["./link.yaml"]}, "team.yaml")
    script = "cat team.yaml link.yaml inner.yaml; echo $COPY"
    include = {"include": ["./team.yaml"]}
    assert box.sh({"filesystem": {"read": ["."]}, **include}, script).stdout.count(REAL) == 3
    done = box.sh(policy(api, {"env": "SOURCE"}, **include), script, env={"SOURCE": REAL})
    assert "link.yaml" in done.stdout and REAL not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "command",
    [
        ["get-token"],
        ["env", "A=b", "get-token"],
        ["sh", "-c", "get-token | cat"],
        ["sh", "./bin/get-token"],
        ["sh", "-c", '"$HOME/project/bin/get-token"'],
    ],
)
def test_the_sandbox_cannot_change_what_the_command_runs(box, api, command):
    box.write("bin/get-token", "#!/usr/bin/env my-shell\necho $VALUE\n", 0o755)
    box.write("bin/my-shell", '#!/bin/sh\nexec sh "$@"\n', 0o755)
    box.mkdir("first")
    env = {"VALUE": REAL, "PATH": f"{box.path('first')}:{box.path('bin')}:/usr/bin:/bin"}
    names = ["bin/get-token", "bin/my-shell", "first/my-shell", f"first/{command[0]}"]
    names += [] if "/" in command[-1] else ["first/get-token"]
    script = f"for f in {' '.join(names)} bin/other; do echo >>$f && echo $f; done; mv bin b; {USE}"
    done = box.sh(policy(api, {"command": command}), script, env=env)
    assert (done.stdout, arrived(api)) == ("bin/other\nok", [REAL]), done.stderr
    assert box.path("bin").exists() and not list(box.path("first").iterdir())
    assert box.sh(policy(api, {"env": "VALUE"}), script, env=env).stdout.split()[:-2] == names


def test_an_included_file_has_its_own_directory_and_cannot_add_a_host(box, api):
    box.write("~/team/value", REAL)
    rules = policy(api, {"command": ["cat", "value"]})
    box.policy({"credentials": rules.pop("credentials")}, "~/team/first.yaml")
    with LoopbackApi() as other:
        wider = {"network": {"allow": other.host}, "credentials": {"TOKEN": {"hosts": other.host}}}
        box.policy(wider, "~/team/second.yaml")
        rules["include"] = ["~/team/first.yaml", "~/team/second.yaml"]
        assert box.sh(rules, f"{USE} {other.host}").stdout == "okok"
        assert arrived(api) == [REAL] != arrived(other)


def has_no_core_file(pid):
    return re.search(r"core file size +[01] ", Path(f"/proc/{pid}/limits").read_text())


def helper_of(run):
    return next((p for p in children(run.process.pid) if process_name(p) == "warden-tls"), None)


def test_the_helper_starts_only_when_needed_and_is_confined(each_box, api):
    box = each_box
    box.policy({"network": {"allow": [api.host]}})
    plain = Sandbox(box)
    assert not helper_of(plain) and not plain.can("printenv SSL_CERT_FILE")
    box.policy(policy(api))
    run = Sandbox(box, env={"TOKEN": REAL})
    assert run.ask(USE) == ("ok", 0)
    text = Path(f"/proc/{helper_of(run)}/status").read_text()
    assert all(line in text for line in ("Seccomp:\t2", "NoNewPrivs:\t1", "CapEff:\t00000000000"))
    assert has_no_core_file(helper_of(run))
    if box.user.pw_uid:
        for pid in [helper_of(run)] + [run.process.pid] * (not SANITIZED):
            assert "denied" in box.host("cat", f"/proc/{pid}/environ").stderr
    for pid in (plain.process.pid, run.process.pid):
        assert "libssl" not in Path(f"/proc/{pid}/maps").read_text()
    os.kill(helper_of(run), signal.SIGKILL)
    assert run.process.wait() == 125 and "warden-tls" in run.process.stderr.read()


def test_the_supervisor_leaves_no_core_file_while_it_waits_for_a_command(box, api):
    path = box.policy(policy(api, {"command": ["sh", "-c", "echo $$ >&2; exec sleep 100"]}))
    allow_cores = 'ulimit -c "$(ulimit -Hc)"; exec "$@"'
    run = box.start("sh", "-c", allow_cores, "sh", box.exe, "run", "--policy", path, "--", "true")
    command = int(run.stderr.readline())
    assert has_no_core_file(run.pid)
    run.terminate()
    run.wait()
    wait_for(lambda: not process_name(command), "the command to end with Warden")


@pytest.mark.parametrize("limits", [{}, {"processes": 50}], ids=["early", "late"])
@pytest.mark.parametrize("core", ["4096 8192", "0 8192", "0 0"])
def test_the_command_keeps_the_callers_core_limit(box, api, limits, core):
    """With `limits`, bubblewrap starts after the supervisor has lowered its own."""
    script = "awk '/core file/ {print $5, $6}' /proc/self/limits; read line"
    line = box.run_line(policy(api, limits=limits), "sh", "-c", script)
    env = {"TOKEN": REAL, "ASAN_OPTIONS": box.env["ASAN_OPTIONS"] + ":disable_coredump=0"}
    run = box.start("prlimit", "--core=" + core.replace(" ", ":"), *line, env=env)
    assert run.stdout.readline() == core + "\n"
    assert has_no_core_file(run.pid)


def test_a_root_that_a_directory_of_certificates_links_to_is_read_only(box, api):
    """The sandbox could otherwise add its own authority, for the next run."""
    roots = box.write("ca.pem"), box.path("later.pem")
    for number, root in enumerate(roots):
        box.link(f"~/certs/hash.{number}", root)
    script = "for name in ca.pem later.pem; do echo x >>$name && echo $name; done"
    env = {"TOKEN": REAL, "SSL_CERT_DIR": box.path("~/certs")}
    assert box.sh(policy(api, env={}), script, env=env).stdout == ""
    assert not any(root.exists() and root.read_text() for root in roots)
    assert box.sh(policy(api, env={}), script, env={"TOKEN": REAL}).stdout == "ca.pem\nlater.pem\n"


def test_a_link_to_the_systems_directory_of_certificates_adds_no_root(box, api):
    """Nothing protects what the links in that directory lead to."""
    bundle = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
    first, second, *_ = re.findall(r"-----BEGIN.*?END CERTIFICATE-----\n", bundle, re.DOTALL)
    system = box.write("~/system/ca-certificates.crt", first).parent
    for name in "system", "own":
        box.link(f"~/{name}/hash.0", box.write("ca.pem", second))
    box.link("~/alias", "/etc/ssl/certs")

    def roots(directory):
        env = {"TOKEN": REAL, "SSL_CERT_DIR": box.path(directory)}
        return box.sh(policy(api, env={}), "cat $SSL_CERT_FILE", env=env).stdout

    with testnet.enter():
        subprocess.run(["mount", "--bind", system, "/etc/ssl/certs"], check=True)
        assert first in roots("~/alias") and second not in roots("~/alias")
        assert second in roots("~/own")


SYSTEM_BUNDLES = {
    "debian": "ssl/certs/ca-certificates.crt",
    "fedora": "pki/tls/certs/ca-bundle.crt",
    "fedora-44": "pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "opensuse": "ssl/ca-bundle.pem",
    "alpine": "ssl/cert.pem",
}


@pytest.mark.parametrize("name", SYSTEM_BUNDLES.values(), ids=SYSTEM_BUNDLES)
def test_the_systems_roots_are_found_in_each_layout(box, api, name):
    bundle = Path("/etc/ssl/certs/ca-certificates.crt").read_text()
    root = re.search(r"-----BEGIN.*?END CERTIFICATE-----\n", bundle, re.DOTALL)[0]
    box.write(f"~/etc/{name}", root)
    with testnet.enter():
        subprocess.run(["mount", "--bind", box.path("~/etc"), "/etc"], check=True)
        result = box.sh(policy(api, env={}), "cat $SSL_CERT_FILE", env={"TOKEN": REAL})
    assert result.stdout.startswith(root), result.stderr
    assert result.stdout.count("BEGIN CERTIFICATE") == 2


def test_a_directory_of_certificates_has_limits(box, api):
    def run(*directories):
        names = ":".join(str(box.path(name)) for name in directories)
        rules = policy(api, env={})
        return box.run(rules, "echo", "started", env={"TOKEN": REAL, "SSL_CERT_DIR": names})

    first = box.write("~/many/0.pem")
    for number in range(1, 10000):
        first.with_name(f"{number}.pem").symlink_to(first)
    for number in range(8):
        os.truncate(box.write(f"~/large/{number}.pem"), 16 << 20)
    box.link("~/large/hash.0", "0.pem")
    box.write("~/more/last.pem", "x")
    for full, cause in ("~/many", "over 10000 entries"), ("~/large", "over 128 MiB"):
        assert run(full).stdout == "started\n"
        refused = run(full, "~/more")
        assert (refused.returncode, refused.stdout) == (125, "")
        assert f"{box.path('~/more')}: the folders in SSL_CERT_DIR have {cause}" in refused.stderr
        assert "out of memory" not in refused.stderr


def test_without_the_plugin_the_run_is_refused(box, api):
    tree = box.root / "lean"
    subprocess.run(["cp", "-a", box.prefix, tree], check=True)
    for name in ("plugins/http-filter.so", "warden-tls"):
        (tree / "lib/warden" / name).unlink()
    line = [tree / "bin/warden", *box.run_line(policy(api), "echo", "started")[1:]]
    done = box.host(*line, env={"TOKEN": REAL})
    assert (done.returncode, done.stdout) == (
        125,
        "",
    ) and "credentials needs the plugin http-filter" in done.stderr
    box.policy({"network": {"allow": [api.host]}})
    assert box.host(*line).stdout == "started\n"
    assert "5 of 5 scenarios blocked" in box.host(tree / "bin/warden", "prove").stdout
