"""env-filter."""

from harness import ON_LANDLOCK

CALLER = {"TOKEN": "hunter2", "LC_TIME": "C", "LC_ALL": "C", "OTHER": "x", "XLC_A": "x"}


def environment(box, policy, **variables):
    result = box.run(policy, "env", "-0", env={**CALLER, **variables})
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0")[:-1])


def test_only_named_variables_arrive(each_box):
    base = environment(each_box, {})
    if ON_LANDLOCK:  # its folders are not in their usual places
        base_names = {
            "TMPDIR",
            "npm_config_cache",
            "XDG_CACHE_HOME",
            "XDG_CONFIG_HOME",
            "XDG_DATA_HOME",
        }
    else:
        base_names = set()
        assert base["HOME"] == str(each_box.home)
    assert {name for name in base if "proxy" not in name.lower()} <= {
        "HOME",
        "PATH",
        "LANG",
        *base_names,
    }
    granted = environment(each_box, {"env": {"allow": ["TOKEN", "LC_*", "ABSENT"]}})
    extra = {name: value for name, value in granted.items() if name not in base}
    assert extra == {"TOKEN": "hunter2", "LC_TIME": "C", "LC_ALL": "C"}


def test_set_wins_and_values_stay_verbatim(box):
    odd = "a=b\n'$(c)' é"
    policy = {"env": {"allow": ["TOKEN", "ODD"], "set": {"TOKEN": 1, "EMPTY": "", "HOME": "/tmp"}}}
    found = environment(box, policy, ODD=odd)
    assert [found[name] for name in ("TOKEN", "EMPTY", "HOME", "ODD")] == ["1", "", "/tmp", odd]


def test_no_value_is_logged_or_shown(box):
    policy = {"env": {"allow": ["TOKEN"], "set": {"KEY": "swordfish"}}}
    command = ["echo", "--password", "letmein", "postgres://app:opensesame@db/x"]
    assert "letmein" in box.run(policy, *command, env=CALLER).stdout
    assert [record["resource"] for record in box.records(type="env")] == ["TOKEN"]
    shown = box.warden("check", "--policy", "policy.yaml", "--", *command, env=CALLER).stdout
    assert "KEY" in shown
    for secret in ("hunter2", "swordfish", "letmein", "opensesame"):
        assert secret not in shown + box.log.read_text()


def test_a_passed_certificate_variable_brings_its_file(box):
    text = "-----BEGIN CERTIFICATE-----\n"
    bundle = box.write("~/company/ca.pem", text)
    caller = {"NODE_EXTRA_CA_CERTS": bundle, "SSL_CERT_DIR": box.home}
    passed = {"env": {"allow": ["NODE_*"]}}
    assert box.run({}, "cat", bundle, env=caller).returncode == 1
    assert box.run({"env": {"allow": ["SSL_*"]}}, "cat", bundle, env=caller).returncode == 1
    assert box.run(passed, "cat", bundle, env=caller).stdout == text
    key = "-----BEGIN PRIVATE KEY-----\n"
    for other in ("a diary", text + key, text + "\0" + key):
        box.write(bundle, other)
        assert box.run(passed, "cat", bundle, env=caller).returncode == 1
    box.write(bundle, text.ljust((16 << 20) + 1))
    result = box.run(passed, "cat", bundle, env=caller)
    assert result.returncode == 1 and "over the limit of 16 MiB" in result.stderr


def test_a_certificate_variable_brings_nothing_else(box):
    diary = box.write("~/company/ca.pem", "a diary")
    box.mkdir("~/company/python-3.0")
    box.write("~/other/ca.pem", "-----BEGIN CERTIFICATE-----\n")
    box.path("~/company/link").symlink_to(box.mkdir("~/other/below"))
    caller = {"SSL_CERT_FILE": diary.parent / "link/../ca.pem", "SSL_CERT_DIR": diary.parent}
    policy = {"env": {"allow": ["SSL_*"]}}
    assert box.run(policy, "cat", diary, env=caller).returncode == 1
    granted = {**policy, "filesystem": {"read": [str(diary)]}}
    assert box.run(granted, "cat", diary, env=caller).stdout == "a diary"


def test_a_certificate_directory_brings_only_its_certificates(each_box):
    box = each_box
    certificate = "-----BEGIN CERTIFICATE-----\n"
    public = [box.write(f"~/certs/{name}", certificate) for name in ("root.pem", "other.crt")]
    public += [box.link("~/certs/1a2b3c4d.0", "root.pem")]
    public += [box.write("~/more/1a2b3c4d.r0", "-----BEGIN X509 CRL-----\n")]
    others = {
        "5ed36f99.0": "",
        "client.key": "a key",
        ".env": "TOKEN=1\n" + certificate,
        "client.pem": certificate + "-----BEGIN EC PRIVATE KEY-----\n",
        "vpn.crt": certificate + "-----BEGIN OpenVPN Static key V1-----\n",
        "below/notes.txt": "notes",
    }
    private = [box.write(f"~/certs/{name}", text) for name, text in others.items()]
    private += [box.link("~/certs/0a0b0c0d.0", "client.key")]
    caller = {"SSL_CERT_DIR": f"{box.home}/certs:{box.home}/missing:{box.home}/more"}
    script = 'for f; do cat "$f" >/dev/null 2>&1 && echo "$f"; done'

    def readable(policy):
        return box.run(
            policy, "sh", "-c", script, "sh", *public, *private, env=caller
        ).stdout.split()

    assert readable({}) == []
    assert readable({"env": {"allow": ["SSL_CERT_DIR"]}}) == [str(path) for path in public]
    everything = [str(path) for path in public + private]
    assert readable({"filesystem": {"read": everything}}) == everything


def test_an_assignment_in_place_of_the_command_is_masked(box):
    result = box.run({}, "TOKEN=hunter2", "true")
    assert result.returncode == 127
    assert "TOKEN=***" in result.stderr
    assert "hunter2" not in result.stderr + box.log.read_text()


def test_why_names_the_rule(box):
    box.policy("env:\n  allow: ['LC_*']\n")
    allowed = box.warden("why", "--policy", "policy.yaml", "--env", "LC_ALL")
    assert allowed.returncode == 0
    assert "LC_* (policy.yaml:2:11)" in allowed.stdout
    denied = box.warden("why", "--policy", "policy.yaml", "--env", "EDITOR")
    assert denied.returncode == 1
    assert "warden allow --policy policy.yaml --env EDITOR" in denied.stdout
