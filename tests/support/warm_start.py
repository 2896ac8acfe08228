"""Starting `ramet` by forking a process that has already imported it, since imports cost more than most runs.

Each command is still a process of its own, with its own session, folder and environment. Run as a script, this file
is the process that forks.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import get_args

PRELOADED = (
    *("ramet.ui.cli", "ramet.ui.running", "ramet.ui.results", "ramet.seats.command", "ramet.seats.model.seat"),
    *("ramet.search.stacking", "ramet.ui.steering", "tree_sitter_python", "scipy.special", "openai", "genai_prices"),
)
_asking = threading.Lock()


class Forked:
    """The part of subprocess.Popen that the tests use."""

    def __init__(self, arguments, cwd, env, out, err):
        self.returncode = None
        self._status = Path(f"{out}.status")
        self._status.unlink(missing_ok=True)
        request = [arguments, str(cwd), env, str(out), str(err), str(self._status)]
        with _asking:
            print(json.dumps(request), file=_server().stdin, flush=True)
            self.pid = int(_server().stdout.readline())

    def poll(self):
        if self.returncode is None and self._status.exists():
            self.returncode = int(self._status.read_text())
        return self.returncode

    def wait(self, timeout=None):
        deadline = time.monotonic() + (timeout or 3600)
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("ramet", timeout)
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-P", __file__], env={"LANG": "C.UTF-8"}, cwd="/", **pipes)


def _serve():
    for name in PRELOADED:
        import_module(name)
    for event in get_args(import_module("ramet.records.events").Event):
        import_module("ramet.journal.log")._adapter(event.__name__)
    templates = import_module("ramet.briefing.templating").shipped_templates()._environment
    for name in templates.loader.list_templates():
        templates.get_template(name)
    gc.freeze()
    statuses = {}

    def reap(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(OSError):
                    draft = Path(f"{statuses[ended[0]]}.draft")
                    draft.write_text(str(os.waitstatus_to_exitcode(ended[1])))
                    draft.replace(statuses.pop(ended[0]))

    signal.signal(signal.SIGCHLD, reap)
    while line := sys.stdin.readline():
        *command, status = json.loads(line)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
        for name in command[-2:]:
            Path(name).write_bytes(b"")
        if (pid := os.fork()) == 0:
            _become(*command)
        statuses[pid] = status
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
        print(pid, flush=True)


def _become(arguments, cwd, env, out, err):
    status = 1
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        for number, (name, flags) in enumerate([(os.devnull, os.O_RDONLY), (out, os.O_WRONLY), (err, os.O_WRONLY)]):
            os.dup2(opened := os.open(name, flags), number)
            os.close(opened)
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(env)
        sys.argv = ["ramet", *arguments]
        import_module("ramet.ui.cli").main()
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve()
