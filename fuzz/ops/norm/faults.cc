#include <cmath>

#include "fuzz/faults/common.h"
#include "fuzz/ops/network_layers.h"
#include "fuzz/ops/norm/norm.h"
#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

// The number of elements that share a mean.
int64_t normalized_count(const Site& site) {
  const Shape& shape = site.input(0)->shape();
  if (site.node.op_type == "InstanceNormalization") return AroundAxis(shape, 1).inner;
  if (site.node.op_type == "GroupNormalization")
    return element_count(std::span(shape).subspan(1)) / site.node.required<int64_t>("num_groups");
  const int64_t axis =
      resolve_axis(attribute_of<int64_t>(site.node, "axis"), std::ssize(shape), "axis");
  return element_count(std::span(shape).subspan(axis));
}

// With r = (n - 1) / n, dividing by √(variance / r + ε) is dividing by √(variance + r·ε) / √r.
bool use_sample_variance(const Site& site) {
  const auto count = static_cast<double>(normalized_count(site));
  if (count < 2) return false;
  const double ratio = (count - 1) / count;
  site.node.attributes.insert_or_assign(
      "epsilon", static_cast<float>(ratio * attribute_of<float>(site.node, "epsilon")));
  return site.replace(
      1, with_each(*site.input(1), [&](double scale) { return scale * std::sqrt(ratio); }));
}

bool add_epsilon_to_deviation(const Site& site) {
  const double epsilon = attribute_of<float>(site.node, "epsilon");
  site.node.attributes.insert_or_assign("epsilon", 0.0F);
  return site.replace(4, with_each(*site.input(4), [&](double variance) {
                        const double deviation = std::sqrt(variance) + epsilon;
                        return deviation * deviation;
                      }));
}

FaultHypothesis constant_parameter(OpTypes op_types, size_t slot, const std::string& name,
                                   double value) {
  return {.op_types = std::move(op_types),
          .cause = {"norm.ignored." + name, fmt::format("the normalisation's {} is ignored", name)},
          .edit =
              [=](const Site& site) {
                return site.replace(slot,
                                    with_each(*site.input(slot), [=](double) { return value; }));
              },
          .group = FaultGroup::kIgnoredInput};
}

}  // namespace

Hypotheses normalization_faults() {
  const OpTypes batch{"BatchNormalization"};
  const OpTypes measuring{"LayerNormalization", "InstanceNormalization", "GroupNormalization",
                          "RMSNormalization"};
  OpTypes scaled = measuring;
  scaled.push_back(batch[0]);
  Hypotheses faults{{measuring,
                     {"norm.sample_variance", "the variance is divided by n - 1"},
                     use_sample_variance},
                    {batch,
                     {"norm.epsilon_outside_root", "epsilon is added after the square root"},
                     add_epsilon_to_deviation},
                    {batch,
                     {"norm.momentum_reversed", "momentum weighs the new statistics"},
                     [](const Site& site) {
                       return site.node.has_output(1) &&
                              site.set("momentum", 1 - attribute_of<float>(site.node, "momentum"));
                     }},
                    {{"LRN"},
                     {"lrn.alpha_undivided", "alpha is not divided by size"},
                     [](const Site& site) {
                       const auto size = static_cast<float>(site.node.required<int64_t>("size"));
                       return size > 1 &&
                              site.set("alpha", size * attribute_of<float>(site.node, "alpha"));
                     }},
                    constant_parameter(scaled, 1, "scale", 1),
                    constant_parameter({batch[0], measuring[1], measuring[2]}, 2, "bias", 0),
                    constant_parameter(batch, 3, "mean", 0)};
  // The last is the default of Keras.
  for (const float epsilon : {0.0F, 1e-3F}) add_forced(faults, scaled, "epsilon", epsilon);
  add_forced(faults, {measuring[0], measuring[3], "LpNormalization"}, "axis", int64_t{1});
  add_forced(faults, {"LpNormalization"}, "p", int64_t{1});
  return faults;
}

}  // namespace opdiff
