#include "harness/report/clauses.h"

#include <vector>

namespace opdiff {
namespace {

constexpr std::string_view kRecurrentOperators = "LSTM GRU RNN";
constexpr std::string_view kResizeOperators = "Resize Upsample";
constexpr std::string_view kCoordinateMode = "coordinate_transformation_mode";
constexpr std::string_view kTfliteLstms =
    "tfl.LSTM tfl.UNIDIRECTIONAL_SEQUENCE_LSTM tfl.BIDIRECTIONAL_SEQUENCE_LSTM";
constexpr std::string_view kTfliteResizes = "tfl.RESIZE_BILINEAR tfl.RESIZE_NEAREST_NEIGHBOR";

const std::vector<Clause> kClauses{
    {"LSTM", "P", "",
     "`P` holds the peepholes in the order i, o, f: the gates i and f add `P * c` with the old "
     "cell state, and o adds it with the new one."},
    {"LSTM", "input_forget", "1", "`input_forget` couples the two gates, so `f = 1 - i`."},
    {"GRU", "linear_before_reset", "1",
     "With `linear_before_reset`, the candidate is `g(x Wh + r * (h Rh + Rbh) + Wbh)`, so the "
     "reset gate scales the recurrent bias too."},
    {kRecurrentOperators, "clip", "",
     "`clip` limits the input of each gate's activation to `[-clip, clip]`, after all of its "
     "terms, the biases too, are added."},
    {kRecurrentOperators, "sequence_lens", "",
     "`sequence_lens` gives each sequence's own length: `Y` is zero beyond it, the final state is "
     "that of the last real step, and the reverse direction starts at that step."},
    {kRecurrentOperators, "layout", "1",
     "With `layout = 1` the batch comes first: `X` is `[batch, steps, input]`, `Y` is `[batch, "
     "steps, directions, hidden]`, and the states are `[batch, directions, hidden]`."},
    {kRecurrentOperators, "activation_alpha", "",
     "The activations that take an alpha use up the entries of `activation_alpha` in order."},
    {kRecurrentOperators, "activation_beta", "",
     "The activations that take a beta use up the entries of `activation_beta` in order."},
    {"LSTM", "activations", "",
     "`activations` lists, for each direction, the function of the gates, that of the candidate, "
     "and that of the cell's output; an alpha or beta that is not given has the default of the "
     "ONNX operator of the same name."},
    {"GRU", "activations", "",
     "`activations` lists, for each direction, the function of the gates z and r, and that of the "
     "candidate; an alpha or beta that is not given has the default of the ONNX operator of the "
     "same name."},
    {"RNN", "activations", "",
     "`activations` has one function for each direction; an alpha or beta that is not given has "
     "the default of the ONNX operator of the same name."},
    {kRecurrentOperators, "direction", "reverse",
     "In the `reverse` direction the steps run from last to first, and each result is stored at "
     "its own step of `Y`."},
    {kRecurrentOperators, "direction", "bidirectional",
     "A `bidirectional` layer has two independent sets of weights and states: index 0 runs "
     "forward, and index 1 runs from the last step to the first."},
    {kRecurrentOperators, "initial_h", "",
     "`initial_h` is the hidden state before the first step."},
    {"LSTM", "initial_c", "", "`initial_c` is the cell state before the first step."},
    {kRecurrentOperators, "B", "",
     "`B` holds the input biases `Wb` of all gates and then the recurrent biases `Rb`, and both "
     "are added."},
    {"LSTM", "", "",
     "The gates are stored in the order i, o, f, c, and each step computes `c = f * c + i * tanh(x "
     "Wc + h Rc + b)` and `h = o * tanh(c)` by default, from states that are zero in every call "
     "unless given."},
    {"GRU", "", "",
     "The gates are stored in the order z, r, h, and each step computes `h = (1 - z) * candidate + "
     "z * h`, from a state that is zero in every call unless given."},
    {"GRU", "linear_before_reset", "0",
     "Without `linear_before_reset`, the candidate is `g(x Wh + (r * h) Rh + Rbh + Wbh)`."},
    {"RNN", "", "",
     "Each step computes `h = f(x W + h R + Wb + Rb)`, where f is Tanh by default, from a state "
     "that is zero in every call unless given."},
    {"Slice", "steps", "",
     "With a negative step, the start is clamped to `[0, n - 1]` and the end to `[-1, n - 1]`, and "
     "every step-th element is taken from the start up to, but without, the end."},
    {"Slice", "", "",
     "A negative start or end has the axis's length n added once, and for a positive step both are "
     "then clamped to `[0, n]`; the elements are copied unchanged."},
    {"Slice", "axes", "",
     "`axes` says which axis each start and end is for, in any order, and a negative one counts "
     "from the back."},
    {"Transpose", "perm", "", "Axis k of the output is axis `perm[k]` of the input."},
    {"Transpose", "", "",
     "The elements are copied unchanged, and the axes are reversed unless `perm` is given."},
    {"Resize", "keep_aspect_ratio_policy", "not_larger",
     "Under `not_larger`, all resized axes get the smallest of the scales `sizes / n`, and their "
     "lengths are rounded to the nearest integer, halves up."},
    {"Resize", "keep_aspect_ratio_policy", "not_smaller",
     "Under `not_smaller`, all resized axes get the largest of the scales `sizes / n`, and their "
     "lengths are rounded to the nearest integer, halves up."},
    {"Resize", "exclude_outside", "1",
     "With `exclude_outside`, samples outside the input get the weight 0, and the other weights "
     "are scaled to sum to 1."},
    {"Resize", "antialias", "1",
     "With `antialias`, the filter is stretched by `max(1, 1 / scale)`, so it changes only the "
     "axes that shrink."},
    {"Resize", "extrapolation_value", "",
     "Under `tf_crop_and_resize`, an output whose coordinate is outside `[0, n - 1]` is "
     "`extrapolation_value`."},
    {"Resize", "cubic_coeff_a", "", "`cubic_coeff_a` is the coefficient a of Keys's cubic filter."},
    {"Resize", kCoordinateMode, "tf_crop_and_resize",
     "Under `tf_crop_and_resize`, output j of m reads the input of length n at `(start + j * (end "
     "- start) / (m - 1)) * (n - 1)`, with start and end from `roi`, or at the middle of that "
     "range if m is 1."},
    {"Resize", kCoordinateMode, "align_corners",
     "Under `align_corners`, output j of m reads the input of length n at `j * (n - 1) / (m - 1)`, "
     "or at 0 if m is 1."},
    {"Resize", kCoordinateMode, "asymmetric",
     "Under `asymmetric`, output j reads the input at `j / scale`."},
    {"Resize", kCoordinateMode, "pytorch_half_pixel",
     "Under `pytorch_half_pixel`, output j reads the input at `(j + 0.5) / scale - 0.5`, or at 0 "
     "if the output's length is 1."},
    {"Resize", kCoordinateMode, "half_pixel_symmetric",
     "Under `half_pixel_symmetric`, output j of m reads the input of length n at `(j + 0.5) / "
     "scale - 0.5 + n / 2 * (1 - m / (n * scale))`."},
    {"Resize", kCoordinateMode, "tf_half_pixel_for_nn",
     "Under `tf_half_pixel_for_nn`, output j reads the input at `(j + 0.5) / scale`."},
    {"Resize", "nearest_mode", "",
     "`nearest_mode` rounds the coordinate: `floor` down, `ceil` up, and the other two to the "
     "nearest index, with a tie going the way that they prefer."},
    {"Resize", "axes", "",
     "`axes` says which axes `roi`, `scales` and `sizes` are for, a negative one counts from the "
     "back, and the other axes stay as they are."},
    {kResizeOperators, "mode", "linear",
     "`linear` weighs the two neighbours of the coordinate on each axis by their nearness, and "
     "beyond an edge it takes the edge's value."},
    {"Resize", "mode", "cubic",
     "`cubic` weighs four neighbours on each axis by Keys's filter, with a = -0.75 by default, and "
     "beyond an edge it takes the edge's value."},
    {"Resize", kCoordinateMode, "half_pixel",
     "Under `half_pixel`, the default, output j reads the input at `(j + 0.5) / scale - 0.5`.", 11},
    {kResizeOperators, "", "",
     "Before opset 11 the text gives no formula for the coordinates, and we take output j to read "
     "the input at `j / scale`.",
     1, 10},
    {kResizeOperators, "mode", "nearest", "`nearest` copies one element of the input unchanged."},
    {kResizeOperators, "", "",
     "With `scales`, an axis of length n gets the length `floor(n * scale)`; with `sizes`, the "
     "scale is the new length divided by n."},
    {kTfliteLstms, "cell_clip", "",
     "A `cell_clip` above 0 limits the new cell state to `[-cell_clip, cell_clip]`."},
    {kTfliteLstms, "proj_clip", "",
     "A `proj_clip` above 0 limits the projected output to `[-proj_clip, proj_clip]`."},
    {kTfliteLstms, "merge_outputs", "1",
     "With `merge_outputs`, the two directions are joined on the last axis, the forward one "
     "first."},
    {kTfliteLstms, "diagonal_recurrent_tensors", "1",
     "With `diagonal_recurrent_tensors`, each recurrent weight is a vector that multiplies h "
     "element by element."},
    {kTfliteLstms, "time_major", "",
     "The input and the output are `[steps, batch, ...]` with `time_major`, and otherwise `[batch, "
     "steps, ...]`."},
    {kTfliteLstms, "", "",
     "Each step computes `c = f * c + i * g` and `h = o * activation(c)`, and states that are "
     "variables keep their values from one call to the next."},
    {"tfl.SLICE", "", "",
     "On each axis, `size` elements from `begin` on are copied unchanged, and a size of -1 reaches "
     "to the end."},
    {"tfl.STRIDED_SLICE", "offset", "1",
     "With `offset`, each end is a length that counts from its begin."},
    {"tfl.STRIDED_SLICE", "ellipsis_mask", "",
     "The entry that `ellipsis_mask` marks stands for all the axes that the other entries leave."},
    {"tfl.STRIDED_SLICE", "new_axis_mask", "",
     "An entry that `new_axis_mask` marks inserts an axis of length 1."},
    {"tfl.STRIDED_SLICE", "shrink_axis_mask", "",
     "An entry that `shrink_axis_mask` marks takes the one element at its begin, and drops the "
     "axis."},
    {"tfl.STRIDED_SLICE", "begin_mask", "",
     "An entry that `begin_mask` marks starts at the first element, or at the last if its stride "
     "is negative."},
    {"tfl.STRIDED_SLICE", "end_mask", "",
     "An entry that `end_mask` marks runs as far as its stride can go."},
    {"tfl.STRIDED_SLICE", "", "",
     "Each entry selects as `begin:end:stride` does in NumPy, and the elements are copied "
     "unchanged."},
    {"tfl.TRANSPOSE", "", "",
     "Axis k of the output is axis `perm[k]` of the input, and the elements are copied unchanged."},
    {kTfliteResizes, "align_corners", "1",
     "With `align_corners`, the step from one of m outputs to the next is `(n - 1) / (m - 1)` on "
     "an input of length n."},
    {"tfl.RESIZE_BILINEAR", "half_pixel_centers", "1",
     "With `half_pixel_centers`, output j reads the input at `(j + 0.5) * step - 0.5`."},
    {"tfl.RESIZE_NEAREST_NEIGHBOR", "half_pixel_centers", "1",
     "With `half_pixel_centers`, output j reads the input at `(j + 0.5) * step`."},
    {"tfl.RESIZE_BILINEAR", "", "",
     "By default, output j of m reads the input of length n at `j * step`, where the step is `n / "
     "m`, and weighs the two neighbours by their nearness."},
    {"tfl.RESIZE_NEAREST_NEIGHBOR", "", "",
     "By default, output j of m reads the input of length n at `j * step`, where the step is `n / "
     "m`; that is rounded down, or to the nearest index with `align_corners`."},
};

}  // namespace

std::span<const Clause> all_clauses() { return kClauses; }

}  // namespace opdiff
