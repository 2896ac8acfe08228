"""Building a child process's environment from an allow-list, and hiding secret values in its output."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

DEVICES = "CUDA_VISIBLE_DEVICES"

_BASICS = ("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH")
_TOOLCHAINS = (
    *("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYENV_VERSION", "NVM_DIR", "VOLTA_HOME", "ASDF_DATA_DIR"),
    *("JAVA_HOME", "GOPATH", "GOROOT", "GOMODCACHE", "GOTOOLCHAIN", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"),
    *("CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "SDKROOT", "DEVELOPER_DIR", "MACOSX_DEPLOYMENT_TARGET"),
    *("XDG_CACHE_HOME", "HF_HOME", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "HF_HUB_OFFLINE"),
)
_COMPILING = (
    *("CC", "CXX", "FC", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "PKG_CONFIG_PATH"),
    *("CMAKE_PREFIX_PATH", "RUSTFLAGS", "GOFLAGS", "GOAMD64", "CGO_ENABLED", "TORCH_CUDA_ARCH_LIST"),
)
_HARDWARE = (
    *(DEVICES, "CUDA_DEVICE_ORDER", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "JAX_PLATFORMS"),
    *("GOMAXPROCS", "VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS"),
)
_ALWAYS = (*_BASICS, *_TOOLCHAINS, *_COMPILING, *_HARDWARE)
_NIX = re.compile(r"NIX_(?!CONFIG$)\w+")  # NIX_CONFIG can hold access tokens
_WITH_NETWORK = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PIP_CERT"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
)
PACKAGE_SOURCES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_FIND_LINKS"),
    *("UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOSUMDB"),
    *("npm_config_registry", "NPM_CONFIG_REGISTRY", "HF_ENDPOINT"),
)
"""Programs with the network get these, unless the value holds a login. `setup` gets them in any case."""
_LOOKS_RELEVANT = re.compile(
    r"(CUDA|CUBLAS|CUDNN|NCCL|HIP|HSA|TORCH|PYTORCH|TRITON|JAX|XLA|TF|HF|OMP|KMP|MKL|OPENBLAS|NUMBA|MALLOC)_\w+"
    r"|(CARGO|RUSTC|CGO|CMAKE|MAVEN|GRADLE|JULIA|DOTNET)_\w+"
    r"|GO(GC|MEMLIMIT|DEBUG|EXPERIMENT)|PYTHON(PATH|HASHSEED|OPTIMIZE|MALLOC|_GIL|_JIT)|NODE_(OPTIONS|ENV|PATH)"
    r"|LD_PRELOAD|DYLD_\w+|JAVA_(TOOL_OPTIONS|OPTS)|CLASSPATH|MAKEFLAGS"
)
_EXPANDED = re.compile(r"\$\{?(\w+)")

COMPILER_CACHES = {
    "GOCACHE": "go",
    "CCACHE_DIR": "ccache",
    "TRITON_CACHE_DIR": "triton",
    "TORCH_EXTENSIONS_DIR": "torch-extensions",
    "TORCHINDUCTOR_CACHE_DIR": "torch-inductor",
    "CUDA_CACHE_PATH": "cuda",
}
"""The variable that moves each compiler's cache, with the name of its folder.

The user's own caches are never used: they hold the baseline compiled, so every candidate would seem slower than it.
"""
DOWNLOAD_CACHES = {"PIP_CACHE_DIR": ".cache/pip", "npm_config_cache": ".npm"}
"""These are in the home folder if the program's writes there are discarded, and else in its temporary folder."""
_TEMPORARY_CACHES = (*DOWNLOAD_CACHES, "UV_CACHE_DIR", "MPLCONFIGDIR")  # uv's may hold a build of the baseline

_SOUNDS_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)
_LOGIN_IN_URL = re.compile(r"://([^/\s]+)@")
_SHORTEST_SECRET = 8


def child_environment(passed: Iterable[str], tmp: Path, *, network: bool, cache: Path | None = None) -> dict[str, str]:
    """The variables of a program. Compilers keep their caches in `cache`, or else in `tmp`."""
    own = {"PATH": os.defpath, "TMPDIR": str(tmp)}
    own |= {name: f"{tmp}/.{name.lower()}" for name in _TEMPORARY_CACHES}
    own |= {name: f"{cache or tmp / '.cache'}/{folder}" for name, folder in COMPILER_CACHES.items()}
    names = [*_ALWAYS, *thread_counts(), *passed]
    names += [name for name in os.environ if _NIX.fullmatch(name) and not _SOUNDS_SECRET.search(name)]
    if network:
        names += _WITH_NETWORK
        names += [name for name, value in inherited(PACKAGE_SOURCES).items() if not _LOGIN_IN_URL.search(value)]
    return own | inherited(names)


def dropped_but_relevant(passed: Iterable[str], commands: Iterable[str], *, network: bool) -> list[str]:
    """The names of the user's variables that these commands do not get, but mention or are likely to depend on."""
    given = child_environment(passed, Path(), network=network)
    mentioned = {name for command in commands for name in _EXPANDED.findall(command)} - {"PWD", "PYTHONPATH"}
    if network:
        mentioned.update(PACKAGE_SOURCES)
    dropped = sorted(name for name in os.environ if name not in given)
    return [name for name in dropped if name in mentioned or _LOOKS_RELEVANT.fullmatch(name)]


def thread_counts() -> list[str]:
    """The names of the variables that set a library's number of threads."""
    return [name for name in os.environ if name.endswith("_NUM_THREADS")]


def inherited(names: Iterable[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}


def secrets_in(variables: Mapping[str, str]) -> list[str]:
    """The values of the variables whose names suggest a secret, and the logins in any URLs."""
    secrets = []
    for name, value in variables.items():
        if _SOUNDS_SECRET.search(name) and not value.startswith("/"):
            secrets.append(value)
        for login in _LOGIN_IN_URL.findall(value):
            secrets += [login, login.partition(":")[2]]
    return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]


def blank(text: str, secrets: Iterable[str]) -> str:
    """Replace each secret in `text` with a placeholder."""
    for secret in secrets:
        text = text.replace(secret, "[secret]")
    return text


def blank_bytes(data: bytes, secrets: Iterable[str]) -> bytes:
    for secret in secrets:
        data = data.replace(os.fsencode(secret), b"[secret]")
    return data
