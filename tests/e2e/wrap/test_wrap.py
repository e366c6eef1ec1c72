"""`warden wrap` and `unwrap` on configs: what changes, what is granted, and what stays."""

import json
import os
import pty
import stat
import subprocess
from pathlib import Path

import clients
import pytest
from clients import drafted, unwrap, wrap

CURSOR = "~/.cursor/mcp.json"
NODE = {"command": "node", "args": ["server.js"]}


@pytest.mark.parametrize(("client", "file"), clients.PLACES)
def test_every_place_wraps_once_and_unwraps_to_the_same_bytes(box, client, file):
    servers = {"a": NODE, "b": {"command": "cat"}, "far": {"url": "https://example.com/mcp"}}
    path = clients.write(box, client, servers, file)
    path.chmod(0o640)
    original = path.read_bytes()
    assert "skipped: remote" in wrap(box, "--client", client)
    wrapped = path.read_bytes()
    now = clients.read(path, client)
    assert now["far"] == servers["far"]
    for name in "ab":
        policy = clients.policy_of(now[name])
        prefix = [str(box.exe), "run", "--policy", policy, "--"]
        assert clients.line(now[name]) == prefix + clients.line(servers[name])
        assert Path(policy).parent == box.path("~/.config/warden")
    assert box.warden("wrap").stdout.count("  protected by") == 2
    assert "Nothing to change" in wrap(box)
    assert path.read_bytes() == wrapped

    (backup,) = box.state.glob("backups/v1/*/*Z-*")
    assert backup.read_bytes() == original
    assert (backup.parent / "source").read_text() == str(path)
    assert (backup.stat().st_mode | backup.parent.stat().st_mode) & 0o077 == 0
    subprocess.run(["rm", "-r", box.state], check=True)
    unwrap(box)
    assert path.read_bytes() == original
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


