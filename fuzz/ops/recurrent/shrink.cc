#include "fuzz/ops/recurrent/recurrent.h"
#include "fuzz/shrink/editor.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

void vary_activations(const Editor& editor) {
  const Strings names = editor.stage().words("activations");
  if (!names.empty() && editor.stage().text("direction") == "bidirectional") {
    Strings swapped = names;
    std::rotate(swapped.begin(), swapped.begin() + std::ssize(names) / 2, swapped.end());
    editor.set("activations", swapped);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (is_one_of(names[i], {"Sigmoid", "Tanh"})) continue;
    for (const char* other : {"Relu", "LeakyRelu", "HardSigmoid", "Softsign"})
      editor.set_entry("activations", i, other);
  }
}

}  // namespace

void repair_recurrent(Stage& stage) {
  if (stage.has("lens") && stage.has("t")) {
    Ints lengths = stage.ints("lens");
    lengths.resize(std::max<int64_t>(stage.integer("batch"), 1), stage.integer("t"));
    for (int64_t& length : lengths) length = std::min(length, stage.integer("t"));
    stage.set("lens", lengths);
  }
  if (!stage.has("activations")) {
    stage.erase("activation_alpha");
    stage.erase("activation_beta");
    return;
  }
  const size_t per_direction = default_activations(stage).size();
  Strings names = stage.words("activations");
  append(names, names);
  names.resize(per_direction * (stage.text("direction") == "bidirectional" ? 2 : 1), "Tanh");
  stage.set("activations", names);
}

void simplify_recurrent(const Editor& editor, const Shape& /*in*/, const Shape& /*out*/) {
  const Stage& stage = editor.stage();
  const Ints lengths = stage.ints("lens");
  for (size_t i = 0; i < lengths.size(); ++i) {
    editor.simplify_entry("lens", i, Ints{stage.integer("t", std::ranges::max(lengths)), 1});
  }
  const Strings names = stage.words("activations");
  const size_t per_direction = names.size() / (stage.text("direction") == "bidirectional" ? 2 : 1);
  if (per_direction < names.size()) {
    editor.edit([&](Stage& edited) {
      edited.erase("direction");
      edited.set("activations", Strings(names.begin() + std::ssize(names) / 2, names.end()));
    });
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const bool is_gate = i % per_direction == 0 && stage.op != "rnn";
    editor.simplify_entry("activations", i,
                          is_gate ? Strings{"Sigmoid", "Tanh"} : Strings{"Tanh", "Sigmoid"});
  }
}

void vary_recurrent(const Editor& editor) {
  const Stage& stage = editor.stage();
  if (find_key(stage.keys(), "time_major")) editor.set("time_major", 1);
  vary_activations(editor);
  // TFLite's LSTM operators have kernels of their own, so each is tried even if none is named.
  if (const Key* key = find_key(stage.keys(), "operator"); key && !stage.has(key->name)) {
    for (const std::string_view choice : key->choices) editor.set(key->name, choice);
  }
}

}  // namespace opdiff
