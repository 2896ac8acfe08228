"""Skills as people write them: each is accepted, and keeps its bytes from `skill new --from` to `skill export`."""

import difflib
import json
import os
import zipfile

import pytest
import tomlkit

from ramet.recipes.skills.folder import label, read_skill
from support.agent_namespace import Namespace, needs_agents
from support.agent_project import inside, real_seat
from support.agent_server import AgentServer, Say, Shell
from support.project import by_ticket
from support.skill_project import OBEDIENT, skill_project, skill_text

PLAIN = "name: chores\ndescription: Does chores."
FAMILY = {"domain": "house", "focus": "chores", "language": "sh"}
DECK = "Split a deck at each --- line. Use for talks."


def with_front(front, body="Do it.\n\n---\n\nThen rest.  \n\n"):
    return f"---\n{front}\n---\n{body}"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "chores").mkdir()
    return tmp_path / "chores"


def write(folder, text, name="SKILL.md"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode(errors="surrogateescape"))
    return read_skill(folder)


def only_adds(before, after):
    return {tag for tag, *_ in difflib.SequenceMatcher(None, before, after, False).get_opcodes()} <= {"equal", "insert"}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(
    ("text", "description", "warning"),
    [
        (with_front(f"name: chores\ndescription: {DECK}\nlicense: MIT  # see below"), DECK, None),
        (with_front("name: chores\ndescription: >-\n  Does\n  chores."), "Does chores.", None),
        (with_front("name: 'chores'\ndescription: |\n  Does\n  ---\n  chores.\n"), "Does\n---\nchores.", None),
        (with_front(f"{PLAIN}\nmetadata:\n    version: 1.10 # ours\n\nlicense: MIT"), "Does chores.", None),
        (with_front(f"metadata: {{author: me}}\n{PLAIN}"), "Does chores.", None),
        (with_front(f"{PLAIN}\nmetadata: {{}}"), "Does chores.", None),
        (with_front(f"{PLAIN}\nmetadata:"), "Does chores.", None),
        (f"--- \n{PLAIN}\n---", "Does chores.", None),
        (with_front(f"{PLAIN}\nuser-invocable: false"), "Does chores.", "`user-invocable` is not a field"),
        (with_front(f"{PLAIN}\nargument-hint: [a] [b]"), "Does chores.", "`argument-hint` is not valid YAML"),
        (with_front(f"{PLAIN}\nallowed-tools: [Read, Bash]"), "Does chores.", "`allowed-tools` is not a single"),
        (with_front(f"{PLAIN}\nmetadata:\n  needs:\n    bins: [jq]"), "Does chores.", "`metadata.needs`"),
        (with_front("name: chores\ndescription: Use when: it is\n  dirty."), "Use when: it is dirty.", "valid YAML"),
        (with_front('name: chores\ndescription:\xa0"Say "hi"."'), 'Say "hi".', "`description` is not valid YAML"),
        (with_front(f"{PLAIN}\nname: chores"), "Does chores.", "`name` is given twice"),
        (with_front("description: Does chores."), "Does chores.", "Missing required field"),
        (with_front("name: chores"), "Do it.", "Missing required field"),
        (with_front("name: House Chores\ndescription: Does chores."), "Does chores.", "must be lowercase"),
        (with_front(f"name: chores\ndescription: {'x' * 1025}"), "x" * 1025, "exceeds 1024"),
        (with_front(f"{PLAIN} caf\udce9"), "Does chores. caf\ufffd", "not UTF-8"),
        ("\ufeff" + with_front(PLAIN), "Does chores.", "byte-order mark"),
    ],
    ids=lambda value: ascii(value)[:60],
)
def test_front_matter_is_read_and_labels_only_add_to_it(folder, text, description, warning, line_end):
    skill = write(folder, text.replace("\n", line_end))
    before = skill.main_file.read_bytes()
    assert skill.description == description
    assert warning in skill.warnings[0] if warning else skill.warnings == []

    label(folder, FAMILY)

    labelled = read_skill(folder)
    after = skill.main_file.read_bytes()
    assert labelled.metadata == {**skill.metadata, **FAMILY} and only_adds(before, after)
    assert (labelled.description, labelled.warnings) == (description, skill.warnings)
    assert after.count(b"\n") == after.count(line_end.encode())


