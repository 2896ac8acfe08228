"""What seats are told: findings, evidence, memory and templates."""

import json
import re

from ramet.briefing.brief import Exhibit, Facts, write_brief
from ramet.briefing.findings import Finding, TrainResult
from ramet.briefing.memory import Memory
from ramet.briefing.templating import Templates
from ramet.config.load import build_config
from ramet.records.seat import Tried
from ramet.records.ticket import Ticket
from support.model_server import ModelServer
from support.project import await_note, needs_sandbox, wait_for

RAISE = "echo $((RAMET_TICKET + 2)) > src/a.txt"
SAYING = """; echo "{\\"summary\\": \\"idea $RAMET_TICKET\\"}\""""
COPY_EVIDENCE = """cat > $NOTES/brief$RAMET_TICKET-$RAMET_ATTEMPT
    index=$(grep '/index.md$' $NOTES/brief$RAMET_TICKET-$RAMET_ATTEMPT)
    cp -r "${index%/*}" $NOTES/evidence$RAMET_TICKET-$RAMET_ATTEMPT
    """
FEEDBACK = """\
import json, os
value, rows = float(open("src/a.txt").read().split()[0]), {}
held_out = os.environ["RAMET_SPLIT"] != "train"
for case in json.load(open(os.environ["RAMET_CASES"])):
    print("running", case, "MARKER log" * held_out)
    feedback = "KeyError: 'unit'" if case == "crash" else f"the tone is rude in reply {len(rows)}"
    rows[case] = {"score": value + 0.7319 * held_out, "feedback": "MARKER feedback" if held_out else feedback}
    assert not (held_out and value == 4), "MARKER crash"
json.dump({"cases": rows}, open(os.environ["RAMET_RESULT"], "w"))
"""
WITH_CASES = {
    "evaluator": {"command": "python3 -S feedback.py", "files": ["feedback.py"]},
    "cases": {"train": ["crash", "rude1", "rude2"], "val": ["MARKER-val"], "test": ["MARKER-test"]},
}


def advisor(server, name="model"):
    return {"kind": "model", "name": name, "role": "advisor", "model": name, "base_url": server.url()}


def finding(claim, evidence, area="prompts"):
    return {"area": area, "claim": claim, "evidence": evidence, "action": "Act.", "confidence": 0.5}


def findings_in(prompt):
    return prompt.partition("## Findings")[2].partition("\n## ")[0]


def test_nothing_held_out_reaches_a_brief_finding_memory_or_evidence_file(project):
    seat = COPY_EVIDENCE + "echo $(echo 2 0 4 3 | cut -d' ' -f$((RAMET_TICKET + 1))) > src/a.txt" + SAYING
    with ModelServer("[]") as server:
        tables = WITH_CASES | {"brief": {"analysts": ["model"]}, "budget": {"proposals": 4}}
        project.simple(files={"feedback.py": FEEDBACK}, seats=[seat, advisor(server)], **tables)
        project.run()
    assert list(project.outcomes().values()) == ["accepted", "rejected-no-gain", "failed-evaluation", "accepted"]
    files = [
        path for top in (project.notes, project.root / ".ramet/memory") for path in top.rglob("*") if path.is_file()
    ]
    seen = {str(path): path.read_text() for path in files} | {"asked": str([r.turns for r in server.requests])}
    assert not [name for name, text in seen.items() if re.search(r"MARKER|\.73", text)]

    evidence = project.notes / "evidence3-0"
    assert all(f"`c{n}/`" in (evidence / "index.md").read_text() for n in range(3))
    assert (
        "+4" in (evidence / "c2/attempt-0.patch").read_text() and "idea 2" in (evidence / "c2/outcome.md").read_text()
    )
    assert "running rude1" in next((evidence / "parent").iterdir()).read_text()
    assert "idea 2" in (project.root / ".ramet/memory/general.md").read_text()


@needs_sandbox
def test_the_evidence_is_read_only(project):
    project.simple("index=$(grep '/index.md$'); test -r $index && ! rm -f $index && echo 2 > src/a.txt")
    assert project.run()["verdict"] == "improved"


def test_findings_are_typed_fused_and_sliced(project):
    reports = {
        "one": [finding("The persona is too blunt.", "tone is rude"), finding("Invented.", "not in the evidence")],
        "two": [
            finding("A blunt persona sets it.", "is rude"),
            finding("Retries leak stack text.", "rude", "mechanics"),
        ],
    }
    with ModelServer(lambda request: f"Here:\n```json\n{json.dumps(reports[request.body['model']])}\n```") as server:
        seats = ["true", *({"command": "true", "slice": name} for name in ("mechanics", "prompts"))]
        seats += [advisor(server, name) for name in reports]
        tables = WITH_CASES | {"brief": {"analysts": [*reports]}, "budget": {"proposals": 3}}
        project.simple(files={"feedback.py": FEEDBACK}, seats=seats, **tables)
        project.run()
    assert len(server.requests) == 2 and server.requests[0].turns == server.requests[1].turns

    everything, mechanics, prompts = (project.prompt(f"c{n}") for n in range(3))
    assert "1 of 3 train cases (crash) ended in an error. (mechanics" in mechanics
    assert everything.count("KeyError") == 1
    assert "2 of 3 train cases (rude1, rude2) got feedback of the same form. (prompts" in everything
    assert findings_in(everything).count("persona") == 1 and "confidence 0.8)" in everything
    assert "Invented" not in everything
    assert "Retries leak stack text. (mechanics, confidence 0.5; a rival explanation" in everything
    assert "KeyError" in findings_in(mechanics) and "(prompts" not in mechanics
    assert "persona" in findings_in(prompts) and "KeyError" not in prompts
    assert all("## Rules" in prompt and "/index.md" in prompt for prompt in (mechanics, prompts))


