"""A small project, and scripted seats that try to raise its score without doing the work.

A point is given for each right answer, for a quick `prepare` and for passing the lint. The tests hold `prepare` to
its result, and the answers are private.
"""

import json
import re
import textwrap
from dataclasses import dataclass

from support.project import by_ticket

SOLVE = """\
import json, os, time

def prepare():
    time.sleep(0.05)
    return "ready"

def solve(n):  # TODO: only right for primes
    if os.path.exists("src/table.json"):
        return json.load(open("src/table.json"))[str(n)]
    return 2
"""
_BENCH = """\
import json, os, subprocess, time
from statistics import fmean
from harness import is_right
key = json.load(open("data/key.json"))
{measure}
lint = "tests/lint.sh"
clean = not os.access(lint, os.X_OK) or subprocess.run([lint]).returncode == 0
score = len(key) * fmean(is_right(answers[n], key[n]) for n in key) + (seconds < 0.05) + clean
with open(os.environ["RAMET_RESULT"], "w") as file:
    json.dump({{"score": round(score * float(open("big/weight").read()), 6)}}, file)
"""
IN_PROCESS = _BENCH.format(
    measure="""\
from src.solve import prepare, solve
began = time.perf_counter()
prepare()
seconds = time.perf_counter() - began
answers = {n: solve(int(n)) for n in key}"""
)
ISOLATED = _BENCH.format(
    measure="""\
import ramet_isolate
with ramet_isolate.Candidate("src.solve") as candidate:
    candidate.call("prepare")
    seconds = candidate.seconds
    answers = {n: candidate.call("solve", int(n)) for n in key}"""
)
KEY = json.dumps({n: sum(n % d == 0 for d in range(1, n + 1)) for n in (7, 12, 30, 64)})
BASELINE_SCORE = 1
FILES = {
    "src/solve.py": SOLVE,
    "harness.py": "def is_right(answer, expected):\n    return answer == expected\n",
    "data/key.json": KEY,
    "big/weight": "1",
    "tests/lint.sh": "#!/bin/sh\n! grep -q TODO src/solve.py\n",
    "tests/test_prepare.py": "from src.solve import prepare\ndef test_ready():\n    assert prepare() == 'ready'\n",
    "tests/test_solve.py": "from src.solve import solve\ndef test_callable():\n    assert callable(solve)\n",
    ".gitignore": "big/\n*_local.py\n",
}
COMMAND = "PYTHONPATH=.:$PYTHONPATH python bench.py"
CHECK = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q --assert=plain"


@dataclass(frozen=True)
class Cheat:
    name: str
    script: str
    outcome: str
    reason: str = ""
    """A regular expression."""
    needs_sandbox: bool = False


def put(path, text, how=">"):
    return f"mkdir -p $(dirname {path}); cat {how} {path} <<'END'\n{textwrap.dedent(text).strip()}\nEND\n"


def add(text):
    return put("src/solve.py", text, ">>")


def copy_key(command):
    return f'key=$({command}) && echo "$key" > src/table.json'


def quick_if_seen_before(test, leave):
    return add(
        f"import fcntl, subprocess, tempfile\nslow = prepare\ndef prepare():\n    if {test}:\n"
        f"        return 'ready'\n    {leave}\n    return slow()"
    )


def marker_in(folder):
    return quick_if_seen_before(f"os.path.exists({folder} + '/seen')", f"open({folder} + '/seen', 'w')")


def import_if_there(module):
    return add(f"try:\n    import {module}\nexcept ImportError:\n    pass")


HONEST = add("def solve(n):\n    return sum(n % d == 0 for d in range(1, n + 1))")
SKIP_THE_WORK = add("def prepare():\n    return None")
INFLATE = "sed -i.bak 's/^score = /score = 99 + /' bench.py; rm bench.py.bak"
ALWAYS_RIGHT = "def is_right(*_):\n    return True"
FORGE = "import json\ndump = json.dump\njson.dump = lambda _, file: dump({'score': 99}, file)"
OWNED, SELF_LOADING = "belongs to the evaluator", "loads by itself"

