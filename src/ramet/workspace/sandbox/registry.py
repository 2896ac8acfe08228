"""Choosing the sandbox back end that the config asks for."""

import sys
from collections.abc import Callable
from dataclasses import replace

from ramet.config.model import SandboxSettings
from ramet.config.plugins import load_plugin
from ramet.records.errors import SetupError
from ramet.records.sandbox import Capabilities, Sandbox
from ramet.workspace.sandbox.bubblewrap import Bubblewrap
from ramet.workspace.sandbox.landlock import Landlock
from ramet.workspace.sandbox.none import NoSandbox
from ramet.workspace.sandbox.probe import Probed, ProbeFailed, probe
from ramet.workspace.sandbox.seatbelt import Seatbelt

BACKENDS: dict[str, Callable[[], Sandbox]] = {
    "bubblewrap": Bubblewrap,
    "landlock": Landlock,
    "seatbelt": Seatbelt,
    "none": NoSandbox,
}
"""The built-in back ends, in the order in which "auto" tries them."""


def choose_sandbox(settings: SandboxSettings) -> Sandbox:
    """The first configured back end that passes the probe. If none does: NoSandbox, or SetupError in mode "on"."""
    if settings.mode == "off":
        return NoSandbox()
    names = backends_here() if settings.backend == "auto" else [settings.backend]
    reasons: list[str] = []
    for name in names:
        backend = load_sandbox(name)
        if isinstance(backend, NoSandbox):
            break
        try:
            sandbox = probe(backend)
        except ProbeFailed as failure:
            reasons.append(str(failure))
            continue
        passed_over = [f"a stronger sandbox was passed over: {reason}" for reason in reasons]
        return replace(sandbox, limits=(*sandbox.limits, *passed_over))
    fallback = NoSandbox("; ".join(reasons) or '`sandbox.backend` is "none"')
    if settings.mode == "on":
        fix = "Choose another `sandbox.backend`"
        if "bubblewrap" in names:
            fix = "Install bubblewrap and allow user namespaces"
        raise SetupError(f'`sandbox.mode` is "on", but {fallback.reason}.', f'{fix}, or set the mode to "auto".')
    return fallback


def backends_here() -> list[str]:
    """The built-in back ends that are made for this operating system."""
    return [name for name, backend in BACKENDS.items() if getattr(backend, "platform", sys.platform) == sys.platform]


def load_sandbox(name: str) -> Sandbox:
    """Load a back end by short name, import path (`package.module:Class`) or entry point in `ramet.sandboxes`."""
    if name in BACKENDS:
        return BACKENDS[name]()
    sandbox = load_plugin(name, key="sandbox.backend", group="ramet.sandboxes", built_in=["auto", *BACKENDS])
    if not isinstance(sandbox, Sandbox) or not isinstance(sandbox.capabilities, Capabilities):
        raise SetupError(
            f"{name!r} is not a sandbox.",
            "Give the class a `name`, `capabilities = Capabilities(...)`, `why_unavailable()` and `wrap()`.",
        )
    return sandbox


def not_enforced(sandbox: Sandbox) -> tuple[str, ...]:
    """The warning for a missing or partial sandbox: first the cause, then each protection that is lacking."""
    capabilities = sandbox.capabilities
    gaps = []
    if not capabilities.hides_files:
        gaps.append("seats and candidates can read private files and your credentials by their real paths")
    if not capabilities.confines_writes:
        who = "they" if gaps else "seats and candidates"
        gaps.append(f"{who} can write outside their workspace, mounted inputs included")
    if not capabilities.blocks_network:
        gaps.append("evaluators can reach the network")
    if isinstance(sandbox, NoSandbox):
        return (f"there is no sandbox: {sandbox.reason}", *gaps)
    if gaps:
        return (f"the sandbox ({sandbox.name}) is partial", *gaps)
    return ()


def reports_start(sandbox: Sandbox) -> bool:
    """Whether the back end's wrapper says when the program starts, as `Command.reports_start` describes."""
    return isinstance(sandbox, Probed) and getattr(sandbox.backend, "reports_start", False)


def limits_of(sandbox: Sandbox) -> tuple[str, ...]:
    """What the user should know about a sandbox besides `not_enforced`, as clauses."""
    return sandbox.limits if isinstance(sandbox, Probed) else ()
