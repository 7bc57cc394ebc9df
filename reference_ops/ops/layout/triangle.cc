#include <cstring>

#include "reference_ops/schema/operator.h"

namespace opdiff {
namespace {

int64_t diagonal_of_trilu(const Invocation& call) {
  const Tensor* k = call.optional_input(1);
  if (!k) return 0;
  require_type(*k, "k", {ElementType::kInt64});
  OPDIFF_REQUIRE(k->size() == 1, "k must have 1 element, but has {}", k->size());
  return std::clamp(k->int_at(0), -2 * kMaxElements, 2 * kMaxElements);
}

Tensors evaluate_trilu(const Invocation& call) {
  Tensor data = call.input(0);
  OPDIFF_REQUIRE(data.rank() >= 2, "input must have rank 2 or more, but has shape {}",
                 to_text(data.shape()));
  const int64_t k = diagonal_of_trilu(call);
  const bool keeps_upper = flag_of(call.node, "upper");
  if (!data.has_elements() || data.size() == 0) return {data};
  const int64_t rows = data.shape()[data.rank() - 2];
  const int64_t columns = data.shape().back();
  const int64_t width = data.type_info().bytes();
  char* const bytes = data.writable_bytes();
  for (int64_t row = 0; row < data.size() / columns; ++row) {
    const int64_t diagonal = row % rows + k;
    const int64_t first = keeps_upper ? 0 : std::clamp<int64_t>(diagonal + 1, 0, columns);
    const int64_t end = keeps_upper ? std::clamp<int64_t>(diagonal, 0, columns) : columns;
    std::memset(bytes + (row * columns + first) * width, 0, (end - first) * width);
  }
  return {data};
}

}  // namespace

Operators triangle_operators() {
  using enum OperandRole;
  return {copying({.op_type = "Trilu",
                   .since = 14,
                   .family = "layout",
                   .inputs = {{"input", kMoved}, {"k", kSetting, Arity::kOptional}},
                   .attributes = {{.name = "upper", .default_value = 1}},
                   .evaluate = evaluate_trilu})};
}

}  // namespace opdiff
