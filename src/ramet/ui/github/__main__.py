"""Running one step of the Action."""

import sys

from ramet.records.errors import SetupError
from ramet.ui.github import gate, runner, search
from ramet.ui.output import report_failure

_STEPS = {
    "gate": {"prepare": gate.find_base, "measure": gate.measure},
    "search": {"prepare": search.look_for_open_pull_request, "measure": search.search, "publish": search.publish},
}
"""By mode. Only `prepare` and `publish` get the token, and they run no seat and none of the project's code."""


def main(step: str) -> None:
    with runner.commands_ignored():
        try:
            mode = runner.given("mode") or ""
            if mode not in _STEPS:
                raise SetupError(f"The input `mode` is {mode!r}.", "Set it to gate or search.")
            _STEPS[mode][step]()
        except Exception as error:
            sys.exit(report_failure(error, as_json=False))


if __name__ == "__main__":
    main(sys.argv[1])
