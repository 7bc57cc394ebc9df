#include "reference_ops/schema/examples.h"

namespace opdiff::testing {
namespace {

OPDIFF_EXAMPLES(signal) {
  const auto count = [](int64_t value) { return int64s({value}).reshaped({}); };
  std::vector<Single> all{
      {"DFT", {data({2, 5, 1})}, {{"onesided", 1}}},
      {"DFT", {data({3, 2, 2}), count(4), count(0)}, {{"inverse", 1}}},
      {"DFT", {data({1, 4, 2})}, {{"onesided", 1}, {"inverse", 1}}, 17},
      {"STFT", {data({2, 9, 1}), count(2), data({4})}},
      {"MelWeightMatrix", {count(4), count(32), count(8000), floats({}, {0}), floats({}, {4000})}}};
  for (const char* name : {"HannWindow", "HammingWindow", "BlackmanWindow"}) {
    for (const int periodic : {0, 1}) all.push_back({name, {count(9)}, {{"periodic", periodic}}});
  }
  return all;
}

}  // namespace
}  // namespace opdiff::testing
