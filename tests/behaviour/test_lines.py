"""Which changed lines nothing ran. In each sample, those lines say NEVER."""

import textwrap

import pytest

from ramet.behaviour.lines.unrun import changed_lines, find_unrun
from ramet.behaviour.program import Invocation
from ramet.targets.source import Source
from support.folder_version import FolderVersion
from support.project import needs

PYTHON = '''\
    """A module."""
    import functools, os, threading

    @functools.cache
    def sign(
        number,
    ):
        """Says which side."""
        global seen
        kept: int
        try:
            if number > 0:
                # the usual case
                return (
                    "plus"
                )
            elif number == 0:  # NEVER
                return max(  # NEVER
                    0,  # NEVER

                    1)  # NEVER
            else:
                raise ValueError  # NEVER
        except ValueError:  # NEVER
            return "minus"  # NEVER

    def in_a_thread():
        return 1

    def in_a_fork():
        os._exit(0)

    def unused():
        return 2  # NEVER

    sign(1)
    threading.Thread(target=in_a_thread).start()
    if os.fork() == 0:
        in_a_fork()
    os.wait()
'''
JAVASCRIPT = """\
    // A module: 😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀😀
    function sign(number) {
      if (number > 0) {
        return "plus";
      } else if (number === 0) { // NEVER
        return; // NEVER
      } else {
        /* rare */
        throw new Error( // NEVER
          "minus", // NEVER
        );
      }
    }
    const unused = () =>
      sign(0); // NEVER
    sign(1);
"""


def findings(tmp_path, files, **commands):
    version = FolderVersion(tmp_path / "a project", files)
    sources = [Source(path, textwrap.dedent(text)) for path, text in files.items()]
    changed = {source: changed_lines(None, source) for source in sources}
    found = find_unrun(version, changed, {name: [Invocation(command, 60)] for name, command in commands.items()})
    return found, version


@pytest.mark.parametrize(
    ("path", "text", "command"),
    [
        ("src/a.py", PYTHON, "cd src; PYTHONPATH=. python -S a.py"),
        pytest.param("src/a.js", JAVASCRIPT, "node src/a.js", marks=needs("node")),
        pytest.param("a.mjs", JAVASCRIPT.replace("\n", "\r\n"), "node a.mjs", marks=needs("node")),
    ],
    ids=["python", "commonjs", "module"],
)
def test_only_executable_lines_that_did_not_run_are_listed(tmp_path, path, text, command):
    found, _ = findings(tmp_path, {path: text}, check=command)
    never = tuple(number for number, line in enumerate(text.split("\n"), 1) if "NEVER" in line)
    assert [(each.path, each.lines) for each in found.unrun] == [(path, never)]
    assert not found.untraced


def test_only_changed_lines_count():
    assert changed_lines(Source("a.py", "a\nb\nc\n"), Source("a.py", "new\na\nB\nc\n")) == {1, 3}


BRANCH = {"a.py": "import sys\nif sys.argv[1:]:\n    print(1)\n"}


def test_commands_add_up_and_stop_once_every_line_has_run(tmp_path):
    found, version = findings(tmp_path, BRANCH, check="python a.py", workload="python a.py x", more="python a.py")
    assert not found.unrun and not found.untraced
    assert version.launches == 2


@pytest.mark.parametrize(
    ("files", "command", "reason"),
    [
        ({"a.go": "package a\n"}, "true", "traces only Python and JavaScript"),
        (BRANCH, "unset RAMET_LINES; python a.py", "check started no Python that Ramet could trace"),
        (BRANCH, "cp a.py b.py; python b.py", "a copy or a build of it may have run"),
        pytest.param(
            {"a.js": "console.log(1);\n"},
            """node -e 'new (require("vm").Script)("0; console.log(1)", {filename: process.cwd() + "/a.js"}).runInThisContext()'""",  # noqa: E501
            "rewrites the code",
            marks=needs("node"),
        ),
    ],
    ids=["go", "no hook", "a copy", "rewritten"],
)
def test_what_cannot_be_traced_is_not_known(tmp_path, files, command, reason):
    found, _ = findings(tmp_path, files, check=command)
    (gap,) = found.untraced
    assert gap.subject in files and reason in gap.reason
    assert not found.unrun


def test_another_tracer_never_makes_a_line_seem_unrun(tmp_path):
    files = {"a.py": "import sys\nsys.settrace(None)\ndef f():\n    return 1\nf()\n"}
    found, _ = findings(tmp_path, files, check="python a.py")
    assert not found.unrun
