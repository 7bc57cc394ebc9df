#pragma once

#include "fuzz/inputs/model_inputs.h"
#include "harness/cli/commands.h"
#include "harness/cli/model_entries.h"
#include "harness/model/target_session.h"
#include "harness/report/run_report.h"
#include "targets/formats/model_source.h"

namespace opdiff {

inline std::string default_host(Format format) {
  return format == Format::kOnnx ? "onnxruntime:opt=none" : "litert:kernels=reference";
}

// What `check` and `fix` start from: the model, its inputs, the target and the host.
class ModelSession {
 public:
  explicit ModelSession(const ModelOptions& options);

  // The host; then the target, which may know operators that the host does not.
  [[nodiscard]] std::vector<Runner> hosts() const;
  [[nodiscard]] TargetSession target_session() const {
    return {*worker_, run.standard_for(target.target), target.timeout,
            target.target.basis() == "predicted"};
  }

  std::vector<ModelEntry> entries;
  TargetReport target;
  RunReport run;
  std::set<Outcome> failing;
  Strings notes;

 private:
  std::unique_ptr<Target> worker_;
  std::unique_ptr<Target> host_;
};

}  // namespace opdiff
