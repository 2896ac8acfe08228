import json
import shlex
import sys
import tomllib

from support.dialogue import converse
from support.model_server import ModelServer

SIZE = 'from shrink import TEXT\nimport json, os\njson.dump({"size": len(TEXT)}, open(os.environ["RAMET_RESULT"], "w"))'
SHRINK = {"shrink.py": "TEXT = 'a   b'\n"}


def config(project):
    return tomllib.loads(project.read("ramet.toml"))


def talk(project, *answers, flags=()):
    command = [sys.executable, "-P", "-m", "ramet", "init", *flags]
    return converse(command, answers, cwd=project.root, env=project.env)


def install_agent(project, name):
    """It notes any start, and is found before a real one."""
    (folder := project.folder / "bin").mkdir()
    (folder / name).write_text(f"#!/bin/sh\necho started >> {project.notes}/agent\n")
    (folder / name).chmod(0o755)
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


def test_in_a_terminal_it_asks_only_what_the_files_do_not_say(project):
    install_agent(project, "codex")
    files = {"Makefile": "all:\ncheck:\n\tsh lib/a.c\n", "lib/a.c": ":\n", "bench.sh": "sh lib/a.c\n", "big.txt": ""}
    project.commit(files)
    code, shown = talk(
        project,
        ("What should get better?", "Make it faster."),
        ("Who should write the changes?", ""),
        ("Who should write the changes?", "command:true"),
        ("Enter for none", "sh bench.sh big.txt"),
    )
    assert code == 0 and "Ready." in shown, shown
    assert "codex" in shown.partition("Installed seats:")[2] and not project.noted("agent")
    written = config(project)
    assert written["cases"] == {"train": ["sh bench.sh"], "test": ["sh bench.sh big.txt"]}
    assert written["scope"] == {"edit": ["lib/**"], "private": ["/big.txt"]}
    assert (written["evaluator"]["build"], written["evaluator"]["check"]) == ("make", "make check")
    assert len(project.read("ramet.toml").splitlines()) < 30 and project.git("status", "--short") == "?? ramet.toml"


def test_in_a_terminal_it_takes_an_evaluator_of_the_users_own(project):
    project.commit({"prompt.txt": "hello\n"})
    code, shown = talk(
        project,
        ("What should get better?", "A shorter prompt."),
        ("Choose", "9"),
        ("Choose", "s"),
        ("Its command", "cat *.txt | wc"),
        ("Its format", "numbers"),
        ("What it reports", "bytes:min"),
        ("Which paths may change?", "prompt.txt"),
        ("No tests were found", ""),
        ("Who should write the changes?", "command:echo hi > prompt.txt"),
        ("Another command for `evaluator.command`", "cat *.txt | wc -c"),
    )
    assert code == 0, shown
    assert project.run("--proposals", 1)["objectives"]["bytes"]["gain"] == 3


def test_without_a_terminal_it_names_the_flags_and_picks_no_seat(project):
    install_agent(project, "claude")
    project.commit({"notes.txt": ""})
    said = project.refused("init")
    assert all(flag in said for flag in ("--goal", "--time", "--edit", "--seat KIND[:MODEL] (installed: claude"))
    known = ("init", "--goal", "g", "--edit", "notes.txt")
    assert "Give one of them" in project.refused(*known, "--time", "true", "--draft")
    assert "Did you mean `claude`?" in project.refused(*known, "--time", "true", "--seat", "claud")
    assert not (project.root / "ramet.toml").exists() and not project.noted("agent")

    assert "ramet init --force" in project.refused(*known, "--time", "false", "--seat", "command:true")
    assert "exists already" in project.refused("init") and config(project)["evaluator"]["command"] == "false"


def test_helix_toml_is_converted_and_the_rest_is_named(project):
    helix = """\
        objective = "Raise it."
        seed = "."
        passthrough_env = ["NOTES"]
        env = {MODE = "two words", API_KEY = "sk-0123456789"}
        [evaluator]
        command = "sh judge.sh $HOME"
        score_parser = "helix_result"
        protected_files = ["data/"]
        extra_commands = ["ruff check"]
        [seedless]
        train_path = "data/train.jsonl"
        [evolution]
        max_generations = 3
        num_parallel_proposals = 2
        minibatch_size = 2
        frontier_type = "cartesian"
        perfect_score_threshold = 9
        [agent]
        backend = "codex"
        [sandbox]
        image = "mine"
    """
    judge = """\
        [ "$MODE/$1" = 'two words/$HOME' ] || exit 1
        echo "HELIX_RESULT=[$(echo $HELIX_INSTANCE_IDS | sed "s/[0-9]/$(cat value)/g")]"
    """
    project.commit({"helix.toml": helix, "judge.sh": judge, "value": "1\n", "data/train.jsonl": "{}\n{}\n\n{}\n"})
    said = project.ramet("init", "--seat", "command:echo 2 > value").out
    left_out = "env.API_KEY, evaluator.extra_commands, evolution.frontier_type, agent.backend, sandbox.image"
    assert left_out in said and "evaluator.extra_commands" in project.read("ramet.toml")
    assert "sk-0123456789" not in said + project.read("ramet.toml")
    written = config(project)
    assert written["cases"] == {split: [f"{split}/{n}" for n in range(3)] for split in ("train", "val")}
    assert (written["budget"], written["search"]) == ({"proposals": 6}, {"workers": 2, "minibatch": 2})
    assert written["scope"] == {"edit": ["**"], "protect": ["/data"], "private": ["/helix.toml", "/judge.sh"]}
    assert written["objectives"][0]["perfect"] == 9
    assert project.run("--proposals", 1)["verdict"] == "improved"


def answer(script):
    return json.dumps({"format": "ramet", "objective": "size", "direction": "min", "script": script})


def test_a_model_drafts_the_evaluator_and_the_search_uses_it(project):
    project.commit(SHRINK)
    edit = "<<<<<<< FILE shrink.py\nTEXT = 'a b'\n>>>>>>> END\n"
    with ModelServer(f'Not {{"this": 1}}, but:\n```json\n{answer(SIZE)}\n```', edit) as server:
        flags = ("--goal", "Shorter text.", "--seat", "model:scripted", "--base-url", server.url("openai"))
        said = project.ramet("init", *flags, "--draft").out
        (question,) = server.requests
        assert "Shorter text." in question.turns[-1] and "TEXT = 'a   b'" in question.turns[-1]
        assert SIZE in said and project.read("ramet_evaluator.py") == SIZE + "\n"
        assert project.run("--proposals", 1)["objectives"]["size"]["gain"] == 2


def test_an_agents_draft_is_shown_first_and_then_tested(project):
    project.commit(SHRINK)
    blind = answer(SIZE.replace("from shrink import TEXT", "TEXT = ''"))
    seat = f"command:echo spoilt > shrink.py; printf %s {shlex.quote(blind)} > ramet-answer.json"
    flags = ("--goal", "Shorter text.", "--seat", seat, "--check", "", "--draft")
    code, shown = talk(project, ("Run it?", "no"), flags=flags)
    assert code == 2 and "TEXT = ''" in shown.partition("Run it?")[0]
    assert project.git("status", "--short") == "?? ramet_evaluator.py"

    (project.root / "ramet_evaluator.py").unlink()
    assert "With every editable file broken" in project.refused("init", *flags)
