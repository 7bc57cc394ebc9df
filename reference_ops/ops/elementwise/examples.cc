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

OPDIFF_EXAMPLES(elementwise) {
  using enum ElementType;
  const Tensor x = data({2, 1, 3});
  const Tensor y = data({4, 3});
  const Tensor bits = integers(kBool, {1, 0, 1});
  const Tensor bytes = data({2, 3}, kInt8);
  std::vector<Single> all{
      {"Add", {x, y}},
      {"Add", {x, data({2})}, {{"broadcast", 1}, {"axis", 0}}, 6},
      {"Pow", {data.positive({2, 3}), data({3})}},
      {"Pow", {x, int64s({2, 3, -1})}},
      {"Pow", {int64s({3, -7}), int64s({30, 11})}},
      {"Mod", {x, y}, {{"fmod", 1}}},
      {"Mod", {bytes, integers(kInt8, {7, -7, 3})}},
      {"Log", {data.positive({2, 3})}},
      {"Sqrt", {data.positive({2, 3})}},
      {"Acosh", {floats({1.5, 2, 30})}},
      {"Where", {bits, x, y}},
      {"Clip", {x, floats({}, {-.5}), floats({}, {.75})}},
      {"Clip", {x}, {{"max", 0.5F}}, 6},
      {"PRelu", {x, data({3})}},
      {"Dropout", {x}, {}, 22, 2},
      {"CastLike", {x, Tensor(kFloat64, {})}},
      {"BitCast", {x}, {{"to", static_cast<int64_t>(kInt32)}}, 26},
      {"Not", {bits}},
      {"BitwiseNot", {bytes}},
      {"BitShift", {integers(kUint8, {200, 3}), integers(kUint8, {1, 7})}, {{"direction", "LEFT"}}},
      {"Gelu", {x}},
      {"Gelu", {x}, {{"approximate", "tanh"}}}};
  for (const char* name : {"Asin", "Acos", "Atanh"}) all.push_back({name, {floats({-.9, .1, .6})}});
  for (const char* name : {"And", "Or", "Xor"})
    all.push_back({name, {bits, bits.reshaped({3, 1})}});
  for (const char* name : {"BitwiseAnd", "BitwiseOr", "BitwiseXor"})
    all.push_back({name, {bytes, data({3}, kInt8)}});
  for (const char* name : {"Min", "Max", "Sum", "Mean"}) all.push_back({name, {x, y, data({3})}});
  return all;
}

OPDIFF_EXAMPLES(tflite_functions) {
  using enum ElementType;
  const Tensor bits = integers(kBool, {1, 0});
  std::vector<Single> all{giving(kBool, {"tfl.LOGICAL_OR", {bits, bits.reshaped({2, 1})}}),
                          giving(kBool, {"tfl.LOGICAL_NOT", {bits}}),
                          {"tfl.SELECT", {bits, data({2, 3}), data({2, 3})}},
                          {"tfl.SELECT_V2", {bits, data({3, 2}), data({})}},
                          {"tfl.POW", {data.positive({2, 3}), data({3})}},
                          {"tfl.ADD_N", {data({3}), data({3}), data({3})}}};
  for (const ElementType type : {kFloat32, kInt8}) {
    const Tensor x = data({2, 3}, type);
    const Tensor y = data({3}, type);
    for (const char* name : {"tfl.RELU", "tfl.RELU6", "tfl.RELU_N1_TO_1", "tfl.RELU_0_TO_1",
                             "tfl.HARD_SWISH", "tfl.ELU", "tfl.GELU", "tfl.ABS", "tfl.EXP"})
      all.push_back(giving(type, {name, {x}}));
    all.push_back(giving(type, {"tfl.LEAKY_RELU", {x}, {{"alpha", 0.2F}}}));
    for (const char* name : {"tfl.LOG", "tfl.SQRT", "tfl.RSQRT"})
      all.push_back(giving(type, {name, {data.positive({2, 3}, type)}}));
    for (const char* name : {"tfl.DIV", "tfl.SQUARED_DIFFERENCE", "tfl.PRELU"})
      all.push_back(giving(type, {name, {x, y}}));
    for (const char* name :
         {"tfl.EQUAL", "tfl.NOT_EQUAL", "tfl.LESS_EQUAL", "tfl.GREATER", "tfl.GREATER_EQUAL"})
      all.push_back(giving(kBool, {name, {x, y}}));
  }
  return all;
}

}  // namespace
}  // namespace opdiff::testing
