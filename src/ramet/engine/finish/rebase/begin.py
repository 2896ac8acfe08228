"""Beginning the run of a rebase: its store, its baseline and its first events."""

import posixpath
import shutil
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ramet.config.load import FILE_NAME
from ramet.engine.comparison.versions import commands_of, named_only_in
from ramet.engine.finish.rebase.plan import RebasePlan
from ramet.engine.start.new_run import ConfigSource, Invocation, create_journal, first_event
from ramet.evaluation.cases import configured_cases
from ramet.journal.home import RunFolder
from ramet.journal.log import Journal
from ramet.records import events
from ramet.records.baseline import NESTED_REPOSITORY, Baseline
from ramet.records.errors import SetupError
from ramet.records.measurement import Cases
from ramet.workspace.delivery.branches import require_writable
from ramet.workspace.git.capture import WorkingTree, create_store, refuse_lfs_pointers, survey
from ramet.workspace.git.checkout import write_commit
from ramet.workspace.git.local_edits import name_some
from ramet.workspace.git.merge import merge_trees
from ramet.workspace.git.repository import Repository
from ramet.workspace.git.store import Store
from ramet.workspace.patterns import is_within
from ramet.workspace.syncing import sync_all


def begin_rebase(repository: Repository, plan: RebasePlan, run: RunFolder) -> None:
    """Create the new run's store and journal. The store is a copy, so that either run can be removed."""
    require_writable(repository)
    earlier = plan.earlier
    store = Store(run.store)
    following: list[events.Event] = []
    if plan.commit is None:
        _copy_store(repository, plan, run, earlier.origin.mounts)
        baseline = earlier.origin
        cases = earlier.started.cases
    else:
        file = repository.top / plan.rebase.config_file if plan.rebase.config_file else None
        working = survey(repository, plan.config, earlier.origin.project, file)
        _copy_store(repository, plan, run, tuple(working.mounts))
        baseline, cases = _capture_commit(repository, store, plan, working, plan.commit)
        cases = _keeping_the_test_unseen(cases, earlier.cases)
        if borrowed := [path for path in baseline.untracked if path not in baseline.private]:
            notice = f"{plan.rebase.onto} lacks {name_some(borrowed)}, so your working tree's copy was used."
            following.append(events.Notice(notice))
    if earlier.seeded:
        following.append(_first_version(store, plan, earlier.seeded, baseline))
    sync_all(store.folder)

    config = plan.config
    if earlier.seeded:  # the editable files come with the first version
        config = config.model_copy(update={"search": config.search.model_copy(update={"from_nothing": True})})
    source = ConfigSource(config, None, baseline.project)
    started = first_event(repository, run, source, Invocation(repository.top), baseline, cases)
    create_journal(run, replace(started, rebase=plan.rebase))
    with closing(Journal(run.journal)) as journal:
        for event in following:
            journal.append(event)


def _copy_store(repository: Repository, plan: RebasePlan, run: RunFolder, mounts: tuple[str, ...]) -> None:
    create_store(repository, Store(run.store), mounts)
    for name in ("store.git/objects", "store.git/private", "review"):
        if (plan.source.path / name).is_dir():
            shutil.copytree(plan.source.path / name, run.path / name, dirs_exist_ok=True)


def _capture_commit(
    repository: Repository, store: Store, plan: RebasePlan, working: WorkingTree, commit: str
) -> tuple[Baseline, Cases]:
    """Store a commit's files as the baseline. Mounts, and uncommitted files that measuring needs, are the user's."""
    project = plan.earlier.origin.project
    with tempfile.TemporaryDirectory(dir=store.folder.parent) as name:
        folder = Path(name)
        written = write_commit(repository, commit, folder, working.omitted)
        configs = {path for path in written if path in working.configs or path.rpartition("/")[2] == FILE_NAME}
        borrowed = _files_to_borrow(repository, plan, working, written)
        for path in borrowed:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(repository.top / path, folder / path, follow_symlinks=False)
        files = [path for path in (*written, *borrowed) if path not in configs]
        refuse_lfs_pointers(folder, files)
        tree = store.add_files(folder, list(filter(working.is_measured, files)))
        private = [path for path in files if path in working.private_patterns and path not in working.omitted]
        private_tree = store.add_files(folder, private, private=True) if private else None
        is_mounted = is_within(posixpath.normpath(project + (plan.config.cases.file or "")), working.mounts)
        cases = configured_cases(plan.config.cases, (repository.top if is_mounted else folder) / project)
    rows = repository.git.fields("ls-tree", "-r", "-z", commit)
    in_mounts = [path for path in plan.earlier.origin.private if is_within(path, working.mounts)]
    baseline = Baseline(
        commit=store.commit(tree, (), "baseline"),
        tree=tree,
        private_tree=private_tree,
        project=project,
        head=commit,
        modified=(),
        untracked=tuple(borrowed),
        submodules=tuple(row.partition("\t")[2] for row in rows if row.startswith(NESTED_REPOSITORY)),
        mounts=tuple(working.mounts),
        private=(*private, *in_mounts),
        config_files=tuple(sorted(configs | working.configs)),
    )
    return baseline, cases


def _keeping_the_test_unseen(cases: Cases, searched: Cases) -> Cases:
    """The new base may split the cases in another way, and one that the search used can prove nothing."""
    used = {*searched.train, *searched.val}
    seen = tuple(id for id in cases.test if id in used)
    return replace(cases, train=cases.train + seen, test=tuple(id for id in cases.test if id not in used))


def _files_to_borrow(repository: Repository, plan: RebasePlan, working: WorkingTree, written: list[str]) -> list[str]:
    """The working tree's files that the commit lacks, and that the search ran with or that the commands name."""
    origin = plan.earlier.origin
    wanted = set(origin.untracked) | working.untracked.intersection(working.private)
    wanted.update(named_only_in(working.files, written, commands_of(plan.config), repository.top, origin.project))
    return sorted(wanted.intersection(working.files).difference(written))


def _first_version(store: Store, plan: RebasePlan, seeded: events.Seeded, baseline: Baseline) -> events.Seeded:
    """The code that a seat wrote from nothing, on the new base. It is the baseline there too."""
    merge = merge_trees(store, [plan.earlier.origin.tree], baseline.tree, seeded.tree)
    if merge.tree is None:
        raise SetupError(
            f"The run's first version conflicts with {plan.rebase.onto} in {name_some(merge.conflicts)}.",
            "Write the branch without --onto, and rebase it with git.",
        )
    return replace(seeded, tree=merge.tree, commit=store.commit(merge.tree, [baseline.commit], "seed"))
