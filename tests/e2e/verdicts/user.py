"""Builds a program as a user would, and runs the command on it."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BIN = Path(os.environ["MISFIRE_BIN"]).resolve()
MISFIRE = str(BIN / "misfire")


@dataclass
class Verdict:
    status: int
    errors: str
    report: dict[str, Any]

    @property
    def kinds(self):
        return [finding["kind"] for finding in self.report["findings"]]


def build(source, program, *options):
    dropin = BIN.parent / "lib" / "misfire" / "libcuda.so.1"
    include = os.environ["CUDA_INCLUDE"]
    subprocess.run(
        ["g++", "-g", "-pthread", f"-I{include}", *options, source, dropin, "-o", program], check=True
    )


def misfire(folder, subcommand, *words, **settings):
    report = Path(folder) / "report.json"
    report.unlink(missing_ok=True)
    command = [MISFIRE, subcommand, "--report", report, *words]
    settings.setdefault("stdin", None if "input" in settings else subprocess.DEVNULL)
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, **settings)
    return Verdict(
        result.returncode, result.stderr, json.loads(report.read_text()) if report.exists() else {}
    )


def marked_line(source, mark):
    """Such as "app.cpp:12"."""
    (number,) = (n for n, line in enumerate(source.read_text().splitlines(), 1) if line.endswith(mark))
    return f"{source.name}:{number}"
