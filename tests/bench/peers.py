"""The other sandboxes that Warden is measured beside, with the same grants as far as they can."""

import functools
import json
import shutil
import subprocess

import bench_support  # noqa: F401

# isort: split
import mcp_client
import testnet

NONO = "nono-cli@0.80.0"
SANDBOX_RUNTIME = "@anthropic-ai/sandbox-runtime@0.0.78"
# A cheaper build than nono's own release profile. Its default feature is the desktop's keyring.
CARGO_INSTALL = ["cargo", "install", "--locked", "--no-default-features"]
CARGO_INSTALL += ["--config=profile.release.lto=false", "--config=profile.release.opt-level=2"]
CARGO_INSTALL += ["--config=profile.release.codegen-units=16"]


def install_nono():
    def install(directory):
        command = [*CARGO_INSTALL, "--root", directory, NONO]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True)

    return mcp_client.cached("nono", NONO.encode(), install) / "bin/nono"


def install_sandbox_runtime():
    def install(directory):
        directory.mkdir()
        npm = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", directory]
        subprocess.run([*npm, SANDBOX_RUNTIME], check=True)

    return mcp_client.cached("peer", SANDBOX_RUNTIME.encode(), install) / "node_modules/.bin/srt"


def find_firejail():
    if not (path := shutil.which("firejail")):
        raise FileNotFoundError("it is not installed")
    return path


def nono_arguments(box, read, write, host):
    box.env["NONO_NO_UPDATE_CHECK"] = "1"
    grants = [*(f"--read={path}" for path in read), f"--allow={write}", f"--allow-domain={host}"]
    # Without --allow-cwd it asks about the working directory, or with --silent refuses to run.
    return ["run", "--silent", "--allow-cwd", *grants, "--"]


def sandbox_runtime_arguments(box, _read, write, host):
    settings = {
        # It connects to an address of its own machine only if that is listed too.
        "network": {"allowedDomains": [host, testnet.PUBLIC], "deniedDomains": []},
        "filesystem": {"denyRead": ["~/.ssh"], "allowWrite": [str(write)], "denyWrite": []},
    }
    return ["-s", box.write("~/srt.json", json.dumps(settings)), "--"]


def firejail_arguments(_box, read, write, _host):
    grants = [f"--{flag}={path}" for path in read for flag in ("whitelist", "read-only")]
    # The box is in /var/tmp, which firejail would otherwise replace with an empty folder.
    grants += [f"--whitelist={write}", "--keep-var-tmp", "--net=none"]
    return ["--quiet", "--noprofile", "--seccomp", "--caps.drop=all", *grants]


PEERS = {
    "nono": (install_nono, nono_arguments),
    "sandbox-runtime": (install_sandbox_runtime, sandbox_runtime_arguments),
    "firejail": (find_firejail, firejail_arguments),
}
WITH_HOSTS = ("nono", "sandbox-runtime")
SLOW = ("sandbox-runtime",)
chosen = list(PEERS)


@functools.cache
def program(name):
    try:
        return PEERS[name][0]()
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"{name} is left out: {error}", flush=True)
        return None


def installed(names):
    """Installs the chosen peers among these names, and returns those that are there."""
    return [name for name in chosen if name in names and program(name)]


def lines(box, command, read, write, host, names):
    return {
        name: [program(name), *PEERS[name][1](box, read, write, host), *command]
        for name in installed(names)
    }
