#pragma once

#include "reference_ops/ops/elementwise/elements.h"

namespace opdiff::reduce {

using elementwise::absolute;
using elementwise::decide_quickly;
using elementwise::is_infinity;
using elementwise::is_ordered;
using elementwise::is_point;
using elementwise::only;
using elementwise::OrderKeys;
using elementwise::RangeReader;
using elementwise::RealReader;
using elementwise::RealWriter;
using elementwise::Whole;
using elementwise::whole_at;
using elementwise::WholeResult;
using elementwise::WholeWriter;
using elementwise::with_sign_of;

// The elements of a tensor, in groups whose members differ only in their indices on some axes. Both
// the groups and their members are in row-major order.
class Groups {
 public:
  Groups(const Shape& shape, const Ints& axes);

  [[nodiscard]] int64_t count() const { return std::ssize(starts_); }
  [[nodiscard]] int64_t length() const { return std::ssize(offsets_); }
  [[nodiscard]] int64_t position(int64_t group, int64_t member) const {
    return starts_[group] + offsets_[member];
  }
  // Fills `members` with `read(position)` for each member of the group.
  template <class T, class Read>
  void gather(int64_t group, std::vector<T>& members, const Read& read) const {
    members.resize(offsets_.size());
    for (int64_t k = 0; k < length(); ++k) members[k] = read(position(group, k));
  }

 private:
  Ints starts_{0};
  Ints offsets_{0};
};

// The shape with those axes left out, or kept with a length of 1.
Shape reduced_shape(const Shape& shape, const Ints& axes, bool keeps_axes);

}  // namespace opdiff::reduce
