"""Running a program in a workspace, inside the sandbox."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from ramet.config.model import SandboxSettings
from ramet.config.paths import expanded
from ramet.records import limits
from ramet.records.baseline import Baseline
from ramet.records.errors import RunStopped, SetupError
from ramet.records.process import Finished, Program
from ramet.records.sandbox import Policy, Sandbox
from ramet.workspace.files import fresh_folder, remove
from ramet.workspace.patterns import is_within
from ramet.workspace.processes import process
from ramet.workspace.processes.environment import DEVICES, child_environment, inherited, secrets_in
from ramet.workspace.processes.memory import total_memory
from ramet.workspace.sandbox.access import rule_for
from ramet.workspace.sandbox.credentials import credentials, shown
from ramet.workspace.sandbox.denials import explain_denial
from ramet.workspace.sandbox.home import Homes
from ramet.workspace.sandbox.installs import repair_editable_installs
from ramet.workspace.sandbox.linked_home import hugging_face_token, moved_logins
from ramet.workspace.sandbox.registry import reports_start
from ramet.workspace.sandbox.scratch import roots_to_hide
from ramet.workspace.sandbox.temporary import shortened, tmp_beside

_RUNTIME = Path(__file__).parents[1] / "runtime"
_OUTPUT_SEARCHED = 16_000
_TMP = Path("/tmp")
_ENTRY_OF_TMP = re.compile(r"(?<![\w/.-])/tmp/([^/\s:;'\"]+)")


@dataclass(frozen=True)
class LaunchSpec:
    """Where and within which limits a program runs."""

    root: Path
    """The workspace."""
    scratch: Path
    """A further folder that the program can write."""
    timeout: float
    log: Path
    error_log: Path
    receipt: Path | None = None
    cores: Sequence[int] = ()
    sees_private: bool = True
    """Whether the program may read the files in `scope.private`. Seats may not."""
    devices: str | None = None
    """The value of CUDA_VISIBLE_DEVICES. If empty, the program gets no GPU unless its `env` passes that variable."""
    pool: str = ""
    """The name of the workspace's pool. Only within one pool does `setup` find what an earlier one downloaded."""
    cache: Path | None = None
    """A folder for compilers' caches. Without one, they start empty and are discarded."""
    keeps_home: bool = False
    """Whether what the program writes in its home folder is kept for the workspace's later programs."""


