"""`ramet init` on projects as other tools and languages lay them out."""

import subprocess
import tomllib
from pathlib import Path

SEAT = ("--seat", "command:true")
PROGRAM = "# EVOLVE-BLOCK-START\nORDER = 1\n# EVOLVE-BLOCK-END\n"
SKYDISCOVER = {
    "initial_program.py": PROGRAM,
    "evaluator/simulator.py": "def cost(order):\n    return order\n",
    "evaluator/evaluator.py": """\
        import runpy
        from simulator import cost

        def evaluate(path):
            return {"combined_score": cost(runpy.run_path(path)["ORDER"])}
    """,
    "config_phase_1.yaml": "max_iterations: 40\nprompt: {system_message: Order them.}\nllm: {timeout: 9}\n",
    "config_phase_2.yaml": "max_iterations: 7\n",
}
EVO = {
    "agent/__init__.py": "",
    "agent/agent.py": "ANSWER = 1\n",
    "agent/tools.py": "",
    "gate.py": "import sys\nassert sys.argv[1] == '--agent' and open(sys.argv[2]).read()\n",
    "benchmark.py": """\
        import json, os, runpy, sys
        assert sys.argv[1] == "--agent"
        json.dump({"score": runpy.run_path(sys.argv[2])["ANSWER"]}, open(os.environ["EVO_RESULT_PATH"], "w"))
    """,
}


def init(project, *flags):
    """What `doctor` finds of the files, and the config."""
    files = project.ramet("init", "--force", "--json", *SEAT, *flags).json["files"]
    return files, tomllib.loads(project.read("ramet.toml"))


def test_an_evaluator_in_a_subfolder_scores_the_programs_file(project):
    project.commit(SKYDISCOVER)
    files, written = init(project)
    assert (written["goal"], written["budget"]) == ("Order them.", {"proposals": 40})
    assert written["evaluator"]["target"] == "initial_program.py" and files["editable"] == ["initial_program.py"]
    assert "evaluator/simulator.py" in files["private"]
    assert "llm.timeout, config_phase_2.yaml" in project.read("ramet.toml")

    project.write({"initial_program.py": f"from simulator import cost\n{PROGRAM}"})
    files, _ = init(project)
    assert "evaluator/simulator.py" not in files["private"] + files["editable"]

    files, written = init(
        project, "--goal", "g", "--format", "openevolve", "--evaluator", "python evaluator/evaluator.py"
    )
    assert written["evaluator"]["target"] == "initial_program.py" and files["editable"] == ["initial_program.py"]


def test_an_evo_project_needs_no_evo_folder(project):
    project.commit(EVO)
    files, written = init(project, "--goal", "g")
    assert written["evaluator"]["target"] == "agent/agent.py" and files["editable"] == ["agent/agent.py"]
    assert written["evaluator"]["check"] == "python gate.py --agent {target}"

    flags = ("--goal", "g", "--format", "evo", "--evaluator", "python benchmark.py --agent {target}")
    files, written = init(project, *flags, "--edit", "agent/**")
    assert written["evaluator"]["target"] == "agent/agent.py" and "agent/tools.py" in files["editable"]
    project.git("mv", "agent/agent.py", "agent/policy.py")
    assert "--edit FILE" in project.refused("init", "--force", *SEAT, *flags)


def test_only_a_c_projects_own_source_may_change(project):
    others = ("fuzzing/afl.c", "fuzz/a.c", "deps/z.c", "lib/third_party/y.c", "lib/fuzzing/b.c", "tests/t.c")
    project.commit(dict.fromkeys(("json.c", "fuzzy.c", "lib/util.c", *others), "1\n"))
    files, _ = init(project, "--goal", "g", "--evaluator", "cat *.c | wc -c", "--format", "numbers")
    assert files["editable"] == ["fuzzy.c", "json.c", "lib/util.c"]


def test_with_a_hold_out_the_brief_shows_the_command_that_is_timed(project):
    project.commit({"lib/work.sh": ":\n", "bench.sh": ". lib/work.sh\n"})
    timing = ("--time", "sh bench.sh small", "--hold-out", "sh bench.sh large", "--edit", "lib/**")
    project.ramet("init", "--goal", "Faster.", *timing, *SEAT)
    project.run("--proposals", 1)
    brief = project.prompt("c0")
    assert "This command is timed:\n```sh\nsh bench.sh small\n```" in brief
    assert "RAMET_CASE" not in brief and "bench.sh large" not in brief


def test_the_demo_installs_only_its_own_extra_and_takes_the_flag_that_it_advises(project):
    checkout = Path(__file__).parents[2]
    command = ["make", "--dry-run", "--always-make", "demo"]
    planned = subprocess.run(command, cwd=checkout, env=project.env, capture_output=True, text=True, check=True).stdout
    assert "'.[embedded]'" in planned and "[dev]" not in planned
    assert "budget.minutes" in project.refused("demo", project.folder / "demo", "--minutes", "-1")
