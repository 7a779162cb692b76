"""What pytest loads. Without --misfire it only skips the tests that have its markers."""

import argparse
from functools import partial

import pytest

from .control import load_control
from .on_fake import OnFake
from .one_run import OneRun
from .sweeping import sweep

MARKERS = {
    "misfire": "misfire(rule, ...): inject these faults into the test, which fails if one never fires",
    "misfire_sweep": "misfire_sweep(option, ..., asserts_report=False): fail each CUDA call in turn",
}
ACTIVE = "misfire-active"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("misfire")
    group.addoption("--misfire", action="store_true", help="run the tests on Misfire's fake CUDA driver")
    group.addoption("--misfire-run", action="store_true", help=argparse.SUPPRESS)


def activate(config: pytest.Config, options: argparse.Namespace) -> None:
    if (options.misfire or options.misfire_run) and not config.pluginmanager.has_plugin(ACTIVE):
        config.pluginmanager.register((OneRun if options.misfire_run else OnFake)(load_control()), ACTIVE)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may import a library that loads the driver."""
    activate(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    for text in MARKERS.values():
        config.addinivalue_line("markers", text)
    activate(config, config.option)


def pytest_itemcollected(item: pytest.Item) -> None:
    active = item.config.pluginmanager.get_plugin(ACTIVE)
    if active is None and any(map(item.get_closest_marker, MARKERS)):
        item.add_marker(pytest.mark.skip(reason="needs --misfire"))
    elif isinstance(active, OnFake) and (marker := item.get_closest_marker("misfire_sweep")):
        # Each run sets up the fixtures for itself.
        vars(item).update(setup=lambda: None, teardown=lambda: None, runtest=partial(sweep, item, marker))
