#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(casts_and_tflite_arithmetic) {
  using enum ElementType;
  const Tensor x = data({2, 1, 3});
  const Tensor bits = integers(kBool, {1, 0});
  std::vector<Single> all{{"Cast", {x}, {{"to", static_cast<int64_t>(kFloat64)}}},
                          {"Cast", {x}, {{"to", static_cast<int64_t>(kInt8)}}},
                          giving(kInt32, {"tfl.CAST", {x}}),
                          giving(kBool, {"tfl.LESS", {int32s({1, 2, 3}), int32s({2})}}),
                          giving(kBool, {"tfl.LOGICAL_AND", {bits, bits.reshaped({2, 1})}})};
  for (const ElementType type : {kFloat32, kInt8}) {
    for (const char* name : {"tfl.ADD", "tfl.SUB", "tfl.MUL"})
      all.push_back(giving(type, {name, {data({2, 3}, type), data({3}, type)}}));
    for (const char* name : {"tfl.LOGISTIC", "tfl.TANH"})
      all.push_back(giving(type, {name, {data({2, 3}, type)}}));
  }
  return all;
}

}  // namespace
}  // namespace opdiff::testing
