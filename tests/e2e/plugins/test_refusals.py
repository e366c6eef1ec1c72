"""Whatever is wrong with a plugin or the log, the command never starts."""

import os

import pytest
from audit_logs import ENFORCERS, JSONL, add_plugin, line_with, with_sinks


def launch(box, policy):
    box.mkdir("out")
    return box.host(*line_with(box, policy, "sh", "-c", "echo started; touch out/ran"))


def with_plugins(*names):
    return {**with_sinks(JSONL), "plugins": list(names)}


def assert_refused(box, policy, cause, logged=True):
    result = launch(box, policy)
    assert (result.returncode, result.stdout) == (125, "")
    assert cause in result.stderr
    assert result.stderr.endswith("refusing to run: the command was not started\n")
    assert os.listdir(box.path("out")) == []
    if logged:
        assert cause in box.records(type="run", action="refuse", allowed=False)[-1]["reason"]


def test_sound_plugins_from_the_frozen_headers_run(each_box):
    policy = with_sinks(JSONL, {"plugin": "sink-ok"}, {"plugin": "sink-grow"})
    policy["plugins"].append("enforcer-ok")
    result = launch(each_box, policy)
    assert (result.returncode, result.stdout, result.stderr) == (0, "started\n", "")
    assert each_box.path("out/ran").exists()


def test_a_missing_plugin(box):
    assert_refused(box, with_plugins(*ENFORCERS, "absent"), "absent: not installed")


@pytest.mark.parametrize("size", [0, 30, 3000])
def test_a_corrupt_plugin(box, size):
    os.truncate(add_plugin(box, "enforcer-ok"), size)
    assert_refused(box, with_plugins(*ENFORCERS, "enforcer-ok"), "corrupt")


def assert_loaded(box):
    line = line_with(box, with_plugins(*ENFORCERS, "enforcer-crash-load"), "true")
    assert "crashed" in box.host(*line, env={"ASAN_OPTIONS": "handle_segv=0"}).stderr


@pytest.mark.parametrize("place", ["~/plugins/enforcer-crash-load.so", "~/plugins", "~"])
def test_a_plugin_that_others_can_replace_is_not_even_loaded(box, place):
    add_plugin(box, "enforcer-crash-load")
    assert_loaded(box)
    box.path(place).chmod(0o777)
    assert_refused(box, with_plugins(*ENFORCERS, "enforcer-crash-load"), "is not trusted")


def test_another_users_plugin(root_box):
    plugin = add_plugin(root_box, "enforcer-crash-load")
    assert_loaded(root_box)
    os.chown(plugin, 12345, 12345)
    assert_refused(root_box, with_plugins(*ENFORCERS, "enforcer-crash-load"), "another user")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("abi-two", "not a plugin for ABI 1"),
        ("enforcer-major", "built for plugin ABI 2"),
        ("no-export", "does not export warden_plugin_v1"),
        ("enforcer-null", "returned NULL"),
        ("enforcer-short", "too small"),
        ("enforcer-kind", "kind, 99, is unknown"),
        ("enforcer-rename", "is not that of its file"),
        ("sink-ok", "name it under `audit.sinks`"),
        ("enforcer-fail-open", "it was told to fail"),
        ("enforcer-fail-plan", "it was told to fail"),
        ("enforcer-fail-prepare", "it was told to fail"),
        ("enforcer-fail-attach", "it was told to fail"),
        ("enforcer-mute-attach", "`attach` failed and gave no reason"),
        ("enforcer-odd-prepare", "`prepare` failed"),
        ("enforcer-add-plan", '"test.thing", which no required plugin in use takes'),
        ("enforcer-add-attach", '"test.thing", which no required plugin in use takes'),
        ("spawner-ok", "both spawn the command"),
    ],
)
def test_a_bad_plugin_beside_the_usual_ones(box, name, cause):
    add_plugin(box, name)
    assert_refused(box, with_plugins(*ENFORCERS, name), cause)


def test_a_socket_broker_of_another_version(box):
    policy = with_plugins("enforcer-offer-open", *ENFORCERS, "net-proxy")
    assert_refused(box, policy, "cannot work with this version of fs-landlock")
    assert launch(box, with_plugins("enforcer-ok", *ENFORCERS, "net-proxy")).stdout == "started\n"


@pytest.mark.parametrize("phase", ["spawn", "release"])
def test_a_spawner_that_fails(box, phase):
    assert_refused(box, with_plugins(f"spawner-fail-{phase}"), "it was told to fail")


def test_no_spawner(box):
    assert_refused(box, with_plugins("env-filter"), "no plugin in use spawns the command")


def test_only_a_required_sinks_claim_counts(box):
    sink = {"plugin": "sink-claim-plan"}
    policy = {**with_sinks(JSONL, sink), "plugins": ["fs-bwrap"]}
    sink["required"] = False
    assert_refused(box, policy, "unclaimed rule env.default")
    sink["required"] = True
    assert box.host(*line_with(box, policy, "/bin/true")).returncode == 0


@pytest.mark.parametrize("phase", ["open", "plan", "prepare", "attach", "record", "flush"])
def test_a_required_sink_that_fails_before_the_release(box, phase):
    assert_refused(box, with_sinks(JSONL, {"plugin": f"sink-fail-{phase}"}), "it was told to fail")


@pytest.mark.parametrize("obstacle", ["file", "directory", "not a directory", "device"])
def test_an_unwritable_log(box, obstacle):
    if obstacle == "not a directory":
        box.write(box.state)
    elif obstacle == "file":
        box.write(box.log, mode=0o400)
    elif obstacle == "directory":
        box.mkdir(box.state).chmod(0o500)
    else:
        box.mkdir(box.state)
        box.log.symlink_to("/dev/null")
    assert_refused(box, with_sinks(JSONL), "audit log", logged=False)
