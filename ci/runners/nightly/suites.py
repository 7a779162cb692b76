"""Runs a GoogleTest program in several processes, and gives a verdict for each test that it lists.

It reads the printed output. The XML report would lack what forked children print, and all of a crashed run.
"""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from processes import Command, Finished, Runner
from verdicts import Case, Verdict

START = re.compile(r"^\[ RUN      \] (\S+)\n", re.MULTILINE)
ENDING = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] \S.* \((\d+) ms\)$", re.MULTILINE)


@dataclass(frozen=True)
class Suite:
    program: Path
    processes: int = 1
    pattern: str = "*"
    settings: Mapping[str, str] = field(default_factory=dict)
    wrapper: Command = ()
    # The verdict of a test that ran to its end and failed.
    on_failure: Verdict = Verdict.FAILED

    def run(self, runner: Runner) -> list[Case]:
        listing = runner.run(
            [self.program, "--gtest_list_tests", f"--gtest_filter={self.pattern}"], self.settings
        )
        if listing.status != 0:
            return [Case(self.program.name, Verdict.FAILED, listing.story())]
        names = listed_tests(listing.output)
        shares = [names[first :: self.processes] for first in range(min(self.processes, len(names)))]
        with ThreadPoolExecutor(self.processes) as pool:
            cases = [
                case
                for some in pool.map(lambda share: self.run_tests(runner, share), shares)
                for case in some
            ]
        if all(case.verdict is Verdict.SKIPPED for case in cases):
            cases.append(Case(self.program.name, Verdict.FAILED, "no test ran on the GPU"))
        return sorted(cases, key=lambda case: case.name)

    def run_tests(self, runner: Runner, names: Sequence[str]) -> list[Case]:
        """After a crash, goes on with the tests that are left."""
        cases: list[Case] = []
        while names:
            finished = runner.run(
                [*self.wrapper, self.program, f"--gtest_filter={':'.join(names)}"], self.settings
            )
            seen = self._read(finished)
            started = {case.name for case in seen}
            if started.isdisjoint(names):
                return cases + [Case(name, Verdict.FAILED, f"not run: {finished.story()}") for name in names]
            if finished.status != 0 and not any(case.verdict.is_failure for case in seen):
                seen.append(Case(f"the process of {names[0]}", Verdict.FAILED, finished.story()))
            cases += seen
            names = [name for name in names if name not in started]
        return cases

    def confirm_drift(self, runner: Runner, case: Case) -> Case:
        """Some questions count on a kernel's still running, which other processes on the GPU can upset."""
        if case.verdict is not Verdict.DRIFTED:
            return case
        if any(again.verdict is not Verdict.PASSED for again in self.run_tests(runner, [case.name])):
            return case
        return replace(
            case, verdict=Verdict.PASSED, detail=f"passed only with the GPU to itself\n{case.detail}"
        )

    def _read(self, finished: Finished) -> list[Case]:
        verdicts = {"OK": Verdict.PASSED, "FAILED": self.on_failure, "SKIPPED": Verdict.SKIPPED}
        parts = START.split(finished.output)
        cases = []
        for name, text in zip(parts[1::2], parts[2::2], strict=True):
            ending = ENDING.search(text)
            if ending is None:
                cases.append(Case(name, Verdict.FAILED, f"{finished.ending}\n{text}"))
                continue
            verdict = verdicts[ending[1]]
            detail = "" if verdict is Verdict.PASSED else text[: ending.start()].strip()
            if verdict is Verdict.SKIPPED:
                detail = detail.rpartition("\n")[2]
            cases.append(Case(name, verdict, detail, int(ending[2]) / 1000))
        return cases


def listed_tests(listing: str) -> list[str]:
    names = []
    suite = ""
    for line in listing.splitlines():
        word = line.partition("#")[0].strip()
        if line.startswith("  "):
            names.append(suite + word)
        else:
            suite = word
    return [name for name in names if "DISABLED_" not in name]
