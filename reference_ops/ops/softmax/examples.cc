#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(softmax) {
  std::vector<Single> all;
  for (const char* name : {"Softmax", "LogSoftmax", "Hardmax"}) {
    for (const int opset : {11, 13}) all.push_back({name, {data({2, 3, 4})}, {{"axis", 1}}, opset});
  }
  return all;
}

OPDIFF_EXAMPLES(tflite_softmax) {
  const Tensor x = data({2, 4});
  return {{"tfl.SOFTMAX", {x}, {{"beta", 1.0F}}},
          {"tfl.SOFTMAX", {x}, {{"beta", 0.3F}}},
          {"tfl.LOG_SOFTMAX", {x}}};
}

}  // namespace
}  // namespace opdiff::testing
