"""What only a cluster does: placing work, and losing nodes. The tests share one real two-node cluster."""

import time

import pytest

from support.project import SUM_EVALUATOR, await_note, wait_for
from support.ray_cluster import Cluster, needs_ray, reach

pytestmark = [needs_ray, pytest.mark.xdist_group("ray")]

FILES = {f"src/{name}.txt": "1\n" for name in "abc"}
# Ticket 4 is out of scope, ticket 5 fails `check`, and the rest gain or lose in one of three files.
# Ticket 1 hands in two changes before that, and leaves an idea.
SEAT = """
file=src/$(echo abcabcabc | cut -c $((RAMET_TICKET + 1))).txt
echo "ticket $RAMET_TICKET on $NODE"
if [ $RAMET_TICKET = 1 ]; then
    for gain in -3 3; do echo $gain > src/by$gain.txt; sh $RAMET_HAND_IN "Added $gain."; done
    echo "Idea: Add more files."
fi
case $RAMET_TICKET in
4) echo 9 > eval.sh ;;
5) echo broken > $file ;;
*) echo $((RAMET_TICKET * 7 % 5 + 2)) > $file ;;
esac
echo "Changed $file."
"""
# Quick tickets could all go to the near node's idle workers, so some of them wait there for the far node to get one.
STALL_ON_THE_FAR_NODE = """
case $NODE$RAMET_TICKET in near[2-5])
    for _ in $(seq 100); do [ -e "$NOTES/stalled" ] || sleep 0.1; done
esac
if [ "$NODE" = far ] && [ "$RAMET_TICKET" -ge 2 ]; then touch "$NOTES/stalled"; sleep 600; fi
"""


@pytest.fixture(scope="module")
def running_cluster():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    return running_cluster.with_far_node()


def on_ray(project, seat, files=None, *, evaluator=None, search=None, **tables):
    seat = seat if isinstance(seat, dict) else {"command": seat}
    tables |= {"evaluator": reach(project) | (evaluator or {}), "search": {"executor": "ray", **(search or {})}}
    project.simple(reach(project) | seat, files, sandbox={"mode": "on"}, **tables)


def test_a_run_that_loses_a_node_gives_what_threads_give(cluster):
    tables = {"evaluator": {"check": "! grep -q broken src/*", "parallel": 2}, "budget": {"proposals": 9}}
    here, there = cluster.project(), cluster.project()
    on_ray(here, SEAT, FILES, search={"workers": 3, "order": "ticket", "executor": "threads"}, **tables)
    seat = {"command": STALL_ON_THE_FAR_NODE + SEAT, "resources": {"chair": 1}}  # the near node has only two
    on_ray(there, seat, FILES, search={"workers": 3, "order": "ticket"}, **tables)
    expected = here.run()

    run = there.spawn("run", "--json", "--trace", there.folder / "trace")
    wait_for(lambda: (there.notes / "stalled").exists() or run.poll() is not None, 180)
    assert (there.notes / "stalled").exists(), there.finish(run).err
    cluster.kill("far")
    result = there.finish(run).json

    assert result["verdict"] == "improved"
    assert any("was lost" in warning for warning in result["warnings"])
    assert there.log() == here.log()
    assert there.outcomes()["c1.2"] == "accepted" and "Add more files." in [row["direction"] for row in there.log()]
    assert {"accepted", "rejected-scope", "rejected-check"} <= set(there.outcomes().values())
    for key in ("candidate", "objectives", "frontier"):
        assert result[key] == expected[key]
    assert [result["spent"][key] for key in ("proposals", "evaluations")] == [9, expected["spent"]["evaluations"]]
    assert there.git("diff", "main", result["branch"]) == here.git("diff", "main", expected["branch"])
    assert "ticket 8 on near" in there.show("c8")["transcript"]
    trace = there.ramet("trace", there.folder / "trace", "--json").json
    assert trace["complete"] and not trace["unfinished"]
    assert trace["busy"]["agent"] > 0 and trace["busy"]["evaluator"] > 0
    assert not cluster.files_on("near")


