#pragma once

#include <cstdint>

namespace opdiff {

// The blocks of W, R and B.
enum LstmGate : int64_t { kInputGate, kOutputGate, kForgetGate, kCellGate };
enum GruGate : int64_t { kUpdateGate, kResetGate, kHiddenGate };

}  // namespace opdiff
