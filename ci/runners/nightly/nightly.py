"""Validates a GPU and its driver. Exits 0 if all is well, and 1 if a stage failed or there is no GPU."""

import argparse
import sys
import time
import traceback
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from gpu import NoGpu, find_gpu
from processes import ROOT, Runner
from speed import Speeds
from stages import STAGES, Stage
from verdicts import Case, StageResult, Verdict, has_passed, junit, summary


def run_stage(stage: Stage, logs: Path, limit: float) -> StageResult:
    start = time.monotonic()
    try:
        cases = stage.run(Runner(logs, stage.name, limit))
    except Exception:
        cases = [Case(stage.name, Verdict.FAILED, traceback.format_exc())]
    result = StageResult(stage.name, cases, time.monotonic() - start)
    print(f"nightly: {stage.name} ended after {result.seconds:.0f} s\n", end="", file=sys.stderr)
    return result


def run_side_by_side(stages: Sequence[Stage], logs: Path, limit: float) -> list[StageResult]:
    with ThreadPoolExecutor(len(STAGES)) as pool:
        results = list(pool.map(lambda stage: run_stage(stage, logs, limit), stages))
    alone = Runner(logs, "review", limit / 8)
    return [
        replace(result, cases=[stage.review(alone, case) for case in result.cases])
        for stage, result in zip(stages, results, strict=True)
    ]


def run_speed(logs: Path, limit: float) -> tuple[StageResult, str]:
    speeds = Speeds()

    def measure(runner: Runner) -> list[Case]:
        speeds.measure(runner)
        return speeds.cases()

    return run_stage(Stage("speed", measure), logs, limit), speeds.table()


def parse_options() -> argparse.Namespace:
    names = [stage.name for stage in STAGES] + ["speed"]
    parser = argparse.ArgumentParser(prog="ci/nightly", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"of {', '.join(names)} (default: all)")
    parser.add_argument("--out", type=Path, default=ROOT / "build/nightly", help="the folder for the results")
    parser.add_argument("--limit", type=float, default=300, help="seconds for each stage (default: 300)")
    options = parser.parse_args()
    for name in options.stages:
        if name not in names:
            parser.error(f"no stage is named {name}; there are {', '.join(names)}")
    if not 0 < options.limit <= 86400:
        parser.error("--limit must be above 0, and at most a day")
    options.stages = options.stages or names
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave last night's verdict in its place.
        for name in ("junit.xml", "summary.txt"):
            (options.out / name).unlink(missing_ok=True)
    except OSError as error:
        parser.error(f"--out: {error}")
    return options


def main() -> int:
    options = parse_options()
    Runner.end_with_signals()
    start = time.monotonic()
    logs = options.out / "logs"
    table = ""
    try:
        gpu = str(find_gpu())
    except NoGpu as reason:
        gpu = "none"
        results = [StageResult("gpu", [Case("there is a GPU", Verdict.FAILED, str(reason))])]
    else:
        results = run_side_by_side(
            [stage for stage in STAGES if stage.name in options.stages], logs, options.limit
        )
        if "speed" in options.stages:
            speed, table = run_speed(logs, options.limit)
            results.append(speed)
    if not has_passed(results) and not any(result.has_failed for result in results):
        results.append(
            StageResult("gpu", [Case("the GPU was used", Verdict.FAILED, "every stage was skipped")])
        )

    text = summary(gpu, results, table, time.monotonic() - start)
    (options.out / "junit.xml").write_bytes(junit(gpu, results))
    (options.out / "summary.txt").write_text(text)
    print(text, end="")
    return 0 if has_passed(results) else 1


if __name__ == "__main__":
    sys.exit(main())
