"""Runs `opdiff check` on every model with real backends, and prints a table and the findings.

A finding is a false alarm unless the backend's own package confirms it.
"""

from .options import chosen, parser_for
from .processes import check

TARGETS = ["onnxruntime", "openvino:precision=f32", "opencv"]
COLUMNS = ["Model", "Target", "Verdict", "Nodes", "Verified", "Findings", "Seconds", "Peak MB"]


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("-t", "--target", action="append", help="may be repeated")
    arguments = parser.parse_args()
    files = sorted(arguments.models.glob("*.onnx"), key=lambda path: path.stat().st_size)
    if not files:
        parser.error(f"{arguments.models} has no ONNX model")
    remarks, all_passed = [], True
    print("|", " | ".join([*COLUMNS, "With workers"]), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name in chosen((path.stem for path in files), arguments.only):
        for target in arguments.target or TARGETS:
            run, report = check(arguments.opdiff, arguments.models / f"{name}.onnx", target)
            if report:
                counts = [report["coverage"][key] for key in ("nodes", "verified")]
                cells = [report["verdict"], *counts, len(report["findings"])]
                lines = [f"{each['outcome']}: {each['cause']}" for each in report["findings"]]
                lines += [f"{each['operators']}: {each['reason']}" for each in report["unverified"]]
            else:
                cells, lines = ["error", "", "", ""], [run.error()]
            all_passed &= cells[0] == "passed"
            remarks += [f"- {name} on {target}: {line}" for line in lines]
            print(
                f"| {name} | {target} | {' | '.join(map(str, cells))} | {run.seconds:.1f} "
                f"| {run.own_megabytes:.0f} | {run.total_megabytes:.0f} |",
                flush=True,
            )
    print("", *remarks, sep="\n")
    return 0 if all_passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