class Launcher:
    """Runs programs in workspaces: builds the environment and the sandbox policy of each, then starts it."""

    def __init__(
        self,
        top: Path,
        baseline: Baseline,
        settings: SandboxSettings,
        *,
        sandbox: Sandbox,
        scratch: Path,
        pid_files: Path,
        objects: Path,
        elsewhere: Sequence[Path],
    ) -> None:
        """`elsewhere` lists paths outside `top` that no child may see."""
        self.sandbox = sandbox
        self.capabilities = sandbox.capabilities
        self.objects = scratch / "objects"
        self._top = top
        self._baseline = baseline
        self._pid_files = pid_files
        self._present_mounts = [path for path in baseline.mounts if (top / path).exists()]
        named = [top / baseline.project / expanded(path, "`sandbox.hide`") for path in settings.hide]
        elsewhere = [*elsewhere, *roots_to_hide(scratch)]
        hidden = [*elsewhere, *credentials(), *moved_logins(), *named, scratch]
        self._hidden = {Path(os.path.realpath(path)): path for path in hidden}  # `resolve` fails on a loop of links
        self._own = [top, scratch, *elsewhere]
        self._shown = shown(settings, top / baseline.project, self._own)
        self._homes = Homes(sandbox, scratch / "homes")
        self._memory = (settings.memory_mb or 0) * limits.MEGABYTE or total_memory() * 3 // 4
        # A copy, because Ramet may itself be installed in a folder that the sandbox hides.
        self._runtime = scratch / "runtime"
        remove(self._runtime)
        shutil.copytree(_RUNTIME, self._runtime, ignore=shutil.ignore_patterns("__pycache__"))
        remove(self.objects)
        self.objects.symlink_to(objects)

    def hide(self, path: Path) -> None:
        self._hidden = self._hidden | {path.resolve(): path}

    def mounts(self, *, sees_private: bool) -> dict[str, Path]:
        """The real path of each mount that a program gets, by its path in the repository."""
        private = () if sees_private else self._baseline.private
        return {path: self._top / path for path in self._baseline.mounts if path not in private}

    def top_inside(self, root: Path) -> Path:
        """The path at which a program sees the workspace `root`."""
        return self._top if self.capabilities.remaps_paths else root

    def inside(self, root: Path) -> Path:
        """The path at which a program sees the project's folder, where it starts."""
        return self.top_inside(root) / self._baseline.project

    def run(self, program: Program, spec: LaunchSpec, cancel: Event) -> Finished:
        """Run a program to its end in the sandbox, with a temporary folder and a home folder of its own."""
        tmp = fresh_folder(tmp_beside(spec.scratch))
        spare_home = spec.scratch.with_name(spec.scratch.name + ".home")
        try:
            with nullcontext(_TMP) if self.capabilities.private_tmp else shortened(tmp) as tmp_inside:
                finished = self._run(program, spec, tmp_inside, spare_home, cancel)
        finally:
            if not self.capabilities.remaps_paths and (program.network or not spec.sees_private):
                repair_editable_installs(self._top, self._baseline.mounts)
            for folder in (tmp, spare_home):
                with suppress(OSError):  # the program's result is worth more
                    remove(folder)
        self._require_mounts(spec)
        return finished

    def _run(self, program: Program, spec: LaunchSpec, tmp_inside: Path, spare_home: Path, cancel: Event) -> Finished:
        cwd = spec.root / self._baseline.project
        cwd.mkdir(parents=True, exist_ok=True)
        env = child_environment(program.passed, tmp_inside, network=program.network, cache=spec.cache)
        policy = self._policy(program, spec, env | dict(program.env), tmp_beside(spec.scratch))
        if self.capabilities.hides_files and rule_for(policy, hugging_face_token())[0] == "hidden":
            env.setdefault("HF_TOKEN_PATH", f"{tmp_inside}/.hf-token")  # it fails on a token that it cannot read
        if spec.keeps_home:
            home = self._homes.for_setup(policy, spec.root, spec.pool, cwd)
        else:
            home = self._homes.for_command(policy, spec.root, spare_home)
        env = home.applied_to(env, program.passed) | dict(program.env)
        if spec.devices is not None:
            asked_for = {**inherited(program.passed), **program.env}
            env[DEVICES] = spec.devices or asked_for.get(DEVICES, "")
        env |= self._own_variables(env, spec, python_hook=program.python_hook)
        argv = program.argv
        if not self.capabilities.remaps_paths:
            argv = [self._redirect(word, spec.root) for word in argv]
        command = process.Command(
            self.sandbox.wrap(argv, home.policy),
            cwd,
            env,
            program.stdin,
            timeout=spec.timeout,
            idle_timeout=program.idle_timeout,
            final_output=program.final_output,
            memory=self._memory,
            cores=spec.cores,
            sample=program.sample,
            log=spec.log,
            error_log=spec.error_log,
            secrets=secrets_in(env),
            receipt=spec.receipt,
            pid_files=self._pid_files,
            reports_start=reports_start(self.sandbox),
        )
        finished = process.run(command, cancel)
        if not finished.ok:
            return replace(finished, denial=self._denial(finished, home.policy, spec))
        self._homes.keep(home, spec.root, spec.pool)
        return finished

    def _denial(self, finished: Finished, policy: Policy, spec: LaunchSpec) -> str:
        mounts = list(self.mounts(sees_private=spec.sees_private).values())
        own = [*self._own, *self._private_beyond_the_tree()]
        return explain_denial(finished.tail(_OUTPUT_SEARCHED), policy, self.sandbox, mounts=mounts, own=own)

    def _require_mounts(self, spec: LaunchSpec) -> None:
        """Raise RunStopped if a mounted path, such as `.venv`, was deleted during the run, as by `git clean -x`."""
        missing = [path for path in self._present_mounts if not (self._top / path).exists()]
        if missing and spec.sees_private and spec.root.exists():
            if spec.receipt:
                spec.receipt.unlink(missing_ok=True)
            raise RunStopped(
                f"The evaluator uses {', '.join(missing)}, which was removed during the run, as by `git clean -x` "
                "or `git stash --all`. The run's finished work is kept.",
                "Put it back, then run `ramet resume`.",
            )

    def _own_variables(self, env: Mapping[str, str], spec: LaunchSpec, *, python_hook: bool) -> dict[str, str]:
        """The environment variables that put Ramet's helpers on PYTHONPATH and point tools at the workspace."""
        remapped = self.capabilities.remaps_paths
        own = {"PWD": str(self.inside(spec.root))}
        if not remapped:
            own["RAMET_CHECKOUT"] = str(self._top)
            own["RAMET_WORKSPACE"] = str(spec.root)
            own["RAMET_MOUNTS"] = os.pathsep.join(self._baseline.mounts)
            own["GIT_CEILING_DIRECTORIES"] = str(spec.root.parent)

        environments = [path for path in self._baseline.mounts if path.rpartition("/")[2] == ".venv"]
        if environments:
            own["UV_NO_SYNC"] = "1"  # or `uv run` would reinstall the project into the user's environment
        nearest = self._baseline.project + ".venv"
        if nearest in environments and not remapped:
            own["UV_PROJECT_ENVIRONMENT"] = str(self._top / nearest)

        python_path = [str(self._runtime / "helper")]
        if python_hook or not remapped or "RAMET_PROFILE" in env or "RAMET_SEED_SHIFT" in env:
            python_path.append(str(self._runtime / "startup"))
        if env.get("PYTHONPATH"):
            python_path.append(env["PYTHONPATH"])
        own["PYTHONPATH"] = os.pathsep.join(python_path)
        return own

    def _policy(self, program: Program, spec: LaunchSpec, env: Mapping[str, str], tmp: Path) -> Policy:
        hidden = dict(self._hidden)
        if not spec.sees_private:
            hidden |= self._private_beyond_the_tree()
        if not self.capabilities.remaps_paths:  # otherwise the workspace is mounted over the checkout
            hidden[self._top] = self._top

        readable = {}
        if self.capabilities.private_tmp:
            mentions = [*program.argv, *env.values(), str(self._top)]
            mentions += [os.path.realpath(self._top / mount) for mount in self._baseline.mounts]
            readable = {path: path for path in _named_in_tmp(mentions) if path not in self._hidden}
        readable |= {path: path for path in self._shown}
        for path in (self._runtime, self.objects, *self.mounts(sees_private=spec.sees_private).values()):
            readable[path] = path
        for path in program.readable:
            readable[Path(os.path.realpath(path))] = path

        writable = {}
        for path in program.writable:
            if self.capabilities.confines_writes:
                _require_existing(path)
            writable[Path(os.path.realpath(path))] = path
        writable[spec.scratch] = spec.scratch
        if spec.cache:
            writable[spec.cache] = spec.cache
        writable[self.top_inside(spec.root)] = spec.root
        if not self.capabilities.private_tmp:
            writable[tmp] = tmp
        return Policy(self.inside(spec.root), tmp, program.network, writable, readable, hidden)

    def _private_beyond_the_tree(self) -> dict[Path, Path]:
        """The private paths that the sandbox must hide: those inside mounts, and link targets outside the checkout."""
        mounted = self.mounts(sees_private=False)
        found = {}
        for name in self._baseline.private:
            path = self._top / name
            if is_within(name, mounted):
                found[path] = path
            if path.is_symlink():
                target = Path(os.path.realpath(path))
                if not target.is_relative_to(self._top):
                    found[target] = target
        return found

    def _redirect(self, word: str, root: Path) -> str:
        """Replace the checkout's path with the workspace's, so that a command which names it reaches the candidate."""
        stay = "|".join(re.escape(f"/{path}") for path in (".ramet", *self._baseline.mounts))
        return re.sub(rf"(?<![\w/.-]){re.escape(str(self._top))}(?![\w.-]|{stay})", lambda _: str(root), word)


def _named_in_tmp(texts: Iterable[str]) -> list[Path]:
    """The entries of the real /tmp that `texts` mention. They stay readable when /tmp is private."""
    names = set()
    for text in texts:
        if "/tmp/" in text:
            names.update(_ENTRY_OF_TMP.findall(text))
    return [_TMP / name for name in sorted(names) if name != ".." and os.access(_TMP / name, os.F_OK)]


def _require_existing(writable: Path) -> None:
    """Raise SetupError if a `writable` path is missing, since the sandbox would fail to start."""
    if not writable.exists():
        raise SetupError(f"`writable` lists {writable}, which does not exist.", "Create it, or take it off the list.")
