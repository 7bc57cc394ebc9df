"""What the functions return. docs/formats.md describes the JSON behind each field."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ._program import Reply

Outcome = Literal[
    "pass",
    "mismatch",
    "crash",
    "timeout",
    "imprecise",
    "disputed",
    "fallback",
    "refused",
    "inconclusive",
    "accepted",
]
Verdict = Literal["passed", "incomplete", "failed"]
PartyVerdict = Literal["right", "wrong", "unknown"]


@dataclass(frozen=True)
class Finding:
    """One cause of failures in a backend."""

    outcome: Outcome
    op: str
    cause: str
    case: str  # the shrunk case
    evidence: str = field(repr=False)
    id: str = field(repr=False)
    known: bool = field(repr=False)  # it is in the baseline
    path: Path | None = field(repr=False)  # the folder with its reproducer
    places: list[list[str]] = field(repr=False)  # the nodes of a checked model that show it

    def __str__(self) -> str:
        lines = [f"{self.outcome}: {self.op}: {self.cause}", self.case, self.evidence, self.path]
        return "\n  ".join(str(line) for line in lines if line)


@dataclass(frozen=True)
class CaseResult:
    case: str
    outcome: Outcome
    finding: Finding | None
    limitation: str = field(repr=False)  # why opdiff could not run it to its end


@dataclass(frozen=True)
class Coverage:
    nodes: int  # those that ran, without Constant
    verified: int  # against the reference
    compared: int  # only with the host


@dataclass(frozen=True)
class _Result:
    passed: bool
    text: str = field(repr=False)  # as the command prints it
    json: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return self.passed


@dataclass(frozen=True)
class RunResult(_Result):
    """Of `test`, `run` and `golden`. It has passed if the command would exit with 0."""

    counts: dict[Outcome, int]
    findings: list[Finding]  # the most harmful first
    cases: list[CaseResult] = field(repr=False)  # empty for a campaign


@dataclass(frozen=True)
class CheckResult(_Result):
    """It has passed only if the verdict is "passed", and so every node is verified."""

    verdict: Verdict
    coverage: Coverage
    findings: list[Finding]  # of the backend
    # These three are None without the framework's outputs.
    wrong: Literal["neither", "exporter", "backend", "both", "unknown"] | None
    exporter: PartyVerdict | None = field(repr=False)
    backend: PartyVerdict | None = field(repr=False)
    cure: str | None = field(repr=False)  # an option of the target with which nothing fails


@dataclass(frozen=True)
class FixResult(_Result):
    """The verdict is on the new file."""

    verdict: Verdict
    coverage: Coverage
    path: Path | None  # None if nothing was written


def _findings(json: dict[str, Any]) -> list[Finding]:
    return [
        Finding(
            **{key: each[key] for key in ("outcome", "op", "cause", "case", "evidence", "id")},
            known=each.get("known", False),
            path=each["path"] and Path(each["path"]),
            places=each.get("places", []),
        )
        for each in json["findings"]
    ]


def _coverage(json: dict[str, Any]) -> Coverage:
    return Coverage(*(json["coverage"][key] for key in ("nodes", "verified", "compared")))


def run_result(reply: Reply) -> RunResult:
    findings = _findings(reply.json)
    by_id = {finding.id: finding for finding in findings}
    cases = [
        CaseResult(
            each["case"],
            each["outcome"],
            by_id.get(each.get("finding")),
            each.get("limitation", ""),
        )
        for each in reply.json.get("results", [])
    ]
    return RunResult(reply.succeeded, reply.text, reply.json, reply.json["counts"], findings, cases)


def check_result(reply: Reply) -> CheckResult:
    json, parties = reply.json, reply.json.get("expect", {})
    return CheckResult(
        json["verdict"] == "passed",
        reply.text,
        json,
        json["verdict"],
        _coverage(json),
        _findings(json),
        parties.get("wrong"),
        parties.get("exporter"),
        parties.get("backend"),
        json["cure"],
    )


def fix_result(reply: Reply) -> FixResult:
    json = reply.json
    passed = reply.succeeded and json["verdict"] == "passed"
    path = json["path"] and Path(json["path"])
    return FixResult(passed, reply.text, json, json["verdict"], _coverage(json), path)
