"""Growing a finished run of `Project.simple` by many candidates, through the journal's own events."""

import random
from contextlib import closing

from ramet.journal.log import Journal
from ramet.records import events
from ramet.records.measurement import WHOLE, CaseResult, Measurement
from ramet.records.outcome import Attempt, Outcome, Rejection
from ramet.records.seat import Authored, Usage
from ramet.records.steps import Call, Gate
from ramet.records.ticket import Ticket

_WORKERS = 8


def extend(run, count):
    state, rng = run.state(), random.Random(0)
    leader = state.lineage.candidates[state.lineage.leader]
    first, real = state.lineage.proposals, leader.outcome
    lead, best, generation, waiting = leader.id, leader.metrics["score"], leader.generation, []
    with closing(Journal(run.journal)) as journal:
        journal.append(state.launched)
        for number in range(first, first + count + _WORKERS):
            if len(waiting) == _WORKERS or (waiting and number >= first + count):
                ticket, score = waiting.pop(0), best + rng.gauss(-1.6, 1)
                outcome = _work(journal, ticket, real, score, best, rng)
                if outcome.status == "accepted":
                    lead, best, generation = ticket.id, score, ticket.generation
                journal.append(events.TicketSettled(ticket.id, outcome, lead))
            if number < first + count:
                id = f"c{number}"
                waiting.append(Ticket(id, id, "mutate", (lead,), lead, generation + 1, number, 0, number, "seat0"))
                journal.append(events.TicketDrawn(waiting[-1]))
        # The scores are invented, so a real run of the leader would not confirm them.
        id = f"v{state.lineage.drawn['confirm']}"
        journal.append(events.TicketDrawn(Ticket(id, lead, "confirm", (lead,), lead, generation, 0, 0)))
        journal.append(events.TicketSettled(id, Outcome("measured"), lead))
        journal.append(events.SearchEnded("proposals"))
        journal.append(events.RunEnded("finished"))


def _work(journal, ticket, real, score, best, rng):
    tree, summary = f"{rng.getrandbits(160):040x}", f"Rework step {ticket.number} so that it reuses the earlier result"
    authored = Authored(summary=summary, usage=Usage(9000, 0, 0, 700, rng.uniform(0.01, 0.1)))
    journal.append(events.CallReserved(ticket.id, "attempt-0", ticket.seat, 0.1))
    journal.append(events.StepDone(ticket.id, "attempt-0", Call(ticket.seat, authored, tree, seconds=30)))
    failed = rng.random() < 0.2
    journal.append(events.StepDone(ticket.id, "gate-0", Gate("check", "2 tests failed") if failed else Gate()))
    if failed:
        rejection = Rejection("rejected-check", "check", "`check` exited with 1: 2 tests failed")
        return Outcome(rejection.status, rejection.reason, (Attempt(summary, tree=tree, rejection=rejection),), tree)
    metrics = {"score": score}
    for seed in range(3):
        step = Measurement(tree, "train", seed, cases={WHOLE: CaseResult(metrics)}, seconds=2, evaluations=1)
        journal.append(events.StepDone(ticket.id, f"race-{seed}", step))
    status, reason = "accepted" if score > best else "rejected-no-gain", f"score {best:.4g} -> {score:.4g}"
    measured = {"scores": {WHOLE: metrics}, "samples": (metrics,) * 3, "gained": score > best}
    return Outcome(status, reason, (Attempt(summary, tree=tree),), real.tree, real.commit, **measured)