@pytest.mark.parametrize(
    "content",
    [b"# Does chores.\n", with_front(f"{PLAIN}\nmetadata: [a]").encode(), with_front(PLAIN).encode("utf-16")],
    ids=["no-front-matter", "list", "utf-16"],
)
def test_a_skill_that_cannot_take_labels_is_loaded_and_left_alone(folder, content):
    skill = write(folder, content, "skill.md")
    assert skill.description == "Does chores." and len(skill.warnings) > 1
    label(folder, FAMILY)
    assert skill.main_file.read_bytes() == content


@pytest.mark.parametrize(
    ("body", "missing"),
    [
        ("```sh\npython scripts/release.py\n```", None),
        ("1. Then:\n\n   ~~~\n   [notes](NOTES.md) assets/a.png\n   ~~~", None),
        ("For instance:\n\n    python scripts/release.py", None),
        ("Run `scripts/release.py`, and write `[a](b.md)`.", None),
        ("<example>\nSee [the log](CHANGES.md) and scripts/release.py\n</example>", None),
        ("Link [it]({url}), [it](<references/a b.md>) and [it](${CLAUDE_SKILL_DIR}/references/a%20b.md#top).", None),
        ("Read `references/gone.md`.", "references/gone.md"),
        ("Read [this][1].\n\n[1]: gone.md", "gone.md"),
        ("Run scripts/__gone__.py first.", "scripts/__gone__.py"),
    ],
)
def test_only_a_file_that_is_meant_as_the_skills_own_is_missed(folder, body, missing):
    write(folder, skill_text(body))
    skill = write(folder, "More.", "references/a b.md")
    assert skill.warnings == ([f"SKILL.md mentions {missing}, which is not in the skill"] if missing else [])


def test_check_accepts_with_warnings_and_refuses_only_what_cannot_be_loaded(project):
    front = f"{PLAIN}\nargument-hint: [room]\nuser-invocable: true\ndisable-model-invocation: true"
    project.write({"chores/SKILL.md": "\ufeff" + with_front(front, "```\npython scripts/release.py\n```\n")})
    checked = project.ramet("skill", "check", "chores", "--json").json
    assert checked["valid"] and len(checked["warnings"]) == 4
    assert "warning: `argument-hint`" in project.ramet("skill", "check", "chores/SKILL.md").out
    assert "has no SKILL.md" in project.refused("skill", "check", ".")


def test_a_candidate_keeps_the_warnings_that_it_found_and_may_add_none(project):
    author = by_ticket(
        "sed -i '2i model: opus' chores/SKILL.md",
        "rm chores/scripts/mop.sh",
        "printf '$ touch done\\n```\\npython scripts/release.py\\n```\\n' >> chores/SKILL.md",
    )
    skill_project(project, {"train": ["sweep"]}, author)
    start = with_front(f"{PLAIN}\nargument-hint: [a] [b]", "See [this](gone.md).\n```\nsh scripts/mop.sh\n```\n")
    project.commit({"chores/SKILL.md": start, "chores/scripts/mop.sh": "true\n"})
    project.ramet("skill", "evolve", ".", "--proposals", 3)
    extra, loss, good = project.log()
    assert [row["outcome"] for row in (extra, loss, good)] == ["rejected-check", "rejected-check", "accepted"]
    assert "`model`" in extra["reason"] and "argument-hint" not in extra["reason"]
    assert "scripts/mop.sh" in loss["reason"]


def new_from(project, skill, author, family=FAMILY):
    """Make the project `made` from a skill, with three challenges. `author` is the script that proposes changes."""
    for id in "abc":
        project.write({f"own/{id}/task.md": "Do it.", f"own/{id}/tests/run.sh": "test -f done"})
    author = f"if grep -q 'Classify it'; then echo '{json.dumps([family])}' > ramet-answer.json; else {author}; fi"
    competitor = {"name": "user", "kind": "command", "role": "competitor", "command": OBEDIENT.replace("chores", "*")}
    tables = {"seats": [{"kind": "command", "command": author}, competitor], "proof": {"trim_runs": 0}}
    project.write({"settings.toml": tomlkit.dumps(tables).encode()})
    options = ("--from", skill, "--challenges", "own", "--config", "settings.toml", "--json")
    return project.ramet("skill", "new", "Split decks.", project.folder / "made", *options).json


