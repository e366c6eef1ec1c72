"""The preloads of the Windows sandbox, with real programs on Linux under a container's refusals.

Each control is the same run without the preload, which must fail.
"""

import http.server
import json
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import mcp_client
import pytest
from harness import PYTHON, SOURCE, new_directory
from mcp_client import NODE, cached, npm_install, talk

pytestmark = pytest.mark.slow

SUPPORT = SOURCE / "tests/support/preload"
SERVER = "@modelcontextprotocol/server-filesystem"
PINNED = json.loads((mcp_client.SERVERS / "package.json").read_text())["dependencies"][SERVER]
FLAGS = "--preserve-symlinks --preserve-symlinks-main"
NPX = shutil.which("npx")


@pytest.fixture(scope="module")
def preload():
    root = new_directory()
    directory = shutil.copytree(SOURCE / "plugins/win-appcontainer/preload", root / "pre load")
    library = ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", SUPPORT / "refusals.c"]
    subprocess.run([*library, "-o", root / "refusals.so"], check=True)
    yield directory
    shutil.rmtree(root)


@pytest.fixture(scope="module")
def packages():
    files = [SUPPORT / "package.json", SUPPORT / "package-lock.json"]
    return npm_install("preload", files) / "node_modules"


def variables(box, preload, preloaded=True, **more):
    """As win-appcontainer sets them. Without the preload, the flags alone let a script start."""
    options = f'{FLAGS} --require "{preload}/node/index.cjs"' if preloaded else FLAGS
    refusals = {"LD_PRELOAD": preload.parent / "refusals.so", "REFUSE_ABOVE": box.home}
    path = f"{Path(NODE).parent}:{box.env['PATH']}"
    return {**refusals, "PATH": path, "NODE_OPTIONS": options, "APPDATA": box.home, **more}


def downloads(packages):
    """npm's cache and pnpm's store, each with the filesystem server. The tests stay offline."""

    def install(directory):
        project = directory / "project"
        project.mkdir(parents=True)
        (project / "package.json").write_text(json.dumps({"dependencies": {SERVER: PINNED}}))
        npx = [NPX, "-y", "--cache", directory / "npm", "-p", f"{SERVER}@{PINNED}", "-c", "true"]
        pnpm = [NODE, packages / "pnpm/bin/pnpm.cjs", "install", "--store-dir", directory / "pnpm"]
        for command in (npx, pnpm):
            subprocess.run(command, cwd=project, stdin=subprocess.DEVNULL, check=True)
        shutil.rmtree(directory / "npm/_npx")
        shutil.rmtree(project / "node_modules")

    # Which versions npm picks depends on Node's.
    recipe = PINNED.encode() + subprocess.check_output([NODE, "--version"])
    return cached("preload-downloads", recipe, install)


def registry():
    """The caches are keyed by it."""
    return subprocess.check_output(["npm", "config", "get", "registry"], text=True).strip()


def serves_files(box, command, env):
    notes = box.write("notes/a.txt", "the text").parent
    calls = [("read_text_file", {"path": f"{notes}/a.txt"})]
    calls += [("write_file", {"path": f"{notes}/b.txt", "content": "new"})]
    read, written = talk(box, [*command, notes], calls, env=env).results
    return read.text == "the text" and written.ok and (notes / "b.txt").read_text() == "new"


def test_npx_installs_and_starts_the_filesystem_server(box, preload, packages):
    box.adopt(shutil.copytree(downloads(packages) / "npm", box.home / "npm"))
    command = [NODE, Path(NPX).resolve(), "--offline", "-y", f"{SERVER}@{PINNED}"]
    settings = {"npm_config_cache": box.home / "npm", "npm_config_registry": registry()}
    control = box.host(*command, box.project, env=variables(box, preload, False, **settings))
    assert control.returncode != 0 and "lstat" in control.stderr
    assert serves_files(box, command, variables(box, preload, **settings))


