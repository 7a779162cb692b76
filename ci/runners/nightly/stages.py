"""What the nightly validation checks, apart from speed."""

import importlib.util
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import questions
import sequences
from processes import ROOT, Command, Runner, program
from suites import Suite
from verdicts import Case, Verdict

REAL = {"MISFIRE_TEST_DRIVER": "real"}
DEFERRED_FAULT = "@launch:error=illegal_address:effect=deferred:when=2"


@dataclass(frozen=True)
class Stage:
    name: str
    run: Callable[[Runner], list[Case]]
    # Has a second look at each case, when no other stage is running.
    review: Callable[[Runner, Case], Case] = lambda _runner, case: case


@dataclass(frozen=True)
class Check:
    """A command that must print something and exit with some status."""

    name: str
    command: Command
    prints: str
    status: int = 0

    def run(self, runner: Runner) -> Case:
        finished = runner.run(self.command)
        if finished.status == self.status and self.prints in finished.output:
            return Case(self.name, Verdict.PASSED, seconds=finished.seconds)
        wanted = f"wanted status {self.status} and {self.prints!r}"
        return Case(self.name, Verdict.FAILED, f"{wanted}; {finished.story()}", finished.seconds)


def run_checks(runner: Runner, checks: Sequence[Check]) -> list[Case]:
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(lambda check: check.run(runner), checks))


def over_real(subject: Command, *options: str, verb: str = "run") -> Command:
    return [program("misfire"), verb, "--driver", "real", *options, "--", *subject]


def command(runner: Runner) -> list[Case]:
    subject = program("subject")
    fault_at_second_wait = "wait 1 gave 0\nwait 2 gave {}\n".format
    checks = [
        Check(
            "a sweep finds a swallowed error",
            over_real([subject, "ignores_a_failed_fill"], "--jobs", "2", "--timeout", "60s", verb="sweep"),
            "swallowed-error",
            status=1,
        ),
        Check("a clean run", over_real([subject, "careful"]), "7\n"),
        Check(
            "an injected error",
            over_real([subject, "careful"], "--inject", "cuMemAlloc:error=out_of_memory"),
            "CUDA error 2\n",
            status=1,
        ),
        Check(
            "an imitated device fault",
            over_real([subject, "traps", "no"], "--inject", DEFERRED_FAULT),
            fault_at_second_wait(700),
            status=1,
        ),
        Check("a real trap", over_real([subject, "traps", "yes"]), fault_at_second_wait(719), status=1),
    ]
    return run_checks(runner, checks)


def pytorch(runner: Runner) -> list[Case]:
    if importlib.util.find_spec("torch") is None:
        return [Case("PyTorch", Verdict.SKIPPED, f"{sys.executable} has no PyTorch")]
    script: Command = [sys.executable, ROOT / "tests/e2e/clients/test_torch.py"]
    no_memory = "cuMemAlloc:error=out_of_memory:min-bytes=512MiB"
    checks = [
        Check("a clean run", over_real(script), "sum 2048 1"),
        Check("out of memory", over_real(script, "--inject", no_memory), "OutOfMemoryError"),
        Check("a device fault", over_real(script, "--inject", DEFERRED_FAULT), "illegal memory access"),
    ]
    return run_checks(runner, checks)


def wavelet(runner: Runner) -> list[Case]:
    # Each case makes a context, which takes a quarter of a second.
    few_cases = {"RC_PARAMS": "max_success=20 noshrink=1"}
    job: Command = [program("wavelet"), "--driver", "real", ROOT / "examples/wavelet/rings.pgm"]
    properties = Suite(program("hardware_test"), pattern="InjectedJobOnGpu.*", settings=few_cases)
    return [Check("the job", job, "the round trip is exact").run(runner), *properties.run(runner)]


def pipeline(runner: Runner) -> list[Case]:
    job: Command = [program("pipeline"), "--frames", "100000"]
    return [Check("100,000 frames", job, "as on the CPU").run(runner)]


KERNELS = Suite(program("kernels_test"), processes=2, settings=REAL)


def sanitizer(runner: Runner) -> list[Case]:
    name = "compute-sanitizer"
    toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
    tool = shutil.which(name) or shutil.which(name, path=toolkit / "bin")
    if tool is None:
        return [Case(name, Verdict.SKIPPED, "it is neither on the PATH nor in the toolkit")]
    # The runtime counts a kernel's parameters by asking for one too many, which the tool takes for an error.
    wrapper = [tool, "--tool", "memcheck", "--report-api-errors", "no", "--error-exitcode", "9"]
    if "Device not supported" in runner.run([*wrapper, program("subject"), "careful"]).output:
        return [Case(name, Verdict.SKIPPED, 'it says "Device not supported" on this machine')]
    return replace(KERNELS, processes=3, wrapper=wrapper).run(runner)


CONFORMANCE = Suite(program("conformance_test"), processes=5, pattern="*OnGpu.*", on_failure=Verdict.DRIFTED)
DIFFERENTIAL = Suite(
    program("differential_test"),
    processes=3,
    pattern="*OnGpu.*",
    settings={"MISFIRE_RECORDINGS": str(ROOT / "tests/gpu/differential/recordings")},
    on_failure=Verdict.DRIFTED,
)

STAGES = [
    Stage("conformance", CONFORMANCE.run, CONFORMANCE.confirm_drift),
    Stage("differential", DIFFERENTIAL.run),
    Stage("sequences", sequences.compare),
    Stage("runtime-api", questions.ask_all, questions.ask_again),
    Stage("kernels", KERNELS.run),
    Stage("sanitizer", sanitizer),
    Stage("runtime", Suite(program("runtime_test"), settings=REAL).run),
    Stage("threads", Suite(program("threads_test"), settings=REAL).run),
    Stage("wavelet", wavelet),
    Stage("pipeline", pipeline),
    Stage("faults", Suite(program("hardware_test"), pattern="DeviceFaultOnGpu.*").run),
    Stage("command", command),
    Stage("pytorch", pytorch),
]
