// Nodes that change no value, and that stand between two others so that no optimiser fuses those.
// An Identity would not do, since every optimiser removes it first.

#include "harness/fix/rewrites/rewrite.h"
#include "reference_ops/schema/registry.h"

namespace opdiff {
namespace {

// Passes each input that a suspect gives through the barrier.
template <std::string (*Barrier)(GraphEditor&, const std::string&)>
void bar_inputs(GraphEditor& editor) {
  std::map<std::string, std::string> barred;
  Strings inputs = editor.node().inputs;
  for (std::string& name : inputs) {
    const Node* producer = editor.producer(name);
    if (!editor.is_suspect(producer) || is_constant_node(*producer)) continue;
    // Shapes and axes stay as they are, since a backend may need to know them when it loads.
    const TypeInfo& type = editor.value(name).type_info();
    if (type.is_float() ? !type.is_wide_float() : type.bits > 16 && editor.is_fixed(name)) continue;
    if (!barred.contains(name)) barred[name] = Barrier(editor, name);
    name = barred[name];
  }
  OPDIFF_REQUIRE(!barred.empty(), "no other failing node gives it data");
  editor.rewire(std::move(inputs));
}

std::string maximum_with_itself(GraphEditor& editor, const std::string& x) {
  return editor.apply("Max", {x, x});
}

std::string negated_twice(GraphEditor& editor, const std::string& x) {
  OPDIFF_REQUIRE(editor.value(x).type_info().is_float(), "its data are integers");
  return editor.apply("Neg", {editor.apply("Neg", {x})});
}

std::string first_of_two_copies(GraphEditor& editor, const std::string& x) {
  const int64_t last = editor.value(x).rank() - 1;
  OPDIFF_REQUIRE(last >= 0, "its data is a scalar");
  const std::string both = editor.concat({x, x}, last);
  if (!editor.is_onnx()) {
    const std::string axis = editor.constant(Tensor::from_ints(ElementType::kInt32, {}, {last}));
    const Declaration declared = editor.graph().declaration(x);
    return editor.add_many_as(declared, "SPLIT", {axis, both}, {{"num_splits", int64_t{2}}}, 2)[0];
  }
  Attributes attributes{{"axis", last}};
  if (editor.graph().opset >= 18) attributes["num_outputs"] = int64_t{2};
  return editor.add_many("Split", {both}, std::move(attributes), 2)[0];
}

// An optimiser must keep a value that the caller asks for.
std::string as_further_output(GraphEditor& editor, const std::string& x) {
  editor.add_output(x);
  return x;
}

}  // namespace

Rewrites barrier_rewrites() {
  using enum RewriteUse;
  const Strings fusion{std::string(kWrongFusion)};
  return {{"a Max as a barrier", {}, 21, bar_inputs<maximum_with_itself>, false, fusion, kBarrier},
          {"two Negs as a barrier", {}, 22, bar_inputs<negated_twice>, false, fusion, kBarrier},
          {"a Concat and a Split as a barrier",
           {},
           23,
           bar_inputs<first_of_two_copies>,
           false,
           fusion,
           kBarrier},
          {"a further output as a barrier",
           {},
           110,
           bar_inputs<as_further_output>,
           false,
           {},
           kBarrier}};
}

}  // namespace opdiff
