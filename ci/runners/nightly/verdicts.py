"""What a run found, and its two written forms."""

import enum
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree


class Verdict(enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    DRIFTED = "drifted"  # the GPU's answer is not the fake's
    MISSED = "missed"  # a speed target, which does not fail the run
    SKIPPED = "skipped"

    @property
    def is_failure(self) -> bool:
        return self in (Verdict.FAILED, Verdict.DRIFTED)


@dataclass(frozen=True)
class Case:
    name: str
    verdict: Verdict
    detail: str = ""
    seconds: float = 0


@dataclass(frozen=True)
class StageResult:
    name: str
    cases: list[Case]
    seconds: float = 0

    def count(self, *verdicts: Verdict) -> int:
        return sum(case.verdict in verdicts for case in self.cases)

    @property
    def has_failed(self) -> bool:
        return any(case.verdict.is_failure for case in self.cases)

    def line(self) -> str:
        counts = Counter(case.verdict for case in self.cases)
        tally = ", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict if counts[verdict])
        word = "FAILED" if self.has_failed else "ok" if has_run([self]) else "skipped"
        return f"{word:8}{self.name:14}{self.seconds:6.1f} s  {tally}"


def has_run(results: Sequence[StageResult]) -> bool:
    return any(result.count(Verdict.PASSED, Verdict.MISSED) for result in results)


def has_passed(results: Sequence[StageResult]) -> bool:
    return has_run(results) and not any(result.has_failed for result in results)


def summary(gpu: str, results: Sequence[StageResult], speeds: str, seconds: float) -> str:
    lines = [f"GPU: {gpu}", "", *(result.line() for result in results)]
    headings = {
        Verdict.DRIFTED: "Drift from the fake",
        Verdict.FAILED: "Failures",
        Verdict.PASSED: "Notes",
        Verdict.SKIPPED: "Skipped",
    }
    for verdict, heading in headings.items():
        # One entry for each cause, since a crash or a time limit can fail hundreds of tests.
        names_by_detail: dict[str, list[str]] = {}
        for result in results:
            for case in result.cases:
                if case.verdict is verdict and (case.detail or verdict is not Verdict.PASSED):
                    names_by_detail.setdefault(case.detail, []).append(f"{result.name}: {case.name}")
        if names_by_detail:
            lines += ["", f"{heading}:"]
        for detail, names in names_by_detail.items():
            lines += [f"  {name}" for name in names[:10]]
            if len(names) > 10:
                lines.append(f"  and {len(names) - 10} more")
            lines += [f"    {line[:200]}" for line in detail.splitlines()[:12]]
    if speeds:
        lines += ["", speeds]
    lines += ["", f"{'PASSED' if has_passed(results) else 'FAILED'} in {seconds:.0f} s"]
    return "\n".join(lines) + "\n"


def junit(gpu: str, results: Sequence[StageResult]) -> bytes:
    root = ElementTree.Element("testsuites", name="misfire nightly")
    for result in results:
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            name=result.name,
            tests=str(len(result.cases)),
            failures=str(result.count(Verdict.FAILED, Verdict.DRIFTED)),
            skipped=str(result.count(Verdict.SKIPPED)),
            time=f"{result.seconds:.3f}",
        )
        ElementTree.SubElement(ElementTree.SubElement(suite, "properties"), "property", name="gpu", value=gpu)
        for case in result.cases:
            element = ElementTree.SubElement(
                suite, "testcase", classname=result.name, name=case.name, time=f"{case.seconds:.3f}"
            )
            # XML 1.0 has no way to write these characters.
            text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "?", case.detail)
            if case.verdict.is_failure:
                failure = {"type": case.verdict.value, "message": text.partition("\n")[0]}
                ElementTree.SubElement(element, "failure", failure).text = text
            elif case.verdict is Verdict.SKIPPED:
                ElementTree.SubElement(element, "skipped", message=text)
            elif text:
                ElementTree.SubElement(element, "system-out").text = text
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document
