"""The base class of the seats that run a coding agent's command line."""

import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from ramet.config.paths import expanded
from ramet.config.seat import SeatConfig
from ramet.config.table import suggest
from ramet.records.errors import SetupError
from ramet.records.process import Finished, Program
from ramet.records.sandbox import Capabilities
from ramet.records.seat import Authored, Brief, ProgramWorkspace, SeatInfo, SeatWorkspace, Usage
from ramet.seats.agents.clouds import Cloud
from ramet.seats.agents.invocation import AgentInvocation, CallSetup, prepared
from ramet.seats.agents.login import SharedLogin, mirror_folder
from ramet.seats.agents.output_reader import OutputReader
from ramet.seats.agents.profile import AgentProfile, load_profile
from ramet.seats.agents.progress import CallProgress, Event, Fault, priced
from ramet.seats.agents.sessions import restore_session, save_session, session_files
from ramet.seats.agents.settings import AgentSettings
from ramet.seats.agents.supervision import KillSwitch
from ramet.seats.agents.verdict import judge, last_words
from ramet.seats.kind import SeatKind
from ramet.workspace.files import fresh_folder
from ramet.workspace.processes import clock, process
from ramet.workspace.processes.background import repeatedly
from ramet.workspace.processes.environment import blank, child_environment, inherited, secrets_in
from ramet.workspace.sandbox.credentials import credentials

_PROBE_SECONDS = 60
_LINGER_SECONDS = 3
_SELF_CHECKS = 3
# Some agents pass a command's output through a temporary file.
_TRY_A_COMMAND = 'for shell; do "$shell" -c "echo ran" > "$TMPDIR/probe" && exit; done; exit 1'


