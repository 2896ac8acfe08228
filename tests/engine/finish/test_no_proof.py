"""`run --no-proof` only searches, and `prove` with no id proves its leader later."""

from support.project import by_ticket


def test_the_proof_is_left_for_prove(project):
    project.simple(by_ticket("echo 0 > src/a.txt", "echo 5 > src/a.txt"))
    assert project.run("--no-proof")["verdict"] == "unchanged"
    assert "nothing to prove" in project.refused("prove")

    ran = project.ramet("resume", "--proposals", 2)
    result = project.status()
    assert (result["verdict"], result["candidate"], result["proof"], result["branch"]) == ("unproven", "c1", None, None)
    assert "no proof has run" in ran.out and "ramet prove" in ran.out
    report = project.ramet("report", "--markdown").out
    assert "no proof has run" in report and "```diff\n" in report and "Repeat the proof" not in report
    assert not list(project.run_folder.glob("jobs/proof-*"))

    assert project.ramet("prove", "--json").json["verdict"] == "improved"
    result = project.status()
    assert (result["verdict"], result["branch"]) == ("improved", f"ramet/{result['run']}")
    assert project.git("show", f"{result['branch']}:src/a.txt") == "5"


def test_the_search_may_spend_what_the_proof_would_have_taken(project):
    project.simple("echo 1 > src/$RAMET_TICKET.txt", budget={"proposals": None, "evaluations": 12})
    result = project.run("--no-proof")
    assert result["spent"]["proposals"] >= 5 and result["spent"]["evaluations"] <= 12
