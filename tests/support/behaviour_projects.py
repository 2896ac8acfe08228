"""A project whose score and whose behaviour a scripted seat can change separately."""

from support.project import SUM_EVALUATOR

# The score is the sum of src/*.txt, plus noise that follows from the seed and the files. It prints src/*.say.
_NOISE = """\
noise=$( (echo "$RAMET_SEED"; cat src/*.txt) | cksum | awk '{print $1 % 1000 / 1000}')
echo "{\\"score\\": $(cat src/*.txt | awk -v s="$noise" '{s += $1} END {print s}')}" > "$RAMET_RESULT"
"""


def gain(name, amount=50):
    """A seat script that raises the score in a file of its own."""
    return f"echo {amount} > src/{name}.txt; echo gain in {name}"


def set_up(project, *seats, noisy=False, prints="cat src/*.say", files=None, **tables):
    tables["behaviour"] = {"keep": True, **tables.get("behaviour", {})}
    evaluator = f"{_NOISE if noisy else SUM_EVALUATOR}{prints}\n"
    files = {"eval.sh": evaluator, "src/a.txt": "100\n", "src/a.say": "hello\n", **(files or {})}
    project.simple(files=files, seats=list(seats), **tables)


def delivered_files(project, result):
    return project.git("diff", "--name-only", "main", result["branch"]).split()
