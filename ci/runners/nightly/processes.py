"""Runs a stage's programs, within its time limit and with a log for each."""

import contextlib
import itertools
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build/bundle"

Command = Sequence[str | Path]


def program(name: str) -> Path:
    return BUILD / "bin" / name


@dataclass(frozen=True)
class Finished:
    status: int | None  # None if it was stopped, or never started
    ending: str
    output: str  # standard output and standard error together
    seconds: float

    def story(self) -> str:
        return "\n".join([self.ending, *self.output.splitlines()[-20:]])


class Runner:
    """Its time limit starts when it is made. Safe to use from any thread."""

    _groups: ClassVar[set[int]] = set()

    def __init__(self, logs: Path, name: str, limit: float) -> None:
        logs.mkdir(parents=True, exist_ok=True)
        self._logs = logs
        self._name = name
        self._limit = limit
        self._deadline = time.monotonic() + limit
        self._numbers = itertools.count(1)

    def new_file(self, extension: str) -> Path:
        path = self._logs / f"{self._name}-{next(self._numbers)}.{extension}"
        path.unlink(missing_ok=True)
        return path

    def run(self, command: Command, settings: Mapping[str, str] | None = None) -> Finished:
        start = time.monotonic()
        log = self.new_file("log")
        # A file and not a pipe, which a stray child could hold open.
        with log.open("wb") as output:
            status, ending = self._wait(command, self._environment(settings or {}), output.fileno())
        text = log.read_text(errors="replace")
        with log.open("a") as output_text:
            print(f"\n{ending}: {shlex.join(map(str, command))}", file=output_text)
        return Finished(status, ending, text, time.monotonic() - start)

    @staticmethod
    def _environment(settings: Mapping[str, str]) -> dict[str, str]:
        # These would have a test program run fewer tests, or record in place of comparing.
        unwanted = ("GTEST_", "MISFIRE_RECORD")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
        libraries = filter(None, [str(BUILD / "lib/shared"), inherited.get("LD_LIBRARY_PATH")])
        return {**inherited, "LD_LIBRARY_PATH": ":".join(libraries), "MISFIRE_REQUIRE_GPU": "1", **settings}

    def _wait(self, command: Command, environment: dict[str, str], output: int) -> tuple[int | None, str]:
        out_of_time = f"stopped at the stage's limit of {self._limit:g} s"
        if time.monotonic() >= self._deadline:
            return None, out_of_time
        try:
            child = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            return None, f"could not start: {error}"
        self._groups.add(child.pid)
        try:
            status = child.wait(self._deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return None, out_of_time
        finally:
            self._groups.discard(child.pid)
            if child.returncode is None:
                kill_group(child.pid)
                # A process that is stuck in the driver may never die.
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(2)
        return status, f"exit status {status}" if status >= 0 else f"killed by signal {-status}"

    @classmethod
    def end_with_signals(cls) -> None:
        """The programs have sessions of their own, so Ctrl-C alone would leave them running."""

        def end(number: int, _frame: object) -> None:
            for group in list(cls._groups):
                kill_group(group)
            os._exit(128 + number)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, end)


def kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
