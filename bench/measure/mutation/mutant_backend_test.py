"""The backend is right in every style, and every planted fault makes it wrong."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import mutant_backend
from mutant_backend.arithmetic import STYLES
from mutant_backend.faults import FAULTS
from mutant_backend.faults.witness import counting, noise, recurrent, resized, single, sliced
from mutant_backend.ops import KERNELS

RAISING = [name for name, fault in FAULTS.items() if fault.effect == "raises"]
ABORTING = [name for name, fault in FAULTS.items() if fault.effect == "aborts"]
# Faults that are on together. The tuning batch has faults that remove the conditions of others.
TOGETHER = [
    [name for name, fault in FAULTS.items() if fault.batch in ("holdout", "second_holdout")],
    ["lstm_clip_ignored", "lstm_input_forget_ignored", "lstm_gate_order", "lstm_vector_tail"],
    ["lstm_clip_before_bias", "lstm_clip_before_peephole", "gru_bias_outside_reset"],
    ["resize_antialias_ignored", "resize_cubic_coeff_ignored", "resize_tile_origin"],
    ["graph_identity_transpose_fused", "graph_slices_merged_without_step", "slice_axes_sorted"],
    ["conv_channel_tail", "conv_same_ignores_dilation", "fusion_add_along_any_axis"],
    ["fusion_zero_pad_into_max_pool", "fusion_gelu_any_divisor", "graph_identity_transpose_fused"],
]


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    monkeypatch.delenv("MUTANT_FAULT", raising=False)
    monkeypatch.delenv("MUTANT_ARITHMETIC", raising=False)


@pytest.fixture(params=STYLES)
def style(request, monkeypatch, clean_environment):
    monkeypatch.setenv("MUTANT_ARITHMETIC", request.param)
    return STYLES[request.param]


def run(witness):
    return mutant_backend.prepare(witness.model).run(witness.inputs)


def bits(outputs):
    return [(y.shape, y.dtype, y.tobytes()) for y in outputs]


def f32(values, *shape):
    return np.array(values, np.float32).reshape(shape or -1)


def assert_close(got, want):
    np.testing.assert_allclose(got.ravel(), want, rtol=0, atol=6e-6)


def test_lstm_check_values(style):
    w, r = f32([0.1, 0.2, 0.3, 0.4], 1, 4, 1), f32([0.5, 0.6, 0.7, 0.8], 1, 4, 1)
    h, c, p = f32(0.5, 1, 1, 1), f32(-0.5, 1, 1, 1), f32([0.1, 0.2, 0.3], 1, 3)
    x, b = f32([1, -1], 2, 1, 1), counting(1, 8) / 10
    y, _, y_c = run(single("LSTM", x, w, r, b, None, h, c, p, outputs=3))
    assert_close(y, [0.17858, 0.31986])
    assert_close(y_c, [0.53972])


def test_clip_does_not_reach_the_cell_state(style):
    zeros, c = np.zeros((1, 4, 1), np.float32), f32(4, 1, 1, 1)
    (y,) = run(single("LSTM", f32(1, 1, 1, 1), zeros, zeros, None, None, None, c, clip=0.5))
    assert_close(y, [0.48201])


@pytest.mark.parametrize(("form", "want"), [(0, [0.61997, 0.59877]), (1, [0.60348, 0.53464])])
def test_gru_check_values(style, form, want):
    w, r = f32([0.1, 0.2, 0.3], 1, 3, 1), f32([0.4, 0.5, 0.6], 1, 3, 1)
    x, b, h = f32([1, -1], 2, 1, 1), counting(1, 6) / 10, f32(0.5, 1, 1, 1)
    assert_close(run(single("GRU", x, w, r, b, None, h, linear_before_reset=form))[0], want)


def test_rnn_check_values(style):
    x, w, r, h = f32([1, -1, 9], 3, 1, 1), f32(0.5, 1, 1, 1), f32(0.25, 1, 1, 1), f32(1, 1, 1, 1)
    lens = np.array([2], np.int32)
    y, y_h = run(single("RNN", x, w, r, None, lens, h, outputs=2, direction="reverse"))
    assert_close(y, [0.41262, -0.24492, 0])
    assert_close(y_h, [0.41262])


@pytest.mark.parametrize("op", ["RNN", "GRU", "LSTM"])
def test_empty_sequences_give_zero_states(style, op):
    for shape in ({"steps": 0}, {"batch": 0}, {"lengths": [0, 0]}):
        assert not any(y.any() for y in run(recurrent(op, **shape)))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_a_sequence_in_pieces_equals_the_whole(monkeypatch, dtype):
    monkeypatch.setenv("MUTANT_ARITHMETIC", "sequential")
    x, w, r = (noise(*shape).astype(dtype) for shape in [(6, 2, 2), (1, 12, 2), (1, 12, 3)])
    whole = run(single("LSTM", x, w, r, outputs=3))
    _, h, c = run(single("LSTM", x[:3], w, r, outputs=3))
    assert bits(run(single("LSTM", x[3:], w, r, None, None, h, c, outputs=3))[1:]) == bits(
        whole[1:]
    )
    assert whole[0].dtype == dtype


@pytest.mark.parametrize(
    ("start", "end", "step", "want"),
    [
        (-10, -10, -1, [0]),
        (4, 2**63 - 1, -1, []),
        (4, -1, -1, []),
        (2**63 - 1, -(2**63), -(2**63), [4]),
        (-(2**63), 2**63 - 1, 2**63 - 1, [0]),
    ],
)
def test_slice_extremes(start, end, step, want):
    assert run(sliced([5], [start], [end], [0], [step]))[0].tolist() == want


@pytest.mark.parametrize(
    ("size", "attributes", "want"),
    [
        (8, {}, [0.89453, 1.19141, 1.66797, 2.29688, 2.70312, 3.33203, 3.80859, 4.10547]),
        (1, {"coordinate_transformation_mode": "pytorch_half_pixel"}, [1]),
        (2, {"mode": "linear", "antialias": 1}, [1.625, 3.375]),
        (2, {"mode": "linear", "antialias": 1, "exclude_outside": 1}, [1.71429, 3.28571]),
    ],
)
def test_resize_check_values(style, size, attributes, want):
    x, attributes = f32([1, 2, 3, 4]), {"mode": "cubic", **attributes}
    assert_close(run(single("Resize", x, None, None, np.array([size]), **attributes))[0], want)


def test_resize_readings(style):
    def scaled(x, scale, **attributes):
        return run(single("Resize", x, None, f32(scale), **attributes))[0]

    corners = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    assert len(scaled(counting(10), 0.7)) == 6
    assert_close(scaled(f32([1, 2, 3, 4]), 0.6, **corners), [1, 4])
    assert_close(scaled(counting(4), 1.2, mode="linear"), [0, 0.75, 1.583333, 2.416667])
    assert_close(scaled(np.array([0, 3, 10], np.uint8), 2, mode="linear"), [0, 1, 2, 5, 8, 10])
    assert_close(run(single("Resize", counting(5), f32(0.6), opset=10))[0], [0, 2, 4])
    assert run(single("Resize", counting(14), None, None, np.array([19])))[0][9] == 6


def test_activations_are_within_four_roundoffs(style):
    x = np.linspace(-20, 20, 400_001, dtype=np.float32)
    exact = x.astype(np.float64)
    assert np.abs(style.tanh(x) - np.tanh(exact)).max() <= 4 * 2**-24
    assert np.abs(style.sigmoid(x) - 1 / (1 + np.exp(-exact))).max() <= 4 * 2**-24


def test_styles_give_different_bits():
    a, b = noise(5, 40), noise(40, 7)
    styles = [style for style in STYLES.values() if not (style.uses_winograd or style.fuses)]
    assert len({style.matmul(a, b).tobytes() for style in styles}) == len(styles)
    assert len({style.sigmoid(a).tobytes() for style in styles}) == len(styles)
    assert len({style.sum(noise(9, 200), [1]).tobytes() for style in styles}) == len(styles)


@pytest.mark.parametrize("variable", ["MUTANT_FAULT", "MUTANT_ARITHMETIC"])
def test_unknown_names_are_errors(monkeypatch, variable):
    monkeypatch.setenv(variable, "nonsense")
    with pytest.raises(ValueError, match=f"{variable}=nonsense is unknown"):
        run(resized([2], [4]))


@pytest.mark.parametrize("name", [name for name in FAULTS if name not in RAISING + ABORTING])
def test_fault_changes_its_witness(style, monkeypatch, name):
    model, inputs = FAULTS[name].witness()
    correct = mutant_backend.prepare(model)
    monkeypatch.setenv("MUTANT_FAULT", name)
    faulty = mutant_backend.prepare(model)
    want = bits(correct.run(inputs))
    assert bits(correct.run(inputs)) == want
    # Twice, since a leak shows only from the second call.
    assert [bits(faulty.run(inputs)) for _ in range(2)] != [want, want]


@pytest.mark.parametrize("name", RAISING)
def test_fault_raises_on_its_witness(monkeypatch, name):
    witness = FAULTS[name].witness()
    run(witness)
    monkeypatch.setenv("MUTANT_FAULT", name)
    with pytest.raises(RuntimeError) as error:
        run(witness)
    assert not FAULTS[name].is_named_by(str(error.value))


@pytest.mark.parametrize("others", [[], TOGETHER[0]], ids=["alone", "together"])
@pytest.mark.parametrize("name", ABORTING)
def test_fault_aborts_on_its_witness(monkeypatch, name, others):
    others = [other for other in others if other != name]
    monkeypatch.setenv("MUTANT_FAULT", ",".join(others))
    run(FAULTS[name].witness())
    script = (
        "import mutant_backend as backend\n"
        f"model, inputs = backend.FAULTS[{name!r}].witness()\n"
        "backend.prepare(model).run(inputs)"
    )
    root = Path(mutant_backend.__file__).parents[1]
    environment = {**os.environ, "MUTANT_FAULT": ",".join([*others, name]), "PYTHONPATH": str(root)}
    child = subprocess.run(
        [sys.executable, "-c", script], env=environment, check=False, timeout=120
    )
    assert child.returncode == -signal.SIGABRT


def outcome(monkeypatch, names, witness):
    monkeypatch.setenv("MUTANT_FAULT", ",".join(names))
    try:
        return bits(run(witness))
    except RuntimeError as error:
        return str(error)


@pytest.mark.parametrize("names", TOGETHER)
def test_each_fault_shows_with_the_others_on(monkeypatch, names):
    for name in set(names) - set(ABORTING):
        witness, others = FAULTS[name].witness(), [other for other in names if other != name]
        together = outcome(monkeypatch, names, witness)
        assert together != outcome(monkeypatch, others, witness), name
        assert isinstance(together, str) == (name in RAISING), name


def test_order_repeats_and_spaces_in_a_list_of_faults_do_not_matter(monkeypatch):
    a, b, witness = "lstm_gate_order", "lstm_weights_fp16", recurrent("LSTM")
    both = outcome(monkeypatch, [a, b], witness)
    assert outcome(monkeypatch, [b, f" {a} ", b, ""], witness) == both
    assert both not in (outcome(monkeypatch, [a], witness), outcome(monkeypatch, [b], witness))


def test_an_unknown_fault_in_a_list_is_named(monkeypatch):
    with pytest.raises(ValueError, match="MUTANT_FAULT=nonsense is unknown"):
        outcome(monkeypatch, ["lstm_gate_order", "nonsense"], resized([2], [4]))


def test_faults_that_replace_the_same_method_are_an_error(monkeypatch):
    a, b = "graph_identity_transpose_fused", "graph_state_leaks_between_calls"
    with pytest.raises(ValueError, match=f"{a} and {b} cannot be on together: .* evaluate"):
        outcome(monkeypatch, [a, b], resized([2], [4]))


def test_faults_that_hide_each_other_in_any_order_are_an_error(monkeypatch):
    class First(KERNELS["Transpose"]):
        def perm(self, rank):
            return list(range(rank))

        def permute(self, data, perm):
            return -super().permute(data, perm)

    class Second(KERNELS["Transpose"]):
        def perm(self, rank):
            return super().perm(rank)[::-1]

        def permute(self, data, perm):
            return data

    for name, override in {"a": First, "b": Second}.items():
        fault = replace(FAULTS["transpose_partial_tile"], override=override)
        monkeypatch.setitem(FAULTS, name, fault)
    with pytest.raises(ValueError, match="faults a, b cannot be on together: each replaces"):
        outcome(monkeypatch, ["a", "b"], resized([2], [4]))


@pytest.mark.parametrize("name", FAULTS)
def test_must_name_accepts_the_description_and_rejects_generic_causes(name):
    fault = FAULTS[name]
    assert fault.is_named_by(fault.description)
    for cause in ("wrong values", "wrong shape", "output 0 differs by 0.25", "cause unknown"):
        assert not fault.is_named_by(cause)
        assert not fault.is_named_by(f"{fault.op}: {cause}")


@pytest.mark.parametrize(
    ("name", "conditions"),
    [
        ("lstm_clip_before_bias", "clip is set and B is given"),
        ("lstm_clip_before_peephole", "clip is set and P is given"),
        ("gru_bias_outside_reset", "linear_before_reset is 1 and B is given"),
    ],
)
def test_a_misplaced_term_is_not_named_as_imprecise_or_ignored(name, conditions):
    fault = FAULTS[name]
    assert fault.is_named_by(f"wrong values when {conditions}")
    attribute = conditions.split()[0]
    for claim in ("only as precise as bfloat16", f"{attribute} is ignored"):
        assert not fault.is_named_by(claim)
        assert not fault.is_named_by(f"{claim} when {conditions}")
    assert not fault.is_named_by("linear_before_reset is ignored")


@pytest.mark.parametrize(
    ("names", "total"),
    [
        ("", 0.5),
        ("lstm_clip_before_bias", 0.75),
        ("lstm_clip_before_peephole", 1.5),
        ("lstm_clip_before_bias,lstm_clip_before_peephole", 1.75),
    ],
)
def test_misplaced_clip_check_values(monkeypatch, names, total):
    # W·x is 2, the forget gate's bias is 0.25 and its peephole term is 1. The candidate is 0.
    monkeypatch.setenv("MUTANT_FAULT", names)
    one, w, b = f32(1, 1, 1, 1), f32([0, 0, 2, 0], 1, 4, 1), f32([0, 0, 0.125, 0] * 2, 1, 8)
    p = f32([0, 0, 1], 1, 3)
    *_, y_c = run(single("LSTM", one, w, w, b, None, None, one, p, outputs=3, clip=0.5))
    assert_close(y_c, [1 / (1 + np.exp(-total))])
