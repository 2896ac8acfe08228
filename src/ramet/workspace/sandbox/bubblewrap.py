"""The bubblewrap back end, which uses Linux namespaces."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ramet.records.sandbox import Capabilities, Overlay, Policy
from ramet.workspace.processes.process import Command, run
from ramet.workspace.sandbox.devices import accelerators

_ISOLATION = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"),
)
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE = (
    "since AppArmor restricts user namespaces. To allow it, run `sudo apt install apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)


class Bubblewrap:
    """Runs a program under `bwrap`, on a read-only view of the machine with the policy's paths mounted over it."""

    name = "bubblewrap"
    platform = "linux"
    capabilities = Capabilities(
        confines_writes=True,
        hides_files=True,
        blocks_network=True,
        remaps_paths=True,
        private_tmp=True,
        isolates_processes=True,
    )

    def why_unavailable(self) -> str | None:
        if sys.platform != "linux":
            return "bubblewrap exists only on Linux"
        program = shutil.which("bwrap")
        if not program:
            return "bubblewrap is not installed"
        argv = (program, *_ISOLATION, "--unshare-net", "/bin/sh", "-c", ":")
        tried = run(Command(argv, Path("/"), {}, timeout=20))
        if tried.ok:
            return None
        reason = f"bubblewrap does not work here ({tried.tail(200) or tried.describe()})"
        with suppress(OSError):
            if _APPARMOR_SWITCH.read_text().strip() == "1":
                return f"{reason}, {_APPARMOR_ADVICE}"
        return reason

    def wrap(self, argv: Sequence[str], policy: Policy) -> Sequence[str]:
        command = [shutil.which("bwrap") or "bwrap", *_ISOLATION]
        if not policy.network:
            command.append("--unshare-net")
        # A deeper path is mounted later, so its rule wins.
        for inside, option in sorted(_mounts(policy), key=lambda mount: len(mount[0].parts)):
            command += [*option, str(inside)]
        return [*command, "--chdir", str(policy.cwd), "--", *argv]


def _mounts(policy: Policy) -> list[tuple[Path, list[str]]]:
    """Each mount point in the sandbox, with the `bwrap` option that fills it."""
    mounts = [(Path("/tmp"), ["--bind", str(policy.tmp)])]
    for device in accelerators():
        mounts.append((device, ["--dev-bind", str(device)]))
    for inside, real in policy.hidden.items():
        if not os.access(real, os.F_OK):
            continue
        if real.is_dir():
            mounts.append((inside, ["--tmpfs"]))
        else:
            mounts.append((inside, ["--ro-bind", os.devnull]))
    for inside, real in policy.readable.items():
        mounts.append((inside, ["--ro-bind-try", str(real)]))
    if policy.overlay:
        mounts.append((policy.overlay.folder, _overlay_options(policy.overlay)))
    for inside, real in policy.writable.items():
        mounts.append((inside, ["--bind", str(real)]))
    return mounts


def _overlay_options(overlay: Overlay) -> list[str]:
    options = []
    for layer in (overlay.folder, *overlay.layers):
        options += ["--overlay-src", str(layer)]
    if overlay.changes is None:
        return [*options, "--tmp-overlay"]
    return [*options, "--overlay", str(overlay.changes / "upper"), str(overlay.changes / "work")]