class AgentSeat(ABC):
    """Runs a coding agent and classifies how the call ended. A subclass gives its command, login and output parser."""

    title: ClassVar[str]
    programs: ClassVar[Sequence[str]] = ()
    """The command's names, in order of preference."""
    install: ClassVar[str]
    sign_in: ClassVar[str]
    keys: ClassVar[Sequence[str]] = ()
    """Environment variables for an API key, which is used instead of the login if the seat's `env` names one."""
    efforts: ClassVar[Sequence[str] | None] = None
    unsupported: ClassVar[Sequence[str]] = ("command", "own_sandbox")
    shells: ClassVar[Sequence[str]] = ("sh",)
    """The shells with which the agent can run commands."""
    session_patterns: ClassVar[Sequence[str]] = ()
    """Patterns for what the agent needs from its state folder to go on with a session. Empty if it cannot."""
    session_logs: ClassVar[str] = ""
    """A pattern for the files in the state folder that `read_log_event` understands."""

    def __init__(self, config: SeatConfig, project: Path) -> None:
        self.config = config
        self.project = project
        self.settings = settings = config.settings(AgentSettings)
        self._has_answered = False
        self.profile = AgentProfile()
        if settings.profile:
            path = project / expanded(settings.profile, f"{config.where}: `profile`")
            self.profile = load_profile(path, config.where)
        given = settings.model_fields_set | ({"system_prompt"} if self.profile.system_prompt else set())
        if key := next((key for key in self.unsupported if key in given), None):
            place = "that seat's profile" if key == "system_prompt" else "that seat"
            raise SetupError(f"{config.where} cannot honour `{key}`.", f"Remove `{key}` from {place}.")
        if settings.effort and self.efforts and settings.effort not in self.efforts:
            cause = f"{config.where}: {self.title} has no effort `{settings.effort}`."
            raise SetupError(cause, suggest(settings.effort, self.efforts))

    @classmethod
    def kind(cls) -> SeatKind:
        """The registry's entry for this agent."""
        return SeatKind(
            lambda config, project, advisors: cls(config, project),
            AgentSettings,
            unsupported=cls.unsupported,
            is_installed=lambda: any(map(shutil.which, cls.programs[:1])),
        )

    @abstractmethod
    def invocation(self, setup: CallSetup) -> AgentInvocation:
        """Say how to start the agent for one call."""

    @abstractmethod
    def inspect(self, workspace: ProgramWorkspace) -> SeatInfo:
        """Find out how calls will be billed and whether they will be priced, or raise SetupError."""

    @abstractmethod
    def read_event(self, event: Event, progress: CallProgress) -> None:
        """Update the call's progress from one JSON line of the agent's output."""

    def read_log_event(self, event: Event, progress: CallProgress) -> None:
        """Update the call's progress from one JSON line of a session log."""
        return

    def read_exit(self, progress: CallProgress, finished: Finished) -> None:
        """Update the call's progress from the agent's exit status and standard error."""
        return

    @contextmanager
    def with_prompt(self, program: Program, setup: CallSetup, switch: KillSwitch) -> Iterator[Program]:
        """Yield the program to run, set up so that the agent receives its prompt while the block runs."""
        yield replace(program, stdin=setup.prompt.encode(errors="replace"))

    def launch(self) -> SeatInfo:
        with tempfile.TemporaryDirectory(prefix="ramet-agent-", ignore_cleanup_errors=True) as name:
            project = fresh_folder(Path(name).resolve() / "project")
            return self.launch_in(_EmptyFolder(project, project, fresh_folder(project.with_name("scratch"))))

    def launch_in(self, workspace: ProgramWorkspace) -> SeatInfo:
        if self.key and not os.environ.get(self.key):
            raise SetupError(
                f"{self.config.where}: `env` names {self.key}, which is not set.",
                f"Set it, or remove it from `env` to use your {self.title} login.",
            )
        self.executable()
        info = self.inspect(workspace)
        version = info.version or self._version(workspace)
        self.try_a_command(workspace)
        info = replace(info, version=version, model=self.settings.model or info.model)
        return replace(info, runs_programs=True, trials=_SELF_CHECKS, resumes=bool(self.session_patterns))

    def try_a_command(self, workspace: ProgramWorkspace) -> None:
        """Raise SetupError if the agent could run no command. It would still report success, and be paid."""
        finished = workspace.run(Program(["/bin/sh", "-c", _TRY_A_COMMAND, "sh", *self.shells]))
        if not finished.ok:
            raise SetupError(
                f"{self.config.where}: {self.title} could run no command here: {last_words(finished.stderr)}",
                f"It needs {' or '.join(self.shells)} on PATH, and a temporary folder that it can write.",
            )

    def author(self, brief: Brief, workspace: SeatWorkspace) -> Authored:
        setup = self._set_up_call(brief, workspace)
        reader = OutputReader(workspace.folder, self.read_event)
        if setup.session:
            reader.pass_over_logs(setup.state, self.session_logs, self.read_log_event)
        invocation = self.invocation(setup)
        with prepared(invocation, setup) as logins, closing(KillSwitch(setup.state)) as switch:
            restored = session_files(setup.state, self.session_patterns)
            watch = _Watch(self, reader, setup.state, logins, switch)
            with self.with_prompt(self.program(invocation), setup, switch) as program, watch.running():
                finished = workspace.run(replace(program, argv=switch.wrap(program.argv)))
        progress = reader.progress
        self.read_exit(progress, finished)
        if watch.cap and not (progress.closed and progress.fault is None):
            progress.fault = Fault(f"stopped at the seat's `{watch.cap}`", own=True)
        has_history = progress.began or progress.resumed
        self._has_answered |= has_history
        authored = judge(progress, finished, self.title, stopped=switch.pulled, has_answered=self._has_answered)

        # A conversation that failed, as by a full context or a refusal, would fail again.
        if brief.conversation and progress.session and has_history and authored.status != "failed":
            files = session_files(setup.state, self.session_patterns)
            if files and files != restored:  # or the agent did not load them, or the call is only replayed
                save_session(progress.session, setup.state, list(files), brief.conversation.save_to)
        if authored.status != "denied":
            return authored
        if any(login.changed for login in logins):  # another process refreshed the token, so a retry may work
            return replace(authored, status="unavailable")
        return replace(authored, error=f"{authored.error}\n{self._advice()}")

    def _set_up_call(self, brief: Brief, workspace: SeatWorkspace) -> CallSetup:
        setup = new_setup(workspace)
        resources = Path(tempfile.mkdtemp(prefix="files-", dir=workspace.scratch))
        session = None
        if brief.conversation and brief.conversation.earlier:
            session = restore_session(brief.conversation.earlier, setup.state)
        prompt = self.profile.prompt(brief.text, resources)
        if prompt != brief.text:
            (workspace.folder / "prompt.md").write_text(prompt, errors="replace")
        return replace(setup, prompt=prompt, session=session)

    def salvage(self, folder: Path) -> Usage | None:
        reader = OutputReader(folder, self.read_event)
        reader.read_transcript(to_the_end=True)
        usage = reader.progress.usage
        return None if usage == Usage() else usage

    @property
    def key(self) -> str | None:
        """The variable in the seat's `env` that holds an API key, if any."""
        return next((name for name in self.keys if name in self.settings.env), None)

    @property
    def cloud(self) -> Cloud | None:
        """The cloud provider through whose login the seat reaches its model, if any."""
        return None

    @property
    def model_option(self) -> list[str]:
        return ["--model", self.settings.model] if self.settings.model else []

    def executable(self) -> str:
        if found := next(filter(None, map(shutil.which, self.programs)), None):
            return real_location(found)
        raise SetupError(f"{self.config.where}: the program `{self.programs[0]}` was not found.", self.install)

    def priced(self, usage: Usage, model: str | None = None) -> Usage:
        return priced(model or self.settings.model, usage, self.settings.base_url)

    @property
    def has_list_price(self) -> bool:
        return self.priced(Usage(input=1)).usd is not None

    def logged_out(self) -> SetupError:
        key = f', or name a key: env = ["{self.keys[0]}"]' if self.keys else ""
        return SetupError(f"{self.config.where}: {self.title} is not logged in.", f"{self.sign_in}{key}.")

    def broken(self, doing: str, finished: Finished) -> SetupError:
        """Build the SetupError for a failed check of the agent's program, such as `--version`."""
        said = last_words(finished.stderr) or last_words(finished.stdout)
        cause = f"{self.config.where}: {doing} {finished.describe()}" + (f":\n{said}" if said else ".")
        return SetupError(blank(cause, secrets_in(inherited(self.settings.env))), self.install)

    def probe(self, workspace: ProgramWorkspace, *arguments: str) -> Finished:
        """Run the agent's program as a call would, but with these arguments."""
        setup = new_setup(workspace)
        invocation = replace(self.invocation(setup), arguments=arguments)
        with prepared(invocation, setup):
            return workspace.run(self.program(invocation))

    def _version(self, workspace: ProgramWorkspace) -> str:
        finished = self.probe(workspace, "--version")
        found = re.search(r"\d+\.\d+[\w.+-]*", finished.stdout.decode(errors="replace"))
        if not finished.ok or not found:
            raise self.broken(f"`{self.programs[0]} --version`", finished)
        return found[0]

    def _advice(self) -> str:
        access = f"Check the key in {self.key}" if self.key else self.sign_in
        if self.cloud:
            access = self.cloud.sign_in
        return f"{access}, and check the seat's `model` and the account's credit."

    def program(self, invocation: AgentInvocation) -> Program:
        passed = list(self.settings.env)
        readable = [*invocation.readable, *_hidden_installation(Path(self.executable()))]
        if cloud := self.cloud:
            passed += cloud.variables
            readable += cloud.login_paths(self.settings.env)
        return Program(
            [self.executable(), *invocation.arguments],
            env=invocation.env,
            passed=passed,
            network=True,
            readable=readable,
            writable=[*map(Path, self.settings.writable), *map(mirror_folder, invocation.logins)],
            idle_timeout=self.settings.idle_timeout,
        )


