"""Reading marks in any language, and writing values back."""

import pytest

from ramet.seats.tune.constants import with_values
from ramet.seats.tune.marks import find_marks
from ramet.seats.tune.nomination import find_settings, read_picks
from ramet.targets.source import Source


@pytest.mark.parametrize(
    ("line", "name", "old", "value", "new"),
    [
        ("RATE = {}  # ramet: tune 0.001..1 log", "RATE", "0.1", 0.0123456789, "0.0123457"),
        ("rate2: float = {} # was 5 # ramet: tune 1e-9..1 log", "rate2", "1e-3", 0.00001, "1.0e-05"),
        ("SIZE = {}  # ramet: tune 1..1_000_000  # noqa: E501", "SIZE", "1_000", 77, "77"),
        ("half = 10 // {}  # ramet: tune 1..9", "f:1", "2", 3, "3"),
        ("x = y-{}  # ramet: tune 1..9", "f:1", "2", 3, "3"),
        ('step = {}, "#9"  # ramet:tune -1 .. 1', "step", "-.5", 0.25, "0.25"),
        ("#define BIAS {} /* ramet: tune -8..8 */", "BIAS", "-3", 4, "4"),
        ("static float w[3] = {{{}f}}; // ramet: tune 0..2", "f:1", "0.5", 1.0, "1.0"),
        ("auto n = {}UL;// ramet: tune 1..9999", "n", "1'024", 2, "2"),
        ("const GAIN: &'static f32 = &{}_f32; // ramet: tune 0..9", "f:1", "2.5", 9.0, "9.0"),
        ("const GAIN: f64 = {}; // ramet: tune 1000000..1000001", "GAIN", "1000000.5", 1000000.25, "1000000.25"),
        ("limit := {} // ramet: tune 0..9", "limit", "0", 9, "9"),
        ("SET work_mem = {}; -- ramet: tune 1..64", "work_mem", "4", 5, "5"),
        ("(def depth {}) ;; ramet: tune 1..64", "depth", "4", 5, "5"),
        ("tol = {}; % ramet: tune 0..1", "tol", "1.", 0.5, "0.5"),
        ("real :: dt = {}d0 ! ramet: tune 0..1", "dt", "0.5", 0.25, "0.25"),
        ("let k = {} (* ramet: tune 1..9 *)", "k", "4", 5, "5"),
        ("<h2>{}</h2> <!-- ramet: tune 1..9 -->", "f:1", "4", 5, "5"),
        ("  max-age: {}s  # ramet: tune 1..99", "max-age", "30", 45, "45"),
    ],
)
def test_a_mark_changes_its_number_and_nothing_else(line, name, old, value, new):
    source = Source("f", line.format(old) + "\r\nrest = 1\n")
    [constant], errors = find_marks([source])
    assert (constant.name, type(constant.value), errors) == (name, type(value), [])
    [changed] = with_values([source], {constant: constant.rounded(value)})
    assert changed.text == line.format(new) + "\r\nrest = 1\n"
    assert list(with_values([source], {constant: constant.value})) == [source]
    assert find_marks([changed])[1] == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("N = 3  # ramet: tune", "cannot be read"),
        ("N = 3  # ramet: tune 1-9", "cannot be read"),
        ("N = 3  # ramet: tune 1..9 lgo", "cannot be read"),
        ("N = 3  # ramet: tune 9..1", "lower end first"),
        ("N = 3.0  # ramet: tune 1..1e999", "not a usable range"),
        ("N = 3  # ramet: tune 0.5..9", "Write 3.0"),
        ("N = 3  # ramet: tune 0..9 log", "above zero"),
        ("N = 3  # ramet: tune 4..9", "3 is outside 4..9"),
        ("N = 0x10  # ramet: tune 1..99", "not a decimal"),
        ("N = 010; // ramet: tune 1..99", "not a decimal"),
        ("# ramet: tune 1..9", "no number"),
        ("N2 = '3'  # ramet: tune 1..9", "no number"),
        ("N = 3  # at most 5, ramet: tune 1..9", "does not begin a comment"),
        ("N = 3, 4  # ramet: tune 1..9, ramet: tune 1..9", "two marks"),
    ],
)
def test_a_malformed_mark_names_its_file_and_line(line, words):
    constants, [error] = find_marks([Source("src/a.py", f"first\n{line}\n")])
    assert (constants, error.cause.partition(": ")[0]) == ([], "src/a.py, line 2")
    assert words in str(error) and error.fix


def test_strings_documents_and_commented_out_lines_hold_no_marks():
    code = 'HELP = "N = 3  # ramet: tune 1..9"\n# N = 3  # ramet: tune 1..9\n'
    assert find_marks([Source("a.py", code), Source("README.md", "Write ramet: tune there.")]) == ([], [])


def test_only_sound_picks_of_offered_lines_are_taken():
    code = "A = 1\nif a == 2:\n#define B 0.5f\n  depth: 4  # of 9\nname = 'x1'\n# C = 3\nint n = 7;\n"
    settings = find_settings([Source("f", code)])
    assert [setting.line for setting in settings] == [1, 3, 4, 7]
    picks = read_picks("Here:\n1: 5..9\n- 2: B, 0.01..1 log\n3. -2..16\n3: 1..5\n9: 1..2\n4: many", settings)
    assert [(c.name, c.low, c.high, c.log) for c in picks] == [("B", 0.01, 1, True), ("depth", -2, 16, False)]
