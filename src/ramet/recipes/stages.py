"""The entry points that start, resume, examine or prove a run, and the order of a run's stages."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from ramet.config.table import suggest
from ramet.engine import runs
from ramet.engine.coordinator.assembly import assembly_need
from ramet.engine.coordinator.endings import refuse_unless_a_candidate_fits
from ramet.engine.finish.branch import Branch, write_branch
from ramet.engine.finish.rebase.plan import RebaseRequest, plan_rebase
from ramet.engine.observer import Observer
from ramet.engine.session import Session
from ramet.engine.start.new_run import Invocation, read_source
from ramet.engine.start.suggest_targets import Suggestion
from ramet.engine.steering import require_a_search
from ramet.journal.home import Home, RunFolder
from ramet.journal.state import RunState
from ramet.recipes.dimensions import DimensionScheduler
from ramet.recipes.skills.recipe import SkillRecipe
from ramet.records import events
from ramet.records.errors import SetupError
from ramet.records.steps import Profile
from ramet.records.ticket import BASELINE
from ramet.targets.languages import language_of
from ramet.tracing import traced
from ramet.views.lookup import measured_id
from ramet.views.rebase import base_name, left_out
from ramet.workspace.delivery.branches import require_new_name
from ramet.workspace.git.repository import Repository


@traced("run")
def start(invocation: Invocation, observer: Observer) -> None:
    with runs.new_session(invocation, observer, SkillRecipe(), keep=True) as session:
        _carry_out(session, invocation)


@traced("run")
def resume(invocation: Invocation, observer: Observer) -> None:
    if "budget.proposals" in invocation.overrides or "budget.minutes" in invocation.overrides:
        require_a_search(Home(Repository.around(invocation.folder).top).find(invocation.run).state())
    with runs.resumed_session(invocation, observer, SkillRecipe(), with_seats=True) as session:
        _carry_out(session, invocation)


def examine(
    invocation: Invocation, observer: Observer, *, profile: bool = False, then: Callable[[Session], None] | None = None
) -> Profile | None:
    """Run only the preflight, in a temporary run. Raises SetupError if the budget cannot cover one candidate.

    With `profile`, return the baseline's profile, if briefs will have one. `then` is called after the checks.
    """
    with trial_session(invocation, observer, as_doctor=True) as session:
        refuse_unless_a_candidate_fits(session.state)
        if then:
            then(session)
        return session.profile() if profile else None


def propose_targets(invocation: Invocation, observer: Observer, seat: str | None) -> list[Suggestion]:
    with trial_session(invocation, observer, seat) as session:
        return session.propose_targets(seat)


@contextmanager
def trial_session(
    invocation: Invocation, observer: Observer, seat: str | None = None, *, as_doctor: bool = False
) -> Iterator[Session]:
    """Open a temporary run with a measured baseline, in which `seat` can be asked a question."""
    names = [each.name for each in read_source(Repository.around(invocation.folder), invocation).config.seats]
    if seat is not None and seat not in names:
        raise SetupError(f"There is no seat {seat!r}.", suggest(seat, names))
    with runs.new_session(invocation, observer, SkillRecipe(), keep=False) as session:
        if not session.files.editable:
            raise SetupError("There is no code to measure yet.", "`ramet run` has a seat write it first.")
        session.calibrate(as_doctor=as_doctor)
        yield session


@traced("run")
def prove(invocation: Invocation, observer: Observer, id: str) -> None:
    state = Home(Repository.around(invocation.folder).top).find(invocation.run).state()
    if state.ended is None or state.ended.state != "finished":
        raise SetupError(f"Run {state.started.run} has not finished.", "Let it finish, or run `ramet resume`.")
    id = measured_id(state, id)
    if id == BASELINE:
        raise SetupError("The baseline has no change to prove.", "`ramet frontier` lists those worth proving.")
    with runs.resumed_session(invocation, observer, SkillRecipe(), with_seats=False) as session:
        session.prove(id)
    if id not in session.state.lineage.population:
        outcome = session.state.lineage.candidates[id].outcome
        why = "was vetoed during its proof" if outcome.status == "vetoed" else f"cannot be proven: {outcome.reason}"
        raise SetupError(f"{id} {why}.", "`ramet frontier` lists the candidates that are left.")


@traced("run")
def rebase(run: RunFolder, request: RebaseRequest, observer: Observer) -> RunFolder:
    """Prove a run's result again, on another base or without some changes. Returns the new run that does that."""
    repository = Repository(run.top)
    with runs.rebase_session(repository, plan_rebase(repository, run, request), observer, SkillRecipe()) as session:
        _carry_out(session, Invocation(run.top))
    return session.files.run


