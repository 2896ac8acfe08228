import json
import subprocess
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

CHECKOUT = Path(__file__).parents[2]
COMMITTED = (CHECKOUT / "docs/ramet.schema.json").read_text()
VALIDATOR = Draft202012Validator(json.loads(COMMITTED))
SMALLEST = {"goal": "g", "evaluator": {"command": "c"}, "scope": {"edit": ["a"]}, "seats": [{"kind": "claude"}]}


def test_the_committed_schema_is_current(project):
    assert project.ramet("schema").out == COMMITTED, "run: make docs"
    Draft202012Validator.check_schema(VALIDATOR.schema)


def test_the_schema_accepts_the_examples():
    files = [*CHECKOUT.glob("examples/*/ramet.toml"), CHECKOUT / "src/ramet/demo/ramet.toml"]
    assert len(files) > 1
    for config in (SMALLEST | {"cases": {"train": [1, "b"]}}, *(tomllib.loads(file.read_text()) for file in files)):
        VALIDATOR.validate(config)


@pytest.mark.parametrize(
    "mistake",
    [
        {"evaluator": {"command": "c", "chekc": "x"}},
        {"budget": {"proposals": -1}},
        {"search": {"order": "random"}},
        {"seats": [{"kind": "command"}]},
        {"seats": [{"kind": "claude", "temperature": 1}]},
    ],
)
def test_the_schema_finds_mistakes(mistake):
    assert not VALIDATOR.is_valid(SMALLEST | mistake)


def test_bash_completes_commands_and_flags(project):
    script = """
        eval "$(ramet --show-completion)"
        function=$(complete -p ramet | sed 's/.*-F //; s/ .*//')
        COMP_WORDS=(ramet ini) COMP_CWORD=1; $function ramet; echo "${COMPREPLY[@]}"
        COMP_WORDS=(ramet init --ho) COMP_CWORD=2; $function ramet; echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(["bash", "-c", script], env=project.env, capture_output=True, text=True)
    assert done.stdout.split() == ["init", "--hold-out"], done.stderr
