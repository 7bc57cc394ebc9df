"""Writes docs/matrix from a folder of runs that confirm_findings.py has been through."""

import json
import re
import subprocess
import sys
from collections import Counter
from itertools import groupby
from pathlib import Path
from typing import Any

from confirm_findings import HERE, Finding, opdiff

FOLDER = HERE.parents[1] / "docs" / "matrix"
FAULTS = ["mismatch", "crash", "timeout", "imprecise"]
LIMITS = ["disputed", "fallback", "refused"]
SIGNS = {
    "correct": "✓",
    "accepted": "a",
    "silently wrong": "**W**",
    "crashes": "**C**",
    "hangs": "**H**",
    "imprecise": "i",
    "disputed": "d",
    "falls back": "f",
    "refused": "r",
    "untested": "·",
}
CORE_OPERATORS = ["lstm", "gru", "rnn", "slice", "transpose", "resize"]
PICTURED = ["onnxruntime", "openvino-f32", "opencv", "qnn", "onnx-reference"]


def plain(text: str) -> str:
    return re.sub(r"[\\`*<\[|]", r"\\\g<0>", " ".join(text.split()))


def table(head: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [head, ["---"] * len(head), *rows])


def title(target: dict[str, Any]) -> str:
    return f"`{target['name']}` {plain(target['backend_version'])}"


def sign(cell: dict[str, Any] | None, report: dict[str, Any]) -> str:
    if not cell:
        return ""
    findings = [report["findings"][number] for number in cell.get("findings", [])]
    doubt = "?" if findings and not any(each["confirmed"] for each in findings) else ""
    return SIGNS[cell["state"]] + doubt + ("✓" if cell.get("passes") else "")


def worst_of(cells: list[dict[str, Any]]) -> dict[str, Any] | None:
    """One cell for a whole operator: its gravest state, and whether anything passed."""
    faulty = [cell for cell in cells if cell.get("findings")]
    if not faulty:
        return min(cells, key=lambda cell: list(SIGNS).index(cell["state"]), default=None)
    state = min((cell["state"] for cell in faulty), key=list(SIGNS).index)
    return {
        "state": state,
        "findings": [k for cell in faulty if cell["state"] == state for k in cell["findings"]],
        "passes": any(cell.get("passes") or cell["state"] == "correct" for cell in cells),
    }


def matrix_pages(report: dict[str, Any]) -> tuple[str, str]:
    """The page of the core operators' features, and the page of all operators."""
    legend = ", ".join(f"{mark} {state}" for state, mark in SIGNS.items())
    opening = (
        "See the [method](../matrix.md) and the [versions](faults.md). "
        f"Signs: {legend}. A ✓ after a sign means that other cases passed, "
        "and a ? that its finding was not confirmed.\n"
    )
    features = f"# Features by target\n\n{opening}"
    operators = f"# Operators by target\n\nEach cell has its operator's gravest result. {opening}"
    for name, model_format in ("ONNX", "onnx"), ("TFLite", "tflite"):
        columns = {
            column: re.sub(r":\w+=", " ", target["name"])
            for column, target in enumerate(report["targets"])
            if target["format"] == model_format
        }
        summaries = []
        for op, group in groupby(report["rows"], lambda row: row["op"]):
            cells = {row["feature"]: [row["cells"][column] for column in columns] for row in group}
            rows = [
                [plain(feature), *(sign(cell, report) for cell in own)]
                for feature, own in cells.items()
                if any(cell and cell["state"] != "untested" for cell in own)
            ]
            if not rows:
                continue
            worst = [worst_of([*filter(None, own)]) for own in zip(*cells.values(), strict=True)]
            summaries.append([plain(op), *(sign(cell, report) for cell in worst)])
            if op in CORE_OPERATORS:
                features += f"\n## {name}: {op}\n\n{table(['Feature', *columns.values()], rows)}"
        operators += f"\n## {name}\n\n{table(['Operator', *columns.values()], summaries)}"
    return features, operators


def fault_row(finding: Finding) -> list[str]:
    mark = "" if finding["confirmed"]["has_witness"] else " †"
    ops = ", ".join(finding["ops"][:4])
    if len(finding["ops"]) > 4:
        ops += f" and {len(finding['ops']) - 4} more"
    return [finding["outcome"] + mark, ops, plain(finding["cause"]), f"`{finding['case']}`"]


def faults_page(report: dict[str, Any]) -> str:
    summary, lists = [], ""
    for column, target in enumerate(report["targets"]):
        found = [each for each in report["findings"] if each["column"] == column]
        kept = [each for each in found if each["confirmed"]]
        counts = Counter(each["outcome"] for each in kept)
        summary.append(
            [title(target), f"{target['cases']:,}", f"{len(kept)} of {len(found)}"]
            + [str(counts[outcome] or "") for outcome in FAULTS + LIMITS]
        )
        rows = [fault_row(each) for each in kept if each["outcome"] in FAULTS]
        if rows:
            basis = "" if target["basis"] == "measured" else f" ({target['basis']})"
            head = ["Outcome", "Operators", "Cause", "Case"]
            lists += f"\n## {title(target)}{basis}\n\n{table(head, rows)}"
    return (
        "# Faults\n\nEach was [confirmed](../matrix.md) by its script; a † has no witness. "
        "`opdiff run 'CASE' -t TARGET` repeats one, and writes its script and bug report.\n\n"
        + table(["Target", "Cases", "Findings confirmed", *FAULTS, *LIMITS], summary)
        + lists
    )


def take_picture(runs: Path) -> None:
    page = runs.resolve() / "pictured.html"
    opdiff("report", *(str(runs / name) for name in PICTURED), "-o", str(page))
    browser = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars"]
    view = ["--window-size=1400,498", f"{page.as_uri()}#state=silently+wrong"]
    subprocess.run([*browser, f"--screenshot={FOLDER}/matrix.png", *view], check=True)


def main() -> None:
    runs = Path(sys.argv[1])
    report = opdiff("report", str(runs), "-o", str(runs / "report.html"))
    confirmed: dict[str, dict[str, Any]] = {}
    for file in runs.glob("*/confirmed.json"):
        (target,) = json.loads(file.with_name("results.json").read_bytes())["targets"]
        confirmed.setdefault(target["name"], {}).update(json.loads(file.read_bytes()))
    for each in report["findings"]:
        each["confirmed"] = confirmed[report["targets"][each["column"]]["name"]].get(each["case"])
    for name, text in zip(("features.md", "operators.md"), matrix_pages(report), strict=True):
        (FOLDER / name).write_text(text, encoding="utf-8")
    (FOLDER / "faults.md").write_text(faults_page(report), encoding="utf-8")
    take_picture(runs)


if __name__ == "__main__":
    main()
