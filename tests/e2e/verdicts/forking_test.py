"""A sweep finds the same with forks as without, and says why when it cannot fork."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from user import BIN, build, misfire

HERE = Path(__file__).parent
SUBJECT = HERE.parent / "command" / "subject"
RUNTIME_SUBJECT = HERE.parent / "runtime_api" / "runtime_subject.cu"
# It counts its starts with no write, and makes them slow enough to be worth a fork.
SLOW_START = ["sh", "-c", 'mkdir "$0/start-$$" && sleep 0.02 && exec "$@"']
# Every run inherits it, as under make.
JOB_SERVER = os.pipe()
ARGUMENTS = {"traps": ["no"], "exits_with": ["0"], "dies_when_init_fails": ["11"]}
ENDLESS = ["interrupts_the_command", "sleeps_when_init_fails"]


def sweep(command, *options):
    """Gives the verdict, and how many processes started afresh."""
    with tempfile.TemporaryDirectory() as folder:
        verdict = misfire(
            folder, "sweep", "--jobs=1", *options, "--", *SLOW_START, folder, *command, pass_fds=JOB_SERVER
        )
        return verdict, len(list(Path(folder).glob("start-*")))


def essence_of(verdict):
    findings = [(each["kind"], each["plan"], each["steps"]) for each in verdict.report["findings"]]
    return verdict.status, findings, verdict.report["unconfirmed"], verdict.report["faulted_runs"]


def programs_in(source, macro):
    return re.findall(rf"^ *{macro}\((\w+)\)", source.read_text(), re.MULTILINE)


def build_all(folder):
    """Gives a command for each program of the end-to-end tests that ends by itself."""
    table = HERE.parents[2] / "driver_shim" / "table" / "include"
    build(
        SUBJECT / "main.cpp",
        folder / "subject",
        "-std=c++20",
        f"-I{table}",
        SUBJECT / "bugs.cpp",
        SUBJECT / "programs.cpp",
    )
    for name in programs_in(SUBJECT / "bugs.cpp", "SUBJECT"):
        yield from ([folder / "subject", name, form] for form in ("buggy", "fixed"))
    yield from (
        [folder / "subject", name, *ARGUMENTS.get(name, [])]
        for name in programs_in(SUBJECT / "programs.cpp", "SUBJECT")
        if name not in ENDLESS
    )

    build(HERE / "habits.cpp", folder / "habits")
    yield from ([folder / "habits", name] for name in ("prints", "crashes", "aborts"))
    yield [sys.executable, "-S", HERE / "fills.py"]

    nvcc = Path(os.environ["CUDA_INCLUDE"]).parent / "bin" / "nvcc"
    # nvcc splits a linker's option at spaces, which the installation's path may have.
    (folder / "libraries").symlink_to(BIN.parent / "lib" / "misfire")
    dropin = f"-Xlinker={folder / 'libraries' / 'libcuda.so.1'}"
    subprocess.run(
        [BIN / "misfire", "build", "--", nvcc, "-g", RUNTIME_SUBJECT, dropin, "-o", folder / "runtime"],
        check=True,
    )
    yield from ([folder / "runtime", name] for name in programs_in(RUNTIME_SUBJECT, "PROGRAM"))


def same_or_not(command):
    (forked, few), (fresh, many) = sweep(command), sweep(command, "--no-fork")
    return command, essence_of(forked), essence_of(fresh), few < many


class Forking(unittest.TestCase):
    maxDiff = None

    def test_every_program_has_the_same_verdict(self):
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(4) as pool:
            results = list(pool.map(same_or_not, build_all(Path(folder))))
        for command, forked, fresh, _ in results:
            with self.subTest(command[1:]):
                self.assertEqual(forked, fresh)
        self.assertGreater(sum(has_forked for *_, has_forked in results), len(results) / 2)

    def test_a_habit_that_a_fork_would_change_is_named(self):
        reasons = {
            "none": None,
            "thread": "other threads",
            "child": "has children",
            "open file": "open for writing",
            "written file": "written to a file",
            "pipe": "a pipe",
            "shared memory": "shared memory",
            "timer": "a timer",
            "process id": "fresh process",
        }
        commands = [[sys.executable, "-S", HERE / "phases.py", habit] for habit in reasons]
        with ThreadPoolExecutor(5) as pool:
            fresh = pool.submit(sweep, commands[0], "--no-fork")
            results = list(pool.map(sweep, commands))
        expected, all_starts = fresh.result()
        self.assertEqual(expected.kinds, ["swallowed-error"])
        for (habit, reason), (verdict, starts) in zip(reasons.items(), results, strict=True):
            with self.subTest(habit):
                self.assertEqual(essence_of(verdict), essence_of(expected))
                notes = [note for note in verdict.report["notes"] if note.startswith("runs ")]
                self.assertEqual(starts < all_starts, habit != "process id")
                self.assertTrue(reason in " ".join(notes) if reason else not notes, notes)

    def test_a_wrapper_that_waits_for_the_program_is_an_obstacle(self):
        verdict, _ = sweep(
            ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-S", HERE / "phases.py", "none"]
        )
        self.assertEqual(verdict.kinds, ["swallowed-error"])
        self.assertIn("started by another process", " ".join(verdict.report["notes"]))

    def test_openblas_is_no_obstacle_under_any_name(self):
        with tempfile.TemporaryDirectory() as folder:
            library, alias = Path(folder, "libopenblas.so.0"), Path(folder, "libcblas.so.3")
            build(HERE / "mock_openblas.cpp", library, "-shared", "-fPIC")
            alias.symlink_to(library)
            verdict, _ = sweep([sys.executable, "-S", HERE / "phases.py", "library", alias])
        self.assertEqual(verdict.kinds, ["swallowed-error"])
        self.assertEqual([note for note in verdict.report["notes"] if note.startswith("runs ")], [])


if __name__ == "__main__":
    unittest.main()
