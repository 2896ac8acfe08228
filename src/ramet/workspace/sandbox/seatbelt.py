"""The Seatbelt back end, for macOS. It has not been tried on a Mac: the probe decides at each launch what holds."""

import os
from collections.abc import Sequence
from pathlib import Path

from ramet.records.sandbox import Capabilities, Policy
from ramet.workspace.sandbox.path_rules import path_rules

# Of the rules that match, the last one wins.
_START = (
    "(version 1)",
    "(allow default)",
    "(deny file-write*)",
    '(allow file-write* (subpath "/dev"))',
    # Apple's git, make and clang keep a cache here, whatever TMPDIR says.
    '(allow file-write* (regex #"^/private/var/folders/[^/]+/[^/]+/T/xcrun_db"))',
    # Each of these has another program act outside the sandbox.
    "(deny lsopen appleevent-send job-creation)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
)
# As under Landlock, names can be listed. Build tools list the folders above their own.
_END = "(allow file-read-data (vnode-type DIRECTORY))"


class Seatbelt:
    """Runs a program under `sandbox-exec`, with a profile made from the policy."""

    name = "seatbelt"
    platform = "darwin"
    program = "/usr/bin/sandbox-exec"
    capabilities = Capabilities(confines_writes=True, hides_files=True, blocks_network=True, isolates_processes=True)
    limits = (
        "this back end is untried, beyond the probe that it has just passed",
        "programs share /tmp with the machine, and can ask its services, such as the keychain",
        "a program without the network has no loopback either",
    )

    def why_unavailable(self) -> str | None:
        if not os.access(self.program, os.X_OK):
            return f"Seatbelt needs macOS and its {self.program}"
        return None

    def wrap(self, argv: Sequence[str], policy: Policy) -> Sequence[str]:
        parameters: list[str] = []

        def named(path: Path) -> str:
            """Pass the path as a parameter, so that no character in it can change the profile."""
            name = f"P{len(parameters)}"
            parameters.append(f"-D{name}={path}")
            return f'(param "{name}")'

        profile = list(_START)
        if not policy.network:
            profile.append("(deny network*)")
        rules = path_rules(policy)
        writable = [path for path, access in rules.items() if access in ("writable", "shared")]
        for path, access in rules.items():
            below = f"(subpath {named(path)})"
            may_connect = access == "writable" or (policy.network and access != "hidden")
            profile += [
                f"({_verb(access != 'hidden')} file-read-data {below})",
                f"({_verb(path in writable)} file-write* {below})",
                f"({_verb(may_connect)} network* (local unix-socket {below}) (remote unix-socket {below}))",
            ]
        # Rules go by name. A link in the place of a writable folder would open its target to the next program, and
        # renaming a folder on the way to a closed path would open that path.
        profile += [f"(deny file-write-unlink (literal {named(path)}))" for path in writable]
        on_the_way = {folder for path in rules if path not in writable for folder in path.parents}
        for folder in sorted(on_the_way):
            if any(folder.is_relative_to(path) for path in writable):
                profile.append(f"(deny file-write* (literal {named(folder)}))")
        return [self.program, "-p", "\n".join([*profile, _END]), *parameters, "--", *argv]


def _verb(allowed: bool) -> str:
    return "allow" if allowed else "deny"
