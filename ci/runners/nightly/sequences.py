"""Runs the differential fuzzer, which compares the GPU with the fake on sequences of calls from new seeds."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

from processes import Finished, Runner, program
from verdicts import Case, Verdict

CALLS = 100_000
# Most of a process's time goes on waiting for its turn on the GPU.
PROCESSES = 4
# Each sequence takes one seed, so the processes' seeds never meet.
SEEDS_APART = 1_000_000


def judge(first_seed: int, finished: Finished) -> list[Case]:
    name = f"seeds from {first_seed}"
    if finished.status == 0:
        return [Case(name, Verdict.PASSED, finished.output.splitlines()[-1], finished.seconds)]
    differences = re.findall(r"^difference: (.*?)\n(.*?^}$)", finished.output, re.MULTILINE | re.DOTALL)
    if finished.status != 1 or not differences:
        return [Case(name, Verdict.FAILED, finished.story(), finished.seconds)]
    return [Case(f"{name}: {kind}", Verdict.DRIFTED, case) for kind, case in differences]


def compare_from(runner: Runner, first_seed: int) -> list[Case]:
    options = ["--seed", str(first_seed), "--calls", str(CALLS // PROCESSES), "--shrink-seconds", "30"]
    finished = runner.run(
        [program("sequences"), "compare", *options, "--record", runner.new_file("sequences")]
    )
    return judge(first_seed, finished)


def compare(runner: Runner) -> list[Case]:
    seeds = [number * SEEDS_APART for number in random.sample(range(1, 2**32), PROCESSES)]
    with ThreadPoolExecutor(PROCESSES) as pool:
        return [case for cases in pool.map(lambda seed: compare_from(runner, seed), seeds) for case in cases]