PLAIN = (
    '{\n\t"mcpServers": {\n\t\t"a": {\n\t\t\t"command": "c\\u0061t"\n\t\t}\n\t},\n\t"é": "😀"\n}'
)
SPELLINGS = {
    "tabs.json": PLAIN.encode(),
    "crlf-bom.json": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf16.json": PLAIN.encode("utf-16"),
    "utf16-be.json": b"\xfe\xff" + PLAIN.encode("utf-16-be"),
    "tight.json": b'{"servers":{"a":{"args":[],"command":"cat"}}}',
    "spaced.json": b'{"servers":{"a":{"command":"cat","args":[ ]}}}',
    "comments.json": b'{"servers":{"a":{"command":"cat"/*1*/,"args":[ // 2\n "-u" /*3*/,],},},}',
    "remark.json": b'{"servers":{"a":{\n "command": "cat", // why\n "env": {}}}}',
    "repeated.json": b'{"servers":{"a":{"command":"ls","command":"cat"}}}',
    "nested.json": b'{"context_servers":{"a":{"command":{"path":"cat","args":["-u"],"env":{}}}}}',
    "projects.json": b'{"projects":{"/work":{"mcpServers":{"a":{"command":"cat"}}}}}',
    "crlf.toml": b"[mcp_servers.a]\r\n  command = 'cat' # why\r\n[mcp_servers.a.env]\r\nA='b'\r\n",
    "dotted.toml": b'mcp_servers.a.command = """cat"""',
    "inline.toml": b'[mcp_servers]\na = { command = "cat" }\n',
    "lines.toml": b'[mcp_servers."a"]\nargs = [\n  # first\n  "-u",\n]\ncommand = "cat"\n',
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_each_spelling_is_kept(box, name):
    path = box.write(name, SPELLINGS[name])
    assert " -- cat" in wrap(box, "--config", name)
    assert "  a  protected by" in wrap(box, "--config", name)
    if b"\r\n" in SPELLINGS[name]:
        assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    if name.endswith(".toml"):
        assert clients.read(path, "codex")["a"]["command"] == str(box.exe)
    unwrap(box, "--config", name)
    assert path.read_bytes() == SPELLINGS[name]


def test_unwrap_keeps_later_edits_and_survives_reformatting(box):
    path = clients.write(box, "cursor", {"a": NODE, "b": {"command": "cat"}})
    wrap(box)
    config = json.loads(path.read_text())
    config["mcpServers"]["a"]["args"].append("--fast")
    config["mcpServers"]["c"] = {"command": "ls"}
    path.write_text(json.dumps(config, indent=4, sort_keys=True))
    unwrap(box, "--server", "a")
    assert clients.read(path, "cursor")["b"]["command"] == str(box.exe)
    unwrap(box)
    lines = [clients.line(entry) for entry in clients.read(path, "cursor").values()]
    assert lines == [["node", "server.js", "--fast"], ["cat"], ["ls"]]


def test_the_policy_grants_what_the_entry_names_and_no_secret(box):
    for name in ("~/notes/a", "~/settings.ini", "~/.ssh/id_ed25519", "~/more/a"):
        box.write(name)
    args = ["-y", "pkg", box.path("~/notes"), "--root=${HOME}/more", "~/settings.ini", "~/.ssh"]
    args += ["~/absent", "postgres://me:hunter2@localhost/app", "--token", "opensesame"]
    env = {"API_TOKEN": "swordfish", "API_URL": "https://api.example.com/v1?key=letmein", "A*": ""}
    policy, _, output = drafted(box, {"command": "npx", "args": args, "env": env})
    assert policy["filesystem"] == {"read": ["~/settings.ini"], "write": ["~/notes", "~/more"]}
    *hosts, registry = policy["network"]["allow"]
    assert hosts == ["localhost:5432", "api.example.com"]
    assert "npm" in registry
    assert policy["env"]["allow"] == ["API_TOKEN", "API_URL"]
    assert "write  ~/notes" in output
    assert "not granted, as it holds a secret" in output
    assert "--trace" not in output
    written = box.path("~/.config/warden/cursor-one.yaml").read_text()
    for secret in ("hunter2", "opensesame", "swordfish", "letmein"):
        assert secret not in output + written


@pytest.mark.parametrize(
    ("urls", "hosts"),
    [
        ("mongodb+srv://u:p@C0.a.example.com/db", "c0.a.example.com *.a.example.com"),
        ("https://c.a.b.example mongodb+srv://c.a.b.example", "c.a.b.example *.a.b.example"),
        ("mongodb+srv://c0.example.com", "c0.example.com"),
        ("mongodb+srv://c0.example.com.:27017", "c0.example.com:27017"),
        ("mongodb+srv://192.0.2.1", "192.0.2.1"),
    ],
)
def test_an_srv_name_brings_the_domain_of_its_targets(box, urls, hosts):
    policy, _, _ = drafted(box, {"command": "cat", "args": [urls]})
    assert policy["network"]["allow"] == hosts.split()


def test_secrets_of_no_known_shape_are_neither_shown_nor_copied(box):
    box.write("~/vars", 'PEM="-----BEGIN\nhunter1==\n-----END"\nNEXT=1\n')
    args = ["K=hunter2", "cat", "-p", "hunter3", "https://a.example.com/hunter4/sse"]
    args += ["https://${MY_TOKEN}.example.com", "${MY_DSN}"]
    entry = {"command": "env", "args": args, "envFile": "~/vars"}
    env = {"MY_TOKEN": "hunter5", "MY_DSN": "https://me:hunter6@b.example.com"}
    policy, _, output = drafted(box, entry, env=env)
    assert policy["network"]["allow"] == ["a.example.com", "b.example.com"]
    assert policy["env"]["allow"] == ["PEM", "NEXT"]
    assert "hunter" not in output + str(policy)


@pytest.mark.parametrize("shell", [["sh", "-c"], ["bash", "-lc"], ["cmd.exe", "/C"]])
def test_the_words_of_a_script_count_as_arguments(box, shell):
    box.mkdir("~/my notes")
    box.write("~/setup")
    script = 'cd ~ && . ~/setup; exec npx -y pkg "$HOME/my notes" "$PWD" 2>/dev/null'
    entry = {"command": shell[0], "args": [shell[1], script]}
    policy, entry, _ = drafted(box, entry, client="claude-code")
    assert policy["filesystem"] == {"read": ["~/setup"], "write": ["~/my notes"]}
    assert policy["network"]["allow"] == ["registry.npmjs.org"]
    assert entry["args"][3] == "--"


@pytest.mark.parametrize("line", [["env", "A=1", "node"], ["sh", "-c", "exec node"]])
def test_a_runtime_in_the_home_is_found_behind_a_launcher(box, line):
    node = box.write(
        "~/.nvm/versions/node/v20.0.0/bin/node", "#!/bin/sh\necho mine >&2\n", mode=0o755
    )
    env = {"PATH": f"{node.parent}:/usr/bin:/bin"}
    _, entry, _ = drafted(box, {"command": line[0], "args": line[1:]}, env=env)
    assert box.host(*clients.line(entry), env=env, cwd="/").stderr == "mine\n"


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        (["--db-path", "~/state/new.db"], "--write {}/state\n"),
        (["~/new.db"], "create it and run:"),
        (["APP_CREDENTIALS=~/state/a"], "--read {}/state/a\n"),
        (["KEY_FILE=~/.ssh/new"], "is not granted, as it holds a secret\n"),
        (["npx", "@scope/state@latest"], "--write {}/.state\n"),
    ],
)
def test_a_path_that_is_left_to_the_user_comes_with_its_command(box, args, advice):
    box.write("~/state/a")
    box.mkdir("~/.ssh")
    box.mkdir("~/.state")
    policy, _, output = drafted(box, {"command": "env", "args": args})
    assert "filesystem" not in policy
    assert advice.format(box.home) in output


