"""What every `Screen` must do. A new screen needs a line in SCREENS."""

import pickle
from functools import partial

import pytest

from ramet.config.load import build_config
from ramet.records.baseline import ABSENT, LINK, REGULAR, Baseline, FileChange
from ramet.records.sandbox import Capabilities
from ramet.records.screen import Change
from ramet.screening.blocks import outside_evolve_blocks
from ramet.screening.code import bad_syntax
from ramet.screening.protection import Protection
from ramet.screening.scope import ScopeScreen
from ramet.screening.secrets import SecretScreen
from ramet.screening.seeds import only_a_seed
from ramet.screening.shadowing import Shadowing
from ramet.screening.tampering import TamperingScreen

TABLES = {"goal": "Go.", "evaluator": {"command": "true"}, "scope": {"edit": ["src/**"]}, "seats": [{"kind": "tune"}]}
CONFIG = build_config(TABLES, {}, "The test")
FILES = {"src/a.py", "README"}
PROTECTION = Protection(CONFIG, Baseline("", "", None, "", None, (), (), (), (), (), ()), [])
BLOCK = b"# EVOLVE-BLOCK-START\nx = 1\n# EVOLVE-BLOCK-END\n"


def change(path="src/a.py", before=b"x = 1\n", after=b"x = 2\n", modes=(REGULAR, REGULAR)):
    return Change("tree", [FileChange(path, *modes, "old", "new")], [(before, after)])


SCREENS = {  # each with a change that it must reject
    "blocks": (outside_evolve_blocks, change(before=BLOCK, after=BLOCK + b"y = 1\n")),
    "scope": (ScopeScreen(PROTECTION, Shadowing(FILES, {}, [], [], ""), FILES, ()), change("README")),
    "secret": (SecretScreen(["hunter2"]), change(after=b"x = 'hunter2'\n")),
    "seed": (only_a_seed, change(before=b"seed = 1\n", after=b"seed = 2\n")),
    "syntax": (partial(bad_syntax, compiled=False), change(after=b"x = (\n")),
    "tampering": (
        TamperingScreen(CONFIG, [], [], Capabilities(hides_files=True)),
        change(after=b"import atexit\natexit.register(f)\n"),
    ),
}
HARMLESS = [
    change(),
    Change("tree", [], []),
    change(after=b"", modes=(REGULAR, ABSENT)),
    change("src/\udcff.bin", b"", b"\0\xff\xfe", (ABSENT, REGULAR)),
    change("src/link.py", b"", b"a.py", (ABSENT, LINK)),
]

every_screen = pytest.mark.parametrize(("screen", "offence"), SCREENS.values(), ids=SCREENS)


@every_screen
def test_a_rejection_names_the_file_and_is_the_same_on_another_node(screen, offence):
    rejection = screen(offence)
    assert offence.files[0].path in rejection.reason
    assert pickle.loads(pickle.dumps(screen))(offence) == rejection


@every_screen
def test_a_harmless_change_of_any_kind_passes_even_after_a_rejection(screen, offence):
    assert screen(offence)
    assert [screen(harmless) for harmless in HARMLESS] == [None] * len(HARMLESS)
