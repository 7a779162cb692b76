"""Runs the benchmarks, and prints their ratios and targets as one table."""

import importlib.util
import json
import math
import sys
from dataclasses import dataclass, replace
from typing import Any

from gpu import NoGpu, find_gpu
from processes import BUILD, ROOT, Command, Runner, program
from verdicts import Case, Verdict

POOL = "pool_take_and_return"


@dataclass(frozen=True)
class Row:
    name: str
    ratio: float
    at_least: float | None = None
    at_most: float | None = None
    baseline: str = ""
    ours_ns: float | None = None
    baseline_ns: float | None = None
    bandwidths: tuple[float, float] | None = None  # TB/s: ours, and the baseline's

    @property
    def is_met(self) -> bool:
        high_enough = self.at_least is None or self.ratio >= self.at_least
        return high_enough and (self.at_most is None or self.ratio <= self.at_most)

    @property
    def target(self) -> str:
        if self.at_least is not None:
            return f">= {self.at_least:g}"
        return "" if self.at_most is None else f"<= {self.at_most:g}"

    @property
    def measured(self) -> str:
        if self.ours_ns is not None and self.baseline_ns is not None:
            return f"{self.ours_ns:.1f} ns against {self.baseline_ns:.1f} ns for {self.baseline}"
        return "{:.2f} TB/s against {:.2f}".format(*self.bandwidths) if self.bandwidths else ""

    def against(self, baseline: str, nanoseconds: float) -> "Row":
        """The same row with another allocator as its baseline, if that one is faster."""
        if self.ours_ns is None or self.baseline_ns is None or nanoseconds >= self.baseline_ns:
            return self
        return replace(self, ratio=nanoseconds / self.ours_ns, baseline=baseline, baseline_ns=nanoseconds)


class Speeds:
    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.problems: list[Case] = []
        self.allocators: dict[str, float] = {}

    def measure(self, runner: Runner) -> None:
        for name in ("runtime_bench", "kernels_bench"):
            self._run_benchmarks(runner, name)
        cub = program("cub_pool")
        self._run_allocator(runner, "CUB", [cub] if cub.exists() else None)
        torch_pool: Command = [sys.executable, ROOT / "bench/runtime/torch_pool.py"]
        self._run_allocator(runner, "PyTorch", torch_pool if importlib.util.find_spec("torch") else None)

    def add(self, report: dict[str, Any]) -> None:
        """Takes in Google Benchmark's JSON."""
        for entry in report["benchmarks"]:
            name = entry["name"].partition("/iterations:")[0].removesuffix("/manual_time")
            if entry.get("error_occurred"):
                self.problems.append(Case(name, Verdict.FAILED, entry["error_message"]))
            elif "ratio" in entry:
                fields = ("ratio", "at_least", "at_most", "ours_ns", "baseline_ns")
                numbers = {field: entry[field] for field in fields if field in entry}
                if "baseline_TB/s" in entry:
                    numbers["bandwidths"] = entry["TB/s"], entry["baseline_TB/s"]
                self.rows.append(Row(name, baseline=entry.get("label", ""), **numbers))
                if name == POOL:
                    self.allocators[entry["label"]] = entry["baseline_ns"]

    def add_allocator(self, name: str, nanoseconds: float) -> None:
        self.allocators[name] = nanoseconds
        self.rows = [row.against(name, nanoseconds) if row.name == POOL else row for row in self.rows]

    def cases(self) -> list[Case]:
        return self.problems + [
            Case(row.name, Verdict.PASSED)
            if row.is_met
            else Case(row.name, Verdict.MISSED, f"missed: {row.ratio:.3f}, with a target of {row.target}")
            for row in self.rows
        ]

    def table(self) -> str:
        cells = [["Work", "Ratio", "Target", "", "Measured"]]
        for row in self.rows:
            verdict = "MISSED" if not row.is_met else "met" if row.target else ""
            cells.append([row.name, f"{row.ratio:.3f}", row.target, verdict, row.measured])
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
        allocators = ", ".join(f"{name} {time:.0f} ns" for name, time in self.allocators.items())
        missed = ", ".join(row.name for row in self.rows if not row.is_met)
        return "\n".join(
            [*lines, "", f"Allocators: {allocators or 'none'}", f"Missed targets: {missed or 'none'}"]
        )

    def _run_benchmarks(self, runner: Runner, name: str) -> None:
        report = runner.new_file("json")
        finished = runner.run([program(name), f"--benchmark_out={report}", "--benchmark_out_format=json"])
        rows_before = len(self.rows)
        try:
            self.add(json.loads(report.read_text()))
        except (OSError, ValueError):
            self.problems.append(Case(name, Verdict.FAILED, finished.story()))
            return
        if finished.status != 0 or len(self.rows) == rows_before:
            self.problems.append(Case(name, Verdict.FAILED, f"an error, or no ratio: {finished.story()}"))

    def _run_allocator(self, runner: Runner, name: str, command: Command | None) -> None:
        case = f"{name}'s allocator"
        if command is None:
            self.problems.append(Case(case, Verdict.SKIPPED, f"{name} is not on this machine"))
            return
        finished = runner.run(command)
        try:
            nanoseconds = float(finished.output.split()[-1]) if finished.status == 0 else 0
        except (IndexError, ValueError):
            nanoseconds = 0
        if 0 < nanoseconds < math.inf:
            self.add_allocator(name, nanoseconds)
        else:
            self.problems.append(Case(case, Verdict.FAILED, finished.story()))


def main() -> int:
    Runner.end_with_signals()
    try:
        print(f"GPU: {find_gpu()}\n", flush=True)
    except NoGpu as reason:
        print(f"bench: needs a GPU: {reason}", file=sys.stderr)
        return 2
    speeds = Speeds()
    speeds.measure(Runner(BUILD / "bench-logs", "speed", 300))
    print(speeds.table())
    for case in speeds.problems:
        print(f"{case.verdict.value}: {case.name}: {case.detail}")
    if any(case.verdict.is_failure for case in speeds.problems):
        return 2
    return 0 if all(row.is_met for row in speeds.rows) else 1


if __name__ == "__main__":
    sys.exit(main())
