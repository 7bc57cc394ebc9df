#pragma once

#include "reference_ops/core/graph.h"

namespace opdiff {

// wire.fbs says what each kind carries.
struct Message {
  enum class Kind {
    kReady,
    kLoad,
    kRun,
    kDone,
    kRefused,
    kFallback,
    kCrashed,
    kUnload,
    kRepeat,
    kMemory
  };
  Kind kind;
  std::string text{};
  std::string model{};
  Strings names{};
  Tensors tensors{};  // one for each name
};

// With its length in front.
std::string encode(const Message& message);
// Without it. Throws unless the bytes are a whole, valid message.
Message decode(std::string_view bytes);

}  // namespace opdiff
