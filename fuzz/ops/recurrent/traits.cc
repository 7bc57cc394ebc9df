#include "fuzz/case/traits.h"

#include "fuzz/ops/recurrent/recurrent.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

void observe_activations(const Observer& observer, const Stage& stage) {
  const Strings names = stage.words("activations");
  if (names.empty()) return;
  const Strings defaults = default_activations(stage);
  bool all_default = true;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_default = names[i] == defaults[i % defaults.size()];
    all_default = all_default && is_default;
    observer.fact(!is_default, fmt::format("activations include {}", names[i]));
    observer.fact(!is_one_of(names[i], {"Sigmoid", "Tanh", "Relu"}),
                  "activations go beyond Sigmoid, Tanh and Relu");
    observer.fact(activation_named(names[i]).parameters > 0, "an activation takes an alpha");
    observer.fact(names[i] != names[i % defaults.size()],
                  "the two directions have different activations");
  }
  observer.fact(true, all_default ? "the default activations are written out"
                                  : "activations are not the default");
}

}  // namespace

void observe_recurrent(const Observer& observer, const Stage& stage, const Shape& in,
                       const Shape& /*out*/) {
  const Shape sizes = stage.sequence_sizes(in);
  const int64_t steps = sizes[0];
  observer.size("t", steps);
  observer.size("batch", sizes[1]);
  observer.size("input", sizes[2]);
  observer.fact(stage.has("projection") && stage.integer("width") != stage.integer("hidden"),
                "the projection changes the width");
  observer.fact(stage.op == "tfl.gru", stage.text("form").ends_with("while")
                                           ? "the GRU is a WHILE loop"
                                           : "the GRU is unrolled");
  observer.fact(stage.text("form") == "while", "a loop's SLICE results change shape between steps");
  const Ints lengths = stage.ints("lens");
  for (const int64_t length : lengths) {
    observer.fact(length < steps, "sequence_lens has a length below t");
    observer.fact(length == 0, "sequence_lens has a 0");
    observer.fact(length != lengths[0], "sequence_lens are unequal");
  }
  observe_activations(observer, stage);
  for (const auto& [key, name] : {std::pair{"y", "Y"}, {"h", "Y_h"}, {"c", "Y_c"}}) {
    const bool wanted = !stage.has("outputs") || contains(stage.words("outputs"), key);
    observer.fact(key[0] != 'c' || stage.op == "lstm",
                  fmt::format("the output {} is {}", name, wanted ? "used" : "omitted"));
  }
}

}  // namespace opdiff