def branch(run: RunFolder, name: str, request: RebaseRequest, observer: Observer) -> Branch:
    """Write a result to a new branch. If it is moved or loses changes, it must first be proven again."""
    repository = Repository(run.top)
    id = request.id
    if request.onto is not None or request.without:
        require_new_name(repository, name)
        run = rebase(run, request, observer)
        _require_a_proven_rebase(run.state())
        id = None
    elif request.resolver is not None:
        raise SetupError("--resolve has nothing to do without --onto or --without.", "Add --onto REF, or remove it.")
    return write_branch(repository, run, name, id, SkillRecipe())


def _require_a_proven_rebase(state: RunState) -> None:
    proof = state.result
    if proof and proof.improved:
        return
    assert state.started.rebase is not None
    run = state.started.run
    missing = "".join(f"\n  {change.id} is left out: {change.reason}." for change in left_out(state, state.best))
    unmoved = f"`ramet branch NAME --run {state.started.rebase.searched_in}` writes the result as it was."
    if proof is None:
        raise SetupError(
            f"No change is left to put on {base_name(state)}, so no branch was written.{missing}",
            f"Add `--resolve SEAT` to have a seat rewrite those that do not fit. {unmoved}",
        )
    assert proof.result is not None
    raise SetupError(
        f"The changes are not proven better than {base_name(state)}: {proof.result.reason}. "
        f"No branch was written.{missing}",
        f"To take them all the same, run `ramet branch NAME {state.best} --run {run}`. {unmoved}",
    )


def _carry_out(session: Session, invocation: Invocation) -> None:
    """Take a run through its stages, skipping each stage that the journal already has."""
    state = session.state
    parts = session.state.parts
    if invocation.classified and not parts.classified:
        session.record(invocation.classified)
    session.seed()
    session.calibrate()
    if state.started.rebase:
        session.rebase_and_prove(state.started.rebase)
        return
    if parts.assembled and _assembly_was_cut_short(session):
        session.record(events.AssemblyStarted(()))
    if (dimensions := state.config.dimensions) and not parts.assembled:
        if not parts.classified:
            session.record(_classify(session))
        if not parts.tiers:
            session.record(events.Decomposed({dimension.name: dimension.tier for dimension in dimensions}))
        if not parts.assembling:
            DimensionScheduler(session).run()
            session.record(events.AssemblyStarted(_winners(session)))
        session.search()
        session.record(events.AssemblyCompleted(state.lineage.leader))
    session.search_and_prove()


def _assembly_was_cut_short(session: Session) -> bool:
    state = session.state
    unmeasured = any(id not in state.lineage.candidates for id in state.parts.imports.values())
    return unmeasured or bool(assembly_need(state) and state.has_proposals_left)


def _classify(session: Session) -> events.Classified:
    files = session.files.editable
    languages: Counter[str] = Counter()
    for path in files:
        language = language_of(path)
        languages[language.name if language else PurePosixPath(path).suffix[1:]] += 1
    domain = "code" if any(map(language_of, files)) else "text"
    return events.Classified(domain, session.state.goals.first.name, languages.most_common(1)[0][0])


def _winners(session: Session) -> tuple[events.EarlierParent, ...]:
    """Each dimension's best candidate, to import. Its parent is the foundation or baseline that it started from."""
    state = session.state
    winners: list[events.EarlierParent] = []
    parent = BASELINE
    for tier in ("foundation", "capability"):
        for name in state.parts.tiers:
            if (done := state.parts.completed[name]).tier == tier and done.tree:
                id = f"p{len(state.imports) + len(winners)}"
                winners.append(events.EarlierParent(name, done.tree, parent, id, done.summary))
                parent = id if tier == "foundation" else parent
    return tuple(winners)