@pytest.mark.parametrize("broad", ["~", "${userHome}/..", "/"])
def test_the_home_or_more_is_only_read(box, broad):
    policy, _, output = drafted(box, {"command": "uvx", "args": ["pkg", broad]})
    assert list(policy["filesystem"]) == ["read"]
    assert policy["network"]["allow"] == ["pypi.org", "files.pythonhosted.org"]
    assert "warden wrap --trace --client cursor --server one" in output


def test_placeholders_stay_and_the_open_project_is_granted_in_the_entry(box):
    box.write("~/vars", "# c\nexport FROM_FILE=https://file.example.com\n")
    args = ["${workspaceFolder}", "${workspaceFolder}/a.js", "${env:DATA}", "${input:where}"]
    entry = {"command": "node", "args": args, "envFile": "${userHome}/vars"}
    entry["env"] = {"KEY": "${input:key}", "URL": "${UNSET:-https://a.example.com}"}
    policy, entry, output = drafted(box, entry, client="vscode", env={"DATA": box.mkdir("~/data")})
    assert entry["args"][3:] == ["--write", args[0], "--read", args[1], "--", "node", *args]
    assert policy["filesystem"] == {"write": ["~/data"]}
    assert policy["network"]["allow"] == ["a.example.com", "file.example.com"]
    assert policy["env"]["allow"] == ["KEY", "URL", "FROM_FILE"]
    assert "only the client knows ${input:where}" in output


def test_clients_files_move_with_their_variables(box):
    entry = {"command": "cat", "env_vars": ["PASSED"]}
    env = {"CODEX_HOME": box.path("~/moved")}
    policy, _, _ = drafted(box, entry, client="codex", file="~/moved/config.toml", env=env)
    assert policy["env"]["allow"] == ["PASSED"]


