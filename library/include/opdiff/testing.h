// Tests a C++ function against the reference, in this process. Link with opdiff::testing.
#pragma once

#include <functional>
#include <ostream>

#include "opdiff/reference_ops.h"

namespace opdiff {

// Fills in `outputs`, which come with the right types and shapes, and full of garbage. To refuse
// an operation, throw any std::exception. Calls come one at a time, but from other threads.
using Kernel = std::function<void(Operation&)>;

struct KernelOptions {
  int64_t cases = 2000;
  uint64_t seed = 0;
  // The kernel gets no other data, and no older form of an ONNX operator.
  std::vector<DataType> types{DataType::kFloat32};
  int oldest_opset = 13;
  std::optional<DataType>
      precision{};                   // kFloat16 or kBfloat16, if it computes float32 data in that
  std::string profile{};             // of TFLite's integers; empty: any sound rounding
  std::vector<std::string> lines{};  // case lines, in place of generated cases
};

struct KernelFinding {
  std::string outcome;  // "mismatch", "imprecise", "disputed" or "refused"
  std::string cause;
  std::string line;  // the shrunk case
  std::string evidence;
};

struct KernelReport {
  // Some case was judged, and none is a mismatch or imprecise.
  bool passed = false;
  std::map<std::string, int64_t> counts{};  // by outcome
  std::vector<KernelFinding> findings{};
  std::string text{};

  explicit operator bool() const { return passed; }
  friend std::ostream& operator<<(std::ostream& out, const KernelReport& report) {
    return out << report.text;
  }
};

// Runs generated cases with `kernel` in place of each node of this type. If it crashes, the case's
// line goes to stderr first.
OPDIFF_EXPORT KernelReport test_kernel(const std::string& type, const Kernel& kernel,
                                       const KernelOptions& options = {});

// For LLVMFuzzerTestOneInput to return. The bytes choose one case. On a fault it prints the cause
// and the shrunk case, and aborts.
OPDIFF_EXPORT int fuzz_kernel(const std::string& type, const Kernel& kernel, const uint8_t* data,
                              size_t size, const KernelOptions& options = {});

}  // namespace opdiff
