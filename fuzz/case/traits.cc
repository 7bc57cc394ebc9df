#include "fuzz/case/traits.h"

#include <algorithm>
#include <cmath>

#include "fuzz/case/line.h"
#include "reference_ops/core/collections.h"
#include "reference_ops/ops/recurrent/recurrence.h"
#include "reference_ops/ops/resize/tflite/resize_axis.h"
#include "reference_ops/ops/slice/slice.h"

namespace opdiff {
namespace {

using Role = Trait::Role;

// Writes the traits of one stage.
struct Observer {
  Traits& traits;
  std::string op;

  void fact(bool holds, std::string name, Role role = Role::kOrdinary) const {
    if (holds) traits.facts.insert({op, std::move(name), role});
  }
  // Of several stages of one kind, the largest counts.
  void size(std::string name, int64_t value, Role role = Role::kOrdinary) const {
    int64_t& known = traits.sizes.try_emplace({op, std::move(name), role}, value).first->second;
    known = std::max(known, value);
  }
};

std::string in_prose(const Key& key, const std::string& choice) {
  static const std::map<std::string, std::string> phrases{{"sparse", "sparse, with all-zero rows"},
                                                          {"initializer", "an initializer"},
                                                          {"input", "a run-time input"},
                                                          {"node", "a Constant node"},
                                                          {"frozen", "constant like the data"}};
  return is_one_of(key.name, {"params", "values"}) && phrases.contains(choice) ? phrases.at(choice)
                                                                               : choice;
}

void observe_keys(const Observer& observer, const KeyValues& settings, std::span<const Key> keys) {
  for (const Key& key : keys) {
    const Trait trait{observer.op, std::string(key.title())};
    if (is_one_of(key.name, {"shape", "seed", "v", "opset", "starts", "ends", "begin", "end",
                             "size", "t", "batch", "input", "outputs", "form"}))
      continue;
    if (key.role == KeyRole::kSize) {
      observer.size(trait.name, settings.integer(key.name));
    } else if (key.kind == ValueKind::kWord) {
      // An attribute written out at its default is not the same, to a converter, as none.
      const bool visible = key.role == KeyRole::kAttribute || key.implied.empty();
      const std::string value = settings.text(key.name, visible ? "absent" : key.implied);
      Choice& choice = observer.traits.choices[trait];
      // Ordinary data only make a fault more or less visible, but NaN and infinity can cause one.
      if (choice.name.empty() || settings.has(key.name))
        choice = {in_prose(key, value), key.name == "values" && value != "special"};
    } else if (settings.has(key.name)) {
      const bool reveals = is_one_of(key.name, {"h0", "c0", "dynamic"});
      observer.traits.settings.insert(
          {observer.op, trait.name + " is given", reveals ? Role::kRevealing : Role::kOrdinary});
    } else {
      observer.traits.settings.insert({observer.op, trait.name + " is absent", Role::kAbsence});
    }
  }
}

void observe_activations(const Observer& observer, const Stage& stage) {
  const Strings names = stage.words("activations");
  if (names.empty()) return;
  const Strings defaults = default_activations(stage.op == "lstm"  ? Cell::kLstm
                                               : stage.op == "gru" ? Cell::kGru
                                                                   : Cell::kRnn);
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

void observe_recurrent(const Observer& observer, const Stage& stage, const Shape& in) {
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
  observer.fact(stage.text("form") == "while",
                "the GRU is a WHILE loop whose SLICE results change shape from step to step");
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

void observe_shapes(const Observer& observer, const Shape& in, const Shape& out) {
  observer.size("rank", std::ssize(in));
  observer.fact(element_count(in) == 0, "the input is empty");
  observer.fact(element_count(out) == 0, "the output is empty");
  observer.fact(element_count(out) > 0, "the output is not empty", Role::kPrerequisite);
  observer.fact(in == out, "the shape is unchanged");
  observer.fact(in != out, "the shape changes", Role::kPrerequisite);
  if (in.empty() || out.empty()) return;
  observer.size("the longest axis", std::ranges::max(in), Role::kPrerequisite);
  observer.size("the last axis", in.back());
  observer.size("the output's last axis", out.back());
  observer.size("the output's longest axis", std::ranges::max(out), Role::kPrerequisite);
  observer.size("the number of axes longer than 1",
                std::ranges::count_if(in, [](int64_t n) { return n > 1; }), Role::kPrerequisite);
  if (in.size() >= 2) observer.size("the second last axis", in[in.size() - 2]);
  if (in.size() >= 3) observer.size("the first axis", in[0]);
  if (in.size() >= 4) observer.size("the second axis", in[1]);
}

Ints observe_axes(const Observer& observer, const Stage& stage, int64_t rank) {
  if (!stage.has("axes")) return iota(rank);
  observer.fact(std::ranges::min(stage.ints("axes")) < 0, "axes are negative");
  Ints axes = resolve_distinct_axes(stage.ints("axes"), rank, "axes");
  observer.fact(!std::ranges::is_sorted(axes), "axes are not in ascending order");
  observer.fact(std::ssize(axes) < rank, "axes leave some out");
  observer.fact(axes.size() > 1, "axes has several entries");
  return axes;
}

void observe_index(const Observer& observer, std::string_view what, int64_t index, int64_t length) {
  observer.fact(index < 0, fmt::format("{} is negative", what));
  observer.fact(index > 0, fmt::format("{} is positive", what));
  observer.fact(index > length || index < -length, fmt::format("{} is out of range", what));
  observer.fact(index == INT32_MAX || index == INT64_MAX,
                fmt::format("{} is INT32_MAX or INT64_MAX", what));
  observer.fact(index == INT32_MIN || index <= INT64_MIN + 1,
                fmt::format("{} is INT32_MIN or INT64_MIN", what));
  observer.fact(index > INT32_MAX || index < INT32_MIN, fmt::format("{} does not fit int32", what));
}

void observe_slice(const Observer& observer, const Stage& stage, const Shape& in) {
  const Ints axes = observe_axes(observer, stage, std::ssize(in));
  const Ints starts = stage.ints("starts");
  const Ints ends = stage.ints("ends");
  const Ints steps = stage.has("steps") ? stage.ints("steps") : Ints(axes.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t length = in[axes[i]];
    observe_index(observer, "a start", starts[i], length);
    observe_index(observer, "an end", ends[i], length);
    const bool strides = steps[i] > 1 || steps[i] < -1;
    observer.fact(steps[i] < 0, "a step is negative");
    observer.fact(steps[i] != 1, "a step is not 1");
    observer.fact(strides, "a step is beyond 1 in size");
    observer.fact(steps[i] >= INT32_MAX || steps[i] <= INT32_MIN,
                  "a step is at or past the limits of int32");
    const int64_t span = select_on_axis(length, starts[i], ends[i], steps[i] < 0 ? -1 : 1).count;
    observer.fact(strides && span % steps[i] != 0, "a step does not divide its range");
    observer.fact(steps[i] < 0 && ends[i] < -length,
                  "a negative step runs through to the first element");
    observer.fact(span < length && axes[i] + 1 == std::ssize(in), "the last axis is cut");
    observer.fact(span < length && axes[i] == 0, "the first axis is cut");
  }
}

void observe_tflite_slice(const Observer& observer, const Stage& stage, const Shape& in,
                          const Shape& out) {
  observer.fact(!in.empty() && in.size() == out.size() && out[0] < in[0], "the first axis is cut");
  const Ints begin = stage.ints("begin");
  const Ints end = stage.ints("end");
  observer.fact(begin.size() < in.size(), "begin has fewer entries than the input has axes");
  for (size_t i = 0; i < std::min(begin.size(), in.size()); ++i) {
    observe_index(observer, "a begin", begin[i], in[i]);
    if (!end.empty()) observe_index(observer, "an end", end[i], in[i]);
  }
  for (const int64_t size : stage.ints("size")) observer.fact(size < 0, "a size is -1");
  for (const int64_t stride : stage.ints("strides")) {
    observer.fact(stride < 0, "a stride is negative");
    observer.fact(stride != 1, "a stride is not 1");
  }
}

void observe_tflite_resize(const Observer& observer, const Stage& stage, const Shape& in,
                           const Shape& out) {
  for (const size_t k : {1, 2}) {
    const tfl::ImageAxis axis{in[k], out[k], stage.has("align_corners"),
                              stage.has("half_pixel_centers")};
    observer.fact(axis.fixed_position(axis.out - 1) >= 1024 * axis.in,
                  "the scale, rounded to 10 fraction bits, carries the last sample past the input");
    observer.fact(axis.out > axis.in, "an axis grows");
    observer.fact(axis.out < axis.in, "an axis shrinks");
    observer.fact(axis.out == 1 && axis.in > 1, "an output length is 1");
    observer.fact(axis.out > axis.in && axis.out % axis.in != 0,
                  "an axis grows by a factor that is not whole");
    observer.fact(axis.out != axis.in, k == 1 ? "the height is resized" : "the width is resized");
    observer.size("the growth factor", (axis.out + axis.in - 1) / axis.in);
  }
}

void observe_transpose(const Observer& observer, const Stage& stage) {
  const Ints perm = stage.ints("perm");
  if (perm.empty()) return;
  observer.fact(std::ranges::is_sorted(perm), "perm is the identity");
  observer.fact(!std::ranges::is_sorted(perm), "perm is not the identity");
  observer.fact(perm.back() + 1 != std::ssize(perm), "the last axis moves");
  observer.fact(perm.back() + 1 == std::ssize(perm), "the last axis stays");
  observer.fact(perm[0] != 0, "the first axis moves");
  for (int64_t i = 0; i < std::ssize(perm); ++i)
    observer.fact(perm[perm[i]] != i, "perm is not its own inverse");
}

void observe_resize(const Observer& observer, const Stage& stage, const Shape& in,
                    const Shape& out) {
  const int64_t rank = std::ssize(in);
  const Ints axes = observe_axes(observer, stage, rank);
  const Floats scales = stage.floats("scales");
  const Floats roi = stage.floats("roi");
  int64_t resized = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t n = in[axes[i]];
    const int64_t m = out[axes[i]];
    const double scaled =
        scales.empty() ? static_cast<double>(m) : scales[i] * static_cast<double>(n);
    const bool crops = roi.size() == 2 * axes.size() && (roi[i] != 0 || roi[axes.size() + i] != 1);
    const bool changes = crops || m != n || (!scales.empty() && scales[i] != 1);
    resized += changes ? 1 : 0;
    observer.size("the shrink factor", m == 0 ? 1 : (n + m - 1) / m);
    observer.size("the growth factor", n == 0 ? 1 : (m + n - 1) / n);
    observer.fact(m > n, "an axis grows");
    observer.fact(m < n, "an axis shrinks");
    observer.fact(m == 1 && n > 1, "an output length is 1");
    observer.fact(n == 1 && m > 1, "an axis of length 1 grows");
    observer.fact(scaled != std::floor(scaled), "length x scale is not whole");
    observer.fact(m > n && m % std::max<int64_t>(n, 1) != 0,
                  "an axis grows by a factor that is not whole");
    observer.fact(m == n && changes, "an axis that is scaled or cropped keeps its length");
    observer.fact(crops && scaled == static_cast<double>(n), "an axis is cropped at scale 1");
    observer.fact(crops && roi[i] > roi[axes.size() + i], "the roi is reversed");
    observer.fact(changes && axes[i] + 2 < rank, "an axis before the last two is resized");
    observer.fact(changes && axes[i] + 1 == rank, "the last axis is resized");
  }
  observer.size("the number of resized axes", resized);
  for (const float edge : roi)
    observer.fact(edge < 0 || edge > 1, "the roi reaches outside the input");
}

}  // namespace

Traits traits_of(const Spec& spec, const BuiltCase& built) {
  const std::vector<Shape>& shapes = built.shapes;
  Traits traits;
  traits.line = to_line(spec);
  const Observer whole{traits, ""};
  observe_keys(whole, spec.common, common_keys());
  whole.size("opset", spec.opset(), Role::kVersion);
  for (size_t k = 0; k < spec.stages.size(); ++k) {
    const Stage& stage = spec.stages[k];
    const Observer observer{traits, stage.op};
    traits.ops.insert(stage.op);
    observe_keys(observer, stage, stage.keys());
    if (is_recurrent(stage.op)) {
      observe_recurrent(observer, stage, shapes[k]);
      continue;
    }
    observe_shapes(observer, shapes[k], built.results[k]);
    if (stage.op == "slice") observe_slice(observer, stage, shapes[k]);
    if (stage.has("begin")) observe_tflite_slice(observer, stage, shapes[k], built.results[k]);
    if (stage.op.starts_with("tfl.resize"))
      observe_tflite_resize(observer, stage, shapes[k], built.results[k]);
    if (stage.has("perm")) observe_transpose(observer, stage);
    if (stage.op == "reduce") observe_axes(observer, stage, std::ssize(shapes[k]));
    if (is_one_of(stage.op, {"resize", "upsample"}))
      observe_resize(observer, stage, shapes[k], built.results[k]);
  }
  if (spec.stages.size() == 1 && traits.ops.contains("upsample"))
    traits.deprecated_operator = "Upsample";
  traits.has_quantizer_in_chain = spec.stages.size() > 1 && traits.ops.contains("qdq");
  return traits;
}

FeatureFlags flags_of(const Feature& feature) {
  return {.is_required = is_one_of(feature.key, {"scales", "sizes"}),
          .is_incidental = is_one_of(feature.key, {"axes", "calls", "dynamic"}),
          .is_default_entry = is_one_of(feature.value, {"Sigmoid", "Tanh"}),
          .is_around_operator = feature.key == "qdq",
          .is_last_resort = feature.key == "dynamic"};
}

}  // namespace opdiff
