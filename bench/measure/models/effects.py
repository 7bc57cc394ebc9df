"""Confirms, without opdiff, that each planted fault changes an output of its model.

It also confirms that a fault vanishes when every tensor is an output only if it is one of fusion.
The size of a fault is the largest RMS change of an output, as a fraction of that output's RMS.
"""

from functools import cache
from pathlib import Path

import numpy as np
import onnx

from .options import chosen, parser_for
from .planted import Session, faults, held_out

# An edit can undo one of ONNX Runtime's own fusions, and rounding then changes by less than this.
SMALLEST_SIZE = 1e-5


def outputs_of(model: onnx.ModelProto, path: Path) -> list[np.ndarray]:
    session, inputs = Session(model), np.load(path.with_suffix(".npz"))
    return session.run([inputs[name] for name in session.input_names])


@cache
def correct_outputs(path: Path) -> list[np.ndarray]:
    return outputs_of(onnx.load(path), path)


def with_every_output(path: Path) -> onnx.ModelProto:
    model = onnx.load(path)
    for node in model.graph.node:
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in node.output)
    return model


def main() -> int:
    parser = parser_for(__doc__, runs_opdiff=False)
    parser.add_argument("--held-out", action="store_true", help="try the held-out faults instead")
    arguments = parser.parse_args()
    catalogue = held_out.FAULTS if arguments.held_out else faults.FAULTS
    unsound = 0
    print("| Fault | Model | Faulty nodes | Size | Vanishes when tapped | Sound |")
    print("|---|---|---|---|---|---|")
    for name in chosen(catalogue, arguments.only):
        fault = catalogue[name]
        path = arguments.models / f"{fault.model}.onnx"
        model = onnx.load(path)
        faulty = fault.plant(model)
        size = max(
            float(np.linalg.norm(wrong - right) / np.linalg.norm(right))
            for wrong, right in zip(outputs_of(model, path), correct_outputs(path), strict=True)
        )
        vanishes = not fault.plant(with_every_output(path))
        is_sound = size > SMALLEST_SIZE and vanishes == fault.is_fusion
        unsound += not is_sound
        print(
            f"| {name} | {fault.model} | {len(faulty)} | {size:.1e} "
            f"| {'yes' if vanishes else 'no'} | {'yes' if is_sound else 'NO'} |",
            flush=True,
        )
    return 1 if unsound else 0


if __name__ == "__main__":
    raise SystemExit(main())