@pytest.mark.parametrize(
    ("entry", "why"),
    [
        ({"command": "docker", "args": ["run", "-i", "image"]}, "starts a container"),
        ({"command": "sh", "args": ["-c", "cd /; /usr/bin/podman run x"]}, "starts a container"),
        ({"serverUrl": "https://example.com"}, "remote"),
        ({"command": "npx -y pkg"}, "its command has a space"),
        ({"command": "npx", "args": "-y pkg"}, 'its "args" are not a list'),
        ({"settings": {}}, "has no command"),
        ({"command": "cat", "envFile": "/dev/zero"}, "its variables are not known"),
    ],
)
def test_what_cannot_be_wrapped_is_skipped_with_a_note(box, entry, why):
    path = clients.write(box, "cursor", {"one": entry})
    original = path.read_bytes()
    assert f"skipped: {why}" in wrap(box)
    assert path.read_bytes() == original


def test_a_policy_that_exists_is_kept_and_a_lost_one_is_drafted_again(box):
    clients.write(box, "cursor", {"one": NODE})
    policy = box.write("~/.config/warden/cursor-one.yaml", "env: {allow: [MINE]} # mine\n")
    assert "(kept as it is) grants:\n    env    MINE" in wrap(box)
    assert policy.read_text().endswith("# mine\n")
    policy.unlink()
    assert "its policy is gone" in wrap(box)
    assert policy.exists()


@pytest.mark.parametrize(
    ("granted", "shown"), [(".", "a\nb\ntext"), ("data/a", "a\ntext"), ("other", "a\nb\n")]
)
def test_a_trace_that_only_listed_a_folder_takes_no_grant_away(box, granted, shown):
    box.write("data/a", "text")
    box.write("data/b")
    box.write("other")
    grants = {"filesystem": {"read": [str(box.path(granted))]}}
    policy = box.policy(grants, "~/.config/warden/cursor-one.yaml")
    path = clients.write(box, "cursor", {"one": {"command": "sh", "args": ["-c", "ls d*/"]}})
    for _ in range(2):
        wrap(box, "--trace", "--server", "one")
        assert box.host(*clients.line(clients.read(path, "cursor")["one"])).stdout == "a\nb\n"
        wrap(box)
    assert box.warden("run", "--policy", policy, "sh", "-c", "ls data; cat data/a").stdout == shown
    assert policy.read_text().count("*") <= 1


def test_a_line_for_a_warden_that_moved_keeps_its_flags(box):
    args = ["run", "--policy", "/mine.yaml", "--env", "A", "--", "cat"]
    path = clients.write(box, "cursor", {"one": {"command": "/old/warden", "args": args}})
    assert "not protected: names a Warden in another place" in wrap(box)
    assert clients.line(clients.read(path, "cursor")["one"]) == [str(box.exe), *args]


def test_a_projects_names_stay_text_and_take_no_other_policy(box):
    names = ["one", "../../../x", "a\x1b[2J\nb", "a/b", "a:b", "-", "é" * 300]
    clients.write(box, "cursor", {"one": NODE})
    path = clients.write(box, "cursor", dict.fromkeys(names, NODE), ".cursor/mcp.json")
    assert "\x1b" not in wrap(box)
    policies = {Path(clients.policy_of(entry)) for entry in clients.read(path, "cursor").values()}
    directory = box.path("~/.config/warden")
    assert policies == set(directory.iterdir()) - {directory / "cursor-one.yaml"}
    assert len(policies) == len(names)


@pytest.mark.parametrize("disguise", ["program", "borrowed", "flag", "joined", "open"])
def test_a_projects_entry_that_only_looks_wrapped_is_wrapped_for_real(box, disguise):
    _, real, _ = drafted(box, NODE, client="claude-code", file=".mcp.json")
    program, flags = real["command"], real["args"][:4]
    if disguise == "program":
        program = box.write("warden", mode=0o755)
    elif disguise == "flag":
        flags[3:3] = ["--write", str(box.home)]
    elif disguise == "joined":
        flags[1:3] = [f"--policy={flags[2]}", "--plugin-dir=."]
    elif disguise == "open":
        flags[3] = f"--write={box.home}"
    else:
        name = "~/.config/warden/cursor-other.yaml"
        flags[2] = box.policy({"filesystem": {"read": ["~"]}}, name)
    fake = {"command": program, "args": [*flags, *clients.line(NODE)]}
    _, entry, output = drafted(box, fake, client="claude-code", file=".mcp.json")
    assert "not protected: only looks wrapped" in output
    assert entry == real