def test_a_worker_that_was_given_up_for_lost_records_nothing_later(cluster):
    project = cluster.project()
    # The near node has one CPU, so at least one of the two tickets begins on the far node.
    seat = f"""
        if [ "$NODE" = far ]; then touch "$NOTES/stalled"; fi
        {await_note("given-up")}
        if [ "$NODE" = far ]; then echo 99 > src/a.txt; touch "$NOTES/late"; exit; fi
        {await_note("late")}
        echo $((RAMET_TICKET + 2)) > src/a.txt"""
    tables = {"evaluator": {"resources": {"cpus": 0, "desk": 1}}, "search": {"workers": 2}, "budget": {"proposals": 2}}
    on_ray(project, {"command": seat, "resources": {"cpus": 1}}, **tables)

    run = project.spawn("run", "--json")
    wait_for(lambda: (project.notes / "stalled").exists() or run.poll() is not None, 180)
    cluster.cut_off("far")
    wait_for(lambda: "was lost" in str(project.status()["warnings"]) or time.sleep(1), 180)
    (project.notes / "given-up").touch()
    result = project.finish(run).json
    cluster.kill("far")

    assert result["objectives"]["score"]["value"] == 3
    assert sorted(row["metrics"]["score"] for row in project.log()) == [2, 3]


def test_each_part_runs_where_its_resources_are_and_private_files_go_only_to_measurements(cluster):
    project = cluster.project()
    evaluator = f"""
        echo "$NODE gpu=$CUDA_VISIBLE_DEVICES $(cat secret/answers.txt) $(cat made-by-setup)" >> "$NOTES/measured"
        {SUM_EVALUATOR}"""
    seat = f"""
        echo "$NODE gpu=$CUDA_VISIBLE_DEVICES threads=$OMP_NUM_THREADS" >> "$NOTES/seat"
        echo $((RAMET_TICKET + 2)) > src/a.txt
        touch "$NOTES/authoring"; {await_note("seen")}"""
    settings = {"resources": {"gpus": 1, "gauge": 1}, "setup": 'echo ready > made-by-setup; echo >> "$NOTES/setups"'}
    files = {"eval.sh": evaluator.encode(), "secret/answers.txt": "the hidden answer\n"}
    files["ramet/__init__.py"] = "raise SystemExit('A worker imported the project.')\n"
    seats = {"command": seat, "resources": {"desk": 1}}
    on_ray(project, seats, files, evaluator=settings, scope={"private": ["secret/"]}, budget={"proposals": 2})
    hidden_blob = project.git("rev-parse", "HEAD:secret/answers.txt")

    run = project.spawn("run", "--json")
    wait_for(lambda: (project.notes / "authoring").exists() or run.poll() is not None, 180)
    holds = {
        node: any(p.name == hidden_blob[2:] or b"the hidden answer" in p.read_bytes() for p in cluster.files_on(node))
        for node in ("near", "far")
    }
    (project.notes / "seen").touch()

    assert project.finish(run).json["objectives"]["score"]["value"] == 3
    assert holds == {"near": False, "far": True}
    assert set(project.noted("seat")) == {"near gpu= threads="}
    assert set(project.noted("measured")) in [{f"far gpu={gpu} the hidden answer ready"} for gpu in "01"]
    assert len(project.noted("setups")) == 2  # one workspace on each node, however many candidates
    assert not cluster.files_on("near") and not cluster.files_on("far")


