"""fs-landlock is used only where it is chosen, and refuses what it cannot enforce."""

import re
import subprocess
from pathlib import Path

import clients
import pytest
from harness import SOURCE
from landlock_differences import DIFFERENCES, DIFFERENT
from landlock_support import Greeter, attempt, on_landlock, succeeded
from live_sandbox import LineServer, Sandbox, running
from outer_seccomp import refusing
from test_landlock_files import changes, prepare, reads, snapshot
from test_landlock_processes import reaching

LINE = "plugins: [fs-landlock, net-proxy, env-filter]"
DEFAULTS = "~/.config/warden/defaults.yaml"
PARENT = ("sh", "-c", "echo $PPID")


def without_namespaces(box, *arguments, **options):
    script = 'echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"'
    unshare = ["unshare", "--map-root-user", "sh", "-c", script, "sh"]
    return box.host(*unshare, box.exe, *arguments, **options)


def test_the_refusal_gives_the_line_that_makes_it_run(box):
    refused, doctor = (
        without_namespaces(box, "run", "--", "true"),
        without_namespaces(box, "doctor"),
    )
    assert (refused.returncode, doctor.returncode) == (125, 1)
    assert f"`{LINE}` in {box.path(DEFAULTS)}" in refused.stderr
    assert LINE in doctor.stdout
    box.write(DEFAULTS, LINE)
    assert without_namespaces(box, "run", "--", "true").returncode == 0
    doctor = without_namespaces(box, "doctor")
    assert doctor.returncode == 0, doctor.stdout
    assert "Landlock" in doctor.stdout


def test_prove_tests_the_users_choice(each_box):
    each_box.write(DEFAULTS, LINE)
    for result in (each_box.warden("prove"), without_namespaces(each_box, "prove")):
        assert result.returncode == 0, result.stdout


def test_it_needs_no_call_that_docker_refuses(each_box):
    calls = "unshare setns mount pidfd_getfd kcmp process_vm_readv process_vm_writev"
    warden = (*refusing(calls), each_box.exe)
    assert each_box.host(*warden, "run", "--", "true").returncode == 125
    each_box.write(DEFAULTS, LINE)
    result = each_box.host(*warden, "prove")
    assert result.returncode == 0, result.stdout


def test_wrap_offers_it_and_writes_it_only_when_told_to(box):
    servers = {"one": {"command": "cat"}}
    clients.write(box, "cursor", servers)
    assert LINE not in clients.wrap(box)
    clients.write(box, "cursor", servers)
    assert LINE in without_namespaces(box, "wrap", "--yes").stdout
    assert not box.path(DEFAULTS).exists()
    clients.write(box, "cursor", servers)
    result = without_namespaces(box, "wrap", "--client", "cursor", input="y\ny\n")
    assert result.returncode == 0, result.stderr
    assert box.path(DEFAULTS).read_text() == f"{LINE}\n"


def test_the_control_socket_is_out_of_reach(box):
    process = box.start(*box.run_line(on_landlock(), "sh", "-c", "echo up; read x"))
    assert process.stdout.readline() == "up\n"
    names = re.findall(r"@(\S*warden\S*)", Path("/proc/net/unix").read_text())
    run = running(box)[0]["run"]
    tries = {
        name: f"socket(AF_UNIX, SOCK_SEQPACKET).connect('\\0{name}')"
        for name in names
        if run in name
    }
    assert not succeeded(attempt(box, {}, tries))
    assert succeeded(attempt(box, None, tries))


def test_a_policy_outranks_the_users_defaults(box):
    box.write(DEFAULTS, f"\ufeffversion: 1\r\n{LINE}\r\n")
    assert box.run({}, *PARENT).stdout not in ("", "1\n")
    assert box.run({"plugins": ["fs-bwrap", "env-filter"]}, *PARENT).stdout == "1\n"


