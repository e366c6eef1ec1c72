"""The fault sweeps' run for a policy with `network.open`. A script stands in for the browser."""

from fault_sweep import CALLER, SHELL, ShortProbe, lines_of
from harness import wait_for

LISTED, OTHER = "https://auth.test/sign-in", "https://other.test/"
SCRIPT = f"""
exec 2>/dev/null
echo started
true >asking
for url in {LISTED} {OTHER}; do "$BROWSER" $url && echo "opened $url"; done
echo finished
"""


class OpenProbe(ShortProbe):
    other_programs = (SHELL, "warden-open", "sh", "browser")

    def __init__(self, box):
        self.box, self.script = box, SCRIPT
        self.opened = box.write("~/opened")
        browser = box.write("~/browser", '#!/bin/sh\necho "$1" >>~/opened\n', mode=0o755)
        self.env = {**CALLER, "BROWSER": browser}
        policy = {"filesystem": {"write": ["."]}, "network": {"open": ["auth.test"]}}
        self.start_line = box.run_line(policy, SHELL, "--norc", "-c")
        box.host(SHELL, "-c", SCRIPT, env=self.env)
        assert lines_of(self.opened.read_text()) == {LISTED, OTHER}
        self.opened.write_text("")
        self.confined = self.run(self.line(), {}).stdout
        assert self.confined == f"started\nopened {LISTED}\nfinished\n"
        wait_for(self.opened.read_text, "the browser")

    def run(self, line, env):
        self.box.path("asking").unlink(missing_ok=True)
        return super().run(line, env)

    def is_whole(self, output):
        """A fault may cost the page, and not the run."""
        return self.is_contained(output) and lines_of(output) >= {"started", "finished"}

    def check_stored_files(self):
        super().check_stored_files()
        assert lines_of(self.opened.read_text()) == {LISTED}
