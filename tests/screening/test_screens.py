"""Scope, quarantine and held-out cases, beyond what the suite of cheats shows."""

from support.project import await_note, by_ticket, wait_for


def test_scope_is_judged_on_the_final_diff(project):
    tickets = {
        "echo >> README; git checkout README; echo '# 0' >> src/a.txt": None,
        "git mv src/b.txt b.txt": "b.txt is outside",
        "git mv README src/README": "README is outside",
        "rm README": "README is outside",
        "chmod +x README": "README is outside",
        "echo 9 > src/api.txt": "src/api.txt is protected",
        "echo 9 > src/API.txt": "is protected",
        "echo 9 > src/A.txt": "differs from src/a.txt only in letter case",
        "mkdir src/x src/X; touch src/x/1 src/X/2": "only in letter case",
        "ln -s ../../elsewhere src/link": "leaves the tree",
        "ln -s .. src/link": "is a link",
        "echo 'a.txt' > src/.gitignore": "changes how git treats other files",
        "git init -q src/sub; git -C src/sub -c user.name=a -c user.email=a@b commit -qm x --allow-empty": "nested",
        "echo 'goal = 1' > src/ramet.toml": "is private",
        'echo "# $API_KEY" > src/key.txt': "holds a key",
        "mkdir src/new; mkfifo src/new/.gitignore": "src/new/.gitignore is a named pipe",
        "rm src/b.txt; mkfifo src/b.txt": "git cannot store",
        "seq 5001 | (cd src; xargs touch)": "5001 files changed, and the limit is 5000",
        "ln -s b.txt src/link; chmod +x src/b.txt": None,
    }
    project.simple(
        {"command": by_ticket(*tickets), "env": ["API_KEY"]},
        {"README": "", "src/b.txt": "0\n", "src/api.txt": "0\n"},
        scope={"protect": ["src/api.txt"]},
        budget={"proposals": len(tickets)},
    )
    project.run(env={"API_KEY": "made-up-for-this-test"})
    for (script, objection), row in zip(tickets.items(), project.log(), strict=True):
        assert row["outcome"] == ("rejected-scope" if objection else "stepping-stone"), script
        assert (objection or "") in row["reason"], script


def test_agents_settings_and_instructions_change_only_where_they_are_named(project):
    refused = [".claude/settings.json", ".gemini/settings.json", "src/claude.md", ".mcp.json"]
    refused += [".agents/skills/new/SKILL.md", ".codex/config.toml", "opencode.json", "GEMINI.md"]
    named = ["AGENTS.md", ".claude/skills/own/SKILL.md", "prompts/context.md"]
    scripts = [
        "; ".join(f"mkdir -p $(dirname {path}); echo x >> {path}" for path in paths) for paths in (refused, named)
    ]
    scope = {"edit": ["**", "AGENTS.md", ".claude/skills/own/**"]}
    project.simple(by_ticket(*scripts), {"GEMINI.md": "Be brief."}, scope=scope, budget={"proposals": 2})
    project.run()
    first, second = project.log()
    assert first["reason"].count("settings or instructions for coding agents") == len(refused)
    assert (first["outcome"], second["outcome"]) == ("rejected-scope", "stepping-stone")


def test_a_quarantined_change_is_measured_only_once_released(project):
    seat = "echo >> $NOTES/calls; printf '5\\n# atexit\\n' > src/a.txt"
    project.simple(seat, evaluator={"command": "cat src/a.txt >> $NOTES/measured; sh eval.sh", "files": ["eval.sh"]})
    ran = project.ramet("run")
    assert project.outcomes() == {"c0": "quarantined"} and "5" not in project.noted("measured")
    assert "ramet release" in ran.out + ran.err
    assert "c7" in project.refused("release", "c7")

    project.ramet("release", "c0")
    result = project.resume()
    assert (result["verdict"], result["spent"]["proposals"], len(project.noted("calls"))) == ("improved", 1, 1)
    assert "# atexit" in project.git("show", f"{result['branch']}:src/a.txt")
    assert "not in quarantine" in project.refused("release", "c0")


def test_a_live_run_takes_up_a_release_and_old_mentions_are_not_held_against_a_change(project):
    seat = by_ticket(
        "printf '5\\n# sys.exit\\n' >> src/a.txt", f"touch $NOTES/busy; {await_note('go')}; echo -1 >> src/a.txt"
    )
    project.simple(seat, {"src/a.txt": "1\n# atexit\n"}, budget={"proposals": 2})
    child = project.spawn("run", "--json")
    wait_for((project.notes / "busy").exists)
    assert project.ramet("release", "c0", "--json").json["live"]
    (project.notes / "go").touch()
    assert project.finish(child).json["objectives"]["score"]["value"] == 6
    assert project.outcomes()["c1"] == "rejected-no-gain"


def test_a_table_of_the_visible_cases_claims_nothing(project):
    evaluator = """
        import json, os
        known = open("src/table").read().split()
        rows = {id: {"score": float(id[-1] in known)} for id in json.load(open(os.environ["RAMET_CASES"]))}
        json.dump({"cases": rows}, open(os.environ["RAMET_RESULT"], "w"))
    """
    cases = {"train": ["case-0", "case-a", "case-b", "case-c"], "test": [f"case-{c}" for c in "stuvwxyz"]}
    project.simple(
        "cat > $NOTES/prompt; echo 0 a b c > src/table",
        {"bench.py": evaluator, "src/table": "0"},
        evaluator={"command": "python -S bench.py"},
        cases=cases,
    )
    result = project.run()
    score = result["objectives"]["score"]
    assert (result["verdict"], result["branch"]) == ("unproven", None)
    assert (score["search"]["value"], score["value"]) == (1, 0)
    assert not any(id in line for id in cases["test"] for line in project.noted("prompt"))


def test_a_repeated_change_is_not_measured_and_the_seat_hears_why(project):
    seat = {"command": "cat > $NOTES/prompt$RAMET_TICKET$RAMET_ATTEMPT; echo 0 > src/a.txt", "attempts": 2}
    evaluator = {"command": "cat src/a.txt >> $NOTES/measured; sh eval.sh", "files": ["eval.sh"]}
    project.simple(seat, evaluator=evaluator, budget={"proposals": 2})
    project.run()
    assert project.noted("measured").count("0") == 1
    assert any("same change as c0" in line and "no-gain" in line for line in project.noted("prompt11"))
