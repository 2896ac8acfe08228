"""What a brief tells an author about the run, in which order, and what it leaves out."""

import json
import re
import sys
from venv import EnvBuilder

from compatibility.templates import RELEASED

from support.model_server import ModelServer
from support.project import by_ticket
from support.scoring import add, set_up
from support.skill_project import skill_project

OWN_PART = "\n# This proposal\n"
EXACT = """\
import json, os, time
exec(open("src/m.py").read())
time.sleep(PAUSE)
json.dump({"score": SCORE, "feedback": "The gaps are uneven."}, open(os.environ["RAMET_RESULT"], "w"))
"""


def write(score, summary, pause=0):
    return f"printf 'SCORE = {score}\\nPAUSE = {pause}\\n' > src/m.py; echo '{summary}'"


def section(text, heading):
    return text.partition(f"## {heading}\n")[2].partition("\n## ")[0]


def shared_part(prompts):
    """The text before the ticket's own part, which must be the same in all the prompts."""
    (shared,) = {prompt[: prompt.index(OWN_PART)] for prompt in prompts}
    return shared


def test_an_exact_run(project):
    venv = project.folder / "venv"
    packages = venv / f"lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
    (packages / "solver-1.2.dist-info").mkdir(parents=True)
    EnvBuilder(symlinks=True).create(venv)
    seat = by_ticket(
        write(2.63598301, "Gain.", pause=1),
        write(2.63598299, "Lose a little."),
        write(2.63598301, "Tie.", pause=0.001),
        write("1 / 0", "Crash."),
        "echo 1 > stray; echo Stray.",
    )
    project.simple(
        seat,
        {"score.py": EXACT, "src/m.py": "SCORE = 2.5\nPAUSE = 0\n"},
        evaluator={"command": f"{venv}/bin/python score.py", "timeout": 45},
        scope={"edit": ["src/m.py"]},
        budget={"proposals": 6, "evaluations": 90, "minutes": 60},
        search={"strategy": "greedy"},  # the default would keep the tie and the small loss as stepping stones
    )
    project.run("--no-proof")
    prompts = [project.prompt(f"c{n}") for n in range(6)]
    first, second, *_, last = prompts

    shared = shared_part(prompts)
    assert "takes over 45 s fails" in shared and "has score = 2.5." in shared and "a gain of any size is kept" in shared
    assert re.search(r"without network access, on \d+ CPU core", shared) and "among others: python3" in shared
    assert "with: solver 1.2\n" in shared
    assert "A stored solution is not allowed" in shared and "`sys.modules`" in shared

    assert "rewrite it" in first and "You have 30 minutes" in first and "(the budget pays for 1 of these)" in first
    assert re.search(r"later proposals: 5 proposals, \d+ evaluations, \d\d minutes", first)
    assert "the run's last proposal" in last
    assert float(re.search(r"That evaluation took ([\d.]+) s", second)[1]) >= 1
    assert "- score = 2.63598301\n" in second
    assert first.count("The gaps are uneven.") == 1 and "## Findings" not in first

    verdicts = re.findall(r"^- ([\w -]+): (.+?\.)", section(last, "Tried recently"), re.MULTILINE)
    assert verdicts == [
        ("worked", "Gain."),
        ("worse", "Lose a little."),
        ("no difference", "Tie."),
        ("wrong", "Crash."),
        ("rejected-scope", "Stray."),
    ]
    assert "2.63598301 -> 2.63598299" in last
    assert [last.count(summary) for _, summary in verdicts] == [1] * 5
    memory = project.read(".ramet/memory/general.md")
    headings = ("What worked", "What was worse", "What made no difference", "What was wrong", "Set aside")
    assert all(summary in section(memory, heading) for heading, (_, summary) in zip(headings, verdicts, strict=True))

    project.configure(brief={"stored_solution": True})
    project.run("--no-proof")
    assert "A stored solution is allowed" in project.prompt("c0") and "not allowed" not in project.prompt("c0")
    assert "Lose a little." in section(project.prompt("c0"), "What was worse")


