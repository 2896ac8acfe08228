"""Running a user's Python program in a throwaway repository."""

import json
import subprocess
import sys
import textwrap


def run_python(project, *arguments):
    command = [sys.executable, "-B", *map(str, arguments)]
    done = subprocess.run(command, cwd=project.cwd, env=project.env, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def answer_of(project, source, path=None):
    """The JSON that a script prints, which must be all that it prints. By default it lies outside the repository."""
    path = path or project.folder / "script.py"
    path.write_text(textwrap.dedent(source))
    done = run_python(project, path)
    assert done.stderr == ""
    return json.loads(done.stdout)
