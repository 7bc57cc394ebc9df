#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(reduce) {
  const Tensor x = data({2, 1, 3});
  return {{"ReduceSum", {x, int64s({2})}},
          {"ReduceMean", {x}, {{"keepdims", 0}}},
          {"ReduceMax", {x, int64s({0})}}};
}

OPDIFF_EXAMPLES(norms_and_rankings) {
  const Tensor x = data({2, 4, 3});
  std::vector<Single> all{{"ReduceLogSum", {data.positive({2, 3})}},
                          {"ArgMax", {x}, {{"axis", 1}}},
                          {"ArgMin", {x}, {{"axis", -1}, {"keepdims", 0}}},
                          {"TopK", {x, int64s({2})}, {{"axis", 1}}, 22, 2},
                          {"CumSum", {x, int64s({1})}, {{"reverse", 1}}},
                          {"CumProd", {x, int64s({-1})}, {{"exclusive", 1}}, 26},
                          {"Det", {data({2, 3, 3})}}};
  for (const char* name :
       {"ReduceL1", "ReduceL2", "ReduceSumSquare", "ReduceLogSumExp", "ReduceProd", "ReduceMin"})
    all.push_back({name, {x, int64s({0, 2})}});
  return all;
}

OPDIFF_EXAMPLES(tflite_reduce) {
  using enum ElementType;
  const Tensor axes = int32s({-1, 0, 2});
  std::vector<Single> all{{"tfl.CUMSUM", {data({2, 3}), int32s({1})}, {{"reverse", 1}}}};
  for (const ElementType type : {kFloat32, kInt8}) {
    const Tensor x = data({2, 3, 2}, type);
    for (const char* name :
         {"tfl.MEAN", "tfl.SUM", "tfl.REDUCE_PROD", "tfl.REDUCE_MAX", "tfl.REDUCE_MIN"})
      all.push_back(giving(type, {name, {x, axes}}));
    for (const char* name : {"tfl.ARG_MAX", "tfl.ARG_MIN"})
      all.push_back(giving(kInt32, {name, {x, int32s({1})}}));
  }
  const Tensor bits = integers(kBool, {1, 0, 1, 1, 0, 0}).reshaped({3, 2});
  for (const char* name : {"tfl.REDUCE_ANY", "tfl.REDUCE_ALL"})
    all.push_back(giving(kBool, {name, {bits, int32s({1})}, {{"keep_dims", 1}}}));
  return all;
}

}  // namespace
}  // namespace opdiff::testing