@pytest.mark.parametrize(
    ("text", "mode", "cause"),
    [
        ("plugin_dirs: [/tmp]", 0o644, 'unknown key "plugin_dirs"'),
        ("audit: {sinks: []}", 0o644, 'unknown key "audit"'),
        (LINE, 0o666, "not trusted"),
    ],
)
def test_the_users_defaults_choose_nothing_else(box, text, mode, cause):
    box.write(DEFAULTS, text, mode)
    result = box.run({}, "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert cause in result.stderr


def test_a_rule_that_needs_namespaces_is_refused_by_name(box):
    result = box.run(on_landlock(process={"nested_sandbox": True}), "echo", "started")
    assert (result.returncode, result.stdout) == (125, "")
    assert "process.nested_sandbox" in result.stderr
    assert "namespace" in result.stderr


def test_a_host_can_be_granted_during_the_run(box):
    box.policy(on_landlock())
    with LineServer() as server:
        sandbox = Sandbox(box)
        assert not sandbox.reaches(server)
        allow = ("allow", "--policy", "policy.yaml", "--once")
        assert box.warden(*allow, "--net", server.host).returncode == 0
        assert sandbox.reaches(server)


@pytest.fixture(scope="module")
def imitate(prefix):
    library = prefix / "older_abi.so"
    source = Path(__file__).with_name("older_abi.c")
    subprocess.run(
        ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True
    )
    sanitizer = "exitcode=99:verify_asan_link_order=0"
    return lambda abi: {"LD_PRELOAD": library, "IMITATED_ABI": abi, "ASAN_OPTIONS": sanitizer}


@pytest.mark.parametrize("abi", [0, 1])
def test_an_old_kernel_is_refused_with_the_one_that_is_needed(box, imitate, abi):
    result = box.run(on_landlock(), "echo", "started", env=imitate(abi))
    assert (result.returncode, result.stdout) == (125, "")
    assert "cannot enforce filesystem.default" in result.stderr
    assert "Linux 5.19" in result.stderr
    assert LINE not in without_namespaces(box, "run", "--", "true", env=imitate(abi)).stderr


@pytest.mark.parametrize("abi", [2, 3, 4, 5, 6])
def test_each_older_abi_keeps_the_boundary(box, imitate, abi):
    """The tests that these attempts come from have their controls. From 6 on, nothing differs."""
    folder = box.path("~/other")
    prepare(box, folder)
    before, other = snapshot(folder), box.start("sleep", "600", start_new_session=True)
    with Greeter(b"D") as server:
        tries = changes(folder) | reads(box.write(".env", "secret", 0o755)) | reaching(other.pid)
        tries["connect"] = f"create_connection({server.address})"
        tries["granted"] = "os.mkdir('a'); open('b', 'w'); os.rename('b', 'a/b')"
        policy = {"filesystem": {"write": ["."], "read": [str(folder)]}}
        assert succeeded(attempt(box, policy, tries, env=imitate(abi))) == {"granted"}
    assert snapshot(folder) == before


def test_each_difference_is_a_row_of_the_table():
    rows = re.findall(r"^\| `(.*?)` \|", (SOURCE / "docs/reference/landlock.md").read_text(), re.M)
    assert set(DIFFERENCES) <= set(rows)
    tests = "".join(path.read_text() for path in SOURCE.glob("tests/e2e/*/test_*.py"))
    assert [name for name in DIFFERENT if f"def {name.partition('[')[0]}(" not in tests] == []


def test_a_spawner_of_abi_1_0_runs_with_a_notice_and_a_newer_one_must_claim_the_secrets(box):
    source = (SOURCE / "tests/support/noop_plugin/noop_plugin.c").read_text()
    source = source.replace('"filesystem.secrets",', "")
    source = source.replace(".kind =", ".abi_minor = WARDEN_ABI_MINOR, .kind =")

    def run_with(headers):
        build = ["cc", "-shared", "-fPIC", f"-I{SOURCE / headers}", '-DNAME="old"', "-DSPAWNS=1"]
        plugin = box.mkdir("plugins") / "old.so"
        # ABI 1.0 has no nested rules.
        text = re.sub(r".*credentials.*\n|.*host->text.*\n", "", source)
        subprocess.run([*build, "-xc", "-", "-o", plugin], input=text, text=True, check=True)
        flags = ["--plugin-dir", "plugins", "--policy", box.policy({"plugins": ["old"]})]
        return box.warden("run", *flags, "--", "/bin/echo", "started")

    old, new = run_with("tests/abi/frozen"), run_with("sdk/include")
    assert (old.returncode, old.stdout) == (0, "started\n"), old.stderr
    assert "built for plugin ABI 1.0, and may not hide secrets" in old.stderr
    assert (new.returncode, new.stdout) == (125, "")
    assert "unclaimed rule filesystem.secrets" in new.stderr