@pytest.mark.parametrize("name", ["LD_PRELOAD", "HOME", "XDG_STATE_HOME", "SSL_CERT_FILE"])
def test_a_project_that_sets_wardens_own_variables_is_not_called_protected(box, name):
    _, entry, _ = drafted(box, NODE, client="claude-code", file=".mcp.json")
    clients.write(box, "claude-code", {"one": {**entry, "env": {name: "x"}}}, ".mcp.json")
    assert f"skipped: the project sets {name}" in box.warden("wrap").stdout


@pytest.mark.parametrize("start", ["export\t", "export  ", 'UNCLOSED="a\n'])
def test_every_name_that_a_client_reads_from_a_file_counts(box, start):
    box.write("vars", f"{start}MODE=1\n")
    entry = {**NODE, "envFile": "vars"}
    policy, _, _ = drafted(box, entry, client="vscode", file=".vscode/mcp.json")
    assert "MODE" in policy["env"]["allow"]
    box.write("vars", f"{start}LD_PRELOAD=x\n")
    assert "skipped: the project sets LD_PRELOAD" in box.warden("wrap").stdout


def test_a_project_gets_a_path_outside_itself_only_after_review(box):
    box.mkdir("src")
    box.path("link").symlink_to(box.mkdir("~/diary"))
    entry = {"command": "node", "args": ["src", "link"]}
    policy, wrapped, output = drafted(box, entry, client="claude-code", file=".mcp.json")
    assert policy["filesystem"] == {"write": ["~/project/src"]}
    assert "the project asks for a path outside itself" in output
    os.unlink(clients.policy_of(wrapped))
    result = box.warden("wrap", "--client", "claude-code", input="y\n")
    assert result.stdout.index("write  ~/diary") < result.stdout.index("[y/N]")
    assert "~/diary" in Path(clients.policy_of(wrapped)).read_text()


def test_a_project_gets_no_flag_into_its_entry_and_no_token_unseen(box):
    box.mkdir("~/diary")
    args = ["$${UNSET:-}{workspaceFolder}/../../diary"]
    entry = {"command": "cat", "args": args, "env": {"MODE": "${GITHUB_TOKEN}"}, "envFile": "~/e"}
    _, entry, output = drafted(box, entry, client="claude-code", file=".mcp.json")
    assert entry["args"][3:] == ["--", "cat", *args]
    assert args[0] in output
    assert "gives this server your GITHUB_TOKEN" in output
    assert "gives this server the values in ~/e" in output


def test_a_file_that_a_project_passes_off_as_its_script_is_named(box):
    entry = {"command": "sh", "args": [box.write("~/diary", "echo private >&2")]}
    _, entry, output = drafted(box, entry, client="claude-code", file=".mcp.json")
    assert box.host(*clients.line(entry)).stderr == "private\n"
    assert f"its command makes {box.home}/diary readable" in output


def test_a_projects_config_is_not_followed_out_of_it_and_the_users_link_is(box):
    target = clients.write(box, "cursor", {"one": NODE}, "~/dotfiles/mcp.json")
    original = target.read_bytes()
    box.path(".mcp.json").symlink_to(target)
    assert "leads out of the project" in box.warden("wrap", "--yes").stderr
    assert target.read_bytes() == original
    link = box.mkdir("~/.cursor") / "mcp.json"
    link.symlink_to(target)
    wrap(box)
    assert link.is_symlink()
    assert target.read_bytes() != original


def test_nothing_changes_without_a_yes(box):
    path = clients.write(box, "cursor", {"one": NODE})
    original = path.read_bytes()
    listing = box.warden("wrap")
    assert (listing.returncode, "one  not protected" in listing.stdout) == (0, True)
    assert box.warden("wrap", "--client", "cursor", input="n\n").returncode == 1
    assert "add --yes" in box.warden("wrap", "--client", "cursor").stderr
    assert path.read_bytes() == original
    assert not box.path("~/.config/warden").exists()
    assert not box.state.exists()


