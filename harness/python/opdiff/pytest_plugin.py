"""Collects each opdiff.Suite in a test file. pytest loads this everywhere, so it imports little."""

from __future__ import annotations

import sys

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("opdiff").addoption(
        "--opdiff-accept",
        action="store_true",
        help="add today's findings, and what works, to the baseline of each opdiff.Suite",
    )


def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> pytest.Collector | None:
    suites = sys.modules.get("opdiff._suite")
    if not suites or type(obj) is not suites.Suite:
        return None
    from ._pytest_items import SuiteCollector

    return SuiteCollector.from_parent(collector, name=name, suite=obj)
