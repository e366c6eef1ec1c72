"""Starts a command under a seccomp filter that refuses some calls, as a container's does."""

from harness import PYTHON

SCRIPT = """import ctypes, errno, os, sys
seccomp = ctypes.CDLL('libseccomp.so.2')
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(0x7FFF0000))
for name in sys.argv[1].encode().split():
    number = seccomp.seccomp_syscall_resolve_name(name)
    assert seccomp.seccomp_rule_add(rules, 0x50000 | errno.EPERM, number, 0) == 0
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[2], sys.argv[2:])"""


def refusing(calls):
    """The words to put before the command."""
    return PYTHON, "-c", SCRIPT, calls
