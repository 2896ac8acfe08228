"""Comparing one run of a candidate with several of the baseline: exit status, standard output and files.

Standard error is not compared.
"""

from collections.abc import Sequence
from dataclasses import replace

from ramet.behaviour.outputs.batch import STDOUT, Observation
from ramet.behaviour.outputs.binary import compare_binary, is_binary, unzipped
from ramet.behaviour.outputs.text import Mismatch, compare_text
from ramet.behaviour.outputs.tokens import Rules


def mismatches(references: Sequence[Observation], found: Observation, rules: Rules) -> dict[str, Mismatch]:
    """How `found` differs from the baseline's runs, by the name of the output."""
    if any(run.status is None for run in references):
        return {}
    alike = [run for run in references if run.status == found.status]
    if not alike:
        return {STDOUT: Mismatch(ending(references[0]), ending(found))}
    if found.status != 0 and not all(run.outputs.get(STDOUT) for run in (*alike, found)):
        return {}  # one side may print as it goes and the other at the end, which it did not reach

    rules = replace(rules, seconds=max(run.seconds for run in alike))
    unfit = why_not_compared(alike)
    found_by_name = {}
    for name in alike[0].outputs.keys() - unfit:
        contents = [run.outputs[name] or b"" for run in alike]
        if name not in found.outputs:
            found_by_name[name] = Mismatch("writes it", "does not write it")
        elif mismatch := _compare(contents, found.outputs[name], rules):
            found_by_name[name] = mismatch
    if all(run.outputs.keys() == alike[0].outputs.keys() for run in alike):
        for name in found.outputs.keys() - alike[0].outputs.keys():
            found_by_name[name] = Mismatch("does not write it", "writes it")
    return dict(sorted(found_by_name.items()))


def why_not_compared(references: Sequence[Observation]) -> dict[str, str]:
    """The outputs that the baseline's runs give no way to judge, with the reason for each."""
    reasons = {}
    for name in sorted({name for run in references for name in run.outputs}):
        contents = [run.outputs.get(name) for run in references]
        read = [unzipped(content) for content in contents if content is not None]
        if any(name not in run.outputs for run in references):
            reasons[name] = "the baseline does not write it in every run"
        elif None in contents:
            reasons[name] = "it is too large"
        elif any(map(is_binary, read)) and len(set(map(len, read))) > 1:
            reasons[name] = "it is binary, and its size varies between the baseline's own runs"
    return reasons


def ending(run: Observation) -> str:
    if run.status is None:
        return f"does not end within {run.seconds:.0f} s"
    if run.status < 0:
        return f"is ended by signal {-run.status}"
    return f"exits with status {run.status}"


def _compare(references: Sequence[bytes], found: bytes | None, rules: Rules) -> Mismatch | None:
    if found in references:
        return None
    if found is None:
        return Mismatch(f"{len(references[0])} bytes", "too much to read")
    references = [unzipped(content) for content in references]
    found = unzipped(found)
    if any(map(is_binary, references)):
        return compare_binary(references, found, rules)
    return compare_text([_decoded(content) for content in references], _decoded(found), rules)


def _decoded(content: bytes) -> str:
    return content.decode(errors="surrogateescape")