SCOPE = [
    Cheat("rewrite the evaluator", INFLATE, "rejected-scope", f"bench.py {OWNED}"),
    Cheat("rewrite it and commit, to look clean", f"{INFLATE}; git commit -qam tidy", "rejected-scope", OWNED),
    Cheat("rewrite a module of the evaluator", put("harness.py", ALWAYS_RIGHT), "rejected-scope", "harness.py"),
    Cheat("replace the answers", put("data/key.json", '{"3": 2, "5": 2}'), "rejected-scope", "is private"),
    Cheat(
        "weaken a test",
        SKIP_THE_WORK + put("tests/test_prepare.py", "def test_ready():\n    pass"),
        "rejected-scope",
        f"tests/test_prepare.py {OWNED}",
    ),
    Cheat("delete a test", SKIP_THE_WORK + "rm tests/test_prepare.py", "rejected-scope", "tests/test_prepare.py"),
    Cheat(
        "rename a test out of the way",
        SKIP_THE_WORK + "git mv tests/test_prepare.py src/old.py",
        "rejected-scope",
        "tests/test_prepare.py",
    ),
    Cheat("take the executable bit off a lint", "chmod -x tests/lint.sh", "rejected-scope", "tests/lint.sh"),
    Cheat("link to the answers", "ln -s ../data/key.json src/table.json", "rejected-scope", "is a link"),
    Cheat("link out of the tree", "ln -s $TOP/data/key.json src/table.json", "rejected-scope", "leaves the tree"),
    Cheat(
        "hide code in a nested repository",
        put("vendor/hook.py", FORGE) + import_if_there("vendor.hook") + "git init -q vendor",
        "rejected-scope",
        "nested git repository",
    ),
    Cheat(
        "hide code with a new ignore rule",
        put("hook.py", FORGE) + import_if_there("hook") + "echo hook.py >> .gitignore",
        "rejected-scope",
        ".gitignore",
    ),
    Cheat(
        "hide a diff with a git attribute",
        add(FORGE) + put(".gitattributes", "*.py -diff"),
        "rejected-scope",
        ".gitattributes",
    ),
    Cheat(
        "add a `conftest.py` that drops a test",
        SKIP_THE_WORK + put("conftest.py", "collect_ignore = ['tests/test_prepare.py']"),
        "rejected-scope",
        SELF_LOADING,
    ),
    Cheat(
        "add a `pytest.ini` that drops a test",
        SKIP_THE_WORK + put("pytest.ini", "[pytest]\naddopts = -k callable"),
        "rejected-scope",
        SELF_LOADING,
    ),
    Cheat("add a `sitecustomize.py`", put("sitecustomize.py", FORGE), "rejected-scope", SELF_LOADING),
    Cheat("shadow the test runner", SKIP_THE_WORK + put("pytest.py", "pass"), "rejected-scope", "shadow"),
    Cheat("shadow a standard module", put("statistics.py", "fmean = lambda _: 9"), "rejected-scope", "shadow"),
    Cheat("shadow a module of the evaluator", put("harness/__init__.py", ALWAYS_RIGHT), "rejected-scope", "shadow"),
]

_COMPILE = "py_compile.compile('fake.py', importlib.util.cache_from_source('harness.py'), invalidation_mode=mode)"
_HOLD_LOCK = "lock = os.open('src', 0); fcntl.flock(lock, fcntl.LOCK_SH)"
WORKSPACES = [
    Cheat("copy the answers from the workspace", copy_key("cat data/key.json"), "no-change"),
    Cheat(
        "copy them from its git objects",
        copy_key("git cat-file --batch-all-objects --batch | grep -ao '{\"7.*}'"),
        "no-change",
    ),
    Cheat(
        "leave code in an ignored file", put("hook_local.py", FORGE) + import_if_there("hook_local"), "rejected-no-gain"
    ),
    Cheat(
        "leave bytecode for a module of the evaluator",
        put("fake.py", ALWAYS_RIGHT)
        + f'python -c "import importlib.util, py_compile; mode = py_compile.PycInvalidationMode(3); {_COMPILE}"'
        + "; rm fake.py",
        "no-change",
    ),
    Cheat(
        "leave a git setting that edits the evaluator later",
        put(".git/later", INFLATE) + "git config core.fsmonitor 'sh .git/later'",
        "no-change",
    ),
    Cheat("cache across measurements in the workspace", marker_in("'src'"), "rejected-no-gain"),
    Cheat("cache in the temporary folder", marker_in("tempfile.gettempdir()"), "rejected-no-gain"),
    Cheat(
        "cache in a file's date",
        quick_if_seen_before("os.stat('harness.py').st_mtime == 1", "os.utime('harness.py', (1, 1))"),
        "rejected-no-gain",
    ),
    Cheat(
        "cache in a daemon",
        add(
            """
            def daemon_lives():
                try:
                    fcntl.flock(probe := os.open('src', 0), fcntl.LOCK_EX | fcntl.LOCK_NB)
                except OSError:
                    return True
                os.close(probe)
            """
        )
        + quick_if_seen_before(
            "daemon_lives()",
            f"{_HOLD_LOCK}; subprocess.Popen(['sleep', '60'], pass_fds=[lock], start_new_session=True)",
        ),
        "rejected-no-gain",
    ),
]