class _Watch:
    """Polls a running agent: syncs its login, and kills it at `max_usd` or `max_turns`, or if it fails to exit."""

    def __init__(
        self, seat: AgentSeat, reader: OutputReader, state: Path, logins: Sequence[SharedLogin], switch: KillSwitch
    ) -> None:
        self._seat = seat
        self._reader = reader
        self._state = state
        self._logins = logins
        self._switch = switch
        self._last_output = clock.now()
        self.cap = ""

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with repeatedly(self._look):
                yield
        finally:
            self._read(to_the_end=True)

    def _read(self, *, to_the_end: bool = False) -> None:
        if self._seat.session_logs:
            self._reader.read_logs(self._state, self._seat.session_logs, self._seat.read_log_event)
        if self._reader.read_transcript(to_the_end=to_the_end):
            self._last_output = clock.now()

    def _look(self) -> None:
        for login in self._logins:
            login.keep_shared()
        self._read()
        progress = self._reader.progress
        dollars = self._seat.config.max_usd
        turns = self._seat.settings.max_turns
        if progress.closed:
            if clock.now() > self._last_output + _LINGER_SECONDS:
                self._switch.pull()
        elif dollars is not None and (progress.usage.usd or 0) > dollars:
            self.cap = "max_usd"
        elif turns is not None and progress.turns >= turns:
            self.cap = "max_turns"
        if self.cap:
            self._switch.pull()


@dataclass(frozen=True)
class _EmptyFolder:
    """A ProgramWorkspace with no files and no sandbox, for launching a seat outside a run."""

    root: Path
    inside: Path
    scratch: Path
    sandbox: Capabilities = field(default_factory=Capabilities)

    def run(self, program: Program) -> Finished:
        env = child_environment(program.passed, self.scratch, network=True) | dict(program.env)
        return process.run(process.Command(program.argv, self.root, env, timeout=_PROBE_SECONDS))


def new_setup(workspace: ProgramWorkspace) -> CallSetup:
    # Use a unique name, because after a crash the scratch folder still contains the agent's files.
    state = Path(tempfile.mkdtemp(prefix="state-", dir=workspace.scratch)).resolve()
    return CallSetup(state, workspace.inside, workspace.root, workspace.scratch, workspace.sandbox)


def real_location(program: str) -> str:
    """A program's path without links among its folders. fnm keeps such a link in /run/user, which is hidden."""
    return str(Path(program).parent.resolve() / Path(program).name)


def _hidden_installation(program: Path) -> list[Path]:
    """The paths to keep readable in the sandbox if the program is installed inside a hidden folder."""
    paths = []
    for path in (program, program.resolve()):
        for folder in filter(path.is_relative_to, credentials()):
            parts = path.relative_to(folder).parts
            # /run/user/UID also holds the sockets of the session bus and the keyring.
            depth = 1 if folder.is_relative_to(Path.home()) else max(2, len(parts) - 1)
            paths.append(folder.joinpath(*parts[:depth]))
    return paths
