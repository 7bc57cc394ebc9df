"""The tests of a Suite. A finding in its baseline is an expected failure."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any, Callable, Iterator, NoReturn

import pytest

from ._commands import golden, target_text, test
from ._program import Error, call, flags, scratch_folder
from ._results import CaseResult, RunResult
from ._suite import Suite

_FAULTS = ("mismatch", "imprecise", "crash", "timeout")


def _fail(text: str) -> NoReturn:
    raise pytest.fail.Exception(text, pytrace=False)


class _Test(pytest.Item):
    def __init__(self, *, body: Callable[[], None], **arguments: Any) -> None:
        super().__init__(**arguments)
        self._body = body

    def runtest(self) -> None:
        try:
            self._body()
        except Error as error:
            raise pytest.fail.Exception(f"opdiff: {error}", pytrace=False) from None
        except pytest.skip.Exception as skipped:
            # pytest's summary then names the test file, and not this one.
            skipped._use_item_location = True
            raise

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid.partition("::")[2]


class SuiteCollector(pytest.Collector):
    def __init__(self, *, suite: Suite, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._suite = suite
        self._baseline = None if suite.baseline is None else self.path.parent / suite.baseline
        self._golden_tests: dict[str, pytest.Item] = {}
        self._gone: set[str] = set()

    def collect(self) -> Iterator[pytest.Item]:
        suite = self._suite
        ops = suite.ops.split(",") if isinstance(suite.ops, str) else list(suite.ops)
        try:
            listing = call(["golden", "list", *flags(target=target_text(suite.target), op=ops)])
        except (Error, TypeError) as error:
            raise self.CollectError(f"opdiff: {error}") from None
        if self.config.getoption("opdiff_accept") and not self._baseline:
            raise self.CollectError(f"--opdiff-accept needs a baseline, but {self.name} has none")
        for entry in listing.json["entries"] if suite.golden else []:
            name = entry["name"]
            self._golden_tests[name] = self._test(f"golden[{name}]", self._judge_entry, name)
            yield self._golden_tests[name]
        if self._golden_tests:
            yield self._test("golden_total", self._judge_all_entries)
        for op in ops if suite.cases else []:
            yield self._test(f"campaign[{op}]", self._judge_campaign, op)

    def _test(self, name: str, body: Callable[..., None], *arguments: str) -> pytest.Item:
        return _Test.from_parent(self, name=name, body=functools.partial(body, *arguments))

    def _run(self, name: str, command: Callable[..., RunResult], **options: Any) -> RunResult:
        suite = self._suite
        for key in ("profile", "rtol", "atol", "timeout", "jobs"):
            options[key] = getattr(suite, key)

        def run(output: Path | None) -> RunResult:
            baseline = self._baseline if self._baseline and self._baseline.exists() else None
            return command(suite.target, baseline=baseline, output=output, **options)

        if self.config.getoption("opdiff_accept"):
            with scratch_folder() as folder:
                run(folder)
                call(["report", *flags(output=self._baseline)], [str(folder)])
        result = run(None if suite.output is None else Path(suite.output, self.name, name))
        for key, text in result.json["targets"][0].get("gone", {}).items():
            if key not in self._gone:
                self._gone.add(key)
                self.warn(pytest.PytestWarning(f"the baseline's {key} no longer fails: {text}"))
        return result

    @functools.cached_property
    def _golden_run(self) -> tuple[RunResult, dict[str, CaseResult]] | Error:
        """One run for all selected entries, since each run starts the backend anew."""
        selected = set(self.session.items)
        names = [name for name, item in self._golden_tests.items() if item in selected]
        names = names or list(self._golden_tests)
        try:
            result = self._run("golden", golden, only=names)
        except Error as error:
            return error
        return result, dict(zip(names, result.cases))

    def _golden_results(self) -> tuple[RunResult, dict[str, CaseResult]]:
        if isinstance(self._golden_run, Error):
            raise self._golden_run
        return self._golden_run

    def _judge_entry(self, name: str) -> None:
        result, cases = self._golden_results()
        case, finding = cases[name], cases[name].finding
        for loss in result.json["targets"][0].get("lost", {}).get("examples", []):
            if loss["case"] == case.case:
                _fail(f"{case.case}\nIn the baseline it is {loss['before']}, now {case.outcome}.")
        if case.outcome in ("pass", "disputed"):
            return
        reason = f"{case.outcome}: {finding.cause if finding else case.limitation or 'not judged'}"
        if case.outcome not in _FAULTS:
            pytest.skip(reason)
        if finding and finding.known:
            pytest.xfail(reason)
        _fail(f"{finding or case.outcome}\nThe golden case: {case.case}")

    def _judge_all_entries(self) -> None:
        """Fails on what no one entry shows, such as a backend that refuses them all."""
        result, cases = self._golden_results()
        has_failed_entry = any(
            case.outcome in _FAULTS and not (case.finding and case.finding.known)
            for case in cases.values()
        )
        if not result.passed and not has_failed_entry:
            _fail(result.text)

    def _judge_campaign(self, op: str) -> None:
        suite = self._suite
        result = self._run(
            op, test, ops=op, cases=suite.cases, seed=suite.seed, realistic=suite.realistic
        )
        if not result.passed:
            _fail(result.text)
        known = [f"{f.outcome}: {f.cause}" for f in result.findings if f.outcome in _FAULTS]
        if known:
            pytest.xfail("; ".join(known))