def test_pnpm_installs_the_server_and_its_links_are_followed(box, preload, packages):
    source = downloads(packages)
    box.adopt(shutil.copytree(source / "pnpm", box.home / "store", symlinks=True))
    for name in ("package.json", "pnpm-lock.yaml"):
        box.write(name, (source / "project" / name).read_text())
    pnpm = [NODE, packages / "pnpm/bin/pnpm.cjs", "install", "--offline", "--frozen-lockfile"]
    env = variables(box, preload, npm_config_registry=registry())
    done = box.host(*pnpm, "--store-dir", box.home / "store", env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    command = [NODE, box.project / f"node_modules/{SERVER}/dist/index.js"]
    control = box.host(*command, box.project, env=variables(box, preload, False))
    assert "ERR_MODULE_NOT_FOUND" in control.stderr
    assert serves_files(box, command, variables(box, preload))


def node(box, env, script):
    result = box.host(NODE, box.write("script.cjs", script), env=env, timeout=30)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def test_each_way_to_resolve_a_path(box, preload):
    real = box.write("store/a/index.js", "module.exports = __filename")
    box.link("node_modules/a", "../store/a")
    box.link("loop", "loop")
    script = """
        const fs = require("fs"), { promisify } = require("util");
        const ways = [fs.realpathSync, fs.realpathSync.native, fs.promises.realpath,
                      promisify(fs.realpath), promisify(fs.realpath.native)];
        (async () => {
          for (const file of ["node_modules/a/index.js", "missing", "loop"])
            for (const way of ways)
              try { console.log(await way(file)) } catch (error) { console.log(error.code) }
          console.log(require("a"));
        })()"""
    expected = [str(real)] * 5 + ["ENOENT"] * 5 + ["ELOOP"] * 5 + [str(real)]
    assert node(box, variables(box, preload), script) == expected
    assert str(real) not in node(box, variables(box, preload, False), script)


def test_only_a_parent_is_made_up(box, preload):
    closed = box.mkdir("closed")
    box.write("closed/a.txt")
    closed.chmod(0)
    script = f"""
        for (const file of ["/", "{box.root}", "closed/a.txt"])
          try {{ console.log(require("fs").lstatSync(file).isDirectory()) }}
          catch {{ console.log("denied") }}"""
    assert node(box, variables(box, preload), script) == ["true", "true", "denied"]
    assert node(box, variables(box, preload, False), script) == ["denied"] * 3


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = f"{self.headers['host']}{self.path}".encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Counter(socketserver.StreamRequestHandler):
    """Speaks first, and answers at the end of the request."""

    def handle(self):
        self.wfile.write(b"hello ")
        self.wfile.write(str(len(self.rfile.read())).encode())


class Bridge(socketserver.StreamRequestHandler):
    """Answers as net-proxy does: CONNECT to what is granted, 403 to the rest, 400 to GET https."""

    rbufsize = 0

    def handle(self):
        method, target, _ = self.rfile.readline().decode().split()
        while self.rfile.readline().strip():
            pass
        port = self.server.granted.get(target) if method == "CONNECT" else None
        status = 200 if port else 403 if method == "CONNECT" else 400
        self.wfile.write(f"HTTP/1.1 {status} Status\r\n\r\n".encode())
        if not port:
            return
        with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(OSError):
            peers = {self.connection: upstream, upstream: self.connection}
            while peers:
                for source in select.select(list(peers), [], [])[0]:
                    if data := source.recv(65536):
                        peers[source].sendall(data)
                    else:
                        peers.pop(source).shutdown(socket.SHUT_WR)


@pytest.fixture
def network(box):
    """The variables of a sandbox that may reach three ports of api.test."""
    certificate, key = box.root / "api.crt", box.root / "api.key"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=api"
    names = ["-addext", "subjectAltName=DNS:api.test", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    handlers = (Page, Page, Counter, Bridge)
    servers = [socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) for handler in handlers]
    servers[1].socket = context.wrap_socket(servers[1].socket, server_side=True)
    plain, secure, counter, bridge = (server.server_address[1] for server in servers)
    servers[3].granted = {"api.test:80": plain, "api.test:443": secure, "api.test:7": counter}
    servers[3].granted |= {"other.test:443": secure, "localhost:7": counter}
    for server in servers:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
    proxy = f"http://127.0.0.1:{bridge}"
    settings = {"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": "localhost,127.0.0.1,::1"}
    yield {**settings, "NODE_EXTRA_CA_CERTS": certificate}
    for server in servers:
        server.shutdown()
        server.server_close()


CLIENTS = """
    const text = require("stream/consumers").text;
    const get = (url) => new Promise((resolve, reject) => require(url.split(":")[0])
      .get(url, (reply) => resolve(text(reply))).on("error", reject));
    const count = (host, port) =>
      text(require("net").connect(port, host).end(Buffer.alloc(3 << 20)));
    const show = async (...results) => {
      for (const { value, reason } of await Promise.allSettled(results))
        console.log(value ?? reason.cause?.code ?? reason.code);
    };"""


def test_any_client_reaches_a_granted_host(box, preload, packages, network):
    script = f"""{CLIENTS}
        const axios = require("{packages}/axios/dist/node/axios.cjs");
        show(get("http://api.test/a"), get("https://api.test/b"),
             fetch("https://api.test/c").then((reply) => reply.text()),
             axios.get("https://api.test/d?e").then(({{ data }}) => data),
             count("api.test", 7))"""
    expected = ["api.test/a", "api.test/b", "api.test/c", "api.test/d?e", f"hello {3 << 20}"]
    assert node(box, variables(box, preload, **network), script) == expected
    control = node(box, variables(box, preload, False, **network), script)
    assert control == ["ENOTFOUND"] * 3 + ["ERR_BAD_REQUEST", "ENOTFOUND"]


def test_refusals_and_certificates_still_count(box, preload, network):
    script = f"""{CLIENTS}
        show(get("https://denied.test/"), count("127.0.0.9", 7), get("https://other.test/"))"""
    expected = ["EACCES", "EACCES", "ERR_TLS_CERT_ALTNAME_INVALID"]
    assert node(box, variables(box, preload, **network), script) == expected


@pytest.mark.parametrize("grants_localhost", [False, True])
def test_the_containers_own_loopback_stays_reachable(box, preload, network, grants_localhost):
    script = f"""{CLIENTS}
        const own = require("net").createServer((client) => client.end("own").resume());
        own.listen(0, "127.0.0.1", () => show(count("localhost", own.address().port),
          ...(process.env.NO_PROXY ? [] : [count("localhost", 7)])).then(() => own.close()))"""
    network["NO_PROXY"] = None if grants_localhost else network["NO_PROXY"]
    expected = ["own", f"hello {3 << 20}"][: 1 + grants_localhost]
    assert node(box, variables(box, preload, **network), script) == expected


def test_an_idle_or_abandoned_socket_does_not_keep_node_alive(box, preload, network):
    script = """
        const net = require("net");
        net.connect(7, "api.test").destroy();
        const idle = net.connect(7, "api.test", () => console.log("connected") || idle.unref());"""
    assert node(box, variables(box, preload, **network), script) == ["connected"]


def test_a_closed_socket_can_connect_again(box, preload, network):
    script = """
        const socket = require("net").connect(7, "api.test").end("a").on("data", (bytes) => {
          process.stdout.write(bytes);
        });
        socket.once("close", () => socket.connect(7, "api.test").end("bc"));"""
    assert node(box, variables(box, preload, **network), script) == ["hello 1hello 2"]


def test_python_makes_temporary_directories_that_inherit(box, preload):
    box.write("site/sitecustomize.py", "print('own')")
    script = "import os, tempfile; print(oct(os.stat(tempfile.mkdtemp(dir='.')).st_mode)[-3:])"
    for first, mode in ((f"{preload}/python:", "755"), ("", "700")):
        result = box.host(PYTHON, "-c", script, env={"PYTHONPATH": f"{first}{box.project}/site"})
        assert result.stdout.split() == ["own", mode], result.stderr


def test_a_packages_command_runs_without_its_launcher(box, preload):
    box.write("site/tool-1.dist-info/entry_points.txt", "[console_scripts]\nmy-tool = tool:main\n")
    box.write("site/tool.py", "import sys\ndef main():\n    print(sys.argv)\n    return 3\n")
    box.write("tool.py", "raise SystemExit('the working directory came first')")
    env = {"PYTHONPATH": f"{preload}/python:{box.project}/site"}
    start = (PYTHON, "-m", "warden_entry_point")
    result = box.host(*start, "my-tool", "a b", env=env)
    assert (result.returncode, result.stdout) == (3, "['my-tool', 'a b']\n"), result.stderr
    assert box.host(*start, "echo", "native", env=env).stdout == "native\n"
    assert "has no command missing" in box.host(*start, "missing", env=env).stderr
