"""Records the calls that are made into a project's editable code, and replays them.

All of this runs in the user's interpreter, so it needs only Python 3.9 and its standard library.
`ramet.behaviour.calls` is the other side.
"""

import os

if os.environ.get("RAMET_CALLS") == "record":
    from .hooks import install

    install()
