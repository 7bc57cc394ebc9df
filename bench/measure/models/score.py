"""Runs `opdiff check` on each planted fault, and says whether it was found and placed.

A fault is found if the verdict is `failed`, with a mismatch or imprecise finding. It is placed if
the first place of the first such finding has a faulty node, and at most a dozen nodes.
"""

import sys
from pathlib import Path
from typing import Any

import onnx

from .options import chosen, parser_for
from .planted import faults, held_out
from .processes import check

TARGET = f"onnx-backend:module={Path(__file__).parent / 'planted'},python={sys.executable}"
MOST_NODES = 12


def has_faulty_node(place: list[str], faulty: set[str]) -> bool:
    return any(f"'{name}'" in title for title in place for name in faulty)


def grade(report: dict[str, Any], faulty: set[str]) -> tuple[str, str]:
    """Returns `placed`, `FOUND` or `MISSED`, and what opdiff said."""
    findings = [each for each in report["findings"] if each["outcome"] in ("mismatch", "imprecise")]
    if report["verdict"] != "failed" or not findings:
        others = [f"{each['outcome']}: {each['cause']}" for each in report["findings"]]
        return "MISSED", "; ".join([report["verdict"], *others])
    first = (findings[0].get("places") or [[]])[0]
    places = [place for each in findings for place in each.get("places", [])]
    innocent = sum(not has_faulty_node(place, faulty) for place in places)
    is_placed = has_faulty_node(first, faulty) and len(first) <= MOST_NODES
    return "placed" if is_placed else "FOUND", (
        f"{findings[0]['cause']} [first place: {', '.join(first[:1])}, nodes: {len(first)}; "
        f"findings: {len(findings)}; places without a faulty node: {innocent} of {len(places)}]"
    )


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--held-out", action="store_true", help="score the held-out faults instead")
    arguments = parser.parse_args()
    catalogue = held_out.FAULTS if arguments.held_out else faults.FAULTS
    grades = []
    for name in chosen(catalogue, arguments.only):
        model = arguments.models / f"{catalogue[name].model}.onnx"
        faulty = catalogue[name].plant(onnx.load(model))
        if not faulty:
            raise SystemExit(f"{name} applies to no node of {model}")
        run, report = check(arguments.opdiff, model, TARGET, {"PLANTED_FAULT": name})
        result, remark = grade(report, faulty) if report else ("ERROR", run.error())
        grades.append(result)
        print(f"{result:6} {run.seconds:6.1f} s  {name} in {model.stem}: {remark}", flush=True)
    placed = grades.count("placed")
    print(f"Of {len(grades)} faults, {placed + grades.count('FOUND')} found and {placed} placed.")
    return 0 if placed == len(grades) else 1


if __name__ == "__main__":
    raise SystemExit(main())
