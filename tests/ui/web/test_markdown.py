"""The Markdown report, as a reviewer meets it."""

import re
import subprocess

from markdown_it import MarkdownIt

from ramet.engine.worker.context import standing_seed
from support.project import by_ticket, saying

CODE = "def slow():\n    def inner():\n        return 1\n\n\nclass Box:\n    def size(self):\n        return 1\n"
EVALUATOR = """echo "{\\"score\\": $(cat src/* | grep -c 'return 2\\|^class')}" > $RAMET_RESULT"""
HOSTILE = "Use `a set` | cc @team, fixes #12 GH-13 <img src=x> [here](https://x.test) www.x.test `a|b` `` <b>\n# Title"


def repeat_in_a_clone(project, report, branch):
    """Run the report's command as a reviewer would, and return what it prints."""
    (command,) = [token.content for token in MarkdownIt().parse(report) if token.type == "fence"]
    clone = project.folder / "clone"
    project.git("clone", "-q", "--branch", branch, str(project.root), str(clone))
    done = subprocess.run(["sh", "-c", command], cwd=clone, env=project.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return command, done.stdout


def test_the_report_has_a_row_for_each_change_and_a_command_that_works_without_the_config(project):
    seat = by_ticket(
        saying(HOSTILE, "sed -i '3s/1/2/' src/m.py"),
        saying("Count twice", "sed -i '8s/1/2/' src/m.py; echo note > 'src/a|b.txt'"),
    )
    project.commit({"part/eval.sh": EVALUATOR, "part/src/m.py": CODE})
    project.configure(seat, path="part/ramet.toml", evaluator={"check": "true"}, budget={"proposals": 2})
    project.cwd = project.root / "part"
    project.run()
    project.ramet("branch", "faster")
    report = project.ramet("report", "--markdown").out

    html = MarkdownIt("commonmark").enable("table").render(report)
    rows = [re.findall(r"<td>(.*)</td>", row) for row in html.split("<tr>")]
    first, second = (row for row in rows if row and row[0] in ("c0", "c1"))
    assert first[1] == "<code>slow</code> in <code>part/src/m.py</code>" and "1" in first[3]
    assert second[1:3] == ["part/src/a|b.txt, <code>Box.size</code> in <code>part/src/m.py</code>", "Count twice"]
    assert first[2].startswith("Use <code>a set</code> | cc @") and first[2].endswith("&lt;b&gt; # Title")
    assert not re.search(r"<(a|img|b|h1)\b|@team|#12|GH-13|https://|www\.", html)
    assert "Every commit passes `true`" in report and "not compared with the baseline" in report

    command, said = repeat_in_a_clone(project, report, "faster")
    assert command.startswith("cd part/ && ramet compare") and "Better" in said and "score: 1 -> 3" in said


def test_a_timing_without_a_committed_config_is_repeated_with_flags(project):
    project.commit({"work.sh": "sleep $(cat src/a.txt)\n", "src/a.txt": "0.15\n"})
    timing = {"command": "sh work.sh", "format": "time", "guide": "none", "env": None, "writable": None}
    project.configure("echo 0 > src/a.txt", evaluator=timing, behaviour={"keep": False}, proof={"pairs": 20})
    project.run()
    assert "--tolerance 0 --time 'sh work.sh'\n```" in project.ramet("report", "--markdown").out


def test_the_report_quotes_no_private_text_from_a_failed_proof_or_a_change_that_was_taken_out(project):
    # Only the audit's fresh seed shows that c0 behaves differently, and only the test case that c1 fails.
    evaluator = f"""\
        echo done; [ $RAMET_SEED = {standing_seed(0)} ] || echo "$(cat secret.txt) $(tr 12 xy < src/a.txt)"
        if [ $RAMET_SPLIT = test ] && [ $(cat src/b.txt) = 2 ]; then cat secret.txt >&2; exit 1; fi
        echo "score: $(($(cat src/a.txt) + $(cat src/b.txt)))"
    """
    project.simple(
        by_ticket("echo 2 > src/a.txt", "echo 2 > src/b.txt"),
        {"eval.sh": evaluator, "secret.txt": "the zebra's answer\n", "src/b.txt": "1\n"},
        evaluator={"format": "regex", "pattern": r"score: (\d+)"},
        scope={"private": ["secret.txt"]},
        cases={"train": ["a"], "test": ["b"]},
        behaviour={"keep": True},
        budget={"proposals": 2},
    )
    assert "zebra" in project.run()["proof"]["reason"] and "zebra" in project.ramet("show", "c0").out
    report = project.ramet("report", "--markdown").out
    assert "failed in the proof" in report and "| c0 |" in report and "zebra" not in report
