#pragma once

#include <span>

#include "targets/platform/process.h"
#include "targets/setup/target_name.h"
#include "targets/target.h"
#include "targets/worker/message.h"

namespace opdiff {

// Requests to a worker, and its replies. The process starts on first use, and again after a
// crash.
class WorkerConnection {
 public:
  struct Reply {
    Message message{};
    std::optional<Failure> failure{};
    std::string limitation{};  // as in Execution

    [[nodiscard]] bool is_done() const { return !failure && limitation.empty(); }
  };

  // A `timed` worker reports times, and leaves out the aids to testing that would change them.
  WorkerConnection(TargetName target, std::string program, bool timed);

  // As the backend reports it. Throws if the backend cannot start.
  const std::string& version();
  Reply ask(const Message& request, const std::string& stage, Seconds timeout,
            std::string_view model = {});
  // Loads the model, and sets `placement` from the reply. Unless one of them fails, `run` for each
  // call and `unload` must follow: a Python worker gets the whole case here, and goes on unasked.
  // A timed worker needs neither.
  Reply load(const Case& test, Seconds timeout, Placement& placement);
  // Sends the cases at once. `load` must then get each in turn, while `is_in_batch`. A crash or a
  // timeout ends the batch.
  void send_batch(std::span<const Case* const> cases);
  [[nodiscard]] bool is_in_batch() const { return batched_cases_ > 0; }
  [[nodiscard]] bool takes_whole_cases() const { return !is_native() && !timed_; }
  Reply run(const Graph& graph, const NamedTensors& inputs, Seconds timeout);
  Reply unload(Seconds timeout);
  // Leaves nothing of earlier cases in the backend.
  void renew();

 private:
  void launch();
  [[nodiscard]] bool is_native() const { return target_.backend->kind == Backend::Kind::kNative; }
  Reply ask_to_load(const Case& test, Seconds timeout);
  Reply exchange(std::string_view request, const std::string& stage, Seconds timeout,
                 bool awaits_wakeup = false);
  Reply understand(Message message, const std::string& stage);
  Reply lost(Failure::Kind kind, const std::string& stage, const std::string& message);

  TargetName target_;
  std::string program_;
  bool timed_;
  bool is_idle_ = true;         // false if an interrupt cut an exchange short
  bool sends_wakeups_ = false;  // a worker that can reach the eventfd uses it before it is ready
  std::string batch_;           // encoded, until the first `load` sends it
  size_t batched_cases_ = 0;    // those that `load` has not got yet
  std::unique_ptr<Process> process_;
  std::string version_;
};

}  // namespace opdiff
