"""A project whose scores are read from a table, so that a scripted seat can stage any kind of gain."""

import json

# Each line of src/*.txt is "KEY NUMBER" or a comment. A case scores `all`, plus its own key, plus noise.
# The noise follows from the seed and the files, so it differs between trees and repeats between test runs.
EVALUATOR = """\
import json, os, random, time

text = "".join(open("src/" + name).read() for name in sorted(os.listdir("src")))
table = {}
for key, value in (line.split() for line in text.splitlines() if line and line[0] != "#"):
    table[key] = table.get(key, 0) + float(value)
seed, split = os.environ["RAMET_SEED"], os.environ["RAMET_SPLIT"]
cases = json.load(open(os.environ["RAMET_CASES"])) if "RAMET_CASES" in os.environ else None
with open(os.environ["NOTES"] + "/calls", "a") as calls:
    call = {"split": split, "seed": seed, "cases": cases, "text": text, "workspace": os.stat(".").st_ino}
    print(json.dumps(call), file=calls)
time.sleep(table.get("sleep", 0))


def row(case):
    noise = table.get("noise", 0) * random.Random(seed + text + case).gauss(0, 1)
    noise += table.get("shared-noise", 0) * random.Random(seed + text).gauss(0, 1)
    score = table.get("all", 0) + table.get(case, 0) + table.get("seed-" + seed, 0) + noise
    return {**table, "score": score, "feedback": "about " + case}


rows = {case: row(case) for case in cases or () if "omit-" + case not in table}
json.dump({"cases": rows} if cases else row(""), open(os.environ["RAMET_RESULT"], "w"))
"""


def named(prefix, count):
    return [f"{prefix}-{number}" for number in range(count)]


def add(*lines, to="a"):
    """A seat script that appends lines to the table."""
    return f"printf '%s\\n' {' '.join(map(repr, lines))} >> src/{to}.txt"


def set_up(project, seat="true", table="all 1\n", files=None, **tables):
    tables["evaluator"] = {"command": "python -IS score.py", **tables.get("evaluator", {})}
    tables["search"] = {"order": "ticket", **tables.get("search", {})}
    project.configure(f"echo $RAMET_TICKET >> $NOTES/seat\n{seat}", **tables)
    project.commit({"score.py": EVALUATOR, "src/a.txt": table, **(files or {})})


def calls(project):
    """Every run of the evaluator that got as far as scoring."""
    return [json.loads(line) for line in project.noted("calls")]


def delivered(project, branch, name="a"):
    return project.git("show", f"{branch}:src/{name}.txt").splitlines()
