#pragma once

#include "opdiff/testing.h"
#include "reference_ops/core/profile.h"
#include "targets/target.h"

namespace opdiff {

// The reference, with a user's kernel in place of one type of node.
class KernelTarget final : public Target {
 public:
  KernelTarget(std::string type, const Kernel& kernel, const KernelOptions& options);

  // Whether the kernel would get a part of the case, in a form that the options allow.
  [[nodiscard]] bool takes(const Graph& graph) const;

  Execution execute(const Case& test, Seconds timeout) override;
  void restart() override {}
  std::string version() override { return ""; }

 private:
  void run_kernel(const Node& node, const Graph& graph, NamedTensors& values) const;

  std::string type_;
  const Kernel& kernel_;
  const KernelOptions& options_;
  std::optional<Profile> profile_;
};

}  // namespace opdiff
