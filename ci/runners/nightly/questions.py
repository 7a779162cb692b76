"""Puts the Runtime API's questions to NVIDIA's library, and to ours over the real driver and the fake."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

from processes import ROOT, Command, Finished, Runner, program
from verdicts import Case, Verdict

RECORDED = ROOT / "tests/gpu/runtime_api/answers.tsv"


def answers_in(text: str) -> dict[str, list[str]]:
    """By case. Misfire's own messages have no tabs."""
    answers = defaultdict(list)
    for line in text.splitlines():
        if line.count("\t") == 2:
            case, _, answer = line.partition("\t")
            answers[case].append(answer)
    return answers


@dataclass(frozen=True)
class Library:
    name: str
    wrapper: Command
    on_difference: Verdict = Verdict.FAILED
    is_fake: bool = False

    def ask(self, runner: Runner, only: str = "") -> list[Case]:
        toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
        # The toolkit's folder goes behind the runner's own search path.
        search = 'LD_LIBRARY_PATH="$LD_LIBRARY_PATH:$0" exec "$@"'
        chosen = [only] if only else ["--modelled"] if self.is_fake else []
        finished = runner.run(
            ["sh", "-c", search, toolkit / "lib64", *self.wrapper, program("runtime_questions"), *chosen]
        )
        if not self.wrapper and "libcudart.so.13: cannot open" in finished.output:
            return [
                Case(
                    self.name,
                    Verdict.SKIPPED,
                    "libcudart.so.13 is neither on the library path nor in the toolkit",
                )
            ]
        given = answers_in(finished.output)
        return [
            self.judge(case, recorded, given[case], finished)
            for case, recorded in answers_in(RECORDED.read_text()).items()
            if (case == only if only else not (self.is_fake and case.startswith("unmodelled")))
        ]

    def judge(self, case: str, recorded: list[str], given: list[str], finished: Finished) -> Case:
        name = f"{self.name}: {case}"
        if len(given) < len(recorded) and given == recorded[: len(given)]:
            return Case(
                name, Verdict.FAILED, f"{len(given)} of {len(recorded)} answers came; {finished.ending}"
            )
        differences = [
            f"recorded {old}\nanswered {new}" for old, new in zip_longest(recorded, given) if old != new
        ]
        return Case(name, self.on_difference if differences else Verdict.PASSED, "\n".join(differences))


LIBRARIES = [
    Library("NVIDIA's", [], Verdict.DRIFTED),
    Library("ours on the GPU", [program("misfire"), "run", "--driver", "real", "--cudart", "misfire", "--"]),
    Library("ours on the fake", [program("misfire"), "run", "--"], is_fake=True),
]


def ask_all(runner: Runner) -> list[Case]:
    with ThreadPoolExecutor(len(LIBRARIES)) as pool:
        return [case for cases in pool.map(lambda library: library.ask(runner), LIBRARIES) for case in cases]


def ask_again(runner: Runner, case: Case) -> Case:
    """Some questions count on a kernel's still running, which other processes on the GPU can upset."""
    name, _, only = case.name.partition(": ")
    library = next((each for each in LIBRARIES if each.name == name), None)
    if library is None or not case.verdict.is_failure or library.ask(runner, only)[0].verdict.is_failure:
        return case
    return replace(case, verdict=Verdict.PASSED, detail=f"passed only with the GPU to itself\n{case.detail}")
