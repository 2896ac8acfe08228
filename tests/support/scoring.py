"""A project whose scores are read from a table, so that a scripted seat can stage any kind of gain."""

import json

# Each line of src/*.txt is "KEY NUMBER" or a comment. A case scores `all`, plus its own key, plus noise.
# The noise follows from the seed and the files, so it differs between trees and repeats between test runs.
# It runs thousands of times, and importing `json`, `os` and `random` would take longer than all the rest.
EVALUATOR = """\
import _json, _random, math, posix, time
try:
    from _sha2 import sha512
except ImportError:  # before Python 3.12
    from _sha512 import sha512


def as_json(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_json(key)}: {as_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_json, value)) + "]"
    if isinstance(value, str):
        return _json.encode_basestring_ascii(value)
    return {"None": "null", "nan": "NaN", "inf": "Infinity"}.get(repr(value), repr(value))


def normal(seed):
    draw = _random.Random(int.from_bytes(seed.encode() + sha512(seed.encode()).digest())).random
    return math.cos(draw() * math.tau) * math.sqrt(-2 * math.log(1 - draw()))


env = {name.decode(): value.decode() for name, value in posix.environ.items()}
text = "".join(open("src/" + name).read() for name in sorted(posix.listdir("src")))
table = {}
for key, value in (line.split() for line in text.splitlines() if line and line[0] != "#"):
    table[key] = table.get(key, 0) + float(value)
seed, split = env["RAMET_SEED"], env["RAMET_SPLIT"]
cases = eval(open(env["RAMET_CASES"]).read()) if "RAMET_CASES" in env else None
with open(env["NOTES"] + "/calls", "a") as calls:
    call = {"split": split, "seed": seed, "cases": cases, "text": text, "workspace": posix.stat(".").st_ino}
    print(as_json(call), file=calls)
time.sleep(table.get("sleep", 0))


def row(case):
    noise = table.get("noise", 0) * normal(seed + text + case)
    noise += table.get("shared-noise", 0) * normal(seed + text)
    score = table.get("all", 0) + table.get(case, 0) + table.get("seed-" + seed, 0) + noise
    return {**table, "score": score, "feedback": "about " + case}


rows = {case: row(case) for case in cases or () if "omit-" + case not in table}
with open(env["RAMET_RESULT"], "w") as result:
    result.write(as_json({"cases": rows} if cases else row("")))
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
