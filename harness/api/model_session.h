#pragma once

#include "harness/api/model.h"
#include "harness/api/model_entries.h"
#include "harness/judge/target_session.h"

namespace opdiff::api {

// The backend that computes what flows through a model, unless the user names another.
TargetName default_host(Format format);

// What `check` and `fix` start from: the model, its inputs, and the running target and host.
class ModelSession {
 public:
  ModelSession(const ModelOptions& options, const Callbacks& callbacks);

  // The host, and then the target, which may know operators that the host does not.
  [[nodiscard]] std::vector<Runner> hosts() const;
  [[nodiscard]] TargetSession target_session() const;

  // Calls `visit` for each graph of the file, with the main graph last. `visit` returns whether the
  // graph has failed. After such a failure, or if the user chose one signature of
  // several, `is_cut_out` is set: the target must then get the graph as a file of its own, or it
  // would be blamed for another graph's failure.
  void for_each_entry(const std::function<bool(ModelEntry& entry, bool is_cut_out)>& visit);

  std::vector<ModelEntry> entries;
  TargetReport target;
  RunReport run;
  bool host_is_target = false;

 private:
  bool is_one_of_several_;
  std::function<void(const std::string&)> show_progress_;
  Clock::time_point deadline_;
  std::unique_ptr<Target> worker_;
  std::unique_ptr<Target> host_;
};

}  // namespace opdiff::api
