"""One run of a sweep: marks the test's body as the span, and turns its outcome into an exit status."""

from __future__ import annotations

import gc
import os
import re
import traceback
from typing import NoReturn

import pytest

from .control import Control


def failed_check(error: BaseException, item: pytest.Item) -> str | None:
    """Gives the place, if it is a check of the test's own, or of a module such as numpy.testing."""
    if not isinstance(error, (AssertionError, pytest.fail.Exception)):
        return None
    place = None
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename == str(item.path):
            place = f"{item.path.name}:{line}"
        elif "test" not in frame.f_globals.get("__name__", ""):
            place = None
    return place


def release_locals(error: BaseException | None) -> None:
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def end(status: int, text: str) -> NoReturn:
    """Fixtures are not torn down, since runs that were forked share what those made."""
    os.write(1 if status == 0 else 2, f"{text}\n".encode(errors="replace"))
    os._exit(status)


class OneRun:
    def __init__(self, control: Control) -> None:
        self.control = control

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        gc.freeze()
        self.control.begin_span()

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Only here does the failure of a unittest.TestCase show."""
        if call.when != "call":
            return
        failure, place = None, None
        if call.excinfo is not None:
            failure, place = call.excinfo.exconly(), failed_check(call.excinfo.value, item)
            release_locals(call.excinfo.value)
        # What Python frees by itself is no leak.
        gc.collect()
        code = self.control.end_span()

        if failure is None:
            end(0, "the test passed")
        marker = item.get_closest_marker("misfire_sweep")
        asserts_report = marker is not None and marker.kwargs.get("asserts_report", False)
        # A check that met the injected code has been told of the error. Any other has met a wrong result.
        if (
            place is None
            or code == 0
            or asserts_report
            or re.search(rf"(?<![\w.]){code} [=!]= 0\b|\b0 [=!]= {code}\b|CUDA_ERROR|cudaError", failure)
        ):
            end(1, failure)
        end(0, f"the check at {place} met a wrong result")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.passed:
            end(1, report.longreprtext)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            end(1, report.longreprtext)
