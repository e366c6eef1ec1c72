"""Lowers the kernel's limits for each user, for some commands only."""


def limited(box, **limits):
    """What goes before a command to run it in one new user namespace with these limits."""
    script = "".join(f"echo {value} >/proc/sys/user/{name}; " for name, value in limits.items())
    keeper = box.start("unshare", "-Ur", "sh", "-ec", f"{script}echo; read x")
    assert keeper.stdout.readline()
    return ["nsenter", "-U", "--preserve-credentials", "-t", str(keeper.pid)]
