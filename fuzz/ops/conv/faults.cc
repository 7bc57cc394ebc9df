#include "fuzz/faults/common.h"
#include "fuzz/faults/precision.h"
#include "fuzz/ops/conv/conv.h"
#include "reference_ops/core/collections.h"

namespace opdiff {
namespace {

size_t filters_slot(const Node& node) { return node.op_type == "QLinearConv" ? 3 : 1; }

// Replaces an input by one whose element at each index comes from the index that `move` makes.
bool move_elements(const Site& site, size_t slot,
                   const std::function<void(Ints&, const Shape&)>& move) {
  const Tensor* given = site.input(slot);
  if (!given) return false;
  Tensor moved = *given;
  const Ints strides = row_major_strides(given->shape());
  for (int64_t at = 0; at < given->size(); ++at) {
    Ints index = unflatten(at, given->shape());
    move(index, given->shape());
    int64_t from = 0;
    for (size_t axis = 0; axis < index.size(); ++axis) from += index[axis] * strides[axis];
    moved.set_bits(at, given->bits_at(from));
  }
  return site.replace(slot, std::move(moved));
}

bool flip_kernel(const Site& site) {
  return move_elements(site, filters_slot(site.node), [](Ints& index, const Shape& shape) {
    for (size_t axis = 2; axis < index.size(); ++axis) index[axis] = shape[axis] - 1 - index[axis];
  });
}

bool transpose_kernel(const Site& site) {
  return move_elements(site, filters_slot(site.node), [](Ints& index, const Shape& shape) {
    if (shape.size() == 4 && shape[2] == shape[3]) std::swap(index[2], index[3]);
  });
}

bool use_first_group_of_data(const Site& site) {
  const auto groups = site.node.get<int64_t>("group", 1);
  return groups > 1 && move_elements(site, 0, [groups](Ints& index, const Shape& shape) {
           index[1] %= shape[1] / groups;
         });
}

bool interleave_groups(const Site& site) {
  const auto groups = site.node.get<int64_t>("group", 1);
  return groups > 1 && move_elements(site, 0, [groups](Ints& index, const Shape& shape) {
           const int64_t channels = shape[1] / groups;
           index[1] = index[1] % channels * groups + index[1] / channels;
         });
}

bool drop_last_channel(const Site& site) {
  Tensor x = *site.input(0);
  const AroundAxis around(x.shape(), 1);
  for (int64_t at = 0; at < x.size(); ++at) {
    if (at / around.inner % around.length == around.length - 1) x.set_bits(at, 0);
  }
  return around.length > 1 && site.replace(0, std::move(x));
}

FaultHypothesis first_entry_for_all(std::string_view op_type, size_t slot, Cause cause) {
  return {{op_type}, std::move(cause), [slot](const Site& site) {
            return move_elements(site, slot,
                                 [](Ints& index, const Shape&) { std::ranges::fill(index, 0); });
          }};
}

FaultHypothesis ignored_zero_point(size_t slot, const std::string& name) {
  return {.op_types = {"QLinearConv"},
          .cause = {"ignored." + name, name + " is ignored"},
          .edit =
              [slot](const Site& site) {
                return site.replace(slot,
                                    Tensor(site.input(slot)->type(), site.input(slot)->shape()));
              },
          .group = FaultGroup::kIgnoredInput};
}

}  // namespace

Hypotheses convolution_faults() {
  const OpTypes floats{"Conv", "ConvTranspose", "DeformConv"};
  OpTypes all = floats;
  append(all, {"ConvInteger", "QLinearConv"});
  const Cause first_zero_point{"conv.first_zero_point",
                               "the first filter's zero point is used for all"};
  Hypotheses faults{
      {all, {"conv.kernel_flipped", "the kernel is flipped"}, flip_kernel},
      {all, {"conv.kernel_transposed", "the kernel's two axes are swapped"}, transpose_kernel},
      {all,
       {"conv.first_group", "every group reads the first one's channels"},
       use_first_group_of_data},
      {all, {"conv.groups_interleaved", "the groups' channels are interleaved"}, interleave_groups},
      {floats, {"conv.last_channel_lost", "the last input channel is left out"}, drop_last_channel},
      {{"Conv", "ConvTranspose"},
       {"conv.bias_twice", "the bias is added twice"},
       [](const Site& site) {
         return site.input(2) &&
                site.replace(2, with_each(*site.input(2), [](double bias) { return 2 * bias; }));
       }},
      first_entry_for_all("QLinearConv", 4,
                          {"conv.first_scale", "the first filter's scale is used for all"}),
      first_entry_for_all("QLinearConv", 5, first_zero_point),
      first_entry_for_all("ConvInteger", 3, first_zero_point),
      ignored_zero_point(2, "x_zero_point"),
      ignored_zero_point(5, "w_zero_point"),
      ignored_zero_point(7, "y_zero_point")};
  // Other lists would give a DeformConv's offsets the wrong shape.
  add_kernel_faults(faults, {"Conv", "ConvTranspose", "ConvInteger", "QLinearConv"});
  for (const std::string_view op_type : all) {
    add_common_faults(faults, op_type);
    if (!contains(floats, op_type)) continue;
    add_rounded_inputs(faults, {op_type}, "second_factor", "the weights are", {1});
    add_rounded_inputs(faults, {op_type}, "factors", "the factors of its products are", {0, 1});
  }
  return faults;
}

}  // namespace opdiff