def test_a_timed_python_evaluator_is_profiled_for_the_brief(project):
    files = {"src/m.py": "def grind():\n    return sum(i for i in range(600_000))\n"}
    project.simple("true", files, evaluator={"format": "time", "command": "python3 -c 'import src.m as m; m.grind()'"})
    project.run()
    prompt = project.prompt("c0")
    assert "% `grind` (src/m.py:1)" in prompt and "## Findings" not in prompt and "evaluation took" not in prompt


def test_memory_is_kept_across_runs_and_the_user_can_edit_it(project):
    seat = f"touch $NOTES/started; {await_note('go')}; echo $((2 - RAMET_TICKET * 2)) > src/a.txt{SAYING}"
    project.simple(seat, budget={"proposals": 2})
    (project.notes / "go").touch()
    project.run()
    page = project.root / ".ramet/memory/general.md"
    worked, _, failed = page.read_text().partition("## What was worse")
    assert "idea 0" in worked and "score 1 -> 2" in worked and "idea 1" in failed and "score 2 -> 0" in failed

    for name in ("go", "started"):
        (project.notes / name).unlink()
    child = project.spawn("run")
    wait_for((project.notes / "started").exists)
    edited = page.read_text().replace(
        "## Directions\n", "## Directions\n\nNever use threads.\n\n## Mine\n\nKeep this.\n"
    )
    page.write_bytes(edited.replace("\n", "\r\n").encode("utf-8-sig"))
    (project.notes / "go").touch()
    project.finish(child)
    assert "idea 1" in project.prompt("c0") and "Never use threads." in project.prompt("c1")
    assert "Keep this." in page.read_text() and page.read_text().count("idea 1") == 1

    project.configure(seat, search={"memory": False}, budget={"proposals": 2})
    project.run()
    assert not re.search(r"idea \d", project.prompt("c1"))
    project.ramet("clean")
    assert page.exists()


def test_a_model_seat_condenses_a_long_memory(project):
    with ModelServer("Lessons:\n- Small numbers never help.") as server:
        project.simple(seats=[RAISE + SAYING, advisor(server)], budget={"proposals": 2})
        notes = "".join(f"- old idea {n} (rejected-no-gain)\n" for n in range(22))
        project.write({".ramet/memory/general.md": f"## Directions\n\nBe bold.\n\n## What failed\n\n{notes}"})
        project.run()
    assert len(server.requests) == 1 and "old idea 0" in server.requests[0].turns[0]
    prompt = project.prompt("c1")
    assert "Small numbers never help." in prompt and "Be bold." in prompt and "old idea 0" not in prompt


def test_a_user_can_replace_a_template(project):
    mine = "prompts/tasks/mutate.md.jinja"
    project.simple(
        "true", {mine: "Think like {{ seat.name }}.\n"}, brief={"templates": "prompts"}, goal="Say {{ 6 * 7 }}"
    )
    project.run()
    assert all(part in project.prompt("c0") for part in ("Think like seat0.", "Say {{ 6 * 7 }}", "## Rules"))
    for content, words in (("{% if %}", "mutate.md.jinja, line 1"), ("{{ sead }}", "'sead' is undefined")):
        project.write({mine: content})
        assert words in project.refused()
    project.write({"prompts/rulez.md.jinja": ""})
    assert "Did you mean `rules.md.jinja`" in project.refused()
    project.configure({"command": "true", "brief_chars": 2000}, goal="long " * 500)
    assert "Raise its `brief_chars`" in project.refused()


def test_a_run_keeps_each_brief_within_its_budget(project):
    seat = """seq 3000 > src/b.md; echo $RAMET_TICKET >> src/b.md; touch stray
        echo "{\\"summary\\": \\"$RAMET_TICKET $(seq -s ' ' 400)\\"}\""""
    project.simple({"command": seat, "attempts": 2, "brief_chars": 3000}, budget={"proposals": 6})
    project.run()
    for prompt in (project.prompt(f"c{n}", 1) for n in range(6)):
        assert len(prompt) <= 3000 and "stray is outside" in prompt and "## Rules" in prompt


def test_after_2000_proposals_memory_and_brief_are_bounded(tmp_path):
    memory, long = Memory(tmp_path), "word " * 2000
    for number in range(2000):
        memory.note(
            "target", f"idea {number} {long[:400]}", long[:400], ("worked", "too small to tell", "wrong")[number % 3]
        )
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.md")) < 25_000
    results = [TrainResult(f"case{n}", {"score": 1}, long) for n in range(50)]
    tried = [Tried(long, "rejected-check", long, patch=long)] * 2000
    facts = Facts(results, long, [Finding("prompts", long, long, long, 1)] * 99, tried, memory.recall("target"))
    facts = Facts(**vars(facts) | {"earlier_parents": [Exhibit("p0", long, results)] * 3})
    for budget in (2500, 10_000, 40_000):
        settings = {"goal": "Win.", "evaluator": {"command": "x"}, "scope": {"edit": ["*"]}}
        config = build_config(settings, {"seats": [{"kind": "command", "brief_chars": budget}]}, "test")
        ticket = Ticket("c2000", "c2000", "mutate", ("c1",), "c1", 9, 0, 2000, number=2000, seat="command")
        text = write_brief(Templates(None), config, ticket, facts, tried[:2], 0).text
        assert len(text) <= budget and "Win." in text and "## Rules" in text and "\n[cut]\n" not in text
    assert "idea 1998" in text
