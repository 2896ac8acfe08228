"""The interfaces between deciding what to measure and the machine that measures it."""

from contextlib import AbstractContextManager
from typing import Protocol, TypeVar, runtime_checkable

from ramet.engine.steps.job import Job
from ramet.records.steps import Step

S = TypeVar("S", bound=Step)
S_co = TypeVar("S_co", bound=Step, covariant=True)


class MeasuringStep(Protocol[S_co]):
    """A build, check, evaluation or profile of one tree. It is plain data, so it can be sent to another machine."""

    @property
    def tree(self) -> str: ...

    def carry_out(self, job: Job, key: str) -> S_co: ...


@runtime_checkable
class _Compares(Protocol):
    """A step that also runs other trees, to compare its own with."""

    @property
    def other_trees(self) -> list[str]: ...


def trees_of(step: MeasuringStep[Step]) -> list[str]:
    """The trees that the machine which carries out the step must have."""
    return [step.tree, *step.other_trees] if isinstance(step, _Compares) else [step.tree]


class Measurer(Protocol):
    """Runs measuring steps, here or on another machine."""

    @property
    def shares_machine(self) -> bool:
        """Whether the steps run on this machine, where they share cores with seats and one pool of workspaces."""

    def turn(self, job: Job) -> AbstractContextManager[object]:
        """Reserve a measuring slot, so that this thread's steps run back to back on one machine. It is reentrant."""

    def run(self, job: Job, key: str, step: MeasuringStep[S]) -> S: ...
