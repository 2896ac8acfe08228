"""Patterns and paths that cannot work are refused with a cause and a fix."""

import pytest

from ramet.config.load import build_config
from ramet.evaluation.case_files import rows_by_id
from ramet.records.errors import SetupError
from ramet.workspace.patterns import Patterns
from support.project import needs_sandbox

LEAST = {"goal": "x", "evaluator": {"command": "x"}, "scope": {"edit": ["src/"]}, "seats": [{"kind": "claude"}]}
PATTERN_KEYS = (
    *("scope.edit", "scope.protect", "scope.private", "scope.mount", "scope.omit"),
    *("evaluator.files", "evaluator.cache"),
)
MISTAKES = [
    ({"scope": {"edit": ["[z-a]"]}}, "bad character range z-a"),
    ({"scope": {"private": ["answers[0-9.txt"]}}, "can match nothing"),
    ({"scope": {"private": ["#answers#"]}}, "is a comment"),
    ({"scope": {"private": ["~/answers"]}}, "outside the project"),
    ({"scope": {"protect": ["[Z-a]"]}}, "its own range"),
    ({"sandbox": {"hide": ["~nouser/x"]}}, "`sandbox.hide`: '~nouser/x'"),
    ({"sandbox": {"hide": ["x" * 300]}}, "over 255 bytes"),
    ({"evaluator": {"writable": ["~nouser/x"]}}, "`evaluator.writable[0]`: '~nouser/x'"),
    ({"seats": [{"kind": "claude", "profile": "~nouser/x"}]}, "`profile`: '~nouser/x'"),
    ({"seats": [{"kind": "acp", "command": "~nouser/x"}]}, "whom this machine does not know"),
    ({"brief": {"templates": "x" * 300}}, "`brief.templates`"),
]


def test_mistakes_are_named_and_leave_no_run(project):
    project.simple()
    for tables, words in MISTAKES:
        project.configure(**tables)
        assert words in project.refused(), tables
    project.configure()
    assert "bad character range" in project.refused("run", "--edit", "[z-a]")
    assert "no run yet" in project.refused("status")
    (project.root / "loop").symlink_to("loop")
    assert "loop" in project.refused("mcp", "loop")


@needs_sandbox
def test_a_seat_is_not_blamed_for_a_writable_folder_that_is_missing(project):
    project.simple({"command": "echo 2 > src/a.txt", "writable": [str(project.folder / "cache")]})
    assert "cache, which does not exist" in project.refused()
    (project.folder / "cache").mkdir()
    assert project.resume()["outcomes"] == {"accepted": 1}


@pytest.mark.parametrize("key", PATTERN_KEYS)
@pytest.mark.parametrize("pattern", ["[z-a]", "src/[a--b]", "a\\"])
def test_every_key_that_takes_patterns_checks_them(key, pattern):
    with pytest.raises(SetupError, match="not a valid pattern"):
        build_config(LEAST, {key: [pattern]}, "ramet.toml")


def test_a_named_class_matches_as_in_git():
    config = build_config(LEAST, {"scope.private": ["key[[:digit:][:upper:]].txt"]}, "ramet.toml")
    private = Patterns(config.scope.private)
    assert [name in private for name in ("key1.txt", "keyB.txt", "keyd.txt")] == [True, True, False]


def test_a_separator_at_the_end_of_each_line_adds_no_column():
    assert rows_by_id(b"id,question,\na,Why?,\n", "cases.csv", None) == {"a": {"id": "a", "question": "Why?"}}
