"""Making every Python that a command starts load Ramet's start-up hook, even if the command sets PYTHONPATH."""

import re
from dataclasses import replace

from ramet.behaviour.program import Invocation

_PYTHON = r"(?:python|pypy)[\d.]*"
_FLAGS = re.compile(rf"""(\b{_PYTHON}["']?)((?:[ \t]+-[bBdEIOPqsSuv]+(?=\s))+)""")
_NAMES = "python python3 python3.9 python3.10 python3.11 python3.12 python3.13 python3.14 pytest py.test"

# A script or Makefile may set PYTHONPATH too. These stand first on PATH, and put the hook back.
_SHIM = b"""\
#!/bin/sh
program=$(PATH=$RAMET_HOOK_PATH command -v "${0##*/}")
case ${0##*/}:$1 in python*:-[IES]) shift;; esac
case :$PYTHONPATH: in *:"$RAMET_HOOK":*) ;; *) export PYTHONPATH="$RAMET_HOOK:$PYTHONPATH";; esac
exec "$program" "$@"
"""
_PROLOGUE = f"""\
export RAMET_HOOK="$PYTHONPATH" RAMET_HOOK_PATH="$PATH"
mkdir "$RAMET_EXCHANGE/bin" && chmod +x "$RAMET_EXCHANGE/shim"
for name in {_NAMES}; do
  if command -v $name >/dev/null; then ln -s ../shim "$RAMET_EXCHANGE/bin/$name"; fi
done
if [ -x "$RAMET_EXCHANGE/shim" ]; then PATH="$RAMET_EXCHANGE/bin:$PATH"; fi
"""


def with_python_hook(invocation: Invocation) -> Invocation:
    """The invocation, without the ways in which it would keep Python from loading the hook."""
    command = _FLAGS.sub(_without_isolation, invocation.command)
    command = re.sub(r"\bPYTHONPATH=", 'PYTHONPATH="$RAMET_HOOK":', command)
    return replace(invocation, command=_PROLOGUE + command, files={**invocation.files, "shim": _SHIM}, python_hook=True)


def _without_isolation(match: re.Match[str]) -> str:
    flags = re.sub(r"[-IES\s]", "", match[2])
    return f"{match[1]} -{flags}" if flags else match[1]
