#pragma once

#include <optional>
#include <span>
#include <string>

#include "targets/case.h"
#include "targets/formats/tflite/placement.h"
#include "targets/platform/duration.h"

namespace opdiff {

// Why a backend gave no result.
struct Failure {
  enum class Kind { kRefused, kFallback, kCrash, kTimeout };
  Kind kind;
  std::string stage;    // "load", "run" or "unload"; or a recipe's own
  std::string message;  // the backend's own; for a crash, the signal or exit status
  std::string last_output{};
  bool is_from_log = false;  // `message` is a line that a program printed, whatever the kind
  // Only a Stopwatch sets this. `message` is then like Execution::limitation, and `kind` is unused.
  bool is_limitation = false;

  [[nodiscard]] bool ends_process() const { return kind == Kind::kCrash || kind == Kind::kTimeout; }
};

struct Execution {
  std::vector<Tensors> outputs;  // of each call
  std::optional<Failure> failure{};
  Placement placement{};
  bool only_accepts = false;  // the target compiles or predicts, and computes nothing
  // Why opdiff's own adaptor, worker or recipe could not get the outputs, or why its rules cannot
  // tell, in a sentence. There is then no failure, and every call's outputs are empty.
  std::string limitation{};

  static Execution limited(const Case& test, std::string limitation) {
    return {std::vector<Tensors>(test.calls.size()), {}, {}, false, std::move(limitation)};
  }
};

// One running copy of a backend, for use by one thread at a time.
class Target {
 public:
  virtual ~Target() = default;
  // Loads the model, then makes each call. `timeout` holds for each of those.
  virtual Execution execute(const Case& test, Seconds timeout) = 0;
  // Executes the first few cases, each in a model of its own, if that is faster than one at a time.
  // It may leave any number of them, even all, to `execute`.
  virtual std::vector<Execution> execute_several(std::span<const Case* const> /*tests*/,
                                                 Seconds /*timeout*/) {
    return {};
  }
  // Drops whatever earlier cases left behind in the backend.
  virtual void restart() = 0;
  // As the backend reports it. Throws if the backend cannot start.
  virtual std::string version() = 0;
};

}  // namespace opdiff
