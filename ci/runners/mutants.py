"""Plants deliberate bugs in a copy of the source, and reports the test that catches each."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_SECONDS = 60


@dataclass(frozen=True)
class Part:
    """A library, with its list of bugs in the same folder of tests/."""

    folder: str
    target: str
    header: str  # precompiled for all of its sources
    programs: tuple[str, ...]

    @property
    def sources(self) -> Path:
        return ROOT / self.folder / "src"


PARTS = (
    Part("runtime", "misfire_runtime", "misfire/runtime.h", ("runtime_test", "threads_test")),
    Part("driver_shim/sweep", "misfire_sweep", "misfire/detail/sweep_engine.h", ("sweep_test",)),
)


@dataclass(frozen=True)
class Mutant:
    part: Part
    name: str
    file: str
    old: str
    new: str
    unit: str | None = None  # for a header: the one source file that uses the changed code

    def matches(self) -> int:
        return (self.part.sources / self.file).read_text().count(self.old)


class Workshop:
    """Compiles one source file and links it into the test programs of a finished build."""

    def __init__(self, part: Part, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        units = json.loads((build / "compile_commands.json").read_text())
        words = shlex.split(next(u["command"] for u in units if f"/{part.target}.dir/" in u["command"]))
        # A bug may leave a variable unused.
        self.compiler = [w for w in words[: words.index("-o")] if "prof" not in w and w != "--coverage"]
        self.compiler.append("-w")
        self.linkers = {program: self.link_command(program) for program in part.programs}
        self.prelude = scratch / "prelude.h"
        self.prelude.write_text(f"#include <{part.header}>\n#include <algorithm>\n#include <mutex>\n")
        self.run_tool([*self.compiler, "-x", "c++-header", str(self.prelude)])

    def run_tool(self, command: list[str]) -> str:
        result = subprocess.run(command, cwd=self.build, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(f"mutants: {shlex.join(command)}\n{result.stderr}")
        return result.stdout

    def link_command(self, program: str) -> list[str]:
        steps = self.run_tool(["ninja", "-t", "commands", "-s", f"bin/{program}"]).split("&&")
        return shlex.split(next(step for step in steps if f"-o bin/{program}" in step))

    def first_failure(self, mutant: Mutant) -> str | None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            folder = Path(name)
            sources = shutil.copytree(mutant.part.sources, folder / "src")
            changed = sources / mutant.file
            changed.write_text(changed.read_text().replace(mutant.old, mutant.new))
            unit = sources / (mutant.unit or mutant.file)
            compiled = str(folder / "mutant.o")
            self.run_tool([*self.compiler, "-include", str(self.prelude), "-c", str(unit), "-o", compiled])
            for program, (linker, *arguments) in self.linkers.items():
                # The linker keeps the first definition, so the changed file wins over the library's.
                overriding = [linker, "-fuse-ld=gold", "-Wl,--allow-multiple-definition", compiled]
                self.run_tool([*overriding, *arguments, "-o", str(folder / program)])
                if failure := run_tests(folder / program):
                    return failure
        return None


def run_tests(program: Path) -> str | None:
    """Names the first test that fails, crashes or hangs."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GTEST_", "MISFIRE_", "RC_"))}
    environment |= {"GCOV_PREFIX": str(program.parent), "RC_PARAMS": "noshrink=1"}
    command = [str(program), "--gtest_fail_fast"]
    try:
        result = subprocess.run(
            command, env=environment, capture_output=True, timeout=TIME_LIMIT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired as expired:
        output, how = expired.stdout or b"", " (time-out)"
    else:
        if result.returncode == 0:
            return None
        output, how = result.stdout, " (crash)" if result.returncode < 0 else ""
    text = output.decode(errors="replace")
    tests = re.findall(r"\[  FAILED  \] ([^\s,]+)", text)[:1] or re.findall(r"\[ RUN      \] (\S+)", text)
    if not tests:
        sys.exit(f"mutants: {program.name} started no test{how}")
    return f"{tests[-1]}{how}"


def hunt(build: Path, mutants: list[Mutant]) -> int:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        workshop = Workshop(mutants[0].part, build, Path(scratch))
        # It takes the same path as the others, so a fault in this script cannot pass for a catch.
        control = Mutant(mutants[0].part, "no change", mutants[0].file, "", "", mutants[0].unit)
        if failure := workshop.first_failure(control):
            sys.exit(f"mutants: {failure} fails with no bug planted")
        width = max(len(mutant.name) for mutant in mutants)
        print(f"{'Bug':<{width}}  Caught by")
        caught = 0
        for mutant, failure in zip(mutants, pool.map(workshop.first_failure, mutants), strict=True):
            print(f"{mutant.name:<{width}}  {failure or 'SURVIVED'}", flush=True)
            caught += failure is not None
    print(f"{caught} of {len(mutants)} caught")
    return 0 if caught == len(mutants) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--check", action="store_true", help="only check that each bug fits the source")
    mode.add_argument("--build", type=Path, help="a finished build of the coverage preset")
    parser.add_argument("names", nargs="*", help="only the bugs whose name or folder contains one of these")
    options = parser.parse_args()

    mutants = [
        Mutant(part, name, **rest)
        for part in PARTS
        for name, rest in tomllib.loads((ROOT / "tests" / part.folder / "mutants.toml").read_text()).items()
        if any(wanted in f"{part.folder}: {name}" for wanted in options.names or [""])
    ]
    if not mutants:
        parser.error("no bug has such a name")
    stale = [mutant for mutant in mutants if mutant.matches() != 1]
    for mutant in stale:
        print(f"{mutant.name}: its text is in {mutant.file} {mutant.matches()} times", file=sys.stderr)
    if stale:
        return 1
    if options.check:
        return 0
    return max(hunt(options.build.resolve(), list(group)) for _, group in groupby(mutants, lambda m: m.part))


if __name__ == "__main__":
    sys.exit(main())
