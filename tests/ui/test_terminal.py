import shlex
import subprocess
import sys

from support.project import await_note, needs, wait_for


def test_without_a_terminal_it_prints_plain_lines_and_ends_with_what_to_do(project):
    project.simple("""echo 2 > src/a.txt; printf '%s\\n' '{"summary": "[bold]x[/bold] \\u001b[2J"}'""")
    out = project.ramet("run").out
    assert "\x1b" not in out and "[bold]x[/bold]" in out
    assert not [line for line in out.splitlines() if line != line.rstrip()]
    for words in ("c0    accepted", "Improved", "score: 1 -> 2", "In src/a.txt (+1 -1)", "ramet apply"):
        assert words in out
    for command in (["status"], ["log"], ["show", "c0"], ["frontier"]):
        shown = project.ramet(*command).out
        assert "[bold]x[/bold]" in shown and "\x1b" not in shown


@needs("tmux")
def test_in_a_terminal_it_shows_each_worker_the_budget_and_the_best(project):
    seat = f"[ $RAMET_TICKET = 0 ] || {await_note('go')}; echo 2 > src/a.txt"
    project.simple(seat, search={"workers": 2}, budget={"proposals": 3})

    def tmux(*words):
        command = ["tmux", "-S", f"{project.env['TMPDIR']}/tmux", *words]
        return subprocess.run(command, env=project.env, cwd=project.root, capture_output=True, text=True).stdout

    def screen_with(*texts):
        return wait_for(lambda: all(text in tmux("capture-pane", "-p") for text in texts))

    tmux("new-session", "-d", "-x", "110", "-y", "50", f"{shlex.quote(sys.executable)} -m ramet run; sleep 60")
    try:
        assert screen_with("Best: c0, score 2", "3 of 3 proposals", "c1  seat0  authoring", "c2  seat0  authoring")
        (project.notes / "go").touch()
        assert screen_with("Take it: ramet apply")
        assert "authoring" not in tmux("capture-pane", "-p")
    finally:
        tmux("kill-server")


def test_help_imports_nothing_heavy(project):
    imports = project.ramet("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    assert "typer" in imports and not any(name in imports for name in ("pydantic", "numpy", "ramet.engine"))
