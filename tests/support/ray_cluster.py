"""A real two-node Ray cluster in a namespace that has nothing but loopback.

The head shares its machine with the coordinator. The far node can see neither the projects nor the head's folders.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from support.agent_namespace import Namespace, has_namespaces
from support.project import Project, has_sandbox, wait_for

ADDRESS = "127.0.0.1:6379"
_OWN_PROCESSES = ("unshare", "--pid", "--fork", "--mount-proc", "--kill-child")
_HIDING = 'for name in near projects ray; do mount -t tmpfs none "$0/$name" || exit; done; exec "$@"'
_START = (sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--object-store-memory=100000000")
_HEAD = ("--head", "--node-ip-address=127.0.0.1", "--include-dashboard=false", "--num-cpus=1")
# Ray's default takes half a minute to give up on a node.
_IMPATIENT = {"RAY_health_check_period_ms": "500", "RAY_health_check_failure_threshold": "6"}
_IMPATIENT |= {"RAY_health_check_timeout_ms": "2000"}

needs_ray = pytest.mark.skipif(
    not (find_spec("ray") and has_namespaces() and has_sandbox()),
    reason="needs ray, bubblewrap, ip, and an unshare that can make a network namespace",
)


def reach(project):
    """The settings that let a seat or an evaluator write the project's notes and read its node's name."""
    return {"env": ["NOTES", "NODE"], "writable": [str(project.notes)]}


class Cluster:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ray-"))  # short, for the sake of Ray's sockets
        for name in ("near", "far", "projects", "notes", "ray", "home"):
            (self.folder / name).mkdir()
        (self.folder / "home/ray_bootstrap_config.yaml").write_text("{}\n")
        self.namespace, self._nodes, self._projects = Namespace().__enter__(), {}, []
        self.access = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(16), **_IMPATIENT}
        self.access |= {"RAY_USAGE_STATS_ENABLED": "0"}
        try:
            resources = '--resources={"desk": 8, "chair": 2}'
            self._start("near", [*_START, *_HEAD, f"--temp-dir={self.folder / 'ray'}", resources])
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for project in self._projects:
            project.end_children()
        for name in list(self._nodes):
            self.kill(name)
        self.namespace.__exit__()
        shutil.rmtree(self.folder, ignore_errors=True)

    def with_far_node(self):
        if "far" not in self._nodes:
            first_port = 20_000 + 500 * len(self._projects)
            options = [f"--address={ADDRESS}", "--node-ip-address=127.0.0.2", "--num-cpus=2", "--num-gpus=2"]
            options += [f"--min-worker-port={first_port}", f"--max-worker-port={first_port + 499}"]
            options += ['--resources={"gauge": 2, "chair": 8}']
            self._start("far", ["sh", "-c", _HIDING, self.folder, *_START, *options])
        return self

    def kill(self, name):
        """The node's first process takes all the others with it."""
        node = self._nodes.pop(name)
        node.kill()
        node.wait()

    def cut_off(self, name):
        """Freeze a node's raylet, so that Ray declares the node dead while its workers still run."""
        processes = psutil.Process(self._nodes[name].pid).children(recursive=True)
        next(process for process in processes if process.name() == "raylet").suspend()

    def project(self):
        """One whose commands start inside the namespace. Only its notes are within the far node's reach."""
        name = str(len(self._projects))
        for folder in (self.folder / "projects" / name, self.folder / "notes" / name):
            folder.mkdir()
        project = _InNamespace(self.folder / "projects" / name, self.folder / "near")
        project.notes, project.prefix = self.folder / "notes" / name, self.namespace.prefix
        project.env |= self.access | {"NOTES": str(project.notes), "RAY_ADDRESS": ADDRESS, "NODE": "coordinator"}
        self._projects.append(project)
        return project

    def files_on(self, name):
        return [path for path in (self.folder / name).glob("ramet-node-*/**/*") if path.is_file()]

    def _start(self, name, command):
        programs = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
        env = {"PATH": os.pathsep.join(programs), "HOME": str(self.folder / "home"), "TMPDIR": str(self.folder / name)}
        log = self.folder / f"{name}.log"
        with log.open("w") as output:
            node = self._nodes[name] = subprocess.Popen(
                [*self.namespace.prefix, *_OWN_PROCESSES, *command],
                cwd="/",
                env=env | self.access | {"NODE": name, "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        wait_for(lambda: "Ray runtime started" in log.read_text() or node.poll() is not None, 180)
        assert node.poll() is None, log.read_text()


class _InNamespace(Project):
    def spawn(self, *arguments, prefix=(), **options):
        joins_ray = arguments[0] in ("run", "resume", "doctor", "prove")
        return super().spawn(*arguments, prefix=self.prefix if joins_ray else prefix, **options)
