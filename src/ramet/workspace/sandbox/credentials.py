"""The usual paths of credentials, which a sandbox hides, and the exceptions to what is hidden."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from ramet.config.model import SandboxSettings
from ramet.config.paths import expanded
from ramet.records.errors import SetupError

_SOCKETS = ("user", "dbus", "docker.sock", "docker", "podman", "containerd", "secrets")
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".password-store", ".local/share/keyrings"),
    *(".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh", ".config/git/credentials"),
    *(".npmrc", ".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".ray"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens"),
    *(".claude", ".claude.json", ".codex", ".gemini", ".agents", ".cursor", ".config/cursor"),
    *(".config/opencode", ".local/share/opencode"),
    *(".mozilla", ".config/google-chrome", ".config/chromium", ".bash_history", ".zsh_history"),
    *("Library/Cookies", "Library/Application Support/Firefox", "Library/Application Support/Google/Chrome"),
    *(".colima", ".orbstack/run"),
)
_MOVED_BY = {"CLAUDE_CONFIG_DIR": "", "CODEX_HOME": "", "GEMINI_CLI_HOME": ".gemini", "XDG_DATA_HOME": "opencode"}
"""The variables that move an agent's login and past sessions, each with their folder below the variable's."""


def credentials() -> list[Path]:
    """The paths to hide: credential files in the home folder, and service sockets such as Docker's in /run."""
    logins = [Path.home() / name for name in _CREDENTIALS]
    logins += [Path(os.environ[name], below).absolute() for name, below in _MOVED_BY.items() if os.environ.get(name)]
    sockets = [Path("/run", name) for name in _SOCKETS]
    return logins + sockets


def shown(settings: SandboxSettings, project: Path, own: Sequence[Path]) -> list[Path]:
    """The paths that stay readable inside hidden ones: those in `sandbox.show`, and the folders on PATH.

    `own` has the checkout and Ramet's folders. They hold the private files, so nothing in them can be shown.
    """
    usual = {_real(path) for path in credentials()}
    named = {_real(project / expanded(path, "`sandbox.hide`")) for path in settings.hide}
    hidden = usual | named
    paths = []
    for written in settings.show:
        path = project / expanded(written, "`sandbox.show`")
        if _is_inside(_real(path), [_real(folder) for folder in own]):
            raise SetupError(
                f"`sandbox.show` lists {written}, which is part of the repository or of Ramet's own files.",
                "Take it off the list. `scope.mount` supplies a file that git ignores.",
            )
        paths += [way for way in _ways_to(path, hidden) if _is_inside(way, hidden) or Path("/tmp") in way.parents]
    for folder in map(Path, os.get_exec_path()):
        if folder.is_absolute() and not _is_inside(_real(folder), named):
            paths += [way for way in _ways_to(folder, hidden) if usual.intersection(way.parents)]
    return paths


def _ways_to(path: Path, hidden: Collection[Path]) -> list[Path]:
    """What a program must see to open `path`: its real path, and each link on the way that lies in a hidden folder.

    fnm puts LINK/bin on PATH, where `npm` points to ../lib. So the whole link is needed, unless it leads to a secret.
    """
    ways = [_real(path)]
    for step in (path, *path.parents):
        link = _real(step.parent) / step.name
        target = _real(step)
        if link == target or not _is_inside(link.parent, hidden):
            continue
        holds_secrets = _is_inside(target, hidden) or any(target in secret.parents for secret in hidden)
        ways.append(link / path.relative_to(step) if holds_secrets else link)
    return ways


def _is_inside(path: Path, folders: Collection[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` fails on a loop of links
