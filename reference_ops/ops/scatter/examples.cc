#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(scatter) {
  const Tensor x = data({2, 3});
  const Tensor indices = int64s({2, 0, -1, 1}).reshaped({2, 2});
  std::vector<Single> all{
      {"Scatter", {x, indices, data({2, 2})}, {{"axis", 1}}, 9},
      {"ScatterND", {x, int64s({1}).reshaped({1, 1}), data({1, 3})}},
      {"TensorScatter",
       {data({2, 3, 2}), data({2, 2, 2}), int64s({2, 0})},
       {{"mode", "circular"}},
       24},
      {"OneHot", {indices, int64s({3}), data({2})}, {{"axis", 1}}},
      {"Col2Im", {data({1, 8, 9}), int64s({3, 4}), int64s({2, 2})}, {{"pads", Ints{1, 0, 0, 0}}}}};
  for (const ElementType type : {ElementType::kFloat32, ElementType::kFloat64}) {
    for (const char* reduction : {"add", "mul", "max", "min"}) {
      all.push_back(
          {"ScatterElements",
           {data({2, 2}, type), int64s({1, 1, -1, 0, 1, 0}).reshaped({3, 2}), data({3, 2}, type)},
           {{"reduction", reduction}}});
    }
  }
  return all;
}

}  // namespace
}  // namespace opdiff::testing
