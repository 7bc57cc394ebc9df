"""Titles that name the second hold-out's faults, and titles that would mislead."""

import pytest

from mutant_backend.faults import FAULTS

# For each fault: the right titles, then the wrong ones.
TITLES = {
    "lstm_third_activation_unread": (
        ["the third activation is ignored", "wrong values when activations is not the default"],
        ["activations is ignored", "g and h are swapped", "wrong values when activations has Elu"],
    ),
    "lstm_default_forget_bias": (
        ["wrong values when B is absent", "wrong without bias", "the forget gate has a bias of 1"],
        [
            "B is ignored",
            "wrong when B is given and initial_h is absent",
            "input_forget is ignored",
        ],
    ),
    "lstm_initial_c_shared": (
        ["wrong values when direction is bidirectional and initial_c is given"],
        ["initial_c is ignored", "wrong when direction is reverse and initial_c is given"],
    ),
    "lstm_peephole_tail": (
        ["wrong when P is given and hidden_size > 4", "P given, hidden_size not a multiple of 4"],
        ["P is ignored when hidden_size > 4", "wrong when P is given and hidden_size > 16"],
    ),
    "gru_final_state_left_sorted": (
        ["Y_h is wrong when sequence_lens is given", "wrong when sequence_lens is not descending"],
        ["sequence_lens is ignored", "Y_h is wrong when sequence_lens is given and layout is 1"],
    ),
    "gru_double_activations_in_float": (
        ["only as precise as float32", "imprecise when the type is float64"],
        ["float64 is only as precise as float16", "wrong values when the type is float32"],
    ),
    "gru_prepacked_r_transposed": (
        ["wrong values when R is an initializer", "wrong with constant weights", "R is transposed"],
        ["wrong values when R is not constant", "wrong values when W is an initializer"],
    ),
    "rnn_clip_after_activation": (
        ["wrong values when clip is set", "clip is applied after the activation"],
        ["clip is ignored", "clip is applied before the bias"],
    ),
    "rnn_tanh_overflows": (
        ["NaN with large inputs", "NaN when the activation is Tanh", "exp overflows"],
        ["the output is NaN", "NaN when hidden_size > 44", "Tanh is only as precise as float16"],
    ),
    "slice_old_negative_end_inclusive": (
        ["wrong shape when opset < 10 and an end is negative", "opset is 1 and ends < 0"],
        ["wrong shape when an end is negative", "wrong shape when opset is 13 and ends < 0"],
    ),
    "slice_crossed_bounds_abort": (
        ["crash when the output is empty", "SIGABRT when start > end"],
        ["crash when the input is empty", "crash when a step is negative", "SIGABRT"],
    ),
    "slice_full_axis_skipped": (
        ["wrong when a whole axis is reversed", "returns its input when a step is negative"],
        ["steps is ignored", "wrong values when a step is negative"],
    ),
    "transpose_default_swaps_last_two": (
        ["wrong shape when perm is absent and rank > 2", "the default perm is wrong"],
        ["perm is ignored", "wrong shape when rank > 2"],
    ),
    "transpose_two_byte_block_order": (
        ["wrong values when the type is float16 and two dims > 3", "2-byte types, 4x4 tiles"],
        ["only as precise as float16", "wrong values when a dim > 3"],
    ),
    "transpose_batched_matrix_stride": (
        ["wrong values when perm is [0, 2, 1]", "wrong when only the last two axes are swapped"],
        ["wrong values when perm is [3, 0, 2, 1]", "wrong values when rank > 2"],
    ),
    "resize_same_shape_copied": (
        ["roi is ignored when the output shape equals the input shape", "returns its input"],
        ["roi is ignored", "wrong values when a scale is 1.5"],
    ),
    "resize_length_rounded": (
        ["wrong shape when scales is given", "the output size is rounded, not floored"],
        ["wrong shape when sizes is given", "wrong values when scales is given"],
    ),
    "resize_whole_scales_repeat": (
        ["wrong when mode is nearest and the scale is an integer", "nearest, when scale is 2"],
        ["nearest_mode is ignored", "wrong when mode is nearest and the scale is not an integer"],
    ),
    "resize_antialias_when_upscaling": (
        ["wrong values when antialias is 1 and a scale > 1", "antialias is applied on upsampling"],
        ["antialias is ignored", "wrong values when antialias is 1 and a scale < 1"],
    ),
    "resize_three_axes_refused": (
        ["refused when mode is linear and resized axes > 2", "trilinear is refused"],
        ["refused when mode is linear and rank > 2", "refused when mode is cubic"],
    ),
}


@pytest.mark.parametrize("name", [n for n, f in FAULTS.items() if f.batch == "second_holdout"])
def test_must_name_tells_right_titles_from_misleading_ones(name):
    right, wrong = TITLES[name]
    assert [title for title in right + wrong if FAULTS[name].is_named_by(title)] == right
