#include "reference_ops/interpreter/copy_bounds.h"

#include <numeric>

#include "reference_ops/core/collections.h"
#include "reference_ops/core/gather.h"
#include "reference_ops/numerics/certainty.h"

namespace opdiff {
namespace {

// An operator may also write elements of its own, as Pad does from a float32 attribute. No float32
// converts to a number just above this one, so those cannot be taken for positions.
constexpr int64_t kFirstPosition = (int64_t{1} << 62) + 1;

// The indices, with each uncertain one changed to another that it may be.
Tensor other_indices(const Bound& indices) {
  Tensor other = indices.nominal();
  for (int64_t i = 0; i < other.size(); ++i) {
    const Interval range = indices.range(i);
    if (holds_one_value(range, other.type_info())) continue;
    const double index = other.real_at(i);
    other.set_real(i, index + 1 <= range.high ? index + 1 : index - 1);
  }
  return other;
}

// For each element of each result, the position in the data that it was copied from.
class CopyTrace {
 public:
  CopyTrace(const Operator& op, const BoundInvocation& bounding, const std::vector<size_t>& moved,
            const std::vector<size_t>& uncertain_indices)
      : precision_(bounding.precision) {
    Tensors stand_ins(bounding.inputs.size());
    Invocation call = bounding.call;
    for (const size_t slot : moved) {
      const Bound& data = *bounding.inputs[slot];
      stand_ins[slot] = counting_tensor(data.nominal().shape(), kFirstPosition + std::ssize(pool_));
      call.inputs[slot] = &stand_ins[slot];
      if (pool_.empty()) {
        pool_ = held_ranges(data, precision_);
      } else {
        append(pool_, held_ranges(data, precision_));
      }
    }
    other_sources_ = sources_ = op.evaluate(call);
    if (uncertain_indices.empty() || pool_.empty()) return;
    any_element_ = std::accumulate(pool_.begin(), pool_.end(), pool_[0], hull);
    for (const size_t slot : uncertain_indices) {
      stand_ins[slot] = other_indices(*bounding.inputs[slot]);
      call.inputs[slot] = &stand_ins[slot];
    }
    other_sources_ = op.evaluate(call);
  }

  [[nodiscard]] Bound bound_of(size_t slot, const Tensor& nominal) const {
    const int64_t* const sources = sources_[slot].values<int64_t>().data();
    const int64_t* const others = other_sources_[slot].values<int64_t>().data();
    const bool is_float = nominal.type_info().is_float();
    const ErrorModel model = ErrorModel::of(nominal.type(), precision_);
    const Bound own(nominal);
    Intervals ranges(nominal.size());
    for (int64_t i = 0; i < nominal.size(); ++i) {
      const uint64_t position = static_cast<uint64_t>(sources[i]) - kFirstPosition;
      if (sources[i] != others[i]) {
        ranges[i] = any_element_;
      } else if (position < pool_.size()) {
        ranges[i] = pool_[position];
      } else {
        ranges[i] = is_float ? model.load(own.range(i)) : own.range(i);
      }
    }
    return {nominal, std::move(ranges)};
  }

 private:
  const Precision& precision_;
  Intervals pool_;  // of all moved inputs, one after another
  Interval any_element_;
  Tensors sources_;
  Tensors other_sources_;  // under other values of the uncertain indices
};

}  // namespace

Bounds bound_copies(const Operator& op, const BoundInvocation& bounding) {
  const Tensors nominals = op.evaluate(bounding.call);
  std::vector<size_t> moved;
  std::vector<size_t> uncertain_indices;
  bool is_exact = true;
  for (size_t slot = 0; slot < bounding.inputs.size(); ++slot) {
    const Bound* input = bounding.inputs[slot];
    const OperandRole role = op.input(slot).role;
    if (!input || role == OperandRole::kUnread) continue;
    if (role == OperandRole::kMoved) {
      moved.push_back(slot);
      is_exact = is_exact && copies_exactly(*input, bounding.precision);
    } else if (!is_certain(input)) {
      if (role != OperandRole::kIndex || input->has_undefined_element())
        return any_values_for(nominals);
      uncertain_indices.push_back(slot);
    }
  }
  if (is_exact && uncertain_indices.empty()) return {nominals.begin(), nominals.end()};
  try {
    const CopyTrace trace(op, bounding, moved, uncertain_indices);
    Bounds results;
    for (size_t slot = 0; slot < nominals.size(); ++slot)
      results.push_back(trace.bound_of(slot, nominals[slot]));
    return results;
  } catch (const Error&) {
    if (uncertain_indices.empty()) throw;
    return any_values_for(nominals);  // an index may lie outside the data
  }
}

}  // namespace opdiff
