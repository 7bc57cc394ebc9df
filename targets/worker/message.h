#pragma once

#include <functional>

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
    kMemory,
    kRenew,
    kLimited,
    kCase,
    kBatch
  };
  Kind kind;
  std::string text{};
  std::string model{};
  Strings names{};
  Tensors tensors{};  // one for each name
};

// Encodes a message, with its length in front.
std::string encode(const Message& message);
// The same, with this model in place of the message's: a large one is then copied only once.
void encode(const Message& message, std::string_view model,
            const std::function<void(std::string_view)>& take);
// Decodes a message without its length. Throws unless the bytes are a whole, valid message.
Message decode(std::string_view bytes);

}  // namespace opdiff
