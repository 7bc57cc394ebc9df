"""The kernels pass ONNX's node tests, rewrites change only rounding, and faults change more."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

import mutant_backend
from mutant_backend.arithmetic import STYLES
from mutant_backend.faults import FAULTS
from mutant_backend.faults.witness import (
    chain,
    counting,
    floats,
    gelu,
    integers,
    layer_norm,
    noise,
    single,
    then,
)
from mutant_backend.ops import KERNELS
from mutant_backend.rewrites import REWRITES

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
EXCLUDED = re.compile(
    # These two divide by n·s - 1, where the specification divides by m - 1.
    r"resize_downsample_scales_(linear|cubic)_align_corners"
    # These store -0 for NaN, where the specification's table has 6.
    r"|to_FLOAT4E2M1"
    # Not implemented: values that are not tensors, and random masks.
    r"|identity_(sequence|opt)|training_dropout(_default)?(_mask)?$"
    # Long formulas of operators that have tests of their own.
    r"|attention.*_expanded"
)
FAMILY_FAULTS = [name for name, fault in FAULTS.items() if fault.batch.startswith("operators")]
BIG = 2**53 + 1


@pytest.fixture
def run(monkeypatch):
    def run(witness, style="blas", fault=""):
        monkeypatch.setenv("MUTANT_ARITHMETIC", style)
        monkeypatch.setenv("MUTANT_FAULT", fault)
        return mutant_backend.prepare(witness[0]).run(witness[1])

    return run


@pytest.fixture(scope="module")
def node_tests():
    def tensors(folder, kind):
        paths = sorted(folder.glob(f"test_data_set_0/{kind}_*.pb"))
        return [numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]

    tests = []
    for folder in sorted(NODE_TESTS.iterdir()):
        if not EXCLUDED.search(folder.name):
            model = onnx.load(folder / "model.onnx")
            if all(node.op_type in KERNELS for node in model.graph.node):
                tests.append((folder, model, tensors(folder, "input"), tensors(folder, "output")))
    return tests


def agree(outputs, expected, rtol=1e-5, atol=1e-5):
    return all(
        (got.shape, got.dtype) == (want.shape, want.dtype)
        and (
            np.allclose(got.astype(float), want.astype(float), rtol, atol, equal_nan=True)
            if "float" in want.dtype.name
            else np.array_equal(got, want)
        )
        for got, want in zip(outputs, expected, strict=True)
    )


def test_node_tests_reach_every_kernel(node_tests):
    tested = {node.op_type for _, model, *_ in node_tests for node in model.graph.node}
    assert KERNELS.keys() - tested == {"GlobalLpPool", "MaxRoiPool"}  # ONNX has no test of these.


@pytest.mark.parametrize("style", STYLES)
def test_onnx_node_tests(run, style, node_tests):
    # Winograd's method spreads the rounding of a tile's largest input over the tile.
    atol = 1e-4 if STYLES[style].uses_winograd else 1e-6
    for folder, model, inputs, outputs in node_tests:
        assert agree(run((model, inputs), style), outputs, 1e-3, atol), folder.name


def test_max_roi_pool(run):
    regions = floats([[0, 2, 0, 6, 5], [0, 10, 10, 12, 12]])
    attributes = {"pooled_shape": [1, 2], "spatial_scale": 0.5}
    (y,) = run(single("MaxRoiPool", counting(1, 1, 4, 4), regions, **attributes))
    assert y.tolist() == [[[[14, 15]]], [[[0, 0]]]]


def test_global_lp_pool(run):
    (y,) = run(single("GlobalLpPool", floats([[[3, -4, 5]]]), p=3))
    np.testing.assert_allclose(y, [[[6]]], rtol=1e-6)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("op", "operands", "attributes", "want"),
    [
        ("Add", [[BIG], [2]], {}, [BIG + 2]),
        ("Div", [[-3 * BIG - 1], [3]], {}, [-BIG]),
        ("Mod", [[-BIG], [10]], {"fmod": 1}, [-3]),
        ("Pow", [[3, -1, 2], [39, BIG, -1]], {}, [3**39, -1, 0]),
        ("Max", [[BIG], [BIG - 1]], {}, [BIG]),
        ("Equal", [[BIG], [BIG - 1]], {}, [False]),
        ("Relu", [[BIG, -BIG]], {}, [BIG, 0]),
        ("Shrink", [[BIG]], {"bias": 2.0}, [BIG - 2]),
        ("Clip", [[BIG + 2], 0, BIG], {}, [BIG]),
        ("Cast", [[BIG]], {"to": TensorProto.UINT64}, [BIG]),
        ("Pad", [[1], [1, 0], BIG], {}, [BIG, 1]),
        ("Range", [BIG, BIG + 3, 2], {}, [BIG, BIG + 2]),
        ("ReduceSum", [[BIG, 1, 1]], {}, [BIG + 2]),
        ("ReduceMean", [[2**63 - 1, 2**63 - 3]], {}, [2**63 - 2]),
        ("ArgMax", [[BIG - 1, BIG]], {}, [1]),
        ("CumSum", [[BIG, 2], 0], {}, [BIG, BIG + 2]),
        ("MatMul", [[[BIG, 1]], [1, 2]], {}, [BIG + 2]),
        ("Gemm", [[[BIG]], [[1]], [1]], {"alpha": 3.0, "beta": 2.0}, [[3 * BIG + 2]]),
        ("Einsum", [[[BIG, 1]], [1, 2]], {"equation": "ij,j"}, [BIG + 2]),
    ],
)
def test_integers_are_exact(run, style, op, operands, attributes, want):
    assert run(single(op, *map(integers, operands), **attributes), style)[0].tolist() == want


def test_cast_rounds_once(run):
    just_above_a_tie = np.array([1 + 2**-8 + 2**-40])
    (y,) = run(single("Cast", just_above_a_tie, to=TensorProto.BFLOAT16))
    assert y == ml_dtypes.bfloat16(1 + 2**-7)


@pytest.mark.parametrize("group", [1, 2, 4])
def test_winograd_changes_only_the_rounding(run, group):
    x, w = noise(2, 4, 7, 9), noise(8, 4 // group, 3, 3)
    conv = single("Conv", x, w, noise(8), group=group, pads=[1, 0, 2, 1])
    (y,), (direct,) = run(conv, "winograd"), run(conv)
    assert agree([y], [direct]) and y.tobytes() != direct.tobytes()


def test_winograd_keeps_an_infinity_in_its_windows(run):
    x = noise(1, 2, 6, 6)
    x[0, 0, 0, 0] = np.inf
    conv = single("Conv", x, noise(1, 2, 3, 3))
    assert agree(run(conv, "winograd"), run(conv))


def patterns():
    image, conv = noise(2, 2, 6), then("Conv", noise(3, 2, 2), noise(3), pads=[1, 0])
    pad, zero = integers([0, 0, 1, 0, 0, 2]), (floats(0.5), integers(0, "uint8"))
    norm = then("BatchNormalization", *noise(3, 3), 2 + noise(3), epsilon=0.1)
    casts = then("Cast", to=TensorProto.DOUBLE), then("Cast", to=TensorProto.FLOAT16)
    pair = then("DequantizeLinear", *zero), then("QuantizeLinear", *zero)
    return [
        ("PadIntoWindow", chain(image, then("Pad", pad), conv)),
        ("PadIntoWindow", chain(image, then("Pad", pad), then("AveragePool", kernel_shape=[3]))),
        ("BatchNormIntoConv", chain(image, conv, norm)),
        ("ConstantIntoConv", chain(image, conv, then("Add", noise(3, 1), slot=1))),
        ("ConstantIntoConv", chain(image, conv, then("Mul", noise(1, 3, 1)))),
        ("ReluIntoConv", chain(image, conv, then("Relu"))),
        ("TransposeIntoMatMul", chain(noise(3, 2), then("Transpose"), then("MatMul", noise(3)))),
        (
            "ScaleIntoProduct",
            chain(noise(2, 3), then("Gemm", noise(3, 4), noise(4)), then("Div", floats(3))),
        ),
        ("LayerNormWrittenOut", layer_norm()),
        ("GeluWrittenOut", gelu()),
        ("CastChain", chain(image, *casts)),
        ("QuantizePair", chain(integers([0, 7, 255], "uint8"), *pair)),
        ("ReluIntoClip", chain(image, then("Relu"), then("Clip", floats(-0.5), floats(0.5)))),
        ("ReluIntoQuantize", chain(image, then("Relu"), pair[1])),
    ]


@pytest.mark.parametrize("rewrite", REWRITES, ids=lambda rewrite: type(rewrite).__name__)
def test_rewrite_applies_and_changes_only_the_rounding(run, monkeypatch, rewrite):
    witnesses = [witness for name, witness in patterns() if name == type(rewrite).__name__]
    apply, results = rewrite.apply, []
    monkeypatch.setattr(rewrite, "apply", lambda step: results.append(apply(step)) or results[-1])
    for witness in witnesses:
        assert agree(run(witness, "fused"), run(witness))
    assert sum(y is not None for y in results) == len(witnesses) > 0


@pytest.mark.parametrize("name", FAMILY_FAULTS)
def test_only_the_fault_changes_its_witness_beyond_rounding(run, name):
    witness = FAULTS[name].witness()
    want = run(witness)
    for style in STYLES:
        assert agree(run(witness, style), want), style
        assert not agree(run(witness, style, name), want), style


def test_only_the_faults_of_a_family_ask_for_it():
    for name, fault in FAULTS.items():
        assert fault.campaign_flags() == (["--op", fault.op] if name in FAMILY_FAULTS else [])
