"""What a backend's team writes in a test file. _pytest_items.py makes tests of it."""

from __future__ import annotations

from dataclasses import dataclass

from ._commands import Duration, Target, Words
from ._files import FilePath


@dataclass(frozen=True)
class Suite:
    """In a pytest file, this becomes a test for each golden case, and a campaign for each op."""

    target: Target
    ops: Words = ("lstm", "gru", "rnn", "slice", "transpose", "resize")
    cases: int = 300  # in each campaign; 0 leaves the campaigns out
    seed: int = 0
    baseline: FilePath | None = None  # relative to the test file
    golden: bool = True
    realistic: bool = False
    profile: str | None = None
    rtol: float | None = None
    atol: float | None = None
    timeout: Duration | None = None
    jobs: int | None = None
    output: FilePath | None = None  # where the findings go, in a folder for each run