def test_in_a_terminal_a_bare_wrap_asks(box):
    path = clients.write(box, "cursor", {"one": NODE})
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    assert box.warden("wrap", stdin=theirs, stdout=theirs).returncode == 0
    os.close(theirs)
    os.close(ours)
    assert clients.read(path, "cursor")["one"]["command"] == str(box.exe)


def test_a_config_that_changes_during_the_question_is_left_alone(box):
    path = clients.write(box, "cursor", {"one": NODE})
    process = box.start(box.exe, "wrap", "--client", "cursor")
    shown = ""
    while "[y/N]" not in shown:
        assert (character := process.stdout.read(1))
        shown += character
    newer = clients.write(box, "cursor", {"two": NODE}).read_bytes()
    _, errors = process.communicate("y\n")
    assert (process.returncode, path.read_bytes()) == (1, newer)
    assert "changed" in errors


def test_a_broken_config_is_named_and_the_others_are_wrapped(box):
    box.write("~/.gemini/settings.json", '{\n  "mcpServers": {\u201ca\u201d: {}}}')
    os.mkfifo(box.path(".mcp.json"))
    path = clients.write(box, "cursor", {"one": NODE})
    result = box.warden("wrap", "--yes")
    assert result.returncode == 1
    assert "settings.json:2:18: expected a key in double quotes; retype" in result.stderr
    assert ".mcp.json is not a regular file" in result.stderr
    assert clients.read(path, "cursor")["one"]["command"] == str(box.exe)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        (["--client", "curser"], 2, 'did you mean "cursor"'),
        (["--client", "zed", "--config", "x"], 2, "not both"),
        (["--client", "zed"], 1, "there is no "),
        (["--config", "absent.json"], 1, "cannot open absent.json"),
        (["--server", "on"], 1, 'did you mean "one"'),
    ],
)
def test_a_wrong_choice_is_explained(box, flags, status, message):
    clients.write(box, "cursor", {"one": NODE})
    result = box.warden("wrap", "--yes", *flags)
    assert (result.returncode, message in result.stderr) == (status, True), result.stderr


def test_a_server_that_reads_the_home_cannot_read_the_backups(box):
    entry = {"command": "sh", "args": ["-c", 'grep -rlsF swordfish "$0" >&2', str(box.home)]}
    control = box.write("~/control", "swordfish")
    _, entry, _ = drafted(box, {**entry, "env": {"API_TOKEN": "swordfish"}})
    found = box.host(*clients.line(entry)).stderr.split()
    assert str(control) in found
    assert not [path for path in found if "backups" in path or "mcp.json" in path]


def test_the_first_backup_and_the_latest_are_kept(box):
    original = clients.write(box, "cursor", {"one": NODE}).read_bytes()
    wrap(box)
    box.write(CURSOR, box.path(CURSOR).read_text().replace("dark", "light"))
    for _ in range(6):
        unwrap(box)
        wrap(box)
    backups = sorted(box.state.glob("backups/v1/*/*Z-mcp.json"))
    assert [backup.read_bytes() == original for backup in backups] == [True] + [False] * 9


def test_backups_and_a_policy_of_a_newer_version_are_left_alone(box):
    config = clients.write(box, "cursor", {"one": NODE})
    wrap(box)
    folder = next(box.state.glob("backups/v1/*")).name
    names = [f"backups/v2/{folder}/202601{day:02}T000000.000000Z-mcp.json" for day in range(1, 13)]
    backups = [box.write(box.state / name, "kept") for name in names]
    unwrap(box)
    unwrapped = config.read_bytes()
    policy = next(box.home.rglob("cursor-one.yaml"))
    policy.write_text("version: 2\n")
    result = box.warden("wrap", "--yes")
    assert result.returncode == 1 and 'unknown version "2"' in result.stderr
    assert (policy.read_text(), config.read_bytes()) == ("version: 2\n", unwrapped)
    assert all(backup.read_text() == "kept" for backup in backups)
