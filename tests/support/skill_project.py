"""A skill project whose competitor is a shell script: it runs the lines of the skill that start with `$ `."""

import tomlkit

OBEDIENT = """
read task
sed -n 's/^\\$ //p' .agents/skills/chores/SKILL.md 2>/dev/null | sh
echo '{"summary": "done", "cost_usd": 0.01}'
"""


def skill_text(body="Do the chore.", name="chores"):
    return f"---\nname: {name}\ndescription: Does chores.\n---\n\n{body}\n"


def skill_project(project, cases, author="true", competitor=OBEDIENT, objectives=("tests",), **tables):
    """Each challenge passes if the file `done` exists. `competitor` is a script, or a seat's settings."""
    reach = {"env": ["NOTES"], "writable": [str(project.notes)]}
    if isinstance(competitor, str):
        competitor = {"kind": "command", "command": competitor, **reach}
    config = {
        "goal": "Do chores.",
        "skill": {"folder": "chores", **tables.pop("skill", {})},
        "evaluator": {"command": "sh tests/run.sh", "check": "ramet skill check chores"},
        "objectives": [{"name": name, "direction": "min" if name == "tokens" else "max"} for name in objectives],
        "cases": cases,
        "scope": {"edit": ["/chores/**"], "private": ["/challenges/"]},
        "seats": [
            {"name": "author", "kind": "command", "command": author, "attempts": 1},
            {"name": "competitor", "role": "competitor", **competitor},
            *tables.pop("seats", []),
        ],
        "budget": {"proposals": 0},
        "search": {"workers": 1},
        "proof": {"trim_runs": 0},
    }
    files = {"ramet.toml": tomlkit.dumps(config | tables).encode(), "chores/SKILL.md": skill_text()}
    for id in (id for ids in cases.values() for id in ids):
        files[f"challenges/{id}/task.md"] = f"Do the chore {id}.\n"
        files[f"challenges/{id}/tests/run.sh"] = "# HIDDEN-MARK\ntest -f done\n"
    project.commit(files)
