"""Sweeps a test: `misfire sweep` starts pytest again for that test alone."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import pytest

from .command import COMMAND
from .on_fake import lines_of

# They would share out the one test, or write files that belong to the outer pytest.
INNER_OPTIONS = [
    "--misfire-run",
    "-q",
    "--no-header",
    "--capture=sys",
    "-o",
    "addopts=",
    "-p",
    "no:cacheprovider",
]


def inner_pytest(item: pytest.Item) -> list[str]:
    config = item.config
    words = [
        sys.executable,
        "-m",
        "pytest",
        *INNER_OPTIONS,
        f"--rootdir={config.rootpath}",
        f"--import-mode={config.getoption('importmode')}",
    ]
    if config.inipath is not None:
        words.append(f"--config-file={config.inipath}")
    return [*words, f"{item.path}::{item.nodeid.partition('::')[2]}"]


def is_tests_own_leak(finding: dict[str, Any], report: dict[str, Any], test_file: Path) -> bool:
    """Whether the test held the object when a later line met the fault. It need not clean up then."""

    lines: dict[str, int] = {
        place["site"]: place["line"] for place in report["places"] if place["file"] == str(test_file)
    }

    def line_in_test(step: dict[str, Any]) -> int | None:
        frames = [step["site"], *step.get("callers", [])]
        return next((lines[frame] for frame in reversed(frames) if frame in lines), None)

    return finding["kind"] == "leak" and len({line_in_test(step) for step in finding["steps"]} - {None}) > 1


def misfire(item: pytest.Item, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [COMMAND, *arguments],
        cwd=item.config.invocation_params.dir,
        env={**os.environ, "PYTEST_ADDOPTS": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )


def sweep(item: pytest.Item, marker: pytest.Mark) -> None:
    if set(marker.kwargs) - {"asserts_report"} or not all(isinstance(word, str) for word in marker.args):
        pytest.fail(
            "the misfire_sweep marker takes options of misfire sweep as strings, and asserts_report",
            pytrace=False,
        )
    options = [*marker.args, *(f"--inject={line}" for line in lines_of(item) if line.strip())]
    if hasattr(item.config, "workerinput") and not any(word.startswith(("-j", "--jobs")) for word in options):
        options.append("--jobs=1")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        result = misfire(item, "sweep", "--marked", f"--report={path}", *options, "--", *inner_pytest(item))
        if result.returncode == 1:
            report = json.loads(path.read_bytes())
            report["findings"] = [
                each for each in report["findings"] if not is_tests_own_leak(each, report, item.path)
            ]
            path.write_text(json.dumps(report))
            result = misfire(item, "merge", str(path))
    if result.returncode != 0:
        pytest.fail(result.stderr, pytrace=False)
    item.add_report_section("call", "misfire", result.stderr)
