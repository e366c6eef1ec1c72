"""The program behind a shim of mise or asdf is the pinned one."""

import pytest

MISE = "~/.local/share/mise"
SHOW = '#!/bin/sh\necho {} "$@"\n'


def install(box, manager):
    """The layout that each manager leaves. Its own shim would say "manager"."""
    data, tool = (MISE, "node") if manager == "mise" else ("~/.asdf", "nodejs")
    real = box.write("~/.local/bin/mise", SHOW.format("manager"), 0o755)
    for version in ["18.1.0", "20.2.0", "22.3.0"]:
        box.write(f"{data}/installs/{tool}/{version}/bin/node", SHOW.format(version), 0o755)
        box.write(f"{data}/installs/{tool}/{version}/bin/npx", "#!/usr/bin/env node\n", 0o755)
    box.link(f"{data}/installs/{tool}/20", "./20.2.0")
    for name in ["node", "npx"]:
        if manager == "mise":
            box.link(f"{data}/shims/{name}", real)
        else:
            box.write(f"{data}/shims/{name}", SHOW.format("manager"), 0o755)
    return box.path(f"{data}/shims")


def version(box, shims, *command, policy=None, **env):
    result = box.run(policy or {}, *command, env={"PATH": f"{shims}:/usr/bin", **env})
    assert result.returncode == 0, result.stderr
    return result.stdout.split()[0]


@pytest.mark.parametrize("manager", ["mise", "asdf"])
def test_the_nearest_pin_runs_however_the_shim_is_reached(box, manager):
    shims = install(box, manager)
    box.write("~/.tool-versions", "python 3.12.1\nnodejs 18.1.0 # old\n")
    assert version(box, shims, "node") == "18.1.0"
    box.write(".tool-versions", "\ufeffnodejs 9.9.9 20.2.0\r\n")
    assert version(box, shims, "node") == version(box, shims, "npx") == "20.2.0"
    assert version(box, "/bin", shims / "npx") == "20.2.0"
    assert version(box, "/bin", box.write("tool", f"#!{shims}/node\n", 0o755)) == "20.2.0"
    assert (
        version(box, "/bin", "npx", policy={"env": {"set": {"PATH": f"{shims}:/bin"}}}) == "20.2.0"
    )
    assert version(box, shims, "node", policy={"filesystem": {"read": ["~"]}}) == "20.2.0"
    variable = "MISE_NODE_VERSION" if manager == "mise" else "ASDF_NODEJS_VERSION"
    assert version(box, shims, "node", **{variable: "22.3.0"}) == "22.3.0"


def test_the_ways_to_write_mise_toml(box):
    shims = install(box, "mise")
    box.write("~/.config/mise/config.toml", '[tools]\nnode = "18.1.0"\n')
    assert version(box, shims, "node") == "18.1.0"
    for text in [
        '[env]\nnode = "22.3.0"\n[tools]\n# node = "22.3.0"\nnode = "20"',
        "[tools]\r\n'core:node'=['20', '22.3.0']\r\n",
        '[tools]\nnode = { version = "v20.2.0" }',
        '[tools.node]\nversion = "prefix:20"',
        'tools.node = "20"',
    ]:
        box.write("mise.toml", text)
        assert version(box, shims, "node") == "20.2.0", text


@pytest.mark.parametrize("pin", ["21.0.0", "../../../../../../private"])
def test_a_pin_that_is_not_installed_is_said(box, pin):
    shims = install(box, "mise")
    box.write("~/private/bin/node", SHOW.format("private"), 0o755)
    other = box.write("~/other/node", SHOW.format("other"), 0o755)
    box.write("~/.tool-versions", "node 18.1.0\n")
    box.write(".tool-versions", f"node {pin}\n")
    result = box.run({}, "node", env={"PATH": f"{shims}:{other.parent}"})
    assert result.stdout == "other\n"
    assert "no installed version is pinned" in result.stderr


def test_a_file_over_the_limit_pins_nothing_and_is_said(box):
    shims = install(box, "mise")
    box.write("~/.tool-versions", "node 18.1.0\n")
    box.write(".tool-versions", "node 20.2.0\n".ljust(256 << 10, "#"))
    assert version(box, shims, "node") == "20.2.0"
    box.write(".tool-versions", "node 20.2.0\n".ljust((256 << 10) + 1, "#"))
    result = box.run({}, "node", env={"PATH": shims})
    assert result.stdout == "18.1.0\n" and "over the limit of 256 KiB" in result.stderr
