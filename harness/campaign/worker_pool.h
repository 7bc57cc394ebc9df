#pragma once

#include <functional>
#include <memory>

#include "targets/target.h"

namespace opdiff {

// Copies of one target that work side by side.
class WorkerPool {
 public:
  explicit WorkerPool(std::vector<std::unique_ptr<Target>> targets)
      : targets_(std::move(targets)) {}

  [[nodiscard]] size_t size() const { return targets_.size(); }
  // Starts every copy, and returns the backend's version.
  std::string start();
  // Calls `task` once for each number below `count`. An interrupt ends only the task that meets it.
  void for_each(size_t count, const std::function<void(size_t, Target&)>& task);

 private:
  std::vector<std::unique_ptr<Target>> targets_;
};

}  // namespace opdiff
