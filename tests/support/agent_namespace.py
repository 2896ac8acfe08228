"""A network namespace with nothing but loopback, for programs that would otherwise reach for outside addresses."""

import os
import shutil
import socket
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

AGENT_PROGRAMS = Path(__file__).parents[2] / ".tools/agents/node_modules/.bin"
_UNSHARE = ("unshare", "--map-root-user", "--net")
# A socket stays in the namespace that it was made in, so a server in the test's own process can listen on it.
_HOLDER = """
import socket, subprocess, sys
subprocess.run([sys.argv[1], "link", "set", "lo", "up"], check=True)
assert [name for _, name in socket.if_nameindex()] == ["lo"]
channel = socket.socket(fileno=0)
while channel.recv(1):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(channel, [b"."], [listener.fileno()])
"""


def _ip():
    return shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")


@cache
def has_namespaces():
    present = _ip() and shutil.which("unshare") and shutil.which("nsenter")
    return bool(present) and subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0


needs_agents = pytest.mark.skipif(
    not (AGENT_PROGRAMS.is_dir() and shutil.which("node") and has_namespaces()),
    reason="needs the agents of .ci/install-agents, node, ip, and an unshare that can make a network namespace",
)


class Namespace:
    """Pass `prefix` to `Project.run` and the like to start a command inside."""

    def __enter__(self):
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._holder = subprocess.Popen([*_UNSHARE, sys.executable, "-S", "-c", _HOLDER, _ip()], stdin=theirs)
        self.listener().close()  # until it answers, the holder may still be in the machine's own namespace
        target = ("--target", str(self._holder.pid))
        self.prefix = (shutil.which("nsenter"), *target, "--user", "--net", "--preserve-credentials")
        return self

    def __exit__(self, *_):
        self._channel.close()
        self._holder.wait()

    def listener(self):
        """A socket that listens on a free port of the namespace's loopback."""
        self._channel.send(b".")
        _, (descriptor,), _, _ = socket.recv_fds(self._channel, 1, 1)
        return socket.socket(fileno=descriptor)
