"""The names of jobs and steps, and the only code that reads or writes the parts of their stored form.

A job is a ticket, or one phase's work outside the search. A step is one paid action of a job. The journal stores
both names as strings, which also name the job's folder and the step's log.
"""

from dataclasses import dataclass
from enum import StrEnum

_FOR_SEAT = "seat/"


class Phase(StrEnum):
    """A part of a run, outside the search, that has jobs of its own."""

    SEED = "seed"
    PREFLIGHT = "preflight"
    AUDIT = "audit"
    TRIM = "trim"
    PROOF = "proof"

    def job(self, number: int | None = None) -> str:
        """The name of this phase's job, with a number if the phase can have several."""
        return self.value if number is None else f"{self.value}-{number}"

    @staticmethod
    def of_job(job: str) -> "Phase | None":
        """The phase that a job belongs to, or None for any other job, such as a ticket of the search."""
        prefix = job.partition("-")[0]
        return next((phase for phase in Phase if phase == prefix), None)


@dataclass(frozen=True)
class StepKey:
    """A step's name within its job. `str` gives the stored form, which for most steps is just `name`."""

    name: str
    for_seat: bool = False
    """Whether the step counts against the evaluations that the ticket allows its seat."""
    cut_off_at: int | None = None
    """For an interrupted call: the journal's length when it was charged, so that a repeat gets a different key."""

    def __str__(self) -> str:
        prefix = _FOR_SEAT if self.for_seat else ""
        suffix = "" if self.cut_off_at is None else f"#{self.cut_off_at}"
        return prefix + self.name + suffix

    @staticmethod
    def parse(stored: str) -> "StepKey":
        name, _, number = stored.removeprefix(_FOR_SEAT).partition("#")
        return StepKey(name, stored.startswith(_FOR_SEAT), int(number) if number else None)
