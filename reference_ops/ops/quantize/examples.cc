#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(quantize) {
  using enum ElementType;
  const Tensor x = data({2, 1, 3});
  const Tensor scale = floats({}, {0.03});
  const Tensor zero = Tensor(kInt8, {});
  return {{"QuantizeLinear", {x, scale, zero}},
          {"QuantizeLinear", {x, floats({.01, .02, .03})}, {{"axis", 2}}},
          {"DequantizeLinear", {data({5}, kInt8), scale, zero}},
          {"DynamicQuantizeLinear", {x}, {}, 22, 3},
          {"tfl.DEQUANTIZE", {data({2, 3}, kInt8)}},
          giving(kInt8, {"tfl.QUANTIZE", {x}})};
}

}  // namespace
}  // namespace opdiff::testing