def test_a_noisy_run_and_the_memory_of_an_earlier_release(project):
    old = "- Hoist the lookup. (rejected-no-gain: it showed no gain when measured: score 100 -> 103)"
    seat = by_ticket(
        f"{add('all -40', to='b')}; echo Ruin it.",
        f"{add('# idle', to='c')}; echo Do little.",
        f"{add('all 40', to='d')}; echo Gain much.",
    )
    set_up(
        project, seat, table="all 100\nnoise 2\n", budget={"proposals": 5, "evaluations": 70}, sandbox={"mode": "off"}
    )
    project.write({".ramet/memory/general.md": f"# Memory\n\n## What worked\n\n## What failed\n\n{old}\n"})
    project.run("--no-proof")
    prompts = [project.prompt(f"c{n}") for n in range(5)]

    shared = shared_part(prompts)
    assert re.search(r"differ by about [\d.]+ in `score` \([\d.]+%\)\.", shared) and "stacks them" in shared
    baseline = re.search(r"has score = (\d+(\.\d\d?)?)\.\n", shared)[1]
    on_baseline = [prompt for prompt in prompts if "the search's estimate" not in prompt]
    assert len(on_baseline) >= 2 and all(f"- score = {baseline}\n" in prompt for prompt in on_baseline)
    assert "took under a tenth of the time limit" in prompts[0]

    memory = project.read(".ramet/memory/general.md")
    assert "Ruin it." in section(memory, "What was worse") and "Gain much." in section(memory, "What worked")
    assert section(memory, "What failed").strip() == old
    assert "Do little." in section(memory, "Too small to tell")
    assert "What failed" not in prompts[0] and f"a small gain from a loss\n\n{old}" in prompts[0]


def test_briefs_share_their_start_whatever_the_target_and_however_they_shrink(project):
    """The summaries are long, so that later briefs shrink. No figure of the noisy val case may show."""
    seat = 'echo "all $RAMET_TICKET" >> src/a.txt; echo "$RAMET_TICKET $(seq -s \' \' 400)"'
    set_up(
        project,
        table="all 1\nnoise 1\n",
        files={"src/b.txt": "", "src/c.txt": "", "src/z.txt": "held-out 7000\n"},
        seats=[{"command": seat, "attempts": 2, "brief_chars": 8100, "activation": True, "lens": "Be odd."}],
        scope={"edit": ["src/**"], "protect": [f"src/{'long' * 20}{n}" for n in range(15)]},
        cases={"train": [f"case{n}" for n in range(5)], "val": ["held-out"]},
        targets=[
            {"id": name, "file": f"src/{name}.txt", "hint": name * 3000, "description": name * 3000} for name in "abc"
        ],
        budget={"proposals": 6},
        search={"structural": 0.3},
        sandbox={"mode": "off"},
    )
    project.run("--no-proof")
    prompts = [project.prompt(f"c{n}", attempt) for n in range(6) for attempt in (0, 1)]
    shared = shared_part(prompts)
    assert len({re.search(r"(\d+) more characters", prompt)[1] for prompt in prompts}) > 1
    assert "Be odd." in shared and "Scores are noisy." in shared and "train cases only" in shared
    assert "These are 3 of the 5 train cases." in prompts[0] and ".ramet-activation" in prompts[0]
    assert not [prompt for prompt in prompts if re.search(r"held-out|\b(699|700)\d\b", prompt)]


def test_a_model_is_shown_the_files_before_what_differs(project):
    with ModelServer("No change.") as server:
        seat = {"kind": "model", "model": "scripted", "base_url": server.url(), "attempts": 1, "max_turns": 1}
        project.simple(seat, {"src/b.txt": "# landmark\n"}, budget={"proposals": 2})
        project.run()
    assert "# landmark" in shared_part([request.turns[0] for request in server.requests])


def test_any_one_released_template_works_among_the_new_ones(project):
    released = json.loads(RELEASED.read_text())
    for name in ("brief.md.jinja", "rules.md.jinja"):
        project.simple(
            {"command": "true", "activation": True},
            {f"{name}/{name}": released[name]},
            brief={"templates": name},
            targets=[{"id": "a", "file": "src/a.txt"}],
            search={"structural": 0},
        )
        project.run()
        assert all(rule in project.prompt("c0") for rule in ("Change no file but src/a.txt", ".ramet-activation"))


def test_a_skill(project):
    competitor = """read task
    echo '{"name": "Bash", "input": {"command": "ls -l"}, "tokens": {"input": 5}}'
    echo "Guess at: $task" > guess.txt
    echo '{"summary": "I guessed."}'"""
    cases = {"train": ["sweep"], "val": ["polish"], "test": ["scrub"]}
    skill_project(project, cases, competitor=competitor, objectives=("tests", "loaded", "tokens"))
    project.ramet("skill", "evolve", ".", "--proposals", 2)
    prompt = project.prompt("c1")

    shared = shared_part([project.prompt("c0"), prompt])
    assert "You are improving the skill in `chores/`" in shared and "the competitor (`command`)" in shared
    assert "`tests`, the share of" in shared and "`loaded`, how often" in shared and "`tokens`, what" in shared
    assert "The others break ties" in shared and "tests/run.sh" not in prompt
    assert 'tool calls:\n- bash {"command": "ls -l"}\nThe files that it wrote:\n--- guess.txt\nGuess at: Do' in prompt
    assert "I guessed." in prompt and "not show that it loaded the skill" in prompt and "## Findings" not in prompt
    assert not re.search("polish|scrub|HIDDEN-MARK", prompt)
