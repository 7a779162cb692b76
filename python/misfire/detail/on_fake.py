"""Runs each test on the fake, with its own rules, and fails it for what the fake saw."""

from __future__ import annotations

import json
import re
from collections.abc import Generator
from typing import Any

import pytest

from .control import Control

SETTING = re.compile(r"\s*[\w-]+\s*=")
OWN_FAKE = pytest.StashKey[bool]()
RULES = pytest.StashKey[str]()


def lines_of(item: pytest.Item) -> list[str]:
    """Those of the test's markers, its class's and its module's, the outermost first."""
    lines = []
    for marker in reversed(list(item.iter_markers("misfire"))):
        if marker.kwargs or not all(isinstance(text, str) for text in marker.args):
            pytest.fail("the misfire marker takes only rules and settings, each as a string", pytrace=False)
        lines += [line for text in marker.args for line in text.splitlines()]
    return lines


def require(error: bytes | None) -> None:
    if error is not None:
        pytest.fail(f"the misfire marker is wrong: {error.decode(errors='replace')}", pytrace=False)


def finding_text(finding: dict[str, Any]) -> str:
    lines = [f"{finding['kind']}: {finding['message']}"]
    for step in finding["steps"]:
        lines.append(f"  {step['role']}  {step['call']}  {step['detail']}".rstrip())
        lines += [f"      at {frame}" for frame in step["stack"]]
    return "\n".join(lines)


class OnFake:
    def __init__(self, control: Control) -> None:
        self.control = control
        control.start(b"")

    def judged(self, item: pytest.Item, phase: str) -> Generator[None, None, None]:
        """Wraps a phase. One that fails by itself keeps its failure, with the fake's account beside it."""
        __tracebackhide__ = True
        try:
            yield
        except BaseException:
            problems, notes = self.collect(phase)
            item.add_report_section(phase, "misfire", "\n".join(problems + notes))
            raise
        problems, notes = self.collect(phase)
        item.add_report_section(phase, "misfire", "\n".join(notes))
        if problems:
            pytest.fail("\n".join(problems), pytrace=False)

    def collect(self, phase: str) -> tuple[list[str], list[str]]:
        report = json.loads(self.control.report())
        problems = [finding_text(finding) for finding in report["findings"]]
        problems += [f"the rule {rule} never fired" for rule in report["unfired"]]
        problems += [f"no verdict: {reason}" for reason in report["unjudged"]]
        # Clearing would end a capture that a fixture has begun for the test.
        if problems or phase != "setup":
            self.control.clear()
        return problems, report["notes"]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        lines = lines_of(item)
        item.stash[RULES] = "\n".join(line for line in lines if not SETTING.match(line))
        if settings := [line for line in lines if SETTING.match(line)]:
            require(self.control.start("\n".join(settings).encode()))
            item.stash[OWN_FAKE] = True
        yield from self.judged(item, "setup")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if item.get_closest_marker("misfire_sweep") is None:
            require(self.control.arm(item.stash[RULES].encode()))
        yield from self.judged(item, "call")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        try:
            yield from self.judged(item, "teardown")
        finally:
            if item.stash.get(OWN_FAKE, False):
                del item.stash[OWN_FAKE]
                self.control.stop()