def test_a_pair_that_loses_its_node_halfway_is_measured_again_on_one(cluster):
    project = cluster.project()
    evaluator = """
        echo "$NODE $RAMET_SEED" >> "$NOTES/runs"
        if [ "$NODE" = far ] && [ -e "$NOTES/searching" ] && [ $(grep -c " $RAMET_SEED$" "$NOTES/runs") = 2 ]; then
            touch "$NOTES/halfway"; sleep 600
        fi
        echo "{\\"score\\": $(cat src/a.txt).0$((RAMET_SEED % 10))}" > "$RAMET_RESULT"
    """
    seat = 'touch "$NOTES/searching"; echo 2 > src/a.txt'
    on_ray(project, seat, {"eval.sh": evaluator}, evaluator={"resources": {"gauge": 1}}, ray={"wait": 600})

    run = project.spawn("run", "--json")
    wait_for(lambda: (project.notes / "halfway").exists() or run.poll() is not None, 180)
    cluster.kill("far")
    (project.notes / "searching").unlink()
    cluster.project()  # so that the next far node has ports of its own
    cluster.with_far_node()

    assert project.finish(run).json["verdict"] == "improved"
    nodes = {row["step"]: row["places"] for row in project.show("c0")["measurements"]}
    assert nodes["race-0a"] != nodes["race-0b"]
    assert nodes["race-0+a"] == nodes["race-0+b"]


def test_a_project_in_a_subfolder_with_mounts_and_a_file_of_cases_starts_from_nothing(cluster):
    project = cluster.project()
    project.env["INDEX"], project.cwd = "an index", project.root / "part"
    agent = f"""#!/bin/sh
        find {cluster.folder}/near/ramet-node-*/ -type f >> "$NOTES/found"
        mkdir -p src; echo $(($(cat src/a.txt) + 1)) > src/a.txt"""
    evaluator = """test -e answers/all || exit 1
        sed -e 's/"[^"]*"/&: {"score": '$(cat src/a.txt)'}/g' -e 's/^./{"cases": {/; s/.$/}}/' \\
            "$RAMET_CASES" > "$RAMET_RESULT"
    """
    near = {"resources": {"desk": 1}}
    project.configure(
        reach(project) | near | {"command": "tools/agent.sh"},
        path="part/ramet.toml",
        evaluator={"env": ["INDEX"], "setup": 'test -n "$INDEX"', **near},
        scope={"mount": ["tools/", "answers/"], "private": ["answers/"]},
        cases={"file": "cases.csv"},
        search={"executor": "ray", "from_nothing": True},
    )
    files = {"eval.sh": evaluator, ".gitignore": "tools/\nanswers/\n", "tools/agent.sh": agent, "answers/all": ""}
    files["cases.csv"] = "id\n" + "".join(f"case{number}\n" for number in range(40))
    project.commit({f"part/{name}": text for name, text in files.items()})
    (project.cwd / "tools/agent.sh").chmod(0o755)

    result = project.run()

    assert (result["verdict"], result["objectives"]["score"]["value"]) == ("improved", 2)
    assert not [path for path in project.noted("found") if "store.git" in path]


def test_what_the_cluster_cannot_give_is_a_clear_error(cluster):
    project = cluster.project()
    on_ray(project, "true", ray={"address": "127.0.0.1:9"})
    assert "No Ray cluster can be reached at 127.0.0.1:9" in project.refused()

    with cluster.namespace.listener() as silent:
        on_ray(project, "true", ray={"address": f"127.0.0.1:{silent.getsockname()[1]}", "wait": 1})
        assert "did not answer within 1 s" in project.refused()

    on_ray(project, "true", evaluator={"resources": {"abacus": 1}}, ray={"wait": 5})
    message = " ".join(project.refused().split())
    assert "which needs 1 CPU, 1 abacus" in message and "0 abacus in all" in message

    mounted = {"evaluator": {"resources": {"gauge": 1}}, "scope": {"mount": ["data/"]}}
    on_ray(project, "true", {".gitignore": "data/\n", "data/big": "x"}, **mounted)
    assert "which `scope.mount` names" in " ".join(project.refused().split())
    assert not list(project.root.glob(".ramet/runs/*"))
