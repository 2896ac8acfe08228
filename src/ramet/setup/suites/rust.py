"""Finding Criterion benchmarks in a Cargo package or workspace."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ramet.setup.conversion import given
from ramet.setup.folder import Folder
from ramet.setup.suites.suite import Suite
from ramet.workspace.patterns import Patterns

_SHORT_PASS = "--noplot --sample-size 10 --nresamples 1001"
_SHORT_TIMES = "--warm-up-time 0.05 --measurement-time 0.1"
_WHOLE_SECONDS = "--warm-up-time 1 --measurement-time 1"
"""The least that Criterion accepts before version 0.4."""


@dataclass(frozen=True)
class _Target:
    """One `[[bench]]` of a manifest."""

    name: str
    manifest: str
    source: str
    features: list[str]


def criterion(folder: Folder) -> Iterator[Suite]:
    targets = [target for manifest in _manifests(folder) for target in _targets(folder, manifest)]
    if not targets:
        return
    options = "--offline --quiet"
    if any(target.manifest != "Cargo.toml" for target in targets):
        options += " --workspace"
    # Each target is named, since the others' harness would refuse Criterion's flags.
    bench = f"cargo bench {options}"
    bench += "".join(f" --bench {shlex.quote(name)}" for name in sorted({target.name for target in targets}))
    if features := sorted({feature for target in targets for feature in target.features}):
        bench += f" --features {shlex.quote(','.join(features))}"
    test = f"cargo test {options} --release"
    stages = given(build=f"{bench} --no-run && {test} --no-run", cache=["target/"], check=test)
    times = _WHOLE_SECONDS if _is_before_0_4(folder, targets) else _SHORT_TIMES
    files = [name for target in targets for name in (target.source, target.manifest)]
    yield Suite("criterion", f"{bench} -- {_SHORT_PASS} {times}", files, stages)


def _manifests(folder: Folder) -> list[str]:
    """The manifests of the top package and of its workspace's members."""
    workspace = _table(_manifest(folder, "Cargo.toml"), "workspace")

    def listed(key: str) -> Patterns:
        return Patterns("/" + posixpath.normpath(f"{member}/Cargo.toml") for member in workspace.get(key, ()))

    members = listed("members")
    excluded = listed("exclude")
    return ["Cargo.toml", *(name for name in folder.files if "/" in name and name in members and name not in excluded)]


def _targets(folder: Folder, manifest: str) -> Iterator[_Target]:
    content = _manifest(folder, manifest)
    package = _table(content, "package").get("name")
    for bench in content.get("bench", ()):
        if not isinstance(bench, dict) or bench.get("harness", True) or "name" not in bench:
            continue
        name = str(bench["name"])
        paths = [bench["path"]] if "path" in bench else [f"benches/{name}.rs", f"benches/{name}/main.rs"]
        for path in paths:
            source = posixpath.normpath(posixpath.join(posixpath.dirname(manifest), str(path)))
            if source in folder.files and re.search(r"\bcriterion(::|_main|_group)", folder.text(source)):
                features = [each if "/" in each else f"{package}/{each}" for each in bench.get("required-features", ())]
                yield _Target(name, manifest, source, features)


def _is_before_0_4(folder: Folder, targets: list[_Target]) -> bool:
    versions = re.findall(r'name = "criterion"\nversion = "([^"]+)"', folder.text("Cargo.lock"))
    for name in {"Cargo.toml", *(target.manifest for target in targets)}:
        content = _manifest(folder, name)
        for table in (_table(content, "dev-dependencies"), _table(_table(content, "workspace"), "dependencies")):
            versions.append(str(_table(table, "criterion").get("version") or table.get("criterion")))
    return any(re.match(r"[=^~ ]*0\.[0-3]\b", version) for version in versions)


def _manifest(folder: Folder, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(folder.text(name))
    except tomllib.TOMLDecodeError:  # Cargo will say what is wrong with it
        return {}


def _table(content: dict[str, Any], name: str) -> dict[str, Any]:
    table = content.get(name)
    return table if isinstance(table, dict) else {}
