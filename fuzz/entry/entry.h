#pragma once

#include <cstdint>
#include <cstdlib>

#include "reference_ops/core/error.h"

namespace opdiff {

// Each *_fuzzer.cc defines this. It may throw Error, as for any bad input.
void fuzz_one(std::string_view bytes);

inline void expect(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "broken: {}\n", what);
  std::abort();
}

}  // namespace opdiff

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    opdiff::fuzz_one({reinterpret_cast<const char*>(data), size});
  } catch (const opdiff::Error&) {
    return 0;
  }
  return 0;
}
