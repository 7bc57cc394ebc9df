// Other places for a bias that a backend ignores or misplaces.

#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/ops/recurrent/recurrence.h"

namespace opdiff {
namespace {

// A gate's two biases are only ever added, except where a GRU's reset gate multiplies Rbh.
bool has_separate_biases(const Recurrence& op, int64_t row) {
  return op.cell == Cell::kGru && op.linear_before_reset && row / op.hidden == kHiddenGate;
}

const Tensor& recurrent_biases(const GraphEditor& editor) {
  OPDIFF_REQUIRE(editor.node().has_input(kB), "it has no bias");
  return editor.fixed(editor.node().inputs[kB]);
}

// Half 0 of B is Wb, and half 1 is Rb.
template <int KeptHalf>
void fold_biases(GraphEditor& editor) {
  Node node = editor.node();
  const Recurrence op(editor.invocation(node));
  Tensor biases = recurrent_biases(editor);
  const int64_t rows = op.gate_rows();
  for (int64_t direction = 0; direction < op.directions; ++direction) {
    for (int64_t row = 0; row < rows; ++row) {
      if (has_separate_biases(op, row)) continue;
      const int64_t kept = (2 * direction + KeptHalf) * rows + row;
      const int64_t cleared = (2 * direction + 1 - KeptHalf) * rows + row;
      biases.set_real(kept, biases.real_at(kept) + biases.real_at(cleared));
      biases.set_real(cleared, 0);
    }
  }
  OPDIFF_REQUIRE(biases != recurrent_biases(editor), "that bias is zero");
  node.inputs[kB] = editor.constant(biases);
  editor.replace_with(std::move(node));
}

// X gets one more feature, which is always 1, and W gets the biases as the weights of that.
void biases_as_weights(GraphEditor& editor) {
  Node node = editor.node();
  const Recurrence op(editor.invocation(node));
  const Tensor& biases = recurrent_biases(editor);
  const Tensor& old = editor.fixed(node.inputs[kW]);
  const int64_t rows = op.gate_rows();
  std::vector<double> weights;
  Tensor rest(op.type, biases.shape());
  for (int64_t direction = 0; direction < op.directions; ++direction) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t k = 0; k < op.input; ++k)
        weights.push_back(old.real_at((direction * rows + row) * op.input + k));
      const int64_t at = 2 * direction * rows + row;
      const bool stays = has_separate_biases(op, row);
      weights.push_back(biases.real_at(at) + (stays ? 0 : biases.real_at(at + rows)));
      if (stays) rest.set_real(at + rows, biases.real_at(at + rows));
    }
  }
  node.inputs[kX] = editor.pad(node.inputs[kX], {0, 0, 0, 0, 0, 1}, 1);
  node.inputs[kW] =
      editor.constant(Tensor::from_reals(op.type, {op.directions, rows, op.input + 1}, weights));
  node.inputs[kB] = editor.constant(rest);
  editor.replace_with(std::move(node));
}

void bias_as_add(GraphEditor& editor) {
  constexpr size_t kBiasSlot = 2;
  const Node& node = editor.node();
  OPDIFF_REQUIRE(node.has_input(kBiasSlot), "it has no bias");
  std::string bias = node.inputs[kBiasSlot];
  Attributes attributes = node.attributes;
  if (node.op_type == "Gemm") {
    const auto beta = attribute_of<float>(node, "beta");
    OPDIFF_REQUIRE(beta != 0 && editor.value(bias).type_info().is_float(),
                   "it has beta 0, or integer data");
    if (beta != 1) bias = editor.apply("Mul", {bias, editor.number(beta, bias)});
    attributes.erase("beta");
  } else {
    bias = editor.along_channels(bias, node.inputs[0]);
  }
  const std::string product = editor.add_variant({node.inputs[0], node.inputs[1]}, attributes);
  editor.give(node.outputs[0], editor.apply("Add", {product, bias}));
}

}  // namespace

Rewrites bias_rewrites() {
  using enum RewriteUse;
  const Strings layers{"LSTM", "GRU", "RNN"};
  return {{"the bias Rb folded into Wb",
           layers,
           3,
           fold_biases<0>,
           true,
           {"bias_ignored.Rb"},
           kForCause},
          {"the bias Wb folded into Rb",
           layers,
           3,
           fold_biases<1>,
           true,
           {"bias_ignored.Wb"},
           kForCause},
          {"the biases as a column of W",
           layers,
           12,
           biases_as_weights,
           true,
           {"ignored.B"},
           kForCause},
          {"the bias as an Add",
           {"Conv", "ConvTranspose", "Gemm"},
           12,
           bias_as_add,
           true,
           {"bias", "ignored.B", "ignored.C", "beta"},
           kForCause}};
}

}  // namespace opdiff
