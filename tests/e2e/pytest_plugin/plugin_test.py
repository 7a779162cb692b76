"""Runs suite.py with the installed package. It needs pytest and pytest-xdist."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

HERE = Path(__file__).parent
RACE_LINE = next(
    number for number, line in enumerate((HERE / "suite.py").open(), 1) if "the second write" in line
)
FAILURES = {
    "test_never_meets_its_fault": ["cuLaunchKernel", "never fired"],
    "test_misspells_its_rule": ["cuMemAloc"],
    "test_races": ["race", f"test_suite.py:{RACE_LINE}"],
    "test_sweep[leak]": ["leak", "cuMemsetD32", "tiles.py:"],
    "test_sweep[crash]": ["crash", "cuMemsetD32"],
    "test_sweep[swallow]": ["swallowed-error", "cuMemcpyDtoH", "test_suite.py:"],
    "test_sweep_of_a_failing_test": ["7 == 8"],
    "test_sweep_without_calls": ["call"],
    "test_sweep_in_a_class": ["swallowed-error"],
}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "déjà vu"
    folder.mkdir()
    shutil.copy(HERE / "tiles.py", folder)
    shutil.copy(HERE / "suite.py", folder / "test_suite.py")
    return folder


def run_pytest(folder, *options):
    return subprocess.run(
        [sys.executable, "-m", "pytest", *options], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize("options", [[], ["-n", "2"]])
def test_each_test_fails_for_its_own_cause_alone(folder, options):
    result = run_pytest(folder, "--misfire", "--strict-markers", "--junitxml=out.xml", *options)
    cases = list(ElementTree.parse(folder / "out.xml").iter("testcase"))
    failures = {case.get("name"): "".join(case.itertext()) for case in cases if len(case)}
    assert len(cases) == 16, result.stdout
    assert failures.keys() == FAILURES.keys(), result.stdout
    for name, words in FAILURES.items():
        assert all(word in failures[name] for word in words), failures[name]


def test_marked_tests_are_skipped_without_the_option(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import pytest\n@pytest.mark.misfire('cuInit')\ndef test_a(): assert False\n"
    )
    assert "needs --misfire" in run_pytest(tmp_path, "-rs").stdout


def test_the_command_is_installed_and_shows_a_finding_again(folder):
    failure = run_pytest(folder, "--misfire", "-k", "crash").stdout
    again = next(line for line in failure.splitlines() if "misfire run" in line)
    path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
    result = subprocess.run(
        again[again.index("misfire run") :],
        shell=True,
        cwd=folder,
        env={"PATH": path},
        capture_output=True,
        text=True,
    )
    assert "misfire: " in result.stderr and "crash" in result.stderr, result.stderr
