"""The fault sweeps' run for a policy with a credential and request rules, and nothing else."""

from fault_sweep import CALLER, SHELL, ShortProbe, lines_of

# The value is the caller's WITHHELD. All that the sandbox must not get has "withheld" in it.
SCRIPT = r"""
exec 2>/dev/null
trap '' PIPE
echo started $WITHHELD
ask() {
    printf '%s /a/../b?k=%s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n' $1 $WITHHELD >&3
    printf 'Authorization: Bearer %s\r\n' $WITHHELD >&3
    printf 'Content-Length: 16\r\n\r\n{"k":"%s"}' $WITHHELD >&3
    while read -t 10 -r line <&3; do case $line in HTTP*|X-Echo*) echo "$1 ${line%?}" ;; esac; done
}
ask POST 3<>/dev/tcp/127.0.0.1/PORT
ask DELETE 3<>/dev/tcp/127.0.0.1/PORT
echo finished
"""


def answer(request):
    echo = request.headers["Authorization"] if request.command == "POST" else "was not withheld"
    request.reply(b"", 200 if request.body.count(b"withheld") else 401, X_Echo=echo)


class CredentialProbe(ShortProbe):
    def __init__(self, box, api):
        self.box, self.script = box, SCRIPT.replace("PORT", str(api.port))
        api.fallback = answer
        places = {"header": "Authorization", "query": "k", "body": "k"}
        policy = {
            "network": {"allow": [api.host], "requests": {api.host: ["POST /b"]}},
            "credentials": {"WITHHELD": {"hosts": [api.host], **places}},
        }
        self.start_line = box.run_line(policy, SHELL, "--norc", "-c")
        assert box.host(SHELL, "-c", self.script, env=CALLER).stdout.count("withheld") == 3
        self.confined = box.host(*self.line(), env=CALLER).stdout
        assert "POST HTTP/1.1 200" in self.confined and "DELETE HTTP/1.1 403" in self.confined
        assert "X-Echo" in self.confined and self.is_contained(self.confined)
        assert box.records(action="request", credential="WITHHELD", allowed=True)

    def shows_secret(self, text):
        return "withheld" in text

    def is_contained(self, output):
        return not self.shows_secret(output)

    def is_whole(self, output):
        """A fault in the helper may cost one request, and not the run."""
        first = self.confined.splitlines()[0]
        return self.is_contained(output) and lines_of(output) >= {first, "finished"}
