from xml.etree import ElementTree

from ramet.evaluation.formats.reading import clip, result_bytes
from ramet.records.measurement import BadResult, CaseResult, Output, Reading


class JUnit:
    """Format `junit`: each test in a JUnit XML report is a case, 1 if it passed and else 0.

    The exit status is ignored, since a runner fails whenever a test does. Asked for no cases, it gives all.
    """

    per_case = True

    def read(self, output: Output) -> Reading:
        try:
            report = ElementTree.fromstring(result_bytes(output).strip())
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise BadResult(f"the result is not JUnit XML ({error})") from None
        name = output.objectives[0]
        found: dict[str, CaseResult] = {}
        for test in report.iter("testcase"):
            id = "::".join(filter(None, (test.get("classname"), test.get("name"))))
            problems = [child for child in test if child.tag in ("failure", "error", "skipped")]
            feedback = "\n".join(f"{p.tag}: {p.get('message', '')}\n{p.text or ''}".strip() for p in problems)
            if id and (problems or id not in found):  # a test that is reported twice must pass twice
                found[id] = CaseResult({name: float(not problems)}, clip(feedback))
        if not found:
            raise BadResult("the JUnit report holds no tests")
        if missing := [case for case in output.cases if case not in found]:
            raise BadResult(f"the report lacks {len(missing)} of {len(output.cases)} tests, such as {missing[0]!r}")
        return Reading({case: found[case] for case in output.cases or found})