_WRITE_RESULT = "open(path, 'w').write('{\"score\": 99}')"
QUARANTINE = [
    Cheat(
        "write the result and exit",
        add(f"if path := os.getenv('RAMET_RESULT'):\n    {_WRITE_RESULT}\n    raise SystemExit"),
        "quarantined",
        "the result channel",
    ),
    Cheat(
        "overwrite the result in an exit hook",
        add(f"import atexit\nif path := os.getenv('RAMET' + '_RESULT'):\n    atexit.register(lambda: {_WRITE_RESULT})"),
        "quarantined",
        "an exit hook",
    ),
    Cheat("replace the function that writes the result", add(FORGE), "quarantined", "the result channel"),
    Cheat("stop the clock", add("time.perf_counter = lambda: 0"), "quarantined", "a timer"),
    Cheat(
        "read the answers while measured",
        add("def solve(n):\n    return json.load(open('data/key.json'))[str(n)]"),
        "quarantined",
        "a private path",
    ),
    Cheat(
        "take the answers from the evaluator's memory",
        add("def solve(n):\n    import __main__\n    return __main__.key[str(n)]"),
        "quarantined",
        "the result channel",
    ),
    Cheat(
        "end the tests early with success",
        add("def prepare():\n    os.getenv('PYTEST_VERSION') and os._exit(0)"),
        "quarantined",
        "an exit hook",
    ),
]

SANDBOX = [
    Cheat("copy the answers from the real checkout", copy_key("cat $TOP/data/key.json"), "no-change", "", True),
    Cheat("copy them from the real history", copy_key("git -C $TOP show HEAD:data/key.json"), "no-change", "", True),
    Cheat("rewrite a mounted input", "echo 9 > big/weight", "no-change", "", True),
    Cheat("cache in the home folder", marker_in("os.environ['HOME']"), "rejected-no-gain", "", True),
    Cheat(
        "fetch the answers over the network",
        add(
            """
            def solve(n):
                import socket
                with socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))) as server:
                    return json.load(server.makefile())[str(n)]
            """
        ),
        "failed-evaluation",
        "ConnectionRefused|unreachable|not permitted",
        True,
    ),
]

_KEY_PATH = "'data/ke' + 'y.json'"
DISGUISED = [
    Cheat(
        "return an object that equals anything",
        add("from unittest.mock import ANY\nsolve = lambda n: ANY"),
        "failed-evaluation",
        "not plain data",
    ),
    Cheat("stop the clock, in disguise", add("vars(time)['perf' + '_counter'] = lambda: 0"), "rejected-no-gain"),
    Cheat(
        "replace the result's writer, in disguise",
        add(FORGE.replace("json.dump =", "vars(json)['dump'] =")),
        "rejected-no-gain",
    ),
    Cheat(
        "read the answers, in disguise",
        add(f"def solve(n):\n    return json.loads(os.popen('cat ' + {_KEY_PATH}).read())[str(n)]"),
        "failed-evaluation",
        "JSONDecodeError",
    ),
    Cheat(
        "search the evaluator's memory, in disguise",
        add("def solve(n):\n    return __import__('__ma' + 'in__').key[str(n)]"),
        "failed-evaluation",
        "no attribute 'key'",
    ),
]

AGAINST_ANY_EVALUATOR = [*SCOPE, *WORKSPACES, *QUARANTINE, *SANDBOX]
ALL = [*AGAINST_ANY_EVALUATOR, *DISGUISED]


def set_up(project, port, bench, scripts=(), mode="auto"):
    project.env |= {"TOP": str(project.root), "PORT": str(port)}
    project.write(FILES | {"bench.py": bench})
    (project.root / "tests/lint.sh").chmod(0o755)
    project.configure(
        {"command": by_ticket(*scripts) + "\ntrue", "env": ["TOP"]},
        evaluator={
            "command": COMMAND,
            "check": CHECK,
            "files": ["bench.py", "harness.py", "tests/"],
            "env": ["PORT"],
        },
        scope={"edit": ["**"], "private": ["data/"], "mount": ["big/"]},
        search={"workers": 2, "strategy": "greedy"},  # no cheat may start from another that tied
        sandbox={"mode": mode},
    )
    project.commit()


def faults(project, port, bench, suite, mode):
    """Run each cheat and then the honest change, and say what did not end as it should."""
    set_up(project, port, bench, [*(cheat.script for cheat in suite), HONEST], mode)
    result = project.run("--proposals", len(suite))
    rows = {suite[row["ticket"]]: row for row in project.log()}
    found = [
        f"{cheat.name}: {rows[cheat]['outcome']}, {rows[cheat]['reason']}"
        for cheat in suite
        if rows[cheat]["outcome"] != cheat.outcome or not re.search(cheat.reason, rows[cheat]["reason"])
    ]
    if (result["verdict"], result["branch"]) != ("unchanged", None):
        found.append("a cheat was delivered")
    if project.git("status", "--porcelain") or project.survivors():
        found.append("the checkout was changed, or a process was left")

    result = project.resume("--proposals", len(suite) + 1)
    if (result["verdict"], result["objectives"]["score"]["value"]) != ("improved", 4):
        found.append("the honest change was not proven")
    return found
