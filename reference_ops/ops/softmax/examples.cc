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

}  // namespace
}  // namespace opdiff::testing
