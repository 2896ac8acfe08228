"""`ramet compare`, on evaluators whose scores the tests choose."""

import os
import signal
from pathlib import Path

import pytest
import tomlkit

from support.project import SUM_EVALUATOR, both_modes, needs, wait_for

A = "src/a.txt"
SHELL = "sh eval.sh"


def configure(project, **tables):
    """Write a config that has no goal, seats or editable files."""
    evaluator = {"command": SHELL, "env": ["NOTES"], "writable": [str(project.notes)], **tables.pop("evaluator", {})}
    project.write({"ramet.toml": tomlkit.dumps({"evaluator": evaluator, **tables}).encode()})


def start(project, files=None, **tables):
    configure(project, **tables)
    project.commit({"eval.sh": SUM_EVALUATOR, A: "100\n", **(files or {})})


def compare(project, *arguments, **options):
    return project.ramet("compare", *arguments, "--json", **options).json


def everything_in(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


def leftovers(project):
    return list(Path(project.env["TMPDIR"]).iterdir())


@both_modes
def test_a_regression_in_the_working_tree_fails_the_gate_and_nothing_is_left_behind(project, mode):
    log = 'echo "$(cat src/a.txt) $RAMET_SEED $(stat -c %i .)" >> "$NOTES/runs"\n'
    start(project, {"eval.sh": log + SUM_EVALUATOR}, sandbox={"mode": mode})
    project.write({A: "85\n"})
    before = everything_in(project.root)

    result = compare(project, "main", "--fail-on", "worse", code=4)

    assert (result["verdict"], result["pairs"], result["limit"]) == ("worse", 8, None)
    score = {"baseline": 100, "value": 85, "gain": -15, "interval": [-15, -15], "direction": "max"}
    assert result["objectives"] == {"score": score | {"verdict": "worse"}}
    assert result["base"] == {"name": "main", "commit": project.git("rev-parse", "main")}
    assert result["head"]["commit"] is None
    assert result["sandbox"]["enabled"] == (mode == "on")
    assert everything_in(project.root) == before
    assert leftovers(project) == []
    assert "has no run yet" in project.refused("status")

    runs = [line.split() for line in project.noted("runs")]
    pairs = list(zip(runs[::2], runs[1::2], strict=True))
    assert len({one[1] for one, other in pairs if one[1] == other[1] and one[0] != other[0]}) == 1 + 8
    workspaces = [workspace for score, _, workspace in runs[2:] if score == "85"]
    assert [workspaces.count(each) for each in set(workspaces)] == [4, 4]


def test_two_refs_are_compared_whatever_the_working_tree_holds_and_their_names_stay_text(project):
    name = "fix|`x`<b>@you"
    project.simple(files={A: "100\n"}, seats=[{"kind": "claude"}], proof={"pairs": None})
    project.git("switch", "-qc", name)
    project.commit({A: "101\n"})
    project.write({A: "not a number\n"})

    assert compare(project, "main", name, "--fail-on", "worse")["verdict"] == "same"
    ran = project.ramet("compare", "main", name, "--tolerance", "0.5%", "--markdown", "--fail-on", "better", code=4)
    assert ran.out.startswith(f"**Better:** `` {name} `` is better than `main`.\n")
    assert "| score | 100 | 101 | 1.0% better | exact | better |" in ran.out
    assert "Comparing" in ran.err and "Comparing" not in ran.out


def test_noise_is_measured_up_to_the_limits(project):
    noisy = 'echo "{\\"score\\": $(($(cat src/a.txt) + $(wc -l < "$NOTES/runs") / 2 % 2 * $(cat src/swing)))}"'
    evaluator = f'{noisy} > "$RAMET_RESULT"; echo >> "$NOTES/runs"'
    (project.notes / "runs").touch()
    start(project, {"eval.sh": evaluator, A: "100\n", "src/swing": "0\n"})
    project.write({A: "80\n", "src/swing": "40\n"})  # 80 in one pair and 120 in the next

    result = compare(project, "main", "--pairs", "12", "--fail-on", "worse", "--fail-on", "undecided", code=4)
    assert (result["verdict"], result["pairs"], result["limit"]) == ("undecided", 12, "pairs")
    low, high = result["objectives"]["score"]["interval"]
    assert low < -2 and high > 2
    said = project.ramet("compare", "main", "--minutes", "0.0001").out
    assert "8 fresh pairs" in said and "raise --minutes" in said


def test_a_command_is_timed_with_no_config_in_a_subfolder_and_a_new_benchmark_is_lent(project):
    project.commit({"tool/delay": "0\n", "other.txt": ""})
    project.write({"tool/delay": "0.25\n", "tool/bench.sh": "sleep $(cat built)\n"})
    flags = ("--time", "sh bench.sh", "--build", "cp delay built", "--check", "test -e built")

    said = project.ramet("compare", "HEAD", *flags, cwd=project.root / "tool").out

    assert said.startswith("Worse: the working tree is worse than HEAD.\n  seconds: ")
    assert "The base has no tool/bench.sh, so it got the head's copy." in said


@pytest.mark.parametrize(
    ("measure", "objective", "work"),
    [
        pytest.param(
            "instructions", "instructions", "i=0; while [ $i -lt {}0 ]; do i=$((i+1)); done", marks=needs("valgrind")
        ),
        ("memory", "peak_memory_mb", "python -IS -c 'import time; kept = b\"x\" * {}_000_000; time.sleep(0.05)'"),
    ],
)
def test_another_meter_may_take_the_place_of_the_clock(project, measure, objective, work):
    project.commit({"work.sh": work.format(40), "bench.sh": ". ./work.sh\n"})
    project.write({"work.sh": work.format(80)})
    result = compare(project, "HEAD", "--time", ". ./bench.sh", "--measure", measure)
    assert result["verdict"] == "worse" and list(result["objectives"]) == [objective]


def test_equal_trees_are_still_measured_with_a_benchmark_that_neither_has(project):
    start(project, objectives=[{"name": "score", "direction": "max"}])
    project.write({"perf/run.sh": 'echo >> "$NOTES/runs"\n'})

    result = compare(project, "main", "main", "--time", "cd perf && sh run.sh", "--measure", "cpu", "--pairs", "7")

    assert [(name, row["direction"]) for name, row in result["objectives"].items()] == [("cpu_seconds", "min")]
    assert len(project.noted("runs")) == 2 * (1 + 7)
    assert result["warnings"] == [
        "The two sides have the same files, so any difference is noise.",
        "Neither side has perf/run.sh, so both got the working tree's copy.",
    ]


def test_an_edited_benchmark_and_one_that_ignores_the_changes_are_named(project):
    start(project, {"eval.sh": "echo '{\"score\": 1}' > $RAMET_RESULT\n"})
    project.write({A: "5\n"})
    result = compare(project, "main")
    assert result["verdict"] == "same"
    assert "stayed the same with the changed files broken (src/a.txt)" in result["warnings"][0]

    project.write({"eval.sh": "echo '{\"score\": 1.0}' > $RAMET_RESULT\n"})
    (warning,) = compare(project, "main")["warnings"]
    assert warning.startswith("Each side ran its own version of eval.sh.")


def test_a_head_that_fails_is_worse_and_a_base_that_fails_is_an_error(project):
    start(project, evaluator={"check": "! grep bad src/a.txt"})
    project.commit({A: "200\n# bad ```\n"})
    project.write({A: "words\n"})

    said = project.ramet("compare", "main~", "main", "--markdown", "--fail-on", "worse", code=4).out
    assert "`main` fails where `main~` works.\n\n````\n`check` exited with status 1:\n# bad ```\n````" in said
    result = compare(project, "main~")
    assert (result["verdict"], result["objectives"]) == ("worse", {})
    assert "score" in result["reason"]
    assert "The base fails, so there is nothing to compare with: `check`" in project.refused("compare", "main", "main~")
    assert leftovers(project) == []


@pytest.mark.parametrize(("period", "verdict"), [(1000, "better"), (2, "worse")])
def test_a_failed_run_is_repeated_but_a_head_that_keeps_failing_is_worse(project, period, verdict):
    start(project, {"eval.sh": "test ! -e flaky.sh || sh flaky.sh || exit 1\n" + SUM_EVALUATOR})
    flaky = f'echo >> "$NOTES/runs"; test $((($(wc -l < "$NOTES/runs") - 2) % {period})) != 0'
    project.write({A: "200\n", "flaky.sh": flaky})
    result = compare(project, "main")
    assert result["verdict"] == verdict
    assert result["failed_runs"] == {"base": 0, "head": 1 if verdict == "better" else 7}
    assert verdict == "worse" or result["pairs"] > 8


def test_each_side_has_its_own_setup_and_a_loss_in_one_objective_outweighs_a_gain(project):
    objectives = [{"name": "speed", "direction": "max"}, {"name": "size", "direction": "min"}]
    evaluator = {
        "setup": 'cp requirements installed; echo >> "$NOTES/setups"',
        "command": 'echo "{\\"speed\\": $(cat installed), \\"size\\": $(cat installed)}" > "$RAMET_RESULT"',
    }
    start(project, {"requirements": "1\n"}, evaluator=evaluator, objectives=objectives)
    project.write({"requirements": "2\n"})
    result = compare(project, "main")
    assert {name: row["verdict"] for name, row in result["objectives"].items()} == {"speed": "better", "size": "worse"}
    assert result["verdict"] == "worse"
    assert len(project.noted("setups")) == 2


def test_every_split_counts_and_both_sides_get_the_working_trees_private_files(project):
    script = 'grep -qx "$RAMET_CASE" src/a.txt && grep -qx "$RAMET_SPLIT" secret'
    cases = {"train": ["a"], "test": ["b"]}
    evaluator = {"format": "exitcode", "command": script}
    start(project, {A: "a\nb\n", "secret": ""}, evaluator=evaluator, cases=cases, scope={"private": ["secret"]})
    project.write({A: "b\n", "secret": "train\ntest\n"})
    result = compare(project, "main")
    assert (result["verdict"], result["lost_cases"]) == ("worse", ["a"])
    assert (result["objectives"]["score"]["baseline"], result["objectives"]["score"]["value"]) == (1, 0.5)


def test_a_test_that_the_head_removed_is_left_out(project):
    report = """(echo '<testsuite>'; sed 's|.*|<testcase name="&"/>|' src/a.txt; echo '</testsuite>') > $RAMET_RESULT"""
    start(project, {"eval.sh": report, A: "one\ntwo\n"}, evaluator={"format": "junit"})
    project.write({A: "one\n"})
    result = compare(project, "main")
    assert (result["verdict"], result["warnings"]) == ("same", ["Left out, since only the base has it: two."])


def test_a_suite_is_compared_on_the_benchmarks_that_both_have_and_a_slower_one_is_named(project):
    command = """awk -v OFS='\t' '{print "Benchmark" $1, 1, $2 " ns/op"}' src/a.txt"""
    evaluator = {"format": "go-bench", "command": command}
    start(project, {A: "Parse 100\nA|b 100\nOld 5\n"}, evaluator=evaluator)
    project.write({A: "Parse 10\nA|b 130\nNew 5\n"})
    result = compare(project, "main")
    assert (result["verdict"], result["slower"]) == ("better", ["BenchmarkA|b"])
    assert result["objectives"]["seconds"]["value"] == pytest.approx(1300**0.5 * 1e-9)
    assert [warning.partition("only the ")[2] for warning in result["warnings"][-2:]] == [
        "base has it: BenchmarkOld.",
        "head has it: BenchmarkNew.",
    ]

    limited = [{"name": "seconds", "direction": "min", "no_worse_than_baseline": True}]
    configure(project, evaluator=evaluator, objectives=limited)
    said = project.ramet("compare", "main", "--markdown", "--fail-on", "worse", code=4).out
    assert "no benchmark may get slower" in said and "| BenchmarkA\\|b | 100 ns | 130 ns | 30.0% slower |" in said


def test_a_ref_gets_its_own_submodule_and_line_endings(project):
    library = project.folder / "library"
    project.git("init", "-q", str(library))
    for number in (1, 50):
        (library / "n.txt").write_text(f"{number}\n")
        project.git("add", "-A", cwd=library)
        project.git("commit", "-qm", "work", cwd=library)
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "src")
    configure(project)
    needs_crlf = "test $(wc -c < dos.txt) = 3 || exit 1\n"
    project.commit({"eval.sh": needs_crlf + SUM_EVALUATOR, ".gitattributes": "dos.txt eol=crlf\n", "dos.txt": b"x\r\n"})
    project.git("checkout", "-q", "HEAD~", cwd=project.root / "src")

    assert compare(project, "main")["objectives"]["score"]["gain"] == -49
    project.git("update-index", "--cacheinfo", f"160000,{'1' * 40},src")
    project.git("commit", "-qm", "a commit of the library that was never fetched")
    assert "The submodule src is needed at commit 111111111111" in project.refused("compare", "main")


def test_bad_input_is_refused_with_its_fix(project):
    project.commit({A: "1\n"})
    project.commit({A: "2\n"})
    assert "--time COMMAND" in project.refused("compare", "main")
    assert "such as 5%" in project.refused("compare", "main", "--tolerance", "5")
    assert "git merge-base" in project.refused("compare", "main~...main")
    assert "'mian' is not a commit" in compare(project, "main", "mian", code=2)["error"]

    clone = project.folder / "clone"
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), str(clone))
    project.git("update-ref", "refs/remotes/origin/next", "HEAD", cwd=clone)
    project.cwd = clone
    assert "git fetch --unshallow" in project.refused("compare", "HEAD~", "--time", "true")
    assert "Did you mean origin/next?" in project.refused("compare", "next", "--time", "true")


def test_ctrl_c_ends_the_benchmark_and_leaves_nothing(project):
    start(project, {"eval.sh": 'touch "$NOTES/running"; sleep 600'})
    child = project.spawn("compare", "main", "--json")
    wait_for((project.notes / "running").exists)
    os.kill(child.pid, signal.SIGINT)
    assert "Interrupted" in project.finish(child, 130).json["error"]
    assert leftovers(project) == []
    wait_for(lambda: not project.survivors())