def test_new_needs_no_classification_and_lets_a_failed_challenge_be_retested(project):
    text = "---\nname: decks\ndescription: Splits decks.\n---\nDo it.\n"
    project.write({"decks/SKILL.md": text})
    new_from(project, "decks", "true", family="no idea")
    made = project.folder / "made"
    assert (made / "decks/SKILL.md").read_text() == text
    assert tomlkit.loads((made / "ramet.toml").read_text())["objectives"][0]["perfect"] == 1


@pytest.mark.parametrize(
    ("description", "body"),
    [(DECK, "Do it.\n"), ("Releases.", "```sh\npython scripts/release.py\n```\n")],
    ids=["dashes", "example"],
)
def test_new_adds_only_the_family_to_a_skill(project, description, body):
    front = f"name: chores\ndescription: {description}\nlicense: MIT"
    project.write({"chores/SKILL.md": with_front(front, body).encode()})
    new = new_from(project, "chores", "true")
    front += "\nmetadata:\n  domain: house\n  focus: chores\n  language: sh"
    assert project.read("../made/chores/SKILL.md") == with_front(front, body)
    assert new["warnings"] == []


def test_a_skill_is_whole_after_new_evolve_and_export(project):
    source, made = project.folder / "dotfiles/deck", project.folder / "made"
    front = f"name: Deck\ndescription: {DECK}\nlicense: MIT\nargument-hint: [a] [b]\nmetadata:\n  language: Python 3"
    original = ("\ufeff" + with_front(front)).replace("\n", "\r\n").encode()
    files = {"skill.md": original, "assets/logo.png": b"\x89PNG\r\n\0\xff", "scripts/cut.sh": b"#!/bin/sh\r\n"}
    files |= {".gitignore": b".env\n", ".env": b"KEY=1\n", "../shared/style.md": b"Be brief.\n"}
    project.write({f"../dotfiles/deck/{name}": content for name, content in files.items()})
    (source / "scripts/cut.sh").chmod(0o555)
    (source / "shared").symlink_to("../shared")
    (source / "cut").symlink_to("scripts/cut.sh")
    (source / "self").symlink_to(".")
    (project.folder / "My [Deck]").symlink_to(source)

    new = new_from(project, "../My [Deck]", "echo '$ touch done' >> 'My [Deck]/skill.md'")
    assert new["classified"] == FAMILY | {"language": "Python 3"}
    [ignored] = [warning for warning in new["warnings"] if ".gitignore" in warning]
    assert "My [Deck]/.env" in ignored
    labelled = original.replace(b"Python 3\r\n", b"Python 3\r\n  domain: house\r\n  focus: chores\r\n")
    assert (made / "My [Deck]/skill.md").read_bytes() == labelled and (source / "skill.md").read_bytes() == original

    assert project.ramet("skill", "evolve", made, "--proposals", 1, "--json").json["candidate"] == "c0"
    project.ramet("skill", "export", made, project.notes, "c0")
    project.ramet("skill", "export", made, project.notes / "deck.zip", "c0")
    expected = {name: files[name] for name in ("assets/logo.png", "scripts/cut.sh")}
    expected |= {"skill.md": labelled + b"$ touch done\n", "shared/style.md": b"Be brief.\n", "cut": b"#!/bin/sh\r\n"}
    exported = project.notes / "My [Deck]"
    assert {name: (exported / name).read_bytes() for name in expected} == expected
    assert os.access(exported / "scripts/cut.sh", os.X_OK) and (exported / "cut").is_symlink()
    with zipfile.ZipFile(project.notes / "deck.zip") as archive:
        assert {name: archive.read(f"My [Deck]/{name}") for name in expected} == expected
        assert archive.getinfo("My [Deck]/scripts/cut.sh").external_attr >> 16 & 0o100


@needs_agents
def test_claude_code_is_given_a_skill_that_only_a_user_may_call(project):
    rule = "Make the file named done."
    script = [lambda request: Shell("touch done") if rule in request.text else Say("How?"), Say("Done.")]
    with Namespace() as namespace, AgentServer(namespace, script) as server:
        competitor = real_seat("claude", server)
        skill_project(project, {"train": ["sweep"]}, competitor=competitor, objectives=("tests", "loaded"))
        project.commit({"chores/SKILL.md": with_front(f"{PLAIN}\ndisable-model-invocation: yes", rule)})
        result = project.ramet("skill", "evolve", ".", "--json", **inside(namespace, project)).json
    assert {name: row["baseline"] for name, row in result["objectives"].items()} == {"tests": 1, "loaded": 1}
    assert "Do the chore sweep." in server.requests[-1].text
