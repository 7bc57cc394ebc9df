"""Times `opdiff eval` beside ONNX Runtime, and `opdiff check` beside Polygraphy, in turns.

Give Polygraphy an environment without PyTorch, which it would spend seconds importing.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from .options import parser_for
from .processes import Run, measure

Command = list[str | Path]

# It prints the seconds for loading with the first call, and the median for a later call.
ONNX_RUNTIME = """
import statistics, sys, time, timeit
import numpy, onnxruntime
inputs = dict(numpy.load(sys.argv[2]))
settings = onnxruntime.SessionOptions()
settings.intra_op_num_threads = 1
start = time.perf_counter()
session = onnxruntime.InferenceSession(sys.argv[1], settings)
session.run(None, inputs)
print(time.perf_counter() - start)
print(statistics.median(timeit.repeat(lambda: session.run(None, inputs), number=1, repeat=5)))
"""
POLYGRAPHY_INPUTS = """
import numpy
def load_data():
    yield dict(numpy.load({path!r}))
"""


def in_turns(commands: list[Command], rounds: int) -> list[list[Run]]:
    """The runs of each command. One round before them warms the file cache."""
    runs: list[list[Run]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, own_runs in zip(commands, runs, strict=True):
            own_runs.append(run := measure(command))
            if run.status:
                raise SystemExit(f"{command[0]} failed with {run.error()}")
    return [own_runs[1:] for own_runs in runs]


def print_row(model: Path, what: str, runs: list[Run], seconds: list[float] | None = None) -> float:
    """Times the whole process, unless `seconds` has the times of a part. Returns the median."""
    cpu = "" if seconds else f"{median(run.cpu_seconds for run in runs):.2f}"
    seconds = seconds or [run.seconds for run in runs]
    print(
        f"| {model.stem}, {model.stat().st_size / 1e6:.0f} MB | {what} | {median(seconds):.3f} "
        f"| {min(seconds):.3f} to {max(seconds):.3f} | {cpu} "
        f"| {max(run.own_megabytes for run in runs):.0f} "
        f"| {max(run.total_megabytes for run in runs):.0f} |",
        flush=True,
    )
    return median(seconds)


def time_eval(opdiff: Path, model: Path, folder: Path, rounds: int) -> str:
    inputs = model.with_suffix(".npz")
    commands: list[Command] = [
        [opdiff, "eval", model, "--input", inputs, "--threads", "1", "-o", folder],
        [sys.executable, "-c", ONNX_RUNTIME, model, inputs],
    ]
    ours, theirs = in_turns(commands, rounds)
    first, later = ([float(run.stdout.split()[line]) for run in theirs] for line in (0, 1))
    seconds = print_row(model, "`opdiff eval`, the whole process", ours)
    to_first = seconds / print_row(model, "ONNX Runtime, loading and one call", theirs, first)
    to_later = seconds / print_row(model, "ONNX Runtime, a later call", theirs, later)
    return (
        f"On {model.stem}, `eval` takes {to_first:.2f} times as long as ONNX Runtime's loading "
        f"and first call, and {to_later:.2f} times as long as a later call."
    )


def time_check(opdiff: Path, polygraphy: Path, model: Path, folder: Path, rounds: int) -> str:
    """Polygraphy compares two runs in one process, which spares it writing tensors to a file."""
    inputs, loader = model.with_suffix(".npz"), folder / "loader.py"
    loader.write_text(POLYGRAPHY_INPUTS.format(path=str(inputs)))
    every_layer = ["--onnxrt", "--onnxrt", "--onnx-outputs", "mark", "all"]
    # With this, a check that is quick because it skips nodes stops the script.
    every_node = ["--fail-on", "mismatch,imprecise,crash,timeout,refused,fallback,unverified"]
    commands: list[Command] = [
        [opdiff, "check", model, "--input", inputs, "-t", "onnxruntime", "-o", folder, *every_node],
        [polygraphy, "run", model, *every_layer, "--data-loader-script", loader],
    ]
    ours, theirs = in_turns(commands, rounds)
    ratio = print_row(model, "`opdiff check`", ours) / print_row(model, "Polygraphy", theirs)
    return f"On {model.stem}, `check` takes {ratio:.2f} times as long as Polygraphy."


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--polygraphy", type=Path, default=Path("polygraphy"))
    parser.add_argument("--command", choices=["eval", "check"], help="time only this one")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    opdiff, rounds, ratios = arguments.opdiff, arguments.rounds, []
    print("| Model | Command | Median seconds | Range | CPU seconds | Peak MB | With workers |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        if arguments.command != "check":
            for name in arguments.only or ["resnet50"]:
                model = arguments.models / f"{name}.onnx"
                ratios.append(time_eval(opdiff, model, Path(folder), rounds))
        if arguments.command != "eval":
            for name in arguments.only or ["resnet50", "minilm"]:
                model = arguments.models / f"{name}.onnx"
                ratios.append(time_check(opdiff, arguments.polygraphy, model, Path(folder), rounds))
    print("", *ratios, sep="\n")


if __name__ == "__main__":
    main()
